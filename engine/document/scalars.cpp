#include "document/scalars.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <utility>

namespace nodesmith {
namespace {

int take_base(std::string_view& digits) {
  if (digits.size() < 2 || digits[0] != '0') return 10;
  const char mark = lower_case(digits[1]);
  if (mark != 'x' && mark != 'o' && mark != 'b') return 8;
  digits.remove_prefix(2);
  if (mark == 'x') return 16;
  return mark == 'o' ? 8 : 2;
}

struct Character {
  char32_t code = 0;
  std::size_t bytes = 0;
};

// None if the text does not start with well-formed UTF-8.
std::optional<Character> first_character(std::string_view text) {
  constexpr std::array<char32_t, 5> kLeastOfLength{0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto bytes = static_cast<std::size_t>(std::countl_one(lead));
  if (bytes == 0) return Character{lead, 1};
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return std::nullopt;
  char32_t code = lead & (0x7FU >> bytes);
  for (const char c : text.substr(1, bytes - 1)) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::countl_one(byte) != 1) return std::nullopt;
    code = (code << 6U) | (byte & 0x3FU);
  }
  if (code < kLeastOfLength[bytes] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF))
    return std::nullopt;
  return Character{code, bytes};
}

// Controls, spaces but the plain one, and what has no shape or changes the direction of text.
bool is_invisible(char32_t code) {
  constexpr auto kRanges = std::to_array<std::pair<char32_t, char32_t>>({{0, 0x1F},
                                                                         {0x7F, 0xA0},
                                                                         {0xAD, 0xAD},
                                                                         {0x34F, 0x34F},
                                                                         {0x61C, 0x61C},
                                                                         {0x1680, 0x1680},
                                                                         {0x180E, 0x180E},
                                                                         {0x2000, 0x200F},
                                                                         {0x2028, 0x202F},
                                                                         {0x205F, 0x206F},
                                                                         {0x3000, 0x3000},
                                                                         {0x3164, 0x3164},
                                                                         {0xE000, 0xF8FF},
                                                                         {0xFE00, 0xFE0F},
                                                                         {0xFEFF, 0xFEFF},
                                                                         {0xFFF0, 0xFFFF},
                                                                         {0xE0000, 0x10FFFF}});
  return std::ranges::any_of(
      kRanges, [code](const auto& range) { return code >= range.first && code <= range.second; });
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
    if (text[i] == '$' &&
        (next == '{' || next == '(' || (lower_case(next) >= 'a' && lower_case(next) <= 'z')))
      return true;
    if (text[i] == '{' && next == '{') return true;
    if (text[i] == '<') return text.find('>', i) != std::string_view::npos;
  }
  return false;
}

std::string escaped(char32_t code) {
  std::array<char, 11> text{};
  std::snprintf(text.data(), text.size(), code <= 0xFF ? "\\x%02x" : (code <= 0xFFFF ? "\\u%04x" : "\\U%08x"),
                code);
  return text.data();
}

std::string printable(std::string_view text, std::size_t most_shown) {
  std::string out;
  for (std::size_t shown = 0; !text.empty() && shown < most_shown; ++shown) {
    const auto character = first_character(text);
    const auto [code, bytes] = character.value_or(Character{static_cast<unsigned char>(text[0]), 1});
    out += character && !is_invisible(code) ? std::string(text.substr(0, bytes)) : escaped(code);
    text.remove_prefix(bytes);
  }
  return text.empty() ? out : out + "...";
}

std::string in_quotes(std::string_view text) { return concat('"', printable(text), '"'); }

}  // namespace nodesmith
