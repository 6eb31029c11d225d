#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "solver/compile/census.hpp"
#include "solver/compile/device_dimensions.hpp"

// The resource claims of a compiled problem. The packers see them as a choice of sites, and a few more
// dimensions. On most nodes, whose cards are all alike, that says it all. Where order matters, as with MIG
// partitions or cards of two sizes, a layout has sites of its own, and PlacementState also follows the
// allocator from pod to pod.
namespace nodesmith::solver {

class CompiledDevices {
 public:
  // Null if no pending pod has a claim.
  [[nodiscard]] static std::shared_ptr<const CompiledDevices> of(const Problem& problem,
                                                                 const Census& census);
  CompiledDevices(const Problem& problem, const Census& census);

  [[nodiscard]] const std::vector<DeviceDimension>& dimensions() const { return dimensions_; }
  [[nodiscard]] bool order_matters() const { return order_matters_; }

  // For a pending entry of the census or a daemon's: a number for its list of claims, or none if it has none.
  [[nodiscard]] Index demand_of(Index entry) const { return demand_of_entry_[entry]; }
  // The position in the dimensions of each of those claims.
  [[nodiscard]] std::span<const Index> claims_of(Index entry) const;

  [[nodiscard]] Index layout_of(NodeIndex node) const { return layout_of_node_[node]; }
  [[nodiscard]] Index layout_of(const Catalog& catalog, Index type) const {
    return layouts_of_types_.at(&catalog)[type];
  }
  // The layout that stands for this one in a site. Layouts share one if order matters on neither and the same
  // pods match them.
  [[nodiscard]] Index site_layout(Index layout) const { return site_layouts_[layout]; }
  // Whether the layout has the kinds of device that the pod claims, or has its claims allocated.
  [[nodiscard]] bool matches(Index layout, const PodShape& shape) const;
  // Equal for two pending entries of the census if they match the same layouts. None if it has no claim.
  [[nodiscard]] Index matches_of(Index entry) const {
    return demand_of(entry) == kNone ? kNone : demands_[demand_of(entry)].matches;
  }
  // What a new node has in a dimension, beside the daemons of these positions.
  [[nodiscard]] Amount available(Index layout, std::size_t dimension, std::span<const Index> daemons) const;
  [[nodiscard]] const std::set<DeviceAllocator::ClaimName>& claims_on(NodeIndex node) const {
    return nodes_[node].claims();
  }

  // A *state* is a layout after some pods have had their devices. None stands for all layouts where order
  // does not matter.
  [[nodiscard]] Index first_state(Index layout) const {
    return layouts_[layout].order_matters ? layout : kNone;
  }
  [[nodiscard]] Index after_daemons(Index state, std::span<const Index> daemons) const;
  // How many pods in a row get their devices after the `earlier` ones, up to `wanted`.
  [[nodiscard]] int how_many_allocate(Index state, std::span<const Index> earlier, Index demand,
                                      int wanted) const;

 private:
  struct DeviceDemand {
    const PodShape* shape;
    std::vector<Index> claims;
    Index matches = kNone;
  };

  void add_demands(const Census& census);
  void add_layouts(const Problem& problem);
  void add_matches();
  // None if the pod cannot have its devices. The mutex must be held.
  [[nodiscard]] Index next_state(Index state, Index demand) const;

  std::vector<const DeviceClaim*> claims_;
  std::set<DeviceAllocator::ClaimName> names_;
  std::vector<DeviceDemand> demands_;
  std::vector<Index> demand_of_entry_;
  Index first_daemon_;
  IndexedVector<NodeIndex, DeviceAllocator> nodes_;
  std::vector<DeviceLayout> layouts_;
  std::vector<Index> site_layouts_;
  std::vector<Index> layout_of_node_;
  std::map<const Catalog*, std::vector<Index>> layouts_of_types_;
  std::vector<DeviceDimension> dimensions_;
  bool order_matters_ = false;

  // The states are found as the searches come to them.
  mutable std::mutex mutex_;
  mutable std::vector<DeviceAllocator> states_;
  mutable std::map<std::pair<Index, Index>, Index> transitions_;
};

}  // namespace nodesmith::solver
