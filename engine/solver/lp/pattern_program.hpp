#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "solver/deadline.hpp"
#include "solver/lp/knapsack.hpp"
#include "solver/lp/simplex.hpp"

namespace nodesmith::solver {

// The linear program of Gilmore and Gomory, on bare numbers and by column generation: nodes may be bought in
// fractions, but each holds whole pods. It is far tighter than the LP relaxation where pods are large against
// nodes.
class PatternProgram {
 public:
  struct PodKind {
    std::vector<Amount> need;
    int pods = 0;
    int most_on_a_node = 0;
  };
  struct Container {
    double cost = 0;
    std::vector<Amount> available;
    std::vector<Index> kinds;  // Those that may go in.
  };
  struct Pattern {
    Index container = kNone;
    std::vector<std::pair<Index, int>> contents;
  };
  struct WorkLimits {
    std::int64_t work = 0;            // In all.
    std::int64_t knapsack_steps = 0;  // For each search for a pattern.
    double tolerance = 1e-3;          // Stop when the bound is this close.
  };

  PatternProgram(std::vector<PodKind> kinds, std::vector<Container> containers);

  // Generates patterns. A later call goes on from where this one ends.
  void solve(const WorkLimits& effort, const Deadline& deadline);
  // Takes pods out of the program, and keeps what is left of the patterns.
  void remove(std::span<const std::pair<Index, int>> pods);

  // A lower bound for the pods that are left: the best duals so far, lowered until no pattern can be worth
  // more than it costs. It holds however little effort is given.
  double prove(const WorkLimits& effort, const Deadline& deadline);
  [[nodiscard]] double objective() const { return simplex_->objective() * cost_unit_; }
  [[nodiscard]] std::vector<std::pair<Pattern, double>> solution() const;

 private:
  [[nodiscard]] int most_in(const Container& container, Index kind) const;
  [[nodiscard]] double total_of(const std::vector<double>& values) const;
  void restart();
  void add(Pattern pattern);
  void cut_down(Index at, std::vector<double>& values, std::vector<double>& safe_shares, bool for_proof,
                const WorkLimits& effort);
  // Returns whether there were new patterns.
  bool price_containers(double boldness, const WorkLimits& effort, const Deadline& deadline);

  std::vector<PodKind> kinds_;
  std::vector<Container> containers_;
  std::vector<double> best_values_;  // By kind. No pattern has been found to be worth more than it costs.
  std::vector<std::vector<double>> weights_;  // By container.
  std::vector<Index> row_of_kind_;            // None for a kind with no pods left.
  std::vector<Pattern> patterns_;             // By column.
  std::optional<Simplex> simplex_;
  Knapsack knapsack_;
  double cost_unit_ = 1e-9;
};

}  // namespace nodesmith::solver
