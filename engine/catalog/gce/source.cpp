#include "catalog/gce/source.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "base/text.hpp"
#include "catalog/building.hpp"
#include "catalog/gce/catalog.hpp"
#include "catalog/gce/compute_classes.hpp"

namespace nodesmith::gce {
namespace {

constexpr int kDiskStepGib = 10;
constexpr std::string_view kDefaultTypes =
    "Google Cloud's on-demand amd64 types of families c3, c4, e2, n2, n4 and t2d";
constexpr std::string_view kClassDefaults = "110 pods and a 100 GiB boot disk";

Requirement current_families(std::string_view key) {
  return {std::string(key), Operator::kIn, {"c3", "c3d", "c4", "c4d", "e2", "n2", "n2d", "n4", "n4d", "t2d"}};
}

void read_gce_class(Field spec, GceSettings& settings, Notices& notices) {
  spec.warn_of_typos(std::to_array<std::string_view>({"kubeletConfiguration", "disks", "autoGPUTaint"}),
                     notices);
  settings.max_pods = spec["kubeletConfiguration"]["maxPods"].int_or(settings.max_pods, 0);
  for (const Field disk : spec["disks"].items()) {
    if (!disk["boot"].boolean_or(false)) continue;
    settings.boot_disk_gib = disk["sizeGiB"].int_or(settings.boot_disk_gib, 10);
    settings.boot_disk_type = disk["category"].string_or("");
  }
}

int boot_disk_of(std::span<const Node* const> nodes, const InstanceType& type) {
  const int shown = disk_size_behind(largest_capacity(nodes, resource::kEphemeralStorage), kDiskStepGib);
  const auto machine = machine_type_named(type.name);
  return shown > 0 && machine && machine->local_ssd_gib == 0 ? shown : GceSettings().boot_disk_gib;
}

std::vector<std::string> custom_types_in(const CatalogRequest& request) {
  std::vector<std::string> names(request.running_types.begin(), request.running_types.end());
  std::erase_if(names, [](const std::string& name) { return !MachineType{name}.is_custom(); });
  return names;
}

class GceSource final : public CatalogSource {
 public:
  GceSource()
      : CatalogSource({.name = "gcp",
                       .group = kGroup,
                       .version = "v1alpha1",
                       .kind = "GCENodeClass",
                       .label_prefix = kGroup,
                       .cloud = &cloud(),
                       .class_defaults = kClassDefaults,
                       .default_types = kDefaultTypes,
                       .before_use =
                           "Install Karpenter's provider for Google Cloud. It needs a node that it does "
                           "not manage, which is not counted."}) {}

  [[nodiscard]] std::shared_ptr<const Catalog> catalog(const CatalogRequest& request, CatalogCache& cache,
                                                       Notices& notices) const override {
    GceSettings settings{.zones = request.zones, .custom_types = custom_types_in(request)};
    if (request.node_class) read_gce_class((*request.node_class)["spec"], settings, notices);
    return cache.catalog(settings, [&] { return make_catalog(settings, cache); });
  }

  [[nodiscard]] std::vector<Requirement> default_requirements() const override {
    return {current_families(kFamilyLabel)};
  }

  [[nodiscard]] std::vector<Requirement> gpu_requirements() const override {
    return {{concat(kGroup, "/instance-gpu-count"), Operator::kGt, {"0"}}, no_fractional_gpus("g4-")};
  }

  // In a pool that has other types too, a node with a GPU is bought only for a pod that asks for one, and
  // such a pod tolerates the taint.
  [[nodiscard]] std::vector<Taint> taints(const NodePool& pool, Field node_class) const override {
    const auto is_plain = [&](const InstanceType& type) {
      return !type.capacity.contains(resource::kGpu) && pool.requirements.overlaps(type.labels);
    };
    if (!node_class["spec"]["autoGPUTaint"].boolean_or(false) ||
        std::ranges::any_of(pool.catalog->types, is_plain))
      return {};
    return {gpu_taint()};
  }

  [[nodiscard]] bool has_type(std::string_view name) const override {
    return machine_type_named(name).has_value();
  }

  [[nodiscard]] bool has_attachments(const Node& node, const InstanceType& type) const override {
    return node.labels.contains(kAcceleratorLabel) && !type.capacity.contains(resource::kGpu);
  }

  [[nodiscard]] std::optional<double> root_disk_price(const Node& node, const InstanceType& type,
                                                      const PriceList& prices) const override {
    const auto machine = machine_type_named(type.name);
    if (!machine) return std::nullopt;
    return boot_disk_price(*machine, node.labels.get("cloud.google.com/gke-boot-disk"),
                           boot_disk_of(std::array{&node}, type), prices);
  }

  [[nodiscard]] GroupReplacement replacement(std::span<const Node* const> nodes,
                                             std::span<const InstanceType* const> types) const override {
    Requirement current = current_families(kFamilyLabel);
    if (label_of(*types.front(), label::kArch) == "arm64") current.values = {"c4a", "n4a", "t2a"};
    const Requirement gpus = own_values(concat(kGroup, "/instance-gpu-name"), types);
    return {
        {gpus.values.empty() ? widened(kFamilyLabel, types, current, {"n1", "c2", "c2d", "f1", "g1"}) : gpus},
        concat(R"({"imageSelectorTerms":[{"family":"ContainerOptimizedOS","channel":"cluster"}],)",
               R"("kubeletConfiguration":{"maxPods":)", largest_capacity(nodes, resource::kPods),
               R"(},"disks":[{"boot":true,"sizeGiB":)", boot_disk_of(nodes, *types.front()), "}]}")};
  }
};

class GkeSource final : public CatalogSource {
 public:
  GkeSource()
      : CatalogSource({.name = "gke",
                       .group = "cloud.google.com",
                       .version = "v1",
                       .kind = kComputeClassKind,
                       .label_prefix = "cloud.google.com/computeclass",
                       .cloud = &cloud(),
                       .class_defaults = kClassDefaults,
                       .default_types = kDefaultTypes}) {}

  [[nodiscard]] std::shared_ptr<const Catalog> catalog(const CatalogRequest& request, CatalogCache& cache,
                                                       Notices& /*notices*/) const override {
    const GceSettings settings{
        .zones = request.zones, .is_gke = true, .custom_types = custom_types_in(request)};
    return cache.catalog(settings, [&] { return make_catalog(settings, cache); });
  }

  [[nodiscard]] std::vector<Requirement> default_requirements() const override {
    return {current_families(kMachineFamilyLabel)};
  }

  [[nodiscard]] std::vector<Requirement> gpu_requirements() const override {
    return {{std::string(kAcceleratorCountLabel), Operator::kGt, {"0"}}, no_fractional_gpus("g4-")};
  }
};

}  // namespace

const CatalogSource& karpenter_source() {
  static const GceSource source;
  return source;
}

const CatalogSource& gke_source() {
  static const GkeSource source;
  return source;
}

}  // namespace nodesmith::gce
