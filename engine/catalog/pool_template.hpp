#pragma once

#include <string>
#include <vector>

#include "base/errors.hpp"
#include "model/node.hpp"

namespace nodesmith {

// A NodePool that the input does not have, but implies.
struct PoolTemplate {
  std::string name;
  NodeClassRef node_class;
  std::vector<Requirement> requirements;
  Labels labels;
  std::vector<Taint> taints;
  int weight = 0;
  SourceLocation location;  // Of what implies it.
};

}  // namespace nodesmith
