#pragma once

#include <vector>

#include "solver/compile/compiled.hpp"
#include "solver/feasibility/host_load.hpp"

namespace nodesmith::solver {

// For each of CompiledTopology::host_spreads, how many eligible nodes hold each number of its pods.
class HostCounts {
 public:
  explicit HostCounts(const Compiled& compiled)
      : compiled_(&compiled), spreads_(compiled.topology.host_spreads.size()) {}

  // Counts a node in, or with `times` -1 out.
  void count(SiteIndex site, const HostLoad& load, int times);
  // The same, only for the spreads that count the class's pods.
  void count_for(ClassIndex pod_class, SiteIndex site, const HostLoad& load, int times);

  // The count on the emptiest node; 0 if there are fewer than `min_domains` nodes.
  [[nodiscard]] int least(Index spread, int min_domains) const;

 private:
  struct Spread {
    int nodes = 0;
    std::vector<int> nodes_with;  // By number of pods.
  };

  void count_in(Index spread, SiteIndex site, const HostLoad& load, int times);

  const Compiled* compiled_;
  std::vector<Spread> spreads_;
};

}  // namespace nodesmith::solver
