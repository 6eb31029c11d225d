#pragma once

#include "model/cel/syntax.hpp"

namespace nodesmith::cel {

// The value of a checked expression. Past a limit on its steps, it cannot tell.
[[nodiscard]] Value evaluate(const SyntaxTree& tree, const Value& device);

}  // namespace nodesmith::cel
