#pragma once

#include <span>
#include <vector>

#include "model/selector_index.hpp"

namespace nodesmith {

// Finds the running pods that bear on where some pods may go by more than the room, ports and volumes that
// they take. It numbers their shapes from 0, and keeps references to them.
class TieIndex {
 public:
  Index add(const PodShape& shape);

  [[nodiscard]] std::span<const Index> of_workload(Index workload) const;
  // Sorted: those that a rule of one of the shapes selects, that repel one, or that are of the workload of
  // one.
  [[nodiscard]] std::vector<Index> tied_to(std::span<const PodShape* const> shapes) const;

 private:
  LabelIndex by_labels_;
  SelectorIndex anti_affinities_;
  std::vector<Index> holders_;  // Of each of those.
  std::vector<std::vector<Index>> by_workload_;
};

}  // namespace nodesmith
