#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "catalog/ec2/facts.hpp"
#include "document/field.hpp"

namespace nodesmith::aws {

// `amd64` or `arm64` for EC2's name of an architecture; empty for any other.
[[nodiscard]] std::string architecture_named(std::string_view name);

// An item of DescribeInstanceTypes; none if it cannot be a node. What the API does not say, the network
// bandwidth, the pod interfaces and the attach limit, comes from the embedded facts.
[[nodiscard]] std::optional<TypeFacts> read_type_facts(Field item);

}  // namespace nodesmith::aws
