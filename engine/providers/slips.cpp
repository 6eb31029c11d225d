#include "providers/slips.hpp"

#include <algorithm>
#include <cctype>

#include "model/text.hpp"

namespace nodesmith {

void warn_of_slips(Field map, std::span<const std::string> known, Notices& notices) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  for (const Field entry : map.entries()) {
    // A Field finds a key in any case.
    const auto is_read = [&](const std::string& key) {
      return std::ranges::equal(key, entry.key(), {}, lower, lower);
    };
    if (std::ranges::any_of(known, is_read)) continue;
    if (const std::string hint = suggestion(entry.key(), known); !hint.empty()) {
      notices.warn("misspelt fields", entry.place(), concat("this field is ignored", hint));
    }
  }
}

std::string suggestion(std::string_view word, std::span<const std::string> known) {
  const auto meant = likely_meant(word, known);
  return meant ? concat("; did you mean ", *meant, "?") : "";
}

std::string list_some(std::span<const std::string> names, std::size_t most) {
  if (names.size() <= most + 1) return join(names, ", ");
  return concat(join(names.first(most), ", "), " and ", names.size() - most, " more");
}

}  // namespace nodesmith
