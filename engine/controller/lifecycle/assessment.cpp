#include "controller/lifecycle/assessment.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "cluster/names.hpp"
#include "controller/state/drivers.hpp"
#include "manifests/assembly/nodes.hpp"
#include "model/instance_types.hpp"

namespace nodesmith::controller {

namespace {

bool requests(const PodRecord& pod, std::string_view name) {
  return std::ranges::any_of(pod.spec->pod.requests.containers, [&](const ContainerRequests& container) {
    return container.requests.contains(name);
  });
}

// The hash says only that something has changed. A label or an annotation that was removed leaves no trace.
std::string changed_fields(const NodeClaimRecord& claim, const PoolSpec& pool) {
  std::vector<std::string> fields;
  for (const auto& [key, value] : pool.labels) {
    if (!claim.meta.labels.contains(key) || claim.meta.labels.get(key) != value)
      fields.push_back("metadata.labels." + key);
  }
  for (const auto& [key, value] : pool.annotations) {
    if (claim.meta.annotations.get(key) != value) fields.push_back("metadata.annotations." + key);
  }
  const MachineSpec& own = *claim.spec;
  if (own.taints != pool.machine.taints) fields.emplace_back("spec.taints");
  if (own.startup_taints != pool.machine.startup_taints) fields.emplace_back("spec.startupTaints");
  if (own.node_class != pool.machine.node_class) fields.emplace_back("spec.nodeClassRef");
  if (own.expire_after != pool.machine.expire_after) fields.emplace_back("spec.expireAfter");
  if (own.termination_grace != pool.machine.termination_grace)
    fields.emplace_back("spec.terminationGracePeriod");
  return fields.empty() ? "metadata" : join(fields, ", ");
}

}  // namespace

std::optional<Diagnosis> why_not_initialized(const NodeClaimRecord& claim, const NodeRecord& node,
                                             Context& context) {
  if (!node.conditions.is_true(condition::kReady)) return Diagnosis{"NodeNotReady", "The node is not Ready"};
  std::vector<std::string> left;
  for (const Taint& startup : claim.spec->startup_taints) {
    const auto is_it = [&](const Taint& taint) {
      return taint.key == startup.key && taint.effect == startup.effect;
    };
    if (std::ranges::any_of(node.taints, is_it)) left.push_back(describe(startup));
  }
  if (!left.empty())
    return Diagnosis{"StartupTaintsExist", "The node still has the startup taint " + join(left, " and ")};
  for (const Taint& taint : node.taints) {
    if (is_ephemeral(taint))
      return Diagnosis{"KnownEphemeralTaintsExist", "The node still has the taint " + describe(taint)};
  }
  if (const auto drivers = awaited_drivers(claim, node, context.shapes); !drivers.empty())
    return Diagnosis{"DRADriverPoolsNotPublished",
                     "The node has no ResourceSlices yet of " + join(drivers, " and ")};
  const Resources allocatable = with_served_resources(node, context.cache, context.shapes).allocatable;
  const std::vector<PodPtr> pods = context.cache.pods_on(node.meta.name);
  for (const auto& [name, amount] : claim.spec->requests) {
    // Where we do not read DeviceClasses, a pod that has got a resource shows that one serves it.
    const auto has_got_it = [&, &wanted = name](const PodPtr& pod) {
      return pod->phase != PodPhase::kFailed && requests(*pod, wanted);
    };
    if (amount > 0 && allocatable.get(name) == 0 && std::ranges::none_of(pods, has_got_it))
      return Diagnosis{"ResourceNotRegistered", concat("The node has no ", name, " yet")};
  }
  return std::nullopt;
}

std::optional<Diagnosis> inconsistency(const NodeClaimRecord& claim, const NodeRecord& node) {
  for (const auto& [name, amount] : claim.spec->requests) {
    const Amount promised = claim.status.capacity.get(name);
    const Amount found = node.capacity.get(name);
    if (amount > 0 && static_cast<double>(found) < 0.9 * static_cast<double>(promised)) {
      return Diagnosis{"ConsistencyCheckFailed",
                       concat("Expected ", format_amount(name, promised), " of ", name, ", but the node has ",
                              format_amount(name, found))};
    }
  }
  return std::nullopt;
}

std::optional<Diagnosis> drift_from_pool(const NodeClaimRecord& claim, const PoolRecord& pool) {
  const Labels& own = claim.meta.annotations;
  const Labels& pools = pool.meta.annotations;
  // While the pool's annotation lags behind its template, a new claim already has the new hash.
  const bool comparable = own.contains(annotation::kPoolHash) && pools.contains(annotation::kPoolHash) &&
                          own.contains(annotation::kPoolHashVersion) &&
                          own.get(annotation::kPoolHashVersion) == pools.get(annotation::kPoolHashVersion);
  const std::string hash = own.get(annotation::kPoolHash);
  if (comparable && hash != pools.get(annotation::kPoolHash) && hash != pool.spec->hash)
    return Diagnosis{"NodePoolDrifted",
                     "The NodePool's template has changed in " + changed_fields(claim, *pool.spec)};
  for (const auto& [key, values] : pool.spec->machine.merged_requirements()) {
    const std::string* value = claim.meta.labels.find(key);
    if (value != nullptr ? !values.allows(*value) : !values.allows_absent())
      return Diagnosis{"RequirementsDrifted",
                       concat("The NodePool now requires ", describe(key, values), ", and the node has ",
                              value != nullptr ? *value : "no such label")};
  }
  return std::nullopt;
}

bool is_still_listed(const NodeClaimRecord& claim, const Catalog& catalog) {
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
