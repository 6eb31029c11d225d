#include "manifests/document/scalars.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <vector>

#include "model/text.hpp"

namespace nodesmith {
namespace {

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

int take_base(std::string_view& digits) {
  if (digits.size() < 2 || digits[0] != '0') return 10;
  const char mark = lower(digits[1]);
  if (mark != 'x' && mark != 'o' && mark != 'b') return 8;
  digits.remove_prefix(2);
  if (mark == 'x') return 16;
  return mark == 'o' ? 8 : 2;
}

}  // namespace

bool is_yaml_null(std::string_view text) {
  return text.empty() || text == "~" || text == "null" || text == "Null" || text == "NULL";
}

std::optional<bool> yaml_boolean(std::string_view text) {
  constexpr std::array<std::string_view, 4> kTrue{"true", "yes", "on", "y"};
  constexpr std::array<std::string_view, 4> kFalse{"false", "no", "off", "n"};
  const auto is_text = [text](std::string_view word) { return equal_ignoring_case(word, text); };
  if (std::ranges::any_of(kTrue, is_text)) return true;
  if (std::ranges::any_of(kFalse, is_text)) return false;
  return std::nullopt;
}

std::optional<std::int64_t> yaml_integer(std::string_view text) {
  if (text.starts_with('_')) return std::nullopt;
  std::string bare(text);
  std::erase(bare, '_');
  std::string_view digits = bare;
  const bool negative = digits.starts_with('-');
  if (negative || digits.starts_with('+')) digits.remove_prefix(1);
  const int base = take_base(digits);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  if (error != std::errc() || end != digits.data() + digits.size() || digits[0] == '-') return std::nullopt;
  return negative ? -value : value;
}

std::optional<double> finite_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

bool is_placeholder(std::string_view text) {
  for (std::size_t i = 0; i + 1 < text.size(); ++i) {
    const char next = text[i + 1];
    if (text[i] == '$' && (next == '{' || next == '(' || (lower(next) >= 'a' && lower(next) <= 'z')))
      return true;
    if (text[i] == '{' && next == '{') return true;
    if (text[i] == '<') return text.find('>', i) != std::string_view::npos;
  }
  return false;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, lower, lower);
}

std::string printable(std::string_view text, std::size_t most_shown) {
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string out;
  for (const char c : text.substr(0, most_shown)) {
    const auto byte = static_cast<unsigned char>(c);
    out += byte >= ' ' && byte <= '~' ? std::string(1, c) : concat("\\x", kHex[byte / 16], kHex[byte % 16]);
  }
  return text.size() > most_shown ? out + "..." : out;
}

std::string suggestion(std::string_view word, std::span<const std::string_view> known) {
  const std::vector<std::string> words(known.begin(), known.end());
  const auto meant = likely_meant(word, words);
  return meant ? concat("; did you mean ", *meant, "?") : "";
}

std::string in_quotes(std::string_view text) { return concat('"', printable(text), '"'); }

}  // namespace nodesmith
