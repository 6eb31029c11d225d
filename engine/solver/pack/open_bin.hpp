#pragma once

#include <span>
#include <vector>

#include "solver/feasibility/host_load.hpp"
#include "solver/search/partial_solution.hpp"

namespace nodesmith::solver {

// A node that holds the pod may count at most `limit` pods in the tally.
struct Guard {
  Index tally = kNone;
  int limit = 0;
  bool self = false;
};

// A profile's rules on one node, restated so that they hold whichever pod is packed first. Preferences are
// kept like hard rules.
struct Guarding {
  std::vector<Guard> guards;
  // Tallies of hostname spreads whose pods all come earlier in the draft, and so never see this one.
  std::vector<Index> unseen_in;
};

// By profile.
[[nodiscard]] std::vector<Guarding> guardings_for(const Draft& draft);

// A node that is being packed.
class Tray {
 public:
  struct Room {
    int pods = 0;
    Index full_tally = kNone;  // If a guard of another pod lets no more of this tally in.
  };

  Tray(const Compiled& compiled, std::span<const Guarding> guardings, Load start)
      : compiled_(&compiled), guardings_(guardings), load_(std::move(start)) {}

  [[nodiscard]] const Load& load() const { return load_; }
  // How many more pods of the class the guards allow, up to `wanted`.
  [[nodiscard]] Room allowance(Index pod_class, int wanted) const;
  void add(Index pod_class, int pods);
  void remove(Index pod_class, int pods);

 private:
  struct Held {
    Index tally;
    int limit;  // kUnseen: `pods` are not guards, but pods that the tally's guards do not count.
    int pods;
  };
  static constexpr int kUnseen = -1;

  [[nodiscard]] const Guarding& guarding_of(Index pod_class) const {
    return guardings_[compiled_->classes[pod_class].profile];
  }
  [[nodiscard]] int counted(Index tally) const;
  void hold(Index pod_class, int pods);

  const Compiled* compiled_;
  std::span<const Guarding> guardings_;
  Load load_;
  std::vector<Held> held_;
};

}  // namespace nodesmith::solver
