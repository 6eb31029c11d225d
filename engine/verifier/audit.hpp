#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "model/options.hpp"
#include "model/plan.hpp"
#include "model/problem.hpp"

// The verifier's parts. Each check reads the Problem and the Plan as they are, with none of the solver's
// shortcuts, and reports what is broken. A new hard rule needs a check here as well as in the solver.
namespace nodesmith::verifier {

// An existing or a new node, as the plan leaves it.
struct AuditedHost {
  std::string name;
  Labels labels;  // With the hostname.
  std::span<const Taint> taints;
  const Resources* allocatable = nullptr;
  const SortedMap<Amount>* attach_limits = nullptr;
  const Node* existing = nullptr;  // Exactly one of these two is set.
  const NewNode* planned = nullptr;
  std::vector<const Daemon*> daemons;  // All that belong here, whether their pods have come or not.
  std::vector<PodIndex> bound;         // Pods that are here already.
  std::vector<PodIndex> placed;        // Pods that the plan puts here.
};

// What the checks share. They run only on a plan whose indices are all in range.
struct Audit {
  const Problem& problem;
  const Plan& plan;
  const SolveOptions& options;
  std::vector<AuditedHost> hosts;  // Problem::nodes, then Plan::new_nodes.
  std::vector<Index> host_of;      // By pod; none if it stays pending.
  std::vector<std::string> reports;
  std::vector<PodCard> found_cards;  // For the shares to which the plan gives none.

  void report(const auto&... parts) { reports.push_back(concat(parts...)); }
};

// Labels, prices and sums of the new nodes; limits, static pools and reservations.
void check_launches(Audit& audit);
// What one node decides: resources, taints, node selection, host ports and attach limits.
void check_hosts(Audit& audit);
// Volume claims that pods on several nodes share.
void check_shared_volumes(Audit& audit);
// instanceTypeOptions and minValues.
void check_type_options(Audit& audit);
void check_ratios(Audit& audit);
// Spread, affinity and anti-affinity.
void check_topology(Audit& audit);
// That each share of a GPU has room on one card.
void check_gpu_shares(Audit& audit);

// That each pod gets the devices that it claims, in the plan's order if it has one, and that pods which share
// a claim share a node.
void check_devices(Audit& audit);
// That a gang is placed whole or not at all, and in one zone.
void check_gangs(Audit& audit);

// Where the pods of a node would not get their devices in this order, lets them change places.
void reorder_for_devices(const Audit& audit, std::vector<PodIndex>& order);

struct PodOrder {
  std::vector<PodIndex> pods;
  bool is_undecided = false;  // As for FoundOrder.
};
[[nodiscard]] PodOrder find_order(const Audit& audit);

}  // namespace nodesmith::verifier
