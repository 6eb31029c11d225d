#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

// The engine keeps things in lists and refers to them by position. The lists that are easy to mistake for one
// another have an index type each, so that a pod's position cannot be passed for a node's.
namespace nodesmith {

// A position in a list that has no index type of its own.
using Index = std::uint32_t;

// No position, for an index of any type.
inline constexpr struct NoIndex {
  constexpr operator Index() const { return std::numeric_limits<Index>::max(); }
} kNone;

// It reads as an Index, and so can subscript any plain list. Only a literal becomes one without a cast.
template <typename Tag>
class TypedIndex {
 public:
  constexpr TypedIndex() = default;
  constexpr TypedIndex(NoIndex /*none*/) {}
  consteval TypedIndex(std::same_as<int> auto literal) : value_(literal) {}
  constexpr explicit TypedIndex(std::size_t position) : value_(static_cast<Index>(position)) {}

  constexpr operator Index() const { return value_; }
  constexpr TypedIndex& operator++() {
    ++value_;
    return *this;
  }
  template <typename Other>
    requires(!std::same_as<Tag, Other>)
  bool operator==(TypedIndex<Other>) const = delete;

 private:
  Index value_ = kNone;
};

// A vector that only its own type of index can subscript.
template <typename Key, typename Value>
struct IndexedVector : std::vector<Value> {
  using std::vector<Value>::vector;

  decltype(auto) operator[](Key at) { return std::vector<Value>::operator[](at); }
  decltype(auto) operator[](Key at) const { return std::vector<Value>::operator[](at); }
  // The index that the next value will get.
  [[nodiscard]] Key next_index() const { return Key(this->size()); }
};

}  // namespace nodesmith

template <typename Tag>
struct std::hash<nodesmith::TypedIndex<Tag>> : std::hash<nodesmith::Index> {};
