#include "providers/aws/api/signing.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "providers/aws/api/encoding.hpp"

namespace nodesmith::aws {
namespace {

constexpr std::string_view kAlgorithm = "AWS4-HMAC-SHA256";

struct Url {
  std::string_view host;  // As the Host header has it: without the scheme's own port.
  std::string_view path;
  std::string_view query;

  explicit Url(std::string_view url) {
    const std::string_view usual_port = url.starts_with("https:") ? ":443" : ":80";
    url.remove_prefix(std::min(url.find("//"), url.size() - 2) + 2);
    if (const std::size_t mark = url.find('?'); mark != std::string_view::npos) {
      query = url.substr(mark + 1);
      url = url.substr(0, mark);
    }
    host = url.substr(0, url.find('/'));
    path = host.size() < url.size() ? url.substr(host.size()) : "/";
    if (host.ends_with(usual_port)) host.remove_suffix(usual_port.size());
  }
};

std::string canonical_query(std::string_view query) {
  if (query.empty()) return "";
  std::vector<std::pair<std::string_view, std::string_view>> pairs;
  for (const std::string_view part : split(query, '&')) {
    const std::size_t equals = std::min(part.find('='), part.size());
    pairs.emplace_back(part.substr(0, equals), part.substr(std::min(equals + 1, part.size())));
  }
  std::ranges::sort(pairs);
  std::string out;
  for (const auto& [key, value] : pairs) out += concat(out.empty() ? "" : "&", key, '=', value);
  return out;
}

}  // namespace

void sign(net::Request& request, const AccessKeys& credentials, std::string_view service,
          std::string_view region, Time now) {
  std::string stamp = format_time(now);
  std::erase_if(stamp, [](char c) { return c == '-' || c == ':'; });
  request.headers.emplace_back("X-Amz-Date", stamp);
  if (!credentials.session_token.empty())
    request.headers.emplace_back("X-Amz-Security-Token", credentials.session_token);

  const Url url(request.url);
  Pairs headers{{"host", std::string(url.host)}};
  for (const auto& [name, value] : request.headers) headers.emplace_back(lower_case(name), trimmed(value));
  std::ranges::sort(headers);
  std::string names;
  std::string lines;
  for (const auto& [name, value] : headers) {
    names += concat(names.empty() ? "" : ";", name);
    lines += concat(name, ':', value, '\n');
  }
  // Every service but S3 encodes the path a second time.
  const std::string canonical =
      concat(request.method, '\n', percent_encoded(url.path, "/"), '\n', canonical_query(url.query), '\n',
             lines, '\n', names, '\n', hex(sha256(request.body)));

  const std::string scope = concat(stamp.substr(0, 8), '/', region, '/', service, "/aws4_request");
  std::string key = "AWS4" + credentials.secret;
  for (const std::string_view part : split(scope, '/')) key = hmac_sha256(key, part);
  const std::string signature =
      hex(hmac_sha256(key, concat(kAlgorithm, '\n', stamp, '\n', scope, '\n', hex(sha256(canonical)))));
  request.headers.emplace_back("Authorization",
                               concat(kAlgorithm, " Credential=", credentials.key_id, '/', scope,
                                      ", SignedHeaders=", names, ", Signature=", signature));
}

}  // namespace nodesmith::aws
