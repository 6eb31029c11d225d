#pragma once

#include <vector>

#include "model/catalog.hpp"
#include "providers/provider.hpp"

// What a claim may be launched as. Every provider starts from this.
namespace nodesmith {

struct LaunchChoice {
  const InstanceType* type = nullptr;
  const Offering* offering = nullptr;
};

// The available offerings that meet the claim's requirements and hold its requests: those of its planned type
// first, and then by price. They point into the catalog.
[[nodiscard]] std::vector<LaunchChoice> launch_choices(const ClaimRecord& claim, const Catalog& catalog);

// The labels, capacity and allocatable of the claim's machine, were it launched so.
[[nodiscard]] Machine machine_of(const ClaimRecord& claim, const Catalog& catalog,
                                 const LaunchChoice& choice);

}  // namespace nodesmith
