#pragma once

#include <string>

#include "solver/feasibility/placement_state.hpp"

// The rule that a decision would break, in words. Each is empty if there is none.
namespace nodesmith::solver {

[[nodiscard]] std::string rule_against_placing(const PlacementState& state, ClassIndex pod_class,
                                               HostIndex host);
// `returned` is the offer that the node has so far, if any.
[[nodiscard]] std::string rule_against_buying(const PlacementState& state, Offer offer, Offer returned = {});
[[nodiscard]] std::string rule_against_resizing(const PlacementState& state, HostIndex host, Offer offer);

}  // namespace nodesmith::solver
