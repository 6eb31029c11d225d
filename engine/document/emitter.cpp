#include "document/emitter.hpp"

#include <algorithm>
#include <array>
#include <cassert>
#include <charconv>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "document/scalars.hpp"

namespace nodesmith {
namespace {

constexpr std::size_t kPieceBytes = std::size_t{1} << 18;

bool needs_no_escape(char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool is_name_character(char c) {
  return is_letter(c) || (c >= '0' && c <= '9') || c == '-' || c == '.' || c == '/' || c == '_';
}

// Whether YAML 1.1 and 1.2 both read the word as a string without quotes.
bool is_plain_in_yaml(std::string_view word) {
  return !word.empty() && is_letter(word.front()) && std::ranges::all_of(word, is_name_character) &&
         !yaml_boolean(word) && !equal_ignoring_case(word, "null");
}

// JSON writes a character beyond U+FFFF as a pair of escapes, which YAML would read as two characters.
std::string join_surrogates(std::string_view quoted) {
  const auto unit_at = [quoted](std::size_t escape) {
    unsigned unit = 0;
    std::from_chars(&quoted[escape + 2], &quoted[escape + 6], unit, 16);
    return unit;
  };
  std::string out;
  for (std::size_t at = 0; at < quoted.size();) {
    if (quoted.substr(at).starts_with("\\u") && (unit_at(at) & 0xFC00U) == 0xD800U) {
      const unsigned code = 0x10000U + ((unit_at(at) & 0x3FFU) << 10U) + (unit_at(at + 6) & 0x3FFU);
      out += escaped(code);
      at += 12;
    } else {
      const std::size_t length = quoted[at] == '\\' ? 2 : 1;
      out += quoted.substr(at, length);
      at += length;
    }
  }
  return out;
}

}  // namespace

void Emitter::begin(bool is_list) {
  start_value();
  if (syntax_ == Syntax::kJson) out_ += is_list ? '[' : '{';
  levels_.push_back({.is_list = is_list});
}

void Emitter::end() {
  assert(!levels_.empty());
  const Level level = levels_.back();
  levels_.pop_back();
  if (syntax_ == Syntax::kJson) {
    if (!level.is_empty) start_line(levels_.size());
    out_ += level.is_list ? ']' : '}';
  } else if (level.is_empty) {
    out_ += level.is_list ? " []" : " {}";
  }
  if (levels_.empty()) {
    out_ += '\n';
    sink_(out_);
    out_.clear();
  }
}

Emitter& Emitter::key(std::string_view name) {
  assert(!levels_.empty() && !levels_.back().is_list);
  start_entry();
  quote(name);
  out_ += syntax_ == Syntax::kJson ? ": " : ":";
  return *this;
}

void Emitter::text(std::string_view value) {
  start_scalar();
  quote(value);
}

void Emitter::integer(std::int64_t value) {
  start_scalar();
  out_ += std::to_string(value);
}

void Emitter::boolean(bool value) {
  start_scalar();
  out_ += value ? "true" : "false";
}

void Emitter::decimal(double value) {
  start_scalar();
  std::array<char, 330> digits{};  // The largest double has 309 before the point.
  char* last = std::to_chars(digits.data(), &digits.back(), value, std::chars_format::fixed, 9).ptr;
  while (last[-1] == '0' && last[-2] != '.') --last;
  out_.append(digits.data(), last);
}

void Emitter::start_entry() {
  if (out_.size() >= kPieceBytes) {
    sink_(out_);
    out_.clear();
  }
  const bool is_first = std::exchange(levels_.back().is_empty, false);
  const std::size_t depth = levels_.size();
  if (syntax_ == Syntax::kJson) {
    if (!is_first) out_ += ',';
    start_line(depth);
  } else if (is_first && depth > 1 && levels_[depth - 2].is_list) {
    out_ += ' ';  // On the line of the enclosing list's dash.
  } else if (!is_first || depth > 1) {
    start_line(depth - 1);
  }
}

void Emitter::start_value() {
  if (levels_.empty() || !levels_.back().is_list) return;
  start_entry();
  if (syntax_ == Syntax::kYaml) out_ += '-';
}

void Emitter::start_scalar() {
  start_value();
  if (syntax_ == Syntax::kYaml) out_ += ' ';
}

void Emitter::start_line(std::size_t depth) {
  out_ += '\n';
  out_.append(2 * depth, ' ');
}

void Emitter::quote(std::string_view value) {
  if (syntax_ == Syntax::kYaml && is_plain_in_yaml(value)) {
    out_ += value;
  } else if (std::ranges::all_of(value, needs_no_escape)) {
    out_ += '"';
    out_ += value;
    out_ += '"';
  } else {
    const std::string quoted =
        nlohmann::json(value).dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace);
    out_ += syntax_ == Syntax::kJson ? quoted : join_surrogates(quoted);
  }
}

}  // namespace nodesmith
