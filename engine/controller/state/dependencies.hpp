#pragma once

#include <functional>

#include "controller/state/evictor.hpp"
#include "controller/state/projected_state.hpp"

namespace nodesmith::controller {

// What the reconcilers that move pods work with.
struct Crew {
  Context& context;
  Supply& supply;
  Launcher& launcher;
  Bookings& bookings;
  Outlook& outlook;
  Successors& successors;
  Evictor& evictor;
  std::function<void()> replan;  // Some pods that need a place have no slot.
};

}  // namespace nodesmith::controller
