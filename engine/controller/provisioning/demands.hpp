#pragma once

#include <set>
#include <string>
#include <unordered_map>

#include "controller/state/dependencies.hpp"

namespace nodesmith::controller {

// The pods that need a place, at one moment.
class Demands {
 public:
  explicit Demands(const Dependencies& deps);

  // Whether a pod could use the nomination: now, or once it has been evicted and made again.
  [[nodiscard]] bool wants(const Nomination& nomination) const { return by_key_.contains(nomination.key()); }
  // One that could use it now. May be null.
  [[nodiscard]] const PodRecord* waiting_for(const Nomination& nomination) const;
  [[nodiscard]] bool has_waiting(const NominatedHost* nominated, bool bindable) const;
  // Whether it has a nomination for the successor of an evicted pod that kube-scheduler is to place.
  [[nodiscard]] bool needs_open_node(const NominatedHost* nominated) const;
  [[nodiscard]] bool any_waits() const { return any_waits_; }
  [[nodiscard]] bool is_nominated(const std::string& node_name) const {
    return nominated_.contains(node_name);
  }

 private:
  std::unordered_map<ReplicaKey, PodPtr> by_key_;
  std::set<ReplicaKey> left_to_scheduler_;
  std::set<std::string> nominated_;
  bool any_waits_ = false;
};

}  // namespace nodesmith::controller
