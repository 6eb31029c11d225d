#pragma once

#include <span>
#include <vector>

#include "solver/compile/device_layouts.hpp"

namespace nodesmith::solver {

// Devices as a resource that the packers can add up.
struct DeviceDimension {
  std::vector<Amount> of_claim;
  std::vector<Amount> of_layout;
};

// Claims that a layout can meet together fit it in every dimension, so the bounds hold. Where order does not
// matter, the converse holds too for the claims that match the layout. If each node's cards are all alike,
// that takes one dimension, as `nvidia.com/gpu` does.
[[nodiscard]] std::vector<DeviceDimension> device_dimensions(std::span<const DeviceClaim* const> claims,
                                                             std::span<const DeviceLayout> layouts);

}  // namespace nodesmith::solver
