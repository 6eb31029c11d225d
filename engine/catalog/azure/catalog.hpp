#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/azure/sizes.hpp"
#include "catalog/cache.hpp"

// The catalog of AKS node auto-provisioning, by the rules of Karpenter's provider for Azure.
namespace nodesmith::azure {

inline constexpr std::string_view kGroup = "karpenter.azure.com";
inline constexpr std::string_view kNameLabel = "karpenter.azure.com/sku-name";
inline constexpr std::string_view kFamilyLabel = "karpenter.azure.com/sku-family";
inline constexpr std::string_view kSeriesLabel = "karpenter.azure.com/sku-series";
inline constexpr std::string_view kVersionLabel = "karpenter.azure.com/sku-version";
inline constexpr std::string_view kScopeLabel = "karpenter.azure.com/placement-scope";
inline constexpr std::string_view kModeLabel = "kubernetes.azure.com/mode";
inline constexpr std::string_view kOsLabel = "kubernetes.azure.com/os-sku";

// All that decides a catalog.
struct AksSettings {
  std::vector<Zone> zones;
  int max_pods = 250;
  int os_disk_gb = 128;
  std::string os_sku = "Ubuntu";
  Labels cluster_labels;  // Those that AKS gives every node of the cluster.
  // A size that a region sells in no zone would add a domain to every zonal spread, so it is launched only
  // if it is one of these or has a GPU, or if `zones` has kRegional.
  std::set<std::string> named_sizes;

  bool operator==(const AksSettings&) const = default;
};

[[nodiscard]] Catalog make_catalog(const AksSettings& settings, CatalogCache& cache);

// For an hour. It is free on the machine's own storage.
[[nodiscard]] std::optional<double> os_disk_price(const VmSize& size, int gibibytes, const PriceList& prices);

}  // namespace nodesmith::azure
