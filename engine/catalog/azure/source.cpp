#include "catalog/azure/source.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "catalog/azure/catalog.hpp"
#include "catalog/building.hpp"
#include "catalog/zones.hpp"
#include "document/json_text.hpp"

namespace nodesmith::azure {
namespace {

constexpr std::string_view kAksPrefix = "kubernetes.azure.com/";
constexpr int kDiskStepGib = 32;
constexpr int kOldestCurrentVersion = 5;

// AKS's DaemonSets select nodes by these, which are the same on all nodes of a cluster.
constexpr auto kClusterLabels = std::to_array<std::string_view>(
    {"azure-cni-overlay", "cluster", "ebpf-dataplane", "network-policy", "podnetwork-type", "role"});

Labels cluster_labels(const Problem& problem) {
  Labels labels{{concat(kAksPrefix, "cluster"), "aks"}};
  for (const std::string_view name : kClusterLabels) {
    const std::string key = concat(kAksPrefix, name);
    const auto node =
        std::ranges::find_if(problem.nodes, [&](const Node& one) { return one.labels.contains(key); });
    if (node != problem.nodes.end()) labels[key] = node->labels.get(key);
  }
  return labels;
}

std::set<std::string> named_sizes(const Problem& problem) {
  std::set<std::string> names;
  for_each_requirements(problem, &cloud(), [&](const Requirements& wanted) {
    for (const std::string_view key : {label::kInstanceType, kNameLabel}) {
      if (const ValueSet* values = wanted.find(key); values != nullptr && values->is_finite())
        names.insert(values->listed().begin(), values->listed().end());
    }
    if (const ValueSet* series = wanted.find(kSeriesLabel); series != nullptr && series->is_finite()) {
      for (const VmSize& size : sizes()) {
        if (series->allows(size.series)) names.insert(size.name);
      }
    }
  });
  return names;
}

void read_aks_class(Field spec, AksSettings& settings, Notices& notices) {
  spec.warn_of_typos(std::to_array<std::string_view>({"maxPods", "osDiskSizeGB", "imageFamily"}), notices);
  settings.max_pods = spec["maxPods"].int_or(settings.max_pods, 10, 250);
  settings.os_disk_gb = spec["osDiskSizeGB"].int_or(settings.os_disk_gb, 30, 2048);
  if (spec["imageFamily"].string_or("").starts_with("AzureLinux")) settings.os_sku = "AzureLinux";
}

std::string class_spec_for(std::span<const Node* const> nodes) {
  const int disk = disk_size_behind(largest_capacity(nodes, resource::kEphemeralStorage), kDiskStepGib);
  const bool is_azure_linux = nodes.front()->labels.get(kOsLabel).starts_with("AzureLinux");
  return concat(R"({"imageFamily":)", json_string(is_azure_linux ? "AzureLinux" : "Ubuntu"), R"(,"maxPods":)",
                std::clamp<Amount>(largest_capacity(nodes, resource::kPods), 10, 250), R"(,"osDiskSizeGB":)",
                disk > 0 ? std::min(disk, 2048) : AksSettings().os_disk_gb, '}');
}

class AksSource final : public CatalogSource {
 public:
  AksSource()
      : CatalogSource(
            {.name = "azure",
             .group = kGroup,
             .version = "v1beta1",
             .kind = "AKSNodeClass",
             .label_prefix = kGroup,
             .cloud = &cloud(),
             .class_defaults = "Ubuntu, 250 pods and a 128 GB disk",
             .default_types = "Azure's on-demand amd64 sizes of families D, E and F, from version 5 on",
             .before_use = "Turn on node auto-provisioning, and keep a system node pool.",
             // Microsoft's "Manage system node pools in AKS" gives this as the least.
             .system_nodes = 2}) {}

  [[nodiscard]] bool is_system_node(const Node& node) const override {
    return node.labels.get(kModeLabel) == "system";
  }

  [[nodiscard]] std::shared_ptr<const Catalog> catalog(const CatalogRequest& request, CatalogCache& cache,
                                                       Notices& notices) const override {
    const Problem& problem = request.manifests.problem;
    AksSettings settings{.zones = request.zones,
                         .cluster_labels = cluster_labels(problem),
                         .named_sizes = named_sizes(problem)};
    if (request.node_class) read_aks_class((*request.node_class)["spec"], settings, notices);
    return cache.catalog(settings, [&] { return make_catalog(settings, cache); });
  }

  [[nodiscard]] std::vector<Requirement> default_requirements() const override {
    return {{std::string(kFamilyLabel), Operator::kIn, {"D", "E", "F"}},
            {std::string(kVersionLabel), Operator::kGt, {concat(kOldestCurrentVersion - 1)}}};
  }

  [[nodiscard]] std::vector<Requirement> gpu_requirements() const override {
    return {{concat(kGroup, "/sku-gpu-manufacturer"), Operator::kIn, {"nvidia"}},
            no_fractional_gpus("Standard_")};
  }

  [[nodiscard]] ProviderZones zones_in(const Manifests& manifests) const override {
    ProviderZones zones;
    for_each_requirements(manifests.problem, &cloud(), [&](const Requirements& wanted) {
      const ValueSet* scope = wanted.find(kScopeLabel);
      if (scope != nullptr && !scope->allows("zonal")) zones.wanted = {std::string(kRegional)};
    });
    return zones;
  }

  [[nodiscard]] bool has_type(std::string_view name) const override { return size_named(name) != nullptr; }

  [[nodiscard]] std::optional<double> root_disk_price(const Node& node, const InstanceType& type,
                                                      const PriceList& prices) const override {
    const VmSize& size = *size_named(type.name);
    const int usual = size.vcpus < 8 ? 128 : size.vcpus < 16 ? 256 : size.vcpus < 64 ? 512 : 1024;
    const int shown = disk_size_behind(node.capacity.get(resource::kEphemeralStorage), kDiskStepGib);
    return os_disk_price(size, shown > 0 ? shown : usual, prices);
  }

  [[nodiscard]] GroupReplacement replacement(std::span<const Node* const> nodes,
                                             std::span<const InstanceType* const> types) const override {
    GroupReplacement replacement{.node_class_spec = class_spec_for(nodes)};
    std::vector<Requirement>& requirements = replacement.requirements;
    if (types.front()->capacity.contains(resource::kGpu)) {
      // A series may have fractions of a GPU too, which its name alone does not buy.
      requirements.push_back(own_values(kSeriesLabel, types));
    } else {
      std::int64_t oldest = kOldestCurrentVersion;
      for (const std::string& version : own_values(kVersionLabel, types).values)
        oldest = std::min(oldest, parse_integer(version).value_or(1));
      requirements.push_back(widened(kFamilyLabel, types, default_requirements().front(), {"A", "B"}));
      requirements.push_back({std::string(kVersionLabel), Operator::kGt, {concat(oldest - 1)}});
    }
    if (nodes.front()->labels.get(kModeLabel) == "system")
      requirements.push_back({std::string(kModeLabel), Operator::kIn, {"system"}});
    return replacement;
  }

  // The few that it does accept are labels that the catalog decides.
  [[nodiscard]] bool pool_may_set(std::string_view key) const override {
    return key != "agentpool" && !key.starts_with(kAksPrefix) && !key.starts_with(kGroup);
  }
};

}  // namespace

const CatalogSource& source() {
  static const AksSource aks;
  return aks;
}

}  // namespace nodesmith::azure
