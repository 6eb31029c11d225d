#pragma once

#include "model/problem.hpp"

// How a problem's nodes and types come by devices, and by the extended resources that those provide.
namespace nodesmith {

// Gives the node the devices that its type is expected to have, of each driver that has published none there.
void expect_devices(Node& node, const std::shared_ptr<const DeviceSet>& of_type);

// How much of its extended resource the devices provide for such a claim.
[[nodiscard]] Amount served_amount(const DeviceClaim& claim, const DeviceSet* devices);

// Gives nodes and types each extended resource that pods ask for and a DeviceClass serves there, unless a
// device plugin provides it. A Node does not report such a resource (KEP-5004).
void add_served_resources(Problem& problem);

}  // namespace nodesmith
