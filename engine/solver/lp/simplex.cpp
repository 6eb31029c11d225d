#include "solver/lp/simplex.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace nodesmith::solver {
namespace {

constexpr double kLeastPivot = 1e-9;
constexpr double kLeastGain = 1e-9;
// Covering programs are very degenerate. Raising each row by a different trifle keeps the method from
// cycling.
constexpr double kPerturbation = 1e-9;

}  // namespace

// Columns are, in this order: a surplus for each row, a shortfall for each row, and the caller's.
struct Simplex::Workspace {
  std::vector<double> costs;
  std::vector<Coefficient> entries;
  std::vector<Index> starts{0};
  std::vector<Index> basis;  // By row.
  Eigen::MatrixXd inverse;
  Eigen::VectorXd values;  // Of the basis.
  Eigen::VectorXd duals;
  Eigen::VectorXd direction;
  std::int64_t work = 0;

  [[nodiscard]] Index rows() const { return static_cast<Index>(basis.size()); }
  [[nodiscard]] std::span<const Coefficient> column(Index at) const {
    return {entries.data() + starts[at], entries.data() + starts[at + 1]};
  }
  void add(double cost, std::span<const Coefficient> column_entries) {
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

Simplex::Simplex(std::vector<double> least, double shortfall_cost)
    : workspace_(std::make_unique<Workspace>()) {
  Workspace& workspace = *workspace_;
  const auto rows = static_cast<Index>(least.size());
  workspace.inverse.setZero(rows, rows);
  workspace.values.resize(rows);
  workspace.duals.resize(rows);
  workspace.direction.resize(rows);
  for (Index row = 0; row < rows; ++row) workspace.add(0, std::array{Coefficient{row, -1}});
  for (Index row = 0; row < rows; ++row) {
    workspace.add(shortfall_cost, std::array{Coefficient{row, 1}});
    const bool is_short = least[row] > 0;
    workspace.basis.push_back(is_short ? rows + row : row);
    workspace.inverse(row, row) = is_short ? 1 : -1;
    workspace.values[row] = std::abs(least[row]) + (kPerturbation * (1 + (row * 37 % 101) / 101.0));
  }
  workspace.recompute_duals();
}

Simplex::~Simplex() = default;

Index Simplex::add_column(double cost, std::span<const Coefficient> entries) {
  workspace_->add(cost, entries);
  return static_cast<Index>(workspace_->costs.size() - 1) - (2 * workspace_->rows());
}

bool Simplex::solve(int most_pivots) {
  Workspace& workspace = *workspace_;
  bool duals_are_fresh = true;
  for (int pivots = 0; pivots < most_pivots;) {
    workspace.work += (std::ssize(workspace.entries) / 4) + (workspace.inverse.size() / 16);
    const auto [column, reduced] = workspace.entering();
    if (column == kNone) {
      if (std::exchange(duals_are_fresh, true)) return true;
      workspace.recompute_duals();
      continue;
    }
    workspace.direction.setZero();
    for (const auto& [row, value] : workspace.column(column))
      workspace.direction += value * workspace.inverse.col(row);
    const Index row = workspace.leaving();
    // Costs are never negative, so only rounding can make a column look unbounded.
    if (row == kNone) break;
    workspace.pivot(column, reduced, row);
    duals_are_fresh = ++pivots % 64 == 0;
    if (duals_are_fresh) workspace.recompute_duals();
  }
  workspace.recompute_duals();
  return false;
}

std::int64_t Simplex::work() const { return workspace_->work; }

double Simplex::objective() const {
  double sum = 0;
  for (Index row = 0; row < workspace_->rows(); ++row)
    sum += workspace_->costs[workspace_->basis[row]] * workspace_->values[row];
  return sum;
}

double Simplex::dual(Index row) const { return std::max(0.0, workspace_->duals[row]); }

std::vector<std::pair<Index, double>> Simplex::solution() const {
  std::vector<std::pair<Index, double>> columns;
  const Index first = 2 * workspace_->rows();
  for (Index row = 0; row < workspace_->rows(); ++row) {
    if (workspace_->basis[row] >= first && workspace_->values[row] > 1e-7)
      columns.emplace_back(workspace_->basis[row] - first, workspace_->values[row]);
  }
  return columns;
}

}  // namespace nodesmith::solver
