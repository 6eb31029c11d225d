#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>

#include "cluster/cache.hpp"
#include "cluster/replica_index.hpp"
#include "manifests/assembly/admission.hpp"
#include "manifests/assembly/node_devices.hpp"
#include "manifests/assembly/ownership.hpp"
#include "manifests/assembly/volume_claims.hpp"

namespace nodesmith {

// Resolves pods against a cache's other objects, and remembers the results until those change.
class Shapes {
 public:
  explicit Shapes(const Cache& cache);
  Shapes(const Shapes&) = delete;
  Shapes& operator=(const Shapes&) = delete;

  // Replicas share one.
  [[nodiscard]] std::shared_ptr<const ResolvedPod> of(const PodRecord& pod);
  // The requests of the pods on the node that have not finished. Valid until a pod changes.
  [[nodiscard]] const Resources& requested_on(const std::string& node);
  // Of the pods that have been resolved. It may have some whose pods have gone.
  [[nodiscard]] const std::vector<Workload>& workloads() const { return workloads_; }
  // Of the cache's pods as they are now. It may number the workloads anew, so call it before resolving pods
  // whose numbers must agree.
  [[nodiscard]] const ReplicaIndex& replicas();
  // Those of one workload. Valid until a pod changes.
  [[nodiscard]] std::vector<const ReplicaIndex::Replicas*> replicas_of(const Workload& workload);
  // `newest` is the DaemonSet's newest pod, if it has one.
  [[nodiscard]] PodShape of_daemon(const WorkloadObject& daemon_set, const PodRecord* newest);

  // What `make` gave when the two were last these very records. With no Node, it is made each time.
  [[nodiscard]] const Node& node_of(const std::shared_ptr<const NodeRecord>& node,
                                    const std::shared_ptr<const NodeClaimRecord>& node_claim,
                                    const std::function<Node()>& make);

  // Valid until a ResourceSlice or a ResourceClaim changes.
  [[nodiscard]] const NodeDevices& node_devices();

  struct Buffer {
    PodShape shape;
    std::int64_t replicas = 0;
  };
  // None if its template is missing.
  [[nodiscard]] std::optional<Buffer> of_buffer(const ObjectName& name, const BufferObject& buffer);

 private:
  struct Resolvers {
    Resolvers(const Inventory& inventory, ClaimPolicy policy)
        : admission(inventory, unheard, {.claims = policy}),
          claims(inventory, unheard),
          ownership(inventory) {}

    Notices unheard;
    Admission admission;
    VolumeClaims claims;
    Ownership ownership;
  };
  struct KnownSpec {
    std::weak_ptr<const PodSpec> spec;
    std::shared_ptr<const ResolvedPod> of_all;
    std::map<std::string, std::shared_ptr<const ResolvedPod>>
        by_name;  // Where claims are named after the pod.
  };

  struct KnownNode {
    std::weak_ptr<const NodeRecord> node;
    std::weak_ptr<const NodeClaimRecord> node_claim;
    Node made;
  };

  [[nodiscard]] Resolvers& resolvers();
  [[nodiscard]] ResolvedPod resolve(const PodRecord& pod);

  void forget_pods();
  // What a pod's shape has of the ResourceClaim of this name.
  using ClaimFacts = std::optional<std::tuple<DeviceClaim, std::string, bool>>;
  [[nodiscard]] ClaimFacts facts_of(const ObjectName& claim) const;

  const Cache& cache_;
  const Inventory& inventory_;
  std::optional<Resolvers> resolvers_;
  std::unordered_map<const PodSpec*, KnownSpec> known_;
  std::size_t next_sweep_ = 0;
  std::unordered_map<std::string, Resources> requested_;  // By node.
  std::vector<Workload> workloads_;
  std::map<Workload, Index> workload_numbers_;
  std::optional<ReplicaIndex> replicas_;
  std::vector<std::shared_ptr<const PodSpec>> unindexed_;  // They have come since replicas() was last called.
  std::unordered_map<const NodeRecord*, KnownNode> nodes_;
  std::size_t next_node_sweep_ = 0;
  std::map<ObjectName, ClaimFacts> named_claims_;  // As they were when the pods that name them were resolved.
  NodeDevices node_devices_;
  bool devices_have_changed_ = true;
};

}  // namespace nodesmith
