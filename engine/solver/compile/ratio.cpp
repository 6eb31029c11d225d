#include "solver/compile/ratio.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

namespace nodesmith::solver {
namespace {

// By largest remainder; ties go to the larger share, and then to the first name.
SortedMap<int> nearest_split(const SortedMap<int>& shares, int pods) {
  std::int64_t whole = 0;
  for (const auto& [value, share] : shares) whole += share;
  SortedMap<int> split;
  if (whole == 0) return split;
  std::vector<std::pair<std::string, int>> by_remainder(shares.begin(), shares.end());
  std::ranges::stable_sort(by_remainder, std::greater(), [&](const auto& entry) {
    return std::pair(std::int64_t{pods} * entry.second % whole, entry.second);
  });
  int unassigned = pods;
  for (const auto& [value, share] : shares)
    unassigned -= split[value] = static_cast<int>(std::int64_t{pods} * share / whole);
  for (const auto& [value, share] : std::span(by_remainder).first(unassigned)) ++split[value];
  return split;
}

}  // namespace

SortedMap<int> ratio_targets(SortedMap<int> shares, int pods, const SortedMap<int>& running) {
  const SortedMap<int> split = nearest_split(shares, pods);
  const int all_pods = pods;
  for (const auto& [value, target] : split) {
    if (running.get(value) <= target) continue;
    shares.erase(value);
    pods -= running.get(value);
  }
  return pods == all_pods ? split : ratio_targets(std::move(shares), pods, running);
}

}  // namespace nodesmith::solver
