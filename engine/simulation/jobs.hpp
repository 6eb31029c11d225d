#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "simulation/history.hpp"
#include "simulation/simulation.hpp"

namespace nodesmith::simulation {

// Runs the pods that have a run time, and completes each when it has had that.
class Jobs {
 public:
  explicit Jobs(Simulation& simulation);
  Jobs(const Jobs&) = delete;
  Jobs& operator=(const Jobs&) = delete;

  // `key` is that of the workload which is about to make its pod.
  void add(const std::string& key, std::string name, Duration run_time, bool resumes);
  [[nodiscard]] bool has(const PodRecord& pod) const {
    return by_key_.contains(simulation_.workloads.owner_of(pod));
  }

  [[nodiscard]] std::int64_t completed() const { return completed_; }
  // Whether some job is unfinished, and one runs or did so at `time` or later.
  [[nodiscard]] bool are_under_way_since(Time time) const;
  [[nodiscard]] const std::vector<History::Job>& records() const { return records_; }

 private:
  struct Progress {
    std::string key;
    Duration left;
    bool resumes = false;
    Time running_since;
  };

  void on_pod(const PodRecord* before, const PodRecord* after);
  void start(const PodRecord& pod, std::size_t job);
  void interrupt(std::size_t job);
  [[nodiscard]] double seconds() const { return in_seconds(simulation_.clock.now() - Simulation::kStart); }

  Simulation& simulation_;
  std::vector<History::Job> records_;
  std::vector<Progress> progress_;  // Likewise by job.
  std::unordered_map<std::string, std::size_t> by_key_;
  std::unordered_map<std::string, std::size_t> running_;  // By the pod's uid.
  std::int64_t completed_ = 0;
  Time last_change_;
};

}  // namespace nodesmith::simulation
