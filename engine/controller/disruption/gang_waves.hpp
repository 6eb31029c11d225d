#pragma once

#include <set>
#include <string>
#include <vector>

#include "controller/state/context.hpp"

namespace nodesmith::controller {

// The pods that must be evicted in the same wave as this one, itself among them: those of its gang that run.
// None if it is in no gang, or if its node is going whatever we do.
[[nodiscard]] std::vector<PodPtr> evicted_with(const PodRecord& pod, Context& context);

// Takes each pod out of `uids` that would be evicted without the rest of its gang. `pods` has all that are in
// it.
void keep_whole_gangs(std::set<std::string>& uids, const std::vector<PodPtr>& pods, Context& context);

}  // namespace nodesmith::controller
