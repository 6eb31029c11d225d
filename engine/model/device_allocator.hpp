#pragma once

#include <memory>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "model/device_set.hpp"
#include "model/problem.hpp"

namespace nodesmith {

// The devices of one node, while pods get theirs one after the other. Like kube-scheduler, it gives a pod the
// first devices that meet all of its claims together, and takes none back from an earlier pod.
class DeviceAllocator {
 public:
  using ClaimName = std::pair<std::string, std::string>;  // A namespace and a name.

  // `devices` may be null. Both must outlive it.
  DeviceAllocator(const DeviceSet* devices, const Resources& allocatable);
  explicit DeviceAllocator(const InstanceType& type)
      : DeviceAllocator(type.devices.get(), type.allocatable) {}

  [[nodiscard]] const DeviceSet& devices() const { return *devices_; }
  [[nodiscard]] bool is_taken(Index device) const { return taken_[device]; }
  [[nodiscard]] Amount left_of(Index counter) const { return left_[counter]; }
  // The named claims that are allocated here. Another pod that uses one needs no more devices.
  [[nodiscard]] const std::set<ClaimName>& claims() const { return claims_; }

  // Whether the device is free, has enough left of its counters, and has no taint that keeps the request off.
  [[nodiscard]] bool may_take(Index device, const DeviceRequest& request) const;
  // For the claim of an extended resource: how much a device plugin provides, if that is more than there are
  // devices. Then the claim takes none. Otherwise 0.
  [[nodiscard]] Amount provided_by_plugin(const DeviceClaim& claim) const;

  // Each changes nothing if it fails.
  bool allocate(std::span<const DeviceClaim* const> claims);
  bool allocate(const PodShape& pod);

  void take(Index device);
  // Changes nothing, and returns false, unless the node has all of its devices.
  bool hold(const DeviceAllocation& allocation);

  bool operator==(const DeviceAllocator&) const = default;

 private:
  class Search;

  void give_back(Index device);

  const DeviceSet* devices_;
  const Resources* allocatable_;
  std::vector<bool> taken_;
  std::vector<Amount> left_;
  std::set<ClaimName> claims_;
};

// Of each node, with its running pods. Those whose devices are not on record get the first that will do.
[[nodiscard]] IndexedVector<NodeIndex, DeviceAllocator> allocators_of_nodes(const Problem& problem);

}  // namespace nodesmith
