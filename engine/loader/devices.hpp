#pragma once

#include "document/notices.hpp"
#include "model/problem.hpp"

namespace nodesmith {

// For a problem with claims: gives a node the devices of its type if it is still starting, or if the input
// has no ResourceSlices at all, and adds the extended resources that DeviceClasses serve.
void complete_devices(Problem& problem, Notices& notices);

}  // namespace nodesmith
