#pragma once

#include "catalog/source.hpp"

namespace nodesmith::azure {

[[nodiscard]] const CatalogSource& source();  // AKS.

}  // namespace nodesmith::azure
