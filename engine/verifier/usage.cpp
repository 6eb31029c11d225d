#include "verifier/usage.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace nodesmith::verifier {

void PodUsage::add(const PodShape& shape) {
  add_to(requests, shape.requests);
  ports.insert(ports.end(), shape.host_ports.begin(), shape.host_ports.end());
}

PodUsage usage_of(const Problem& problem, std::span<const PodIndex> pods) {
  PodUsage usage;
  for (const PodIndex pod : pods) usage.add(problem.shape_of(pod));
  return usage;
}

Resources existing_capacity(const Problem& problem, const NodePool& pool) {
  Resources total;
  for (const Node& node : problem.nodes) {
    if (node.pool != pool.name || node.deleting) continue;
    add_to(total, node.capacity);
    ++total[resource::kNodes];
  }
  return total;
}

Amount usable(const Resources& allocatable, std::string_view name, double headroom_percent) {
  const Amount amount = allocatable.get(name);
  if (headroom_percent == 0 || (name != resource::kCpu && name != resource::kMemory)) return amount;
  return static_cast<Amount>(std::floor(static_cast<double>(amount) * (1 - (headroom_percent / 100))));
}

std::optional<std::string> short_resource(const Resources& allocatable, const PodUsage& pods,
                                          const PodUsage& daemons, double headroom_percent) {
  for (const auto& [name, amount] : pods.requests) {
    if (amount + daemons.requests.get(name) > usable(allocatable, name, headroom_percent)) return name;
  }
  for (const auto& [name, amount] : daemons.requests) {
    if (amount > usable(allocatable, name, headroom_percent)) return name;
  }
  for (const auto& [name, amount] : allocatable) {
    if (amount < 0) return name;
  }
  return std::nullopt;
}

const HostPort* clashing_port(std::span<const HostPort> wanted, std::span<const HostPort> taken) {
  const auto port = std::ranges::find_first_of(wanted, taken, &HostPort::conflicts_with);
  return port == wanted.end() ? nullptr : &*port;
}

SortedMap<Amount> attachments_of(const Problem& problem, std::span<const PodIndex> pods) {
  SortedMap<Amount> attachments;
  std::set<std::pair<std::string_view, std::string_view>> seen;
  for (const PodIndex pod : pods) {
    const PodShape& shape = problem.shape_of(pod);
    for (const Volume& volume : shape.volumes) {
      if (volume.driver.empty()) continue;
      if (volume.claim.empty() || seen.emplace(shape.namespace_name, volume.claim).second)
        ++attachments[volume.driver];
    }
  }
  return attachments;
}

}  // namespace nodesmith::verifier
