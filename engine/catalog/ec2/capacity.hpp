#pragma once

#include <string_view>
#include <vector>

#include "catalog/ec2/facts.hpp"
#include "catalog/ec2/node_class.hpp"
#include "model/resources.hpp"

namespace nodesmith::aws {

inline constexpr std::string_view kEfaResource = "vpc.amazonaws.com/efa";
inline constexpr std::string_view kEbsDriver = "ebs.csi.aws.com";

// What the node will report. Devices that the type lacks are not listed.
[[nodiscard]] Resources capacity_of(const TypeFacts& type, const NodeClass& node_class);

// The capacity, less what the kubelet reserves and its eviction thresholds. May be negative.
[[nodiscard]] Resources allocatable_of(const TypeFacts& type, const NodeClass& node_class,
                                       const Resources& capacity);

// The sizes of the EBS volumes that a node starts with.
[[nodiscard]] std::vector<Amount> volumes_of(const NodeClass& node_class);

}  // namespace nodesmith::aws
