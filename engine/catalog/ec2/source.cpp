#include "catalog/ec2/source.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "base/text.hpp"
#include "catalog/building.hpp"
#include "catalog/ec2/capacity.hpp"
#include "catalog/ec2/catalog.hpp"
#include "catalog/ec2/discovered_capacity.hpp"
#include "catalog/ec2/embedded_facts.hpp"
#include "catalog/ec2/labels.hpp"
#include "catalog/ec2/node_class_reader.hpp"
#include "catalog/zones.hpp"
#include "document/json_text.hpp"

namespace nodesmith::aws {
namespace {

constexpr int kVolumeStepGib = 10;
constexpr int kOldestCurrentGeneration = 5;

std::vector<Zone> subnet_zones(const Manifests& manifests) {
  std::vector<Zone> zones;
  for (const ProviderObject& object : manifests.node_classes) {
    if (object.kind != kNodeClassKind) continue;
    for (Zone& zone : read_subnet_zones(object.document.root())) zones.push_back(std::move(zone));
  }
  return zones;
}

// By zone name. Accounts pair names and ids differently, so the input's own pairs come first.
std::map<std::string, std::string> zone_ids(const Manifests& manifests) {
  std::map<std::string, std::string> ids;
  for (const Node& node : manifests.problem.nodes) {
    if (const std::string* id = node.labels.find(kZoneIdLabel))
      ids.try_emplace(node.labels.get(label::kZone), *id);
  }
  for (const Zone& zone : subnet_zones(manifests)) {
    if (!zone.id.empty()) ids.emplace(zone.name, zone.id);
  }
  for (const Zone& zone : EmbeddedFacts::get().zones()) {
    if (std::ranges::none_of(ids, [&](const auto& pair) { return pair.second == zone.id; }))
      ids.emplace(zone.name, zone.id);
  }
  return ids;
}

std::string class_spec_for(std::span<const Node* const> nodes) {
  const std::string cluster = nodes.front()->labels.get("alpha.eksctl.io/cluster-name", "CLUSTER_NAME");
  const std::string tagged = concat(R"([{"tags":{"karpenter.sh/discovery":)", json_string(cluster), "}}]");
  std::string spec = concat(R"({"amiSelectorTerms":[{"alias":"al2023@latest"}],"role":)",
                            json_string("KarpenterNodeRole-" + cluster), R"(,"subnetSelectorTerms":)", tagged,
                            R"(,"securityGroupSelectorTerms":)", tagged);
  if (const int size = disk_size_behind(largest_capacity(nodes, resource::kEphemeralStorage), kVolumeStepGib);
      size > 0) {
    spec += concat(
        R"(,"blockDeviceMappings":[{"deviceName":"/dev/xvda","ebs":{"volumeType":"gp3","encrypted":true,)",
        R"("volumeSize":")", size, R"(Gi"}}])");
  }
  // More pods than its interfaces have addresses for show prefix delegation, or another CNI.
  const auto exceeds_addresses = [](const Node* node) {
    const TypeFacts* type = EmbeddedFacts::get().type(node->labels.get(label::kInstanceType));
    return type != nullptr && node->capacity.get(resource::kPods) >
                                  capacity_of(*type, default_node_class()).get(resource::kPods);
  };
  if (std::ranges::any_of(nodes, exceeds_addresses))
    spec += concat(R"(,"kubelet":{"maxPods":)", largest_capacity(nodes, resource::kPods), '}');
  return spec + '}';
}

class Ec2Source final : public CatalogSource {
 public:
  Ec2Source()
      : CatalogSource(
            {.name = "ec2",
             .group = kGroup,
             .version = "v1",
             .kind = kNodeClassKind,
             .label_prefix = kGroup,
             .cloud = &cloud(),
             .class_defaults = "AL2023 and a 20Gi volume",
             .default_types = "EC2's on-demand amd64 types of categories c, m and r, from generation 5 on",
             .before_use = "Give the EC2NodeClass your nodes' IAM role and image family, and tag your "
                           "subnets and security "
                           "groups as it selects them. The provisioner itself needs a node that it does "
                           "not manage, or Fargate, which is not counted."}) {}

