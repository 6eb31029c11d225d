#include "controller/disruption/drain.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "cluster/work_queue.hpp"
#include "controller/disruption/gang_waves.hpp"
#include "controller/disruption/wave.hpp"
#include "controller/state/availability.hpp"
#include "controller/state/pods.hpp"
#include "controller/state/surge_rules.hpp"
#include "disruption/gpus.hpp"

namespace nodesmith::controller {
namespace {

using namespace std::chrono_literals;

constexpr int kWavesBeforeReplan = 3;
// Long enough for a plan to be made, and made again where capacity has run out.
constexpr Duration kLongestUnnominated = 30s;
constexpr Duration kLongestSilentWait = 1min;

bool saves_money(std::string_view reason) {
  return reason == name_of(DisruptionReason::kEmpty) || reason == name_of(DisruptionReason::kUnderutilized);
}

// Counts the pod against its PodDisruptionBudgets. Returns why one refuses, if it does.
std::string take_from_pdbs(const PodRecord& pod, Context& context, std::map<const PdbRecord*, int>& taken) {
  if (pod.phase == PodPhase::kPending) return "";
  for (const PdbRecord* pdb : context.cache.pdbs_of(pod)) {
    if (is_met_by_surge(pdb->budget) && surges(pod, context)) continue;
    if (!pdb->budget.allows_eviction(pod.eviction.ready, taken[pdb]))
      return concat("PodDisruptionBudget ", pdb->meta.key(), " allows no eviction of pod ", pod.meta.key());
    taken[pdb] += pdb->budget.exempts(pod.eviction.ready) ? 0 : 1;
  }
  return "";
}

// Such a claim keeps its devices, and so the pod's successor off every other node, until all of them have
// stopped.
std::string shared_claim_of(const PodRecord& pod, Context& context) {
  for (const PodClaim& claim : pod.spec->pod.claims) {
    const auto is_it = [&](const PodClaim& other) {
      return !other.is_template && other.source == claim.source;
    };
    const auto shares_it = [&](const PodPtr& other) {
      return other->meta.uid != pod.meta.uid && other->meta.namespace_name == pod.meta.namespace_name &&
             !other->is_finished() && !other->meta.deleted &&
             std::ranges::any_of(other->spec->pod.claims, is_it);
    };
    if (!claim.is_template && std::ranges::any_of(context.cache.pods_on(pod.node), shares_it))
      return claim.source;
  }
  return "";
}

}  // namespace

bool is_short_work(const PodRecord& pod, const NodePool& pool, Context& context) {
  return context.settings.safeguards.spares_work && !pod.node.empty() &&
         pod.eviction.protected_until == Time::min() &&
         context.now() < pod.meta.created + pool.disruption.consolidate_after.value_or(0s) &&
         context.shapes.of(pod)->shape.runs_to_completion &&
         !eviction_blocker(pod, name_of(DisruptionReason::kEmpty), context).empty();
}

std::string eviction_blocker(const PodRecord& pod, std::string_view reason, Context& context) {
  const auto says = [&](std::string_view what) { return concat("pod ", pod.meta.key(), what); };
  if (context.now() < pod.eviction.protected_until)
    return says(concat(" has the annotation ", kDoNotDisrupt));
  if (pod.is_daemon() || pod.eviction.mirror || !context.settings.safeguards.spares_work) return "";
  const auto resolved = context.shapes.of(pod);
  if (resolved->shape.has_unplanned_claims)
    return says(" has a resource claim that is missing or cannot be planned");
  if (const std::string claim = shared_claim_of(pod, context); !claim.empty())
    return says(
        concat(" shares ResourceClaim ", claim, " with other pods, which would all have to stop at once"));
  if (!saves_money(reason) || pod.eviction.safe_to_evict) return "";
  if (pod.spec->owner_kind.empty())
    return context.settings.policy.evict_ownerless_pods ? "" : says(" has no owner that would make it again");
  return resolved->shape.runs_to_completion && !context.settings.policy.evict_jobs
             ? says(" would lose its work")
             : "";
}

std::set<std::string> Drain::SourceNode::pods_now(const Host& host, const Cache& cache) {
  std::set<std::string> uids;
  for (const PodPtr& pod : cache.pods_on(host.node->meta.name)) {
    if (is_reschedulable(*pod) && tolerates_our_taints(*pod)) uids.insert(pod->meta.uid);
  }
  return uids;
}

std::vector<PodPtr> Drain::SourceNode::pods_left(const Cache& cache) const {
  std::vector<PodPtr> pods = cache.pods_on(host.node->meta.name);
  std::erase_if(pods, [&](const PodPtr& pod) {
    return !is_reschedulable(*pod) || pod->meta.deleted ||
           (tolerates_our_taints(*pod) && !first_pods.contains(pod->meta.uid));
  });
  return pods;
}

Drain::Drain(Dependencies& deps)
    : deps_(deps),
      context_(deps.context),
      pinned_(deps.nominations.pinned),
      holds_(deps),
      last_progress_(context_.now()) {}

void Drain::advance(const std::vector<SourceNode>& sources, const std::vector<std::string>& next) {
  const Time now = context_.now();
  std::vector<LeavingPod> pods;
  for (const SourceNode& source : sources) {
    hosts_.insert(source.host.id());
    for (PodPtr& pod : source.pods_left(context_.cache)) pods.push_back({std::move(pod), &source});
  }
  waiting_reason_.clear();
  holds_.refresh();
  find_destinations(pods, next);
  note_progress(pods.size());

  // Until the last wave shows, its pods and their successors cannot be counted.
  const bool is_unclear = context_.is_blind() || std::ranges::any_of(pods, [&](const LeavingPod& candidate) {
                            return deps_.evictor.is_going(*candidate.pod);
                          });
  if (is_unclear) return;
  // Where one choice of a workload's pods has found no place, another may.
  if (empty_waves_ > 0) random_.shuffle(pods);
  if (empty_waves_ % kWavesBeforeReplan != 0)
    std::ranges::stable_partition(
        pods, [&](const LeavingPod& one) { return replanned_.contains(one.pod->meta.uid); });
  PodPtr placeless;
  std::erase_if(pods, [&](const LeavingPod& candidate) {
    const Destinations& destinations = destinations_.at(candidate.pod->replica_key());
    if (destinations.usable.empty() &&
        eviction_blocker(*candidate.pod, candidate.source->reason, context_).empty() &&
        is_movable(*candidate.pod, context_)) {
      placeless = candidate.pod;
      return true;
    }
    return false;
  });
  std::vector<LeavingPod> wave = spared(pods);
  const bool is_bound = choose_wave(wave);
  ask_for_holds(wave, is_bound, next);
  const DrainHolds::HoldStatus holds = holds_.check(pinned_.hosts());
  if (holds == DrainHolds::HoldStatus::kAwaited && waiting_reason_.empty())
    waiting_reason_ = "the nodes that its pods are meant for are not held, or not open, yet";
  // A pod that we are binding may prove to have been put on an open node by kube-scheduler.
  const bool is_settled =
      holds == DrainHolds::HoldStatus::kSettled && (is_bound || deps_.nominations.bindings().empty());
  if (!wave.empty() && is_settled && now >= next_wave_) {
    evict(wave, is_bound);
  } else if (wave.empty() && placeless) {
    note_placeless(placeless);
  } else if (wave.empty()) {
    placeless_since_.reset();
  } else if (placeless_since_) {
    note_placeless(wave.front().pod);
  }
  if (now < last_progress_ + kLongestSilentWait) return;
  if (placeless && placeless_since_) {
    if (const std::string blocker = Availability(context_, deps_.successors).blocker(*placeless);
        !blocker.empty())
      waiting_reason_ += concat(", and ", blocker);
  }
  if (waiting_reason_.empty()) return;
  for (const SourceNode& source : sources)
    context_.events.warn(source.host, "DrainWaiting", "The drain waits: " + waiting_reason_, 5min);
}

void Drain::find_destinations(const std::vector<LeavingPod>& pods, const std::vector<std::string>& next) {
  destinations_.clear();
  for (const LeavingPod& candidate : pods) destinations_.try_emplace(candidate.pod->replica_key());
  for (const std::string& id : next) {
    const NodePtr node = context_.host(id).node;
    for (const PodPtr& pod : node ? context_.cache.pods_on(node->meta.name) : std::vector<PodPtr>())
      destinations_.try_emplace(pod->replica_key());
  }
  is_steering_ = false;
  for (const Successors::Absence* absence : deps_.successors.unplaced()) {
    if (!hosts_.contains(absence->host)) continue;
    destinations_.try_emplace(absence->pod->replica_key());
    is_steering_ = true;
  }

  std::set<std::string> to_pin;
  for (const auto& [id, nominated] : deps_.nominations.by_host()) {
    const Host host = context_.host(id);
    for (const Nomination& nomination : nominated.nominations) {
      const auto found = destinations_.find(nomination.key());
      if (found == destinations_.end() || ((host.node_claim || host.node) && host.is_going())) continue;
      to_pin.insert(id);
      Destinations& destinations = found->second;
      if (!host.node || !deps_.nominations.is_usable(host)) {
        destinations.any_is_starting = true;
        continue;
      }
      destinations.usable.insert(id);
    }
  }

  pinned_.assign(std::move(to_pin));
}

void Drain::note_progress(std::size_t pods_left) {
  std::size_t steps = 0;
  for (const Successors::Absence& absence : deps_.successors.absences()) {
    if (!hosts_.contains(absence.host)) continue;
    steps += absence.has_successor ? 1 : 2;
    waiting_reason_ = concat(
        absence.has_successor ? "no pod is Ready yet in place of " : "no pod has been made yet in place of ",
        absence.pod->meta.key());
  }
  if (std::pair(pods_left, steps) < std::exchange(work_left_, {pods_left, steps}))
    last_progress_ = context_.now();
}

std::vector<Drain::LeavingPod> Drain::spared(const std::vector<LeavingPod>& pods) {
  std::vector<LeavingPod> chosen;
  if (pods.empty()) return chosen;
  Availability availability(context_, deps_.successors);
  std::map<const PdbRecord*, int> taken;
  std::vector<const Successors::Absence*> unplaced = deps_.successors.unplaced();
  std::erase_if(unplaced,
                [&](const auto* one) { return context_.now() >= one->evicted + kLongestWithoutPlace; });
  const bool is_any_tolerant =
      std::ranges::any_of(unplaced, [](const auto* one) { return tolerates_our_taints(*one->pod); });
  std::set<std::string> cleared;  // The rest of a gang is of no use once its first pod is evicted.
  for (const LeavingPod& candidate : pods) {
    const PodRecord& pod = *candidate.pod;
    std::string blocker = eviction_blocker(pod, candidate.source->reason, context_);
    if (blocker.empty() && !cleared.contains(pod.meta.uid)) blocker = availability.blocker(pod);
    // No hold keeps a pod that tolerates it from the place of another.
    if (blocker.empty() && (tolerates_our_taints(pod) ? !unplaced.empty() : is_any_tolerant))
      blocker = concat("pod ", pod.meta.key(), " waits for the successors of earlier evictions to be placed");
    if (blocker.empty()) blocker = take_from_pdbs(pod, context_, taken);
    if (blocker.empty()) {
      availability.note_eviction(pod);
      chosen.push_back(candidate);
      if (cleared.contains(pod.meta.uid)) continue;
      for (const PodPtr& member : evicted_with(pod, context_)) cleared.insert(member->meta.uid);
    } else if (waiting_reason_.empty()) {
      waiting_reason_ = std::move(blocker);
    }
  }
  return chosen;
}

bool Drain::choose_wave(std::vector<LeavingPod>& pods) {
  if (!holds_.are_possible() || pods.empty()) return false;
  const std::int32_t lowest = lowest_priority(context_);
  const auto can_bind = [&](const LeavingPod& candidate) {
    const PodRecord& pod = *candidate.pod;
    const auto can_hold = [&](const std::string& id) { return holds_.can_hold(id); };
    return is_bindable(pod, context_) && !may_preempt(context_.shapes.of(pod)->shape, lowest) &&
           std::ranges::all_of(destinations_.at(pod.replica_key()).usable, can_hold);
  };
  // The bound go first, so that the room which is left is that of the others. But kube-scheduler is likeliest
  // to keep a pod that tolerates our taints off its old node while that is still full.
  const bool others_first =
      empty_waves_ % 2 == 1 || std::ranges::any_of(pods, [](const LeavingPod& candidate) {
        return tolerates_our_taints(*candidate.pod);
      });
  const bool is_bound =
      others_first ? std::ranges::all_of(pods, can_bind) : std::ranges::any_of(pods, can_bind);
  std::erase_if(pods, [&](const LeavingPod& candidate) { return can_bind(candidate) != is_bound; });
  return is_bound;
}

void Drain::ask_for_holds(const std::vector<LeavingPod>& wave, bool is_bound,
                          const std::vector<std::string>& next) {
  if (context_.settings.placement != PodPlacement::kBind) return;
  std::vector<PodPtr> pods;
  std::set<std::string> to_open;
  for (const LeavingPod& candidate : wave) {
    pods.push_back(candidate.pod);
    const std::set<std::string>& usable = destinations_.at(candidate.pod->replica_key()).usable;
    if (!is_bound) to_open.insert(usable.begin(), usable.end());
  }
  // A drain that is held up must not keep other pods off these nodes for long.
  const Duration patience = (is_steering_ ? 3 : 1) * context_.settings.hold_timeout;
  const bool is_wave_near = !wave.empty() && context_.now() + context_.settings.hold_timeout >= next_wave_;
  std::optional<std::set<std::string>> to_hold;
  if (holds_.are_possible() && !destinations_.empty() &&
      (is_wave_near || context_.now() < last_wave_ + patience)) {
    holds_.avoid_for(pods);
    // Also the nodes whose turn is yet to come, or pods would land there and be evicted twice.
    to_hold.emplace(next.begin(), next.end());
    for (const auto& [key, destinations] : destinations_)
      to_hold->insert(destinations.usable.begin(), destinations.usable.end());
  }
  holds_.ask(std::move(to_hold), std::move(to_open));
}

void Drain::evict(const std::vector<LeavingPod>& wave, bool is_bound) {
  Wave asked{.is_bound = is_bound};
  for (const auto& [pod, source] : wave) {
    asked.pods.push_back(pod);
    asked.uids.insert(pod->meta.uid);
    if (refusals_[pod->spec->replica_key] >= kWavesBeforeReplan &&
        !destinations_.at(pod->replica_key()).any_is_starting)
      asked.to_replan.insert(pod->replica_key());
  }
  if (!asked.to_replan.empty()) replanned_ = asked.uids;
  const std::set<std::string> uids = pods_with_places(deps_, asked);
  std::map<std::shared_ptr<const PodSpec>, bool> has_moved;
  for (const auto& [pod, source] : wave) has_moved[pod->spec->replica_key] |= uids.contains(pod->meta.uid);
  for (const auto& [key, moved] : has_moved)
    refusals_[key] = moved || asked.to_replan.contains(key.get()) ? 0 : refusals_[key] + 1;
  empty_waves_ = uids.empty() ? empty_waves_ + 1 : 0;
  const bool is_long_stuck =
      placeless_since_ && context_.now() > *placeless_since_ + (2 * kLongestWithoutPlace);
  next_wave_ = context_.now() + back_off(empty_waves_, 1s, is_long_stuck ? 5min : 30s);
  if (uids.empty()) return note_placeless(wave.front().pod);
  placeless_since_.reset();
  last_wave_ = context_.now();
  for (const auto& [pod, source] : wave) {
    if (!uids.contains(pod->meta.uid)) continue;
    const std::optional<std::string> blocker = surge_blocker(*pod, context_);
    if (blocker == "") {
      deps_.evictor.release(pod, source->reason, /*needs_open_node=*/!is_bound);
      continue;
    }
    if (blocker)
      context_.events.warn(Kind::kPod, pod->meta, "SurgeNotPossible",
                           "Its successor cannot start first: " + *blocker);
    deps_.evictor.evict(pod, source->reason, /*needs_open_node=*/!is_bound);
  }
  is_steering_ = true;
}

void Drain::note_placeless(const PodPtr& pod) {
  // Successors that are on their way may be all that is in the way.
  if (is_steering_) return placeless_since_.reset();
  if (!placeless_since_) {
    placeless_since_ = context_.now();
    deps_.replan();
  }
  placeless_pod_ = pod;
  waiting_reason_ = concat("pod ", pod->meta.key(), " has no place on a started node");
}

void Drain::evict_without_places(const SourceNode& source, bool is_overdue) {
  const Time now = context_.now();
  const std::vector<PodPtr> left = source.pods_left(context_.cache);
  std::vector<LeavingPod> pods;
  std::optional<std::int32_t> lowest;
  for (const PodPtr& pod : left) {
    const Destinations& destinations = destinations_.at(pod->replica_key());
    if (!destinations.usable.empty() || destinations.any_is_starting)
      unnominated_since_.erase(pod->meta.uid);
    else
      unnominated_since_.try_emplace(pod->meta.uid, now);
    const Time* unnominated_since = find_in(unnominated_since_, pod->meta.uid);
    const bool has_waited =
        (unnominated_since != nullptr && now >= *unnominated_since + kLongestUnnominated) ||
        (is_overdue && placeless_since_ && now >= *placeless_since_ + kLongestWithoutPlace);
    if (!has_waited) continue;
    if (!lowest) lowest = lowest_priority(context_);
    // Its successor would take the place of another pod, or any GPU at all.
    const auto resolved = context_.shapes.of(*pod);
    if (!may_preempt(resolved->shape, *lowest) && !uses_gpu(resolved->shape)) pods.push_back({pod, &source});
  }
  if (pods.empty()) return;
  const auto comes_first = [&](const Successors::Absence& absence) {
    // A successor with no place of its own may take that of one which would then preempt.
    const bool could_preempt =
        !absence.has_successor && may_preempt(context_.shapes.of(*absence.pod)->shape, lowest.value_or(0));
    const bool is_of_another_node =
        absence.pool == source.host.node_claim->pool() && absence.host != source.host.id();
    return (could_preempt || is_of_another_node) && !absence.is_slow_to_stop(now);
  };
  if (context_.is_blind() || std::ranges::any_of(deps_.successors.absences(), comes_first)) return;
  for (const LeavingPod& candidate : spared(pods)) {
    context_.events.warn(
        source.host, "DrainingWithoutReplacement",
        concat("No node can be had for pod ", candidate.pod->meta.key(), ", and it is evicted all the same"));
    deps_.evictor.evict(candidate.pod, source.reason);
  }
}

}  // namespace nodesmith::controller
