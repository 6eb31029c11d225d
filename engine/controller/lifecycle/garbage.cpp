#include "controller/lifecycle/garbage.hpp"

#include <utility>

namespace nodesmith::controller {
namespace {

using namespace std::chrono_literals;

constexpr Duration kBetweenCollections = 2min;

}  // namespace

GarbageCollector::GarbageCollector(Context& context) : context_(context) {
  context.clock.after(1s, [this] { collect(); });
  if (context.settings.polls_machines) return;
  context.cache.nodes.on_change([this](const NodeRecord*, const NodeRecord*) { note_change(); });
  context.cache.node_claims.on_change(
      [this](const NodeClaimRecord*, const NodeClaimRecord*) { note_change(); });
}

void GarbageCollector::note_change() {
  has_news_ = true;
  if (std::exchange(is_idle_, false)) context_.clock.after(kBetweenCollections, [this] { collect(); });
}

void GarbageCollector::collect() {
  if (context_.stopping) return;
  is_idle_ = !context_.settings.polls_machines && !std::exchange(has_news_, false) && suspects_.empty();
  if (is_idle_) return;
  std::vector<NodeClaimPtr> registered;
  for (const NodeClaimPtr& claim : context_.cache.node_claims.all()) {
    if (claim->status.conditions.is_true(condition::kRegistered)) registered.push_back(claim);
  }
  context_.provider.list(
      [this, registered = std::move(registered)](const ProviderResult<std::vector<Machine>>& result) {
        if (const auto* machines = std::get_if<std::vector<Machine>>(&result)) {
          remove_claims(*machines, registered);
          remove_machines(*machines);
        } else {
          context_.telemetry.error(loop::kGarbageCollection, "failed listing instances",
                                   {{"error", std::get<ProviderError>(result).message}});
        }
        context_.clock.after(suspects_.empty() ? kBetweenCollections : Duration(30s), [this] { collect(); });
      });
}

void GarbageCollector::remove_claims(const std::vector<Machine>& machines,
                                     const std::vector<NodeClaimPtr>& registered) {
  std::set<std::string_view> running;
  for (const Machine& machine : machines) running.insert(machine.ref.provider_id);
  for (const NodeClaimPtr& earlier : registered) {
    const NodeClaimPtr claim = context_.node_claim(earlier->meta.name);
    if (!claim || claim->meta.uid != earlier->meta.uid || context_.is_deleted(*claim) ||
        running.contains(claim->status.provider_id))
      continue;
    // A kubelet that still reports is better evidence than the list.
    const NodePtr node = context_.cache.node_of(*claim);
    if (node && !node->conditions.is_true(condition::kReady))
      context_.delete_node_claim(*claim, loop::kGarbageCollection, "garbage_collected", nullptr);
  }
}

// A cluster with no NodeClass has launched nothing: it is empty, half restored, or not the one that was
// meant.
bool GarbageCollector::may_collect() const {
  return context_.cache.node_classes.size() > 0 && !context_.cache.is_behind(Kind::kNodeClaim);
}

// Only on the second sighting, since the cache may lag behind a claim that someone else has made.
void GarbageCollector::remove_machines(const std::vector<Machine>& machines) {
  const std::set<std::string> earlier = std::exchange(suspects_, {});
  if (!may_collect()) return;
  const std::set<std::string> reported = std::exchange(unowned_, {});
  for (const Machine& machine : machines) {
    const MachineRef& ref = machine.ref;
    const NodeClaimPtr named = context_.cache.node_claims.find(ref.claim_name);
    if (!context_.cache.node_claims_with(ref.provider_id).empty() ||
        (named && named->status.provider_id.empty()))
      continue;
    if (!machine.owned) {
      unowned_.insert(ref.provider_id);
      if (!reported.contains(ref.provider_id)) {
        context_.telemetry.error(
            loop::kGarbageCollection,
            "leaving instance that has no nodeclaim, but is not shown to be this cluster's",
            {{"provider-id", ref.provider_id}});
      }
      continue;
    }
    suspects_.insert(ref.provider_id);
    if (!earlier.contains(ref.provider_id) || context_.now() < machine.launched + 30s) continue;
    context_.telemetry.info(loop::kGarbageCollection, "terminating instance that has no nodeclaim",
                            {{"provider-id", ref.provider_id}});
    context_.provider.terminate(ref, [](const auto&) {});
    for (const NodePtr& node : context_.cache.nodes_with(ref.provider_id)) {
      if (!node->meta.deleted)
        context_.cluster.remove(
            ObjectRef::to(Kind::kNode, node->meta), std::nullopt,
            context_.logged(loop::kGarbageCollection, "deleting node " + node->meta.name, nullptr));
    }
  }
}

}  // namespace nodesmith::controller
