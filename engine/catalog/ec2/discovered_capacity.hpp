#pragma once

#include <string>

#include "catalog/ec2/node_class.hpp"
#include "document/notices.hpp"
#include "manifests/manifests.hpp"

namespace nodesmith::aws {

// By instance type, the least memory capacity of the input's Nodes that run the images of this EC2NodeClass.
// A Node whose image the input does not give is taken to run those of its own class.
[[nodiscard]] SortedMap<Amount> discover_memory(const std::string& node_class, const Manifests& manifests,
                                                Notices& notices);

// How many of a node's network interfaces give pods no address: one under the VPC CNI's custom networking, or
// as many as explain the pod capacity of this EC2NodeClass's Nodes.
[[nodiscard]] int discover_reserved_interfaces(const std::string& name, const NodeClass& node_class,
                                               const Manifests& manifests, Notices& notices);

}  // namespace nodesmith::aws
