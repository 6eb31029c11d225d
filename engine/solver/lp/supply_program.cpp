#include "solver/lp/supply_program.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <span>

#include "solver/lp/simplex.hpp"

namespace nodesmith::solver {
namespace {

constexpr int kMostRounds = 200;
constexpr double kGapThatWillDo = 1e-4;
// Groups beyond these share rows, which costs rounds but no accuracy.
constexpr std::size_t kMostGroupRows = 32;

double dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// Rows are: each supply's resources, as shares of the totals; the groups; the needs, as shares of themselves.
class Master {
 public:
  explicit Master(const SupplyProgram& program)
      : program_(program),
        duals_{.prices = std::vector(program.supplies.size(), std::vector<double>(dims_))},
        need_prices_(program.needs.size()) {}

  SupplySolution solve() && {
    double best_bound = -1;
    SupplySolution best;
    for (int round = 0; round < kMostRounds; ++round) {
      simplex_.solve(2000);
      read_duals();
      const bool has_new_nodes = add_node_columns();
      const bool has_new_loads = add_load_columns();
      make_duals_feasible();
      if (const double bound = bound_of_duals(); bound > best_bound || round == 0)
        std::tie(best_bound, best) = std::pair(bound, duals_);
      if ((!has_new_nodes && !has_new_loads) ||
          best_bound >= (1 - kGapThatWillDo) * simplex_.objective() * cost_unit_)
        break;
    }
    best.fractions = fractions();
    return best;
  }

 private:
  [[nodiscard]] double share(double amount, std::size_t dim) const {
    return program_.totals[dim] > 0 ? amount / program_.totals[dim] : 0;
  }
  [[nodiscard]] std::span<const double> available(const NodeSupply& supply, std::size_t kind) const {
    return std::span(supply.available).subspan(kind * dims_, dims_);
  }

  // About what the whole load costs, so that the objective is of the order of 1.
  [[nodiscard]] double estimate_cost() const {
    double largest = 0;
    for (std::size_t dim = 0; dim < dims_; ++dim) {
      double least = std::numeric_limits<double>::infinity();
      for (const NodeSupply& supply : program_.supplies) {
        for (std::size_t kind = 0; kind < supply.costs.size(); ++kind) {
          const double part = share(available(supply, kind)[dim], dim);
          if (part > 0 && supply.costs[kind] > 0) least = std::min(least, supply.costs[kind] / part);
        }
      }
      if (least < std::numeric_limits<double>::infinity()) largest = std::max(largest, least);
    }
    return largest > 0 ? largest : 1;
  }

  [[nodiscard]] std::vector<double> right_hand_side() const {
    std::vector<double> least;
    for (const NodeSupply& supply : program_.supplies) {
      for (std::size_t dim = 0; dim < dims_; ++dim)
        least.push_back(-std::min(2.0, share(supply.free[dim], dim)));
    }
    least.resize(first_need_row_ + program_.needs.size(), 1);
    return least;
  }

  void read_duals() {
    for (std::size_t supply = 0; supply < program_.supplies.size(); ++supply) {
      for (std::size_t dim = 0; dim < dims_; ++dim) {
        duals_.prices[supply][dim] = share(simplex_.dual((supply * dims_) + dim) * cost_unit_, dim);
      }
    }
    for (std::size_t need = 0; need < need_prices_.size(); ++need) {
      need_prices_[need] = simplex_.dual(first_need_row_ + need) * cost_unit_ / program_.needs[need].nodes;
    }
  }

  [[nodiscard]] bool serves(std::size_t need, Index supply) const {
    return std::ranges::binary_search(program_.needs[need].supplies, supply);
  }
  [[nodiscard]] double node_bonus(Index supply) const {
    double bonus = 0;
    for (std::size_t need = 0; need < need_prices_.size(); ++need)
      bonus += serves(need, supply) ? need_prices_[need] : 0;
    return bonus;
  }

  // For each supply, the kind of node that is worth the most for its cost.
  bool add_node_columns() {
    bool added = false;
    for (Index at = 0; at < program_.supplies.size(); ++at) {
      const NodeSupply& supply = program_.supplies[at];
      const double bonus = node_bonus(at);
      std::size_t best = kNone;
      double best_ratio = 1 + 1e-7;
      for (std::size_t kind = 0; kind < supply.costs.size(); ++kind) {
        const double ratio = (dot(duals_.prices[at], available(supply, kind)) + bonus) /
                             (supply.costs[kind] + (1e-12 * cost_unit_));
        if (ratio > best_ratio) std::tie(best, best_ratio) = std::pair(kind, ratio);
      }
      if (best == kNone) continue;
      entries_.clear();
      for (std::size_t dim = 0; dim < dims_; ++dim)
        add_entry((at * dims_) + dim, share(available(supply, best)[dim], dim));
      for (std::size_t need = 0; need < need_prices_.size(); ++need) {
        if (serves(need, at)) add_entry(first_need_row_ + need, 1 / program_.needs[need].nodes);
      }
      // As many nodes as make the column's largest entry 1.
      const double nodes = 1 / std::ranges::max(entries_, {}, &Simplex::Coefficient::value).value;
      for (Simplex::Coefficient& entry : entries_) entry.value *= nodes;
      simplex_.add_column(supply.costs[best] * nodes / cost_unit_, entries_);
      routings_.emplace_back();
      added = true;
    }
    return added;
  }

