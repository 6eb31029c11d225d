#pragma once

#include "base/hashing.hpp"
#include "model/pod.hpp"

namespace nodesmith {

// Equal values hash alike; fields that rarely differ alone are left out.
inline void hash_into(Hasher& hasher, const ValueSet& values) {
  hasher.add(values.listed()).add(values.least().value_or(0)).add(values.most().value_or(0));
}
inline void hash_into(Hasher& hasher, const PodSelector& selector) {
  hasher.add(selector.namespaces).add(selector.labels);
}
inline void hash_into(Hasher& hasher, const Taint& taint) { hasher.add(taint.key).add(taint.value); }
inline void hash_into(Hasher& hasher, const Toleration& toleration) {
  hasher.add(toleration.key).add(toleration.value);
}
inline void hash_into(Hasher& hasher, const AffinityTerm& term) {
  hasher.add(term.topology_key).add(term.selector);
}
inline void hash_into(Hasher& hasher, const SpreadConstraint& spread) {
  hasher.add(spread.topology_key).add(spread.selector).add(spread.max_skew).add(spread.min_domains);
}
inline void hash_into(Hasher& hasher, const HostPort& port) { hasher.add(port.port).add(port.ip); }
inline void hash_into(Hasher& hasher, const Volume& volume) {
  hasher.add(volume.claim).add(volume.driver).add(volume.reachable_from);
}
inline void hash_into(Hasher& hasher, const DeviceRequest& request) {
  hasher.add(request.device_class).add(request.selectors).add(request.count);
}
inline void hash_into(Hasher& hasher, const DeviceClaim& claim) {
  hasher.add(claim.requests).add(claim.matched_attributes);
}
inline void hash_into(Hasher& hasher, const ResourceClaim& claim) {
  hasher.add(claim.name).add(claim.devices);
}
inline void hash_into(Hasher& hasher, const Workload& workload) {
  hasher.add(workload.kind).add(workload.namespace_name).add(workload.name);
}
template <typename Term>
void hash_into(Hasher& hasher, const Weighted<Term>& weighted) {
  hasher.add(weighted.weight).add(weighted.term);
}

// Only flags are left out: shapes that differ in any one field by the thousand must not collide.
inline void hash_into(Hasher& hasher, const PodShape& shape) {
  hasher.add(std::tie(shape.namespace_name, shape.labels, shape.workload, shape.requests, shape.priority,
                      shape.node_selector, shape.required_terms, shape.preferred_terms, shape.tolerations,
                      shape.host_ports, shape.volumes, shape.spreads, shape.affinity, shape.anti_affinity,
                      shape.preferred_affinity, shape.preferred_anti_affinity, shape.unschedulable_reason,
                      shape.successor_requests, shape.claims, shape.gang));
  if (shape.ratio) hasher.add(shape.ratio->key).add(shape.ratio->shares);
}

}  // namespace nodesmith
