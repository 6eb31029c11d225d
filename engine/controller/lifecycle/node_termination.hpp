#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cluster/work_queue.hpp"
#include "controller/disruption/drain.hpp"

namespace nodesmith::controller {

// For a deleted Node: drains it, waits for its volumes, ends its machine, and lets it go. Where the deletion
// was our choice or could be foreseen, a Drain moves the pods. Otherwise they are evicted at once.
class NodeTermination {
 public:
  explicit NodeTermination(Dependencies& deps);

 private:
  struct Termination {
    Time first_seen;
    std::optional<Time> drain_began;
    // Uids, as in Drain::SourceNode. They are taken again for a last round, whose pods are not waited for.
    std::set<std::string> first_pods;
    bool is_last_round = false;
    bool is_drained = false;
    bool machine_is_ending = false;
    bool machine_is_gone = false;
    Time next_call;  // To the provider.
  };

  void reconcile(const std::string& name);
  void advance_drains();
  [[nodiscard]] bool is_cause_unclear(const Host& host, const Termination& progress);
  [[nodiscard]] std::vector<PodPtr> pods_to_drain(const Host& host, Termination& progress) const;
  // Each returns whether its step is complete.
  bool drain(const Host& host, Termination& progress, std::optional<Time> deadline);
  bool volumes_are_detached(const NodeRecord& node);
  void delete_past_blockers(const PodRecord& pod, Time deadline, const std::string& node_name);

  // Each returns whether it made a call.
  bool note(const Host& host, std::string_view type, Truth status, std::string_view reason = {});
  bool ask_if_machine_is_gone(const Host& host, Termination& progress);
  void terminate_machine(const Host& host, Termination& progress);
  void release(const NodeRecord& node);

  Dependencies& deps_;
  Context& context_;
  WorkQueue queue_;
  WorkQueue ticks_;
  std::map<std::string, Drain> drains_;          // By pool.
  std::map<std::string, Termination> progress_;  // By name.
};

}  // namespace nodesmith::controller