  // The position in its group of the demand's cheapest supply, and its cost there.
  [[nodiscard]] std::pair<Index, double> cheapest_supply(const PooledDemand& demand) const {
    std::pair<Index, double> best(0, std::numeric_limits<double>::infinity());
    const std::vector<Index>& supplies = program_.groups[demand.group];
    for (Index option = 0; option < supplies.size(); ++option) {
      const double cost = dot(duals_.prices[supplies[option]], demand.load);
      if (cost < best.second) best = {option, cost};
    }
    return best;
  }

  bool add_load_columns() {
    std::vector<Routing> routings(group_rows_);
    std::vector<double> costs(group_rows_);
    for (Index at = 0; at < program_.demands.size(); ++at) {
      const std::size_t row = program_.demands[at].group % group_rows_;
      const auto [option, cost] = cheapest_supply(program_.demands[at]);
      routings[row].emplace_back(at, option);
      costs[row] += cost;
    }
    bool added = false;
    for (std::size_t row = 0; row < group_rows_; ++row) {
      if (costs[row] / cost_unit_ >= simplex_.dual(first_group_row_ + row) - 1e-8) continue;
      std::vector<double> loads(first_group_row_);
      for (const auto& [at, option] : routings[row]) {
        const PooledDemand& demand = program_.demands[at];
        for (std::size_t dim = 0; dim < dims_; ++dim)
          loads[(program_.groups[demand.group][option] * dims_) + dim] += demand.load[dim];
      }
      entries_.clear();
      for (std::size_t at = 0; at < loads.size(); ++at) add_entry(at, -share(loads[at], at % dims_));
      add_entry(first_group_row_ + row, 1);
      simplex_.add_column(0, entries_);
      routings_.push_back(std::move(routings[row]));
      added = true;
    }
    return added;
  }

  void add_entry(std::size_t row, double value) {
    if (value != 0) entries_.push_back({static_cast<Index>(row), value});
  }

  // Scales the prices down until no node is worth more than it costs.
  void make_duals_feasible() {
    double scale = 1;
    for (Index at = 0; at < program_.supplies.size(); ++at) {
      const std::vector<double>& costs = program_.supplies[at].costs;
      const double bonus = node_bonus(at);
      if (!costs.empty() && bonus > 0) scale = std::min(scale, std::ranges::min(costs) / bonus);
    }
    for (double& price : need_prices_) price *= scale;
    for (Index at = 0; at < program_.supplies.size(); ++at) {
      const NodeSupply& supply = program_.supplies[at];
      const double bonus = node_bonus(at);
      scale = 1;
      for (std::size_t kind = 0; kind < supply.costs.size(); ++kind) {
        const double worth = dot(duals_.prices[at], available(supply, kind));
        if (worth > 0) scale = std::min(scale, std::max(0.0, supply.costs[kind] - bonus) / worth);
      }
      for (double& price : duals_.prices[at]) price *= scale;
    }
  }

  double bound_of_duals() {
    duals_.constant = 0;
    for (std::size_t need = 0; need < need_prices_.size(); ++need)
      duals_.constant += need_prices_[need] * program_.needs[need].nodes;
    for (std::size_t at = 0; at < program_.supplies.size(); ++at)
      duals_.constant -= dot(duals_.prices[at], program_.supplies[at].free);
    double bound = duals_.constant;
    for (const PooledDemand& demand : program_.demands) bound += cheapest_supply(demand).second;
    return bound;
  }

  [[nodiscard]] std::vector<std::vector<double>> fractions() const {
    std::vector<std::vector<double>> all;
    all.reserve(program_.demands.size());
    for (const PooledDemand& demand : program_.demands)
      all.emplace_back(program_.groups[demand.group].size());
    for (const auto& [column, weight] : simplex_.solution()) {
      for (const auto& [demand, option] : routings_[column]) all[demand][option] += weight;
    }
    for (std::vector<double>& parts : all) {
      const double sum = std::accumulate(parts.begin(), parts.end(), 0.0);
      for (double& part : parts) part = sum > 0 ? part / sum : 1.0 / static_cast<double>(parts.size());
    }
    return all;
  }

  using Routing = std::vector<std::pair<Index, Index>>;  // Demands, and the position of the supply of each.

  const SupplyProgram& program_;
  std::size_t dims_ = program_.totals.size();
  std::size_t first_group_row_ = program_.supplies.size() * dims_;
  std::size_t group_rows_ = std::min(program_.groups.size(), kMostGroupRows);
  std::size_t first_need_row_ = first_group_row_ + group_rows_;
  double cost_unit_ = estimate_cost();
  Simplex simplex_{right_hand_side(), 1e5};
  SupplySolution duals_;
  std::vector<double> need_prices_;
  std::vector<Routing> routings_;  // By column; empty for a kind of node.
  std::vector<Simplex::Coefficient> entries_;
};

}  // namespace

SupplySolution solve_supply_program(const SupplyProgram& program) { return Master(program).solve(); }

}  // namespace nodesmith::solver
