#include "controller/policy/churn.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "manifests/objects/disruption.hpp"
#include "model/cost_share.hpp"

namespace nodesmith::controller {
namespace {

using namespace std::chrono_literals;

constexpr Duration kInterval = 5min;
constexpr Duration kShortestHorizon = 2h;
constexpr Duration kLongestHorizon = 24h;
constexpr int kPartsOfTheLoad = 4;  // A saving is over when one of them has come or gone.
constexpr double kThousandths = 1000;

bool is_load(const PodRecord* pod) {
  return pod != nullptr && !pod->is_leaving() && !pod->is_finished() && !pod->is_daemon() &&
         !pod->eviction.mirror;
}

Time start_of_interval(Time time) { return time - (time.time_since_epoch() % kInterval); }

}  // namespace

Churn::Churn(Context& context) : context_(context) {
  // A new process knows no more of the past than the ages and the marks of the pods.
  std::map<Time, Load> come;
  for (const PodPtr& pod : context.cache.pods.all()) {
    if (!is_load(pod.get())) continue;
    const Load weight = load_of(*pod);
    if (pod->meta.annotations.contains(kOurDeletionCost)) last_scale_down_ = context.now();
    load_ += weight;
    come[start_of_interval(pod->meta.created)] += weight;
  }
  for (const auto& [start, weight] : come) intervals_.push_front({start, weight});
  context.cache.pods.on_change([this](const PodRecord* before, const PodRecord* after) {
    if (is_load(before) == is_load(after) && (!is_load(after) || before->spec == after->spec)) return;
    close_interval();
    if (is_load(before)) count(*before, -1);
    if (is_load(after)) count(*after, 1);
  });
}

Churn::Load Churn::load_of(const PodRecord& pod) const {
  return std::llround(kThousandths * Size::of(context_.shapes.of(pod)->shape).weight());
}

void Churn::count(const PodRecord& pod, int times) {
  if (changes_.empty()) opened_ = context_.now();
  const Load weight = times * load_of(pod);
  load_ += weight;
  changes_[context_.shapes.of(pod)->workload.value_or(Workload())] += weight;
}

void Churn::close_interval() {
  const Time now = context_.now();
  while (!intervals_.empty() && intervals_.back().start < now - kLongestHorizon) intervals_.pop_back();
  if (changes_.empty() || now < opened_ + kInterval) return;
  Interval& interval = intervals_.emplace_front(Interval{opened_});
  for (const auto& [workload, change] : std::exchange(changes_, {})) {
    (change > 0 ? interval.come : interval.gone) += std::abs(change);
    if (change < 0 && (workload.kind == "Deployment" || workload.kind == "ReplicaSet"))
      last_scale_down_ = opened_;
  }
}

Duration Churn::horizon() {
  close_interval();
  Load changed = 0;
  for (const auto& [key, change] : changes_) changed += std::abs(change);
  if (kPartsOfTheLoad * changed > load_) return kShortestHorizon;
  for (const Interval& interval : intervals_) {
    changed += interval.come + interval.gone;
    if (kPartsOfTheLoad * changed > load_)
      return std::max<Duration>(kShortestHorizon, context_.now() - interval.start);
  }
  return kLongestHorizon;
}

double Churn::trend(Duration span) {
  close_interval();
  std::array<Load, 3> thirds{};
  for (const Interval& interval : intervals_) {
    const auto third = static_cast<std::size_t>(
        3 * std::max(Duration::zero(), context_.now() - kInterval - interval.start) / span);
    if (third >= thirds.size()) break;
    thirds.at(third) += interval.come - interval.gone;
  }
  std::ranges::sort(thirds);
  return static_cast<double>(thirds[1]) / kThousandths * 3 * in_seconds(1h) / in_seconds(span);
}

bool Churn::has_doubled_within(Duration span) {
  close_interval();
  Load growth = 0;
  for (const auto& [workload, change] : changes_) growth += change;
  for (const Interval& interval : intervals_) {
    if (interval.start < context_.now() - span) break;
    growth += interval.come - interval.gone;
  }
  return 2 * growth > load_;
}

bool Churn::has_shrunk_within(Duration span) {
  close_interval();
  return last_scale_down_ && context_.now() < *last_scale_down_ + span;
}

}  // namespace nodesmith::controller
