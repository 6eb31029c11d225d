#pragma once

#include <compare>
#include <cstdint>
#include <queue>
#include <set>
#include <utility>
#include <vector>

#include "solver/feasibility/placement_state.hpp"

namespace nodesmith::solver {

// The hosts in the order in which first-fit tries them: existing nodes, initialized ones first and then by
// name, and after them new nodes, fewest pods first. Full hosts would crowd the front, so one that lacks a
// resource is parked until a pod asks for less of it.
class HostQueue {
 public:
  struct QueuePosition {
    int pods = 0;  // 0 for an existing node.
    std::int64_t rank = 0;
    HostIndex host = 0;

    auto operator<=>(const QueuePosition&) const = default;
  };

  explicit HostQueue(const PlacementState& state);

  // Call it before the first pod of each request.
  void wake_for(AmountSpan request);
  // Moves the cursor up to the first host that may hold and that `takes` the pod, or else to the end.
  void first_from(QueuePosition& cursor, AmountSpan request, const auto& takes) {
    for (auto at = awake_.lower_bound(cursor); at != awake_.end();) {
      cursor = *at;
      if (park_if_short(cursor.host, request)) {
        at = awake_.erase(at);
      } else if (may_hold(cursor.host, request) && takes(cursor.host)) {
        return;
      } else {
        ++at;
      }
    }
    cursor = {.pods = kUnlimited};
  }

  [[nodiscard]] QueuePosition position_of(HostIndex host) const { return entries_[host].position; }
  // The host is new, or has gained a pod.
  void update(HostIndex host);
  // No type could hold one more pod on this new node, so it pays to learn how far it can still grow.
  void measure(HostIndex at);

 private:
  struct QueuedHost {
    QueuePosition position;
    // The largest sizes that the host can have, one after the other. Empty: not known.
    std::vector<Amount> ceilings;
    int measured_with = 0;  // Pods.
  };

  bool park_if_short(HostIndex host, AmountSpan request);
  [[nodiscard]] bool may_hold(HostIndex host, AmountSpan request) const;

  const PlacementState& state_;
  const Compiled& compiled_ = state_.compiled();
  IndexedVector<HostIndex, QueuedHost> entries_;
  std::set<QueuePosition> awake_;
  std::int64_t updates_ = 0;
  // By resource, with what is free of it.
  std::vector<std::priority_queue<std::pair<Amount, HostIndex>>> parked_;
};

}  // namespace nodesmith::solver
