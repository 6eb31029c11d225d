#include "loader/edits/json_edits.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "document/json_text.hpp"

namespace nodesmith {

std::string object_of(const JsonEntries& entries) {
  std::vector<std::string> parts;
  for (const auto& [key, value] : entries) {
    if (!value.empty()) parts.push_back(concat(kube::json_string(key), ':', value));
  }
  return concat('{', join(parts, ","), '}');
}

std::string list_of(const std::vector<std::string>& items) { return concat('[', join(items, ","), ']'); }

std::string with_entries(Field map, JsonEntries entries) {
  const std::size_t given = entries.size();
  for (const Field entry : map.entries()) {
    const auto is_given = [&](const auto& other) { return other.first == entry.key(); };
    if (entry && std::ranges::none_of(std::span(entries).first(given), is_given))
      entries.emplace_back(entry.key(), kube::to_json(entry));
  }
  return object_of(entries);
}

}  // namespace nodesmith
