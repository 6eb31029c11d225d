#pragma once

#include <compare>
#include <vector>

#include "base/index.hpp"

// Looks for an order in which pods pass their spread constraints and affinities, when their nodes are given.
// A *tally* counts the pods that one rule selects in one domain.
namespace nodesmith::verifier {

// What placing one pod asks of the tallies, and does to them.
struct OrderedPod {
  struct SpreadTest {
    Index tally = kNone;
    Index domains = kNone;  // In OrderProblem::domains. None: the minimum is 0.
    int most = 0;           // By how much the tally may exceed the minimum before the pod comes.

    auto operator<=>(const SpreadTest&) const = default;
  };
  struct AffinityTest {
    Index tally = kNone;
    Index total = kNone;  // The tally of all domains together.

    auto operator<=>(const AffinityTest&) const = default;
  };

  std::vector<Index> adds_to;
  std::vector<SpreadTest> spreads;
  std::vector<AffinityTest> affinities;
  bool may_start_group = false;  // It selects itself.

  auto operator<=>(const OrderedPod&) const = default;
};

struct OrderProblem {
  std::vector<int> tallies;                 // Before the first pod.
  std::vector<std::vector<Index>> domains;  // Each has the tallies of which a spread takes the minimum.
  std::vector<OrderedPod> pods;
};

struct FoundOrder {
  std::vector<Index> pods;    // If no order works, one in which few pods fail.
  bool is_undecided = false;  // The search gave up, so an order may exist all the same.
};

[[nodiscard]] FoundOrder search_order(const OrderProblem& problem);

}  // namespace nodesmith::verifier
