#pragma once

#include <algorithm>
#include <compare>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/copy_on_write.hpp"

namespace nodesmith {

// A small map from names, in one array and in name order. A change ends the life of references into it.
template <typename Value>
class SortedMap {
 public:
  using value_type = std::pair<std::string, Value>;
  using const_iterator = typename std::vector<value_type>::const_iterator;

  SortedMap() = default;
  SortedMap(std::initializer_list<value_type> entries) {
    for (const auto& [key, value] : entries) (*this)[key] = value;
  }

  [[nodiscard]] const Value* find(std::string_view key) const {
    const auto at = position(key);
    return at != end() && at->first == key ? &at->second : nullptr;
  }
  [[nodiscard]] bool contains(std::string_view key) const { return find(key) != nullptr; }
  [[nodiscard]] Value get(std::string_view key, Value otherwise = {}) const {
    const Value* found = find(key);
    if (found != nullptr) return *found;
    return otherwise;
  }

  Value& operator[](std::string_view key) {
    const auto at = position(key);
    const auto offset = at - begin();
    if (at != end() && at->first == key) return entries_.write()[offset].second;
    value_type entry(key, Value{});  // The key may lie in the old entries.
    Entries& entries = entries_.write();
    return entries.insert(entries.begin() + offset, std::move(entry))->second;
  }
  void erase(std::string_view key) {
    if (!contains(key)) return;
    const auto offset = position(key) - begin();
    Entries& entries = entries_.write();
    entries.erase(entries.begin() + offset);
  }
  void reserve(std::size_t count) { entries_.write().reserve(count); }

  [[nodiscard]] const_iterator begin() const { return entries_.read().begin(); }
  [[nodiscard]] const_iterator end() const { return entries_.read().end(); }
  [[nodiscard]] std::size_t size() const { return entries_.read().size(); }
  [[nodiscard]] bool empty() const { return entries_.read().empty(); }

  bool operator==(const SortedMap& other) const {
    return &entries_.read() == &other.entries_.read() || entries_.read() == other.entries_.read();
  }
  auto operator<=>(const SortedMap& other) const { return entries_.read() <=> other.entries_.read(); }

 private:
  using Entries = std::vector<value_type>;
  struct Unshared {
    Entries entries;

    [[nodiscard]] const Entries& read() const { return entries; }
    [[nodiscard]] Entries& write() { return entries; }
  };

  [[nodiscard]] const_iterator position(std::string_view key) const {
    return std::partition_point(begin(), end(), [key](const value_type& entry) { return entry.first < key; });
  }

  // Labels are many texts, copied with every snapshot of a cluster and seldom changed. Amounts are the
  // opposite.
  std::conditional_t<std::is_same_v<Value, std::string>, CopyOnWrite<Entries>, Unshared> entries_;
};

}  // namespace nodesmith
