#pragma once

#include <set>
#include <vector>

#include "disruption/blockers.hpp"
#include "disruption/state.hpp"
#include "solver/deadline.hpp"

namespace nodesmith::disruption {

// Shares a time limit among the searches of a consolidation. Where a search among all the candidates would
// not end in time, it hands out slices of them that will, the emptiest nodes first. It keeps back the time
// that it expects the drain order and the result to take.
class Slices {
 public:
  // Call it when the set-up is done: the time of that is the first guess at the machine's speed.
  Slices(const solver::Deadline& whole, std::size_t pods);

  // Narrows the candidates, if it must. Returns whether it did.
  bool narrow(const ConsolidationState& state, const Blockers& blockers, std::vector<NodeIndex>& candidates);
  // When the search among them must end.
  [[nodiscard]] const solver::Deadline& deadline() const { return searching_; }
  [[nodiscard]] bool is_as_small_as_can_be() const { return is_as_small_as_can_be_; }
  // The first search was cut short with nothing to show. Returns whether there is a smaller one to try.
  bool start_again();
  // That search is done. So many pods are to be evicted in all.
  void note_search(std::int64_t evictions);

 private:
  [[nodiscard]] double seconds_for_searching() const;

  const solver::Deadline& whole_;
  solver::Deadline searching_ = whole_;
  double set_up_seconds_ = whole_.elapsed();
  double seconds_for_a_pod_;  // To find its move.
  std::int64_t evictions_ = 0;
  std::size_t pods_in_search_ = 0;
  bool is_as_small_as_can_be_ = false;
  bool has_failed_ = false;
  double search_began_ = 0;
  std::set<NodeIndex> searched_;  // By their origins.
};

}  // namespace nodesmith::disruption
