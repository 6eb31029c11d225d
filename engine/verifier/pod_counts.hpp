#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "verifier/audit.hpp"
#include "verifier/domains.hpp"

namespace nodesmith::verifier {

// Which pods a rule counts, and by which node label.
struct Question {
  std::string key;
  std::set<PodSelector> selectors;       // A pod must match them all. Never empty.
  const EligibleNodes* nodes = nullptr;  // Set for a spread, which also leaves terminating pods out.

  [[nodiscard]] bool selects(const PodShape& shape) const;
  auto operator<=>(const Question&) const = default;
};

struct Tally {
  const Question* question = nullptr;
  std::unordered_map<std::string, int> selected;  // By value of the key; no zeros.
  std::set<std::string> repelled_from;  // Values where some pod has this question as an anti-affinity term.

  [[nodiscard]] int selected_in(const std::string& value) const;
};

// Running counts of the pods on the nodes, one for each distinct question.
class Tallies {
 public:
  // Every question must be asked before the first call of any other method.
  Tally& ask(const Question& question);

  [[nodiscard]] const std::vector<Tally*>& that_select(const PodShape& shape);
  void count(const PodShape& shape, const Host& host, Index host_index, bool terminating);

 private:
  std::map<Question, Tally> tallies_;
  // Tallies by a label that their pods must have, so that a pod is tested against few of them.
  std::map<std::pair<std::string, std::string>, std::vector<Tally*>> by_label_;
  std::vector<Tally*> without_label_;
  std::unordered_map<const PodShape*, std::vector<Tally*>> by_shape_;
};

}  // namespace nodesmith::verifier
