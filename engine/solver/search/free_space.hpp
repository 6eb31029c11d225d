#pragma once

#include <vector>

#include "solver/feasibility/host_load.hpp"

namespace nodesmith::solver {

// The existing nodes' loads as pods are promised to them, with an index that skips full nodes a block at a
// time.
class FreeSpace {
 public:
  // With the loads of the existing nodes, in order.
  FreeSpace(const Compiled& compiled, IndexedVector<HostIndex, HostLoad> loads);

  [[nodiscard]] const HostLoad& load_of(HostIndex host) const { return loads_[host]; }
  // Ignores a new node.
  void promise(HostIndex host, ClassIndex pod_class, int pods);
  // The first node from `from` on that has the resources free. Past the last one if none has.
  [[nodiscard]] HostIndex next_with_room(AmountSpan request, HostIndex from) const;

 private:
  static constexpr std::size_t kBlock = 32;

  // The lesser of CPU and memory, as shares of the demand. It tells nodes that have CPU or memory left from
  // those that have both, which the most of each in a block does not.
  [[nodiscard]] double scarcest(AmountSpan amounts) const;
  [[nodiscard]] AmountSpan row(const std::vector<Amount>& rows, std::size_t at) const {
    return std::span(rows).subspan(at * compiled_.dims(), compiled_.dims());
  }
  void measure(HostIndex host);
  void summarise(std::size_t block);

  const Compiled& compiled_;
  IndexedVector<HostIndex, HostLoad> loads_;
  std::vector<std::pair<Index, double>> scales_;  // Their dimensions, each with 1 over its demand.
  std::vector<Amount> free_;                      // For each node, of each resource.
  std::vector<double> scarcest_;                  // By node.
  std::vector<Amount> most_free_;                 // For each block, of each resource.
  std::vector<double> most_scarcest_;             // By block.
};

}  // namespace nodesmith::solver
