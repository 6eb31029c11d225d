#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/problem.hpp"
#include "verifier/usage.hpp"

namespace nodesmith::verifier {

// What some pods ask of the labels of a node that is not bought yet.
struct Wishes {
  std::set<NodeTerms> terms;   // One alternative of each must hold.
  std::set<std::string> keys;  // The node must have these labels.

  void add(const NodeTerms& alternatives);
  void add_node_selection(const PodShape& shape);
  auto operator<=>(const Wishes&) const = default;
};

// One way in which a node of some pool and type could turn out.
struct Prospect {
  Labels values;  // For those of Wishes::keys that have a finite set of values.
  Load daemons;
  std::vector<const Daemon*> which_daemons;

  auto operator<=>(const Prospect&) const = default;
};

// The nodes that one pool could launch, on available offerings, to meet some wishes.
class Prospects {
 public:
  Prospects(const Problem& problem, Index pool, Wishes wishes);

  // Worked out when first asked for.
  [[nodiscard]] const std::set<Prospect>& of_type(Index type);

 private:
  [[nodiscard]] Requirements labels_in_play(const InstanceType& type, const Offering& offering) const;
  [[nodiscard]] std::set<Requirements> narrowed_by_wishes(const Requirements& labels) const;
  void add_labellings(const Requirements& labels, std::set<Prospect>& found) const;

  const NodePool& pool_;
  Wishes wishes_;
  std::vector<const Daemon*> daemons_;                     // Those that tolerate the pool.
  std::map<std::string, std::set<ValueSet>> daemon_sets_;  // What they ask of each key.
  std::set<std::string> keys_in_play_;                     // Every key that a wish or a daemon speaks of.
  std::map<Index, std::set<Prospect>> by_type_;
};

// Many nodes and many pods have the same wishes.
class ProspectCache {
 public:
  explicit ProspectCache(const Problem& problem) : problem_(problem) {}

  [[nodiscard]] Prospects& of(Index pool, const Wishes& wishes) {
    return known_[wishes].try_emplace(pool, problem_, pool, wishes).first->second;
  }

 private:
  const Problem& problem_;
  std::map<Wishes, std::map<Index, Prospects>> known_;
};

// Whether the pods fit beside the prospect's daemons, host ports included.
[[nodiscard]] bool fits(const Load& pods, const InstanceType& type, const Prospect& prospect,
                        double headroom_percent);

// Whether the pool can launch this offering at all.
[[nodiscard]] bool can_launch(const NodePool& pool, const InstanceType& type, const Offering& offering);

}  // namespace nodesmith::verifier
