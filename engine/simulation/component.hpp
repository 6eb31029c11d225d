#pragma once

#include "base/random.hpp"
#include "simulation/allocations.hpp"
#include "simulation/api_server.hpp"
#include "simulation/timings.hpp"

namespace nodesmith::simulation {

// What each component of the simulated control plane works with. All of it belongs to the Simulation.
class Component {
 public:
  Component(ApiServer& server, Clock& clock, Random& random, Shapes& shapes, Allocations& allocations,
            const Timings& timings)
      : server_(server),
        clock_(clock),
        random_(random),
        shapes_(shapes),
        allocations_(allocations),
        timings_(timings) {}

 protected:
  ApiServer& server_;
  Clock& clock_;
  Random& random_;
  Shapes& shapes_;
  Allocations& allocations_;
  const Timings& timings_;
};

}  // namespace nodesmith::simulation
