#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "base/hashing.hpp"
#include "solver/util/inline_vector.hpp"

namespace nodesmith::solver {

// Positions in the solver's main lists, which are easy to mistake for one another.
using SiteIndex = TypedIndex<struct Site>;
using ClassIndex = TypedIndex<struct PodClass>;
using CounterIndex = TypedIndex<struct TopologyCounter>;
using HostIndex = TypedIndex<struct HostState>;  // The existing nodes, and then the new ones.

// A bitset over sites. Operands have the same size. Up to 128 sites need no allocation.
class SiteSet {
 public:
  class Iterator {
   public:
    using value_type = SiteIndex;
    using difference_type = std::ptrdiff_t;

    Iterator(std::span<const std::uint64_t> words) : words_(words), rest_(words[0]) { skip_empty_words(); }
    SiteIndex operator*() const { return SiteIndex((word_ * 64) + std::countr_zero(rest_)); }
    Iterator& operator++() {
      rest_ &= rest_ - 1;
      skip_empty_words();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t) const { return rest_ == 0; }

   private:
    void skip_empty_words() {
      while (rest_ == 0 && word_ + 1 < words_.size()) rest_ = words_[++word_];
    }

    std::span<const std::uint64_t> words_;
    std::uint64_t rest_;
    Index word_ = 0;
  };

  SiteSet() = default;
  explicit SiteSet(std::size_t size) : words_(std::max(kInlineWords, (size + 63) / 64)) {}
  [[nodiscard]] static SiteSet all(std::size_t size) {
    SiteSet set(size);
    std::ranges::fill(set.words().first(size / 64), ~std::uint64_t{0});
    if (size % 64 != 0) set.words()[size / 64] = (std::uint64_t{1} << (size % 64)) - 1;
    return set;
  }
  [[nodiscard]] static SiteSet only(std::size_t size, SiteIndex site) {
    SiteSet set(size);
    set.add(site);
    return set;
  }

  void add(SiteIndex site) { words()[site / 64] |= std::uint64_t{1} << (site % 64); }
  void remove(SiteIndex site) { words()[site / 64] &= ~(std::uint64_t{1} << (site % 64)); }
  [[nodiscard]] bool has(SiteIndex site) const { return ((words()[site / 64] >> (site % 64)) & 1) != 0; }
  [[nodiscard]] bool empty() const { return !intersects(*this); }
  [[nodiscard]] SiteIndex first() const { return *begin(); }
  [[nodiscard]] int count() const {
    int total = 0;
    for (const std::uint64_t word : words()) total += word == 0 ? 0 : std::popcount(word);
    return total;
  }
  [[nodiscard]] bool intersects(const SiteSet& other) const {
    if (((words_[0] & other.words_[0]) | (words_[1] & other.words_[1])) != 0) return true;
    for (std::size_t at = kInlineWords; at < words_.size(); ++at) {
      if ((words_[at] & other.words_[at]) != 0) return true;
    }
    return false;
  }
  [[nodiscard]] bool includes(const SiteSet& other) const {
    return std::ranges::equal(words(), other.words(), [](auto a, auto b) { return (b & ~a) == 0; });
  }

  [[nodiscard]] SiteSet where(const auto& test) const {
    SiteSet kept = *this;
    for (const SiteIndex site : *this) {
      if (!test(site)) kept.remove(site);
    }
    return kept;
  }

  SiteSet& operator&=(const SiteSet& other) {
    return combine(other, [](auto a, auto b) { return a & b; });
  }
  SiteSet& operator|=(const SiteSet& other) {
    return combine(other, [](auto a, auto b) { return a | b; });
  }
  SiteSet& operator-=(const SiteSet& other) {
    return combine(other, [](auto a, auto b) { return a & ~b; });
  }
  friend SiteSet operator&(SiteSet a, const SiteSet& b) {
    a &= b;
    return a;
  }
  friend SiteSet operator-(SiteSet a, const SiteSet& b) {
    a -= b;
    return a;
  }
  bool operator==(const SiteSet& other) const {
    return words_.size() == other.words_.size() && words_[0] == other.words_[0] &&
           words_[1] == other.words_[1] &&
           (words_.size() == kInlineWords || std::ranges::equal(words_, other.words_));
  }

  [[nodiscard]] Iterator begin() const { return {words()}; }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

  friend void hash_into(Hasher& hasher, const SiteSet& set) {
    for (const std::uint64_t word : set.words()) hasher.add(word);
  }

 private:
  static constexpr std::size_t kInlineWords = 2;

  [[nodiscard]] std::span<std::uint64_t> words() { return words_; }
  [[nodiscard]] std::span<const std::uint64_t> words() const { return words_; }
  SiteSet& combine(const SiteSet& other, auto operation) {
    words_[0] = operation(words_[0], other.words_[0]);
    words_[1] = operation(words_[1], other.words_[1]);
    for (std::size_t at = kInlineWords; at < words_.size(); ++at)
      words_[at] = operation(words_[at], other.words_[at]);
    return *this;
  }

  InlineVector<std::uint64_t, kInlineWords> words_{kInlineWords};  // Never fewer.
};

}  // namespace nodesmith::solver
