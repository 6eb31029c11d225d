#pragma once

#include <functional>

#include "controller/state/evictor.hpp"
#include "controller/state/projected_state.hpp"

namespace nodesmith::controller {

// What the reconcilers that move pods work with.
struct Dependencies {
  Context& context;
  PoolCatalogs& catalogs;
  Launcher& launcher;
  Nominations& nominations;
  ProjectedState& projected;
  Successors& successors;
  Evictor& evictor;
  std::function<void()> replan;  // Some pods that need a place have no slot.
};

}  // namespace nodesmith::controller
