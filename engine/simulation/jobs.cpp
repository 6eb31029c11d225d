#include "simulation/jobs.hpp"

#include <utility>

namespace nodesmith::simulation {

Jobs::Jobs(Simulation& simulation) : simulation_(simulation) {
  simulation.state().pods.on_change(
      [this](const PodRecord* before, const PodRecord* after) { on_pod(before, after); });
}

void Jobs::add(const std::string& key, std::string name, Duration run_time, bool resumes) {
  by_key_[key] = records_.size();
  records_.push_back({std::move(name), seconds(), in_seconds(run_time)});
  progress_.push_back({key, run_time, resumes});
  last_change_ = simulation_.clock.now();
}

bool Jobs::are_under_way_since(Time time) const {
  return completed_ < std::ssize(records_) && (!running_.empty() || last_change_ >= time);
}

void Jobs::on_pod(const PodRecord* before, const PodRecord* after) {
  if (records_.empty()) return;
  const auto runs = [](const PodRecord* pod) {
    return pod != nullptr && pod->phase == PodPhase::kRunning && !pod->meta.deleted;
  };
  if (runs(after) && !runs(before)) {
    if (const std::size_t* job = find_in(by_key_, simulation_.workloads.owner_of(*after)))
      start(*after, *job);
  } else if (runs(before) && !runs(after)) {
    if (const auto stopped = running_.extract(before->meta.uid)) interrupt(stopped.mapped());
  }
}

void Jobs::start(const PodRecord& pod, std::size_t job) {
  running_[pod.meta.uid] = job;
  progress_[job].running_since = simulation_.clock.now();
  if (!records_[job].started) records_[job].started = seconds();
  simulation_.clock.after(progress_[job].left, [this, job, uid = pod.meta.uid, pod_key = pod.meta.key()] {
    if (running_.erase(uid) == 0) return;
    records_[job].completed = seconds();
    ++completed_;
    last_change_ = simulation_.clock.now();
    simulation_.workloads.complete(pod_key);
    simulation_.workloads.remove(progress_[job].key);
  });
}

void Jobs::interrupt(std::size_t job) {
  last_change_ = simulation_.clock.now();
  const Duration ran = last_change_ - progress_[job].running_since;
  ++records_[job].evictions;
  if (progress_[job].resumes) {
    progress_[job].left -= ran;
  } else {
    records_[job].lost_seconds += in_seconds(ran);
  }
}

}  // namespace nodesmith::simulation
