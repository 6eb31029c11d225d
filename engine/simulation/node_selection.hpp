#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "controller/policy/policy.hpp"
#include "model/cost_share.hpp"

namespace nodesmith::simulation {

// What a user's policy sees when it chooses nodes to remove or to empty.
class NodeSelection {
 public:
  struct NodeFacts {
    std::string name;
    Labels labels;
    double price = 0;
    double age_seconds = 0;
    std::size_t pods = 0;  // Those that would need another node.
    Size requested;
    Size allocatable;
    std::string blocker;  // Empty if it may be chosen.
  };

  // `scope` is null if no node is to be removed. What they refer to must last until close().
  NodeSelection(const controller::ClusterView& view, std::vector<NodeIndex> eligible,
                const disruption::Scope* scope);

  [[nodiscard]] const std::vector<NodeFacts>& nodes() const { return nodes_; }
  // Throws IllegalDecision for one that may not be chosen.
  [[nodiscard]] std::vector<NodeIndex> eligible_nodes(std::span<const std::string> names) const;
  // With every check that a move of our own gets. Throws as eligible_nodes() does.
  [[nodiscard]] disruption::SimulatedMove try_removing(std::span<const std::string> names);
  void close();

 private:
  [[nodiscard]] const controller::ClusterView& view() const;
  [[nodiscard]] std::string exceeded_limit(std::span<const NodeIndex> nodes, DisruptionReason reason) const;

  const controller::ClusterView* view_;
  const disruption::Scope* scope_;
  std::vector<NodeFacts> nodes_;
  std::optional<disruption::SchedulingSimulation> simulation_;
};

}  // namespace nodesmith::simulation
