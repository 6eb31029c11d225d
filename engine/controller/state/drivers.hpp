#pragma once

#include <string>
#include <vector>

#include "cluster/shapes.hpp"
#include "model/plan.hpp"

// The DRA drivers that a new node must wait for.
namespace nodesmith::controller {

// Those of the devices that its pods will get. An extended resource that the type is listed with may come
// from a device plugin instead, and so needs none.
[[nodiscard]] std::vector<std::string> drivers_for(const Problem& problem, const NewNode& planned,
                                                   const Resources& listed);

// Those that the claim has asked for and that have not published a whole pool for the node.
[[nodiscard]] std::vector<std::string> awaited_drivers(const NodeClaimRecord& claim, const NodeRecord& node,
                                                       Shapes& shapes);

// The node with the extended resources that DeviceClasses serve there, which it does not report (KEP-5004).
[[nodiscard]] NodeRecord with_served_resources(NodeRecord node, const Cache& cache, Shapes& shapes);

}  // namespace nodesmith::controller
