#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "controller/state/dependencies.hpp"

namespace nodesmith::controller {

// Says which nodes one drain needs held, so that we can bind the successors of its pods, and which it needs
// open, so that kube-scheduler can place them. `Holds` writes the taints.
class DrainHolds {
 public:
  explicit DrainHolds(Dependencies& deps);

  // Finds the nodes that must stay open for the successors of any drain. To be called first in each round.
  void refresh();
  // False if no wave can be bound: holds are off, came too late, or would shut out a successor with no
  // nomination.
  [[nodiscard]] bool are_possible() const { return come_in_time_ && !keeps_all_open_; }
  [[nodiscard]] bool can_hold(const std::string& id) const;

  // Adds to the nodes that are held although no successor is meant for them, lest kube-scheduler put one
  // there: those that are outdated, and those that would then have more than half of its workload.
  void avoid_for(const std::vector<PodPtr>& wave);
  // With `to_hold`, the avoided nodes are held too. Without it, none is.
  void ask(std::optional<std::set<std::string>> to_hold, std::set<std::string> to_open);

  enum class HoldStatus : std::uint8_t { kAwaited, kSettling, kSettled };
  // Whether the taints are as asked, and kube-scheduler knows. Only `destinations` are awaited for long.
  [[nodiscard]] HoldStatus check(const std::set<std::string>& destinations);

 private:
  Dependencies& deps_;
  Context& context_;
  HostSet::Share held_;
  HostSet::Share opened_;
  bool come_in_time_;
  std::set<std::string> kept_open_;
  bool keeps_all_open_ = false;
  std::set<std::string> avoided_;
  std::optional<Time> settled_since_;
  std::optional<Time> unsettled_since_;
};

}  // namespace nodesmith::controller
