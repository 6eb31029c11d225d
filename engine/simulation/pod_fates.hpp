#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "simulation/history.hpp"
#include "simulation/simulation.hpp"

namespace nodesmith::simulation {

// Follows a simulation from its start, and notes what becomes of each pod.
class PodFates {
 public:
  explicit PodFates(Simulation& simulation);
  PodFates(const PodFates&) = delete;
  PodFates& operator=(const PodFates&) = delete;

  [[nodiscard]] const std::vector<History::PodFate>& all() const { return fates_; }

 private:
  void on_pod(const PodRecord* before, const PodRecord* after);
  void end(const PodRecord& pod, std::string_view fate);
  [[nodiscard]] double seconds() const { return in_seconds(simulation_.clock.now() - Simulation::kStart); }

  Simulation& simulation_;
  std::vector<History::PodFate> fates_;
  std::unordered_map<std::string, std::size_t> open_;  // By uid.
};

}  // namespace nodesmith::simulation
