#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "cluster/work_queue.hpp"
#include "simulation/component.hpp"

namespace nodesmith::simulation {

// The controllers of replicated workloads and of PodDisruptionBudgets. A key is `namespace/name`.
class Workloads : Component {
 public:
  explicit Workloads(const Component& shared);

  // Binding copies the node's zone and region to the pod's labels, as from Kubernetes 1.35 on.
  bool labels_bound_pods = false;
  // A Deployment's ReplicaSet is named after a hash of the template, and owns only pods with that label.
  bool hashes_templates = false;

  // Creates or changes a Deployment, StatefulSet, ReplicaSet or Job. A changed template is rolled out a
  // quarter at a time, and that of a StatefulSet pod by pod.
  void apply(Field object);
  // The same from a record, which each replica copies. If it has a name, the first replica gets that.
  void apply(const std::string& key, PodRecord pod, std::int64_t replicas);
  // Each of these throws std::out_of_range if there is no such workload.
  void scale(const std::string& key, std::int64_t replicas);
  void remove(const std::string& key);
  // For a workload of numbered gangs. New replicas then fill the lowest gang, and the highest goes first.
  void set_gang_size(const std::string& key, std::int64_t pods) { workloads_.at(key).gang_size = pods; }
  [[nodiscard]] std::int64_t replicas_of(const std::string& key) const { return workloads_.at(key).replicas; }
  // Adds a pod that runs already to the workload. If it differs from the template, so will the pods that
  // replace it.
  void adopt(const std::string& key, PodRecord pod);
  [[nodiscard]] std::string owner_of(const PodRecord& pod) const;  // Its workload's key, if it has one.
  // A Job's pod succeeds, and is not made again.
  void complete(const std::string& pod_key);

  [[nodiscard]] std::shared_ptr<const PodSpec> share(PodSpec spec) { return specs_.share(std::move(spec)); }
  [[nodiscard]] PodSpecs& specs() { return specs_; }

 private:
  // A StatefulSet's pod, which keeps its name and its volumes whenever it is made again.
  struct OrdinalPod {
    std::string name;
    std::shared_ptr<const PodSpec> spec;  // Null: it follows the template.
  };
  struct Replicated {
    PodRecord pod;
    std::int64_t replicas = 0;
    std::int64_t made = 0;
    std::int64_t gang_size = 0;
    bool removed = false;
    std::map<std::string, const PodRecord*> pods;        // As the server has them now.
    std::set<std::string> outdated;                      // Those of an earlier template.
    std::vector<std::shared_ptr<const PodSpec>> legacy;  // Of pods that are gone, for their successors.
    std::set<std::string> budgets;                       // Those that select it.
    // The rest is of a StatefulSet.
    std::map<std::int64_t, OrdinalPod> members;                 // By ordinal.
    std::map<std::string, std::string> volume_claim_templates;  // The JSON of each one's spec, by name.
    bool ordered = false;       // A pod is made once those before it are Ready.
    bool labels_names = false;  // Each pod has its name as a label.

    [[nodiscard]] bool has_members() const;
  };
  using Entry = std::pair<const std::string, Replicated>;

  void on_pod(const PodRecord* before, const PodRecord* after);
  void on_budget(const PdbRecord* before, const PdbRecord* after);
  void reconcile(const std::string& key);
  void reconcile_members(const std::string& key, Replicated& workload);
  void make_member(const std::string& key, const Replicated& workload, const OrdinalPod& member);
  [[nodiscard]] std::shared_ptr<const PodSpec> before_binding(const std::shared_ptr<const PodSpec>& spec);
  void relabel(PodRecord& pod, const Labels& before, const Labels& after);
  void release_and_adopt(const Replicated& workload);
  void label_bound_pod(PodRecord& pod);
  void trim(std::vector<const PodRecord*>& pods, std::int64_t wanted);
  void join_gang(PodRecord& pod, const Replicated& workload);
  void make_replica(const std::string& key, Replicated& workload);
  void pin_volumes(const std::string& pod_key);
  [[nodiscard]] PodDisruptionBudget with_status(const PdbRecord& record) const;
  [[nodiscard]] std::string eviction_blocker(const PodRecord& pod) const;
  void update_budget(const std::string& key);

  PodSpecs specs_;
  std::map<std::string, Replicated> workloads_;
  std::unordered_map<std::string, Entry*> owners_;        // By pod.
  std::map<std::string, std::set<std::string>> covered_;  // The workloads of each budget.
  WorkQueue queue_;
  WorkQueue budgets_;
  WorkQueue volumes_;
};

}  // namespace nodesmith::simulation
