#include "controller/disruption/disruptor.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "controller/state/hosts.hpp"

namespace nodesmith::controller {
namespace {

using namespace std::chrono_literals;

constexpr Duration kRoundPause = 10s;
constexpr Duration kValidation = 15s;
constexpr Duration kBoundPause = 1min;
constexpr Duration kLongestMoveBackOff = 30min;

}  // namespace

Disruptor::Disruptor(Dependencies& deps)
    : deps_(deps),
      context_(deps_.context),
      rounds_(context_.clock, [this](const std::string&) { round(); }),
      ticks_(context_.clock, [this](const std::string&) { advance(); }),
      next_round_(context_.now() + kRoundPause) {
  if (!context_.settings.dry_run) {
    taints_.emplace(context_, desired_taints_);
    steering_.emplace(deps_, desired_taints_, *taints_);
  }
  const Cache& cache = context_.cache;
  cache.pods.on_change([this](const PodRecord* before, const PodRecord* after) { on_pod(before, after); });
  cache.nodes.on_change([this](const NodeRecord* before, const NodeRecord* after) {
    if (before == nullptr || after == nullptr || before->taints != after->taints ||
        before->conditions != after->conditions || before->meta.labels != after->meta.labels ||
        before->meta.annotations != after->meta.annotations)
      changed();
  });
  cache.node_claims.on_change([this](const NodeClaimRecord*, const NodeClaimRecord*) { changed(); });
  cache.pdbs.on_change([this](const PdbRecord*, const PdbRecord*) { changed(); });
  cache.deployments.on_change([this](const DeploymentRecord* before, const DeploymentRecord* after) {
    if (before != nullptr && after != nullptr &&
        (before->wants_surge != after->wants_surge || before->allows_surge != after->allows_surge))
      changed();
  });
  cache.on_other_change([this](Kind) { changed(); });
  deps_.nominations.on_change([this] { changed(); });
  deps_.catalogs.on_change([this] {
    schedule_.start_afresh();
    changed();
  });
  changed();
}

void Disruptor::on_pod(const PodRecord* before, const PodRecord* after) {
  const PodRecord& pod = after != nullptr ? *after : *before;
  if (after != nullptr && pod.bad_do_not_disrupt && !pod.node.empty()) {
    context_.events.warn(Kind::kPod, pod.meta, "InvalidDoNotDisruptAnnotation",
                         concat(kDoNotDisrupt, " is ignored: it must be \"true\" or a duration such as 2h"),
                         1h);
  }
  const bool leaves =
      before != nullptr && !before->node.empty() && (after == nullptr || after->is_finished());
  if (const NodePtr node = leaves && !spared_.empty() ? context_.cache.nodes.find(before->node) : nullptr)
    spared_.erase(host_of(context_.cache, node).id());
  if (leaves || before == nullptr || after == nullptr || before->node != after->node ||
      before->spec != after->spec || before->eviction.protected_until != after->eviction.protected_until ||
      before->eviction.safe_to_evict != after->eviction.safe_to_evict ||
      before->eviction.ready != after->eviction.ready ||
      (after->is_daemon() && before->unschedulable != after->unschedulable))
    changed();
}

void Disruptor::changed() {
  rounds_.add_at("", pending_move_ ? pending_move_->due : std::max(next_round_, context_.now() + 1s));
}

void Disruptor::round() {
  const Time now = context_.now();
  if (context_.stopping) return;
  if (now < (pending_move_ ? pending_move_->due : next_round_)) {
    changed();
    return;
  }
  next_round_ = now + kRoundPause;
  std::erase_if(spared_, [now](const auto& entry) { return entry.second <= now; });
  for (const auto& [id, until] : spared_) rounds_.add_at("", until);
  // No listener hears when a nomination is withdrawn, as it is once its pods no longer need it.
  if (!deps_.nominations.by_host().empty()) changed();
  deps_.successors.check();
  // A budget comes free, and a workload is taken to have shrunk, by time alone.
  const auto is_going = [](const NodeClaimPtr& claim) { return claim->meta.deleted.has_value(); };
  if (deps_.successors.is_waiting() || std::ranges::any_of(context_.cache.node_claims.all(), is_going))
    rounds_.add("", 1min);

  Decision::Restraints restraints{.waiting_daemons = waiting_daemons_.by_host()};
  if (waiting_daemons_.expects_more()) changed();
  for (const auto& [id, until] : spared_) restraints.spared.insert(id);
  for (const auto& [pool, setback] : setbacks_) {
    if (now < setback.until + kLongestMoveBackOff) restraints.cautious.insert(pool);
    if (now >= setback.until) continue;
    restraints.paused[pool] =
        concat("moves in NodePool ", pool, " are paused after one failed: ", setback.cause);
    rounds_.add_at("", setback.until);
  }
  const bool may_consolidate = pending_move_ || schedule_.may_have_work();
  const bool grows = is_growing();
  if (has_outdated_claims() || context_.settings.reports || may_consolidate ||
      !restraints.waiting_daemons.empty() || now >= next_steering())
    decide(std::move(restraints), may_consolidate, grows);
  if (next_steering() != Time::max()) rounds_.add_at("", next_steering());
  if (pacing_.period > 0s) rounds_.add("", pacing_.period);
  if (const auto time = schedule_.next_look()) rounds_.add_at("", *time);
}

bool Disruptor::has_outdated_claims() {
  std::set<std::string> pools;
  std::optional<Time> next;
  for (const NodeClaimPtr& claim : context_.cache.node_claims.all()) {
    if (claim->meta.deleted) continue;
    if (is_outdated(*claim, context_)) pools.insert(claim->pool());
    if (const auto time = renewal_time(*claim); time > context_.now())
      next = std::min(*time, next.value_or(*time));
  }
  // A timer cannot be cancelled, so distant ones would pile up.
  if (next) rounds_.add_at("", std::min(*next, context_.now() + 1h));
  std::erase_if(desired_taints_.rolling, [&](const std::string& pool) { return !pools.contains(pool); });
  return !pools.empty();
}

bool Disruptor::is_growing() {
  const auto is_provisioning = [&](const auto& entry) {
    return !deps_.nominations.pinned.contains(entry.first);
  };
  if (std::ranges::none_of(deps_.nominations.by_host(), is_provisioning)) {
    growing_since_.reset();
  } else if (!growing_since_) {
    growing_since_ = context_.now();
  }
  return growing_since_ && context_.now() < *growing_since_ + pacing_.longest_wait_for_landing;
}

void Disruptor::decide(Decision::Restraints restraints, bool may_consolidate, bool is_growing) {
  Decision decision(deps_, std::move(restraints), overruns_);
  if (context_.settings.reports) decision.report_gauges();
  if (context_.settings.reports && context_.now() >= next_bound_) {
    next_bound_ = context_.now() + kBoundPause;
    decision.report_bound();
  } else if (context_.settings.reports) {
    rounds_.add_at("", next_bound_);
  }
  if (decision.depends_on_time()) rounds_.add("", 1min);

  if (const auto pending_move = std::exchange(pending_move_, std::nullopt)) {
    if (const auto move = decision.confirm(pending_move->hosts, pending_move->plan)) {
      start(decision, *move);
    } else {
      for (const std::string& id : pending_move->hosts)
        context_.events.tell(context_.host(id), "ConsolidationRejected",
                             "The cluster changed before the move was made");
    }
    changed();
  } else if (const auto replacement = decision.replace_outdated()) {
    start(decision, *replacement);
  } else if (const auto move = may_consolidate || context_.settings.reports
                                   ? decision.consolidate(schedule_, is_growing)
                                   : std::nullopt) {
    pending_move_ = {.due = context_.now() + kValidation, .plan = move->plan};
    for (const NodeIndex node : move->removed)
      pending_move_->hosts.insert(decision.snapshot().hosts[node].id());
    changed();
  }
  if (context_.now() >= next_steering()) steering_->follow(decision.emptying_order());
}

void Disruptor::start(const Decision& decision, const disruption::Move& move) {
  const Snapshot& snapshot = decision.snapshot();
  std::vector<std::string> nodes;
  std::vector<std::string> types;
  nodes.reserve(move.removed.size());
  types.reserve(move.plan.new_nodes.size());
  for (const NodeIndex node : move.removed) nodes.push_back(snapshot.problem.nodes[node].name);
  for (const NewNode& node : move.plan.new_nodes)
    types.push_back(node.launch->labels.get(label::kInstanceType));
  const bool dry_run = context_.settings.dry_run;
  const std::vector<std::string> reasons = decision.reasons_of(move);
  context_.telemetry.info(loop::kDisruption, dry_run ? "would disrupt node(s)" : "disrupting node(s)",
                          {{"reason", reasons.front()},
                           {"decision", types.empty() ? "delete" : "replace"},
                           {"disrupted-node-count", std::ssize(nodes)},
                           {"replacement-node-count", std::ssize(types)},
                           {"pod-count", std::ssize(move.plan.placement_order)},
                           {"savings", move.saving},
                           {"disrupted-nodes", join(nodes, ", ")},
                           {"replacement-nodes", join(types, ", ")}});
  if (dry_run) {
    next_round_ = context_.now() + 5min;  // It would only say the same again.
    return;
  }
  const Command& command = commands_.emplace_back(deps_, desired_taints_, snapshot, move, reasons);
  if (move.reason == DisruptionReason::kDrifted && context_.settings.safeguards.renews_nodes) {
    for (const std::string& pool : command.pools()) {
      desired_taints_.rolling.insert(pool);
      for (const NodeClaimPtr& claim : context_.node_claims_of(pool)) taints_->check(claim->meta.name);
    }
  }
  // kube-scheduler would pass over the nodes that the pods are meant for.
  for (const ExistingNodeUse& use : move.plan.existing_nodes) {
    if (context_.settings.placement == PodPlacement::kScheduler)
      steering_->open(snapshot.hosts[use.node].id());
  }
  context_.telemetry.count("karpenter_voluntary_disruption_decisions_total", command.labels());
  context_.telemetry.observe("karpenter_voluntary_disruption_decision_evaluation_duration_seconds",
                             {command.labels().begin() + 1, command.labels().end()}, move.plan.solve_seconds);
  for (const NodeIndex node : move.removed) {
    if (move.reason != DisruptionReason::kUnderutilized) continue;
    context_.events.tell(snapshot.hosts[node], "ConsolidationCandidate",
                         concat("With ", nodes.size() - 1, " more, it gives way to ",
                                types.empty() ? "room on other nodes" : join(types, ", ")));
  }
  next_round_ = context_.now() + 1s;
  ticks_.add("");
}

void Disruptor::advance() {
  deps_.successors.check();
  for (auto command = commands_.begin(); command != commands_.end();) {
    const Command::CommandStatus result = command->advance();
    for (const std::string& id : command->tainted()) taints_->check(id);
    if (result == Command::CommandStatus::kUnderWay) {
      ++command;
      continue;
    }
    finish(*command, result);
    command = commands_.erase(command);
  }
  if (!commands_.empty()) ticks_.add("", 1s);
}

void Disruptor::finish(Command& command, Command::CommandStatus result) {
  if (const PodPtr pod = result == Command::CommandStatus::kFailed ? command.placeless_pod() : nullptr)
    deps_.nominations.note_overrun(*pod);
  for (const auto& spec : deps_.nominations.take_overruns()) {
    if (command.reason() == DisruptionReason::kUnderutilized)
      overruns_.note(spec, !command.replacements().empty());
  }
  if (result == Command::CommandStatus::kDone) {
    context_.telemetry.add("nodesmith_hourly_savings_total", {command.labels().at(1)},
                           std::max(0.0, command.saving()));
    for (const std::string& pool : command.pools()) {
      if (command.moves_pods()) setbacks_.erase(pool);
    }
    for (const std::string& id : command.replacements()) spared_[id] = context_.now() + pacing_.grace;
    return;
  }
  context_.telemetry.error(loop::kDisruption, "rolling back a disruption", {{"error", command.failure()}});
  context_.telemetry.count("karpenter_voluntary_disruption_queue_failures_total", command.labels());
  for (const std::string& id : command.tainted())
    context_.events.tell(context_.host(id), "DisruptionRolledBack", "The node stays: " + command.failure());
  for (const std::string& pool : command.pools()) {
    Setback& setback = setbacks_[pool];
    setback.until = context_.now() + back_off(++setback.count, 30s, kLongestMoveBackOff);
    setback.cause = command.failure();
  }
  deps_.replan();
}

void Disruptor::stop() {
  commands_.clear();
  desired_taints_.rolling.clear();
  desired_taints_.emptying.clear();
  for (const NodeClaimPtr& claim : context_.cache.node_claims.all()) {
    if (taints_) taints_->check(claim->meta.name);
  }
}

}  // namespace nodesmith::controller
