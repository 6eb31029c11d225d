#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "providers/aws/classes/classes.hpp"
#include "providers/aws/launch/templates.hpp"

namespace nodesmith::aws {

// Why a condition of a class is false.
struct Objection {
  std::string reason;
  std::string message;
};

// What is wrong with the spec, as far as that shows without asking AWS.
[[nodiscard]] std::optional<Objection> check_spec(const Ec2Class& node_class);

// Rehearses a launch: makes a real template, and then a fleet and an instance as dry runs. `done` gets an
// error if there is no verdict, and may run at once.
void rehearse_launch(Context& context, const Classes& classes, const Supply& supply, Templates& templates,
                     const std::shared_ptr<const Ec2Class>& node_class,
                     const std::function<void(const Outcome&, const std::optional<Objection>&)>& done);

}  // namespace nodesmith::aws
