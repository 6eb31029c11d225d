#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cluster/work_queue.hpp"
#include "controller/state/context.hpp"

namespace nodesmith::controller {

// Deletes the claim of a node that has been unwell for too long, past every guard, unless many are unwell at
// once.
class Repair {
 public:
  explicit Repair(Context& context);

 private:
  // When the node's time is up, if a policy matches it.
  [[nodiscard]] std::optional<Time> due_of(const NodeRecord& node) const;
  [[nodiscard]] bool is_epidemic(const std::string& pool) const;
  void reconcile(const std::string& node_name);

  Context& context_;
  std::vector<RepairPolicy> policies_;
  WorkQueue queue_;
};

}  // namespace nodesmith::controller
