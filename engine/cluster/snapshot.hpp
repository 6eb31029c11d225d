#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/cache.hpp"
#include "cluster/shapes.hpp"
#include "model/problem.hpp"

namespace nodesmith {

using PodPtr = Store<PodRecord>::Ptr;
using NodePtr = Store<NodeRecord>::Ptr;
using NodeClaimPtr = Store<NodeClaimRecord>::Ptr;
using PoolPtr = Store<PoolRecord>::Ptr;

// A node that exists or is to be: a NodeClaim, a Node, or both.
struct Host {
  NodeClaimPtr node_claim;
  NodePtr node;

  // The same from before it is launched until it is gone.
  [[nodiscard]] std::string id() const {
    return node_claim ? node_claim->meta.name : "node/" + node->meta.name;
  }
  [[nodiscard]] bool has_taint(std::string_view key) const;
  [[nodiscard]] bool is_starting() const;
  [[nodiscard]] bool is_going() const;  // Deleted, or its Node has vanished.
};

[[nodiscard]] Host host_of(const Cache& cache, const NodePtr& node);

// A cache at one moment, as a Problem.
struct Snapshot {
  Problem problem;
  IndexedVector<NodeIndex, Host> hosts;
  IndexedVector<PodIndex, PodPtr> pods;  // Null for a buffer's.
  std::map<std::string, NodeIndex, std::less<>> node_by_id;
  std::vector<bool> is_outline;  // By node: see take_snapshot.

  void keep_pods(const std::function<bool(PodIndex)>& keep);
};

using HostTest = std::function<bool(const Host&)>;

// Unbound pods are pending, whatever kube-scheduler thinks of them, and no node has our holding taint. Each
// of `claims` that has an allocatable is a node, whether its Node has come or not. There are no pools and no
// prices.
//
// With `is_offered`, it serves only to filter the pending pods on those nodes, and is much cheaper: another
// started node may be an outline, with no room and only the pods that bear on that. Workloads and
// PodDisruptionBudgets may then be left out. The `leaving` pods are to be filtered too, once the caller has
// made them pending.
[[nodiscard]] Snapshot take_snapshot(const Cache& cache, Shapes& shapes,
                                     const std::vector<NodeClaimPtr>& claims,
                                     const HostTest& is_offered = nullptr,
                                     std::span<const PodPtr> leaving = {});

// Adds the pending pods that stand for the room of the cache's CapacityBuffers.
void add_buffer_pods(Snapshot& snapshot, const Cache& cache, Shapes& shapes);

// Whether the pod needs a node, and is not a DaemonSet's.
[[nodiscard]] bool is_waiting(const PodRecord& pod);

}  // namespace nodesmith
