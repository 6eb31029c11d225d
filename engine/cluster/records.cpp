#include "cluster/records.hpp"

namespace nodesmith {

Requirements MachineSpec::merged_requirements() const {
  Requirements merged;
  for (const NodeClaimRequirement& requirement : requirements) merged.add(requirement.expression);
  return merged;
}

}  // namespace nodesmith
