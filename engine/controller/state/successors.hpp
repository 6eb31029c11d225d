#pragma once

#include <list>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "controller/state/context.hpp"

namespace nodesmith::controller {

// An owner that has made no successor by then will make none.
inline constexpr std::chrono::minutes kTimeToBeMade(2);

// Follows each pod that we evict until its owner has made another, and that one has a node and is Ready.
// Nothing links the two pods, so replicas are counted: any new pod of the workload stands for the oldest that
// is absent.
class Successors {
 public:
  struct Absence {
    PodPtr pod;  // As it was before the eviction.
    Workload workload;
    std::string host;  // Empty, like the pool, for a pod that had gone when this process began.
    std::string pool;
    Time evicted;
    Time last_seen;                // Its pod was still there then.
    Time since;                    // The wait for a successor, and then for its start, counts from here.
    bool needs_ready = false;      // Otherwise it is enough that the successor has a node.
    bool needs_open_node = false;  // kube-scheduler is to place the successor on its nominated host.
    bool has_successor = false;
    bool may_be_surplus = false;  // Others of its workload were deleted meanwhile, as when it is scaled down.

    // Its successor comes only once it has stopped, and that is taking too long to hold anything else up.
    [[nodiscard]] bool is_slow_to_stop(Time now) const;
    // By default a StatefulSet makes no pod while an earlier one is stopping or is not Ready. That counts for
    // as long as the sibling is starting, and otherwise for kTimeToStart after the pod has gone.
    [[nodiscard]] bool is_held_back_by(const PodRecord& sibling, Time now) const;
  };

  explicit Successors(Context& context);

  // From when an eviction is sent, unless it is refused.
  void expect(const PodPtr& pod, bool needs_open_node);
  void forget(const std::string& uid);
  [[nodiscard]] bool expects(const PodRecord& pod) const;
  // Its pod has not stopped in time, as on a dead node, so its successor comes only once that node has gone.
  [[nodiscard]] bool awaits_end_of_node(const Absence& absence) const;

  // Of the pods on this node that tolerate its taint, only these will still be evicted.
  void note_last_round(const std::string& node, std::set<std::string> uids) {
    last_rounds_[node] = std::move(uids);
  }
  [[nodiscard]] bool ends_with_its_node(const PodRecord& pod) const;

  // Ends the waits that are over or overdue.
  void check();
  [[nodiscard]] const std::list<Absence>& absences() const { return absences_; }
  // Those whose successor is yet to be made, or to get a node. Valid until a pod changes.
  [[nodiscard]] std::vector<const Absence*> unplaced() const;
  // Of those among them that need an open node.
  [[nodiscard]] std::set<ReplicaKey> keys_left_to_scheduler() const;
  // Whether check() may yet end something.
  [[nodiscard]] bool is_waiting() const {
    return !absences_.empty() || !short_until_.empty() || is_inheriting();
  }
  // Whether an evicted pod of the workload was never made again, as when a quota forbids it.
  [[nodiscard]] bool is_short(const Workload& workload) const { return short_until_.contains(workload); }
  // Why a successor of one of the host's pods is overdue, once; otherwise empty.
  [[nodiscard]] std::string take_failure(const std::string& host);
  // Whether pods are still starting that were when this process began. An earlier one may have moved them.
  [[nodiscard]] bool is_inheriting() const { return !inherited_.empty(); }

 private:
  void expect_those_held_back();
  void on_pod(const PodRecord* before, const PodRecord* after);
  [[nodiscard]] bool is_over_without_successor(Absence& absence);
  void report(const Absence& absence, const std::string& message);

  Context& context_;
  std::list<Absence> absences_;  // The oldest first.
  std::map<Workload, Time> short_until_;
  std::map<std::string, std::string> failures_;  // By host.
  std::set<std::string> inherited_;              // Keys of pods.
  std::map<std::string, std::set<std::string>> last_rounds_;
};

[[nodiscard]] std::string title_of(const Workload& workload);

}  // namespace nodesmith::controller
