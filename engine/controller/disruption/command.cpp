#include "controller/disruption/command.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

#include "controller/common/pods.hpp"
#include "disruption/guards.hpp"
#include "disruption/waves.hpp"
#include "model/applying.hpp"
#include "model/text.hpp"
#include "world/work_queue.hpp"

namespace nodesmith::controller {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kName = "disruption";
constexpr Duration kLongestStall = 10min;
// Long enough for a new plan to book other room, and for a node that it launches to start.
constexpr Duration kLongestWithoutPlace = 3min;
// For what kube-scheduler decided before a taint to show in the cache.
constexpr Duration kSettling = 2s;
constexpr int kWavesBeforeReplan = 3;

std::string in_lower_case(std::string_view word) {
  std::string text(word);
  text.front() = static_cast<char>(std::tolower(static_cast<unsigned char>(text.front())));
  return text;
}

std::string consolidation_type_of(const disruption::Move& move) {
  if (move.reason == DisruptionReason::kDrifted) return "";
  if (move.reason == DisruptionReason::kEmpty) return "empty";
  return move.removed.size() == 1 ? "single" : "multi";
}

void erase_one(std::multiset<std::string, std::less<>>& set, const std::string& id) {
  set.erase(set.find(id));
}

}  // namespace

Command::Command(Crew& crew, const Snapshot& snapshot, const disruption::Move& move, bool steers)
    : crew_(crew),
      context_(crew.context),
      reason_(move.reason),
      steers_(steers),
      last_progress_(context_.now()) {
  const std::string reason = in_lower_case(name_of(reason_));
  std::vector<Host> hosts = snapshot.hosts;
  std::vector<ClaimPtr> launched;
  for (const NewNode& node : move.plan.new_nodes) {
    launched.push_back(crew.launcher.launch(snapshot, node, reason));
    hosts.push_back({launched.back()});
  }
  for (const Index node : move.removed) {
    const ClaimRecord& claim = *hosts[node].claim;
    old_.push_back({claim.meta.name, reason_ == DisruptionReason::kDrifted && claim.spec->termination_grace});
    vacating_.push_back(claim.meta.name);
    if (std::ranges::find(snapshot.problem.pools, snapshot.problem.nodes[node].pool, &NodePool::name)
            ->replicas)
      launched.push_back(crew.launcher.launch_replica(claim.pool(), reason));
  }
  for (const ClaimPtr& claim : launched) {
    if (!claim) continue;
    destinations_.push_back(replacements_.emplace_back(claim->meta.name));
  }
  for (const ExistingNodeUse& use : move.plan.existing_nodes) destinations_.push_back(hosts[use.node].id());
  labels_ = {{"decision", replacements_.empty() ? "delete" : "replace"},
             {"reason", reason},
             {"consolidation_type", consolidation_type_of(move)}};

  Bookings& bookings = crew.bookings;
  bookings.vacating.insert(vacating_.begin(), vacating_.end());
  bookings.pinned.insert(destinations_.begin(), destinations_.end());
  // A new node is held from its start. The others stay open until there is something to steer.
  if (steers_) shielded_ = replacements_;
  bookings.shielded.insert(shielded_.begin(), shielded_.end());
  crew.outlook.book(snapshot, move.plan.placement_order, destinations(snapshot.problem, move.plan), hosts);
}

Command::~Command() {
  unshield();
  for (const std::string& id : vacating_) crew_.bookings.vacating.erase(id);
  for (const std::string& id : closed_) crew_.bookings.closed.erase(id);
  for (const std::string& id : destinations_) erase_one(crew_.bookings.pinned, id);
}

void Command::unshield() {
  for (const std::string& id : std::exchange(shielded_, {})) erase_one(crew_.bookings.shielded, id);
}

