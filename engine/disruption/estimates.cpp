#include "disruption/estimates.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>

#include "model/cost_share.hpp"

namespace nodesmith::disruption {
namespace {

// The rest of the free space is in pieces that are too small, or in the wrong places.
constexpr double kUsableShareOfFreeSpace = 0.7;
constexpr std::size_t kMostAlikeNodes = 6;

double free_share_of(const Problem& problem, const Blockers& blockers, NodeIndex at) {
  const Node& node = problem.nodes[at];
  const Size all = Size::of(node.allocatable);
  if (node.allocatable.get(resource::kPods) == 0 || node.deleting || all.cpus <= 0 || all.gibibytes <= 0)
    return 0;
  Size used;
  for (const PodIndex pod : blockers.pods_of(at)) used.add(Size::of(problem.shape_of(pod)));
  return std::max(0.0, 1 - std::max(used.cpus / all.cpus, used.gibibytes / all.gibibytes));
}

void add_heads(std::span<const NodeIndex> ranking, std::size_t least,
               std::vector<std::vector<NodeIndex>>& sets) {
  for (std::size_t count = least - 1; count < ranking.size();) {
    count = std::min(ranking.size(), std::max(count + 1, count * 3 / 2));
    sets.emplace_back(ranking.begin(), ranking.begin() + static_cast<std::ptrdiff_t>(count));
  }
}

}  // namespace

Estimates::Estimates(SchedulingSimulation& simulation, const Blockers& blockers, const Options& options,
                     const std::vector<NodeIndex>& candidates)
    : simulation_(simulation),
      options_(options),
      candidates_(candidates),
      waste_(simulation.problem().nodes.size()),
      free_(waste_.size()) {
  const Problem& problem = simulation.problem();
  const Appraisal appraisal = simulation.appraise(candidates);
  most_ = -appraisal.bound;
  for (const NodeIndex node : candidates) {
    most_ += waste_[node] = simulation.price_of(node);
    for (const PodIndex pod : blockers.pods_of(node))
      waste_[node] -= appraisal.worth[problem.pods[pod].shape];
  }
  for (NodeIndex node = 0; node < free_.size(); ++node)
    all_free_ += free_[node] = simulation.price_of(node) * free_share_of(problem, blockers, node);
}

double Estimates::net_saving_of(std::span<const NodeIndex> nodes) const {
  double price = 0;
  double cost = 0;
  double saving = kUsableShareOfFreeSpace * all_free_;
  for (const NodeIndex node : nodes) {
    price += simulation_.price_of(node);
    cost += options_.disruption_cost_of(node);
    saving += waste_[node] - (kUsableShareOfFreeSpace * free_[node]);
  }
  return std::min({price, most_, saving}) - cost;
}

std::vector<std::vector<NodeIndex>> Estimates::likely_sets(std::size_t singles) const {
  std::vector<std::vector<NodeIndex>> sets;
  std::vector<NodeIndex> ranking = candidates_;
  // A replacement saves a node's waste, and a move into free space all of its price.
  for (const double share_to_free_space : {0.0, 0.3, 1.0}) {
    std::ranges::stable_sort(ranking, std::greater(), [&](NodeIndex node) {
      return std::lerp(waste_[node], simulation_.price_of(node), share_to_free_space) /
             std::max(1e-9, options_.disruption_cost_of(node));
    });
    for (const NodeIndex node : std::span(ranking).first(std::min(ranking.size(), singles)))
      sets.push_back({node});
    add_heads(ranking, 2, sets);
    std::map<std::string, std::vector<NodeIndex>> alike;
    for (const NodeIndex node : ranking) {
      const Labels& labels = simulation_.problem().nodes[node].labels;
      std::string key;
      for (const std::string_view name : {label::kNodePool, label::kZone, label::kCapacityType, label::kArch})
        key += labels.get(name) + '/';
      if (std::vector<NodeIndex>& nodes = alike[key]; nodes.size() < kMostAlikeNodes) nodes.push_back(node);
    }
    for (const auto& [key, nodes] : alike) add_heads(nodes, 1, sets);
  }
  return sets;
}

}  // namespace nodesmith::disruption
