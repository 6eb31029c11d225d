#include "controller/state/surge_rules.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.hpp"
#include "controller/state/pods.hpp"

namespace nodesmith::controller {
namespace {

// The old pod still counts in its domain, which may be the very one that its successor is planned for.
bool repels_its_successor(const PodShape& shape) {
  const auto counts_itself = [&](const auto& rule) {
    return rule.topology_key != label::kHostname && rule.selector.selects(shape.namespace_name, shape.labels);
  };
  return std::ranges::any_of(shape.anti_affinity, counts_itself) ||
         std::ranges::any_of(shape.spreads, [&](const SpreadConstraint& spread) {
           return spread.required && counts_itself(spread);
         });
}

// An ephemeral claim is the pod's own, so the successor gets another.
bool has_exclusive_volume(const PodRecord& pod, const Inventory& inventory) {
  const auto is_for_many = [](const std::string& mode) { return mode.ends_with("Many"); };
  return std::ranges::any_of(pod.spec->pod.volumes, [&](const VolumeTemplate& volume) {
    const auto* claim = find_in(inventory.volume_claims, ObjectName{pod.meta.namespace_name, volume.name});
    return volume.naming == VolumeTemplate::Naming::kClaim &&
           (claim == nullptr || std::ranges::none_of(claim->spec.access_modes, is_for_many));
  });
}

}  // namespace

std::optional<std::string> surge_blocker(const PodRecord& pod, Context& context) {
  if (pod.spec->owner_kind != "ReplicaSet" || !pod.spec->pod.shape.labels.contains(kPodTemplateHash) ||
      !is_ready(pod) || !context.settings.safeguards.waits_for_successors)
    return std::nullopt;
  const auto resolved = context.shapes.of(pod);
  const auto deployment =
      resolved->workload && resolved->workload->kind == "Deployment"
          ? context.cache.deployments.find(concat(pod.meta.namespace_name, '/', resolved->workload->name))
          : nullptr;
  if (!deployment || deployment->meta.deleted || deployment->replicas != 1 ||
      !deployment->wants_surge.value_or(context.settings.surge))
    return std::nullopt;
  const PodShape& shape = resolved->shape;
  if (!deployment->allows_surge) return "its Deployment's strategy allows no surge";
  if (deployment->mounts_disk || has_exclusive_volume(pod, context.cache.other_objects()))
    return "it has a volume that only one node can mount";
  if (!std::ranges::all_of(shape.claims, &std::string::empty, &ResourceClaim::name))
    return "its ResourceClaim has devices on only one node";
  if (!shape.host_ports.empty()) return "it has a host port";
  if (repels_its_successor(shape)) return "its anti-affinity or its spread would count against its successor";
  if (tolerates_our_taints(pod)) return "it tolerates the taint of its node";
  return "";
}

void drop_budgets_met_by_surges(Snapshot& snapshot, Context& context) {
  const auto is_on = [&](const auto& deployment) {
    return deployment->wants_surge.value_or(context.settings.surge);
  };
  if (snapshot.problem.pdbs.empty() || std::ranges::none_of(context.cache.deployments.all(), is_on)) return;
  std::map<std::string, bool> is_met;  // By the budget's key.
  for (const PodPtr& pod : snapshot.pods) {
    if (!pod || pod->is_leaving()) continue;
    const std::vector<const PdbRecord*> pdbs = context.cache.pdbs_of(*pod);
    for (const PdbRecord* pdb : pdbs) {
      bool& met = is_met.try_emplace(pdb->meta.key(), is_met_by_surge(pdb->budget)).first->second;
      met = met && pdbs.size() == 1 && surges(*pod, context);
    }
  }
  std::erase_if(snapshot.problem.pdbs, [&](const PodDisruptionBudget& budget) {
    const bool* met = find_in(is_met, concat(budget.namespace_name, '/', budget.name));
    return met != nullptr && *met;
  });
}

}  // namespace nodesmith::controller
