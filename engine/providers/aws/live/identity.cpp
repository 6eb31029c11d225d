#include "providers/aws/live/identity.hpp"

#include <algorithm>
#include <memory>
#include <set>

#include "base/text.hpp"

namespace nodesmith::aws {
namespace {

constexpr const char* kSystemNamespace = "/api/v1/namespaces/kube-system";

// The blocks of a PEM text, without their white space.
std::set<std::string> certificates_in(std::string_view pem) {
  constexpr std::string_view kBegin = "-----BEGIN";
  std::set<std::string> found;
  for (std::size_t at = pem.find(kBegin); at != std::string_view::npos; at = pem.find(kBegin, at + 1)) {
    std::string block(pem.substr(at, pem.find("-----END", at) - at));
    std::erase_if(block, [](char letter) { return letter <= ' '; });
    found.insert(std::move(block));
  }
  return found;
}

std::string normal_url(std::string_view url) {
  while (url.ends_with('/')) url.remove_suffix(1);
  if (url.ends_with(":443")) url.remove_suffix(4);
  return lower_case(url);
}

bool is_the_named_cluster(const ApiEndpoint& server, const ClusterIdentity& identity) {
  const ClusterIdentity::FromEks& named = *identity.named;
  // With any other authority among those that we trust, the server might be that one's.
  const std::set<std::string> trusted = certificates_in(server.authority);
  if (!trusted.empty() && std::ranges::includes(certificates_in(named.authority), trusted)) return true;
  return normal_url(server.url) == normal_url(named.endpoint) ||
         (!identity.issuer.empty() && identity.issuer == named.issuer);
}

Error doubt(const AwsContext& context, std::string_view why) {
  return {.message = concat("cannot show that the API server at ", context.settings.api_server.url,
                            " is the cluster ", context.settings.cluster_name, ": ", why)};
}

// No message gives the uid that was found: pasted into the flag, it would vouch for the wrong cluster.
Outcome check_name(AwsContext& context) {
  const AwsSettings& settings = context.settings;
  ClusterIdentity& identity = context.identity;
  const bool vouched = !settings.cluster_uid.empty();
  if (vouched && settings.cluster_uid != identity.uid)
    return doubt(context,
                 "its namespace kube-system has another uid than --cluster-uid; check the kubeconfig");
  if (identity.named && is_the_named_cluster(settings.api_server, identity)) identity.confirmed_by_eks = true;
  if (identity.confirmed_by_eks) return std::nullopt;

  constexpr std::string_view kRemedy = "give --cluster-uid, the uid of that cluster's namespace kube-system";
  if (!identity.named) {
    if (vouched) return std::nullopt;
    return doubt(context, concat("EKS does not describe it (", context.facts.why_no_cidr,
                                 "); check --cluster-name, or ", kRemedy));
  }
  // A proxy hides the endpoint and the authority, but has no cause to change the issuer.
  const bool may_be_a_proxy = identity.issuer.empty() || identity.named->issuer.empty();
  if (vouched && may_be_a_proxy) return std::nullopt;
  return doubt(context, concat("in EKS that name has another certificate authority, and the endpoint ",
                               identity.named->endpoint, "; check the kubeconfig and --cluster-name",
                               may_be_a_proxy ? concat(", or behind a proxy ", kRemedy) : ""));
}

// A tunnel or a name may come to lead to another cluster while we run.
void check_again(AwsContext& context, const Completion& done) {
  const auto uid = std::make_shared<std::string>();
  context.read_api(
      kSystemNamespace, [uid](Field object) { *uid = text_of(object["metadata"]["uid"]); },
      [&context, uid, done](const Outcome&) {
        if (*uid == context.identity.uid) return done(check_name(context));
        done(doubt(context, uid->empty() ? "its namespace kube-system cannot be read"
                                         : "another cluster answers there now; restart the controller"));
      });
}

}  // namespace

void identify_cluster(AwsContext& context, const Completion& done) {
  ClusterIdentity& identity = context.identity;
  context.client.check_before_changes([&context](const Completion& next) { check_again(context, next); });
  Join both([&context, done](const Outcome&) {
    if (!context.identity.uid.empty()) return done(check_name(context));
    done(
        doubt(context, "its namespace kube-system cannot be read; the controller must be allowed to get it"));
  });
  context.read_api(
      kSystemNamespace,
      [&identity](Field object) {
        identity.created = parse_time(object["metadata"]["creationTimestamp"].text()).value_or(Time::max());
        identity.uid = text_of(object["metadata"]["uid"]);
      },
      both.part());
  context.read_api(
      "/.well-known/openid-configuration",
      [&identity](Field configuration) { identity.issuer = text_of(configuration["issuer"]); }, both.part());
}

std::string cluster_mark(const AwsContext& context) {
  return hex(sha256(context.identity.uid)).substr(0, 12);
}

// The mark is no tag of its own, since policies limit the keys and EC2 the number of tags.
std::string launch_token(const AwsContext& context, std::string_view seed) {
  return concat(cluster_mark(context), '-', hex(sha256(seed)).substr(0, 32));
}

std::string_view mark_on(std::string_view token) {
  const std::size_t dash = token.find('-');
  return dash != std::string_view::npos ? token.substr(0, dash) : std::string_view();
}

}  // namespace nodesmith::aws
