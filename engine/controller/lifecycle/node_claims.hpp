#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "cluster/work_queue.hpp"
#include "controller/lifecycle/pools.hpp"
#include "controller/state/nominations.hpp"
#include "controller/state/pool_catalogs.hpp"

namespace nodesmith::controller {

// Takes each claim from launch through registration to a started node, keeps its conditions, and ends it.
class NodeClaimLifecycle {
 public:
  NodeClaimLifecycle(Context& context, PoolCatalogs& catalogs, Nominations& nominations, Pools& pools);

 private:
  // What is known of a claim but not written on it.
  struct Memory {
    std::optional<Machine> machine;
    std::optional<ProviderError> launch_error;
    int launch_failures = 0;
    Time next_launch;
    std::optional<Time> last_pod_event;
    std::set<std::string> passing_pods;  // Uids of those whose coming and going is no such event.
    std::optional<Time> node_missing_since;
    std::optional<Time> termination_began;
    bool machine_is_gone = false;
    Time next_termination;
  };

  void add_all();
  void on_pod(const PodRecord* before, const PodRecord* after);
  [[nodiscard]] bool is_passing_through(const PodRecord& pod, const NodeRecord& node);
  void reconcile(const std::string& name);

  // A step that returns true has made a call, and the claim is looked at again when that is answered.
  bool adopt(const NodeClaimRecord& claim);
  bool end_if_due(const NodeClaimRecord& claim, Memory& memory);
  bool end_if_stuck(const NodeClaimRecord& claim);
  bool launch(const NodeClaimRecord& claim, Memory& memory, NodeClaimStatus& status);
  void call_provider(const NodeClaimRecord& claim);
  bool register_node(const NodeClaimPtr& claim, NodeClaimStatus& status);
  bool initialize(const NodeClaimRecord& claim, NodeClaimStatus& status);
  void note_consolidatable(const NodeClaimRecord& claim, const Memory& memory, NodeClaimStatus& status);
  void note_drift(const NodeClaimRecord& claim, NodeClaimStatus& status);
  void write(const NodeClaimRecord& claim, NodeClaimStatus status);
  void finalize(const NodeClaimRecord& claim, Memory& memory);

  bool write_meta(const NodeClaimRecord& claim, const Meta& meta);
  bool write_node(const NodeClaimRecord& claim, const NodeRecord& before, const NodeRecord& after);
  bool remove(const NodeClaimRecord& claim, std::string_view reason);

  Context& context_;
  PoolCatalogs& catalogs_;
  Nominations& nominations_;
  Pools& pools_;
  WorkQueue queue_;
  std::map<std::string, Memory> memories_;  // By uid.
};

}  // namespace nodesmith::controller
