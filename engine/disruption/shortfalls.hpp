#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>

#include "base/time.hpp"
#include "model/problem.hpp"

namespace nodesmith::disruption {

// Sets of nodes whose removal was simulated and did not pay. While a cluster keeps changing a little, they
// are not worth another simulation until their estimate has risen by a good part of what they lacked.
class Shortfalls {
 public:
  [[nodiscard]] static std::uint64_t key_of(const Problem& problem, std::span<const NodeIndex> nodes);

  void note(std::uint64_t key, double estimate, double shortfall, Time now);
  [[nodiscard]] bool rule_out(std::uint64_t key, double estimate, Time now) const;

 private:
  struct Entry {
    double needed_estimate = 0;
    Time expires;
  };

  std::unordered_map<std::uint64_t, Entry> entries_;
  Time next_sweep_;
};

}  // namespace nodesmith::disruption
