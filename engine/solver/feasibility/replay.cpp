#include "solver/feasibility/replay.hpp"

#include <algorithm>
#include <cassert>

namespace nodesmith::solver {
namespace {

// Returns what was refused.
std::vector<PlacementStep> take_steps(PlacementState& state, const std::vector<PlacementStep>& steps,
                                      const std::vector<HostIndex>& host_of,
                                      std::span<const Card> cards = {}) {
  std::vector<PlacementStep> refused;
  for (std::size_t at = 0; at < steps.size(); ++at) {
    PlacementStep step = steps[at];
    const HostIndex host = host_of[step.host];
    while (step.pods > 0 && host != kNone) {
      const FilterResult result = state.filter(step.pod_class, host);
      const int pods = std::min(step.pods, result.most);
      if (pods == 0) break;
      const bool has_card =
          !cards.empty() && cards[at] != kAnyCard &&
          state.free_on_card(host, cards[at]) >= pods * state.compiled().gpu_share(step.pod_class);
      state.place(step.pod_class, host, pods, result.penalty, has_card ? cards[at] : kAnyCard);
      step.pods -= pods;
    }
    if (step.pods > 0) refused.push_back(step);
  }
  return refused;
}

}  // namespace

ProposedPlan proposal_of(const PlacementState& state) {
  ProposedPlan proposal{.steps = state.steps()};
  for (const HostState& host : state.hosts()) {
    if (host.is_new()) proposal.launches.push_back({host.offer, host.sites});
  }
  return proposal;
}

PlacementState replay(const Compiled& compiled, const ProposedPlan& proposal) {
  const std::size_t existing = compiled.nodes.existing.size();
  std::vector<bool> is_used(existing + proposal.launches.size());
  for (const PlacementStep& step : proposal.steps) is_used[step.host] = true;

  PlacementState state(compiled);
  state.expect_steps(proposal.steps.size());
  std::vector<HostIndex> host_of(is_used.size(), kNone);
  for (HostIndex at = 0; at < host_of.size(); ++at) {
    if (at < existing) {
      host_of[at] = at;
    } else if (const auto& [offer, sites] = proposal.launches[at - existing];
               is_used[at] && state.limits().affords(offer)) {
      host_of[at] = state.launch(offer, sites);
    }
  }
  std::vector<PlacementStep> refused = take_steps(state, proposal.steps, host_of, proposal.cards);
  for (std::int64_t placed = -1; !refused.empty() && placed < state.placed();) {
    placed = state.placed();
    refused = take_steps(state, refused, host_of);
  }
  assert(state.is_consistent());

  // A node that goes may have lent a domain or a daemon to the others, so they are checked again without it.
  const auto goes = [&](const HostState& host) {
    return host.is_new() && (host.load.pods() == 0 || host.load.is_unneeded(compiled, host.site));
  };
  if (std::ranges::none_of(state.hosts(), goes)) return state;
  ProposedPlan rest = proposal_of(state);
  std::erase_if(rest.steps, [&](const PlacementStep& step) { return goes(state.hosts()[step.host]); });
  return replay(compiled, rest);
}

}  // namespace nodesmith::solver
