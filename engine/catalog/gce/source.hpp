#pragma once

#include <string_view>

#include "catalog/source.hpp"

namespace nodesmith::gce {

inline constexpr std::string_view kComputeClassKind = "ComputeClass";

[[nodiscard]] const CatalogSource& karpenter_source();  // Karpenter's provider.
[[nodiscard]] const CatalogSource& gke_source();        // The node pools that GKE creates.

}  // namespace nodesmith::gce
