#include "solver/pack/pattern_packer.hpp"

#include <algorithm>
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
constexpr std::size_t kMostBindingCaps = 2;
constexpr PatternProgram::WorkLimits kQuickEffort{
    .work = 2'000'000, .knapsack_steps = 1000, .tolerance = 3e-3};
constexpr PatternProgram::WorkLimits kDiveEffort{
    .work = std::int64_t{1} << 40, .knapsack_steps = 20'000, .tolerance = 1e-4};
// From this many times the cost of the average node, a type counts as large.
constexpr double kLargeContainer = 3;
// How many item types of a kind are tried for a place in a pattern before it is left empty.
constexpr std::size_t kMostTries = 48;

// The stock as the pattern program sees it: item types of one size are one kind. The caps that call for the
// most nodes become resources; the others are looked at only when the item types are dealt out.
class StockByKind {
 public:
  StockByKind(const PackingProblem& packing, SiteIndex site, std::span<const ItemCount> stock,
              double likely_nodes)
      : nodes(likely_nodes), packing_(packing) {
    const std::vector<Amount>& largest = packing.compiled.offerings_at(site).most_available;
    std::vector<double> totals(largest.size());
    std::map<std::pair<CounterIndex, int>, double> nodes_for;
    for (const auto& [item_type, count] : stock) {
      pods += count;
      add_times(totals, packing.request_of(item_type), count);
      for (const PerNodeCap& cap : packing.rules_of(item_type).caps) {
        if (cap.self) nodes_for[{cap.counter, cap.limit}] += static_cast<double>(count) / cap.limit;
      }
    }
    for (std::size_t dim = 0; dim < totals.size(); ++dim) {
      if (totals[dim] > 0)
        nodes = std::max(nodes, totals[dim] / static_cast<double>(std::max<Amount>(1, largest[dim])));
    }
    for (const auto& [cap, needed] : nodes_for) nodes = std::max(nodes, needed);
    for (const auto& [cap, needed] : nodes_for) {
      if (needed > nodes / 4 && binding_caps.size() < kMostBindingCaps)
        binding_caps.push_back({cap.first, cap.second, true});
    }
  }

  // Fails if there are more than `most` kinds.
  bool sort(std::span<const ItemCount> stock, std::size_t most) {
    Interner<std::vector<Amount>> needs;
    std::vector<Amount> need;
    for (const ItemCount& some : stock) {
      const auto request = packing_.request_of(some.item_type);
      need.assign(request.begin(), request.end());
      for (const PerNodeCap& binding : binding_caps)
        need.push_back(std::ranges::count(packing_.rules_of(some.item_type).caps, binding.counter,
                                          &PerNodeCap::counter));
      const Index kind = needs.intern(need);
      if (kind >= most) return false;
      if (kind == kinds.size()) kinds.push_back({need, 0, kUnlimited});
      kinds[kind].pods += some.pods;
      slot_at(item_types, kind).push_back(some);
    }
    return true;
  }

  double pods = 0;
  double nodes;  // That are likely, or else that are needed at least.
  std::vector<PerNodeCap> binding_caps;
  std::vector<PatternProgram::PodKind> kinds;
  std::vector<ItemCounts> item_types;  // By kind.

 private:
  const PackingProblem& packing_;
};

class PatternPacker {
 public:
  PatternPacker(const PackingProblem& packing, SiteIndex site, StockByKind by_kind, RemainingLimits limits)
      : packing_(packing), site_(site), by_kind_(std::move(by_kind)), limits_(std::move(limits)) {
    // Item types are dealt from the back, and those with caps while there still are many nodes to choose
    // from.
    for (ItemCounts& item_types : by_kind_.item_types) {
      std::ranges::stable_sort(item_types, {}, [&](const ItemCount& some) {
        const BinRules& rules = packing.rules_of(some.item_type);
        return std::pair(rules.caps.size(), rules.seen_in.size());
      });
    }
  }

  Packed run(Random* dive, const Deadline& deadline) && {
    do {
      program_.solve(dive != nullptr ? kDiveEffort : kQuickEffort, deadline);
      if (dive != nullptr && deadline.is_over()) break;
    } while (buy_rounded(dive) && dive != nullptr);
    for (const ItemCounts& item_types : by_kind_.item_types)
      packed_.rest.insert(packed_.rest.end(), item_types.begin(), item_types.end());
    return std::move(packed_);
  }

 private:
  // Types that are much larger than the average node differ little in how well they fill, so few are kept.
  std::vector<PatternProgram::Container> containers() {
    const OfferingList& offerings = compiled_.offerings_at(site_);
    std::vector<Index> all_kinds(by_kind_.kinds.size());
    std::iota(all_kinds.begin(), all_kinds.end(), 0);
    double value = 0;
    for (const auto& item_types : by_kind_.item_types) {
      for (const auto& [item_type, pods] : item_types) value += packing_.values[item_type] * pods;
    }
    const double large = kLargeContainer * value / by_kind_.nodes;
    std::vector<PatternProgram::Container> containers;
    for (const Index entry : offerings.frontier) {
      const double cost = compiled_.cost({site_, entry});
      const auto available = compiled_.available(offerings, entry);
      const auto is_first_to_hold = [&](const PatternProgram::PodKind& kind) {
        const auto need = std::span(kind.need).first(available.size());
        return fits(need, available) && std::ranges::none_of(containers, [&](const auto& other) {
                 return fits(need, other.available);
               });
      };
      if (!limits_.affords({site_, entry})) continue;
      if (cost > large && !containers.empty() && cost < 4 * containers.back().cost &&
          std::ranges::none_of(by_kind_.kinds, is_first_to_hold))
        continue;
      containers.push_back({cost, {available.begin(), available.end()}, all_kinds});
      for (const PerNodeCap& binding : by_kind_.binding_caps)
        containers.back().available.push_back(binding.limit);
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
    // Small nodes first: in them, caps are least in each other's way.
    std::ranges::stable_sort(solution, {}, [](const auto& used) { return used.first.container; });
    std::vector<std::pair<Index, int>> taken;
    for (const auto& [pattern, nodes] : solution) {
      for (int copies = static_cast<int>(nodes + 1e-3); copies > 0 && buy(pattern, taken); --copies) {
      }
    }
    if (dive != nullptr) program_.remove(taken);
    return !taken.empty() && std::ranges::any_of(by_kind_.item_types,
                                                 [](const auto& item_types) { return !item_types.empty(); });
  }

  bool buy(const PatternProgram::Pattern& pattern, std::vector<std::pair<Index, int>>& taken) {
    Bin bin{.offer = {site_, entries_[pattern.container]}};
    if (!limits_.affords(bin.offer)) return false;
    OpenBin open_bin = packing_.start_of(bin);
    bool is_whole = true;
    for (const auto& [kind, wanted] : pattern.contents) {
      const int pods = deal(by_kind_.item_types[kind], wanted, open_bin, bin);
      if (pods > 0) taken.emplace_back(kind, pods);
      is_whole = is_whole && pods == wanted;
    }
    if (bin.contents.empty()) return false;
    if (!is_whole)
      bin.offer =
          best_offer(compiled_, limits_, SiteSet::only(compiled_.nodes.sites.size(), site_), open_bin.load());
    limits_.buy(bin.offer);
    packed_.bins.push_back(std::move(bin));
    return true;
  }

  int deal(ItemCounts& item_types, int wanted, OpenBin& open_bin, Bin& bin) const {
    int dealt = 0;
    std::size_t refused = 0;
    for (std::size_t at = item_types.size(); at-- > 0 && dealt < wanted;) {
      const ItemType& item = packing_.item_types[item_types[at].item_type];
      const int fitting =
          packing_.how_many_fit(open_bin, item_types[at].item_type, compiled_.available(bin.offer),
                                std::min(item_types[at].pods, wanted - dealt));
      const int pods = fitting > 0 ? open_bin.allowance(item, fitting).pods : 0;
      if (pods == 0) {
        // The easiest item types are at the front.
        if (++refused == kMostTries) at = std::min(at, kMostTries);
        continue;
      }
      open_bin.add(item, pods);
      bin.contents.push_back({item_types[at].item_type, pods});
      dealt += pods;
      item_types[at].pods -= pods;
      if (item_types[at].pods == 0) item_types.erase(item_types.begin() + static_cast<std::ptrdiff_t>(at));
    }
    return dealt;
  }

  const PackingProblem& packing_;
  const Compiled& compiled_ = packing_.compiled;
  SiteIndex site_;
  StockByKind by_kind_;
  RemainingLimits limits_;
  std::vector<Index> entries_;  // By container.
  PatternProgram program_{by_kind_.kinds, containers()};
  Packed packed_;
};

}  // namespace

Packed pack_by_patterns(const PackingProblem& packing, SiteIndex site, std::span<const ItemCount> stock,
                        RemainingLimits limits, Random* dive, const Deadline& deadline,
                        std::size_t likely_nodes) {
  StockByKind by_kind(packing, site, stock, static_cast<double>(likely_nodes));
  const bool suits =
      !packing.compiled.has_min_values(site) && (dive != nullptr || by_kind.nodes >= kLeastNodes) &&
      by_kind.pods <= kMostPodsInAPattern * by_kind.nodes &&
      by_kind.sort(stock, dive != nullptr
                              ? kMostKindsInADive
                              : std::min(kMostKinds, static_cast<std::size_t>(2 * by_kind.nodes)));
  if (!suits) return {.rest = {stock.begin(), stock.end()}};
  return PatternPacker(packing, site, std::move(by_kind), std::move(limits)).run(dive, deadline);
}

}  // namespace nodesmith::solver
