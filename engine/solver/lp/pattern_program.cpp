#include "solver/lp/pattern_program.hpp"

#include <algorithm>
#include <limits>

namespace nodesmith::solver {

PatternProgram::PatternProgram(std::vector<Kind> kinds, std::vector<Container> containers)
    : kinds_(std::move(kinds)), containers_(std::move(containers)) {
  // To start with: for each kind, the container that holds it most cheaply with nothing else.
  std::vector<double> cheapest(kinds_.size(), std::numeric_limits<double>::infinity());
  patterns_.resize(kinds_.size());
  for (Index at = 0; at < containers_.size(); ++at) {
    Container& container = containers_[at];
    weights_.emplace_back(container.room.size(), 1 / static_cast<double>(container.room.size()));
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

int PatternProgram::most_in(const Container& container, Index at) const {
  const Kind& kind = kinds_[at];
  Amount most = std::min(kind.pods, kind.most_on_a_node);
  for (std::size_t dim = 0; dim < kind.need.size(); ++dim) {
    if (kind.need[dim] > 0) most = std::min(most, container.room[dim] / kind.need[dim]);
  }
  return static_cast<int>(most);
}

void PatternProgram::restart() {
  std::vector<double> least;
  row_of_kind_.clear();
  for (const Kind& kind : kinds_) {
    row_of_kind_.push_back(kind.pods > 0 ? static_cast<Index>(least.size()) : kNone);
    if (kind.pods > 0) least.push_back(kind.pods);
  }
  simplex_.emplace(std::move(least), 2);
  bound_ = 0;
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
  std::vector<Simplex::Entry> entries;
  entries.reserve(pattern.contents.size());
  for (const auto& [kind, pods] : pattern.contents)
    entries.push_back({row_of_kind_[kind], static_cast<double>(pods)});
  simplex_->add_column(containers_[pattern.container].cost / cost_unit_, entries);
  patterns_.push_back(std::move(pattern));
}

bool PatternProgram::price_containers(const Effort& effort, const Pace& pace) {
  std::vector<double> values(kinds_.size());
  for (Index kind = 0; kind < kinds_.size(); ++kind) {
    if (kinds_[kind].pods > 0) values[kind] = simplex_->dual(row_of_kind_[kind]) * cost_unit_;
  }
  // By kind: the least share of its value that every container which takes it is sure to cover.
  std::vector<double> safe_share(kinds_.size(), 1);
  const std::size_t known = patterns_.size();
  std::vector<Knapsack::Item> items;
  for (Index at = 0; at < containers_.size(); ++at) {
    if (pace.is_over()) return false;
    const Container& container = containers_[at];
    items.clear();
    for (const Index kind : container.kinds) {
      if (values[kind] > 0)
        items.push_back({kind, kinds_[kind].need.data(), values[kind],
                         std::min(kinds_[kind].pods, kinds_[kind].most_on_a_node)});
    }
    const double asked = (container.cost * (1 + (effort.tolerance / 4))) + 1e-12;
    Knapsack::Result best =
        knapsack_.solve(items, container.room, weights_[at], asked, effort.knapsack_steps);
    for (const Knapsack::Item& item : items)
      safe_share[item.kind] = std::min(safe_share[item.kind], container.cost / best.at_most);
    if (!best.contents.empty()) add({at, std::move(best.contents)});
  }
  double bound = 0;
  for (Index kind = 0; kind < kinds_.size(); ++kind)
    bound += values[kind] * safe_share[kind] * kinds_[kind].pods;
  bound_ = std::max(bound_, bound * (1 - 1e-11));
  return patterns_.size() > known;
}

void PatternProgram::solve(const Effort& effort, const Pace& pace) {
  constexpr int kPivotsAtATime = 200;
  const auto work = [&] { return knapsack_.work() + simplex_->work(); };
  const std::int64_t end = work() + effort.work;
  bool goes_on = true;
  while (!pace.is_over()) {
    if (!simplex_->solve(kPivotsAtATime)) {
      if (work() > end + effort.work) return;
      continue;
    }
    if (!goes_on || !price_containers(effort, pace)) return;
    goes_on = work() < end && bound_ < (1 - effort.tolerance) * objective();
  }
}

std::vector<std::pair<PatternProgram::Pattern, double>> PatternProgram::solution() const {
  std::vector<std::pair<Pattern, double>> used;
  for (const auto& [column, nodes] : simplex_->solution()) used.emplace_back(patterns_[column], nodes);
  return used;
}

}  // namespace nodesmith::solver
