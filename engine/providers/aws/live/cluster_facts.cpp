#include "providers/aws/live/cluster_facts.hpp"

#include "base/text.hpp"
#include "net/encoding.hpp"

namespace nodesmith::aws {
namespace {

// EKS gives a minor version such as `33+`.
std::string digits_of(Field field) {
  const std::string_view text = field.text();
  return std::string(text.substr(0, text.find_first_not_of("0123456789")));
}

void read_description(Field cluster, AwsContext& context) {
  ClusterFacts& facts = context.facts;
  // A cluster that is only registered with EKS has no endpoint there.
  if (cluster["endpoint"]) {
    context.identity.named = {
        text_of(cluster["endpoint"]),
        net::from_base64(cluster["certificateAuthority"]["data"].text_or("")).value_or(""),
        text_of(cluster["identity"]["oidc"]["issuer"])};
  }
  if (facts.endpoint.empty()) facts.endpoint = text_of(cluster["endpoint"]);
  if (facts.ca_bundle.empty()) facts.ca_bundle = text_of(cluster["certificateAuthority"]["data"]);
  if (facts.version.empty() || context.settings.eks_control_plane)
    facts.version = text_of(cluster["version"]);
  facts.arn = text_of(cluster["arn"]);
  const Field network = cluster["kubernetesNetworkConfig"];
  facts.service_cidr = text_of(network[network["serviceIpv4Cidr"] ? "serviceIpv4Cidr" : "serviceIpv6Cidr"]);
}

}  // namespace

void discover_cluster(AwsContext& context, const Completion& done) {
  const AwsSettings& settings = context.settings;
  ClusterFacts& facts = context.facts;
  Join all(done);
  if (!settings.eks_control_plane) {
    context.read_api(
        "/version",
        [&facts](Field version) {
          facts.version = concat(digits_of(version["major"]), '.', digits_of(version["minor"]));
        },
        all.part());
  }
  if (facts.dns_address.empty()) {
    context.read_api(
        "/api/v1/namespaces/kube-system/services/kube-dns",
        [&facts](Field service) {
          const std::string address = text_of(service["spec"]["clusterIP"]);
          if (address != "None") facts.dns_address = address;
        },
        all.part());
  }
  if (!facts.service_cidr.empty() && !settings.eks_control_plane) return;
  context.client.send(
      {.service = Service::kEks,
       .action = "DescribeCluster",
       .path = "/clusters/" + percent_encoded(settings.cluster_name),
       .timeout = std::chrono::seconds(10)},
      [&context](Field reply) { read_description(reply["cluster"], context); },
      [&facts, part = all.part()](const Outcome& error) {
        facts.why_no_cidr = error ? error->text() : "EKS gives none";
        if (!facts.endpoint.empty()) return part(std::nullopt);
        part(Error{.message = concat("the cluster's endpoint is unknown, since ", facts.why_no_cidr,
                                     "; check --cluster-name, or give --cluster-endpoint")});
      });
}

}  // namespace nodesmith::aws
