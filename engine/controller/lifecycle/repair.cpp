#include "controller/lifecycle/repair.hpp"

#include <algorithm>

namespace nodesmith::controller {
namespace {

using namespace std::chrono_literals;

}  // namespace

Repair::Repair(Context& context)
    : context_(context),
      policies_(context.provider.repair_policies()),
      queue_(context.clock, [this](const std::string& name) { reconcile(name); }) {
  context.cache.nodes.on_change([this](const NodeRecord*, const NodeRecord* after) {
    if (after != nullptr && due_of(*after)) queue_.add(after->meta.name);
  });
  for (const NodePtr& node : context.cache.nodes.all()) queue_.add(node->meta.name);
}

std::optional<Time> Repair::due_of(const NodeRecord& node) const {
  std::optional<Time> due;
  for (const RepairPolicy& policy : policies_) {
    const Condition* found = node.conditions.find(policy.condition);
    if (found != nullptr && found->status == policy.status)
      due = std::min(found->since + policy.toleration, due.value_or(Time::max()));
  }
  return due;
}

// The cause is then likely to be elsewhere, and new nodes would fare no better.
bool Repair::are_many_unhealthy(const std::string& pool) const {
  int nodes = 0;
  int unhealthy = 0;
  for (const NodePtr& node : context_.cache.nodes.all()) {
    if (!pool.empty() && node->meta.labels.get(label::kNodePool) != pool) continue;
    ++nodes;
    unhealthy += due_of(*node) ? 1 : 0;
  }
  return unhealthy > CountOrPercent{20, true}.of(nodes);
}

void Repair::reconcile(const std::string& node_name) {
  const NodePtr node = context_.cache.nodes.find(node_name);
  const NodeClaimPtr claim = node ? host_of(context_.cache, node).node_claim : nullptr;
  const std::optional<Time> due = claim ? due_of(*node) : std::nullopt;
  if (!due || context_.stopping) return;
  const Time now = context_.now();
  if (now < *due) {
    queue_.add_at(node_name, *due);
  } else if (are_many_unhealthy(claim->pool())) {
    context_.events.warn(Kind::kNode, node->meta, "NodeRepairBlocked",
                         "More than 20% of the nodes are unhealthy", 15min);
    queue_.add(node_name, 5min);
  } else if (parse_time(claim->meta.annotations.get(annotation::kTerminationDeadline)).value_or(Time::max()) >
             now) {
    Meta meta = claim->meta;
    meta.annotations[annotation::kTerminationDeadline] = format_time(now);
    context_.write_meta(loop::kNodeHealth, "annotating", Kind::kNodeClaim, claim->meta, meta,
                        queue_.then(node_name));
  } else if (!context_.is_deleted(*claim)) {
    context_.telemetry.info(loop::kNodeHealth, "deleting unhealthy node", {field("Node", node->meta)});
    context_.delete_node_claim(*claim, loop::kNodeHealth, "unhealthy", queue_.then(node_name));
  }
}

}  // namespace nodesmith::controller
