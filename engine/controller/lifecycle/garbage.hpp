#pragma once

#include <set>
#include <string>
#include <vector>

#include "controller/state/context.hpp"

namespace nodesmith::controller {

// Now and then compares the provider's machines with the claims, and removes each that lacks the other.
// A machine that is not shown to be this cluster's is left alone.
class GarbageCollector {
 public:
  explicit GarbageCollector(Context& context);

 private:
  void note_change();
  void collect();
  // `registered` are the claims that were so before the machines were listed.
  void remove_claims(const std::vector<Machine>& machines, const std::vector<NodeClaimPtr>& registered);
  [[nodiscard]] bool may_collect() const;
  void remove_machines(const std::vector<Machine>& machines);

  Context& context_;
  bool has_news_ = true;            // Since the last collection.
  bool is_idle_ = false;            // None is due.
  std::set<std::string> suspects_;  // Provider ids that had no claim the last time.
  std::set<std::string> unowned_;   // Those that have been reported as left alone.
};

}  // namespace nodesmith::controller
