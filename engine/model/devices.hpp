#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/index.hpp"
#include "base/sorted_map.hpp"
#include "model/resources.hpp"
#include "model/taints.hpp"

// The devices of dynamic resource allocation, as a driver publishes them in ResourceSlices.
namespace nodesmith {

// Unknown: a catalog's device has the attribute, and only a running node can tell its value.
enum class AttributeType : std::uint8_t { kString, kInt, kBool, kVersion, kUnknown };

struct DeviceAttribute {
  AttributeType type = AttributeType::kString;
  std::string text;

  auto operator<=>(const DeviceAttribute&) const = default;
};

// What the partitions of one piece of hardware draw on, such as the memory of a card.
struct SharedCounter {
  std::string driver;
  std::string set;
  std::string name;
  Amount amount = 0;  // In thousandths.

  auto operator<=>(const SharedCounter&) const = default;
};

struct CounterUse {
  Index counter = kNone;  // Among those that are published with the device.
  Amount amount = 0;

  auto operator<=>(const CounterUse&) const = default;
};

struct Device {
  std::string driver;
  std::string name;
  // Both are by `domain/name`. A capacity that only a running node can tell is negative.
  SortedMap<DeviceAttribute> attributes;
  SortedMap<Quantity> capacity;
  std::vector<CounterUse> consumes;
  std::vector<Taint> taints;
  bool allows_multiple_allocations = false;

  auto operator<=>(const Device&) const = default;
};

}  // namespace nodesmith
