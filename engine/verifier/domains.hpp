#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "verifier/audit.hpp"
#include "verifier/possible_nodes.hpp"

namespace nodesmith::verifier {

// The nodes whose pods a spread constraint counts.
struct EligibleNodes {
  std::vector<bool> includes;    // By host.
  std::set<std::string> values;  // Of the topology key, on those nodes.
};

// Finds the domains of required spread constraints. Results live as long as this does.
class SpreadDomains {
 public:
  explicit SpreadDomains(const Audit& audit) : audit_(audit), possible_(audit.problem) {}

  [[nodiscard]] const EligibleNodes& nodes_for(const PodShape& shape, const SpreadConstraint& spread);

  // Whether a dynamic pool could launch a node for the pod in a domain that has no eligible node.
  [[nodiscard]] bool could_open_another(const PodShape& shape, const SpreadConstraint& spread);
  // Whether one could launch any node for the pod, within what limits and reservations leave before the plan.
  [[nodiscard]] bool could_launch_for(const PodShape& shape);

 private:
  struct Eligibility {
    std::string key;
    NewNodeConstraints constraints;
    bool honor_taints = false;
    std::vector<Toleration> tolerations;

    [[nodiscard]] bool admits(const AuditedHost& host) const;
    auto operator<=>(const Eligibility&) const = default;
  };

  const Audit& audit_;
  PossibleNodeCache possible_;
  std::map<Eligibility, EligibleNodes> known_;
};

}  // namespace nodesmith::verifier
