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

}  // namespace nodesmith
