#include "catalog/gce/catalog.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.hpp"
#include "catalog/building.hpp"
#include "model/instance_types.hpp"
#include "model/nvidia_gpus.hpp"

namespace nodesmith::gce {
namespace {

constexpr double kEvictionMib = 100;
constexpr int kUsualPods = 110;

Requirements labels_of(const MachineType& type) {
  const std::vector<std::string_view> parts = split(type.name, '-');
  const std::string gpus = type.gpus > 0 ? concat(type.gpus) : "";
  Requirements labels;
  const auto set = [&](std::string_view name, std::string_view value) {
    set_label(labels, concat(kGroup, "/instance-", name), value);
  };
  set_label(labels, kAcceleratorLabel, type.gpu_name);
  set_label(labels, kAcceleratorCountLabel, gpus);
  set_label(labels, kMachineFamilyLabel, type.family());
  set("cpu", concat(type.vcpus));
  set("family", type.family());
  set("generation", type.family().substr(1, 1));
  set("gpu-count", gpus);
  set("gpu-name", type.gpu_name);
  set("memory", concat(type.memory_mib));
  set("shape", type.is_custom() ? "custom" : parts[1]);
  set("size", parts[parts.size() - (parts.size() >= 4 || type.is_custom() ? 2 : 1)]);
  set_label(labels, label::kArch, type.arch);
  set_label(labels, label::kOs, "linux");
  set_label(labels, label::kInstanceType, type.name);
  return labels;
}

Requirements labels_of_offering(const Zone& /*zone*/, bool is_spot) {
  Requirements labels;
  set_label(labels, "cloud.google.com/gke-provisioning", is_spot ? "spot" : "standard");
  set_label(labels, "cloud.google.com/gke-spot", is_spot ? "true" : "");
  return labels;
}

// In MiB.
struct MemorySizes {
  double capacity = 0;
  double allocatable = 0;
};

MemorySizes memory_of(const MachineType& type, bool is_gke) {
  constexpr double kLeastReserved = 255;
  const double nominal = type.memory_mib;
  if (!is_gke) {
    const double reserved =
        nominal <= 1024 ? kLeastReserved : reserved_mebibytes(type.memory_mib, Rounding::kEachBracketDown);
    return {nominal * 0.935, (nominal * 0.935) - reserved - kEvictionMib};
  }
  const double kernel = (nominal / 64) + 16 + (nominal > 3072 ? 64 : 0) + (nominal <= 8192 ? 8 : 0) +
                        std::min(nominal * 0.00175, 248.0);
  const double reserved =
      nominal <= 1024
          ? kLeastReserved
          : by_brackets(nominal, {{4000, 0.25}, {8000, 0.2}, {16000, 0.1}, {128000, 0.06}, {kNoEnd, 0.02}});
  return {std::floor(nominal - kernel), std::floor(nominal - kernel - reserved - kEvictionMib)};
}

// In GiB. A tenth of the disk is left for eviction on top.
double reserved_storage(const MachineType& type, double disk) {
  constexpr int kLocalSsdGib = 375;
  if (type.local_ssd_gib == 0) return std::min({disk / 2, (0.35 * disk) + 6, 100.0});
  return type.local_ssd_gib <= kLocalSsdGib ? 50 : type.local_ssd_gib <= 2 * kLocalSsdGib ? 75 : 100;
}

void set_resources(InstanceType& type, const MachineType& machine, const GceSettings& settings) {
  constexpr Amount kSharedCoreMillicores = 940;
  const auto set = [&](std::string_view name, double capacity, double allocatable, Amount unit) {
    type.capacity[name] = std::llround(capacity * static_cast<double>(unit));
    type.allocatable[name] = std::llround(allocatable * static_cast<double>(unit));
  };
  const Amount for_many_pods = settings.is_gke && settings.max_pods > kUsualPods ? 400 : 0;
  set_resource(type, resource::kCpu, Amount{machine.vcpus} * 1000);
  type.allocatable[resource::kCpu] -= reserved_millicores(machine.vcpus) + for_many_pods;
  if (machine.shared_core) type.allocatable[resource::kCpu] = kSharedCoreMillicores;
  const double disk = machine.local_ssd_gib > 0 ? machine.local_ssd_gib : settings.boot_disk_gib;
  set(resource::kEphemeralStorage, disk, (0.9 * disk) - reserved_storage(machine, disk), kGibibyte);
  const MemorySizes memory = memory_of(machine, settings.is_gke);
  set(resource::kMemory, memory.capacity, memory.allocatable, kMebibyte);
  set_resource(type, resource::kPods, settings.max_pods);
  if (machine.gpus > 0) set_resource(type, resource::kGpu, machine.gpus);
  type.devices = nvidia_devices(type);
  type.attach_limits["pd.csi.storage.gke.io"] = machine.attach_limit();
}

// As on GKE 1.30.
std::vector<CloudDaemon> gke_daemons() {
  CloudDaemon proxy = cloud_daemon("kube-proxy", 100, 0);
  proxy.is_static = true;
  return {cloud_daemon("collector", 5, 35), cloud_daemon("fluentbit-gke", 105, 230),
          cloud_daemon("gke-metrics-agent", 19, 155), proxy, cloud_daemon("pdcsi-node", 10, 20)};
}

}  // namespace

std::optional<double> boot_disk_price(const MachineType& type, std::string_view disk_type, int gibibytes,
                                      const PriceList& prices) {
  if (disk_type.empty()) disk_type = type.needs_hyperdisk() ? "hyperdisk-balanced" : "pd-balanced";
  return prices.disk_price(disk_type, gibibytes);
}

Catalog make_catalog(const GceSettings& settings, CatalogCache& cache) {
  const std::vector<PricedZone> priced = priced_zones(cloud(), settings.zones, cache);
  const OfferingMaker offerings(priced, labels_of_offering);
  Catalog catalog{
      .name = settings.is_gke ? "gke" : "gcp", .price_note = price_note_of(priced), .daemons = gke_daemons()};
  std::vector<MachineType> machines = machine_types();
  for (const std::string& name : settings.custom_types) {
    if (const auto custom = machine_type_named(name)) machines.push_back(*custom);
  }
  std::ranges::sort(machines, {}, &MachineType::name);
  for (const MachineType& machine : machines) {
    InstanceType& type =
        catalog.types.emplace_back(InstanceType{.name = machine.name, .labels = labels_of(machine)});
    offerings.add_to(type, [](const PricedZone& zone, const TypePrices& prices) {
      return zone.prices->offers(prices, zone.zone.name);
    });
    if (machine.is_custom())
      offerings.add_unlisted(type, [&](const PriceList& prices) { return custom_prices(machine, prices); });
    set_resources(type, machine, settings);
    type.surcharges.root_disk =
        boot_disk_price(machine, settings.boot_disk_type, settings.boot_disk_gib, *priced.front().prices);
    withdraw_if_overdrawn(type);
  }
  return catalog;
}

}  // namespace nodesmith::gce
