#include "loader/edits/json_edits.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "document/json_text.hpp"

namespace nodesmith {

std::string with_entries(Field map, const JsonEntries& entries) {
  std::vector<std::string> members;
  for (const auto& [key, value] : entries) {
    if (!value.empty()) members.push_back(concat(json_string(key), ':', value));
  }
  for (const Field entry : map.entries()) {
    if (entry && std::ranges::count(entries, entry.key(), &JsonEntries::value_type::first) == 0)
      members.push_back(concat(json_string(entry.key()), ':', to_json(entry)));
  }
  return concat('{', join(members, ","), '}');
}

}  // namespace nodesmith
