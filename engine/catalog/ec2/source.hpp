#pragma once

#include <vector>

#include "catalog/source.hpp"

namespace nodesmith::aws {

[[nodiscard]] const CatalogSource& ec2_source();        // Karpenter on EC2.
[[nodiscard]] const CatalogSource& auto_mode_source();  // EKS Auto Mode.

// The zones of a request with their ids, less those in which its NodeClass is known to have no subnet.
[[nodiscard]] std::vector<Zone> zones_of(const CatalogRequest& request);

}  // namespace nodesmith::aws
