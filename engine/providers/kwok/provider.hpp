#pragma once

#include <memory>

#include "base/clock.hpp"
#include "cluster/api.hpp"
#include "cluster/provider.hpp"

namespace nodesmith::kwok {

inline constexpr ApiResource kNodeClassResource{"KWOKNodeClass", "karpenter.kwok.sh/v1alpha1",
                                                "kwoknodeclasses"};

// The provider for tests and demos, and the smallest example of one. Its machines are Nodes that nothing runs
// on but kwok. It keeps no record of them: a Node's name follows from its NodeClaim. It publishes the
// ResourceSlices of the types that have devices.
//
// Faults are injected by annotations on a KWOKNodeClass:
// - nodesmith.io/no-capacity: `key=value,...;key=value,...`. Offerings with all labels of one group run out.
// - nodesmith.io/launch-delay: a duration that each launch takes.
// - nodesmith.io/never-register: a percentage of the machines, such as `25%`, whose Node never comes.
[[nodiscard]] std::unique_ptr<Provider> make_provider(const std::shared_ptr<const Catalog>& catalog,
                                                      Cluster& cluster, Clock& clock);

}  // namespace nodesmith::kwok
