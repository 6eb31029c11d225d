#include "controller/provisioning/binder.hpp"

#include <algorithm>
#include <limits>
#include <unordered_map>
#include <utility>

#include "base/text.hpp"
#include "controller/state/filling.hpp"
#include "controller/state/hosts.hpp"
#include "controller/state/pods.hpp"

namespace nodesmith::controller {
namespace {

using namespace std::chrono_literals;

constexpr Duration kGather = 20ms;
// A round looks at every nomination, so the more hosts have one, the more news it waits for.
constexpr Duration kPauseForEachHost = 4ms;
constexpr Duration kLongestPause = 1s;
// An evicted pod's successor takes a moment to appear.
constexpr Duration kWaitForSuccessor = 5s;
// kube-scheduler retries a pod within 10 s, so a longer silence means that it will not.
constexpr Duration kSilence = 12s;

// The waiting pods that make it unsafe to bind others on a node that would take them.
class Rivals {
 public:
  Rivals(const Snapshot& snapshot, const std::vector<UnfilledNomination>& unfilled) : snapshot_(snapshot) {
    const Problem& problem = snapshot.problem;
    std::unordered_map<ReplicaKey, int> places;
    for (const UnfilledNomination& entry : unfilled) {
      places[entry.nomination->key()] += entry.free;
      if (!entry.nomination->bindable) left_to_scheduler_.emplace(entry.nomination->key(), entry.node);
    }
    std::int32_t lowest = std::numeric_limits<std::int32_t>::max();
    for (PodIndex pod = 0; pod < problem.pods.size(); ++pod) {
      if (!problem.pods[pod].is_pending()) continue;
      Rival& rival = by_shape_[problem.pods[pod].shape];
      rival = {pod, rival.count + 1, --places[snapshot.pods[pod]->replica_key()] >= 0};
      lowest = std::min(lowest, problem.shape_of(pod).priority);
    }
    std::erase_if(by_shape_, [&](const auto& entry) {
      return problem.shapes[entry.first].priority == lowest &&
             !tolerates_our_taints(*snapshot.pods[entry.second.pod]);
    });
    const auto is_tolerant = [&](const auto& entry) {
      return tolerates_our_taints(*snapshot.pods[entry.second.pod]);
    };
    if (std::ranges::none_of(by_shape_, is_tolerant)) return;
    without_daemons_ = problem;
    without_daemons_.daemons.clear();
    as_scheduler_.emplace(without_daemons_, SolveOptions{.threads = 1});
  }

  // If it does, the pod is taken to be bound.
  bool allow(const Placer& placer, const PodOnNode& placement) {
    const Problem& problem = snapshot_.problem;
    const auto objects = [&](const auto& entry) {
      const PodShape& shape = problem.shapes[entry.first];
      const Rival& rival = entry.second;
      const PodRecord& record = *snapshot_.pods[rival.pod];
      // kube-scheduler may be binding a pod that tolerates the hold at this moment. A more important one must
      // not be passed over, and one that waits for another node would come back to preempt.
      const bool outranks = shape.priority > problem.shape_of(placement.pod).priority &&
                            (!rival.all_are_nominated || shape.may_preempt) &&
                            !left_to_scheduler_.contains({record.replica_key(), placement.node});
      const bool is_tolerant = tolerates_our_taints(record);
      return rival.count > 0 && (outranks || is_tolerant) &&
             (is_tolerant ? *as_scheduler_ : placer).filter(rival.pod, placement.node).fit !=
                 Placer::Fit::kNever;
    };
    if (std::ranges::any_of(by_shape_, objects)) return false;
    if (const auto own = by_shape_.find(problem.pods[placement.pod].shape); own != by_shape_.end())
      --own->second.count;
    return true;
  }

 private:
  struct Rival {
    PodIndex pod = kNone;
    int count = 0;
    bool all_are_nominated = true;
  };

