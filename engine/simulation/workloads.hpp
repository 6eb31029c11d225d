#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "simulation/api_server.hpp"
#include "simulation/chance.hpp"
#include "world/work_queue.hpp"

namespace nodesmith::simulation {

// The controllers of replicated workloads and of PodDisruptionBudgets.
class Workloads {
 public:
  Workloads(ApiServer& server, Clock& clock, Chance& chance);

  // A Deployment, StatefulSet, ReplicaSet or Job. A changed template is rolled out a quarter at a time.
  void apply(Field object);
  // Likewise. `pod` has the spec and the eviction terms of each replica.
  void apply(const std::string& key, PodRecord pod, std::int64_t replicas);
  // `key` is `namespace/name`. Throws std::out_of_range if there is no such workload.
  void scale(const std::string& key, std::int64_t replicas);

  [[nodiscard]] std::shared_ptr<const PodSpec> share(PodSpec spec) { return specs_.share(std::move(spec)); }
  [[nodiscard]] PodSpecs& specs() { return specs_; }

 private:
  struct Replicated {
    PodRecord pod;
    std::int64_t replicas = 0;
    std::int64_t made = 0;
    std::set<std::string> pods;  // Keys.
  };

  void reconcile(const std::string& key);
  [[nodiscard]] int allowed_by(const PodBudget& budget) const;
  [[nodiscard]] std::string guard(const PodRecord& pod) const;
  void update_budgets();

  ApiServer& server_;
  Chance& chance_;
  PodSpecs specs_;
  std::map<std::string, Replicated> workloads_;
  WorkQueue queue_;
  WorkQueue budgets_;
};

}  // namespace nodesmith::simulation
