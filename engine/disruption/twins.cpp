#include "disruption/twins.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "disruption/daemons.hpp"
#include "disruption/guards.hpp"
#include "model/applying.hpp"

namespace nodesmith::disruption {
namespace {

// The same pool, type, zone and capacity type.
std::vector<std::string> identity_of(const Node& node) {
  return {node.pool, node.labels.get(label::kInstanceType), node.labels.get(label::kZone),
          node.labels.get(label::kCapacityType)};
}

bool can_stand_in(const Node& node, const Node& twin, const Options& options) {
  // A walk does not judge headroom.
  const auto is_as_large = [&](std::string_view name) {
    return node.allocatable.get(name) >= twin.allocatable.get(name);
  };
  return node.ready && node.taints == twin.taints && node.price && *node.price <= twin.price.value_or(0) &&
         (options.solve.headroom_percent == 0 ||
          (is_as_large(resource::kCpu) && is_as_large(resource::kMemory)));
}

class TwinKeeper {
 public:
  TwinKeeper(const Problem& problem, Change& change) : problem_(problem), change_(change) {
    for (Index pod = 0; pod < problem.pods.size(); ++pod) {
      if (change.destination[pod] != kNone) arrivals_[change.destination[pod]].push_back(pod);
    }
  }

  // The node's own pods stay, and as many of their like that were meant for the twin go where they would
  // have.
  bool keep(Index node, std::span<const Index> own, Index twin) {
    std::map<Index, int> spare;  // By shape.
    for (const Index pod : arrivals_[twin]) ++spare[problem_.pods[pod].shape];
    for (const Index pod : own) {
      if (--spare[problem_.pods[pod].shape] < 0) return false;
    }
    for (const Index pod : own) {
      if (change_.destination[pod] == twin) continue;
      const auto other = std::ranges::find_if(arrivals_[twin], [&](Index at) {
        return problem_.pods[at].shape == problem_.pods[pod].shape && problem_.pods[at].node != node;
      });
      std::swap(change_.destination[pod], change_.destination[*other]);
      std::iter_swap(other, std::ranges::find(arrivals_[change_.destination[*other]], pod));
    }
    for (const Index pod : arrivals_[twin])
      change_.destination[pod] = problem_.pods[pod].node == node ? kNone : node;
    return true;
  }

 private:
  const Problem& problem_;
  Change& change_;
  std::map<Index, std::vector<Index>> arrivals_;  // By node.
};

}  // namespace

std::optional<Change> without_twins(const Problem& problem, Change change, const Options& options) {
  if (change.launched.empty() || change.removed.empty()) return std::nullopt;
  const Guards guards(problem, options);
  const std::vector<Index> too_small = nodes_without_room_for_daemons(problem);
  std::map<std::vector<std::string>, std::vector<Index>> removed;
  for (const Index node : change.removed) {
    if (!std::ranges::binary_search(too_small, node))
      removed[identity_of(problem.nodes[node])].push_back(node);
  }
  const auto known = static_cast<Index>(problem.nodes.size());
  TwinKeeper keeper(problem, change);
  std::vector<NewNode> launched;
  std::vector<Index> numbers;  // Of each new node, among those that are left.
  for (Index at = 0; at < change.launched.size(); ++at) {
    const Node twin = node_of(problem, change.launched[at]);
    std::vector<Index>& alike = removed[identity_of(twin)];
    const auto kept = std::ranges::find_if(alike, [&](Index node) {
      return can_stand_in(problem.nodes[node], twin, options) &&
             keeper.keep(node, guards.pods_of(node), known + at);
    });
    numbers.push_back(known + static_cast<Index>(launched.size()));
    if (kept == alike.end()) {
      launched.push_back(change.launched[at]);
    } else {
      std::erase(change.removed, *kept);
      alike.erase(kept);
    }
  }
  if (launched.size() == change.launched.size()) return std::nullopt;
  change.launched = std::move(launched);
  for (Index& node : change.destination) {
    if (node != kNone && node >= known) node = numbers[node - known];
  }
  return change;
}

}  // namespace nodesmith::disruption
