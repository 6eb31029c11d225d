#pragma once

#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include "model/pod.hpp"

namespace nodesmith {

// Gives equal values one position in a list.
template <typename Value>
class OrderedInterner {
 public:
  explicit OrderedInterner(std::vector<Value>& values) : values_(values), known_(ByValue{&values}) {}

  // Equal values must come with equal hashes, which only spare comparisons.
  Index add(Value value, std::uint64_t hash) {
    values_.push_back(std::move(value));
    const auto [at, is_new] = known_.insert({hash, static_cast<Index>(values_.size() - 1)});
    if (!is_new) values_.pop_back();
    return at->second;
  }

 private:
  using Entry = std::pair<std::uint64_t, Index>;
  struct ByValue {
    const std::vector<Value>* values;
    bool operator()(Entry a, Entry b) const {
      return a.first != b.first ? a.first < b.first : (*values)[a.second] < (*values)[b.second];
    }
  };

  std::vector<Value>& values_;
  std::set<Entry, ByValue> known_;
};

}  // namespace nodesmith
