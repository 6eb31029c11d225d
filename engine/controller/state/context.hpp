#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/clock.hpp"
#include "cluster/api.hpp"
#include "cluster/names.hpp"
#include "cluster/provider.hpp"
#include "cluster/snapshot.hpp"
#include "cluster/telemetry.hpp"
#include "controller/settings.hpp"
#include "controller/state/events.hpp"
#include "solver/shortcuts.hpp"

namespace nodesmith::controller {

// The control loops, as logs and metrics name them.
namespace loop {
inline constexpr std::string_view kBinder = "binder";
inline constexpr std::string_view kDisruption = "disruption";
inline constexpr std::string_view kGarbageCollection = "nodeclaim.garbagecollection";
inline constexpr std::string_view kNodeClaimLifecycle = "nodeclaim.lifecycle";
inline constexpr std::string_view kNodeClaimTermination = "nodeclaim.termination";
inline constexpr std::string_view kNodeHealth = "node.health";
inline constexpr std::string_view kNodePool = "nodepool";
inline constexpr std::string_view kNodeTermination = "node.termination";
inline constexpr std::string_view kProvisioner = "provisioner";
inline constexpr std::string_view kStaticProvisioning = "static.provisioning";
}  // namespace loop

// What every reconciler works with. The cluster, the provider and the clock are its only ways to the world,
// so a simulation can stand in for all three. Everything runs on the clock's one thread, and nothing blocks
// or sleeps.
class Context {
 public:
  Context(const Settings& chosen, Cluster& api, Provider& machines, Clock& time, Telemetry& sink);

  const Settings settings;
  Cluster& cluster;
  const Cache& cache;
  Provider& provider;
  Clock& clock;
  Telemetry& telemetry;
  Events events;
  Shapes shapes;
  const std::shared_ptr<solver::CatalogMemo> catalog_memo = make_catalog_memo();
  bool stopping = false;

  [[nodiscard]] Time now() const { return clock.now(); }
  // Null if there is none, or it is another provider's.
  [[nodiscard]] NodeClaimPtr node_claim(std::string_view name) const;
  [[nodiscard]] PoolPtr pool(std::string_view name) const;
  [[nodiscard]] std::vector<NodeClaimPtr> node_claims_of(std::string_view pool_name) const;
  // For Host::id(). It has neither a claim nor a node if there is no such host.
  [[nodiscard]] Host host(std::string_view id) const;

  // Logs a failed write, unless it only lost a race, and then goes on with `next`.
  [[nodiscard]] Cluster::Done logged(std::string_view controller, std::string what, Cluster::Done next);

  // Likewise logged, as in `failed annotating nodeclaim x` for the verb `annotating`.
  void write_meta(std::string_view controller, std::string_view verb, Kind kind, const Meta& before,
                  const Meta& after, Cluster::Done next);

  // `reason` labels the metric of disrupted claims; with none it is not counted.
  void delete_node_claim(const NodeClaimRecord& record, std::string_view controller, std::string_view reason,
                         Cluster::Done done);
  // Deletes it by our own choice, so that its pods wait for their replacements. `reason` is in CamelCase.
  void retire_node_claim(const NodeClaimRecord& record, std::string_view controller,
                         const std::string& reason, Cluster::Done done);
  // Takes off the annotation that retire_node_claim() has left on a claim which it did not delete.
  void cancel_retirement(const NodeClaimRecord& record, std::string_view controller, Cluster::Done done);
  [[nodiscard]] bool is_retiring(const NodeClaimRecord& record) const {
    return retiring_.contains(record.meta.uid);
  }
  // Pods may have come, gone or been given a node unheard of.
  [[nodiscard]] bool is_blind() const {
    return cache.is_behind(Kind::kPod) || cache.is_behind(Kind::kNode) ||
           cache.is_behind(Kind::kPersistentVolumeClaim);
  }
  // Also if the cache does not show it yet.
  [[nodiscard]] bool is_deleted(const NodeClaimRecord& record) const {
    return record.meta.deleted || deleted_.contains(record.meta.uid);
  }

 private:
  std::unordered_set<std::string> deleted_;  // Uids of claims that are still in the cache.
  std::unordered_set<std::string> retiring_;
  std::unordered_map<std::string, std::int64_t> unmarked_;  // By uid: the version at cancel_retirement().
};

[[nodiscard]] inline LogFields::value_type field(std::string_view kind, const Meta& meta) {
  return {kind, Named{meta.name, meta.namespace_name}};
}

// A condition of this object as of now. A plain True needs no reason.
[[nodiscard]] inline Condition condition_of(const Meta& meta, Time now, std::string_view type,
                                            Truth status = Truth::kTrue, std::string_view reason = {},
                                            std::string_view message = {}) {
  return {std::string(type), status, std::string(reason), std::string(message), now, meta.generation};
}

void add_taint(NodeRecord& node, const Taint& taint);  // Unless it has one of that key and effect.
void remove_taint(NodeRecord& node, std::string_view key);
// The value is Karpenter's, so that either controller can undo what the other began.
inline constexpr std::string_view kExcludedByUs = "karpenter";
void exclude_from_load_balancers(NodeRecord& node);
[[nodiscard]] inline Taint no_schedule(std::string_view key) { return {std::string(key)}; }

[[nodiscard]] bool has_finalizer(const Meta& meta);
[[nodiscard]] MachineRef machine_ref(const NodeClaimRecord& claim);

}  // namespace nodesmith::controller
