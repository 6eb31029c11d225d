#pragma once

#include <memory>

#include "base/clock.hpp"
#include "cluster/provider.hpp"
#include "cluster/telemetry.hpp"

namespace nodesmith::controller {

// The provider, with the time and the errors of its calls as metrics.
[[nodiscard]] std::unique_ptr<Provider> metered(Provider& provider, Clock& clock, Telemetry& telemetry);

}  // namespace nodesmith::controller
