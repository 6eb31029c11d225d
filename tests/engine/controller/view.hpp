#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "cluster/snapshot.hpp"

namespace nodesmith::testing {

// The pods and nodes of a cluster at one moment, with kube-scheduler's filters written out once more, so that
// the judge of the fault runs owes nothing to the solver.
struct View {
  enum class Hold : std::uint8_t { kBars, kAdmits };

  View() = default;
  explicit View(const Cache& cache);

  std::map<std::string, PodPtr> pods;    // By uid.
  std::map<std::string, NodePtr> nodes;  // By name.
  std::set<std::string> pool_uids;
  SortedMap<Amount> cards;  // Those that are published, by node.

  // Whether the node's pods leave room for this one, which is not counted where it is now.
  [[nodiscard]] bool fits(Shapes& shapes, const PodRecord& pod, const NodeRecord& node) const;
  // Whether another Ready node than its own passes the filters that do not depend on the order of placement:
  // room, taints, node affinity, volumes, host ports and anti-affinity.
  [[nodiscard]] bool has_place(Shapes& shapes, const PodRecord& pod, Hold hold,
                               bool minds_spreads = false) const;
  [[nodiscard]] bool keeps_spreads(Shapes& shapes, const PodRecord& pod, const NodeRecord& node) const;
};

[[nodiscard]] bool is_serving(const PodRecord& pod);  // Ready, and not terminating.
[[nodiscard]] bool has_taint(const NodeRecord& node, std::string_view key);

}  // namespace nodesmith::testing
