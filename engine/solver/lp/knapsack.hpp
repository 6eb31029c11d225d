#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "model/pod.hpp"

namespace nodesmith::solver {

// The most valuable contents of one node, by branch and bound. Keeps its buffers between calls.
class Knapsack {
 public:
  struct Item {
    Index kind = kNone;
    const Amount* need = nullptr;  // Of each resource.
    double value = 0;
    int most = 0;
  };
  struct Goal {
    double worth_more_than = 0;
    double tolerance = 0;         // Contents that are better by less than this share are not looked for.
    std::int64_t most_steps = 0;  // After these, the result is the best so far, with a weaker `at_most`.
  };
  struct BestContents {
    // Kinds and counts; empty unless they are worth more than asked.
    std::vector<std::pair<Index, int>> contents;
    double at_most = 0;  // Proved for any contents; at least what was asked.
  };

  // `weights` say which resources are scarce. They are improved, and best passed again for the same space.

  BestContents solve(std::span<const Item> items, std::span<const Amount> available,
                     std::vector<double>& weights, const Goal& goal);

  [[nodiscard]] std::int64_t work() const { return work_; }

 private:
  struct WeighedItem {
    Item item;
    double size = 0;     // Its shares of the space, weighted.
    double density = 0;  // Its value over that.
  };

  double weigh(std::span<const Item> items, std::vector<double>& weights);
  void drop_dominated(std::span<const Amount> available);
  void prepare_ceilings();
  [[nodiscard]] double ceiling(std::size_t from, double size_left) const;
  void branch(std::size_t from, double value, double size_left);

  std::vector<WeighedItem> candidates_;
  std::vector<double> scales_;
  std::vector<double> best_per_unit_;  // For each candidate and resource, from that candidate on.
  std::vector<Amount> left_;
  std::vector<std::pair<Index, int>> contents_;
  BestContents best_;
  double margin_ = 1;
  double passed_over_ = 0;  // The highest ceiling of a branch that was not searched.
  std::int64_t steps_left_ = 0;
  std::int64_t work_ = 0;
};

}  // namespace nodesmith::solver
