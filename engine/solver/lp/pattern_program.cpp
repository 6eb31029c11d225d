#include "solver/lp/pattern_program.hpp"

#include <algorithm>
#include <limits>

namespace nodesmith::solver {
namespace {

constexpr int kMostSearches = 8;  // For one container in one round.
constexpr double kBoldness = 0.5;

double worth_of(const std::vector<std::pair<Index, int>>& contents, const std::vector<double>& values) {
  double sum = 0;
  for (const auto& [kind, pods] : contents) sum += values[kind] * pods;
  return sum;
}

}  // namespace

PatternProgram::PatternProgram(std::vector<PodKind> kinds, std::vector<Container> containers)
    : kinds_(std::move(kinds)), containers_(std::move(containers)), best_values_(kinds_.size()) {
  // To start with: for each kind, the container that holds it most cheaply with nothing else.
  std::vector<double> cheapest(kinds_.size(), std::numeric_limits<double>::infinity());
  patterns_.resize(kinds_.size());
  for (Index at = 0; at < containers_.size(); ++at) {
    Container& container = containers_[at];
    weights_.emplace_back(container.available.size(), 1 / static_cast<double>(container.available.size()));
    std::erase_if(container.kinds, [&](Index kind) {
      const int pods = most_in(container, kind);
      if (pods > 0 && container.cost / pods < cheapest[kind]) {
        cheapest[kind] = container.cost / pods;
        patterns_[kind] = {at, {{kind, pods}}};
      }
      return pods == 0;
    });
  }
  for (const Pattern& pattern : patterns_) {
    if (pattern.container != kNone) cost_unit_ = std::max(cost_unit_, containers_[pattern.container].cost);
  }
  restart();
}

int PatternProgram::most_in(const Container& container, Index kind) const {
  const PodKind& its = kinds_[kind];
  Amount most = std::min(its.pods, its.most_on_a_node);
  for (std::size_t dim = 0; dim < its.need.size(); ++dim) {
    if (its.need[dim] > 0) most = std::min(most, container.available[dim] / its.need[dim]);
  }
  return static_cast<int>(most);
}

void PatternProgram::restart() {
  std::vector<double> least;
  row_of_kind_.clear();
  for (const PodKind& kind : kinds_) {
    row_of_kind_.push_back(kind.pods > 0 ? static_cast<Index>(least.size()) : kNone);
    if (kind.pods > 0) least.push_back(kind.pods);
  }
  simplex_.emplace(std::move(least), 2);
  for (Pattern& pattern : std::exchange(patterns_, {})) {
    for (auto& [kind, pods] : pattern.contents) pods = std::min(pods, kinds_[kind].pods);
    std::erase_if(pattern.contents, [](const auto& content) { return content.second == 0; });
    if (!pattern.contents.empty()) add(std::move(pattern));
  }
}

void PatternProgram::remove(std::span<const std::pair<Index, int>> pods) {
  for (const auto& [kind, count] : pods) kinds_[kind].pods -= count;
  restart();
}

void PatternProgram::add(Pattern pattern) {
  std::vector<Simplex::Coefficient> entries;
  entries.reserve(pattern.contents.size());
  for (const auto& [kind, pods] : pattern.contents)
    entries.push_back({row_of_kind_[kind], static_cast<double>(pods)});
  simplex_->add_column(containers_[pattern.container].cost / cost_unit_, entries);
  patterns_.push_back(std::move(pattern));
}

// Finds patterns that are worth more than they cost at `values`, and lowers the values of their pods until
// they are not. So each search finds a different pattern, and the values end as a feasible dual.
void PatternProgram::cut_down(Index at, std::vector<double>& values, std::vector<double>& safe_shares,
                              bool for_proof, const WorkLimits& effort) {
  const Container& container = containers_[at];
  const Knapsack::Goal goal{(container.cost * (1 + 1e-9)) + 1e-12, effort.tolerance / 2,
                            effort.knapsack_steps};
  std::vector<Knapsack::Item> items;
  for (int search = 1;; ++search) {
    items.clear();
    for (const Index kind : container.kinds) {
      if (values[kind] > 0)
        items.push_back({kind, kinds_[kind].need.data(), values[kind],
                         std::min(kinds_[kind].pods, kinds_[kind].most_on_a_node)});
    }
    Knapsack::BestContents best = knapsack_.solve(items, container.available, weights_[at], goal);
    const bool is_last = best.contents.empty() || search == (for_proof ? 4 : 1) * kMostSearches;
    double most = best.at_most;
    if (!for_proof) most = std::max(goal.worth_more_than, worth_of(best.contents, values));
    if (!best.contents.empty()) {
      for (std::vector<double>* lowered : {&values, &best_values_}) {
        const double share =
            std::min(1.0, container.cost / std::max(1e-300, worth_of(best.contents, *lowered)));
        for (const auto& [kind, pods] : best.contents) (*lowered)[kind] *= share;
      }
      add({at, std::move(best.contents)});
    }
    if (!is_last) continue;
    for (const Knapsack::Item& item : items)
      safe_shares[item.kind] = std::min(safe_shares[item.kind], container.cost / most);
    return;
  }
}

double PatternProgram::total_of(const std::vector<double>& values) const {
  double total = 0;
  for (Index kind = 0; kind < kinds_.size(); ++kind) total += values[kind] * kinds_[kind].pods;
  return total;
}

// The duals of the simplex swing widely, so patterns are sought part of the way from the best values so far.
bool PatternProgram::price_containers(double boldness, const WorkLimits& effort, const Deadline& deadline) {
  std::vector<double> values(kinds_.size());
  for (Index kind = 0; kind < kinds_.size(); ++kind) {
    if (kinds_[kind].pods == 0) continue;
    values[kind] =
        (boldness * simplex_->dual(row_of_kind_[kind]) * cost_unit_) + ((1 - boldness) * best_values_[kind]);
  }
  std::vector<double> safe_shares(kinds_.size(), 1);
  const std::size_t known = patterns_.size();
  for (Index at = 0; at < containers_.size(); ++at) {
    if (deadline.is_over()) return false;
    cut_down(at, values, safe_shares, /*for_proof=*/false, effort);
  }
  std::ranges::transform(values, safe_shares, values.begin(), std::multiplies());
  if (total_of(values) > total_of(best_values_)) best_values_ = std::move(values);
  return patterns_.size() > known;
}

double PatternProgram::prove(const WorkLimits& effort, const Deadline& deadline) {
  std::vector<double> safe_shares(kinds_.size(), 1);
  for (Index at = 0; at < containers_.size(); ++at) {
    if (deadline.is_over()) return 0;
    cut_down(at, best_values_, safe_shares, /*for_proof=*/true, effort);
  }
  std::vector<double> proved(kinds_.size());
  std::ranges::transform(best_values_, safe_shares, proved.begin(), std::multiplies());
  return total_of(proved) * (1 - 1e-11);
}

void PatternProgram::solve(const WorkLimits& effort, const Deadline& deadline) {
  constexpr int kPivotsAtATime = 200;
  const auto work = [&] { return knapsack_.work() + simplex_->work(); };
  const std::int64_t end = work() + effort.work;

  while (!deadline.is_over()) {
    if (!simplex_->solve(kPivotsAtATime)) {
      if (work() > end + effort.work) return;
      continue;
    }
    const double estimate = total_of(best_values_);
    if (work() >= end || estimate >= (1 - effort.tolerance) * objective()) return;
    const bool found_nearby = estimate > 0 && price_containers(kBoldness, effort, deadline);
    if (!found_nearby && !price_containers(1, effort, deadline)) return;
  }
}

std::vector<std::pair<PatternProgram::Pattern, double>> PatternProgram::solution() const {
  std::vector<std::pair<Pattern, double>> used;
  for (const auto& [column, nodes] : simplex_->solution()) used.emplace_back(patterns_[column], nodes);
  return used;
}

}  // namespace nodesmith::solver
