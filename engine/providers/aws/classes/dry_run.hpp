#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "providers/aws/classes/classes.hpp"
#include "providers/aws/classes/validation.hpp"
#include "providers/aws/launch/templates.hpp"

namespace nodesmith::aws {

// The valid pools that launch from the class.
[[nodiscard]] std::vector<Store<PoolRecord>::Ptr> pools_using(const Cache& cache,
                                                              const std::string& node_class);

// Tries launches that the class's pools could make: each makes a real template, and then a fleet and an
// instance as dry runs. A failure stops every pool of the class, so there is one only if none of them
// passes. `done` gets an error if AWS gave no answer, and may run at once.
void dry_run_launches(
    AwsContext& context, const Classes& classes, Templates& templates,
    const std::shared_ptr<const Ec2Class>& node_class,
    const std::function<void(const Outcome&, const std::optional<ConditionFailure>&)>& done);

}  // namespace nodesmith::aws
