#include "solver/cheapest.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "solver/bound/lower_bound.hpp"
#include "solver/gate/replay.hpp"
#include "solver/pack/improver.hpp"
#include "solver/pack/packer.hpp"
#include "solver/search/exhaustive.hpp"
#include "solver/search/sequencer.hpp"
#include "solver/util/tune.hpp"

namespace nodesmith::solver {
namespace {

TUNE(kBaseWork, 300000)
TUNE(kWorkPerPod, 100)
TUNE(kTrace, 0)
TUNE(kBoundWork, 4e6)
constexpr int kMostPackingRounds = 3;

class Search {
 public:
  Search(const Compiled& compiled, const Pace& pace)
      : compiled_(compiled), pace_(pace), random_(compiled.options.seed) {
    for (const PodClass& pod_class : compiled.classes)
      hopeful_pods_ += pod_class.sites.empty() ? 0 : pod_class.size;
  }

  Solution run() && {
    trace("compile", 0);
    Cluster best = with_room_for_all();
    if (best.placed() < hopeful_pods_) try_rationing(best);
    if (hopeful_pods_ <= kMostPodsToSearchExhaustively) {
      search_exhaustively(best, best.placed() < hopeful_pods_ ? 2'000'000 : 20'000, pace_);
    }
    std::vector<int> placed(compiled_.classes.size());
    for (Index at = 0; at < placed.size(); ++at) placed[at] = compiled_.classes[at].size - best.waiting(at);
    const double bound = lower_bound(compiled_, placed, static_cast<std::int64_t>(kBoundWork), pace_);
    trace("bound", bound);
    return {std::move(best), bound};
  }

 private:
  void trace(const char* what, double value) const {
    if (kTrace > 0) std::fprintf(stderr, "%10s %8.2f ms %10.3f\n", what, pace_.elapsed() * 1e3, value);
  }

  Cluster pack(Draft draft) {
    trace("sequence", static_cast<double>(draft.lots.size()));
    const Job job(std::move(draft));
    trace("job", job.floor);
    std::vector<Bin> bins = job.first_bins;
    const auto rest = fill_standing(job, bins, job.unpacked, pace_);
    Budget budget = budget_after(compiled_, bins);
    buy_nodes(job, bins, budget, rest, std::nullopt, pace_);
    trace("buy", cost_of(job, bins));
    improve(job, bins, static_cast<std::int64_t>(kBaseWork + (kWorkPerPod * hopeful_pods_)), random_, pace_);
    prefer_standing_room(job, bins, pace_);
    trace("improve", cost_of(job, bins));
    Cluster cluster = replay(compiled_, job.proposal(bins));
    trace("replay", static_cast<double>(cluster.placed()));
    return cluster;
  }

  Cluster place_rest(Cluster cluster, const Sequencing& how) const {
    if (cluster.placed() == hopeful_pods_) return cluster;
    return replay(compiled_, proposal_of(sequence(std::move(cluster), how, pace_).cluster));
  }

  Cluster with_room_for_all() {
    Cluster cluster(compiled_);
    for (int round = 0; round < kMostPackingRounds && cluster.placed() < hopeful_pods_; ++round) {
      Draft draft = sequence(cluster, {.defer_nodes = true}, pace_);
      if (draft.cluster.placed() == cluster.placed()) break;
      Cluster packed = pack(std::move(draft));
      if (packed.placed() <= cluster.placed()) break;
      cluster = std::move(packed);
    }
    return place_rest(std::move(cluster), {});
  }

  // Not every pod found a place, so it matters which go first.
  void try_rationing(Cluster& best) {
    const bool is_scarce = !compiled_.quotas.empty() || !compiled_.standing.empty();
    std::vector<Sequencing> ways;
    if (is_scarce || compiled_.priority_levels > 1) {
      ways.push_back({.order = ClassOrder::kSmallestFirst, .manner = {.thrifty = true}});
      ways.push_back({.order = ClassOrder::kLargestFirst, .manner = {.thrifty = true}});
    }
    if (compiled_.has_hazards)
      ways.push_back(
          {.order = ClassOrder::kSmallestFirst, .manner = {.thrifty = true, .shun_hazards = true}});
    for (const Sequencing& how : ways) {
      Cluster other = place_rest(place_rest(Cluster(compiled_), how), {.manner = how.manner});
      if (other.score().unplaced > best.score().unplaced) continue;
      Cluster repacked = pack(Draft(other));
      if (other.score() < best.score()) best = std::move(other);
      if (repacked.score() < best.score()) best = std::move(repacked);
    }
  }

  const Compiled& compiled_;
  const Pace& pace_;
  Random random_;
  std::int64_t hopeful_pods_ = 0;
};

}  // namespace

Solution solve_cheapest(const Compiled& compiled, const Pace& pace) { return Search(compiled, pace).run(); }

}  // namespace nodesmith::solver
