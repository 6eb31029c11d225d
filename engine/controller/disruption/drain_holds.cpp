#include "controller/disruption/drain_holds.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "controller/state/hosts.hpp"
#include "controller/state/pods.hpp"

namespace nodesmith::controller {
namespace {

// Our nodes that have room for the pod's successor, and where that would be one more than half of its
// workload. A zone's nodes are left out if they are many: holding them all would keep too much from other
// pods.
std::vector<std::string> crowded_hosts(const PodRecord& pod, Context& context) {
  constexpr std::size_t kMostForZone = 8;
  const auto resolved = context.shapes.of(pod);
  SortedMap<int> by_node;
  SortedMap<int> by_zone;
  int replicas = 0;
  for (const auto* group : context.shapes.replicas_of(*resolved->workload)) {
    for (const auto& [key, other] : *group) {
      if (other->meta.deleted || other->is_finished()) continue;
      ++replicas;
      const NodePtr node = context.cache.nodes.find(other->node);
      if (!node || host_of(context.cache, node).has_taint(taint_key::kDisrupted)) continue;
      ++by_node[other->node];
      ++by_zone[node->meta.labels.get(label::kZone)];
    }
  }
  const int half = (replicas + 1) / 2;
  std::vector<std::string> hosts;
  std::vector<std::string> for_zone;
  if (std::ranges::all_of(by_zone, [&](const auto& zone) { return zone.second < half; })) return hosts;
  for (const NodePtr& node : context.cache.nodes.all()) {
    const bool is_crowded = by_node.get(node->meta.name) >= half;
    if (by_zone.get(node->meta.labels.get(label::kZone)) < half ||
        (!is_crowded && for_zone.size() > kMostForZone) || !fits_on(pod, *node, context))
      continue;
    const std::string id = host_of(context.cache, node).id();
    if (context.node_claim(id)) (is_crowded ? hosts : for_zone).push_back(id);
  }
  if (for_zone.size() <= kMostForZone) hosts.insert(hosts.end(), for_zone.begin(), for_zone.end());
  return hosts;
}

}  // namespace

DrainHolds::DrainHolds(Dependencies& deps)
    : deps_(deps),
      context_(deps.context),
      held_(deps.nominations.held),
      opened_(deps.nominations.opened),
      come_in_time_(context_.settings.placement == PodPlacement::kBind) {}

void DrainHolds::refresh() {
  const std::set<ReplicaKey> left_to_scheduler = deps_.successors.keys_left_to_scheduler();
  // The places that each key lacks. A StatefulSet may make several late successors in a row.
  std::map<ReplicaKey, int> lacking;
  for (const Successors::Absence& absence : deps_.successors.absences()) {
    if (!absence.has_successor && is_stateful(*absence.pod)) ++lacking[absence.pod->replica_key()];
  }
  for (const ReplicaKey key : left_to_scheduler) lacking.try_emplace(key, 1);
  kept_open_.clear();
  for (const auto& [id, nominated] : deps_.nominations.by_host()) {
    for (const Nomination& nomination : nominated.nominations) {
      if (!left_to_scheduler.contains(nomination.key())) continue;
      kept_open_.insert(id);
      const Host host = context_.host(id);
      if (deps_.nominations.is_usable(host) && !host.is_going())
        lacking[nomination.key()] -= nomination.count;
    }
  }
  keeps_all_open_ =
      std::ranges::any_of(left_to_scheduler, [&](ReplicaKey key) { return lacking.at(key) > 0; });
}

bool DrainHolds::can_hold(const std::string& id) const {
  // We taint no node but our own.
  return context_.node_claim(id) && !kept_open_.contains(id);
}

void DrainHolds::avoid_for(const std::vector<PodPtr>& wave) {
  std::vector<PodPtr> samples;
  std::set<ReplicaKey> seen;
  for (const PodPtr& pod : wave) {
    if (seen.insert(pod->replica_key()).second) samples.push_back(pod);
  }
  for (const NodeClaimPtr& claim : context_.cache.node_claims.all()) {
    const NodePtr node = is_outdated(*claim, context_) ? context_.cache.node_of(*claim) : nullptr;
    if (node && !avoided_.contains(claim->meta.name) &&
        std::ranges::any_of(samples, [&](const PodPtr& pod) { return fits_on(*pod, *node, context_); }))
      avoided_.insert(claim->meta.name);
  }
  for (const PodPtr& pod : samples) {
    if (!context_.settings.solve.keep_apart || !is_service(*pod, context_)) continue;
    const std::vector<std::string> hosts = crowded_hosts(*pod, context_);
    avoided_.insert(hosts.begin(), hosts.end());
  }
}

void DrainHolds::ask(std::optional<std::set<std::string>> to_hold, std::set<std::string> to_open) {
  if (to_hold) to_hold->insert(avoided_.begin(), avoided_.end());
  std::set<std::string> held = std::move(to_hold).value_or(std::set<std::string>());
  std::erase_if(held, [&](const std::string& id) {
    const Host host = context_.host(id);
    return !can_hold(id) || host.is_starting() || host.is_going() || host.has_taint(taint_key::kDisrupted);
  });
  if (!std::ranges::includes(opened_.hosts(), to_open)) settled_since_.reset();
  opened_.assign(std::move(to_open));
  held_.assign(std::move(held));
}

DrainHolds::HoldStatus DrainHolds::check(const std::set<std::string>& destinations) {
  const Time now = context_.now();
  if (held_.hosts().empty() && opened_.hosts().empty()) {
    settled_since_.reset();
    unsettled_since_.reset();
    return HoldStatus::kSettled;
  }
  const auto is_held = [&](const std::string& id) { return context_.host(id).has_taint(taint_key::kHold); };
  const auto is_as_asked = [&](const std::string& id) { return opened_.hosts().contains(id) || is_held(id); };
  const bool is_late = now >= unsettled_since_.value_or(now) + (2 * kTaintSettling);
  const auto will_do = [&](const std::string& id) {
    return is_as_asked(id) || (is_late && !destinations.contains(id));
  };
  if (std::ranges::none_of(opened_.hosts(), is_held) && std::ranges::all_of(held_.hosts(), will_do)) {
    if (std::ranges::all_of(held_.hosts(), is_as_asked)) unsettled_since_.reset();
    if (!settled_since_) settled_since_ = now;
    return now >= *settled_since_ + kTaintSettling ? HoldStatus::kSettled : HoldStatus::kSettling;
  }
  settled_since_.reset();
  if (!unsettled_since_) unsettled_since_ = now;
  if (now > *unsettled_since_ + context_.settings.hold_timeout) come_in_time_ = false;
  return HoldStatus::kAwaited;
}

}  // namespace nodesmith::controller
