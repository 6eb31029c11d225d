#pragma once

#include <vector>

#include "solver/compile/compiled.hpp"

// A NodePool's `minValues`: the instance types that could hold a new node's pods must have so many distinct
// values of a label between them.
namespace nodesmith::solver {

[[nodiscard]] std::vector<MinValues> read_min_values(const NodePool& pool);

// Counts the distinct values that a growing list of options has for one MinValues.
class ValueCount {
 public:
  explicit ValueCount(const MinValues& rule) : rule_(&rule) {}

  // Whether the type brought a value that was still needed.
  bool add(Index type);
  // It stops counting once there are enough.
  [[nodiscard]] int values() const { return static_cast<int>(seen_.size()); }
  [[nodiscard]] bool is_enough() const { return values() >= rule_->least; }

 private:
  const MinValues* rule_;
  std::vector<Index> seen_;
};

// Whether the types that hold `load` at the pool's sites within `sites` meet all of its minValues.
[[nodiscard]] bool meets_min_values(const Compiled& compiled, Index pool, const SiteSet& sites,
                                    AmountSpan load);

}  // namespace nodesmith::solver
