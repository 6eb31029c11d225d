#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "base/index.hpp"

namespace nodesmith {

class DisjointSets {
 public:
  explicit DisjointSets(std::size_t size) : parent_(size) { std::iota(parent_.begin(), parent_.end(), 0); }

  // The lowest member of the set.
  Index root(Index member) {
    while (parent_[member] != member) member = parent_[member] = parent_[parent_[member]];
    return member;
  }
  void join(Index a, Index b) {
    const Index first = root(a);
    const Index second = root(b);
    parent_[std::max(first, second)] = std::min(first, second);
  }

 private:
  std::vector<Index> parent_;
};

}  // namespace nodesmith
