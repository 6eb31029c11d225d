#pragma once

#include <functional>

#include "controller/policy/policy.hpp"
#include "controller/state/evictor.hpp"
#include "controller/state/projected_state.hpp"

namespace nodesmith::controller {

// The state that the reconcilers which move pods share. The Controller owns it all.
struct Dependencies {
  Context& context;
  Policy& policy;
  PoolCatalogs& catalogs;
  Launcher& launcher;
  Nominations& nominations;
  ProjectedState& projected;
  Successors& successors;
  Evictor& evictor;
  std::function<void()> replan;  // Some pods that need a place have no nomination.
};

}  // namespace nodesmith::controller
