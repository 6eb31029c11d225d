#include "solver/pack/open_bin.hpp"

#include <algorithm>

namespace nodesmith::solver {
namespace {

// The most that the daemons of a new node count in each tally.
std::vector<int> counts_of_daemons(const Compiled& compiled) {
  std::vector<int> most(compiled.tallies.size());
  for (const Index site : compiled.launch_sites) {
    const std::vector<Index>& counts = compiled.sites[site].daemon_counts;
    for (const Index tally : counts)
      most[tally] = std::max(most[tally], static_cast<int>(std::ranges::count(counts, tally)));
  }
  return most;
}

}  // namespace

std::vector<Guarding> guardings_for(const Draft& draft) {
  const Compiled& compiled = draft.cluster.compiled();
  std::vector<Index> first(compiled.profiles.size(), kNone);
  std::vector<Index> last(compiled.profiles.size(), 0);
  for (Index at = 0; at < draft.bookings.size(); ++at) {
    const Index profile = compiled.classes[draft.bookings[at].pod_class].profile;
    first[profile] = std::min(first[profile], at);
    last[profile] = at;
  }

  const std::vector<int> daemons = counts_of_daemons(compiled);
  std::vector<Guarding> guardings(compiled.profiles.size());
  std::vector<Index> last_look(compiled.tallies.size(), 0);
  for (Index at = 0; at < guardings.size(); ++at) {
    for (const Rule& rule : compiled.profiles[at].node_rules) {
      if (rule.test != Rule::Test::kAtMost) continue;
      guardings[at].guards.push_back(
          {rule.tally, std::max(rule.limit - daemons[rule.tally], rule.self ? 1 : 0), rule.self});
      last_look[rule.tally] =
          std::max(last_look[rule.tally], rule.is_order_free() || !rule.is_hard() ? kNone : last[at]);
    }
  }
  for (Index at = 0; at < guardings.size(); ++at) {
    for (const Index tally : compiled.profiles[at].node_counts) {
      if (first[at] > last_look[tally]) guardings[at].unseen_in.push_back(tally);
    }
  }
  return guardings;
}

int Tray::counted(Index tally) const {
  const int all = load_.count(tally);
  if (all == 0) return 0;
  const auto unseen = std::ranges::find_if(
      held_, [&](const Held& held) { return held.tally == tally && held.limit == kUnseen; });
  return unseen == held_.end() ? all : all - unseen->pods;
}

Tray::Room Tray::allowance(Index pod_class, int wanted) const {
  const Guarding& guarding = guarding_of(pod_class);
  for (const Index tally : compiled_->profile_of(pod_class).node_counts) {
    if (std::ranges::count(guarding.unseen_in, tally) > 0) continue;
    for (const Held& held : held_) {
      if (held.tally != tally || held.limit == kUnseen || held.pods == 0) continue;
      wanted = std::min(wanted, held.limit - counted(tally));
      if (wanted <= 0) return {0, tally};
    }
  }
  for (const Guard& guard : guarding.guards) {
    const int spare = guard.limit - counted(guard.tally);
    if (spare < (guard.self ? 1 : 0)) return {};
    if (guard.self) wanted = std::min(wanted, spare);
  }
  return {wanted};
}

void Tray::hold(Index pod_class, int pods) {
  const auto change = [&](Index tally, int limit) {
    const auto at = std::ranges::find_if(
        held_, [&](const Held& held) { return held.tally == tally && held.limit == limit; });
    if (at == held_.end()) {
      held_.push_back({tally, limit, pods});
    } else {
      at->pods += pods;
    }
  };
  for (const Guard& guard : guarding_of(pod_class).guards) change(guard.tally, guard.limit);
  for (const Index tally : guarding_of(pod_class).unseen_in) change(tally, kUnseen);
}

void Tray::add(Index pod_class, int pods) {
  load_.add(*compiled_, pod_class, pods);
  hold(pod_class, pods);
}

void Tray::remove(Index pod_class, int pods) {
  load_.remove(*compiled_, pod_class, pods);
  hold(pod_class, -pods);
}

}  // namespace nodesmith::solver
