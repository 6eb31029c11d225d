#include "controller/disruption/marks.hpp"

namespace nodesmith::controller {

Marks::Marks(Context& context, const Bookings& bookings)
    : context_(context),
      bookings_(bookings),
      queue_(context.clock, [this](const std::string& name) { reconcile(name); }) {
  // A write of an earlier process may arrive late.
  context.cache.claims.on_change([this](const ClaimRecord*, const ClaimRecord* after) {
    if (after != nullptr && after->status.conditions.find(condition::kDisruptionReason) != nullptr)
      check(after->meta.name);
  });
  context.cache.nodes.on_change([this](const NodeRecord*, const NodeRecord* after) {
    if (const ClaimPtr claim = after != nullptr ? context_.cache.claim_of(*after) : nullptr)
      check(claim->meta.name);
  });
  for (const ClaimPtr& claim : context.cache.claims.all()) check(claim->meta.name);
}

void Marks::reconcile(const std::string& claim_name) {
  constexpr std::string_view kName = "disruption";
  const Host host = context_.host(claim_name);
  if (!host.claim || !host.node || host.is_going() || context_.is_deleted(*host.claim)) return;
  const DisruptionReason* reason = find_in(bookings_.closed, claim_name);
  if (host.has_taint(taint_key::kDisrupted) != (reason != nullptr)) {
    NodeRecord node = *host.node;
    reason != nullptr ? add_taint(node, no_schedule(taint_key::kDisrupted))
                      : remove_taint(node, taint_key::kDisrupted);
    context_.cluster.update(
        *host.node, node, context_.logged(kName, "tainting node " + node.meta.name, queue_.then(claim_name)));
    return;
  }
  if ((host.claim->status.conditions.find(condition::kDisruptionReason) != nullptr) == (reason != nullptr))
    return;
  ClaimStatus status = host.claim->status;
  status.conditions.erase(condition::kDisruptionReason);
  if (reason != nullptr) {
    status.conditions.set(condition_of(host.claim->meta, context_.now(), condition::kDisruptionReason,
                                       Truth::kTrue, name_of(*reason), name_of(*reason)));
  }
  context_.cluster.update_status(
      *host.claim, status,
      context_.logged(kName, "updating nodeclaim " + claim_name, queue_.then(claim_name)));
}

}  // namespace nodesmith::controller
