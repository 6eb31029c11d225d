#pragma once

#include <algorithm>
#include <compare>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nodesmith {

// A small map from names, in one allocation and in name order.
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
    auto at = entries_.begin() + (position(key) - begin());
    if (at == entries_.end() || at->first != key) at = entries_.emplace(at, key, Value{});
    return at->second;
  }
  void erase(std::string_view key) {
    if (contains(key)) entries_.erase(position(key));
  }
  void reserve(std::size_t count) { entries_.reserve(count); }

  [[nodiscard]] const_iterator begin() const { return entries_.begin(); }
  [[nodiscard]] const_iterator end() const { return entries_.end(); }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] bool empty() const { return entries_.empty(); }

  auto operator<=>(const SortedMap&) const = default;

 private:
  [[nodiscard]] const_iterator position(std::string_view key) const {
    return std::partition_point(begin(), end(), [key](const value_type& entry) { return entry.first < key; });
  }

  std::vector<value_type> entries_;
};

}  // namespace nodesmith
