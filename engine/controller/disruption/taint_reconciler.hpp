#pragma once

#include <string>

#include "cluster/work_queue.hpp"
#include "controller/state/nominations.hpp"

namespace nodesmith::controller {

// Keeps the taints, labels, annotations and conditions of a disruption on just the hosts that it is at work
// on. So a command that fails, or whose process ends, is rolled back.
class TaintReconciler {
 public:
  TaintReconciler(Context& context, const Nominations& nominations);

  void check(const std::string& claim_name) { queue_.add(claim_name); }

 private:
  void reconcile(const std::string& claim_name);
  [[nodiscard]] NodeRecord desired_node(const Host& host, const Nominations::Tainting* tainting) const;

  Context& context_;
  const Nominations& nominations_;
  WorkQueue queue_;
};

}  // namespace nodesmith::controller
