#pragma once

#include <memory>

#include "programs/controller/providers.hpp"

namespace nodesmith::program {

[[nodiscard]] std::shared_ptr<ProviderSetup> make_aws_setup();

}  // namespace nodesmith::program
