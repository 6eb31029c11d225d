#include "solver/pack/pattern_packer.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "solver/lp/pattern_program.hpp"

namespace nodesmith::solver {
namespace {

constexpr double kMostPodsInAPattern = 16;
// With fewer nodes, most of a fractional plan is lost in rounding.
constexpr double kLeastNodes = 32;
constexpr std::size_t kMostKinds = 160;
constexpr std::size_t kMostKindsInADive = 600;
constexpr std::size_t kMostCrowds = 2;
constexpr PatternProgram::Effort kQuickEffort{.work = 2'000'000, .knapsack_steps = 1000, .tolerance = 3e-3};
constexpr PatternProgram::Effort kDiveEffort{
    .work = std::int64_t{1} << 40, .knapsack_steps = 20'000, .tolerance = 1e-4};
// From this many times the cost of the average node, a type counts as large.
constexpr double kLargeContainer = 3;
// How many lots of a kind are tried for a place in a pattern before it is left empty.
constexpr std::size_t kMostTries = 48;

// The stock as the pattern program sees it: lots of one size are one kind. The guards that call for the most
// nodes become resources; the others are looked at only when the lots are dealt out.
class Sorting {
 public:
  Sorting(const Job& job, Index site, std::span<const Batch> stock) : job_(job), compiled_(job.compiled) {
    std::vector<double> totals(compiled_.dims());
    std::map<std::pair<Index, int>, double> nodes_for;
    for (const auto& [lot, count] : stock) {
      pods += count;
      for (std::size_t dim = 0; dim < totals.size(); ++dim)
        totals[dim] += static_cast<double>(request_of(lot)[dim]) * count;
      for (const Guard& guard : job.guarding_of(lot).guards) {
        if (guard.self) nodes_for[{guard.tally, guard.limit}] += static_cast<double>(count) / guard.limit;
      }
    }
    for (std::size_t dim = 0; dim < totals.size(); ++dim) {
      if (totals[dim] > 0)
        nodes = std::max(nodes, totals[dim] / static_cast<double>(std::max<Amount>(
                                                  1, compiled_.menu_of(site).most_room[dim])));
    }
    for (const auto& [guard, needed] : nodes_for) nodes = std::max(nodes, needed);
    for (const auto& [guard, needed] : nodes_for) {
      if (needed > nodes / 4 && crowds.size() < kMostCrowds)
        crowds.push_back({guard.first, guard.second, true});
    }
  }

  // Fails if there are more than `most` kinds.
  bool sort(std::span<const Batch> stock, std::size_t most) {
    Interner<std::vector<Amount>> needs;
    std::vector<Amount> need;
    for (const Batch& batch : stock) {
      need.assign(request_of(batch.lot).begin(), request_of(batch.lot).end());
      for (const Guard& crowd : crowds)
        need.push_back(std::ranges::count(job_.guarding_of(batch.lot).guards, crowd.tally, &Guard::tally));
      const Index kind = needs.intern(need);
      if (kind >= most) return false;
      if (kind == kinds.size()) kinds.push_back({need, 0, kUnlimited});
      kinds[kind].pods += batch.pods;
      slot_at(lots, kind).push_back(batch);
    }
    return true;
  }

  double pods = 0;
  double nodes = 0;  // At least.
  std::vector<Guard> crowds;
  std::vector<PatternProgram::Kind> kinds;
  std::vector<std::vector<Batch>> lots;  // By kind.

 private:
  [[nodiscard]] std::span<const Amount> request_of(Index lot) const {
    return compiled_.request(job_.lots[lot].pod_class);
  }

  const Job& job_;
  const Compiled& compiled_;
};

class PatternPacker {
 public:
  PatternPacker(const Job& job, Index site, Sorting sorting, Budget budget)
      : job_(job),
        compiled_(job.compiled),
        site_(site),
        sorting_(std::move(sorting)),
        budget_(std::move(budget)),
        program_(sorting_.kinds, containers()) {
    // Lots are dealt from the back, and those with guards while there still are many nodes to choose from.
    for (std::vector<Batch>& lots : sorting_.lots) {
      std::ranges::stable_sort(lots, {}, [&](const Batch& batch) {
        const Guarding& guarding = job.guarding_of(batch.lot);
        return std::pair(guarding.guards.size(),
                         compiled_.profile_of(job.lots[batch.lot].pod_class).node_counts.size() -
                             guarding.unseen_in.size());
      });
    }
  }

  Packed run(Random* dive, const Deadline& deadline) && {
    do {
      program_.solve(dive != nullptr ? kDiveEffort : kQuickEffort, deadline);
      if (dive != nullptr && deadline.is_over()) break;
    } while (buy_rounded(dive) && dive != nullptr);
    for (const std::vector<Batch>& lots : sorting_.lots)
      packed_.rest.insert(packed_.rest.end(), lots.begin(), lots.end());
    return std::move(packed_);
  }

 private:
  // Types that are much larger than the average node differ little in how well they fill, so few are kept.
  std::vector<PatternProgram::Container> containers() {
    const Menu& menu = compiled_.menu_of(site_);
    std::vector<Index> all_kinds(sorting_.kinds.size());
    std::iota(all_kinds.begin(), all_kinds.end(), 0);
    double value = 0;
    for (const auto& lots : sorting_.lots) {
      for (const auto& [lot, pods] : lots) value += job_.values[lot] * pods;
    }
    const double large = kLargeContainer * value / sorting_.nodes;
    std::vector<PatternProgram::Container> containers;
    for (const Index entry : menu.frontier) {
      const double cost = compiled_.cost({site_, entry});
      const auto room = compiled_.room(menu, entry);
      const auto is_new_home = [&](const PatternProgram::Kind& kind) {
        const auto need = std::span(kind.need).first(room.size());
        return fits(need, room) &&
               std::ranges::none_of(containers, [&](const auto& other) { return fits(need, other.room); });
      };
      if (!budget_.affords({site_, entry})) continue;
      if (cost > large && !containers.empty() && cost < 4 * containers.back().cost &&
          std::ranges::none_of(sorting_.kinds, is_new_home))
        continue;
      containers.push_back({cost, {room.begin(), room.end()}, all_kinds});
      for (const Guard& crowd : sorting_.crowds) containers.back().room.push_back(crowd.limit);
      entries_.push_back(entry);
    }
    return containers;
  }

  // Returns whether anything was bought and anything is left.
  bool buy_rounded(Random* dive) {
    std::vector<std::pair<PatternProgram::Pattern, double>> solution = program_.solution();
    if (solution.empty()) return false;
    if (dive != nullptr &&
        std::ranges::none_of(solution, [](const auto& used) { return used.second > 0.999; })) {
      for (auto& [pattern, nodes] : solution) nodes *= 0.8 + (0.2 * dive->fraction());
      std::ranges::max_element(solution, {}, [](const auto& used) { return used.second; })->second = 1;
    }
    // Small nodes first: in them, guards are least in each other's way.
    std::ranges::stable_sort(solution, {}, [](const auto& used) { return used.first.container; });
    std::vector<std::pair<Index, int>> taken;
    for (const auto& [pattern, nodes] : solution) {
      for (int copies = static_cast<int>(nodes + 1e-3); copies > 0 && buy(pattern, taken); --copies) {
      }
    }
    if (dive != nullptr) program_.remove(taken);
    return !taken.empty() &&
           std::ranges::any_of(sorting_.lots, [](const auto& lots) { return !lots.empty(); });
  }

  bool buy(const PatternProgram::Pattern& pattern, std::vector<std::pair<Index, int>>& taken) {
    Bin bin{.offer = {site_, entries_[pattern.container]}};
    if (!budget_.affords(bin.offer)) return false;
    Tray tray = job_.start_of(bin);
    bool is_whole = true;
    for (const auto& [kind, wanted] : pattern.contents) {
      const int pods = deal(sorting_.lots[kind], wanted, tray, bin);
      if (pods > 0) taken.emplace_back(kind, pods);
      is_whole = is_whole && pods == wanted;
    }
    if (bin.batches.empty()) return false;
    if (!is_whole)
      bin.offer = best_offer(compiled_, budget_, SiteSet::only(compiled_.sites.size(), site_), tray.load());
    budget_.buy(bin.offer);
    packed_.bins.push_back(std::move(bin));
    return true;
  }

  int deal(std::vector<Batch>& lots, int wanted, Tray& tray, Bin& bin) const {
    int dealt = 0;
    std::size_t refused = 0;
    for (std::size_t at = lots.size(); at-- > 0 && dealt < wanted;) {
      const Index pod_class = job_.lots[lots[at].lot].pod_class;
      const int fitting = tray.load().room_for(compiled_, pod_class, compiled_.room(bin.offer),
                                               std::min(lots[at].pods, wanted - dealt));
      const int pods = fitting > 0 ? tray.allowance(pod_class, fitting).pods : 0;
      if (pods == 0) {
        // The easiest lots are at the front.
        if (++refused == kMostTries) at = std::min(at, kMostTries);
        continue;
      }
      tray.add(pod_class, pods);
      bin.batches.push_back({lots[at].lot, pods});
      dealt += pods;
      lots[at].pods -= pods;
      if (lots[at].pods == 0) lots.erase(lots.begin() + static_cast<std::ptrdiff_t>(at));
    }
    return dealt;
  }

  const Job& job_;
  const Compiled& compiled_;
  Index site_;
  Sorting sorting_;
  Budget budget_;
  std::vector<Index> entries_;  // By container.
  PatternProgram program_;
  Packed packed_;
};

bool has_min_values(const Compiled& compiled, Index site) {
  return !compiled.min_values[compiled.sites[site].pool].empty();
}

}  // namespace

Packed pack_by_patterns(const Job& job, Index site, std::span<const Batch> stock, Budget budget, Random* dive,
                        const Deadline& deadline) {
  Sorting sorting(job, site, stock);
  const bool suits =
      !has_min_values(job.compiled, site) && (dive != nullptr || sorting.nodes >= kLeastNodes) &&
      sorting.pods <= kMostPodsInAPattern * sorting.nodes &&
      sorting.sort(stock, dive != nullptr
                              ? kMostKindsInADive
                              : std::min(kMostKinds, static_cast<std::size_t>(2 * sorting.nodes)));
  if (!suits) return {.rest = {stock.begin(), stock.end()}};
  return PatternPacker(job, site, std::move(sorting), std::move(budget)).run(dive, deadline);
}

}  // namespace nodesmith::solver
