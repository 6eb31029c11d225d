#pragma once

#include <string>
#include <vector>

#include "base/shared_list.hpp"
#include "model/node.hpp"
#include "model/pod.hpp"

namespace nodesmith {

// The most replicas of a workload that any one node, and any one zone, holds.
struct Concentration {
  int per_node = 0;
  int per_zone = 0;
};

// A cluster at one moment: what runs, what waits, and what may be bought. It is the input of the solver and
// of disruption, and the loader and the controller each make one. Its parts refer to each other by position.
struct Problem {
  SharedList<ShapeIndex, PodShape> shapes;
  IndexedVector<PodIndex, Pod> pods;
  std::vector<Workload> workloads;
  std::vector<Daemon> daemons;
  IndexedVector<NodeIndex, Node> nodes;
  std::vector<NodePool> pools;
  std::vector<PodDisruptionBudget> pdbs;
  std::vector<EvictionTerms> eviction_terms;  // Of the first so many pods. The others have the defaults.
  // Of the first so many workloads: what keeping apart accepts, where that is more than half of the replicas.
  // A move sets it to how things stand, so that it buys nothing in order to spread them further.
  std::vector<Concentration> accepted_concentrations;

  [[nodiscard]] const PodShape& shape_of(PodIndex pod) const { return shapes[pods[pod].shape]; }
  [[nodiscard]] EvictionTerms terms_of(PodIndex pod) const {
    return pod < eviction_terms.size() ? eviction_terms[pod] : EvictionTerms{};
  }
  // `namespace/name`.
  [[nodiscard]] std::string full_name(PodIndex pod) const {
    return shape_of(pod).namespace_name + "/" + pods[pod].name;
  }
  // `Deployment namespace/name`, or the pod's own title if it has no workload.
  [[nodiscard]] std::string owner_title(PodIndex pod) const {
    if (shape_of(pod).workload == kNone) return "Pod " + full_name(pod);
    const Workload& workload = workloads[shape_of(pod).workload];
    return workload.kind + " " + workload.namespace_name + "/" + workload.name;
  }
};

}  // namespace nodesmith
