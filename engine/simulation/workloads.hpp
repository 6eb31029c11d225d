#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "simulation/api_server.hpp"
#include "simulation/chance.hpp"
#include "world/work_queue.hpp"

namespace nodesmith::simulation {

// The controllers of replicated workloads and of PodDisruptionBudgets. A key is `namespace/name`.
class Workloads {
 public:
  Workloads(ApiServer& server, Clock& clock, Chance& chance);

  // A Deployment, StatefulSet, ReplicaSet or Job. A changed template is rolled out a quarter at a time.
  void apply(Field object);
  // Likewise. `pod` has the spec and the eviction terms of each replica, and may have the name of the first.
  void apply(const std::string& key, PodRecord pod, std::int64_t replicas);
  // Each of these throws std::out_of_range if there is no such workload.
  void scale(const std::string& key, std::int64_t replicas);
  void remove(const std::string& key);
  // Creates a replica that may differ from the template, as its successors then do.
  void adopt(const std::string& key, PodRecord pod);

  [[nodiscard]] std::shared_ptr<const PodSpec> share(PodSpec spec) { return specs_.share(std::move(spec)); }
  [[nodiscard]] PodSpecs& specs() { return specs_; }

 private:
  struct Replicated {
    PodRecord pod;
    std::int64_t replicas = 0;
    std::int64_t made = 0;
    bool removed = false;
    std::map<std::string, const PodRecord*> pods;        // As the server has them now.
    std::set<std::string> outdated;                      // Those of an earlier template.
    std::vector<std::shared_ptr<const PodSpec>> legacy;  // Of pods that are gone, for their successors.
    std::set<std::string> budgets;                       // Those that select it.
  };
  using Entry = std::pair<const std::string, Replicated>;

  void on_pod(const PodRecord* before, const PodRecord* after);
  void on_budget(const PodBudgetRecord* before, const PodBudgetRecord* after);
  void reconcile(const std::string& key);
  void trim(std::vector<const PodRecord*>& pods, std::int64_t wanted);
  void make_replica(const std::string& key, Replicated& workload);
  void pin_volumes(const std::string& pod_key);
  [[nodiscard]] int allowed_by(const PodBudgetRecord& record) const;
  [[nodiscard]] std::string guard(const PodRecord& pod) const;
  void update_budget(const std::string& key);

  ApiServer& server_;
  Clock& clock_;
  Chance& chance_;
  PodSpecs specs_;
  std::map<std::string, Replicated> workloads_;
  std::unordered_map<std::string, Entry*> owners_;        // By pod.
  std::map<std::string, std::set<std::string>> covered_;  // The workloads of each budget.
  WorkQueue queue_;
  WorkQueue budgets_;
  WorkQueue volumes_;
};

}  // namespace nodesmith::simulation
