#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "controller/state/assumed_pods.hpp"
#include "controller/state/launcher.hpp"
#include "controller/state/nominations.hpp"
#include "controller/state/pool_catalogs.hpp"

namespace nodesmith::controller {

// The cluster as it will be once what we have started has happened: NodeClaims as nodes, binds as done, and
// nodes that are being emptied as gone. Every plan starts from it, so none repeats the work of an earlier
// one.
class ProjectedState {
 public:
  ProjectedState(Context& context, PoolCatalogs& catalogs, Launcher& launcher, Nominations& nominations)
      : context_(context),
        catalogs_(catalogs),
        launcher_(launcher),
        nominations_(nominations),
        assumed_(context) {}

  [[nodiscard]] AssumedPods& assumed() { return assumed_; }

  // With every claim as the node that it should become, our binds and kube-scheduler's done, and the pools,
  // of which only those that pending pods may grow have a catalog. Nodes that are being emptied count as
  // deleting. The arguments are take_snapshot's.
  [[nodiscard]] Snapshot snapshot(const HostTest& is_offered = nullptr, std::span<const PodPtr> leaving = {});

  // Makes the movable pods of deleting nodes pending, and puts pending pods on the hosts that they are
  // nominated to. The pods that are then left pending, but are neither provisionable nor leaving a node, are
  // dropped. The first step is kept to the uids in `only_leavers`, if that is given.
  void settle(Snapshot& snapshot, bool as_nominated = true,
              const std::set<std::string>* only_leavers = nullptr);

  // Nominates each pod, in this order. `hosts` has the id of each node of a plan, new ones last.
  void nominate(const Snapshot& snapshot, const std::vector<PodIndex>& pods,
                const std::vector<NodeIndex>& node_of_pod, const std::vector<Host>& hosts);

 private:
  struct TypeAndPrice {
    std::shared_ptr<const Catalog> catalog;
    std::int64_t version = 0;  // Of the claim.
    const InstanceType* type = nullptr;
    std::optional<double> price;
  };

  [[nodiscard]] const TypeAndPrice& priced_type_of(const Node& node, const NodeClaimRecord& claim);
  [[nodiscard]] NodeClaimPtr as_launched(const NodeClaimPtr& claim);
  void complete(Node& node, const NodeClaimRecord& claim);
  void place_promised_pods(Snapshot& snapshot);

  Context& context_;
  PoolCatalogs& catalogs_;
  Launcher& launcher_;
  Nominations& nominations_;
  AssumedPods assumed_;
  std::unordered_map<std::string, TypeAndPrice> priced_types_;  // By claim.
};

}  // namespace nodesmith::controller
