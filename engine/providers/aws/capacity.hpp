#pragma once

#include "model/resources.hpp"
#include "providers/aws/facts.hpp"
#include "providers/aws/node_class.hpp"

namespace nodesmith::aws {

// What the node will report. Devices that the type lacks are not listed.
[[nodiscard]] Resources capacity_of(const TypeFacts& type, const NodeClass& node_class);

// The capacity, less what the kubelet reserves and its eviction thresholds. May be negative.
[[nodiscard]] Resources allocatable_of(const TypeFacts& type, const NodeClass& node_class,
                                       const Resources& capacity);

}  // namespace nodesmith::aws
