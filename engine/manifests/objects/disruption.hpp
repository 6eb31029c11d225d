#pragma once

#include <optional>
#include <string>

#include "document/field.hpp"
#include "document/notices.hpp"
#include "model/disruption.hpp"

// None of these throws for a value that cannot be read, since a plan does not depend on them. Each warns, and
// errs on the side of leaving nodes alone.
namespace nodesmith {

inline constexpr std::string_view kDeletionCost = "controller.kubernetes.io/pod-deletion-cost";
// Where this has the same value, the controller has written that one, and it says nothing of the pod's worth.
inline constexpr std::string_view kOurDeletionCost = "nodesmith.io/pod-deletion-cost";

// A NodePool's `spec.disruption`.
[[nodiscard]] DisruptionPolicy read_disruption_policy(Field disruption, Notices& notices);
// A whole PodDisruptionBudget.
[[nodiscard]] PodDisruptionBudget read_pdb(Field object, std::string namespace_name, std::string name,
                                           Notices& notices);
// A whole Pod. Leaves `mirror` and `nominated` to the caller.
[[nodiscard]] EvictionTerms read_eviction_terms(Field pod, Notices& notices);

// These two do throw. `Never` gives none.
[[nodiscard]] std::chrono::nanoseconds read_duration(Field field);
[[nodiscard]] std::optional<Duration> read_duration_or_never(Field field);

}  // namespace nodesmith
