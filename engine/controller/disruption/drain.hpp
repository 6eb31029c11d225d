#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/random.hpp"
#include "controller/disruption/drain_holds.hpp"

namespace nodesmith::controller {

// Empties nodes that can wait, in waves. A pod is evicted only when its workload can spare it and a started
// node has a place for its successor. With `bind`, the nodes that successors are meant for are held
// meanwhile. Those that kube-scheduler must place, or that would preempt if it found no open node, go in
// waves of their own, for which their nodes are opened.
class Drain {
 public:
  // A node that has had the disrupted taint for long enough that no more pods are on their way there.
  struct SourceNode {
    Host host;
    std::string reason;
    // Uids. Of the pods that tolerate the taint only these are evicted, since their successors may come back.
    std::set<std::string> first_pods;

    [[nodiscard]] static std::set<std::string> pods_now(const Host& host, const Cache& cache);
    // Those that are yet to be evicted.
    [[nodiscard]] std::vector<PodPtr> pods_left(const Cache& cache) const;
  };

  // Long enough for a new plan to find other places, and for a node that it launches to start.
  static constexpr std::chrono::minutes kLongestWithoutPlace{3};

  explicit Drain(Dependencies& deps);
  Drain(const Drain&) = delete;
  Drain& operator=(const Drain&) = delete;

  // To be called about once a second. `next` are the hosts whose turn is yet to come.
  void advance(const std::vector<SourceNode>& sources, const std::vector<std::string>& next);
  // After advance(), for a node that must go in any case: evicts the pods for which no node is coming, or, if
  // `is_overdue`, all that have long had no place. It does so for one node of a pool at a time.
  void evict_without_places(const SourceNode& source, bool is_overdue);

  // Whether a successor of its evictions is yet to get a node.
  [[nodiscard]] bool is_steering() const { return is_steering_; }
  [[nodiscard]] Time last_progress() const { return last_progress_; }
  [[nodiscard]] std::optional<Time> placeless_since() const { return placeless_since_; }
  [[nodiscard]] const PodPtr& placeless_pod() const { return placeless_pod_; }
  // What it is waiting for, if it is.
  [[nodiscard]] const std::string& waiting_reason() const { return waiting_reason_; }

 private:
  struct LeavingPod {
    PodPtr pod;
    const SourceNode* source = nullptr;
  };
  // The hosts that have nominations for one ReplicaKey.
  struct Destinations {
    std::set<std::string> usable;
    bool any_is_starting = false;
  };

  void find_destinations(const std::vector<LeavingPod>& pods, const std::vector<std::string>& next);
  void note_progress(std::size_t pods_left);
  // Those that may be evicted together, as far as blockers, budgets and workloads go.
  [[nodiscard]] std::vector<LeavingPod> spared(const std::vector<LeavingPod>& pods);
  // Keeps those that make one wave, and returns whether we bind their successors.
  bool choose_wave(std::vector<LeavingPod>& pods);
  void ask_for_holds(const std::vector<LeavingPod>& wave, bool is_bound,
                     const std::vector<std::string>& next);
  void evict(const std::vector<LeavingPod>& wave, bool is_bound);
  void note_placeless(const PodPtr& pod);

  Dependencies& deps_;
  Context& context_;
  HostSet::Share pinned_;
  DrainHolds holds_;
  Random random_{0};
  std::set<std::string> hosts_;                      // Its sources, also earlier ones whose pods are absent.
  std::map<ReplicaKey, Destinations> destinations_;  // For look-up only.
  std::set<std::string> replanned_;  // Uids of the last wave for which other places were planned.
  std::map<std::string, Time> unnominated_since_;           // By uid.
  std::map<std::shared_ptr<const PodSpec>, int> refusals_;  // By replica key: waves in a row that moved none.
  std::optional<Time> placeless_since_;
  PodPtr placeless_pod_;  // One of them.
  Time last_progress_;
  Time last_wave_;
  Time next_wave_;
  int empty_waves_ = 0;  // In a row.
  std::pair<std::size_t, std::size_t> work_left_;
  bool is_steering_ = false;
  std::string waiting_reason_;
};

// A Job's pod that has come within its pool's consolidateAfter. On a node that is consolidatable all the
// same, it is only passing through, and is left to finish.
[[nodiscard]] bool is_short_work(const PodRecord& pod, const NodePool& pool, Context& context);
// Why the pod must not be evicted for this reason, although its node may go; otherwise empty.
[[nodiscard]] std::string eviction_blocker(const PodRecord& pod, std::string_view reason, Context& context);

}  // namespace nodesmith::controller
