#include "solver/search/followers.hpp"

#include <algorithm>

namespace nodesmith::solver {
namespace {

// A selector can match thousands of classes, and each would be weighed for each node.
constexpr std::size_t kMostClassesOnANode = 64;

}  // namespace

Followers::Followers(const Cluster& cluster, std::span<const Index> waiting_classes) : cluster_(&cluster) {
  const Compiled& compiled = cluster.compiled();
  for (const Index at : waiting_classes) {
    for (const Rule& rule : compiled.profile_of(at).domain_rules) {
      if (rule.test == Rule::Test::kNear) tallies_.try_emplace(rule.tally);
    }
    for (const Rule& rule : compiled.profile_of(at).node_rules) {
      if (rule.test == Rule::Test::kNear) tallies_.try_emplace(rule.tally);
      if (rule.needs_neighbour()) tallies_[rule.tally].on_same_node.push_back(at);
    }
  }
  for (const Index at : tallies_.empty() ? std::span<const Index>() : waiting_classes) {
    const Profile& profile = compiled.profile_of(at);
    for (const std::vector<Index>* counts : {&profile.node_counts, &profile.domain_counts}) {
      for (const Index tally : *counts) {
        if (const auto known = tallies_.find(tally); known != tallies_.end())
          known->second.targets.push_back(at);
      }
    }
  }
}

// Pods that follow only each other can start just one group, so that one takes them all.
void Followers::add_shares(const OfTally& tally, int target_pods, std::vector<ClassCount>& pods) const {
  std::int64_t targets = 0;
  for (const Index target : tally.targets)
    targets += std::ranges::binary_search(tally.on_same_node, target) ? 0 : cluster_->waiting(target);
  for (const Index follower : tally.on_same_node) {
    const std::int64_t waiting = cluster_->waiting(follower);
    const std::int64_t due = targets == 0 ? waiting : ((waiting * target_pods) + targets - 1) / targets;
    const auto share = static_cast<int>(
        std::min<std::int64_t>({due, waiting, most_on_a_node(cluster_->compiled(), follower)}));
    if (const auto known = std::ranges::find(pods, follower, &ClassCount::pod_class); known != pods.end()) {
      known->pods = std::max(known->pods, share);
    } else if (share > 0 && pods.size() < kMostClassesOnANode) {
      pods.push_back({follower, share});
    }
  }
}

std::vector<ClassCount> Followers::sharing_node_with(Index pod_class) const {
  if (tallies_.empty()) return {};
  std::vector<ClassCount> pods{{pod_class, 1}};
  for (std::size_t at = 0; at < pods.size(); ++at) {
    for (const Index tally : cluster_->compiled().profile_of(pods[at].pod_class).node_counts) {
      const auto known = tallies_.find(tally);
      if (known != tallies_.end() && !known->second.on_same_node.empty())
        add_shares(known->second, pods[at].pods, pods);
    }
  }
  if (pods.size() == 1 && pods.front().pods == 1) pods.clear();
  return pods;
}

}  // namespace nodesmith::solver