Command::Result Command::advance() {
  const Time now = context_.now();
  std::erase_if(old_, [&](const Old& old) {
    const Host host = context_.host(old.id);
    const bool is_gone = !host.claim || !host.node || host.is_going();
    if (is_gone) last_progress_ = now;
    return is_gone;
  });
  if (old_.empty()) return Result::kDone;
  failure_ = broken_guard();
  const bool ready = failure_.empty() && replacements_are_ready();
  if (failure_.empty() && now > last_progress_ + kLongestStall)
    failure_ = concat("nothing has moved for ", format_duration(kLongestStall));
  if (failure_.empty() && placeless_since_ && now > *placeless_since_ + kLongestWithoutPlace)
    failure_ = "some pods have no place to go any more";
  if (!failure_.empty()) return Result::kFailed;

  close_within_budget();
  if (!ready) return Result::kUnderWay;
  if (!std::exchange(draining_, true)) {
    last_progress_ = now;
    if (steers_) {
      // Also the nodes whose turn is yet to come, or pods would land there and be evicted twice.
      unshield();
      shielded_ = destinations_;
      if (closed_.size() < old_.size() && !destinations_.empty())
        shielded_.insert(shielded_.end(), vacating_.begin(), vacating_.end());
      crew_.bookings.shielded.insert(shielded_.begin(), shielded_.end());
      crew_.bookings.announce();
    }
  }
  // A drain that a PodDisruptionBudget holds up must not keep other pods off these nodes for long.
  if (!shielded_.empty() && now > last_progress_ + context_.settings.hold_timeout) {
    unshield();
    steers_ = false;
    crew_.bookings.announce();
  }
  // Pods that have not been heard of may have taken the places, or landed on a node that seems empty.
  const bool is_blind = context_.cache.is_behind(Kind::kPod) || context_.cache.is_behind(Kind::kNode);
  if (!is_sealed() || is_blind) return Result::kUnderWay;
  delete_emptied();
  if (!context_.settings.imitates_karpenter) evict_wave();
  return Result::kUnderWay;
}

std::string Command::broken_guard() const {
  for (const auto& [id, forced] : old_) {
    const Host host = context_.host(id);
    if (host.node->meta.annotations.get(kDoNotDisrupt) == "true")
      return concat("node ", host.node->meta.name, " now has the annotation ", kDoNotDisrupt);
    for (const PodPtr& pod : forced ? std::vector<PodPtr>() : context_.cache.pods_on(host.node->meta.name)) {
      if (!pod->is_finished() && !pod->meta.deleted && context_.now() < pod->eviction.protected_until)
        return concat("pod ", pod->meta.key(), " has the annotation ", kDoNotDisrupt);
    }
  }
  return "";
}

bool Command::replacements_are_ready() {
  bool ready = true;
  for (const std::string& id : replacements_) {
    const Host host = context_.host(id);
    if (host.claim ? host.is_going() : !crew_.launcher.is_on_its_way(id)) {
      failure_ = concat("its replacement ", id, " is gone");
    } else if (host.claim && host.is_starting()) {
      context_.events.tell(Kind::kNodeClaim, host.claim->meta, "DisruptionWaitingReadiness",
                           "The nodes that it replaces wait for it to start");
    }
    ready = ready && failure_.empty() && host.claim && !host.is_starting();
  }
  return ready;
}

void Command::close_within_budget() {
  if (std::ranges::all_of(old_, [&](const Old& old) { return closed_.contains(old.id); })) return;
  std::map<std::string, std::pair<int, int>>
      census;  // By pool: its started nodes, and those that are disrupted.
  for (const NodePtr& node : context_.cache.nodes.all()) {
    const Host host = host_of(context_.cache, node);
    if (!host.claim || host.is_starting() ||
        host.claim->status.conditions.is_true(condition::kInstanceTerminating))
      continue;
    auto& [nodes, disrupted] = census[host.claim->pool()];
    ++nodes;
    const bool is_closed = host.has_taint(taint_key::kDisrupted) || crew_.bookings.closed.contains(host.id());
    disrupted += is_closed || host.is_going() || !node->conditions.is_true(condition::kReady) ? 1 : 0;
  }
  for (const Old& old : old_) {
    const PoolPtr pool = context_.pool(context_.claim(old.id)->pool());
    if (!pool || closed_.contains(old.id)) continue;
    auto& [nodes, disrupted] = census[pool->meta.name];
    if (disrupted >=
        disruption::allowed_disruptions(pool->spec->pool.disruption, reason_, nodes, context_.now()))
      continue;
    ++disrupted;
    closed_.insert(old.id);
    crew_.bookings.closed[old.id] = reason_;
    last_progress_ = context_.now();
  }
}

