#pragma once

#include <functional>
#include <memory>

#include "controller/settings.hpp"
#include "providers/provider.hpp"
#include "world/clock.hpp"
#include "world/cluster.hpp"
#include "world/telemetry.hpp"

namespace nodesmith::controller {

// All the reconcilers. Make it once the cache is filled and this process leads: it starts the provider and
// works from then on. Once it is destroyed, the clock, cluster and provider must run no more callbacks.
class Controller {
 public:
  Controller(const Settings& settings, Cluster& cluster, Provider& provider, Clock& clock,
             Telemetry& telemetry);
  Controller(const Controller&) = delete;
  Controller& operator=(const Controller&) = delete;
  ~Controller();

  // Starts nothing more and lifts its holding taints, which no other controller would. `done` runs when they
  // are gone, so give it a deadline.
  void stop(std::function<void()> done);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace nodesmith::controller