  const Snapshot& snapshot_;
  std::map<ShapeIndex, Rival> by_shape_;
  // With the node: the nominations that kube-scheduler is to fill.
  std::set<std::pair<ReplicaKey, NodeIndex>> left_to_scheduler_;
  Problem without_daemons_;
  std::optional<Placer> as_scheduler_;  // It keeps no room for DaemonSet pods that are yet to come.
};

}  // namespace

Binder::Binder(Dependencies& deps)
    : deps_(deps),
      context_(deps.context),
      nominations_(deps.nominations),
      rounds_(context_.clock, [this](const std::string&) { tend(); }),
      holds_(context_, nominations_, [this] {
        has_news_ = true;
        wake(kGather);
      }) {
  const Cache& cache = context_.cache;
  cache.nodes.on_change([this](const NodeRecord* before, const NodeRecord* after) {
    if (before == nullptr || after == nullptr || after->meta.labels.contains(label::kInitialized))
      has_news_ = true;
    wake(kGather);
  });
  cache.node_claims.on_change([this](const NodeClaimRecord*, const NodeClaimRecord*) { wake(kGather); });
  cache.pods.on_change([this](const PodRecord* before, const PodRecord* after) {
    if (before == nullptr || after == nullptr || before->node != after->node || before->spec != after->spec ||
        before->meta.deleted != after->meta.deleted || before->nominated_node != after->nominated_node) {
      // The last round has counted on its own binds.
      const bool is_expected = after != nullptr && expected_.erase(after->meta.uid + after->node) > 0;
      has_news_ = has_news_ || !is_expected;
      wake(kGather);
    }
  });
  cache.on_other_change([this](Kind) {
    has_news_ = true;
    wake(kGather);
  });
  nominations_.on_change([this] {
    has_news_ = true;
    rounds_.add("", kGather);
  });
  deps.launcher.on_refusal([this] { wake(kGather); });
  wake(0s);
}

void Binder::wake(Duration delay) {
  if (!nominations_.by_host().empty() || !holds_.empty() || !nominations_.held.empty() || released_)
    rounds_.add("", delay);
}

void Binder::release_all(std::function<void()> done) {
  released_ = std::move(done);
  wake(0s);
}

void Binder::tend() {
  if (context_.now() < next_round_ && !context_.stopping) return rounds_.add_at("", next_round_);
  next_round_ = context_.now() +
                std::min<Duration>(kLongestPause, kPauseForEachHost * std::ssize(nominations_.by_host()));
  const Demands demands(deps_);
  drop_unwanted(demands);
  drop_unused(demands);
  drop_overdue();
  if (context_.is_blind()) {
    rounds_.add("", 1s);
  } else if (!context_.stopping) {
    bind_what_is_legal(demands);
  }
  if (const auto time = holds_.update(demands)) rounds_.add_at("", *time);
  if (released_ && holds_.empty()) std::exchange(released_, nullptr)();
  // A pod may stop needing its nomination with no event: its successor is never made, say.
  if (!nominations_.by_host().empty()) rounds_.add("", 10s);
}

void Binder::drop_unwanted(const Demands& demands) {
  const Time now = context_.now();
  nominations_.withdraw_if([&](const std::string&, Nomination& nomination) {
    std::optional<Time>& since = nomination.unwanted_since;
    since = demands.wants(nomination) ? std::nullopt : std::optional(since.value_or(now));
    if (since) rounds_.add_at("", *since + kWaitForSuccessor);
    return since && now >= *since + kWaitForSuccessor;
  });
}

// A move's nominations last for as long as the move, but a pod that cannot use its nomination must be planned
// again.
void Binder::drop_unused(const Demands& demands) {
  const Time now = context_.now();
  std::set<std::string> usable;
  for (const std::string& id : nominations_.pinned) {
    if (nominations_.is_usable(context_.host(id))) usable.insert(id);
  }
  std::set<ReplicaKey> stuck;
  nominations_.withdraw_if([&](const std::string& id, Nomination& nomination) {
    const bool is_unused = demands.waiting_for(nomination) != nullptr && usable.contains(id);
    std::optional<Time>& since = nomination.unused_since;
    since = is_unused ? std::optional(since.value_or(now)) : std::nullopt;
    if (since && now >= *since + context_.settings.hold_timeout) stuck.insert(nomination.key());
    return stuck.contains(nomination.key());
  });
  if (stuck.empty()) return;
  // All of them, or the new plan would count on the next.
  nominations_.withdraw_if(
      [&](const std::string&, const Nomination& one) { return stuck.contains(one.key()); });
  nominations_.note_stuck();
  deps_.replan();
}

// While other nodes of its batch are starting, pods may be waiting for those: a spread allows only a few
// ahead.
Time Binder::deadline_of(const Host& host, const NominatedHost& nominated, bool batch_is_starting) {
  const Time started = started_.try_emplace(host.id(), context_.now()).first->second;
  const Time latest = std::max(started, nominated.touched) + context_.settings.hold_timeout;
  if (batch_is_starting) return latest;
  Time last_news = nominations_.progress_of(nominated.batch);
  for (const auto& [id, time] : started_) last_news = std::max(last_news, time);
  return std::min(latest, last_news + kSilence);
}

bool Binder::has_waited_for_start(const Host& host) {
  const Time now = context_.now();
  const std::optional<Taint> taint =
      host.is_starting() ? std::nullopt : nominations_.barring_undeclared_taint(host);
  const std::optional<Time> deadline =
      taint ? undeclared_taint_deadline(host) : start_deadline(*host.node_claim);
  if (deadline && now < *deadline) rounds_.add_at("", *deadline);
  if (!taint) return has_failed_to_start(host, now);

  const std::string cause =
      concat("node ", host.node->meta.name, " has the taint ", describe(*taint),
             ", which its pods do not tolerate and NodePool ", host.node_claim->pool(), " does not declare");
  context_.events.warn(host, "UndeclaredTaint", "Waiting, since " + cause);
  if (!deadline || now < *deadline) return false;
  deps_.catalogs.note_failure(*host.node_claim, cause);
  if (std::ranges::none_of(context_.cache.pods_on(host.node->meta.name),
                           [](const PodPtr& pod) { return is_reschedulable(*pod); }))
    context_.delete_node_claim(*host.node_claim, loop::kBinder, "undeclared_taint", nullptr);
  return true;
}

void Binder::drop_overdue() {
  std::erase_if(started_, [&](const auto& entry) { return !nominations_.by_host().contains(entry.first); });
  std::set<std::int64_t> starting_batches;
  std::set<std::string> lost;
  std::vector<Host> started;
  for (const auto& [id, nominated] : nominations_.by_host()) {
    Host host = context_.host(id);
    const bool exists = host.node_claim || host.node;
    const bool has_died = host.node_claim && !host.is_starting() && !is_alive(host);
    if (exists ? host.is_going() || has_died : !deps_.launcher.is_on_its_way(id)) {
      lost.insert(id);
    } else if (!exists || !nominations_.is_usable(host)) {
      if (exists && has_waited_for_start(host)) lost.insert(id);
      starting_batches.insert(nominated.batch);
    } else if (!nominations_.pinned.contains(id)) {
      started.push_back(std::move(host));
    }
  }
  for (const Host& host : started) {
    const NominatedHost& nominated = nominations_.by_host().at(host.id());
    const Time deadline = deadline_of(host, nominated, starting_batches.contains(nominated.batch));
    if (context_.now() < deadline) {
      rounds_.add_at("", deadline);
      continue;
    }
    lost.insert(host.id());
    nominations_.note_stuck();
    if (host.has_taint(taint_key::kHold)) holds_.report_expiry(host);
  }
  if (lost.empty()) return;
  nominations_.withdraw_if([&](const std::string& id, const Nomination&) { return lost.contains(id); });
  deps_.replan();
}

void Binder::bind_what_is_legal(const Demands& demands) {
  const auto has_work = [&](const auto& entry) {
    return demands.has_waiting(&entry.second, /*bindable=*/true) &&
           holds_.takes_binds(context_.host(entry.first));
  };
  if (!has_news_ || std::ranges::none_of(nominations_.by_host(), has_work)) return;
  has_news_ = false;
  expected_.clear();

  Snapshot snapshot = deps_.projected.snapshot([this](const Host& host) { return holds_.takes_binds(host); });
  narrow_to_kubernetes(snapshot.problem);
  // kube-scheduler may take a nominated pod elsewhere, and one that tolerates the hold to any node.
  for (PodIndex pod = 0; pod < snapshot.pods.size(); ++pod) {
    const PodRecord& record = *snapshot.pods[pod];
    if (record.node.empty() && !record.nominated_node.empty() && tolerates_our_taints(record))
      snapshot.problem.pods[pod].node = kNone;
  }
  const Problem& problem = snapshot.problem;
  std::vector<PodIndex> bindable;
  for (PodIndex pod = 0; pod < problem.pods.size(); ++pod) {
    if (problem.pods[pod].is_pending() && is_bindable(*snapshot.pods[pod], context_)) bindable.push_back(pod);
  }
  std::vector<UnfilledNomination> unfilled = nominations_.unfilled_in(snapshot);
  Rivals rivals(snapshot, unfilled);
  std::erase_if(unfilled, [&](const UnfilledNomination& entry) {
    return !entry.nomination->bindable || !holds_.takes_binds(snapshot.hosts[entry.node]);
  });

  Placer placer(problem, {.threads = context_.settings.solve.threads});
  const auto is_safe = [&](const PodOnNode& placement) { return rivals.allow(placer, placement); };
  const auto [placed, hopeless] =
      fill_nominations(placer, std::move(unfilled), {snapshot, bindable}, is_safe);
  for (const auto& [pod, node] : placed) {
    const Host& host = snapshot.hosts[node];
    nominations_.note_bind(*snapshot.pods[pod], host.id());
    holds_.note_bind(host.node->meta.name);
    expected_.insert(snapshot.pods[pod]->meta.uid + host.node->meta.name);
    bind(snapshot.pods[pod], host.node->meta.name, 1);
  }
  nominations_.withdraw(snapshot, hopeless);
  if (!hopeless.empty()) deps_.replan();
}

void Binder::bind(const PodPtr& pod, const std::string& node, int attempt) {
  const auto answered = [this, pod, node, attempt](const std::optional<WriteError>& error) {
    holds_.note_bind(node);
    if (!error) {
      context_.telemetry.count("nodesmith_pods_bound_total", {});
      context_.events.tell(Kind::kPod, pod->meta, "Scheduled",
                           concat("Bound ", pod->meta.key(), " to ", node, " as planned"), 0s);
      return;
    }
    if (!nominations_.bindings().contains(pod->meta.uid)) return;
    if (error->cause == WriteError::Cause::kRefused) {
      nominations_.note_refused_bind(*pod);
      has_news_ = true;
      wake(0s);
    } else if (error->cause == WriteError::Cause::kUnknown) {
      // It may be there already, so its room stays taken until that is known.
      context_.clock.after(back_off(attempt, 100ms, 5s), [this, pod, node, attempt] {
        if (nominations_.bindings().contains(pod->meta.uid) && !context_.stopping)
          bind(pod, node, attempt + 1);
      });
    }
  };
  context_.cluster.bind(ObjectRef::to(Kind::kPod, pod->meta), node,
                        context_.logged(loop::kBinder, "binding pod " + pod->meta.key(), answered));
}

}  // namespace nodesmith::controller
