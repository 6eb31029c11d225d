#pragma once

#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "simulation/history.hpp"
#include "simulation/simulation.hpp"

namespace nodesmith::simulation {

// Follows a simulation from its start, and finds the pods that could be given no node and the work that was
// lost that way. A pod whose node is booting is not among them: that node is being paid for.
class PodOutcomes {
 public:
  // `longest_boot` is from a launch until the node takes pods.
  PodOutcomes(Simulation& simulation, Duration longest_boot);
  PodOutcomes(const PodOutcomes&) = delete;
  PodOutcomes& operator=(const PodOutcomes&) = delete;

  // Such a pod loses no work by waiting, since it then runs that much later.
  std::function<bool(const PodRecord&)> is_job;

  void on_event(const Event& event);
  void on_launch() { last_launch_ = simulation_.clock.now(); }
  // Sets `unschedulable` and `served_share`. Nothing may happen in the simulation afterwards.
  void finish(History& history);

 private:
  struct LastNomination {
    Time time;
    std::string node_claim;  // Empty for a node that has none.
  };
  struct Tracked {
    std::string name;
    Time created;
    double weight = 0;
    bool pending = false;
    bool is_job = false;
    std::string failure;                       // Why the controller last found it no node, if it ever did.
    std::optional<LastNomination> nomination;  // Since that failure.
  };

  void on_pod(const PodRecord* before, const PodRecord* after);
  void on_bound(Tracked& pod);
  void close(const Tracked& pod, bool departed);
  [[nodiscard]] bool is_passed_over(const Tracked& pod) const;
  [[nodiscard]] bool has_node_coming(const Tracked& pod) const;
  [[nodiscard]] bool is_overdue(const Tracked& pod) const;

  Simulation& simulation_;
  Duration longest_start_;  // From a nomination until the pod should have its node.
  Time last_launch_;
  std::unordered_map<std::string, Tracked> pods_;  // By uid.
  std::vector<History::Unschedulable> unschedulable_;
  double demanded_ = 0;  // Both are weights times seconds.
  double lost_ = 0;
};

}  // namespace nodesmith::simulation
