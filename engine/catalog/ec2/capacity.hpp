#pragma once

#include <string_view>

#include "catalog/ec2/facts.hpp"
#include "catalog/ec2/node_class.hpp"
#include "model/resources.hpp"

namespace nodesmith::aws {

inline constexpr std::string_view kEfaResource = "vpc.amazonaws.com/efa";

// What the node will report. Devices that the type lacks are not listed.
[[nodiscard]] Resources capacity_of(const TypeFacts& type, const NodeClass& node_class);

// The capacity, less what the kubelet reserves and its eviction thresholds. May be negative.
[[nodiscard]] Resources allocatable_of(const TypeFacts& type, const NodeClass& node_class,
                                       const Resources& capacity);

}  // namespace nodesmith::aws
