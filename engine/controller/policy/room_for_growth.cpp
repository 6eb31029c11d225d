#include "controller/policy/room_for_growth.hpp"

#include <cmath>
#include <map>
#include <string>

#include "model/cost_share.hpp"

namespace nodesmith::controller {
namespace {

// Each node gets the room that its pool grows by in this time. Several are launched at once, one for each
// zone and architecture, so more would stand idle for longer than it pays.
constexpr double kHoursOfGrowth = 0.015;
// Less, in Size::weight(), is what a node has left over anyway.
constexpr double kLeastRoom = 3;
constexpr std::string_view kExists = "nodesmith.io/exists";

}  // namespace

std::optional<Problem> with_room_for_growth(const Snapshot& snapshot, double growth, Time since) {
  if (growth <= 0) return std::nullopt;
  std::map<std::string, Size> arrivals;  // By pool.
  Size all;
  for (PodIndex at = 0; at < snapshot.pods.size(); ++at) {
    const Pod& pod = snapshot.problem.pods[at];
    if (pod.is_pending() || pod.daemon || !snapshot.pods[at] || snapshot.pods[at]->meta.created < since)
      continue;
    const Size size = Size::of(snapshot.problem.shape_of(at));
    arrivals[snapshot.problem.nodes[pod.node].pool].add(size);
    all.add(size);
  }
  std::optional<Problem> problem;
  for (const auto& [pool, size] : arrivals) {
    // An accelerator is too dear to wait idle, and is seldom small against its node.
    if (pool.empty() || size.accelerators > 0 || size.weight() <= 0) continue;
    const double room = kHoursOfGrowth * growth * size.weight() / all.weight();
    if (room < kLeastRoom) continue;
    if (!problem) problem = snapshot.problem;
    // The solver keeps room for a daemon on each node that its selector allows.
    PodShape& spare = problem->daemons.emplace_back(Daemon{"room-for-growth"}).shape;
    spare.requests[resource::kCpu] = std::llround(room / size.weight() * size.cpus * 1000);
    spare.requests[resource::kMemory] = std::llround(room / size.weight() * size.gibibytes * (1 << 30));
    spare.node_selector = {{std::string(label::kNodePool), Operator::kIn, {pool}},
                           {std::string(kExists), Operator::kDoesNotExist}};
    spare.tolerations = {Toleration{"", Toleration::Match::kExists}};
  }
  if (!problem) return std::nullopt;
  for (Node& node : problem->nodes) node.labels[kExists] = "true";
  return problem;
}

}  // namespace nodesmith::controller
