#pragma once

#include <string>

#include "document/field.hpp"
#include "model/node.hpp"

namespace nodesmith {

struct PoolHash {
  std::string value;
  std::string version;
};

// The hash of a pool's `spec.template`, equal to Karpenter's so that neither controller sees the other's
// nodes as drifted. `node_class` is its nodeClassRef, completed. A template whose hash we cannot reproduce,
// one with a taint's `timeAdded`, gets a version of our own.
[[nodiscard]] PoolHash hash_pool_template(Field pool_template, const NodeClassRef& node_class);

}  // namespace nodesmith
