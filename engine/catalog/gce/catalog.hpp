#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/cache.hpp"
#include "catalog/gce/machine_types.hpp"

// Google Cloud's catalogs: that of Karpenter's provider, and that of GKE's own node pools. They differ in
// memory alone.
namespace nodesmith::gce {

inline constexpr std::string_view kGroup = "karpenter.k8s.gcp";
inline constexpr std::string_view kFamilyLabel = "karpenter.k8s.gcp/instance-family";
inline constexpr std::string_view kCpuLabel = "karpenter.k8s.gcp/instance-cpu";
inline constexpr std::string_view kMemoryLabel = "karpenter.k8s.gcp/instance-memory";
inline constexpr std::string_view kMachineFamilyLabel = "cloud.google.com/machine-family";
inline constexpr std::string_view kAcceleratorLabel = "cloud.google.com/gke-accelerator";
inline constexpr std::string_view kAcceleratorCountLabel = "cloud.google.com/gke-accelerator-count";

// All that decides a catalog.
struct GceSettings {
  std::vector<Zone> zones;
  bool is_gke = false;
  int max_pods = 110;
  int boot_disk_gib = 100;
  std::string boot_disk_type;             // Empty: the family's default.
  std::vector<std::string> custom_types;  // Those that are running. None is launched.

  bool operator==(const GceSettings&) const = default;
};

[[nodiscard]] Catalog make_catalog(const GceSettings& settings, CatalogCache& cache);

// For an hour.
[[nodiscard]] std::optional<double> boot_disk_price(const MachineType& type, std::string_view disk_type,
                                                    int gibibytes, const PriceList& prices);

}  // namespace nodesmith::gce
