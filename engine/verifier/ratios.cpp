#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "verifier/audit.hpp"

namespace nodesmith::verifier {
namespace {

using Counts = SortedMap<std::int64_t>;

// By largest remainder. Ties go to the larger share, then to the first name.
Counts split(std::int64_t pods, const SortedMap<int>& shares) {
  std::int64_t total = 0;
  for (const auto& [value, share] : shares) total += share;
  Counts targets;
  if (total == 0) return targets;
  std::vector<std::tuple<std::int64_t, int, std::string>> remainders;
  std::int64_t left = pods;
  for (const auto& [value, share] : shares) {
    targets[value] = pods * share / total;
    left -= targets[value];
    remainders.emplace_back(-(pods * share % total), -share, value);
  }
  std::ranges::sort(remainders);
  for (const auto& remainder : remainders) {
    if (left-- > 0) ++targets[std::get<std::string>(remainder)];
  }
  return targets;
}

// A value whose running pods exceed its target keeps them and gets no entry; the others split the rest.
Counts targets_for(std::int64_t pods, SortedMap<int> shares, const Counts& running) {
  while (true) {
    Counts targets = split(pods, shares);
    const std::size_t open_values = shares.size();
    for (const auto& [value, count] : running) {
      if (!shares.contains(value) || count <= targets.get(value)) continue;
      shares.erase(value);
      pods -= count;
    }
    if (shares.size() == open_values) return targets;
  }
}

void check_ratio(Audit& audit, const RatioSpread& ratio, const std::vector<PodIndex>& members) {
  const Problem& problem = audit.problem;
  Counts counts;
  std::vector<PodIndex> placed;
  for (const PodIndex pod : members) {
    if (audit.host_of[pod] == kNone) continue;
    if (problem.pods[pod].is_pending()) {
      if (problem.shape_of(pod).ratio == ratio) placed.push_back(pod);
    } else if (const std::string* value = audit.hosts[audit.host_of[pod]].labels.find(ratio.key)) {
      ++counts[*value];
    }
  }
  const Counts targets = targets_for(std::ssize(members), ratio.shares, counts);
  for (const PodIndex pod : placed) {
    const AuditedHost& host = audit.hosts[audit.host_of[pod]];
    const std::string* value = host.labels.find(ratio.key);
    if (value == nullptr || !ratio.shares.contains(*value)) {
      audit.report(problem.full_name(pod), " on ", host.name, ": its ratio does not list the node's ",
                   ratio.key);
    } else if (++counts[*value] > targets.get(*value)) {
      audit.report(problem.full_name(pod), " on ", host.name, ": its ratio has no room left in ", ratio.key,
                   "=", *value);
    }
  }
}

}  // namespace

void check_ratios(Audit& audit) {
  const Problem& problem = audit.problem;
  // Pods of no workload go with the others of their shape.
  const auto group_of = [&](const Pod& pod) {
    const Index workload = problem.shapes[pod.shape].workload;
    return std::pair(workload, workload == kNone ? pod.shape : kNone);
  };
  std::map<std::pair<Index, ShapeIndex>, std::map<RatioSpread, std::vector<PodIndex>>> members;
  for (const Pod& pod : problem.pods) {
    const auto& ratio = problem.shapes[pod.shape].ratio;
    if (ratio && pod.is_pending()) members[group_of(pod)].try_emplace(*ratio);
  }
  for (PodIndex pod = 0; pod < problem.pods.size(); ++pod) {
    const auto group = members.find(group_of(problem.pods[pod]));
    if (group == members.end() || problem.pods[pod].terminating) continue;
    for (auto& [ratio, pods] : group->second) pods.push_back(pod);
  }
  for (const auto& [group, ratios] : members) {
    for (const auto& [ratio, pods] : ratios) check_ratio(audit, ratio, pods);
  }
}

}  // namespace nodesmith::verifier
