#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cluster/work_queue.hpp"
#include "controller/state/context.hpp"

namespace nodesmith::controller {

// Deletes the claim of a node that has been unhealthy for too long, whatever its pods say, unless many are
// unhealthy at once.
class Repair {
 public:
  explicit Repair(Context& context);

 private:
  // When the node's time is up, if a policy matches it.
  [[nodiscard]] std::optional<Time> due_of(const NodeRecord& node) const;
  [[nodiscard]] bool are_many_unhealthy(const std::string& pool) const;
  void reconcile(const std::string& node_name);

  Context& context_;
  std::vector<RepairPolicy> policies_;
  WorkQueue queue_;
};

}  // namespace nodesmith::controller
