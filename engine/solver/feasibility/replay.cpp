#include "solver/feasibility/replay.hpp"

#include <algorithm>

namespace nodesmith::solver {
namespace {

// Returns what was refused.
std::vector<Step> take_steps(Cluster& cluster, const std::vector<Step>& steps,
                             const std::vector<Index>& host_of) {
  std::vector<Step> refused;
  for (Step step : steps) {
    const Index host = host_of[step.host];
    while (step.pods > 0 && host != kNone) {
      const Verdict verdict = cluster.judge(step.pod_class, host);
      const int pods = std::min(step.pods, verdict.most);
      if (pods == 0) break;
      cluster.place(step.pod_class, host, pods, verdict.regret);
      step.pods -= pods;
    }
    if (step.pods > 0) refused.push_back(step);
  }
  return refused;
}

}  // namespace

Proposal proposal_of(const Cluster& cluster) {
  Proposal proposal{.steps = cluster.steps()};
  for (const Host& host : cluster.hosts()) {
    if (host.is_new()) proposal.launches.push_back({host.offer, host.sites});
  }
  return proposal;
}

Cluster replay(const Compiled& compiled, const Proposal& proposal) {
  const std::size_t standing = compiled.standing.size();
  std::vector<bool> is_used(standing + proposal.launches.size());
  for (const Step& step : proposal.steps) is_used[step.host] = true;

  Cluster cluster(compiled);
  cluster.expect_steps(proposal.steps.size());
  std::vector<Index> host_of(is_used.size(), kNone);
  for (Index at = 0; at < host_of.size(); ++at) {
    if (at < standing) {
      host_of[at] = at;
    } else if (const auto& [offer, sites] = proposal.launches[at - standing];
               is_used[at] && cluster.budget().affords(offer)) {
      host_of[at] = cluster.launch(offer, sites);
    }
  }
  std::vector<Step> refused = take_steps(cluster, proposal.steps, host_of);
  for (std::int64_t placed = -1; !refused.empty() && placed < cluster.placed();) {
    placed = cluster.placed();
    refused = take_steps(cluster, refused, host_of);
  }
  // A node that goes may have lent a domain or a daemon to the others, so they are judged again without it.
  const auto goes = [&](const Host& host) {
    return host.is_new() && (host.load.pods() == 0 || host.load.is_unneeded(compiled, host.site));
  };
  if (std::ranges::none_of(cluster.hosts(), goes)) return cluster;
  Proposal rest = proposal_of(cluster);
  std::erase_if(rest.steps, [&](const Step& step) { return goes(cluster.hosts()[step.host]); });
  return replay(compiled, rest);
}

}  // namespace nodesmith::solver
