#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "model/cel/value.hpp"

namespace nodesmith::cel {

// One signature of a function, a method or an operator, named as in SyntaxTree.
struct Overload {
  std::string_view name;
  std::vector<ValueType> parameters;  // A method's target comes first.
  ValueType result = ValueType::kBool;
  Value (*call)(std::span<const Value> arguments) = nullptr;

  // A dyn on either side goes with anything.
  [[nodiscard]] bool takes(std::span<const ValueType> value_types) const;
};

// Of CEL itself, and of Kubernetes' libraries for strings, quantities and versions.
[[nodiscard]] std::span<const Overload> overloads();

}  // namespace nodesmith::cel
