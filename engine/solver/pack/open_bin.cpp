#include "solver/pack/open_bin.hpp"

#include <algorithm>
#include <utility>

namespace nodesmith::solver {
namespace {

// The most that the daemons of a new node count in each counter.
std::vector<int> counts_of_daemons(const Compiled& compiled) {
  std::vector<int> most(compiled.topology.counters.size());
  for (const SiteIndex site : compiled.nodes.launch_sites) {
    const std::vector<CounterIndex>& counts = compiled.site(site).daemon_counts;
    for (const CounterIndex counter : counts)
      most[counter] = std::max(most[counter], static_cast<int>(std::ranges::count(counts, counter)));
  }
  return most;
}

}  // namespace

std::vector<BinRules> bin_rules_for(const PartialSolution& partial) {
  const Compiled& compiled = partial.state.compiled();
  std::vector<Index> first(compiled.pods.profiles.size(), kNone);
  std::vector<Index> last(compiled.pods.profiles.size(), 0);
  for (Index at = 0; at < partial.steps.size(); ++at) {
    const Index profile = compiled.pods.classes[partial.steps[at].pod_class].profile;
    first[profile] = std::min(first[profile], at);
    last[profile] = at;
  }

  const std::vector<int> daemons = counts_of_daemons(compiled);
  std::vector<BinRules> bin_rules(compiled.pods.profiles.size());
  std::vector<Index> last_look(compiled.topology.counters.size(), 0);
  for (Index at = 0; at < bin_rules.size(); ++at) {
    for (const Rule& rule : compiled.pods.profiles[at].node_rules) {
      if (rule.test != Rule::Test::kAtMost) continue;
      bin_rules[at].caps.push_back(
          {rule.counter, std::max(rule.limit - daemons[rule.counter], rule.self ? 1 : 0), rule.self});
      last_look[rule.counter] =
          std::max(last_look[rule.counter], rule.is_order_free() || !rule.is_hard() ? kNone : last[at]);
    }
  }
  for (Index at = 0; at < bin_rules.size(); ++at) {
    for (const CounterIndex counter : compiled.pods.profiles[at].node_counts) {
      (first[at] > last_look[counter] ? bin_rules[at].unseen_in : bin_rules[at].seen_in).push_back(counter);
    }
  }
  return bin_rules;
}

int OpenBin::counted(CounterIndex counter) const {
  const int all = load_.count(counter);
  if (all == 0) return 0;
  const Held* unseen = std::ranges::find_if(
      held_, [&](const Held& held) { return held.counter == counter && held.limit == kUnseen; });
  return unseen == held_.end() ? all : all - unseen->pods;
}

OpenBin::Allowance OpenBin::allowance(ClassIndex pod_class, int wanted) const {
  const BinRules& rules = rules_of(pod_class);
  for (const CounterIndex counter : rules.seen_in) {
    if (!holds_.may_have(counter)) continue;
    for (const Held& held : held_) {
      if (held.counter != counter || held.limit == kUnseen || held.pods == 0) continue;
      wanted = std::min(wanted, held.limit - counted(counter));
      if (wanted <= 0) return {0, counter};
    }
  }
  for (const PerNodeCap& cap : rules.caps) {
    const int spare = cap.limit - counted(cap.counter);
    if (spare < (cap.self ? 1 : 0)) return {};
    if (cap.self) wanted = std::min(wanted, spare);
  }
  return {wanted};
}

OpenBin::Allowance OpenBin::group_allowance(std::span<const ClassCount> group, int wanted) const {
  const auto has_caps = [&](const ClassCount& member) { return !rules_of(member.pod_class).caps.empty(); };
  if (held_.empty() && std::ranges::none_of(group, has_caps)) return {wanted};
  // Members may count against each other's caps.
  OpenBin fuller = *this;
  for (const auto& [pod_class, pods] : group) {
    if (fuller.allowance(pod_class, pods).pods < pods) return {};
    fuller.add(pod_class, pods);
  }
  return {1};
}

void OpenBin::add(ClassIndex pod_class, int pods) {
  if (pods > 0) {
    load_.add(*compiled_, pod_class, pods);
  } else {
    load_.remove(*compiled_, pod_class, -pods);
  }
  for (const PerNodeCap& cap : rules_of(pod_class).caps) hold({cap.counter, cap.limit, pods});
  for (const CounterIndex counter : rules_of(pod_class).unseen_in) hold({counter, kUnseen, pods});
}

void OpenBin::hold(const Held& some) {
  if (!holds_.add(some.counter)) return held_.push_back(some);
  add_pods(held_, some, [](const Held& held) { return std::pair(held.counter, held.limit); });
}

}  // namespace nodesmith::solver
