#include "controller/disruption/taint_reconciler.hpp"

#include "controller/state/hosts.hpp"

namespace nodesmith::controller {

Marks::Marks(Context& context, const Bookings& bookings)
    : context_(context),
      bookings_(bookings),
      queue_(context.clock, [this](const std::string& name) { reconcile(name); }) {
  // A write of an earlier process may arrive late.
  context.cache.claims.on_change([this](const ClaimRecord*, const ClaimRecord* after) {
    if (after != nullptr) check(after->meta.name);
  });
  context.cache.nodes.on_change([this](const NodeRecord*, const NodeRecord* after) {
    if (const ClaimPtr claim = after != nullptr ? context_.cache.claim_of(*after) : nullptr)
      check(claim->meta.name);
  });
  for (const ClaimPtr& claim : context.cache.claims.all()) check(claim->meta.name);
}

NodeRecord Marks::marked(const Host& host, const Bookings::Closure* closure) const {
  NodeRecord node = *host.node;
  if (closure != nullptr) {
    add_taint(node, no_schedule(taint_key::kDisrupted));
    if (closure->draining) exclude_from_load_balancers(node);
  } else if (host.has_taint(taint_key::kDisrupted)) {
    remove_taint(node, taint_key::kDisrupted);
    // Any other value is a user's.
    if (node.meta.labels.get(kExcludeFromLoadBalancers) == kExcludedByUs)
      node.meta.labels.erase(kExcludeFromLoadBalancers);
  }
  if (bookings_.rolling.contains(host.claim->pool()) && is_outdated(*host.claim, context_)) {
    add_taint(node, {std::string(taint_key::kOutdated), "", TaintEffect::kPreferNoSchedule});
  } else {
    remove_taint(node, taint_key::kOutdated);
  }
  return node;
}

void Marks::reconcile(const std::string& claim_name) {
  constexpr std::string_view kName = "disruption";
  const Host host = context_.host(claim_name);
  if (!host.claim || !host.node || host.is_going() || context_.is_deleted(*host.claim)) return;
  const Bookings::Closure* closure = find_in(bookings_.closed, claim_name);
  if (const NodeRecord node = marked(host, closure); node != *host.node) {
    context_.cluster.update(
        *host.node, node, context_.logged(kName, "tainting node " + node.meta.name, queue_.then(claim_name)));
    return;
  }
  if (host.claim->meta.annotations.contains(annotation::kTerminationReason) && closure == nullptr &&
      !context_.is_retiring(*host.claim)) {
    context_.cancel_retirement(*host.claim, kName, queue_.then(claim_name));
    return;
  }
  if ((host.claim->status.conditions.find(condition::kDisruptionReason) != nullptr) == (closure != nullptr))
    return;
  ClaimStatus status = host.claim->status;
  status.conditions.erase(condition::kDisruptionReason);
  if (closure != nullptr) {
    status.conditions.set(condition_of(host.claim->meta, context_.now(), condition::kDisruptionReason,
                                       Truth::kTrue, closure->reason, closure->reason));
  }
  context_.cluster.update_status(
      *host.claim, status,
      context_.logged(kName, "updating nodeclaim " + claim_name, queue_.then(claim_name)));
}

}  // namespace nodesmith::controller
