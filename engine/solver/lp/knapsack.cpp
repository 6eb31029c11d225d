#include "solver/lp/knapsack.hpp"

#include <algorithm>
#include <functional>
#include <limits>

namespace nodesmith::solver {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();
constexpr int kWeighings = 4;

}  // namespace

// For any weights that add up to 1, no contents are worth more than the best value for a weighted share of
// the space. Shifts weight towards what that best item uses most, which lowers this ceiling. Returns the
// lowest seen.
double Knapsack::weigh(std::span<const Item> items, std::vector<double>& weights) {
  const std::size_t dims = left_.size();
  std::vector<double> next = weights;
  double lowest = kUnbounded;
  for (int round = 0; round < kWeighings && lowest > best_.at_most; ++round) {
    const Item* densest = nullptr;
    double density = 0;
    for (const Item& item : items) {
      double size = 0;
      for (std::size_t dim = 0; dim < dims; ++dim)
        size += next[dim] * scales_[dim] * static_cast<double>(item.need[dim]);
      if (item.value > density * size) std::tie(densest, density) = std::pair(&item, item.value / size);
    }
    work_ += std::ssize(items);
    if (density < lowest) std::tie(lowest, weights) = std::pair(density, next);
    if (densest == nullptr) break;
    double largest = 0;
    double sum = 0;
    for (std::size_t dim = 0; dim < dims; ++dim)
      largest = std::max(largest, scales_[dim] * static_cast<double>(densest->need[dim]));
    for (std::size_t dim = 0; dim < dims; ++dim) {
      sum += next[dim] =
          (next[dim] + 0.002) *
          (1 + (scales_[dim] * static_cast<double>(densest->need[dim]) / largest / (round + 1)));
    }
    for (double& weight : next) weight /= sum;
  }
  return lowest;
}

// An item is of no use beside a denser one that is no larger, worth no less and too plentiful to run out.
void Knapsack::drop_dominated(std::span<const Amount> available) {
  std::vector<const Item*> plentiful;
  std::size_t kept = 0;
  for (const WeighedItem& candidate : candidates_) {
    const Item& item = candidate.item;
    const auto beats = [&](const Item* other) {
      return other->value >= item.value &&
             std::equal(item.need, item.need + available.size(), other->need, std::greater_equal());
    };
    if (std::ranges::any_of(plentiful, beats)) continue;
    candidates_[kept++] = candidate;
    const auto lasts = [&](Amount has, Amount need) { return need == 0 || has / need > item.most; };
    if (!std::equal(available.begin(), available.end(), item.need, lasts))
      plentiful.push_back(&candidates_[kept - 1].item);
  }
  candidates_.resize(kept);
}

void Knapsack::prepare_ceilings() {
  const std::size_t dims = left_.size();
  best_per_unit_.assign((candidates_.size() + 1) * dims, 0);
  for (std::size_t at = candidates_.size(); at-- > 0;) {
    const Item& item = candidates_[at].item;
    for (std::size_t dim = 0; dim < dims; ++dim) {
      const double per_unit =
          item.need[dim] > 0 ? item.value / static_cast<double>(item.need[dim]) : kUnbounded;
      best_per_unit_[(at * dims) + dim] = std::max(per_unit, best_per_unit_[((at + 1) * dims) + dim]);
    }
  }
}

// The most that the candidates from this one on can add.
double Knapsack::ceiling(std::size_t from, double size_left) const {
  double most = candidates_[from].density * size_left;
  for (std::size_t dim = 0; dim < left_.size(); ++dim) {
    const double per_unit = best_per_unit_[(from * left_.size()) + dim];
    if (per_unit < kUnbounded) most = std::min(most, per_unit * static_cast<double>(left_[dim]));
  }
  return most;
}

void Knapsack::branch(std::size_t from, double value, double size_left) {
  if (value > best_.at_most) best_ = {contents_, value};
  const std::size_t dims = left_.size();
  for (std::size_t at = from; at < candidates_.size() && --steps_left_ > 0; ++at) {
    const auto& [item, size, density] = candidates_[at];
    if (!std::equal(left_.begin(), left_.end(), item.need, std::greater_equal())) continue;
    if (const double most = value + ceiling(at, size_left); most <= best_.at_most * margin_) {
      passed_over_ = std::max(passed_over_, most);
      return;
    }
    Amount copies = item.most;
    for (std::size_t dim = 0; dim < dims && copies > 1; ++dim) {
      if (item.need[dim] > 0) copies = std::min(copies, left_[dim] / item.need[dim]);
    }
    for (std::size_t dim = 0; dim < dims; ++dim) left_[dim] -= copies * item.need[dim];
    for (auto count = static_cast<int>(copies); count > 0; --count) {
      contents_.emplace_back(item.kind, count);
      branch(at + 1, value + (count * item.value), size_left - (count * size));
      contents_.pop_back();
      for (std::size_t dim = 0; dim < dims; ++dim) left_[dim] += item.need[dim];
      --steps_left_;
    }
  }
}

Knapsack::BestContents Knapsack::solve(std::span<const Item> items, std::span<const Amount> available,
                                       std::vector<double>& weights, const Goal& goal) {
  left_.assign(available.begin(), available.end());
  scales_.clear();
  for (const Amount amount : available) scales_.push_back(amount > 0 ? 1 / static_cast<double>(amount) : 0);
  best_ = {.at_most = goal.worth_more_than};
  margin_ = 1 + goal.tolerance;
  if (const double most = weigh(items, weights); most <= best_.at_most * margin_)
    return {.at_most = std::max(most, best_.at_most)};

  candidates_.clear();
  for (const Item& item : items) {
    double size = 0;
    for (std::size_t dim = 0; dim < available.size(); ++dim)
      size += weights[dim] * scales_[dim] * static_cast<double>(item.need[dim]);
    candidates_.push_back({item, size, item.value / size});
  }
  std::ranges::stable_sort(candidates_, std::greater(), &WeighedItem::density);
  drop_dominated(available);
  prepare_ceilings();
  steps_left_ = goal.most_steps;
  passed_over_ = 0;
  branch(0, 0, 1 + 1e-12);
  work_ += (8 * std::ssize(items)) + goal.most_steps - steps_left_;
  if (steps_left_ > 0) return {std::move(best_.contents), std::max(best_.at_most, passed_over_)};

  // Fractions of the densest candidates, as many as there are of each.
  double fractional = 0;
  double size_left = 1;
  for (const auto& [item, size, density] : candidates_) {
    const double taken = std::min(size_left, size * item.most);
    fractional += taken * density;
    size_left -= taken;
  }
  best_.at_most = std::max(best_.at_most, std::min(fractional, ceiling(0, 1)));
  return best_;
}

}  // namespace nodesmith::solver
