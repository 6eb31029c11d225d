#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "simulation/history.hpp"
#include "simulation/simulation.hpp"

namespace nodesmith::simulation {

// Follows a simulation from its start, and adds up what it costs and how its pods fare.
class Meter {
 public:
  Meter(Simulation& simulation, Duration sample);
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;

  void on_machine(const SimulatedCloud::SimulatedMachine* before,
                  const SimulatedCloud::SimulatedMachine* after);
  [[nodiscard]] Observation observe() const;
  // Up to now. Nothing may happen in the simulation afterwards.
  [[nodiscard]] History finish();

 private:
  // Either how much there is now, or that summed over milliseconds.
  struct Amounts {
    double price = 0;
    double nodes = 0;
    double pods = 0;
    double pending = 0;
    double cpu = 0;
    double memory = 0;
    double used_cpu = 0;
    double used_memory = 0;

    void add(const Amounts& other, double times);
    [[nodiscard]] Levels means_over(Duration span) const;
  };
  struct WorkloadUse {
    double* account = nullptr;
    double share = 0;
    double since = 0;  // What the machine had cost when the pod came.
    Amounts use;
  };
  struct Bill {
    double price = 0;
    double spent = 0;  // Until `priced`.
    Time priced;
    std::map<std::string, WorkloadUse> workloads;  // By the pod's uid.
  };

  void advance();
  void close_sample();
  void on_pod(const PodRecord* before, const PodRecord* after);
  void move_in(const PodRecord& pod);
  void move_out(const PodRecord& pod);
  void charge(const Bill& bill, const WorkloadUse& workload);
  [[nodiscard]] double spent_on(const Bill& bill) const;
  [[nodiscard]] Bill* bill_of(const std::string& node_name);

  Simulation& simulation_;
  Duration sample_;
  Time metered_until_;
  Time sample_began_;
  Amounts now_;
  Amounts of_sample_;
  Amounts of_all_;
  std::int64_t evictions_before_sample_ = 0;
  std::map<std::string, Bill> bills_;                    // By provider id.
  std::unordered_map<std::string, Time> waiting_since_;  // By the pod's uid.
  std::vector<double> waits_;                            // Seconds.
  History history_;
};

}  // namespace nodesmith::simulation
