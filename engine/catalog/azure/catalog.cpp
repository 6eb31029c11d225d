#include "catalog/azure/catalog.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"
#include "catalog/building.hpp"
#include "model/instance_types.hpp"
#include "model/nvidia_gpus.hpp"

namespace nodesmith::azure {
namespace {

Requirements labels_of(const VmSize& size, const AksSettings& settings) {
  Requirements labels = Requirements::equal_to(settings.cluster_labels);
  const auto set = [&](std::string_view name, std::string_view value) {
    set_label(labels, concat(kGroup, "/sku-", name), value);
  };
  set("cpu", concat(size.vcpus));
  set("family", size.family);
  set("gpu-count", concat(size.gpus));
  set("gpu-manufacturer", size.gpu_manufacturer);
  set("gpu-name", size.gpu_name);
  set("memory", concat(size.memory_mib));
  set("name", size.name);
  set("networking-accelerated", size.accelerated_networking ? "true" : "false");
  set("series", size.series);
  set("storage-premium-capable", size.premium_storage ? "true" : "false");
  set("version", size.version);
  set_label(labels, "kubernetes.azure.com/accelerator", size.gpus > 0 ? size.gpu_manufacturer : "");
  labels.add(kModeLabel, {Operator::kIn, {"system", "user"}});
  set_label(labels, kOsLabel, settings.os_sku);
  set_label(labels, "kubernetes.azure.com/sku-cpu", concat(size.vcpus));
  set_label(labels, "kubernetes.azure.com/sku-memory", concat(size.memory_mib));
  set_label(labels, label::kArch, size.arch);
  set_label(labels, label::kOs, "linux");
  set_label(labels, label::kInstanceType, size.name);
  return labels;
}

Requirements labels_of_offering(const Zone& zone, bool is_spot) {
  Requirements labels;
  set_label(labels, kScopeLabel, zone.name == kRegional ? "regional" : "zonal");
  set_label(labels, "kubernetes.azure.com/priority", is_spot ? "spot" : "regular");
  set_label(labels, "kubernetes.azure.com/scalesetpriority", is_spot ? "spot" : "regular");
  return labels;
}

void set_resources(InstanceType& type, const VmSize& size, const AksSettings& settings) {
  constexpr Amount kEvictionMib = 750;
  const Amount whole_gibibytes = size.memory_mib / 1024;
  set_resource(type, resource::kCpu, Amount{size.vcpus} * 1000);
  set_resource(type, resource::kEphemeralStorage, settings.os_disk_gb * kGigabyte);
  set_resource(type, resource::kMemory, whole_gibibytes * kGibibyte * 925 / 1000);
  set_resource(type, resource::kPods, settings.max_pods);
  if (size.gpus > 0 && size.gpu_manufacturer == "nvidia") set_resource(type, resource::kGpu, size.gpus);
  type.devices = nvidia_devices(type);
  type.allocatable[resource::kCpu] -=
      static_cast<Amount>(by_brackets(size.vcpus, {{1, 60}, {2, 40}, {4, 20}, {kNoEnd, 10}}));
  type.allocatable[resource::kMemory] -=
      (static_cast<Amount>(reserved_mebibytes(size.memory_mib, Rounding::kExact)) + kEvictionMib) * kMebibyte;
  type.attach_limits["disk.csi.azure.com"] = size.data_disks;
}

// With Azure CNI overlay, as on AKS 1.30.
std::vector<CloudDaemon> aks_daemons() {
  return {cloud_daemon("azure-cns", 40, 250),         cloud_daemon("azure-ip-masq-agent", 100, 50),
          cloud_daemon("cloud-node-manager", 50, 50), cloud_daemon("csi-azuredisk-node", 30, 60),
          cloud_daemon("csi-azurefile-node", 30, 60), cloud_daemon("kube-proxy", 100, 0)};
}

}  // namespace

std::optional<double> os_disk_price(const VmSize& size, int gibibytes, const PriceList& prices) {
  constexpr auto kTiers = std::to_array<std::pair<int, std::string_view>>(
      {{128, "P10"}, {256, "P15"}, {512, "P20"}, {1024, "P30"}});
  if (size.ephemeral_os_disk) return 0;
  const auto* tier =
      std::ranges::find_if(kTiers, [gibibytes](const auto& one) { return gibibytes <= one.first; });
  return tier != kTiers.end() ? prices.disk_price(tier->second, 1) : std::nullopt;
}

Catalog make_catalog(const AksSettings& settings, CatalogCache& cache) {
  std::vector<Zone> zones = settings.zones;
  const bool wants_regional = std::ranges::count(zones, kRegional, &Zone::name) > 0;
  if (!wants_regional) zones.push_back({.name = std::string(kRegional), .region = zones.front().region});
  const std::vector<PricedZone> priced = priced_zones(cloud(), zones, cache);
  const OfferingMaker offerings(priced, labels_of_offering);

  Catalog catalog{.name = "azure", .price_note = price_note_of(priced), .daemons = aks_daemons()};
  catalog.default_labels[kModeLabel] = "user";
  for (const VmSize& size : sizes()) {
    InstanceType type{.name = size.name};
    offerings.add_to(type, [&](const PricedZone& zone, const TypePrices& prices) {
      if (zone.zone.name != kRegional) return size.is_launched && zone.prices->offers(prices, zone.zone.name);
      const bool is_wanted = size.gpus > 0 || settings.named_sizes.contains(size.name);
      return size.is_launched && (wants_regional || (prices.zones == kRegional && is_wanted));
    });
    if (type.offerings.empty()) continue;
    type.labels = labels_of(size, settings);
    set_resources(type, size, settings);
    type.surcharges.root_disk = os_disk_price(size, settings.os_disk_gb, *priced.front().prices);
    withdraw_if_overdrawn(type);
    catalog.types.push_back(std::move(type));
  }
  return catalog;
}

}  // namespace nodesmith::azure
