#pragma once

#include <functional>
#include <memory>

#include "base/clock.hpp"
#include "cluster/api.hpp"
#include "cluster/provider.hpp"
#include "cluster/telemetry.hpp"
#include "controller/settings.hpp"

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
