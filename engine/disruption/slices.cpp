#include "disruption/slices.hpp"

#include <algorithm>
#include <utility>

#include "model/cost_share.hpp"

namespace nodesmith::disruption {
namespace {

// Measured on clusters of 30,000 to 150,000 pods, and rounded up.
constexpr double kSearchOverSetUp = 10;      // For all the pods.
constexpr double kLeastSearchOverSetUp = 2;  // For however few.
constexpr double kFinishOverSetUp = 2.5;     // If few pods move.
constexpr double kFinishOverSearch = 0.6;    // For each pod that moves.
// A search among fewer takes so little time that it is left to end by itself.
constexpr std::size_t kFewPods = 1'000;

}  // namespace

Slices::Slices(const solver::Deadline& whole, std::size_t pods)
    : whole_(whole),
      seconds_for_a_pod_(kSearchOverSetUp * set_up_seconds_ / static_cast<double>(std::max(pods, kFewPods))) {
}

double Slices::seconds_for_searching() const {
  return whole_.seconds_left() - (kFinishOverSetUp * set_up_seconds_) -
         (kFinishOverSearch * seconds_for_a_pod_ * static_cast<double>(evictions_));
}

bool Slices::narrow(const ConsolidationState& state, const Blockers& blockers,
                    std::vector<NodeIndex>& candidates) {
  const Problem& problem = state.problem();
  // Half of it, since the guess may be wrong, and a search that is cut short has nothing to show.
  const double seconds = 0.5 * (seconds_for_searching() - (kLeastSearchOverSetUp * set_up_seconds_));
  const double most_pods = std::max<double>(kFewPods, has_failed_ ? 0 : seconds / seconds_for_a_pod_);
  std::size_t all = 0;
  for (const NodeIndex node : candidates) all += blockers.pods_of(node).size();
  std::vector<std::pair<double, NodeIndex>> by_use;
  for (const NodeIndex node : static_cast<double>(all) > most_pods ? candidates : std::vector<NodeIndex>()) {
    if (state.is_launched(node) || searched_.contains(state.origin_of(node))) continue;
    double use = 0;
    for (const PodIndex pod : blockers.pods_of(node))
      use += cost_share(problem.shape_of(pod), problem.nodes[node].allocatable);
    by_use.emplace_back(use, node);
  }
  pods_in_search_ = by_use.empty() ? all : 0;
  if (!by_use.empty()) candidates.clear();
  std::ranges::sort(by_use);
  for (const auto& [use, node] : by_use) {
    if (static_cast<double>(pods_in_search_) >= most_pods) break;
    candidates.push_back(node);
    searched_.insert(state.origin_of(node));
    pods_in_search_ += blockers.pods_of(node).size();
  }
  std::ranges::sort(candidates);
  const double for_its_pods =
      by_use.empty() ? 0 : kFinishOverSearch * seconds_for_a_pod_ * static_cast<double>(pods_in_search_);
  searching_ = whole_.ending_in(seconds_for_searching() - for_its_pods);
  search_began_ = whole_.elapsed();
  is_as_small_as_can_be_ = by_use.empty() ? all <= kFewPods : most_pods == kFewPods;
  return !by_use.empty();
}

bool Slices::start_again() {
  searched_.clear();
  return !std::exchange(has_failed_, true);
}

void Slices::note_search(std::int64_t evictions) {
  if (evictions - evictions_ >= static_cast<std::int64_t>(kFewPods))
    seconds_for_a_pod_ = (whole_.elapsed() - search_began_) / static_cast<double>(pods_in_search_);
  evictions_ = evictions;
  searching_ = whole_.ending_in(seconds_for_searching());
}

}  // namespace nodesmith::disruption
