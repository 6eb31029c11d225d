#include "net/transfer.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <utility>

#include "base/text.hpp"

namespace nodesmith::net {
namespace {

constexpr long kConnectMilliseconds = 10'000;
constexpr long kKeepAliveSeconds = 10;
// The API server closes a connection after 90 idle seconds, and load balancers often after 60.
constexpr long kLongestIdleSeconds = 50;
constexpr unsigned kDeadAfterMilliseconds = 30'000;
constexpr std::size_t kMostBodyBytes = std::size_t{1} << 30U;

bool is_token(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("!#$%&'*+-.^_`|~").find(static_cast<char>(c)) != std::string_view::npos;
  });
}

bool has_control(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char c) { return std::iscntrl(c) != 0 && c != '\t'; });
}

std::string defect_of(const Request& request) {
  if (!is_token(request.method)) return "the method is malformed";
  if (has_control(request.url)) return "the URL holds a control character";
  for (const auto& [name, value] : request.headers) {
    if (!is_token(name)) return "a header's name is malformed";
    if (has_control(value)) return concat("the header ", name, " holds a control character");
  }
  return "";
}

std::string part_of(CURLU* url, CURLUPart part) {
  char* text = nullptr;
  if (curl_url_get(url, part, &text, CURLU_DEFAULT_PORT) != CURLUE_OK) return "";
  std::string copy = text;
  curl_free(text);
  return copy;
}

bool is_loopback(std::string_view host) {
  return host == "localhost" || host == "[::1]" ||
         (host.starts_with("127.") && host.find_first_not_of("0123456789.") == std::string_view::npos);
}

// The path that libcurl was built with is right only on the distribution that built it.
const char* system_authorities() {
  if (const char* chosen = std::getenv("SSL_CERT_FILE"); chosen != nullptr && *chosen != '\0') return chosen;
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (access(path, R_OK) == 0) return path;
  }
  return nullptr;
}

// With keep-alive probes, this ends a connection whose peer vanished without a word.
int give_up_on_silence(void* /*unused*/, curl_socket_t socket, curlsocktype /*purpose*/) {
  setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &kDeadAfterMilliseconds, sizeof kDeadAfterMilliseconds);
  return CURL_SOCKOPT_OK;
}

}  // namespace

Transfer::Transfer(Request request, std::function<void(Response)> done)
    : request_(std::move(request)), done_(std::move(done)), defect_(defect_of(request_)), url_(curl_url()) {
  if (!defect_.empty()) return;
  const bool parsed =
      curl_url_set(url_.get(), CURLUPART_URL, request_.url.c_str(), CURLU_PATH_AS_IS) == CURLUE_OK;
  const std::string scheme = part_of(url_.get(), CURLUPART_SCHEME);
  if (!parsed || (scheme != "http" && scheme != "https")) defect_ = "not an http or https URL";
  host_ = part_of(url_.get(), CURLUPART_HOST);
  port_ = part_of(url_.get(), CURLUPART_PORT);
  server_ = concat(host_, ':', port_);
}

CURL* Transfer::open(Duration time_left) {
  handle_.reset(curl_easy_init());
  if (!handle_) throw std::bad_alloc();
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_ERRORBUFFER, error_.data());
  set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  set(CURLOPT_TIMEOUT_MS, static_cast<long>(time_left.count()));
  set(CURLOPT_CONNECTTIMEOUT_MS, kConnectMilliseconds);
  set(CURLOPT_MAXAGE_CONN, kLongestIdleSeconds);
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  set(CURLOPT_TCP_KEEPIDLE, kKeepAliveSeconds);
  set(CURLOPT_TCP_KEEPINTVL, kKeepAliveSeconds);
  set(CURLOPT_SOCKOPTFUNCTION, &give_up_on_silence);
  set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  set(CURLOPT_HEADERFUNCTION, &take_header);
  set(CURLOPT_HEADERDATA, this);
  set(CURLOPT_WRITEFUNCTION, &take_body);
  set(CURLOPT_WRITEDATA, this);
  set_message();
  set_route();
  set_tls();
  set(CURLOPT_HTTPHEADER, headers_.get());
  return handle_.get();
}

void Transfer::append(List& list, const std::string& line) {
  list.reset(curl_slist_append(list.release(), line.c_str()));
}

