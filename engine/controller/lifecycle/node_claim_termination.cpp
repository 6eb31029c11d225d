
#include "controller/lifecycle/node_claims.hpp"

namespace nodesmith::controller {

using namespace std::chrono_literals;

// First the Node goes, which drains it, then the machine, and last the finalizer.
void NodeClaimLifecycle::finalize(const NodeClaimRecord& claim, Memory& memory) {
  constexpr Duration kPause = 5s;
  if (!has_finalizer(claim.meta)) return;
  const std::string& name = claim.meta.name;
  Meta meta = claim.meta;
  if (claim.spec->termination_grace && !meta.annotations.contains(annotation::kTerminationDeadline)) {
    meta.annotations[annotation::kTerminationDeadline] =
        format_time(*meta.deleted + *claim.spec->termination_grace);
    write_meta(claim, meta);
    return;
  }

  MachineRef machine = machine_ref(claim);
  if (machine.provider_id.empty() && memory.machine) machine = memory.machine->ref;
  const std::vector<NodePtr> nodes = context_.cache.nodes_with(machine.provider_id);
  for (const NodePtr& node : nodes) {
    if (node->meta.deleted) continue;
    context_.cluster.remove(ObjectRef::to(Kind::kNode, node->meta), std::nullopt,
                            context_.logged(loop::kNodeClaimTermination, "deleting node " + node->meta.name,
                                            queue_.then(name, kPause)));
  }
  // Another controller's finalizer on the Node is no reason to keep paying for the machine.
  if (std::ranges::any_of(
          nodes, [](const NodePtr& node) { return !node->meta.deleted || has_finalizer(node->meta); }))
    return;

  if (!memory.machine_is_gone) {
    if (context_.now() < memory.next_termination) {
      queue_.add_at(name, memory.next_termination);
      return;
    }
    if (!memory.termination_began) memory.termination_began = context_.now();
    memory.next_termination = context_.now() + kPause;
    context_.provider.terminate(
        machine, [this, meta, next = queue_.then(name)](const ProviderResult<std::monostate>& result) {
          const auto* error = std::get_if<ProviderError>(&result);
          const auto known = memories_.find(meta.uid);
          if (error != nullptr && error->cause != ProviderError::Cause::kNotFound) {
            context_.telemetry.error("nodeclaim.termination", "failed terminating instance",
                                     {field("NodeClaim", meta), {"error", error->message}});
          } else if (error != nullptr && known != memories_.end()) {
            known->second.machine_is_gone = true;
          }
          next(std::nullopt);
        });
    return;
  }

  std::erase(meta.finalizers, kTerminationFinalizer);
  const auto report = [this, claim, began = *memory.termination_began,
                       next = queue_.then(name, kPause)](const std::optional<WriteError>& error) {
    next(error);
    if (error) return;
    Telemetry& telemetry = context_.telemetry;
    const MetricLabels of_pool{{"nodepool", claim.pool()}};
    telemetry.info("nodeclaim.termination", "deleted nodeclaim", {field("NodeClaim", claim.meta)});
    telemetry.count("karpenter_nodeclaims_terminated_total",
                    {of_pool.front(),
                     {"capacity_type", claim.meta.labels.get(label::kCapacityType)},
                     {"zone", claim.meta.labels.get(label::kZone)}});
    telemetry.observe("karpenter_nodeclaims_termination_duration_seconds", of_pool,
                      in_seconds(context_.now() - *claim.meta.deleted));
    const Condition* terminating = claim.status.conditions.find(condition::kInstanceTerminating);
    telemetry.observe("karpenter_nodeclaims_instance_termination_duration_seconds", of_pool,
                      in_seconds(context_.now() - (terminating != nullptr ? terminating->since : began)));
  };
  context_.write_meta(loop::kNodeClaimTermination, "releasing", Kind::kNodeClaim, claim.meta, meta, report);
}

}  // namespace nodesmith::controller
