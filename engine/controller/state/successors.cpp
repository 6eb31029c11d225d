#include "controller/state/successors.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/text.hpp"
#include "controller/state/pods.hpp"

namespace nodesmith::controller {
namespace {

using namespace std::chrono_literals;

// An eviction that does not show by then has had no effect.
constexpr Duration kTimeToShow = 1min;
constexpr Duration kUsualTimeToBeMade = 20s;

// Other owners, a StatefulSet among them, wait until the old pod has gone.
bool is_replaced_at_once(const PodRecord& pod) {
  const std::string& kind = pod.spec->owner_kind;
  return kind == "ReplicaSet" || kind == "Deployment" || kind == "ReplicationController";
}

// Of a StatefulSet's pod.
std::optional<std::int64_t> ordinal_of(const PodRecord& pod) {
  const std::string_view name = pod.meta.name;
  return parse_integer(name.substr(name.rfind('-') + 1));
}

}  // namespace

std::string title_of(const Workload& workload) {
  return concat(workload.kind, ' ', workload.namespace_name, '/', workload.name);
}

bool Successors::Absence::is_slow_to_stop(Time now) const {
  return !has_successor && now >= evicted + kTimeToStart;
}

bool Successors::Absence::is_held_back_by(const PodRecord& sibling, Time now) const {
  if (has_successor || !is_stateful(sibling) || is_ready(sibling)) return false;
  return is_starting(sibling, now) ||
         (ordinal_of(sibling) < ordinal_of(*pod) && now < last_seen + kTimeToStart);
}

Successors::Successors(Context& context) : context_(context) {
  context.cache.pods.on_change(
      [this](const PodRecord* before, const PodRecord* after) { on_pod(before, after); });
  context.cache.nodes.on_change([this](const NodeRecord* before, const NodeRecord* after) {
    if (after == nullptr) last_rounds_.erase(before->meta.name);
  });
  for (const PodPtr& pod : context.cache.pods.all()) {
    if (!pod->node.empty() && is_starting(*pod, context.now()) && is_service(*pod, context))
      inherited_.insert(pod->meta.key());
    // Its successor is yet to be made, and must not find every node held.
    const NodePtr node = pod->meta.deleted && is_stateful(*pod) && !outlasts_drain(*pod, context.now())
                             ? context.cache.nodes.find(pod->node)
                             : nullptr;
    if (node && context.cache.is_ours(*node))
      expect(pod, !is_bindable(*pod, context) ||
                      may_preempt(context.shapes.of(*pod)->shape, lowest_priority(context)));
  }
  if (context.settings.safeguards.waits_for_successors) expect_those_held_back();
}

// A pod that an earlier process evicted may have gone without a trace, while its StatefulSet waits for an
// earlier one. Its successor could be the next after any of the pods from that one on, even after the last.
void Successors::expect_those_held_back() {
  const Time now = context_.now();
  const std::int32_t lowest = lowest_priority(context_);
  std::map<Workload, std::map<std::int64_t, PodPtr>> sets;  // By ordinal.
  for (const PodPtr& pod : context_.cache.pods.all()) {
    const auto ordinal = is_stateful(*pod) ? ordinal_of(*pod) : std::nullopt;
    const auto resolved = ordinal ? context_.shapes.of(*pod) : nullptr;
    if (resolved && resolved->workload && may_preempt(resolved->shape, lowest))
      sets[*resolved->workload][*ordinal] = pod;
  }
  for (const auto& [workload, pods] : sets) {
    bool is_held_back = false;
    for (const auto& [ordinal, pod] : pods) {
      is_held_back = is_held_back || !is_ready(*pod);
      if (!is_held_back || pods.contains(ordinal + 1)) continue;
      const std::string name = concat(pod->meta.name.substr(0, pod->meta.name.rfind('-') + 1), ordinal + 1);
      const PodRecord missing{.meta = {name, pod->meta.namespace_name, "after-" + pod->meta.uid},
                              .spec = pod->spec};
      absences_.push_back({.pod = std::make_shared<const PodRecord>(missing),
                           .workload = workload,
                           .evicted = now,
                           .last_seen = now,
                           .since = now,
                           .needs_open_node = true,
                           .may_be_surplus = true});
    }
  }
}

void Successors::expect(const PodPtr& pod, bool needs_open_node) {
  const auto resolved = context_.shapes.of(*pod);
  const NodePtr node = context_.cache.nodes.find(pod->node);
  if (!context_.settings.safeguards.waits_for_successors || pod->spec->owner_kind.empty() ||
      pod->is_daemon() || pod->is_released() || !resolved->workload || !node)
    return;
  forget(pod->meta.uid);
  absences_.push_back({.pod = pod,
                       .workload = *resolved->workload,
                       .host = host_of(context_.cache, node).id(),
                       .pool = node->meta.labels.get(label::kNodePool),
                       .evicted = context_.now(),
                       .last_seen = context_.now(),
                       .since = context_.now(),
                       .needs_ready = is_ready(*pod) && is_service(*pod, context_),
                       .needs_open_node = needs_open_node});
}

void Successors::forget(const std::string& uid) {
  absences_.remove_if([&](const Absence& absence) { return absence.pod->meta.uid == uid; });
}

bool Successors::expects(const PodRecord& pod) const {
  return std::ranges::any_of(absences_,
                             [&](const Absence& absence) { return absence.pod->meta.uid == pod.meta.uid; });
}

bool Successors::awaits_end_of_node(const Absence& absence) const {
  const PodPtr current = context_.cache.pods.find(absence.pod->meta.key());
  return !absence.has_successor && !is_replaced_at_once(*absence.pod) && current &&
         current->meta.uid == absence.pod->meta.uid && outlasts_drain(*current, context_.now());
}

bool Successors::ends_with_its_node(const PodRecord& pod) const {
  const std::set<std::string>* uids = find_in(last_rounds_, pod.node);
  return uids != nullptr && tolerates_our_taints(pod) && !uids->contains(pod.meta.uid);
}

std::vector<const Successors::Absence*> Successors::unplaced() const {
  std::set<ReplicaKey> waiting;
  if (std::ranges::any_of(absences_, &Absence::has_successor)) {
    for (const PodPtr& pod : context_.cache.pods_on("")) waiting.insert(pod->replica_key());
  }
  std::vector<const Absence*> unplaced;
  for (const Absence& absence : absences_) {
    if (!absence.has_successor || waiting.contains(absence.pod->replica_key())) unplaced.push_back(&absence);
  }
  return unplaced;
}

std::set<ReplicaKey> Successors::keys_left_to_scheduler() const {
  std::set<ReplicaKey> keys;
  if (std::ranges::none_of(absences_, &Absence::needs_open_node)) return keys;
  for (const Absence* absence : unplaced()) {
    if (absence->needs_open_node) keys.insert(absence->pod->replica_key());
  }
  return keys;
}

void Successors::on_pod(const PodRecord* before, const PodRecord* after) {
  // Whoever ended a StatefulSet's pod, there is a moment between it and the next in which the rest seem to be
  // all.
  if (after == nullptr && is_stateful(*before) && context_.settings.safeguards.waits_for_successors) {
    if (const auto workload = context_.shapes.of(*before)->workload)
      short_until_.try_emplace(*workload, context_.now() + kUsualTimeToBeMade);
  }
  // check() may come too seldom to see for how long.
  for (Absence& absence : absences_) {
    if (before != nullptr && absence.is_held_back_by(*before, context_.now()) &&
        context_.shapes.of(*before)->workload == absence.workload)
      absence.since = context_.now();
  }
  if (after == nullptr || after->is_daemon() || (absences_.empty() && short_until_.empty())) return;
  const bool is_new = before == nullptr;
  const bool is_placed = !after->node.empty() && (is_new || before->node.empty());
  const bool turns_ready = is_ready(*after) && (is_new || !is_ready(*before));
  const bool is_deleted = !is_new && after->meta.deleted && !before->is_leaving() && !expects(*after);
  const auto resolved =
      is_new || is_placed || turns_ready || is_deleted ? context_.shapes.of(*after) : nullptr;
  if (!resolved || !resolved->workload) return;
  const auto oldest = [&](const auto& also) {
    return std::ranges::find_if(absences_, [&](const Absence& absence) {
      const bool keeps_name = is_stateful(*after);
      return absence.workload == *resolved->workload && also(absence) &&
             (!keeps_name || absence.pod->meta.name == after->meta.name);
    });
  };
  for (Absence& absence : absences_)
    absence.may_be_surplus =
        absence.may_be_surplus || (is_deleted && absence.workload == *resolved->workload);
  if (is_new) {
    short_until_.erase(*resolved->workload);
    // After an eviction that had no answer, the pod may still be there.
    const auto awaits_one = [&](const Absence& one) {
      const PodPtr current = context_.cache.pods.find(one.pod->meta.key());
      return !one.has_successor &&
             (!current || current->meta.uid != one.pod->meta.uid || current->is_leaving());
    };
    if (const auto absence = oldest(awaits_one); absence != absences_.end()) {
      absence->has_successor = true;
      absence->since = context_.now();
    }
  }
  const auto absence = oldest(
      [&](const Absence& one) { return one.has_successor && (one.needs_ready ? turns_ready : is_placed); });
  if (absence != absences_.end()) absences_.erase(absence);
}

void Successors::report(const Absence& absence, const std::string& message) {
  context_.events.warn(context_.host(absence.host), "SuccessorOverdue", message);
  if (const PoolPtr pool = context_.pool(absence.pool))
    context_.events.warn(Kind::kNodePool, pool->meta, "SuccessorOverdue", message);
}

bool Successors::is_over_without_successor(Absence& absence) {
  const Time now = context_.now();
  const PodPtr current = context_.cache.pods.find(absence.pod->meta.key());
  if (current && current->meta.uid == absence.pod->meta.uid) {
    absence.last_seen = now;
    if (!current->is_leaving()) return now > absence.evicted + kTimeToShow;
    if (!is_replaced_at_once(*absence.pod) &&
        !(outlasts_drain(*current, now) && absence.is_slow_to_stop(now)))
      absence.since = now;
  }
  const bool is_in_doubt = absence.may_be_surplus || !absence.needs_ready;
  if (now < absence.since + (is_in_doubt ? kUsualTimeToBeMade : Duration(kTimeToBeMade))) return false;
  if (is_in_doubt) return true;
  // Its workload may have been scaled down instead. That is likely only if there was time for it.
  short_until_[absence.workload] = now + (is_replaced_at_once(*absence.pod) ? 24h : 1h);
  report(absence,
         concat(title_of(absence.workload), " has made no pod in place of ", absence.pod->meta.name));
  return true;
}

void Successors::check() {
  const Time now = context_.now();
  std::erase_if(short_until_, [now](const auto& entry) { return entry.second <= now; });
  std::erase_if(failures_, [&](const auto& entry) { return !context_.node_claim(entry.first); });
  std::erase_if(inherited_, [&](const std::string& key) {
    const PodPtr pod = context_.cache.pods.find(key);
    return !pod || !is_starting(*pod, now);
  });
  if (absences_.empty()) return;

  std::map<Workload, std::vector<PodPtr>> unready;
  for (const Absence& absence : absences_) unready.try_emplace(absence.workload);
  for (auto& [workload, pods] : unready) {
    for (const auto* replicas : context_.shapes.replicas_of(workload)) {
      for (const auto& [key, pod] : *replicas) {
        if (!is_ready(*pod)) pods.push_back(pod);
      }
    }
  }
  absences_.remove_if([&](Absence& absence) {
    if (!absence.has_successor) {
      const auto is_ahead = [&](const PodPtr& pod) { return absence.is_held_back_by(*pod, now); };
      if (std::ranges::any_of(unready.at(absence.workload), is_ahead)) absence.since = now;
      return is_over_without_successor(absence);
    }
    const auto may_be_it = [&](const PodPtr& pod) {
      return is_starting(*pod, absence.since) && (absence.needs_ready || pod->node.empty());
    };
    // With no such pod, the workload has been scaled down.
    if (std::ranges::none_of(unready.at(absence.workload), may_be_it)) return true;
    if (now < absence.since + kTimeToStart) return false;
    if (absence.needs_ready) {
      report(absence, failures_[absence.host] = concat(
                          "the pod of ", title_of(absence.workload), " that replaces ",
                          absence.pod->meta.name, " is not Ready after ", format_duration(kTimeToStart)));
    }
    return true;
  });
}

std::string Successors::take_failure(const std::string& host) {
  auto failure = failures_.extract(host);
  return failure ? std::move(failure.mapped()) : "";
}

}  // namespace nodesmith::controller
