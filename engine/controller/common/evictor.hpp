#pragma once

#include <map>
#include <string>
#include <string_view>

#include "controller/common/context.hpp"

namespace nodesmith::controller {

// Evicts pods through the API that honours PodDisruptionBudgets. Callers ask again and again, and this keeps
// the pace.
class Evictor {
 public:
  explicit Evictor(Context& context);

  // Does nothing while an earlier attempt is unanswered, has succeeded, or was refused a moment ago.
  void evict(const PodRecord& pod, std::string_view reason);

  // Whether an eviction has succeeded, or may have, though the cache does not show it.
  [[nodiscard]] bool is_going(const PodRecord& pod) const;

  // Whether a pod that we have evicted is yet to come back, as far as the cache shows: one of this pod's
  // workload, or of any. Its room looks free meanwhile.
  [[nodiscard]] bool awaits_successor(const PodRecord* like = nullptr);

 private:
  struct Attempt {
    bool going = false;
    int failures = 0;
    Time next;
  };

  Context& context_;
  std::map<std::string, Attempt> attempts_;   // By uid.
  std::multimap<std::string, Time> awaited_;  // By owner: until when.
};

}  // namespace nodesmith::controller
