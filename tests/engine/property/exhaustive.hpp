#pragma once

#include <compare>
#include <cstdint>
#include <limits>
#include <optional>
#include <set>
#include <vector>

#include "property/layout_rules.hpp"

namespace nodesmith::testing::oracle {

// How far a layout strays from what users steer by. Each part is a sum over pods, and lower is better.
struct Deviation {
  static constexpr int kAny = 1000;

  int later_terms = 0;  // The position of the first required term that the pod's node meets.
  int on_new_nodes = 0;
  int lighter_pools = 0;  // The number of heavier weights that could take each pod of the pod's new node.
  int on_paid_nodes = 0;  // New and not reserved.

  [[nodiscard]] Deviation operator+(const Deviation& other) const;
  [[nodiscard]] bool is_within(const Deviation& most) const;
  auto operator<=>(const Deviation&) const = default;
};

// In millionths, so that sums are exact. At equal price, fewer nodes are cheaper.
struct Cost {
  std::int64_t price = 0;
  int nodes = 0;

  [[nodiscard]] static std::int64_t price_of(double hourly);
  [[nodiscard]] Cost operator+(const Cost& other) const { return {price + other.price, nodes + other.nodes}; }
  auto operator<=>(const Cost&) const = default;
};

struct Goal {
  static constexpr Cost kAnyCost{std::numeric_limits<std::int64_t>::max() / 4};

  PodMix placed = 0;  // Exactly these pods.
  Deviation most = {Deviation::kAny, Deviation::kAny, Deviation::kAny, Deviation::kAny};
  Cost below = kAnyCost;
};

// Searches all valid layouts that may be bought, skipping only those that cannot meet the goal or have an
// equal that is no more expensive.
class Exhaustive {
 public:
  explicit Exhaustive(const LayoutRules& rules);

  [[nodiscard]] std::optional<Layout> any(const Goal& goal) const;
  [[nodiscard]] std::optional<Layout> cheapest(Goal goal) const;

  [[nodiscard]] Cost cost_of(const Layout& layout) const;
  [[nodiscard]] Deviation deviation_of(const Layout& layout) const;

 private:
  struct Choice {
    Assignment assigned;
    Cost cost;
    Deviation deviation;
  };
  class Search;

  [[nodiscard]] Choice choice_of(const Assignment& assigned) const;
  void add_launches(const std::vector<Index>& alike_sites, PodMix mix);

  const LayoutRules& rules_;
  std::vector<std::set<int>> weights_;  // By shape: those of the pools that could take one such pod.
  std::vector<Choice> launches_;        // Cheapest first.
  std::vector<Cost> least_cost_;        // By mix, on new nodes and with no rule across nodes.
};

}  // namespace nodesmith::testing::oracle
