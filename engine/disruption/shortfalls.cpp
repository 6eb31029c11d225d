#include "disruption/shortfalls.hpp"

#include <cmath>

#include "base/hashing.hpp"

namespace nodesmith::disruption {
namespace {

constexpr std::chrono::minutes kLife(45);
constexpr double kShareOfShortfall = 0.7;

}  // namespace

std::uint64_t Shortfalls::key_of(const Problem& problem, std::span<const NodeIndex> nodes) {
  std::uint64_t key = 0;
  for (const NodeIndex node : nodes) key += hash_of(problem.nodes[node].name);
  return key;
}

void Shortfalls::note(std::uint64_t key, double estimate, double shortfall, Time now) {
  if (now >= next_sweep_) {
    std::erase_if(entries_, [now](const auto& entry) { return entry.second.expires <= now; });
    next_sweep_ = now + kLife;
  }
  // A move that pays may still be blocked.
  entries_[key] = {estimate + (kShareOfShortfall * std::abs(shortfall)), now + kLife};
}

bool Shortfalls::rule_out(std::uint64_t key, double estimate, Time now) const {
  const auto entry = entries_.find(key);
  return entry != entries_.end() && now < entry->second.expires && estimate < entry->second.needed_estimate;
}

}  // namespace nodesmith::disruption
