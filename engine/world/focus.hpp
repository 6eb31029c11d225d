#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "model/node.hpp"
#include "world/shapes.hpp"

namespace nodesmith {

// What can bear on some waiting pods from a node that they are not offered: a few of its pods and labels.
class Focus {
 public:
  explicit Focus(std::vector<std::shared_ptr<const ResolvedPod>> waiting);

  // Whether a rule ties such a pod to a waiting one, either way round. If so, its labels are kept too.
  [[nodiscard]] bool take_in(const ResolvedPod& running, bool has_volumes);
  // Keeps the labels that the pod's rules read.
  void keep_labels_for(const PodShape& shape);

  // With only those labels, and no room.
  [[nodiscard]] Node outline_of(const Node& node) const;

 private:
  std::vector<std::shared_ptr<const ResolvedPod>> waiting_;
  std::set<std::string> label_keys_;
};

}  // namespace nodesmith
