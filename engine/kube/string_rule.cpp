#include "kube/string_rule.hpp"

#include <regex.h>

#include <algorithm>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "base/text.hpp"

namespace nodesmith::kube {
namespace {

using Strings = std::vector<std::string>;
using Value = std::variant<bool, std::string, Strings>;

struct Unsupported : std::exception {};

template <typename Type>
Type as(Value value) {
  if (!std::holds_alternative<Type>(value)) throw Unsupported();
  return std::get<Type>(std::move(value));
}

// CEL's expressions are RE2's, which agree with POSIX's but for escapes and what starts with `(?`.
std::optional<std::string> first_match(const std::string& pattern, const std::string& text) {
  regex_t compiled;
  if (pattern.find("(?") != std::string::npos || regcomp(&compiled, pattern.c_str(), REG_EXTENDED) != 0)
    throw Unsupported();
  regmatch_t match;
  const bool found = regexec(&compiled, text.c_str(), 1, &match, 0) == 0;
  regfree(&compiled);
  return found ? std::optional(text.substr(match.rm_so, match.rm_eo - match.rm_so)) : std::nullopt;
}

// Evaluates as it parses. The API server has compiled the rule, so its depth is bounded.
class Evaluator {
 public:
  Evaluator(std::string_view rule, std::string_view self) : rest_(rule), self_(self) {}

  bool whole() {
    const bool result = as<bool>(disjunction());
    if (!trimmed(rest_).empty()) throw Unsupported();
    return result;
  }

 private:
  bool take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }
  void expect(std::string_view token) {
    if (!take(token)) throw Unsupported();
  }

  Value disjunction() {
    Value value = conjunction();
    while (take("||")) {
      const bool right = as<bool>(conjunction());
      value = as<bool>(value) || right;
    }
    return value;
  }

  Value conjunction() {
    Value value = relation();
    while (take("&&")) {
      const bool right = as<bool>(relation());
      value = as<bool>(value) && right;
    }
    return value;
  }

  Value relation() {
    Value left = unary();
    if (take("==")) return left == unary();
    if (take("!=")) return left != unary();
    if (take("in")) return std::ranges::count(as<Strings>(unary()), as<std::string>(left)) > 0;
    return left;
  }

  Value unary() {
    if (take("!")) return !as<bool>(unary());
    Value value = primary();
    while (take(".")) value = call(as<std::string>(value));
    return value;
  }

  Value call(const std::string& text) {
    if (take("startsWith")) return text.starts_with(argument());
    if (take("endsWith")) return text.ends_with(argument());
    if (take("contains")) return text.find(argument()) != std::string::npos;
    if (take("matches")) return first_match(argument(), text).has_value();
    expect("find");
    return first_match(argument(), text).value_or("");
  }

  std::string argument() { return as<std::string>(parenthesized()); }

  Value parenthesized() {
    expect("(");
    Value value = disjunction();
    expect(")");
    return value;
  }

  Value primary() {
    if (take("self")) return std::string(self_);
    if (take("true")) return true;
    if (take("false")) return false;
    if (take("'")) return string_until('\'');
    if (take("\"")) return string_until('"');
    if (!take("[")) return parenthesized();
    Strings items;
    while (!take("]")) {
      items.push_back(as<std::string>(primary()));
      take(",");
    }
    return items;
  }

  std::string string_until(char quote) {
    const std::size_t end = rest_.find(quote);
    if (end == std::string_view::npos || rest_.find('\\') < end) throw Unsupported();
    std::string text(rest_.substr(0, end));
    rest_.remove_prefix(end + 1);
    return text;
  }

  std::string_view rest_;
  std::string_view self_;
};

}  // namespace

std::optional<bool> holds_for(std::string_view rule, std::string_view self) {
  try {
    return Evaluator(rule, self).whole();
  } catch (const Unsupported&) {
    return std::nullopt;
  }
}

}  // namespace nodesmith::kube