  [[nodiscard]] std::shared_ptr<const Catalog> catalog(const CatalogRequest& request, CatalogCache& cache,
                                                       Notices& notices) const override {
    NodeClass node_class =
        request.node_class ? read_node_class(*request.node_class, notices) : default_node_class();
    if (request.pool) {
      node_class.discovered_memory = discover_memory(request.class_name, request.manifests, notices);
      // Until v1, the kubelet was configured on the pool.
      if (const Field kubelet = (*request.pool)["spec"]["template"]["spec"]["kubelet"])
        node_class.kubelet = read_kubelet(kubelet, notices);
      node_class.overheads.reserved_interfaces =
          discover_reserved_interfaces(request.class_name, node_class, request.manifests, notices);
    }
    const std::vector<Zone> zones = zones_of(request);
    return cache.catalog(std::pair(node_class, zones),
                         [&] { return embedded_catalog(node_class, zones, cache); });
  }

  [[nodiscard]] std::vector<Requirement> default_requirements() const override {
    return {{std::string(kCategoryLabel), Operator::kIn, {"c", "m", "r"}},
            {std::string(kGenerationLabel), Operator::kGt, {concat(kOldestCurrentGeneration - 1)}}};
  }

  [[nodiscard]] std::vector<Requirement> gpu_requirements() const override {
    return {{concat(kGroup, "/instance-gpu-manufacturer"), Operator::kIn, {"nvidia"}},
            {concat(kGroup, "/instance-gpu-count"), Operator::kGt, {"0"}}};
  }

  [[nodiscard]] ProviderZones zones_in(const Manifests& manifests) const override {
    ProviderZones zones;
    for (const Zone& zone : subnet_zones(manifests)) zones.existing.push_back(zone.name);
    std::set<std::string> wanted;
    for_each_requirements(manifests.problem, &cloud(), [&](const Requirements& requirements) {
      if (const ValueSet* ids = requirements.find(kZoneIdLabel); ids != nullptr && ids->is_finite())
        wanted.insert(ids->listed().begin(), ids->listed().end());
    });
    for (const auto& [name, id] : zone_ids(manifests)) {
      if (wanted.contains(id)) zones.wanted.push_back(name);
    }
    return zones;
  }

  [[nodiscard]] bool has_type(std::string_view name) const override {
    return EmbeddedFacts::get().type(name) != nullptr;
  }

  [[nodiscard]] std::optional<double> root_disk_price(const Node& node, const InstanceType& type,
                                                      const PriceList& prices) const override {
    const int size = disk_size_behind(node.capacity.get(resource::kEphemeralStorage), kVolumeStepGib);
    return size > 0 ? prices.disk_price(kRootVolumeType, size) : type.surcharges.root_disk;
  }

  [[nodiscard]] GroupReplacement replacement(std::span<const Node* const> nodes,
                                             std::span<const InstanceType* const> types) const override {
    const Requirement gpus = own_values("karpenter.k8s.aws/instance-gpu-name", types);
    if (!gpus.values.empty()) return {{gpus}, class_spec_for(nodes)};
    std::int64_t oldest = kOldestCurrentGeneration;
    for (const std::string& generation : own_values(kGenerationLabel, types).values)
      oldest = std::min(oldest, parse_integer(generation).value_or(1));
    return {{widened(kCategoryLabel, types, default_requirements().front(), {"t", "a"}),
             {std::string(kGenerationLabel), Operator::kGt, {concat(oldest - 1)}}},
            class_spec_for(nodes)};
  }

  [[nodiscard]] bool pool_may_set(std::string_view key) const override { return !key.starts_with(kGroup); }
};

}  // namespace

std::vector<Zone> zones_of(const CatalogRequest& request) {
  std::vector<Zone> zones = request.zones;
  if (request.node_class && !request.zones_were_asked) {
    const std::vector<Zone> subnets = read_subnet_zones(*request.node_class);
    const auto lacks_subnet = [&](const Zone& zone) {
      return std::ranges::count(subnets, zone.name, &Zone::name) == 0;
    };
    // If none is left, the class is of another region than the one that was asked for.
    if (!std::ranges::all_of(zones, lacks_subnet)) std::erase_if(zones, lacks_subnet);
  }
  std::map<std::string, std::string> ids = zone_ids(request.manifests);
  for (Zone& zone : zones) zone.id = ids[zone.name];
  return zones;
}

const CatalogSource& ec2_source() {
  static const Ec2Source source;
  return source;
}

}  // namespace nodesmith::aws