bool Command::is_sealed() {
  const auto is_closed = [&](const Old& old) {
    return !closed_.contains(old.id) || context_.host(old.id).has_taint(taint_key::kDisrupted);
  };
  const auto is_held = [&](const std::string& id) {
    const Host host = context_.host(id);
    return !host.node || host.is_going() || host.has_taint(taint_key::kHold);
  };
  if (!std::ranges::all_of(old_, is_closed) || !std::ranges::all_of(shielded_, is_held)) {
    sealed_since_.reset();
  } else if (!sealed_since_) {
    sealed_since_ = context_.now();
  }
  return sealed_since_ && context_.now() >= *sealed_since_ + kSettling;
}

std::vector<PodPtr> Command::evictable_pods(const Host& host) const {
  std::vector<PodPtr> pods = context_.cache.pods_on(host.node->meta.name);
  std::erase_if(pods, [&](const PodPtr& pod) {
    return !is_reschedulable(*pod) || pod->meta.deleted || outlasts_drain(*pod, context_.now());
  });
  return pods;
}

void Command::delete_emptied() {
  std::size_t pods_left = 0;
  for (const Old& old : old_) {
    const Host host = context_.host(old.id);
    const std::size_t pods = evictable_pods(host).size();
    pods_left += pods;
    // What a forced drain could not evict in good time is left to the termination's deadline.
    const bool is_due = pods == 0 || context_.settings.imitates_karpenter ||
                        (old.forced && !placeless_since_ && context_.now() > last_progress_ + 30s);
    if (!is_due || !closed_.contains(old.id) || context_.is_deleted(*host.claim)) continue;
    context_.events.tell(host, "DisruptionTerminating", concat("Disrupting the node: ", name_of(reason_)));
    context_.delete_claim(*host.claim, kName, in_lower_case(name_of(reason_)), nullptr);
  }
  if (pods_left < std::exchange(pods_left_, pods_left)) last_progress_ = context_.now();
}

void Command::evict_wave() {
  // kube-scheduler may give any pod's place to a successor; we give it only one of its own workload's.
  if (!steers_ && crew_.evictor.awaits_successor()) return;
  std::map<std::string, int> allowances;
  for (const auto& record : context_.cache.pod_budgets.all())
    allowances[record->meta.key()] = record->budget.allowed.value_or(0);
  const auto takes_allowance = [&](const PodRecord& pod) {
    for (const auto& record : context_.cache.pod_budgets.all()) {
      const PodBudget& budget = record->budget;
      if (budget.selects(pod.meta.namespace_name, pod.spec->pod.shape.labels) &&
          (pod.eviction.ready || !budget.always_evicts_unready) && pod.phase != PodPhase::kPending)
        return allowances[record->meta.key()]-- > 0;
    }
    return true;
  };
  std::vector<PodPtr> pods;
  std::set<std::string> wave;
  for (const Old& old : old_) {
    if (!closed_.contains(old.id)) continue;
    for (PodPtr& pod : evictable_pods(context_.host(old.id))) {
      // The last wave has not shown yet, so its successors cannot be counted.
      if (crew_.evictor.is_going(*pod)) return;
      if (context_.now() < pod->eviction.protected_until || crew_.evictor.awaits_successor(pod.get()) ||
          !takes_allowance(*pod))
        continue;
      wave.insert(pod->meta.uid);
      pods.push_back(std::move(pod));
    }
  }
  if (wave.empty() || context_.now() < next_wave_) return;
  // Leaving a pod where it is changes what the rules allow the others, so the rest is judged again.
  for (std::size_t before = 0; !wave.empty() && wave.size() != before;) {
    before = wave.size();
    wave = with_places(std::move(wave));
  }
  empty_waves_ = wave.empty() ? empty_waves_ + 1 : 0;
  next_wave_ = context_.now() + back_off(empty_waves_, 1s, 30s);
  if (!wave.empty()) placeless_since_.reset();
  if (wave.empty() && !placeless_since_) placeless_since_ = context_.now();
  for (const PodPtr& pod : pods) {
    if (wave.contains(pod->meta.uid)) crew_.evictor.evict(*pod, name_of(reason_));
  }
}

