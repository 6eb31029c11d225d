#include "controller/judge.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "cluster/names.hpp"

namespace nodesmith::testing {
namespace {

// The limits that docs/controller.md states.
constexpr Duration kTimeToStart = 10min;
constexpr Duration kWaitWithoutReplacement = 30s;
constexpr Duration kWaitForReplacement = 5min;
// A claim has 15 minutes to register, and as long again to start. The rest is for a controller that is away.
constexpr Duration kLongestStart = 33min;
constexpr Duration kLongestStall = 23min;
constexpr Duration kTimeToBePlaced = 2min;

bool are_siblings(const PodRecord& one, const PodRecord& other) {
  return !one.spec->owner_name.empty() && one.spec->owner_name == other.spec->owner_name;
}

bool is_service(const PodRecord& pod) {
  return pod.spec->owner_kind == "ReplicaSet" || pod.spec->owner_kind == "StatefulSet";
}

bool tolerates_ours(const PodRecord& pod) {
  return tolerates(pod.spec->pod.shape.tolerations, {std::string(taint_key::kHold)});
}

bool is_tainted(const NodeRecord& node) {
  return has_taint(node, taint_key::kDisrupted) && !node.meta.deleted;
}

std::string pool_of(const NodeRecord& node) { return node.meta.labels.get(label::kNodePool); }

}  // namespace

Judge::Judge(Scene& scene) : scene_(scene), state_(scene.state()) {
  scene.server.on_request = [this](const ObjectRef& pod, const Cache& known) {
    const bool is_blind = known.is_behind(Kind::kPod) || known.is_behind(Kind::kNode);
    known_[pod.uid] = View(known);
    if (is_blind) known_[pod.uid].nodes.clear();
  };
  scene.server.on_eviction = [this](const PodRecord& pod) { on_eviction(pod); };
  state_.pods.on_change([this](const PodRecord* before, const PodRecord* after) { on_pod(before, after); });
  state_.nodes.on_change(
      [this](const NodeRecord* before, const NodeRecord* after) { on_node(before, after); });
  scene.scheduler.on_preemption = [this](const PodRecord& preemptor, const PodRecord& victim) {
    check_preemption(preemptor, victim);
  };
  scene.kubelets.on_refusal = [this](const PodRecord& pod, const std::string& reason) {
    // check_bind() judges the room.
    require(!scene_.server.serves_controller || reason == "OutOfResources",
            concat("promise 2: a kubelet refuses ", pod.meta.name, ": ", reason));
  };
  scene.cloud.on_termination = [this](const auto& instance) { check_termination(instance); };
  scene.cloud.on_change = [this](const auto* before, const auto* after) {
    if (before == nullptr) check_launch(*after);
  };
  check_waits();
}

void Judge::require(bool holds, std::string_view breach) {
  if (!holds) breaches.push_back(concat(format_duration(scene_.clock.now() - Scene::kStart), ": ", breach));
}

void Judge::note_forced(const std::string& provider_id) {
  forced_.insert(provider_id);
  last_foreign_change_ = scene_.clock.now();
}

// A new process can tell that a pod is starting, but not that one is yet to be made or placed.
void Judge::note_restart() {
  last_foreign_change_ = scene_.clock.now();
  const View now(state_);
  for (Absence& absence : absences_) {
    const PodPtr* successor = find_in(now.pods, absence.successor);
    if (successor == nullptr || (*successor)->node.empty()) absence.is_made_up = true;
  }
}

View Judge::with_own_effects(View known) const {
  const View now(state_);
  std::erase_if(known.pods, [&](const auto& entry) { return ended_.contains(entry.first); });
  for (const auto& [uid, pod] : now.pods) {
    const PodPtr* before = find_in(known.pods, uid);
    const bool is_news = before == nullptr || (*before)->node.empty();
    if (ended_.contains(uid) || (is_news && (bound_.contains(uid) || successors_.contains(uid))))
      known.pods[uid] = pod;
  }
  const auto is_ours = [](const Taint& taint) {
    return taint.key == taint_key::kHold || taint.key == taint_key::kDisrupted;
  };
  for (auto& [name, node] : known.nodes) {
    if (forced_.contains(node->provider_id)) continue;
    NodeRecord marked = *node;
    std::erase_if(marked.taints, is_ours);
    if (const NodePtr* real = find_in(now.nodes, name)) {
      std::ranges::copy_if((*real)->taints, std::back_inserter(marked.taints), is_ours);
    } else {
      marked.taints.push_back({Taint{std::string(taint_key::kDisrupted)}});
    }
    node = std::make_shared<const NodeRecord>(std::move(marked));
  }
  return known;
}

bool Judge::holds_for(const PodRecord& pod, const std::function<bool(const View&)>& test) const {
  const View& known = known_.at(pod.meta.uid);
  return test(View(state_)) || (!known.nodes.empty() && test(with_own_effects(known)));
}

bool Judge::is_by_choice(const PodRecord& pod) const {
  const NodePtr node = state_.nodes.find(pod.node);
  const NodeClaimPtr claim = node ? state_.node_claim_of(*node) : nullptr;
  if (!claim || forced_.contains(node->provider_id) || !node->conditions.is_true(condition::kReady) ||
      claim->status.conditions.is_true(condition::kInstanceTerminating))
    return false;
  // Until it hears that the pool has gone, a deleted claim looks like a user's wish.
  const std::string& pool_uid = claim->meta.owners.front().uid;
  return View(state_).pool_uids.contains(pool_uid) || !known_.at(pod.meta.uid).pool_uids.contains(pool_uid);
}

bool Judge::is_absent(const Absence& absence) const {
  if (absence.is_made_up || absence.is_surplus || scene_.clock.now() >= absence.since + kTimeToStart - 1min)
    return false;
  // Its workload may have been scaled down since.
  const auto serves = [&](const PodPtr& pod) { return are_siblings(*absence.pod, *pod) && is_serving(*pod); };
  return std::ranges::count_if(state_.pods.all(), serves) <
         scene_.workloads.replicas_of(concat("default/", absence.pod->spec->owner_name));
}

// The successor is of a newer template than the pod, so the place that was kept for that is not its own.
bool Judge::is_resized(const PodRecord& successor, const Absence& absence) const {
  return scene_.shapes.of(successor)->shape.requests != scene_.shapes.of(*absence.pod)->shape.requests;
}

// A percentage is of the nodes that the controller knew of when it decided, which may be some seconds ago.
int Judge::budget_of(const std::string& pool) {
  const auto is_up = [&](const NodePtr& node) {
    return node->meta.labels.contains(label::kInitialized) && pool_of(*node) == pool;
  };
  int& most = most_nodes_[pool];
  most = std::max(most, static_cast<int>(std::ranges::count_if(state_.nodes.all(), is_up)));
  const PoolPtr record = state_.pools.find(pool);
  return record ? record->spec->pool.disruption.budgets.front().nodes.of(most) : most;
}

void Judge::on_pod(const PodRecord* before, const PodRecord* after) {
  const PodRecord& pod = after != nullptr ? *after : *before;
  const bool is_ours = scene_.server.serves_controller;
  const bool is_bound = before != nullptr && after != nullptr && before->node != after->node;
  const bool ends = before != nullptr && !before->meta.deleted && (after == nullptr || after->meta.deleted);
  if (is_bound) check_bind(pod);
  if (ends && is_ours && ended_.insert(pod.meta.uid).second) check_deletion(pod);
  if (pod.is_daemon()) return;

  const auto is_starting = [&](const PodPtr& other) {
    return are_siblings(pod, *other) && !other->meta.deleted && !other->is_finished() &&
           !other->eviction.ready && scene_.clock.now() < other->meta.created + kTimeToStart - 1min;
  };
  for (Absence& absence : absences_) {
    if (!are_siblings(pod, *absence.pod)) continue;
    // A ReplicaSet makes the successor at once, or not at all.
    const bool may_succeed = pod.spec->owner_kind == "StatefulSet" ? pod.meta.name == absence.pod->meta.name
                                                                   : scene_.clock.now() < absence.since + 1s;
    if (before == nullptr && absence.successor.empty() && may_succeed && !absence.is_surplus &&
        successors_.insert(pod.meta.uid).second) {
      absence.successor = pod.meta.uid;
      absence.has_outgrown_its_place =
          is_resized(pod, absence) && has_place_by_our_doing(*absence.pod, absence);
    }
    const bool turns_ready =
        before != nullptr && after != nullptr && is_serving(*after) && !is_serving(*before);
    const bool has_shrunk =
        !absence.successor.empty() && std::ranges::none_of(state_.pods.all(), is_starting);
    absence.is_made_up = absence.is_made_up || turns_ready || has_shrunk;
    const auto stays = [&](const PodPtr& other) { return are_siblings(pod, *other) && !other->meta.deleted; };
    absence.is_surplus =
        absence.is_surplus ||
        (after == nullptr && std::ranges::count_if(state_.pods.all(), stays) >=
                                 scene_.workloads.replicas_of(concat("default/", pod.spec->owner_name)));
  }
  const bool is_foreign =
      ends ? !is_ours : (before == nullptr || is_bound) && !successors_.contains(pod.meta.uid);
  if (is_foreign) last_foreign_change_ = scene_.clock.now();
}

void Judge::on_node(const NodeRecord* before, const NodeRecord* after) {
  if (after == nullptr) return;
  const std::string pool = pool_of(*after);
  const int budget = budget_of(pool);
  if (before == nullptr || is_tainted(*before) == is_tainted(*after)) return;
  last_progress_[pool] = scene_.clock.now();
  if (!is_tainted(*after)) return;
  drained_.erase(after->meta.name);
  const auto counts = [&](const NodePtr& node) {
    return is_tainted(*node) && pool_of(*node) == pool && node->conditions.is_true(condition::kReady);
  };
  require(std::ranges::count_if(state_.nodes.all(), counts) <= budget, "a node budget is broken");
}

void Judge::on_eviction(const PodRecord& pod) {
  ended_.insert(pod.meta.uid);
  if (pod.is_daemon()) return;
  ++evictions;
  scene_.evicted.push_back(pod.spec->owner_name);
  require(pod.eviction.protected_until < scene_.clock.now(), "a do-not-disrupt pod is evicted");
  if (!is_by_choice(pod)) {
    last_foreign_change_ = scene_.clock.now();
    return;
  }
  const Host host = host_of(state_, state_.nodes.find(pod.node));
  last_progress_[pool_of(*host.node)] = scene_.clock.now();
  const Condition* why = host.node_claim->status.conditions.find(condition::kDisruptionReason);
  const bool has_expired =
      host.node_claim->spec->expire_after &&
      scene_.clock.now() >= host.node_claim->meta.created + *host.node_claim->spec->expire_after;
  const bool has_pool = View(state_).pool_uids.contains(host.node_claim->meta.owners.front().uid);
  const bool saves_money = why != nullptr && (why->reason == "Underutilized" || why->reason == "Empty");
  require(is_service(pod) || !saves_money || has_expired || !has_pool,
          concat("promise 3: ", pod.meta.name, " loses its work to save money"));
  if (!is_service(pod)) return;

  ended_.erase(pod.meta.uid);
  check_last_replica(pod);
  const bool had_place = check_place(pod, host);
  // A drain that may give up need not wait for a place that the pod's spread allows.
  const bool is_stranded =
      host.node_claim->meta.deleted &&
      scene_.clock.now() >= *host.node_claim->meta.deleted + kWaitWithoutReplacement &&
      !View(state_).has_place(scene_.shapes, pod, View::Hold::kAdmits, /*minds_spreads=*/true);
  if (!host.is_going() && drained_.insert(pod.node).second) check_eviction_rate(host);
  ended_.insert(pod.meta.uid);

  const View& known = known_.at(pod.meta.uid);
  const auto has_turned_ready = [&](const PodPtr& other) {
    const PodPtr* then = find_in(known.pods, other->meta.uid);
    return are_siblings(pod, *other) && is_serving(*other) && (then == nullptr || !is_serving(**then));
  };
  absences_.push_back(
      {.pod = state_.pods.find(pod.meta.key()),
       .pool = pool_of(*host.node),
       .since = scene_.clock.now(),
       .known = known,
       .had_place = had_place,
       .is_stranded = is_stranded,
       .is_within_budget = !host.is_going(),
       .is_made_up = !is_serving(pod) || std::ranges::any_of(state_.pods.all(), has_turned_ready)});
}

void Judge::check_last_replica(const PodRecord& pod) {
  if (!is_serving(pod) || scene_.workloads.replicas_of(concat("default/", pod.spec->owner_name)) < 2) return;
  const bool is_awaited = std::ranges::any_of(absences_, [&](const Absence& absence) {
    return are_siblings(pod, *absence.pod) && absence.successor.empty() && is_absent(absence);
  });
  const auto spares_the_last = [&](const View& view) {
    bool has_several = is_awaited;
    for (const auto& [uid, other] : view.pods) {
      if (uid == pod.meta.uid && !is_serving(*other)) return true;
      if (uid == pod.meta.uid || !are_siblings(pod, *other) || other->is_finished()) continue;
      if (is_serving(*other)) return true;
      has_several = has_several || !other->meta.deleted || other->spec->owner_kind == "StatefulSet";
    }
    return !has_several;
  };
  require(holds_for(pod, spares_the_last),
          concat("promise 1: ", pod.meta.name, " is the last Ready replica"));
}

// Returns whether it has one.
bool Judge::check_place(const PodRecord& pod, const Host& host) {
  const Duration waited = scene_.clock.now() - host.node_claim->meta.deleted.value_or(scene_.clock.now());
  const bool is_overdue = waited >= kWaitForReplacement;
  const auto has_place = [&](View view) {
    // A replica that its workload has added since the request may as well have the place as its successor.
    std::erase_if(view.pods, [&](const auto& entry) {
      return are_siblings(pod, *entry.second) && !successors_.contains(entry.first) &&
             !known_.at(pod.meta.uid).pods.contains(entry.first);
    });
    // The hold only keeps the place for it. Whether a spread allows it shows only once its wave has gone.
    return view.has_place(scene_.shapes, pod, View::Hold::kAdmits, /*minds_spreads=*/is_overdue);
  };
  if (holds_for(pod, has_place)) return true;
  const auto is_its_replacement = [&](const NodeClaimPtr& claim) {
    return !claim->meta.deleted && !claim->status.provider_id.empty() &&
           !claim->status.conditions.is_true(condition::kInitialized) &&
           claim->meta.created >= host.node_claim->meta.deleted &&
           scene_.clock.now() > claim->meta.created + kWaitWithoutReplacement &&
           claim->meta.annotations.get(annotation::kPlannedPods) ==
               concat("default/", pod.spec->owner_name, "=1") &&
           scene_.workloads.replicas_of(concat("default/", pod.spec->owner_name)) == 1;
  };
  const bool may_give_up = is_overdue || (waited >= kWaitWithoutReplacement &&
                                          std::ranges::none_of(state_.node_claims.all(), is_its_replacement));
  require(may_give_up,
          concat("promise 1: ", pod.meta.name, " is evicted before its replacement has started"));
  const auto is_of_another_node = [&](const Absence& absence) {
    return !absence.had_place && is_absent(absence) && absence.pool == pool_of(*host.node) &&
           absence.pod->node != pod.node;
  };
  require(!is_serving(pod) || std::ranges::none_of(absences_, is_of_another_node),
          concat("promise 1: ", pod.node, " is a second node to be drained with no replacement"));
  return false;
}

// At a move's first eviction from a node.
void Judge::check_eviction_rate(const Host& host) {
  std::set<std::string> unfinished;
  for (const Absence& absence : absences_) {
    if (is_absent(absence) && absence.pool == pool_of(*host.node) && absence.is_within_budget)
      unfinished.insert(absence.pod->node);
  }
  unfinished.insert(host.node->meta.name);
  require(
      std::ssize(unfinished) <= budget_of(pool_of(*host.node)),
      concat("promise 1: ", host.node->meta.name, " is drained before the pods of earlier nodes are Ready"));
}

void Judge::check_deletion(const PodRecord& pod) {
  const NodePtr node = state_.nodes.find(pod.node);
  const NodeClaimPtr claim = node ? state_.node_claim_of(*node) : nullptr;
  const auto deadline =
      claim ? parse_time(claim->meta.annotations.get(annotation::kTerminationDeadline)) : std::nullopt;
  require(
      !node || (deadline && scene_.clock.now() + std::chrono::seconds(pod.spec->grace_seconds) >= *deadline),
      concat("promise 1: ", pod.meta.name, " is deleted, and not evicted"));
  last_foreign_change_ = scene_.clock.now();
}

// kube-scheduler may put a pod that tolerates the holding taint on a node at any moment. Nobody else who
// binds pods can allow for one that they have not heard of.
void Judge::check_bind(const PodRecord& pod) {
  if (scene_.server.serves_controller) {
    require(pod.spec->pod.claims.empty(),
            concat("promise 2: ", pod.meta.name, " is bound without its devices"));
    bound_.insert(pod.meta.uid);
    known_at_bind_[pod.node] = known_.at(pod.meta.uid);
  }
  const NodePtr node = state_.nodes.find(pod.node);
  if (!node) return;
  const NodeClaimPtr claim = state_.node_claim_of(*node);
  const bool is_unregistered = !node->meta.labels.contains(label::kRegistered);
  if (node->meta.deleted || (is_unregistered && claim && claim->meta.deleted))
    latecomers_.insert(pod.meta.uid);
  View now(state_);
  const View& known = known_at_bind_[pod.node];
  const auto is_unheard_of = [&](const PodRecord& other) {
    return !known.nodes.empty() && tolerates_ours(other) && !known.pods.contains(other.meta.uid);
  };
  std::erase_if(now.pods, [&](const auto& entry) { return is_unheard_of(*entry.second); });
  require(is_unheard_of(pod) || now.fits(scene_.shapes, pod, *node),
          concat("promise 2: ", pod.meta.name, " overcommits ", pod.node));
}

bool Judge::has_place_by_our_doing(const PodRecord& successor, const Absence& absence) const {
  View view = with_own_effects(absence.known);
  view.pods.erase(absence.pod->meta.uid);
  // Room that others have taken or removed since the eviction does not count against it, even if it has
  // closed such a node for being of no more use.
  std::erase_if(view.pods, [&](const auto& entry) {
    const NodePtr* node = find_in(view.nodes, entry.second->node);
    const PodPtr* known = find_in(absence.known.pods, entry.first);
    const bool has_come = known == nullptr || (*known)->node.empty();
    return (known == nullptr && !successors_.contains(entry.first)) ||
           (has_come && node != nullptr && forced_.contains((*node)->provider_id));
  });
  for (const PodPtr& pod : state_.pods.all()) {
    const NodePtr* as_known = find_in(absence.known.nodes, pod->node);
    if (as_known != nullptr && !pod->is_daemon() && !view.pods.contains(pod->meta.uid) &&
        !absence.known.pods.contains(pod->meta.uid))
      view.nodes[pod->node] = *as_known;
  }
  const bool has_lost_a_pool = View(state_).pool_uids != absence.known.pool_uids;
  for (const auto& [name, node] : absence.known.nodes) {
    if (has_lost_a_pool && !state_.pools.find(pool_of(*node))) view.nodes[name] = node;
  }
  return view.has_place(scene_.shapes, successor, View::Hold::kBars);
}

void Judge::check_preemption(const PodRecord& preemptor, const PodRecord& victim) {
  const auto absence = std::ranges::find(absences_, preemptor.meta.uid, &Absence::successor);
  if (absence == absences_.end()) return;
  // A new template does not count against it, since its rollout would have made the larger pod in any case.
  const PodRecord& as_evicted = is_resized(preemptor, *absence) ? *absence->pod : preemptor;
  require(absence->has_outgrown_its_place || has_place_by_our_doing(as_evicted, *absence),
          concat("promise 2: ", preemptor.meta.name, " preempts ", victim.meta.name));
}

void Judge::check_termination(const simulation::SimulatedCloud::SimulatedMachine& instance) {
  const std::string& id = instance.machine.ref.provider_id;
  require(instance.machine.owned, concat("promise 5: ", id, " is another cluster's, and is terminated"));
  for (const NodeClaimPtr& claim : state_.node_claims_with(id))
    require(claim->meta.deleted.has_value(),
            concat("promise 5: ", id, " is terminated while its claim stands"));
  if (forced_.contains(id)) return;
  for (const NodePtr& node : state_.nodes_with(id)) {
    for (const PodPtr& pod : state_.pods_on(node->meta.name)) {
      // One that tolerates the taint of a node that is being deleted, or was given up before it registered,
      // can come after any eviction.
      const bool came_too_late = tolerates_ours(*pod) && latecomers_.contains(pod->meta.uid);
      require(pod->is_daemon() || pod->is_finished() || pod->meta.deleted || came_too_late,
              concat("promise 1: ", pod->meta.name, " ends with its machine"));
    }
  }
}

void Judge::check_launch(const simulation::SimulatedCloud::SimulatedMachine& instance) {
  require(launched_.insert(instance.machine.ref.claim_uid).second, "a claim is launched twice");
}

void Judge::check_waits() {
  const Time now = scene_.clock.now();
  for (const NodeClaimPtr& claim : state_.node_claims.all()) {
    const NodePtr node = state_.node_of(*claim);
    const bool is_used = node && !std::ranges::all_of(state_.pods_on(node->meta.name), &PodRecord::is_daemon);
    require(claim->status.conditions.is_true(condition::kInitialized) || is_used || claim->meta.deleted ||
                now < claim->meta.created + kLongestStart,
            concat("promise 4: ", claim->meta.name, " starts with no deadline"));
    require(!node || !is_tainted(*node) || now < last_progress_[pool_of(*node)] + kLongestStall,
            concat("promise 4: the move of ", claim->meta.name, " waits with no deadline"));
  }
  for (const Absence& absence : absences_) {
    const auto is_it = [&](const PodPtr& pod) { return pod->meta.uid == absence.successor; };
    const bool is_undisturbed = last_foreign_change_ < absence.since - 1min;
    const std::vector<PodPtr> waiting = state_.pods_on("");
    const auto successor = std::ranges::find_if(waiting, is_it);
    require(successor == waiting.end() || !absence.had_place || absence.is_stranded || !is_undisturbed ||
                is_resized(**successor, absence) || now < (*successor)->meta.created + kTimeToBePlaced,
            concat("promise 1: the successor of ", absence.pod->meta.name, " finds no place"));
  }
  absences_.remove_if([now](const Absence& absence) { return now > absence.since + kTimeToStart; });
  if (breaches.empty()) scene_.clock.after(10s, [this] { check_waits(); });
}

}  // namespace nodesmith::testing
