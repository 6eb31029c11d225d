#include "controller/steering/rising_costs.hpp"

#include <algorithm>
#include <iterator>

#include "base/index.hpp"

namespace nodesmith::controller {
namespace {

// Karpenter divides a deletion cost by 2^27, so these hardly sway it if it takes over.
constexpr std::int64_t kLowest = -4'000'000;
constexpr std::int64_t kUsualGap = 1'000;

// The positions of a longest increasing subsequence of the costs that are in range.
std::vector<Index> longest_rising(const std::vector<std::optional<std::int64_t>>& costs) {
  std::vector<Index> ends;  // For each length, where the lowest such sequence ends.
  std::vector<Index> previous(costs.size(), kNone);
  for (Index at = 0; at < costs.size(); ++at) {
    if (!costs[at] || *costs[at] <= kLowest || *costs[at] >= 0) continue;
    const auto end = std::ranges::lower_bound(ends, costs[at], {}, [&](Index other) { return costs[other]; });
    if (end != ends.begin()) previous[at] = *std::prev(end);
    (end == ends.end() ? ends.emplace_back() : *end) = at;
  }
  for (std::size_t length = ends.size(); length > 1; --length) ends[length - 2] = previous[ends[length - 1]];
  return ends;
}

}  // namespace

std::vector<std::int64_t> rising_costs(const std::vector<std::optional<std::int64_t>>& present) {
  std::vector<Index> kept = longest_rising(present);
  kept.push_back(static_cast<Index>(present.size()));
  std::vector<std::int64_t> costs;
  for (const Index end : kept) {
    const bool is_last = end == present.size();
    const std::int64_t high = is_last ? 0 : present[end].value_or(0);
    const std::int64_t low = !costs.empty() ? costs.back() : is_last ? kLowest / 2 : kLowest;
    const auto steps = static_cast<std::int64_t>(end - costs.size()) + 1;
    const std::int64_t gap = std::min(kUsualGap, (high - low) / steps);
    if (gap == 0 && kept.size() > 1)
      return rising_costs(std::vector<std::optional<std::int64_t>>(present.size()));
    const std::int64_t from = is_last ? low : high - (gap * steps);
    for (std::int64_t step = 1; step < steps; ++step) costs.push_back(from + (gap * step));
    if (!is_last) costs.push_back(high);
  }
  return costs;
}

}  // namespace nodesmith::controller