// Those of the pods, by uid, that would find a place right now if all were evicted. Pods that wait already
// come first.
std::set<std::string> Command::with_places(std::set<std::string> wave) {
  Snapshot snapshot = crew_.outlook.snapshot();
  Problem& problem = snapshot.problem;
  narrow_to_kubernetes(problem);
  std::vector<Index> waiting;
  std::vector<Index> leaving;
  for (Index at = 0; at < problem.pods.size(); ++at) {
    if (problem.pods[at].is_pending()) waiting.push_back(at);
    if (wave.contains(snapshot.pods[at]->meta.uid)) leaving.push_back(at);
  }
  for (const Index pod : leaving) problem.pods[pod].node = kNone;
  for (Node& node : problem.nodes) node.deleting = node.deleting || !node.initialized || !node.ready;
  std::vector<Index> all = waiting;
  all.insert(all.end(), leaving.begin(), leaving.end());

  std::vector<bool> placed(problem.pods.size());
  std::vector<Opening> hopeless;
  {
    Placer placer(problem, {.threads = context_.settings.solve.threads});
    Queues queues(snapshot, all);
    const auto always = [](const Seating&) { return true; };
    for (const Seating& seating :
         fill_openings(placer, openings_in(snapshot, crew_.bookings), queues, always, hopeless))
      placed[seating.pod] = true;
  }
  // A spread that has shifted since the plan may refuse a slot for good.
  if (empty_waves_ == kWavesBeforeReplan) {
    std::set<const PodSpec*> stuck;
    for (const Index pod : leaving) {
      if (!placed[pod]) stuck.insert(snapshot.pods[pod]->spec.get());
    }
    hopeless = openings_in(snapshot, crew_.bookings);
    std::erase_if(hopeless,
                  [&](const Opening& opening) { return !stuck.contains(opening.slot->spec.get()); });
  }
  cancel_openings(crew_.bookings, snapshot, hopeless);
  const bool all_have_slots = std::erase_if(leaving, [&](Index pod) { return !placed[pod]; }) == 0;
  if (!all_have_slots) crew_.replan();
  // kube-scheduler takes no notice of slots.
  if (!steers_ && all_have_slots)
    leaving = sure_without_slots(snapshot, std::move(leaving), std::move(waiting));
  wave.clear();
  for (const Index pod : leaving) wave.insert(snapshot.pods[pod]->meta.uid);
  return wave;
}

std::vector<Index> Command::sure_without_slots(const Snapshot& snapshot, std::vector<Index> wave,
                                               std::vector<Index> rivals) const {
  std::vector<Index> open;
  for (Index node = 0; node < snapshot.hosts.size(); ++node) {
    if (!snapshot.problem.nodes[node].deleting && !snapshot.hosts[node].has_taint(taint_key::kHold))
      open.push_back(node);
  }
  return disruption::sure_of_a_place(snapshot.problem, open, std::move(wave), std::move(rivals));
}

}  // namespace nodesmith::controller
