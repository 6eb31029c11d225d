#include "solver/search/ordering.hpp"

#include <algorithm>
#include <unordered_map>

namespace nodesmith::solver {
namespace {

class Ordering {
 public:
  Ordering(const Cluster& start, const std::vector<Step>& steps, std::int64_t& effort)
      : cluster_(start), steps_(steps), effort_(effort) {
    for (const Step& step : steps)
      floor_.add(start.compiled().choice_of(step.pod_class).regret_at(start.hosts()[step.host].site));
  }

  std::optional<Cluster> run() && {
    extend(0, {}, floor_);
    return std::move(best_);
  }

 private:
  // The counts depend only on which steps are `taken`, so a set needs no second visit with more regret.
  // `unavoidable` is the regret so far, plus what labels and taints will add.
  void extend(std::uint64_t taken, const Regret& so_far, const Regret& unavoidable) {
    if (best_ && best_regret_ <= unavoidable) return;
    if (const auto [seen, is_new] = seen_.try_emplace(taken, so_far); !is_new) {
      if (seen->second <= so_far) return;
      seen->second = so_far;
    }
    if (std::cmp_equal(std::popcount(taken), steps_.size())) {
      best_ = cluster_;
      best_regret_ = so_far;
      return;
    }
    for (std::size_t at = 0; at < steps_.size() && effort_ > 0; ++at) {
      const auto [pod_class, host, pods] = steps_[at];
      const auto is_taken = [&](std::size_t step) { return ((taken >> step) & 1) != 0; };
      const bool has_earlier_twin =
          at > 0 && !is_taken(at - 1) && steps_[at - 1].pod_class == pod_class && steps_[at - 1].host == host;
      if (is_taken(at) || has_earlier_twin) continue;
      --effort_;
      const Verdict verdict = cluster_.judge(pod_class, host);
      if (verdict.most == 0) continue;
      Regret more = so_far;
      more.add(verdict.regret);
      Regret worse = unavoidable;
      worse.add(verdict.regret);
      worse.add(cluster_.compiled().choice_of(pod_class).regret_at(cluster_.hosts()[host].site), -1);
      const Load before = cluster_.hosts()[host].load;
      cluster_.place(pod_class, host, 1, verdict.regret);
      extend(taken | (std::uint64_t{1} << at), more, worse);
      cluster_.undo_place(before, verdict.regret);
    }
  }

  Cluster cluster_;
  const std::vector<Step>& steps_;
  std::int64_t& effort_;
  Regret floor_;
  std::optional<Cluster> best_;
  Regret best_regret_;
  std::unordered_map<std::uint64_t, Regret> seen_;
};

}  // namespace

std::optional<Cluster> place_in_best_order(const Cluster& start, const std::vector<Step>& steps,
                                           std::int64_t& effort) {
  return Ordering(start, steps, effort).run();
}

}  // namespace nodesmith::solver
