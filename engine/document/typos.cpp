#include "document/typos.hpp"

#include <algorithm>
#include <vector>

#include "base/text.hpp"

namespace nodesmith {

void warn_of_typos(Field map, std::span<const std::string_view> known, Notices& notices) {
  for (const Field entry : map.entries()) {
    // A Field finds a key in any case.
    const auto is_read = [&](std::string_view key) { return equal_ignoring_case(key, entry.key()); };
    if (std::ranges::any_of(known, is_read)) continue;
    if (const std::string hint = suggestion(entry.key(), known); !hint.empty()) {
      notices.warn("misspelt fields", entry.location(), concat("this field is ignored", hint));
    }
  }
}

}  // namespace nodesmith
