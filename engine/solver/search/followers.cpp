#include "solver/search/followers.hpp"

#include <algorithm>

namespace nodesmith::solver {
namespace {

// A selector can match thousands of classes, and each would be weighed for each node.
constexpr std::size_t kMostClassesOnANode = 64;

}  // namespace

Followers::Followers(const PlacementState& state, std::span<const ClassIndex> waiting_classes)
    : state_(&state) {
  const Compiled& compiled = state.compiled();
  for (const ClassIndex at : waiting_classes) {
    compiled.profile_of(at).for_each_rule([&](const Rule& rule) {
      if (rule.test == Rule::Test::kNear) counters_.try_emplace(rule.counter);
      if (rule.needs_neighbour() && compiled.counter(rule.counter).is_per_node())
        counters_[rule.counter].on_same_node.push_back(at);
    });
  }
  for (const ClassIndex at : counters_.empty() ? std::span<const ClassIndex>() : waiting_classes) {
    compiled.profile_of(at).for_each_count([&](CounterIndex counter) {
      if (const auto known = counters_.find(counter); known != counters_.end())
        known->second.targets.push_back(at);
    });
  }
  for (HostIndex host = 0; !counters_.empty() && host < state.hosts().size(); ++host) {
    state.hosts()[host].load.for_each_counter([&](CounterIndex counter) {
      if (const auto known = counters_.find(counter); known != counters_.end())
        known->second.hosts[state.hosts()[host].is_new() ? 1 : 0].push_back(host);
    });
  }
}

HostIndex Followers::next_host_in(CounterIndex counter) {
  OfCounter& known = counters_.at(counter);
  return known.hosts[1][known.turns++ % known.hosts[1].size()];
}

void Followers::note_placement(ClassIndex pod_class, HostIndex host) {
  if (counters_.empty()) return;
  const HostState& node = state_->hosts()[host];
  for (const CounterIndex counter : state_->compiled().profile_of(pod_class).node_counts) {
    const auto known = counters_.find(counter);
    if (known != counters_.end() && node.load.count(counter) == 0)
      known->second.hosts[node.is_new() ? 1 : 0].push_back(host);
  }
}

// Pods that follow only each other can start just one group, so that one takes them all.
void Followers::add_shares(const OfCounter& counter, int target_pods, std::vector<ClassCount>& pods) const {
  std::int64_t targets = 0;
  for (const ClassIndex target : counter.targets)
    targets += std::ranges::binary_search(counter.on_same_node, target) ? 0 : state_->waiting(target);
  for (const ClassIndex follower : counter.on_same_node) {
    const std::int64_t waiting = state_->waiting(follower);
    const std::int64_t due = targets == 0 ? waiting : ((waiting * target_pods) + targets - 1) / targets;
    const auto share = static_cast<int>(
        std::min<std::int64_t>({due, waiting, most_on_a_node(state_->compiled(), follower)}));
    if (const auto known = std::ranges::find(pods, follower, &ClassCount::pod_class); known != pods.end()) {
      known->pods = std::max(known->pods, share);
    } else if (share > 0 && pods.size() < kMostClassesOnANode) {
      pods.push_back({follower, share});
    }
  }
}

std::vector<ClassCount> Followers::sharing_node_with(ClassIndex pod_class) const {
  if (counters_.empty()) return {};
  std::vector<ClassCount> pods{{pod_class, 1}};
  for (std::size_t at = 0; at < pods.size(); ++at) {
    for (const CounterIndex counter : state_->compiled().profile_of(pods[at].pod_class).node_counts) {
      const auto known = counters_.find(counter);
      if (known != counters_.end() && !known->second.on_same_node.empty())
        add_shares(known->second, pods[at].pods, pods);
    }
  }
  if (pods.size() == 1 && pods.front().pods == 1) pods.clear();
  return pods;
}

}  // namespace nodesmith::solver
