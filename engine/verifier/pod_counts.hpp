#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "verifier/audit.hpp"
#include "verifier/domains.hpp"

// How many pods each spread, affinity or anti-affinity sees in each domain, as the plan is replayed.
namespace nodesmith::verifier {

// Which pods a rule counts, and by which node label.
struct CountQuery {
  std::string key;
  std::set<PodSelector> selectors;       // A pod must match them all. Never empty.
  const EligibleNodes* nodes = nullptr;  // Set for a spread, which also leaves terminating pods out.

  [[nodiscard]] bool selects(const PodShape& shape) const;
  auto operator<=>(const CountQuery&) const = default;
};

struct DomainCounts {
  const CountQuery* query = nullptr;
  std::unordered_map<std::string, int> selected;  // By value of the key; no zeros.
  std::set<std::string> repelled_from;  // Values where some pod has this query as an anti-affinity term.

  [[nodiscard]] int selected_in(const std::string& value) const;
};

// Running counts of the pods on the nodes, one for each distinct query.
class PodCounts {
 public:
  // Every query must be asked before the first call of any other method.
  DomainCounts& ask(const CountQuery& query);

  [[nodiscard]] const std::vector<DomainCounts*>& that_select(const PodShape& shape);
  void count(const PodShape& shape, const AuditedHost& host, Index host_index, bool terminating);

 private:
  std::map<CountQuery, DomainCounts> all_counts_;
  // PodCounts by a label that their pods must have, so that a pod is tested against few of them.
  std::map<std::pair<std::string, std::string>, std::vector<DomainCounts*>> by_label_;
  std::vector<DomainCounts*> without_label_;
  std::unordered_map<const PodShape*, std::vector<DomainCounts*>> by_shape_;
};

}  // namespace nodesmith::verifier
