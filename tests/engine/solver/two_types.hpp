#pragma once

#include <string>
#include <string_view>

#include "support/builder.hpp"

namespace nodesmith::testing {

inline const std::string zone_key(label::kZone);
inline const std::string host_key(label::kHostname);

// On-demand in zones a, b and c, so six offerings.
inline ProblemBuilder two_types() {
  ProblemBuilder builder;
  builder.instance_type("small", {.cpu = "2", .memory = "16Gi", .price = 0.1});
  builder.instance_type("large", {.cpu = "8", .memory = "32Gi", .price = 0.5});
  return builder;
}

inline PodShape asking(std::string_view cpu, PodShape shape = {}) {
  add_to(shape.requests, resources({{"cpu", cpu}}));
  return shape;
}

inline Requirements in_zone(const std::string& zone) { return {one_of(label::kZone, {zone})}; }

inline Node node_of(std::string name, std::string_view cpu, const std::string& zone = "a") {
  Node node{.name = std::move(name)};
  node.labels[label::kZone] = zone;
  node.allocatable = resources({{"cpu", cpu}, {"memory", "16Gi"}});
  return node;
}

}  // namespace nodesmith::testing
