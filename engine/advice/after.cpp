#include "advice/after.hpp"

#include <algorithm>

#include "disruption/state.hpp"
#include "model/applying.hpp"
#include "model/instance_types.hpp"
#include "report/node_usage.hpp"

namespace nodesmith::advice {
namespace {

void add_to_bill(HourlyBill& bill, double price, bool is_estimate, const Surcharges& surcharges,
                 const std::string& note) {
  bill.instances += price;
  if (is_estimate) {
    bill.estimated += price;
    ++bill.estimated_nodes;
  }
  if (surcharges.root_disk) bill.root_disks = bill.root_disks.value_or(0) + *surcharges.root_disk;
  bill.auto_mode_fees += surcharges.auto_mode_fee;
  if (!note.empty()) bill.price_notes.insert(note);
}

}  // namespace

HourlyBill bill_after(const Problem& problem, const disruption::Consolidation& result) {
  HourlyBill bill{.nodes = problem.nodes.size() - result.removed.size() + result.plan.new_nodes.size()};
  for (NodeIndex at = 0; at < problem.nodes.size(); ++at) {
    const Node& node = problem.nodes[at];
    if (node.price && !std::ranges::binary_search(result.removed, at))
      add_to_bill(bill, *node.price, node.price_is_estimate, node.surcharges, node.price_note);
  }
  for (const NewNode& node : result.plan.new_nodes) {
    const Launch& launch = *node.launch;
    const Catalog& catalog = *problem.pools[launch.pool].catalog;
    const InstanceType& type = type_of(problem, launch);
    add_to_bill(bill, launch.price, is_estimate(catalog, type.offerings[launch.offering]), type.surcharges,
                catalog.price_note);
  }
  return bill;
}

Problem cluster_after(Problem problem, const disruption::Consolidation& result) {
  const std::vector<NodeIndex> moved_to = destinations(problem, result.plan);
  for (PodIndex pod = 0; pod < moved_to.size(); ++pod) {
    if (moved_to[pod] != kNone) problem.pods[pod].node = moved_to[pod];
  }
  const ShapeIndex first_daemon_shape = disruption::add_daemon_shapes(problem);
  for (const NewNode& node : result.plan.new_nodes)
    disruption::add_started_node(problem, node, first_daemon_shape);
  for (const NodeIndex node : result.removed) problem.nodes[node].deleting = true;
  keep_pods(problem, [&](PodIndex pod) {
    return !problem.pods[pod].is_pending() &&
           !std::ranges::binary_search(result.removed, problem.pods[pod].node);
  });
  return problem;
}

}  // namespace nodesmith::advice
