#include "disruption/replicas.hpp"

#include <algorithm>
#include <map>
#include <string_view>

#include "model/applying.hpp"

namespace nodesmith::disruption {
namespace {

std::string_view zone_in(const Labels& labels) {
  const std::string* zone = labels.find(label::kZone);
  return zone != nullptr ? std::string_view(*zone) : std::string_view();
}

// Of one workload's replicas.
class DomainReplicas {
 public:
  void add(NodeIndex node, std::string_view zone) {
    most_.per_node = std::max(most_.per_node, ++by_node_[node]);
    if (!zone.empty()) most_.per_zone = std::max(most_.per_zone, ++by_zone_[zone]);
  }
  [[nodiscard]] Concentration most() const { return most_; }
  [[nodiscard]] bool exceed(Concentration limit, NodeIndex node, std::string_view zone) const {
    return by_node_.at(node) > limit.per_node || (!zone.empty() && by_zone_.at(zone) > limit.per_zone);
  }

 private:
  std::map<NodeIndex, int> by_node_;
  std::map<std::string_view, int> by_zone_;
  Concentration most_;
};

}  // namespace

ReplicaSpread::ReplicaSpread(const Problem& problem) : problem_(problem), pods_(problem.workloads.size()) {
  for (PodIndex at = 0; at < problem.pods.size(); ++at) {
    const Pod& pod = problem.pods[at];
    const PodShape& shape = problem.shapes[pod.shape];
    const bool is_exempt = shape.workload == kNone || shape.runs_to_completion || !shape.gang.empty();
    if (!is_exempt && !pod.is_pending() && !pod.terminating && !pod.daemon && !pod.buffer)
      pods_[shape.workload].push_back(at);
  }
  std::vector<std::string_view> zones;
  zones.reserve(problem.nodes.size());
  for (const Node& node : problem.nodes) zones.push_back(zone_in(node.labels));
  for (const std::vector<PodIndex>& pods : pods_) {
    DomainReplicas counts;
    for (const PodIndex pod : pods) counts.add(problem.pods[pod].node, zones[problem.pods[pod].node]);
    const auto half = static_cast<int>((pods.size() + 1) / 2);
    accepted_.push_back({std::max(half, counts.most().per_node), std::max(half, counts.most().per_zone)});
  }
}

std::vector<PodIndex> ReplicaSpread::too_close(const Plan& plan) const {
  const std::vector<NodeIndex> moved_to = destinations(problem_, plan);
  const auto zone_of = [&](NodeIndex node) {
    const std::size_t known = problem_.nodes.size();
    return zone_in(node < known ? problem_.nodes[node].labels : plan.new_nodes[node - known].launch->labels);
  };
  std::vector<PodIndex> found;
  for (Index workload = 0; workload < pods_.size(); ++workload) {
    const std::vector<PodIndex>& pods = pods_[workload];
    if (std::ranges::all_of(pods, [&](PodIndex pod) { return moved_to[pod] == kNone; })) continue;
    DomainReplicas counts;
    for (const PodIndex pod : pods) {
      const NodeIndex node = moved_to[pod] != kNone ? moved_to[pod] : problem_.pods[pod].node;
      counts.add(node, zone_of(node));
    }
    for (const PodIndex pod : pods) {
      const NodeIndex node = moved_to[pod];
      if (node != kNone && counts.exceed(accepted_[workload], node, zone_of(node))) found.push_back(pod);
    }
  }
  return found;
}

}  // namespace nodesmith::disruption
