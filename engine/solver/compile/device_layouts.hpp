#pragma once

#include <span>
#include <vector>

#include "base/hashing.hpp"
#include "model/device_allocator.hpp"

// A *layout* is the free devices of a node, as far as the claims of one problem can tell. A catalog and a
// large cluster have few between them.
namespace nodesmith::solver {

// Of the copies of a claim that need no device.
inline constexpr Amount kEndlessCopies = Amount{1} << 30;

// What one claim can have of a layout.
struct ClaimOnLayout {
  Amount most_copies = 0;   // No order of pods gets more. 0 exactly if it cannot be met even alone.
  bool is_matched = false;  // See matches().
  Amount by_plugin = 0;     // See DeviceAllocator::provided_by_plugin().
  // For each request, the devices that it might get. They are all empty if the claim takes none here.
  std::vector<std::vector<Index>> usable;
  std::vector<Amount> counts;  // For each request that has such devices, the fewest that it takes.
};

struct DeviceLayout {
  DeviceAllocator allocator;  // Of one node that has it.
  std::vector<ClaimOnLayout> claims;
  // Counting devices does not tell which pods fit: it matters which devices the earlier ones got.
  bool order_matters = false;
};

// Whether the node has, for each request, a device that it selects, be it free or not.
[[nodiscard]] bool matches(const DeviceAllocator& node, const DeviceClaim& claim);

// The fewest devices that the request takes on any node.
[[nodiscard]] Amount least_count(const DeviceAlternatives& alternatives);

class DeviceLayouts {
 public:
  // `names` are those of the claims that pods may find allocated.
  DeviceLayouts(std::span<const DeviceClaim* const> claims, std::set<DeviceAllocator::ClaimName> names);

  // The position of the node's layout.
  Index add(const DeviceAllocator& node);
  [[nodiscard]] std::vector<DeviceLayout> take() && { return std::move(layouts_); }

 private:
  [[nodiscard]] std::vector<std::int64_t> signature_of(const DeviceAllocator& node) const;

  std::span<const DeviceClaim* const> claims_;
  std::set<DeviceAllocator::ClaimName> names_;
  std::vector<const DeviceRequest*> distinct_requests_;  // By what they select and tolerate.
  std::set<std::string_view> matched_attributes_;
  Interner<std::vector<std::int64_t>> signatures_;
  std::vector<DeviceLayout> layouts_;
};

}  // namespace nodesmith::solver
