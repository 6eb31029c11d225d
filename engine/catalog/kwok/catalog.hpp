#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "model/catalog.hpp"
#include "model/quantity.hpp"

// The instance types of Karpenter's KWOK provider, whose nodes are simulated: its rules for a type's labels
// and overhead, which instance-type files follow too, and its default catalog.
namespace nodesmith::kwok {

inline constexpr std::string_view kGroup = "karpenter.kwok.sh";
inline constexpr std::string_view kNodeClassKind = "KWOKNodeClass";
inline constexpr std::string_view kReservationIdLabel = "karpenter.kwok.sh/reservation-id";
inline constexpr std::string_view kZonePrefix = "test-zone-";  // Of the generated catalog.

// Sorted. Each is a free key of a catalog in which no type or offering speaks of it.
inline constexpr std::array kFreeUnlessDefined{label::kCapacityType, label::kWindowsBuild, label::kRegion,
                                               label::kZone};

// A type as KWOK describes one.
struct TypeSpec {
  std::string name;
  std::string architecture;
  std::vector<std::string> operating_systems;
  SortedMap<Quantity> resources;
};

// With its name, architecture and systems as labels, KWOK's overhead, and no offerings.
[[nodiscard]] InstanceType make_type(const TypeSpec& spec);

// The `karpenter.kwok.sh` labels of such a type.
[[nodiscard]] Labels derived_labels(const TypeSpec& spec);

// The 144 made-up types that KWOK offers by default.
[[nodiscard]] Catalog generated_catalog();

}  // namespace nodesmith::kwok
