#pragma once

#include "model/cel/syntax.hpp"

namespace nodesmith::cel {

// Checks the types of a device selector, as the API server does before it stores one. Throws Rejection.
void check_selector(const SyntaxTree& tree);

}  // namespace nodesmith::cel
