#include "solver/lp/simplex.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>

namespace nodesmith::solver {
namespace {

constexpr double kLeastPivot = 1e-9;
constexpr double kLeastGain = 1e-9;
// Covering programs are very degenerate. Raising each row by a different trifle keeps the method from
// cycling.
constexpr double kPerturbation = 1e-9;

}  // namespace

// Columns are, in this order: a surplus for each row, a shortfall for each row, and the caller's.
struct Simplex::State {
  std::vector<double> costs;
  std::vector<Entry> entries;
  std::vector<Index> starts{0};
  std::vector<Index> basis;  // By row.
  Eigen::MatrixXd inverse;
  Eigen::VectorXd values;  // Of the basis.
  Eigen::VectorXd duals;
  Eigen::VectorXd direction;
  std::int64_t work = 0;

  [[nodiscard]] Index rows() const { return static_cast<Index>(basis.size()); }
  [[nodiscard]] std::span<const Entry> column(Index at) const {
    return {entries.data() + starts[at], entries.data() + starts[at + 1]};
  }
  void add(double cost, std::span<const Entry> column_entries) {
    costs.push_back(cost);
    entries.insert(entries.end(), column_entries.begin(), column_entries.end());
    starts.push_back(static_cast<Index>(entries.size()));
  }

  // The column with the most negative reduced cost, and that cost.
  [[nodiscard]] std::pair<Index, double> entering() const {
    std::pair<Index, double> best(kNone, -kLeastGain);
    for (Index at = 0; at < costs.size(); ++at) {
      double reduced = costs[at];
      for (const auto& [row, value] : column(at)) reduced -= duals[row] * value;
      if (reduced < best.second) best = {at, reduced};
    }
    return best;
  }

  // Harris's ratio test: among the rows that block about first, the one with the largest pivot.
  [[nodiscard]] Index leaving() const {
    double reach = std::numeric_limits<double>::infinity();
    for (Index row = 0; row < rows(); ++row) {
      if (direction[row] > kLeastPivot) reach = std::min(reach, (values[row] + 1e-11) / direction[row]);
    }
    Index best = kNone;
    for (Index row = 0; row < rows(); ++row) {
      if (direction[row] <= kLeastPivot || values[row] > reach * direction[row]) continue;
      if (best == kNone || direction[row] > direction[best]) best = row;
    }
    return best;
  }

  void pivot(Index column_in, double reduced, Index row) {
    const double pivot_value = direction[row];
    const double step = values[row] / pivot_value;
    values = (values - (step * direction)).cwiseMax(0);
    values[row] = step;
    for (Index at = 0; at < rows(); ++at) {
      const double factor = inverse(row, at) / pivot_value;
      if (factor == 0) continue;
      inverse.col(at) -= factor * direction;
      inverse(row, at) = factor;
      duals[at] += reduced * factor;
    }
    basis[row] = column_in;
  }

  // The updates of the duals cancel large shortfall costs, and lose digits in doing so.
  void recompute_duals() {
    for (Index row = 0; row < rows(); ++row) direction[row] = costs[basis[row]];
    for (Index at = 0; at < rows(); ++at) duals[at] = inverse.col(at).dot(direction);
  }
};

Simplex::Simplex(std::vector<double> least, double shortfall_cost) : state_(std::make_unique<State>()) {
  State& state = *state_;
  const auto rows = static_cast<Index>(least.size());
  state.inverse.setZero(rows, rows);
  state.values.resize(rows);
  state.duals.resize(rows);
  state.direction.resize(rows);
  for (Index row = 0; row < rows; ++row) state.add(0, std::array{Entry{row, -1}});
  for (Index row = 0; row < rows; ++row) {
    state.add(shortfall_cost, std::array{Entry{row, 1}});
    const bool is_short = least[row] > 0;
    state.basis.push_back(is_short ? rows + row : row);
    state.inverse(row, row) = is_short ? 1 : -1;
    state.values[row] = std::abs(least[row]) + (kPerturbation * (1 + (row * 37 % 101) / 101.0));
  }
  state.recompute_duals();
}

Simplex::Simplex(Simplex&&) noexcept = default;
Simplex& Simplex::operator=(Simplex&&) noexcept = default;
Simplex::~Simplex() = default;

Index Simplex::add_column(double cost, std::span<const Entry> entries) {
  state_->add(cost, entries);
  return static_cast<Index>(state_->costs.size() - 1) - (2 * state_->rows());
}

bool Simplex::solve(int most_pivots) {
  State& state = *state_;
  bool duals_are_fresh = true;
  for (int pivots = 0; pivots < most_pivots;) {
    state.work += (std::ssize(state.entries) / 4) + (state.inverse.size() / 16);
    const auto [column, reduced] = state.entering();
    if (column == kNone) {
      if (std::exchange(duals_are_fresh, true)) return true;
      state.recompute_duals();
      continue;
    }
    state.direction.setZero();
    for (const auto& [row, value] : state.column(column)) state.direction += value * state.inverse.col(row);
    const Index row = state.leaving();
    // Costs are never negative, so only rounding can make a column look unbounded.
    if (row == kNone) break;
    state.pivot(column, reduced, row);
    duals_are_fresh = ++pivots % 64 == 0;
    if (duals_are_fresh) state.recompute_duals();
  }
  state.recompute_duals();
  return false;
}

std::int64_t Simplex::work() const { return state_->work; }

double Simplex::objective() const {
  double sum = 0;
  for (Index row = 0; row < state_->rows(); ++row)
    sum += state_->costs[state_->basis[row]] * state_->values[row];
  return sum;
}

double Simplex::dual(Index row) const { return std::max(0.0, state_->duals[row]); }

std::vector<std::pair<Index, double>> Simplex::solution() const {
  std::vector<std::pair<Index, double>> columns;
  const Index first = 2 * state_->rows();
  for (Index row = 0; row < state_->rows(); ++row) {
    if (state_->basis[row] >= first && state_->values[row] > 1e-7)
      columns.emplace_back(state_->basis[row] - first, state_->values[row]);
  }
  return columns;
}

}  // namespace nodesmith::solver
