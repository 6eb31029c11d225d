#pragma once

#include <string>
#include <unordered_set>

#include "base/clock.hpp"
#include "cluster/cache.hpp"
#include "cluster/telemetry.hpp"

namespace nodesmith::program {

// Measures how long pods take to be bound, and to be Ready for the first time. It must outlive the cache's
// changes.
class PodStartups {
 public:
  PodStartups(const Cache& cache, Clock& clock, Telemetry& telemetry);
  PodStartups(const PodStartups&) = delete;
  PodStartups& operator=(const PodStartups&) = delete;

  // The uids of the pods that were seen Pending, and have neither been Ready nor finished since.
  [[nodiscard]] const std::unordered_set<std::string>& unstarted() const { return unstarted_; }

 private:
  std::unordered_set<std::string> unstarted_;
};

}  // namespace nodesmith::program
