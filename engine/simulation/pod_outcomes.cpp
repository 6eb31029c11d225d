#include "simulation/pod_outcomes.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "model/cost_share.hpp"

namespace nodesmith::simulation {
namespace {

// For batching, a launch, the holding taint and kube-scheduler's back-off.
constexpr Duration kStartMargin = std::chrono::minutes(2);
// A pod may lose the node that was launched for it to another, but not so many times in a row.
constexpr int kMostStarts = 5;
// That of about 10m of CPU, so that pods with no requests are work too.
constexpr double kLeastWeight = 0.01;

bool is_wanted(const PodRecord* pod) { return pod != nullptr && !pod->meta.deleted && !pod->is_finished(); }

std::string node_claim_in(std::string_view message) {
  constexpr std::string_view kPrefix = "nodeclaim/";
  const std::size_t at = message.find(kPrefix);
  if (at == std::string_view::npos) return "";
  message.remove_prefix(at + kPrefix.size());
  return std::string(message.substr(0, message.find_first_of(", ")));
}

}  // namespace

PodOutcomes::PodOutcomes(Simulation& simulation, Duration longest_boot)
    : simulation_(simulation), longest_start_(longest_boot + kStartMargin) {
  simulation.state().pods.on_change(
      [this](const PodRecord* before, const PodRecord* after) { on_pod(before, after); });
}

void PodOutcomes::on_event(const Event& event) {
  constexpr std::string_view kLead = "Failed to schedule pod, ";
  const auto at = pods_.find(event.object.uid);
  if (at == pods_.end() || !at->second.pending) return;
  Tracked& pod = at->second;
  if (event.reason == "FailedScheduling") {
    pod.failure = event.message.substr(event.message.starts_with(kLead) ? kLead.size() : 0);
    pod.nomination.reset();
  } else if (event.reason == "Nominated") {
    pod.nomination = LastNomination{simulation_.clock.now(), node_claim_in(event.message)};
  }
}

void PodOutcomes::on_pod(const PodRecord* before, const PodRecord* after) {
  if (before == nullptr) {
    if (!is_wanted(after) || after->is_daemon()) return;
    const double weight = Size::of(simulation_.shapes.of(*after)->shape).weight();
    pods_[after->meta.uid] = {.name = after->meta.key(),
                              .created = simulation_.clock.now(),
                              .weight = std::max(weight, kLeastWeight),
                              .pending = after->node.empty(),
                              .is_job = is_job && is_job(*after)};
    return;
  }
  const auto at = pods_.find(before->meta.uid);
  if (at == pods_.end()) return;
  if (!is_wanted(after)) {
    close(at->second, /*departed=*/true);
    pods_.erase(at);
  } else if (at->second.pending && !after->node.empty()) {
    on_bound(at->second);
  }
}

void PodOutcomes::on_bound(Tracked& pod) {
  pod.pending = false;
  if (pod.is_job || (pod.failure.empty() && !is_passed_over(pod))) return;
  const Time until = has_node_coming(pod) ? pod.nomination->time : simulation_.clock.now();
  lost_ += pod.weight * in_seconds(until - pod.created);
}

void PodOutcomes::close(const Tracked& pod, bool departed) {
  const Time now = simulation_.clock.now();
  const double work = pod.weight * in_seconds(now - pod.created);
  demanded_ += work;
  if (!pod.pending) return;
  if (has_node_coming(pod)) {
    if (!pod.failure.empty()) lost_ += pod.weight * in_seconds(pod.nomination->time - pod.created);
  } else if (!pod.failure.empty() || is_overdue(pod)) {
    lost_ += work;
    unschedulable_.push_back(
        {pod.name, pod.failure.empty() ? "no node took it, and none was launched for it" : pod.failure,
         departed ? std::optional(in_seconds(now - Simulation::kStart)) : std::nullopt});
  }
}

// The controller finds it a node each time, but a policy's scheduler never puts it there.
bool PodOutcomes::is_passed_over(const Tracked& pod) const {
  return simulation_.scheduler.custom_plan && pod.failure.empty() &&
         simulation_.clock.now() - pod.created > kMostStarts * longest_start_;
}

// In a shortage, a pod is nominated again and again for NodeClaims whose launch then fails.
bool PodOutcomes::has_node_coming(const Tracked& pod) const {
  if (is_passed_over(pod)) return false;
  if (!pod.nomination || simulation_.clock.now() - pod.nomination->time > longest_start_) return false;
  if (pod.nomination->node_claim.empty()) return true;
  const NodeClaimPtr claim = simulation_.state().node_claims.find(pod.nomination->node_claim);
  return claim && !claim->meta.deleted && !claim->status.provider_id.empty();
}

// For a pod on which the controller is silent, such as one that rules out every NodePool. Not every pod gets
// the event of its nomination, so any recent launch may be for this one.
bool PodOutcomes::is_overdue(const Tracked& pod) const {
  const Time now = simulation_.clock.now();
  return now - std::max(pod.created, last_launch_) > longest_start_ ||
         now - pod.created > kMostStarts * longest_start_;
}

void PodOutcomes::finish(History& history) {
  for (const auto& [uid, pod] : pods_) close(pod, /*departed=*/false);
  std::ranges::sort(unschedulable_, {},
                    [](const History::Unschedulable& entry) { return std::tie(entry.pod, entry.departed); });
  history.unschedulable = std::move(unschedulable_);
  history.served_share = demanded_ > 0 ? std::max(0.0, 1 - (lost_ / demanded_)) : 1;
}

}  // namespace nodesmith::simulation
