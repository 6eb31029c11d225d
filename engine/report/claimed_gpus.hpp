#pragma once

#include "model/device_allocator.hpp"

namespace nodesmith {

// Counts the cards of one node that pods get through claims. A partition counts as its share of a card, and a
// claim that pods share counts for the first of them.
class ClaimedGpus {
 public:
  // Of a node or of a type, which must outlive it.
  explicit ClaimedGpus(const auto& host) : allocator_(host.devices.get(), host.allocatable) {}

  [[nodiscard]] double cards() const;
  // Returns how many more are in use with this pod.
  double add(const PodShape& pod);

 private:
  [[nodiscard]] double in_use() const;

  DeviceAllocator allocator_;
};

}  // namespace nodesmith
