#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "controller/disruption/drain.hpp"
#include "controller/disruption/taint_reconciler.hpp"
#include "disruption/move.hpp"

namespace nodesmith::controller {

// A disruption under way. It launches the replacements and, once they are ready, empties the old nodes as
// budgets allow. A node's claim is deleted last, when the successors of its pods are Ready, so until then all
// can be undone: destroying the command gives up what is left.
class Command {
 public:
  enum class CommandStatus : std::uint8_t { kUnderWay, kDone, kFailed };

  // `reasons` has one for each removed node, as events give it.
  Command(Dependencies& deps, DesiredTaints& desired, const Snapshot& snapshot, const disruption::Move& move,
          const std::vector<std::string>& reasons);
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  ~Command();

  // To be called about once a second.
  CommandStatus advance();

  [[nodiscard]] DisruptionReason reason() const { return reason_; }
  [[nodiscard]] double saving() const { return saving_; }  // An hour, as planned.
  [[nodiscard]] bool moves_pods() const { return !destinations_.hosts().empty(); }
  [[nodiscard]] PodPtr placeless_pod() const {
    return drain_ && drain_->placeless_since() ? drain_->placeless_pod() : nullptr;
  }
  [[nodiscard]] const std::string& failure() const { return failure_; }
  [[nodiscard]] const std::set<std::string>& pools() const { return pools_; }  // Of the old nodes.
  [[nodiscard]] const std::vector<std::string>& replacements() const { return replacements_; }
  [[nodiscard]] const MetricLabels& labels() const { return labels_; }
  // The claims whose node is to have the disrupted taint.
  [[nodiscard]] const std::set<std::string>& tainted() const { return tainted_; }

 private:
  struct OldNode {
    std::string id;
    Drain::SourceNode source;
    // Its terminationGracePeriod lets a drift go past PodDisruptionBudgets and do-not-disrupt pods.
    bool forced = false;
    std::optional<Time> tainted_since;
    bool is_draining = false;
  };

  [[nodiscard]] std::string new_blocker();
  // The first that is not ready, if any.
  [[nodiscard]] std::string awaited_replacement();
  void taint_within_budget();
  void drain();
  [[nodiscard]] bool is_emptied(const OldNode& old) const;
  void check_deadlines(const std::string& awaited);

  Dependencies& deps_;
  Context& context_;
  DesiredTaints& desired_;
  DisruptionReason reason_;
  double saving_;
  MetricLabels labels_;
  std::vector<OldNode> old_;  // Those whose claim is not deleted yet, in order.
  std::set<std::string> pools_;
  HostSet::Share vacating_;
  std::vector<std::string> replacements_;
  HostSet::Share destinations_;  // The replacements among them.
  std::set<std::string> tainted_;
  std::optional<Drain> drain_;  // From when the replacements are ready.
  Time last_progress_;
  std::string failure_;
};

}  // namespace nodesmith::controller
