#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/random.hpp"
#include "controller/state/context.hpp"
#include "controller/state/pool_catalogs.hpp"
#include "model/plan.hpp"

namespace nodesmith::controller {

// Makes claims. Each is named here and not by the API server, so a create that may have failed is safe to
// repeat.
class Launcher {
 public:
  Launcher(Context& context, PoolCatalogs& catalogs);

  // `reason` labels the metric of created claims. Both return the claim as it is sent, or null if its pool is
  // gone.
  NodeClaimPtr launch(const Snapshot& snapshot, const NewNode& planned, std::string_view reason);
  NodeClaimPtr launch_replica(std::string_view pool_name, std::string_view reason);

  // Ours: those of the cache, and those that are on their way there.
  [[nodiscard]] std::vector<NodeClaimPtr> node_claims() const;
  [[nodiscard]] bool is_on_its_way(const std::string& claim) const { return unconfirmed_.contains(claim); }
  // Called when the API server has refused a claim.
  void on_refusal(std::function<void()> listener) { listeners_.push_back(std::move(listener)); }

 private:
  [[nodiscard]] NodeClaimRecord from_template(const PoolRecord& pool, MachineSpec& spec);
  NodeClaimPtr submit(NodeClaimRecord claim, MachineSpec spec, std::string_view reason);
  void send(const NodeClaimPtr& claim, int attempt);

  Context& context_;
  PoolCatalogs& catalogs_;
  Random random_;
  std::map<std::string, NodeClaimPtr> unconfirmed_;
  std::vector<std::function<void()>> listeners_;
};

// What annotation::kPlannedPods calls the pod: its owner, or itself if it has none.
[[nodiscard]] std::string planned_name(const PodRecord& pod);
// `cpu=1500m, memory=2Gi`.
[[nodiscard]] std::string describe(const Resources& resources);

}  // namespace nodesmith::controller
