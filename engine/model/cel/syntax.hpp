#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "model/cel/value.hpp"

namespace nodesmith::cel {

// Why an expression cannot be run.
struct Rejection : std::runtime_error {
  Rejection(const std::string& message, bool invalid) : std::runtime_error(message), is_invalid(invalid) {}

  bool is_invalid;  // The API server refuses it too. Otherwise it is beyond our subset.
};

struct SyntaxTree {
  enum class Form : std::uint8_t {
    kLiteral,
    kVariable,
    kField,  // `operand.name`
    kHas,    // `has(operand.name)`
    kIndex,
    kList,
    kMap,   // Keys and values in turn.
    kCall,  // Of a function, of an operator, or of a method, whose name starts with a dot.
    kAnd,
    kOr,
    kConditional,
    kComprehension,  // `range.name(variable, body)`
    kBind,           // `cel.bind(variable, value, body)`
  };

  Form form = Form::kLiteral;
  std::string name;
  std::vector<SyntaxTree> operands;
  Value literal;
  std::string variable;
  bool is_optional = false;  // `.?` or `[?`.
  int height = 1;
};

// Throws Rejection.
[[nodiscard]] SyntaxTree parse(std::string_view text);

}  // namespace nodesmith::cel
