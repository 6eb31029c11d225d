#pragma once

#include <algorithm>
#include <vector>

#include "solver/compile/compiled.hpp"

namespace nodesmith::solver {

// Of many lists of amounts, the few that no other beats in every resource. They answer for all whether one is
// as good as a given list. It keeps references to them.
template <bool MoreIsBetter>
class ParetoFront {
 public:
  [[nodiscard]] bool has_one_as_good_as(AmountSpan amounts) const {
    return std::ranges::any_of(front_, [&](AmountSpan kept) { return is_as_good(kept, amounts); });
  }
  void add(AmountSpan amounts) {
    if (has_one_as_good_as(amounts)) return;
    std::erase_if(front_, [&](AmountSpan kept) { return is_as_good(amounts, kept); });
    front_.push_back(amounts);
  }

 private:
  static bool is_as_good(AmountSpan one, AmountSpan other) {
    return MoreIsBetter ? fits(other, one) : fits(one, other);
  }

  std::vector<AmountSpan> front_;
};

using LargestSpaces = ParetoFront<true>;
using SmallestRequests = ParetoFront<false>;

}  // namespace nodesmith::solver
