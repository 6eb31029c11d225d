#include "solver/pack/pod_groups.hpp"

#include <algorithm>
#include <map>

#include "base/disjoint_sets.hpp"

namespace nodesmith::solver {

bool follows_on_node(const Profile& profile) {
  return std::ranges::count(profile.node_rules, Rule::Test::kNear, &Rule::test) > 0;
}

std::vector<Index> find_pod_groups(const Compiled& compiled, HostIndex host, SiteIndex site,
                                   std::span<const ClassIndex> pods) {
  struct Targets {
    std::vector<Index> pods;
    std::size_t followers = 0;  // They are dealt out in turn.
  };
  std::map<CounterIndex, Targets> targets;
  const bool exists = host < compiled.nodes.existing.size();
  const std::vector<CounterIndex>& running =
      exists ? compiled.nodes.existing[host].counts : compiled.site(site).daemon_counts;
  const auto the_host = static_cast<Index>(pods.size());
  DisjointSets groups(pods.size() + 1);
  for (Index at = 0; at < pods.size(); ++at) {
    const Profile& profile = compiled.profile_of(pods[at]);
    for (const Rule& rule : profile.node_rules) {
      if (rule.test != Rule::Test::kNear) continue;
      if (std::ranges::count(running, rule.counter) > 0) {
        // A new node's daemons are on every other node of the pod's cell too.
        if (exists) groups.join(at, the_host);
      } else if (Targets& known = targets[rule.counter]; !known.pods.empty()) {
        groups.join(at, known.pods[known.followers++ % known.pods.size()]);
      }
    }
    for (const CounterIndex counter : profile.node_counts) {
      std::vector<Index>& known = targets[counter].pods;
      // Following a follower would make a longer chain than is needed.
      if (known.empty() || !follows_on_node(profile)) known.push_back(at);
    }
  }
  std::vector<Index> first_of_root(pods.size() + 1, kNone);
  std::vector<Index> first(pods.size(), kNone);
  for (Index at = 0; at < pods.size(); ++at) {
    const Index root = groups.root(at);
    if (root != groups.root(the_host)) first[at] = first_of_root[root] = std::min(first_of_root[root], at);
  }
  return first;
}

}  // namespace nodesmith::solver
