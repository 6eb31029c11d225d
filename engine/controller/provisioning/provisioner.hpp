#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "cluster/work_queue.hpp"
#include "controller/policy/policy.hpp"
#include "controller/state/projected_state.hpp"
#include "model/plan.hpp"

namespace nodesmith::controller {

// Gathers the pods that kube-scheduler has given up on, and those of nodes that are going, into batches. For
// each it solves the projected state, creates the NodeClaims of the plan, and nominates the pods to their
// hosts.
class Provisioner {
 public:
  Provisioner(Context& context, PoolCatalogs& catalogs, Launcher& launcher, Nominations& nominations,
              ProjectedState& projected, Policy& policy);

  // Some pods have lost their place: plan soon, as for a new pod.
  void trigger();

  void on_pass(std::function<void()> listener) { on_pass_ = std::move(listener); }
  // By `namespace/name`: why the last pass found no room for a CapacityBuffer.
  [[nodiscard]] const std::map<std::string, std::string>& unplaced_buffers() const {
    return unplaced_buffers_;
  }

 private:
  void on_pod(const PodRecord* before, const PodRecord* after);
  // Something changed that may help a pod that the last pass could not place, or use up a buffer.
  void nudge();
  void tick();

  void pass();
  void plan_stuck_pods(const std::set<std::string>& leavers);
  [[nodiscard]] Snapshot demand(bool as_nominated);
  [[nodiscard]] Plan plan_of(const Snapshot& snapshot) const;
  [[nodiscard]] bool is_outranked(const Snapshot& snapshot, const Plan& plan) const;
  void report(const Snapshot& snapshot, const Plan& plan);
  void report_failures(const Snapshot& snapshot, const Plan& plan);
  void carry_out(const Snapshot& snapshot, const Plan& plan);

  Context& context_;
  Policy& policy_;
  const PoolCatalogs& catalogs_;
  Launcher& launcher_;
  Nominations& nominations_;
  ProjectedState& projected_;
  WorkQueue queue_;

  std::optional<Time> window_opened_;
  Time last_trigger_;
  std::optional<Time> retry_at_;
  Time last_pass_;

  int unplaced_pods_ = 0;
  bool unfinished_ = false;  // The last pass left pods without a place, or there may be buffers to refill.
  std::map<std::string, std::string> unplaced_buffers_;
  std::function<void()> on_pass_;
};

}  // namespace nodesmith::controller
