#pragma once

#include <functional>
#include <list>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "controller/scene.hpp"
#include "controller/view.hpp"

namespace nodesmith::testing {

// Checks the promises of docs/controller.md at every change to a scene. It shares no code with the controller
// or the solver.
//
// A request takes time, and so does news of the cluster. The judge does not allow for that by a margin. It
// keeps what the controller knew when it sent each request, and adds the effects of all the controller's own
// requests. What is wrong in the real cluster is the controller's doing if it is wrong there too.
class Judge {
 public:
  explicit Judge(Scene& scene);
  Judge(const Judge&) = delete;
  Judge& operator=(const Judge&) = delete;

  std::vector<std::string> breaches;  // Each with its time, and the number of its promise if it has one.
  int evictions = 0;

  // Someone else is ending this machine, so its pods cannot wait.
  void note_forced(const std::string& provider_id);
  void note_restart();
  void require(bool holds, std::string_view breach);

 private:
  // An evicted pod, until its workload is as well as it was.
  struct Absence {
    PodPtr pod;
    std::string pool;
    Time since;
    View known;
    bool had_place = true;
    bool has_outgrown_its_place =
        false;  // Its successor is larger, and would have had a place if it were not.
    bool is_stranded = false;
    bool is_within_budget = true;  // Expiry and a deleted pool are not.
    std::string successor;         // A uid.
    bool is_made_up = false;
    bool is_surplus = false;  // Its workload has had all its replicas without it.
  };

  [[nodiscard]] View with_own_effects(View known) const;
  [[nodiscard]] bool has_place_by_our_doing(const PodRecord& successor, const Absence& absence) const;
  // Whether the test holds of the real cluster, or else of what the controller could know.
  [[nodiscard]] bool holds_for(const PodRecord& pod, const std::function<bool(const View&)>& test) const;
  [[nodiscard]] bool is_by_choice(const PodRecord& pod) const;
  [[nodiscard]] bool is_absent(const Absence& absence) const;
  [[nodiscard]] bool is_resized(const PodRecord& successor, const Absence& absence) const;
  [[nodiscard]] int budget_of(const std::string& pool);

  void on_pod(const PodRecord* before, const PodRecord* after);
  void on_node(const NodeRecord* before, const NodeRecord* after);
  void on_eviction(const PodRecord& pod);
  void check_last_replica(const PodRecord& pod);
  [[nodiscard]] bool check_place(const PodRecord& pod, const Host& host);
  void check_eviction_rate(const Host& host);
  void check_deletion(const PodRecord& pod);
  void check_bind(const PodRecord& pod);
  void check_preemption(const PodRecord& preemptor, const PodRecord& victim);
  void check_termination(const simulation::SimulatedCloud::SimulatedMachine& instance);
  void check_launch(const simulation::SimulatedCloud::SimulatedMachine& instance);
  void check_waits();

  Scene& scene_;
  const Cache& state_;
  std::map<std::string, View>
      known_;  // By the uid of a request's pod. None if a watch was known to be broken.
  std::map<std::string, View> known_at_bind_;  // By node, for the latest.
  std::set<std::string> ended_;                // Uids of the pods that the controller has evicted or deleted,
  std::set<std::string> bound_;                // of those that it has bound,
  std::set<std::string> successors_;           // and of those that replace the first.
  std::set<std::string> latecomers_;           // Uids of the pods that were bound to a deleted node.
  std::set<std::string> forced_;               // Provider ids.
  std::set<std::string> drained_;   // Nodes that have had an eviction since they were last tainted.
  std::set<std::string> launched_;  // Uids of claims.
  std::list<Absence> absences_;
  std::map<std::string, int> most_nodes_;      // By pool.
  std::map<std::string, Time> last_progress_;  // By pool: of its moves.
  Time last_foreign_change_;
};

}  // namespace nodesmith::testing
