#include "controller/steering/victim_order.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <string>

#include "base/hashing.hpp"

namespace nodesmith::controller {
namespace {

// The pods that are left in each domain of one topology key.
class PodsLeft {
 public:
  // With no `max_skew`, no domain should have more than half of the pods.
  PodsLeft(std::string_view key, std::optional<int> max_skew, std::span<const Labels* const> nodes)
      : max_skew_(max_skew), pods_(static_cast<int>(nodes.size())) {
    Interner<std::string> domains;
    for (const Labels* labels : nodes)
      ++slot_at(counts_, domain_of_.emplace_back(domains.intern(labels->get(key))));
    most_ = std::ranges::max(counts_);
  }

  // To take from the fullest domain never makes things worse than they must be.
  [[nodiscard]] bool can_lose(Index pod) const {
    const int count = counts_[domain_of_[pod]];
    return count == most_ || (max_skew_ ? most_ - (count - 1) <= *max_skew_ : most_ <= pods_ / 2);
  }

  void lose(Index pod) {
    --counts_[domain_of_[pod]];
    --pods_;
    most_ = std::ranges::max(counts_);
  }

 private:
  std::optional<int> max_skew_;
  int pods_;
  int most_ = 0;
  std::vector<Index> domain_of_;  // By pod.
  std::vector<int> counts_;
};

}  // namespace

std::vector<Index> victim_order(const PodShape& shape, std::span<const Labels* const> nodes,
                                std::size_t wanted, const std::vector<bool>& listed, bool keep_apart) {
  if (nodes.empty()) return {};
  std::vector<PodsLeft> rules;
  rules.reserve(shape.spreads.size() + 2);
  for (const SpreadConstraint& spread : shape.spreads)
    rules.emplace_back(spread.topology_key, spread.max_skew, nodes);
  for (const std::string_view key : {label::kZone, label::kHostname}) {
    if (keep_apart) rules.emplace_back(key, std::nullopt, nodes);
  }
  std::vector<Index> left(nodes.size());
  std::iota(left.begin(), left.end(), 0);
  std::vector<Index> order;
  while (left.size() > 1) {
    const auto next = std::ranges::find_if(left, [&](Index pod) {
      return (order.size() < wanted || listed[pod]) &&
             std::ranges::all_of(rules, [pod](const PodsLeft& rule) { return rule.can_lose(pod); });
    });
    if (next == left.end()) break;
    for (PodsLeft& rule : rules) rule.lose(*next);
    order.push_back(*next);
    left.erase(next);
  }
  return order;
}

}  // namespace nodesmith::controller
