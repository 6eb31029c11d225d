#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/index.hpp"

namespace nodesmith::solver {

// Minimises c·x subject to A x >= b and x >= 0, by the revised primal simplex method with a dense inverse: it
// is meant for up to a few hundred rows. Columns can be added between solves, and each solve starts from the
// last basis. Entries should be of the order of 1. Nothing here is proved; a bound must check the duals
// itself.
class Simplex {
 public:
  struct Coefficient {
    Index row;
    double value;
  };

  // A row may also be met at `shortfall_cost` a unit, so that there always is a solution.
  Simplex(std::vector<double> least, double shortfall_cost);

  ~Simplex();

  // Returns its number, from 0.
  Index add_column(double cost, std::span<const Coefficient> entries);
  // Whether the optimum was reached within this many pivots. The solution is feasible in any case.
  bool solve(int most_pivots);

  // A count of the steps taken, which stands in for time where the result must not depend on the clock.
  [[nodiscard]] std::int64_t work() const;
  [[nodiscard]] double objective() const;
  [[nodiscard]] double dual(Index row) const;
  // The columns that are not 0, and their values.
  [[nodiscard]] std::vector<std::pair<Index, double>> solution() const;

 private:
  struct Workspace;
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace nodesmith::solver
