#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/problem.hpp"

namespace nodesmith::verifier {

// What some pods take of a node.
struct PodUsage {
  Resources requests;
  std::vector<HostPort> ports;

  void add(const PodShape& shape);
  auto operator<=>(const PodUsage&) const = default;
};

[[nodiscard]] PodUsage usage_of(const Problem& problem, std::span<const PodIndex> pods);

// What the pool's existing nodes count against its limits, `nodes` among them.
[[nodiscard]] Resources existing_capacity(const Problem& problem, const NodePool& pool);

// The allocatable amount of a resource, less the headroom.
[[nodiscard]] Amount usable(const Resources& allocatable, std::string_view name, double headroom_percent);

// A resource of which a new node has too little for its pods and its daemons.
[[nodiscard]] std::optional<std::string> short_resource(const Resources& allocatable, const PodUsage& pods,
                                                        const PodUsage& daemons, double headroom_percent);

// One of `wanted` that conflicts with one of `taken`.
[[nodiscard]] const HostPort* clashing_port(std::span<const HostPort> wanted,
                                            std::span<const HostPort> taken);

// The number of distinct claims that the pods have with each CSI driver.
[[nodiscard]] SortedMap<Amount> attachments_of(const Problem& problem, std::span<const PodIndex> pods);

}  // namespace nodesmith::verifier
