#pragma once

#include <optional>
#include <string>

#include "providers/aws/classes/ec2_class.hpp"

namespace nodesmith::aws {

// Why a condition of a class is false.
struct ConditionFailure {
  std::string reason;
  std::string message;
};

// What is wrong with the spec, as far as that shows without asking AWS.
[[nodiscard]] std::optional<ConditionFailure> check_spec(const Ec2Class& node_class);

// What of the spec has no effect on nodes, though it was meant to; empty if nothing.
[[nodiscard]] std::string ignored_settings(const Ec2Class& node_class);

// `spec.userData: is not valid TOML`.
[[nodiscard]] std::string message_of(const InputError& error);

}  // namespace nodesmith::aws
