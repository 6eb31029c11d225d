#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/problem.hpp"
#include "verifier/usage.hpp"

// The nodes that a pool could have launched instead. They decide which instance type options are valid, and
// which empty domains count for a spread.
namespace nodesmith::verifier {

// What some pods ask of the labels of a node that is not bought yet.
struct NewNodeConstraints {
  std::set<NodeTerms> terms;   // One alternative of each must hold.
  std::set<std::string> keys;  // The node must have these labels.

  void add(const NodeTerms& alternatives);
  void add_node_selection(const PodShape& shape);
  auto operator<=>(const NewNodeConstraints&) const = default;
};

// One way in which a node of some pool and type could turn out.
struct PossibleNode {
  Labels values;  // For those of NewNodeConstraints::keys that have a finite set of values.
  PodUsage daemons;
  std::vector<const Daemon*> which_daemons;

  auto operator<=>(const PossibleNode&) const = default;
};

// The nodes that one pool could launch, on available offerings, to meet some constraints.
class PossibleNodes {
 public:
  PossibleNodes(const Problem& problem, Index pool, NewNodeConstraints constraints);

  // Worked out when first asked for.
  [[nodiscard]] const std::set<PossibleNode>& of_type(Index type);

 private:
  [[nodiscard]] Requirements labels_in_play(const InstanceType& type, const Offering& offering) const;
  [[nodiscard]] std::set<Requirements> narrowed_by_constraints(const Requirements& labels) const;
  void add_labellings(const Requirements& labels, std::set<PossibleNode>& found) const;

  const NodePool& pool_;
  NewNodeConstraints constraints_;
  std::vector<const Daemon*> daemons_;                     // Those that tolerate the pool.
  std::map<std::string, std::set<ValueSet>> daemon_sets_;  // What they ask of each key.
  std::set<std::string> keys_in_play_;  // Every key that a constraint or a daemon speaks of.
  std::map<Index, std::set<PossibleNode>> by_type_;
};

// Many nodes and many pods have the same constraints.
class PossibleNodeCache {
 public:
  explicit PossibleNodeCache(const Problem& problem) : problem_(problem) {}

  [[nodiscard]] PossibleNodes& of(Index pool, const NewNodeConstraints& constraints) {
    return known_[constraints].try_emplace(pool, problem_, pool, constraints).first->second;
  }

 private:
  const Problem& problem_;
  std::map<NewNodeConstraints, std::map<Index, PossibleNodes>> known_;
};

// Whether the pods fit beside the node's daemons, host ports included.
[[nodiscard]] bool fits(const PodUsage& pods, const InstanceType& type, const PossibleNode& way,
                        double headroom_percent);

// Whether the pool can launch this offering at all.
[[nodiscard]] bool can_launch(const NodePool& pool, const InstanceType& type, const Offering& offering);

}  // namespace nodesmith::verifier
