#pragma once

#include <string_view>
#include <vector>

#include "cluster/provider.hpp"
#include "model/catalog.hpp"
#include "model/special_types.hpp"

// What a claim may be launched as. Every provider starts from this.
namespace nodesmith {

struct LaunchChoice {
  const InstanceType* type = nullptr;
  const Offering* offering = nullptr;
};

// Whether the label is in the domain of the claim's provider, as `karpenter.k8s.aws/instance-tenancy` is. A
// NodeClaim CRD may admit only some of those keys in requirements, so a claim's labels bind its launch too.
[[nodiscard]] bool is_provider_label(const MachineSpec& spec, std::string_view key);
// The claim's requirements, and those of its labels that are the provider's.
[[nodiscard]] Requirements launch_requirements(const NodeClaimRecord& claim);

// The available offerings that meet the claim's requirements and hold its requests: those of its planned type
// first, and then by price. They point into the catalog. A bare metal, accelerator or burstable type is among
// them only if the claim names it, or cannot be met without it.
[[nodiscard]] std::vector<LaunchChoice> launch_choices(const NodeClaimRecord& claim, const Catalog& catalog);

// Those of the choice's type that the requirements do not name. A reservation has none: it is paid for.
[[nodiscard]] Specialties unnamed_specialties(const LaunchChoice& choice, const Requirements& wanted);

// The labels, capacity and allocatable of the claim's machine, were it launched so.
[[nodiscard]] Machine machine_of(const NodeClaimRecord& claim, const Catalog& catalog,
                                 const LaunchChoice& choice);

}  // namespace nodesmith
