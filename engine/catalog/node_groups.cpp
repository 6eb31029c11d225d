#include "catalog/node_groups.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"

namespace nodesmith {
namespace {

using TextPair = std::pair<std::string_view, std::string_view>;

// Each label that names a group, and the source that it points to. kOps runs on several clouds.
constexpr auto kGroupLabels = std::to_array<TextPair>({{"eks.amazonaws.com/nodegroup", "ec2"},
                                                       {"alpha.eksctl.io/nodegroup-name", "ec2"},
                                                       {"kubernetes.azure.com/agentpool", "azure"},
                                                       {"cloud.google.com/gke-nodepool", "gcp"},
                                                       {"kops.k8s.io/instancegroup", ""},
                                                       {"agentpool", ""}});
constexpr auto kSpotLabels = std::to_array<TextPair>({{"eks.amazonaws.com/capacityType", "spot"},
                                                      {"node-lifecycle", "spot"},
                                                      {"node.kubernetes.io/lifecycle", "spot"},
                                                      {"node-role.kubernetes.io/spot-worker", "true"},
                                                      {"kubernetes.azure.com/priority", "spot"},
                                                      {"kubernetes.azure.com/scalesetpriority", "spot"},
                                                      {"cloud.google.com/gke-spot", "true"},
                                                      {"cloud.google.com/gke-preemptible", "true"},
                                                      {"cloud.google.com/gke-provisioning", "spot"},
                                                      {"cloud.google.com/gke-provisioning", "preemptible"}});
constexpr auto kProviderIds =
    std::to_array<TextPair>({{"aws://", "ec2"}, {"azure://", "azure"}, {"gce://", "gcp"}});

constexpr auto kSystemDomains = std::to_array<std::string_view>(
    {"kubernetes.io", "k8s.io", "karpenter.sh", "amazonaws.com", "aws.com", "k8s.aws", "eksctl.io",
     "azure.com", "google.com", "gke.io", "k8s.gcp", "nvidia.com"});
constexpr auto kSystemKeys = std::to_array<std::string_view>(
    {"agentpool", "storageprofile", "storagetier", "accelerator", "node-lifecycle"});

}  // namespace

std::string node_group_of(const Labels& labels) {
  for (const auto& [key, source] : kGroupLabels) {
    if (const std::string* name = labels.find(key)) return *name;
  }
  return "";
}

std::string capacity_type_of(const Labels& labels) {
  if (const std::string* own = labels.find(label::kCapacityType)) return *own;
  const bool is_spot = std::ranges::any_of(kSpotLabels, [&](const TextPair& sign) {
    return equal_ignoring_case(labels.get(sign.first), sign.second);
  });
  return std::string(is_spot ? capacity_type::kSpot : capacity_type::kOnDemand);
}

const CatalogSource* source_of_node(const Labels& labels, std::string_view provider_id) {
  for (const auto& [key, source] : kGroupLabels) {
    if (!source.empty() && labels.contains(key)) return source_named(source);
  }
  if (const CatalogSource* source = source_of_keys(labels)) return source;
  for (const auto& [scheme, source] : kProviderIds) {
    if (provider_id.starts_with(scheme)) return source_named(source);
  }
  const std::string* type = labels.find(label::kInstanceType);
  for (const CatalogSource* source : catalog_sources()) {
    if (type != nullptr && source->has_type(*type)) return source;
  }
  return nullptr;
}

bool is_system_label(std::string_view key) {
  const std::size_t slash = key.find('/');
  if (slash == std::string_view::npos) return std::ranges::count(kSystemKeys, key) > 0;
  const std::string domain = concat('.', key.substr(0, slash));
  return std::ranges::any_of(kSystemDomains,
                             [&](std::string_view own) { return domain.ends_with(concat('.', own)); });
}

}  // namespace nodesmith
