#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <ranges>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/index.hpp"

namespace nodesmith {

// Hashes numbers, strings, ranges and tuples of them, and any type with a `hash_into(Hasher&, value)`.
class Hasher {
 public:
  template <typename T>
  Hasher& add(const T& value) {
    if constexpr (requires { hash_into(*this, value); }) {
      hash_into(*this, value);
    } else if constexpr (std::is_same_v<T, double>) {
      mix(std::bit_cast<std::uint64_t>(value));
    } else if constexpr (std::is_enum_v<T> ||
                         (std::is_convertible_v<T, Index> && !std::is_floating_point_v<T>)) {
      mix(static_cast<std::uint64_t>(value));
    } else if constexpr (std::is_pointer_v<T>) {
      mix(std::bit_cast<std::uintptr_t>(value));
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      mix(std::hash<std::string_view>()(value));
    } else if constexpr (std::ranges::range<T>) {
      for (const auto& element : value) add(element);
      mix(0);
    } else {
      std::apply([this](const auto&... parts) { (add(parts), ...); }, value);
    }
    return *this;
  }
  [[nodiscard]] std::uint64_t value() const { return state_ ^ (state_ >> 32); }

 private:
  void mix(std::uint64_t word) { state_ = (std::rotl(state_, 23) ^ word) * 0x9e3779b97f4a7c15; }

  std::uint64_t state_ = 1;
};

[[nodiscard]] std::uint64_t hash_of(const auto&... parts) {
  Hasher hasher;
  (hasher.add(parts), ...);
  return hasher.value();
}

// Numbers things from 0 in the order in which they are first seen. The caller keeps the things.
class Numbering {
 public:
  // The number for which `is_same(number)` holds, else kNone.
  [[nodiscard]] Index find(std::uint64_t hash, const auto& is_same) const {
    return slots_.empty() ? kNone : slots_[probe(hash, is_same)].number;
  }

  // The same, but a thing that is new gets the next number.
  Index number(std::uint64_t hash, const auto& is_same) {
    if (2 * size_ >= slots_.size()) grow();
    Slot& slot = slots_[probe(hash, is_same)];
    if (slot.number == kNone) slot = {static_cast<std::uint32_t>(hash), size_++};
    return slot.number;
  }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    Index number = kNone;
  };

  [[nodiscard]] std::size_t probe(std::uint64_t hash, const auto& is_same) const {
    const auto short_hash = static_cast<std::uint32_t>(hash);
    for (std::size_t at = short_hash;; ++at) {
      at &= slots_.size() - 1;
      if (slots_[at].number == kNone || (slots_[at].hash == short_hash && is_same(slots_[at].number)))
        return at;
    }
  }
  void grow() {
    for (const Slot& slot :
         std::exchange(slots_, std::vector<Slot>(slots_.empty() ? 16 : 4 * slots_.size()))) {
      if (slot.number != kNone) slots_[probe(slot.hash, [](Index) { return false; })] = slot;
    }
  }

  std::vector<Slot> slots_;
  Index size_ = 0;
};

// A Numbering that keeps one copy of each thing.
template <typename Thing>
class Interner {
 public:
  Index intern(const Thing& thing) {
    const Index number = numbering_.number(hash_of(thing), [&](Index at) { return things_[at] == thing; });
    if (number == things_.size()) things_.push_back(thing);
    return number;
  }
  [[nodiscard]] Index find(const auto& thing) const {
    return numbering_.find(hash_of(thing), [&](Index at) { return things_[at] == thing; });
  }

  [[nodiscard]] const Thing& operator[](Index number) const { return things_[number]; }
  [[nodiscard]] Index size() const { return static_cast<Index>(things_.size()); }
  [[nodiscard]] const std::vector<Thing>& things() const { return things_; }

 private:
  Numbering numbering_;
  std::vector<Thing> things_;
};

// Lists of numbers, each filed under a hash. Two keys with one hash share a list.
class Filing {
 public:
  void add(std::uint64_t hash, Index number) {
    const Index key = keys_.intern(hash);
    if (key == lists_.size()) lists_.emplace_back();
    links_.emplace_back(number, std::exchange(lists_[key].last, static_cast<Index>(links_.size())));
    ++lists_[key].size;
  }
  [[nodiscard]] Index count(std::uint64_t hash) const { return list_of(hash).size; }
  // Tests the numbers, the latest first, until one passes.
  bool any_of(std::uint64_t hash, const auto& passes) const {
    for (Index at = list_of(hash).last; at != kNone; at = links_[at].second) {
      if (passes(links_[at].first)) return true;
    }
    return false;
  }

 private:
  struct Chain {
    Index last = kNone;
    Index size = 0;
  };

  [[nodiscard]] Chain list_of(std::uint64_t hash) const {
    const Index key = keys_.find(hash);
    return key == kNone ? Chain{} : lists_[key];
  }

  Interner<std::uint64_t> keys_;
  std::vector<Chain> lists_;
  std::vector<std::pair<Index, Index>> links_;  // A number, and the link before it in its list.
};

// The entry at `at`, which is at most one past the end.
template <typename Entry>
Entry& slot_at(std::vector<Entry>& entries, Index at) {
  if (at == entries.size()) entries.emplace_back();
  return entries[at];
}

}  // namespace nodesmith
