#include "controller/disruption/search_schedule.hpp"

#include <algorithm>

#include "controller/state/pods.hpp"
#include "model/cost_share.hpp"

namespace nodesmith::controller {
namespace {

using namespace std::chrono_literals;

constexpr double kShareWorthALook = 0.005;  // New idle room, of all the nodes' capacity.
constexpr Duration kLongestBetweenSearches = 10min;

double weight_of(const Resources& resources) { return Size::of(resources).weight(); }

}  // namespace

SearchSchedule::SearchSchedule(Context& context, const Pacing& pacing)
    : context_(context), pacing_(pacing), last_change_(context.now()) {
  const Cache& cache = context.cache;
  for (const PodPtr& pod : cache.pods.all()) count(*pod, 1);
  cache.pods.on_change([this](const PodRecord* before, const PodRecord* after) { on_pod(before, after); });
  cache.nodes.on_change([this](const NodeRecord* before, const NodeRecord* after) {
    if (after == nullptr) idle_then_.erase(before->meta.name);
    if (before == nullptr || after == nullptr || before->taints != after->taints ||
        before->cordoned != after->cordoned || before->meta.labels != after->meta.labels)
      last_change_ = context_.now();
  });
  cache.on_other_change([this](Kind kind) {
    last_change_ = context_.now();
    if (kind == Kind::kCapacityBuffer || kind == Kind::kDaemonSet) start_afresh();
  });
}

void SearchSchedule::on_pod(const PodRecord* before, const PodRecord* after) {
  const auto counts = [](const PodRecord* pod) { return pod != nullptr && is_reschedulable(*pod); };
  if (counts(before) == counts(after) &&
      (!counts(after) ||
       (before->spec == after->spec && before->eviction.deletion_cost == after->eviction.deletion_cost)))
    return;
  if (before != nullptr) count(*before, -1);
  if (after != nullptr) count(*after, 1);
  last_change_ = context_.now();
}

void SearchSchedule::count(const PodRecord& pod, int times) {
  if (!is_reschedulable(pod)) return;
  Use& use = use_[pod.node];
  use.weight += times * weight_of(context_.shapes.of(pod)->shape.requests);
  use.pods +=
      eviction_cost(pod.eviction, pod.spec->pod.priority.value_or(0)) > 0 && !pod.meta.deleted ? times : 0;
  if (use.pods == 0 && use.weight < 1e-6) use_.erase(pod.node);
}

SearchSchedule::Use SearchSchedule::use_of(const NodeRecord& node) const {
  const Use* use = find_in(use_, node.meta.name);
  return use != nullptr ? *use : Use();
}

double SearchSchedule::idle_on(const NodeRecord& node) const {
  return weight_of(node.allocatable) - use_of(node).weight;
}

Time SearchSchedule::next_review() const {
  const Duration calm_for = last_search_ - last_change_;
  if (calm_for < 0s || calm_for >= pacing_.last_review) return Time::max();
  return last_search_ + std::max<Duration>(calm_for, kLongestBetweenSearches);
}

SearchSchedule::Depth SearchSchedule::search_among(std::span<const Host> candidates) const {
  if (candidates.empty()) return Depth::kNone;
  if (searches_in_full_ || (pacing_.period > 0s && context_.now() >= last_search_ + pacing_.period))
    return Depth::kFull;
  const auto is_new = [&](const Host& host) { return !searched_.contains(host.node->meta.name); };
  const bool is_stale = last_change_ >= last_search_ || std::ranges::any_of(candidates, is_new);
  const Time now = context_.now();
  if (!is_stale && was_full_ && now < next_review()) return Depth::kNone;
  if (now >= last_change_ + pacing_.calm) return Depth::kFull;
  if (!is_stale) return Depth::kNone;

  double all = 0;
  double freed = 0;
  for (const NodePtr& node : context_.cache.nodes.all()) all += weight_of(node->allocatable);
  for (const Host& host : candidates) {
    const double* then = find_in(idle_then_, host.node->meta.name);
    freed += idle_on(*host.node) - (then != nullptr ? *then : 0);
  }
  return freed >= kShareWorthALook * all || now >= last_search_ + kLongestBetweenSearches ? Depth::kQuick
                                                                                          : Depth::kNone;
}

void SearchSchedule::note_search(std::span<const Host> candidates, Depth search, bool found_move) {
  searches_in_full_ = found_move && search == Depth::kFull;
  if (found_move) return;
  last_search_ = context_.now();
  was_full_ = search == Depth::kFull;
  searched_.clear();
  for (const Host& host : candidates) {
    searched_.insert(host.node->meta.name);
    idle_then_[host.node->meta.name] = idle_on(*host.node);
  }
}

bool SearchSchedule::may_have_work() const {
  std::vector<Host> consolidatable;
  for (const NodeClaimPtr& claim : context_.cache.node_claims.all()) {
    const Conditions& conditions = claim->status.conditions;
    if (claim->meta.deleted) continue;
    if (conditions.is_true(condition::kDrifted)) return true;
    const NodePtr node =
        conditions.is_true(condition::kConsolidatable) ? context_.cache.node_of(*claim) : nullptr;
    if (!node) continue;
    if (use_of(*node).pods == 0) return true;
    consolidatable.push_back({claim, node});
  }
  return search_among(consolidatable) != Depth::kNone;
}

std::optional<Time> SearchSchedule::next_look() const {
  std::optional<Time> next;
  for (const Time time : {last_change_ + pacing_.calm, last_search_ + kLongestBetweenSearches,
                          last_search_ + pacing_.period, next_review()}) {
    if (time > context_.now() && time != Time::max()) next = std::min(time, next.value_or(time));
  }
  return next;
}

}  // namespace nodesmith::controller
