#pragma once

#include "controller/state/nominations.hpp"

namespace nodesmith::controller {

// kube-scheduler does not know the ratio annotation. Says so in an event on each pod whose ratio we cannot
// enforce.
void report_unenforced_ratios(Context& context, Nominations& nominations);

}  // namespace nodesmith::controller
