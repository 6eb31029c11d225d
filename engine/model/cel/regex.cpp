#include "model/cel/regex.hpp"

#include <algorithm>
#include <regex>
#include <string_view>

#include "base/text.hpp"

namespace nodesmith::cel {
namespace {

// An attribute has at most 64 characters.
constexpr std::size_t kLongestText = 256;

#ifdef __GLIBCXX__
constexpr auto kWithoutBacktracking = std::regex_constants::__polynomial;
#else
constexpr auto kWithoutBacktracking = std::regex::ECMAScript;
#endif

bool is_short_and_printable(std::string_view text) {
  return text.size() <= kLongestText &&
         std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

bool is_in_both_dialects(std::string_view pattern) {
  constexpr std::string_view kEscapes = R"(dDwWsS.^$*+?()[]{}|\/-)";
  // Open-ended classes, flags, stacked quantifiers, and counts that would take long to expand.
  static const std::regex differences(R"(\[\^?\]|\[[.=]|\(\?[^:]|[*+?}][*+{]|[*+?}]\?\?|\{[^}]*\d\d\d|\)\{)");
  std::string unescaped;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const bool is_escape = pattern[at] == '\\';
    at += is_escape ? 1 : 0;
    if (is_escape && (at == pattern.size() || kEscapes.find(pattern[at]) == std::string_view::npos))
      return false;
    unescaped += is_escape ? 'x' : pattern[at];
  }
  return !std::regex_search(unescaped, differences);
}

}  // namespace

Value search(const std::string& text, std::string pattern) {
  Value unsupported = cannot_tell(concat("has the pattern ", pattern, ", whose syntax is not supported"));
  auto flags = std::regex::ECMAScript | std::regex::nosubs | kWithoutBacktracking;
  if (pattern.starts_with("(?i)")) {
    flags |= std::regex::icase;
    pattern.erase(0, 4);
  }
  if (!is_short_and_printable(text) || !is_short_and_printable(pattern) || !is_in_both_dialects(pattern))
    return unsupported;
  try {
    return {std::regex_search(text, std::regex(pattern, flags))};
  } catch (const std::regex_error&) {
    return unsupported;
  }
}

}  // namespace nodesmith::cel
