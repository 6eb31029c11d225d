#include "solver/search/ordering.hpp"

#include <unordered_map>

namespace nodesmith::solver {
namespace {

class Ordering {
 public:
  Ordering(const PlacementState& start, const std::vector<PlacementStep>& steps, std::int64_t& effort)
      : state_(start), steps_(steps), effort_(effort) {
    for (const PlacementStep& step : steps)
      floor_.add(start.compiled().choice_of(step.pod_class).penalty_at(start.hosts()[step.host].site));
  }

  std::optional<PlacementState> run() && {
    extend(0, {}, floor_);
    return std::move(best_);
  }

 private:
  // The counts depend only on which steps are `taken`. Which devices are left may depend on their order too.
  [[nodiscard]] std::uint64_t key_of(std::uint64_t taken) const {
    const Compiled& compiled = state_.compiled();
    if (!compiled.devices || !compiled.devices->order_matters()) return taken;
    Hasher hasher;
    for (const PlacementStep& step : steps_) {
      const HostState& host = state_.hosts()[step.host];
      if (compiled.site(host.site).device_state != kNone) hasher.add(host.load.demands());
    }
    return hasher.add(taken).value();
  }

  // A state needs no second visit with more penalty.
  // `unavoidable` is the penalty so far, plus what labels and taints will add.
  void extend(std::uint64_t taken, const Penalty& so_far, const Penalty& unavoidable) {
    if (best_ && best_penalty_ <= unavoidable) return;
    if (const auto [seen, is_new] = seen_.try_emplace(key_of(taken), so_far); !is_new) {
      if (seen->second <= so_far) return;
      seen->second = so_far;
    }
    if (std::cmp_equal(std::popcount(taken), steps_.size())) {
      best_ = state_;
      best_penalty_ = so_far;
      return;
    }
    for (std::size_t at = 0; at < steps_.size() && effort_ > 0; ++at) {
      const auto [pod_class, host, pods] = steps_[at];
      const auto is_taken = [&](std::size_t step) { return ((taken >> step) & 1) != 0; };
      const bool has_earlier_twin =
          at > 0 && !is_taken(at - 1) && steps_[at - 1].pod_class == pod_class && steps_[at - 1].host == host;
      if (is_taken(at) || has_earlier_twin) continue;
      --effort_;
      const FilterResult result = state_.filter(pod_class, host);
      if (result.most == 0) continue;
      Penalty more = so_far;
      more.add(result.penalty);
      Penalty worse = unavoidable;
      worse.add(result.penalty);
      worse.add(state_.compiled().choice_of(pod_class).penalty_at(state_.hosts()[host].site), -1);
      const HostLoad before = state_.hosts()[host].load;
      state_.place(pod_class, host, 1, result.penalty);
      extend(taken | (std::uint64_t{1} << at), more, worse);
      state_.undo_place(before, result.penalty);
    }
  }

  PlacementState state_;
  const std::vector<PlacementStep>& steps_;
  std::int64_t& effort_;
  Penalty floor_;
  std::optional<PlacementState> best_;
  Penalty best_penalty_;
  std::unordered_map<std::uint64_t, Penalty> seen_;
};

}  // namespace

std::optional<PlacementState> place_in_best_order(const PlacementState& start,
                                                  const std::vector<PlacementStep>& steps,
                                                  std::int64_t& effort) {
  return Ordering(start, steps, effort).run();
}

}  // namespace nodesmith::solver
