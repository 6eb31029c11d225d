#include "controller/lifecycle/assessment.hpp"

#include <algorithm>

#include "manifests/assembly/nodes.hpp"
#include "model/text.hpp"
#include "providers/instance_types.hpp"
#include "world/names.hpp"

namespace nodesmith::controller {

std::optional<Finding> why_not_initialized(const ClaimRecord& claim, const NodeRecord& node) {
  if (!node.conditions.is_true(condition::kReady)) return Finding{"NodeNotReady", "The node is not Ready"};
  for (const Taint& startup : claim.spec->startup_taints) {
    const auto is_it = [&](const Taint& taint) {
      return taint.key == startup.key && taint.effect == startup.effect;
    };
    if (std::ranges::any_of(node.taints, is_it))
      return Finding{"StartupTaintsExist", "The node still has the startup taint " + describe(startup)};
  }
  for (const Taint& taint : node.taints) {
    if (is_ephemeral(taint))
      return Finding{"KnownEphemeralTaintsExist", "The node still has the taint " + describe(taint)};
  }
  for (const auto& [name, amount] : claim.spec->requests) {
    if (amount > 0 && node.allocatable.get(name) == 0)
      return Finding{"ResourceNotRegistered", concat("The node has no ", name, " yet")};
  }
  return std::nullopt;
}

std::optional<Finding> inconsistency(const ClaimRecord& claim, const NodeRecord& node) {
  for (const auto& [name, amount] : claim.spec->requests) {
    const Amount promised = claim.status.capacity.get(name);
    const Amount found = node.capacity.get(name);
    if (amount > 0 && static_cast<double>(found) < 0.9 * static_cast<double>(promised)) {
      return Finding{"ConsistencyCheckFailed",
                     concat("Expected ", format_amount(name, promised), " of ", name, ", but the node has ",
                            format_amount(name, found))};
    }
  }
  return std::nullopt;
}

std::string drift_from_pool(const ClaimRecord& claim, const PoolRecord& pool) {
  const Labels& own = claim.meta.annotations;
  const Labels& pools = pool.meta.annotations;
  // While the pool's annotation lags behind its template, a new claim already has the new hash.
  const bool comparable = own.contains(annotation::kPoolHash) && pools.contains(annotation::kPoolHash) &&
                          own.contains(annotation::kPoolHashVersion) &&
                          own.get(annotation::kPoolHashVersion) == pools.get(annotation::kPoolHashVersion);
  const std::string hash = own.get(annotation::kPoolHash);
  if (comparable && hash != pools.get(annotation::kPoolHash) && hash != pool.spec->hash)
    return "NodePoolDrifted";
  return pool.spec->machine.merged_requirements().matches(claim.meta.labels) ? "" : "RequirementsDrifted";
}

bool is_still_listed(const ClaimRecord& claim, const Catalog& catalog) {
  const InstanceType* type = find_type(catalog, claim.meta.labels.get(label::kInstanceType));
  if (type == nullptr) return false;
  // A reservation may have ended, and its machine goes on as an on-demand one.
  Labels demoted = claim.meta.labels;
  if (demoted.get(label::kCapacityType) == capacity_type::kReserved) {
    demoted = {{std::string(label::kCapacityType), std::string(capacity_type::kOnDemand)},
               {std::string(label::kZone), demoted.get(label::kZone)}};
  }
  return std::ranges::any_of(type->offerings, [&](const Offering& offering) {
    return may_be(claim.meta.labels, offering) || may_be(demoted, offering);
  });
}

}  // namespace nodesmith::controller