void Transfer::set_message() {
  const std::string& method = request_.method;
  if (!request_.body.empty() || method == "POST" || method == "PUT" || method == "PATCH") {
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
    set(CURLOPT_POSTFIELDS, request_.body.data());
  }
  if (method == "HEAD") set(CURLOPT_NOBODY, 1L);
  set(CURLOPT_CUSTOMREQUEST, method.c_str());
  for (const auto& [name, value] : request_.headers) {
    if (equal_ignoring_case(name, "Accept-Encoding")) {
      set(CURLOPT_ACCEPT_ENCODING, value.c_str());
    } else {
      append(headers_, value.empty() ? name + ';' : concat(name, ": ", value));
    }
  }
  append(headers_, "Expect:");
}

void Transfer::set_route() {
  if (request_.direct || (request_.proxy.empty() && is_loopback(host_))) {
    set(CURLOPT_PROXY, "");
  } else if (!request_.proxy.empty()) {
    set(CURLOPT_PROXY, request_.proxy.c_str());
    set(CURLOPT_NOPROXY, "");
    set(CURLOPT_PROXY_CAINFO, system_authorities());
  }
  // libcurl verifies the URL's host, so the name goes there and the connection is led back.
  if (!request_.tls.server_name.empty() && request_.url.starts_with("https")) {
    curl_url_set(url_.get(), CURLUPART_HOST, request_.tls.server_name.c_str(), 0);
    append(connect_to_, "::" + server_);
    set(CURLOPT_CONNECT_TO, connect_to_.get());
    append(headers_, "Host: " + server_);
  }
  set(CURLOPT_PATH_AS_IS, 1L);
  set(CURLOPT_CURLU, url_.get());
}

void Transfer::set_tls() {
  const auto set_pem = [this](CURLoption option, std::string& pem) {
    curl_blob blob{pem.data(), pem.size(), CURL_BLOB_COPY};
    if (!pem.empty()) set(option, &blob);
  };
  Tls& tls = request_.tls;
  const bool own = !tls.authority.empty() || !tls.verify;
  set(CURLOPT_SSLVERSION, static_cast<long>(CURL_SSLVERSION_TLSv1_2));
  set(CURLOPT_CAINFO, own ? nullptr : system_authorities());
  set(CURLOPT_CAPATH, own ? nullptr : std::getenv("SSL_CERT_DIR"));
  set_pem(CURLOPT_CAINFO_BLOB, tls.authority);
  set_pem(CURLOPT_SSLCERT_BLOB, tls.certificate);
  set_pem(CURLOPT_SSLKEY_BLOB, tls.key);
  set(CURLOPT_SSL_VERIFYPEER, tls.verify ? 1L : 0L);
  set(CURLOPT_SSL_VERIFYHOST, tls.verify ? 2L : 0L);
}

std::size_t Transfer::take_header(char* data, std::size_t size, std::size_t count, void* self) {
  Headers& headers = static_cast<Transfer*>(self)->response_.headers;
  const std::string_view line(data, size * count);
  if (line.starts_with("HTTP/")) {
    headers.clear();  // Those of an interim response.
  } else if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
    headers.emplace_back(lower_case(line.substr(0, colon)), trimmed(line.substr(colon + 1)));
  }
  return line.size();
}

std::size_t Transfer::take_body(char* data, std::size_t size, std::size_t count, void* self) {
  std::string& body = static_cast<Transfer*>(self)->response_.body;
  if (body.size() > kMostBodyBytes) return 0;
  body.append(data, size * count);
  return size * count;
}

int Transfer::status() const {
  long code = 0;
  curl_easy_getinfo(handle_.get(), CURLINFO_RESPONSE_CODE, &code);
  return static_cast<int>(code);
}

bool Transfer::deliver() {
  if (!is_stream() || response_.body.empty() || status() / 100 != 2) return true;
  return request_.on_data(std::exchange(response_.body, {}));
}

void Transfer::finish(CURLcode result) {
  long sent = 0;
  curl_easy_getinfo(handle_.get(), CURLINFO_REQUEST_SIZE, &sent);
  response_.status = status();
  response_.maybe_sent = sent > 0;
  if (result != CURLE_OK) response_.error = error_[0] != '\0' ? error_.data() : curl_easy_strerror(result);
  done_(std::move(response_));
}

void Transfer::fail_unsent(std::string error) { done_({.error = std::move(error), .maybe_sent = false}); }

}  // namespace nodesmith::net
