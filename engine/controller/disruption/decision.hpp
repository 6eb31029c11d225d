#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "controller/disruption/overruns.hpp"
#include "controller/disruption/search_schedule.hpp"
#include "controller/state/availability.hpp"
#include "controller/state/dependencies.hpp"
#include "disruption/search.hpp"

namespace nodesmith::controller {

// One look at the cluster for something to disrupt. It changes nothing, but tells why nodes stay.
class Decision {
 public:
  // What earlier rounds have left to mind. Empty nodes go in spite of it.
  struct Restraints {
    std::set<std::string> spared;               // Hosts that are not consolidated.
    std::map<std::string, std::string> paused;  // Pools in which no move begins, and why.
    std::set<std::string> cautious;             // Pools whose last move has failed. The next takes one node.
    // By host: the DaemonSets whose pods have waited there for room, as `namespace/name`.
    std::map<std::string, std::vector<std::string>> waiting_daemons;
  };

  Decision(const Dependencies& deps, Restraints restraints, const Overruns& overruns);

  // Nodes that have drifted, are about to expire or have no room for a DaemonSet, of one pool.
  [[nodiscard]] std::optional<disruption::Move> replace_outdated();
  // Of the nodes that are not empty, it looks only when the schedule says so, and not while `is_growing`.
  [[nodiscard]] std::optional<disruption::Move> consolidate(SearchSchedule& schedule, bool is_growing);
  // Decides afresh among the hosts of an earlier move, with the solver's full effort.
  [[nodiscard]] std::optional<disruption::Move> confirm(const std::set<std::string>& hosts,
                                                        const Plan& earlier);

  [[nodiscard]] EmptyingOrder emptying_order();

  // For each node that it removes, as events give it.
  [[nodiscard]] std::vector<std::string> reasons_of(const disruption::Move& move) const;
  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }
  // Whether time alone may free a node that is kept: a budget's schedule, or an annotation that runs out.
  [[nodiscard]] bool depends_on_time() const;

  void report_gauges() const;
  // What the pods of all priced nodes would cost at the least. It takes a linear program.
  void report_bound() const;

 private:
  [[nodiscard]] Snapshot settled_snapshot(ProjectedState& projected) const;
  [[nodiscard]] std::string why_outdated(NodeIndex node) const;
  [[nodiscard]] std::string replacement_blocker(NodeIndex node);
  [[nodiscard]] std::string own_blocker(NodeIndex node, bool saves_money);
  [[nodiscard]] std::optional<disruption::Move> replace_in(Index pool, const std::vector<NodeIndex>& nodes);
  [[nodiscard]] bool has_condition(NodeIndex node, std::string_view type) const;
  [[nodiscard]] bool is_free(NodeIndex node) const;
  [[nodiscard]] disruption::Scope scope_for(DisruptionReason reason) const;
  [[nodiscard]] bool is_empty(NodeIndex node) const;
  [[nodiscard]] std::vector<NodeIndex> candidates();
  [[nodiscard]] ClusterView view() const { return {snapshot_, blockers_, options_}; }
  [[nodiscard]] std::string turn_blocker(const disruption::Move& move) const;
  [[nodiscard]] std::string overrun_blocker(const disruption::Move& move) const;
  [[nodiscard]] std::string move_blocker(const disruption::Move& move, bool minds_leftovers = true) const;
  [[nodiscard]] std::optional<disruption::Move> replace_static(Index pool,
                                                               const std::vector<NodeIndex>& nodes) const;
  void tell_blocked(NodeIndex node, const std::string& blocker) const;

  Context& context_;
  Policy& policy_;
  const Nominations& nominations_;
  PoolCatalogs& catalogs_;
  Restraints restraints_;
  const Overruns& overruns_;
  disruption::Options options_;
  Snapshot snapshot_;
  disruption::Blockers blockers_;
  std::vector<NodeIndex> too_full_;  // Nodes, for a DaemonSet.
  const Successors& successors_;
  std::optional<Availability> availability_;
};

}  // namespace nodesmith::controller
