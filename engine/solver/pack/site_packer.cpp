#include "solver/pack/site_packer.hpp"

#include <algorithm>
#include <optional>

#include "solver/lp/simplex.hpp"
#include "solver/lp/small_types.hpp"
#include "solver/pack/filler.hpp"

namespace nodesmith::solver {
namespace {

constexpr std::size_t kMostTypesTried = 2;
constexpr int kSwapsPerNode = 3;
// The largest pod goes in first, unless the type is odder than this.
constexpr double kOdd = 0.3;
// The fraction of a node from which a type counts as planned.
constexpr double kLeastPlanned = 0.5;
// How strongly a pod is kept for the planned type that is most like it in its proportions.
constexpr double kTilt = 0.6;
// A type is tried only if it could beat the best filling so far by this much.
constexpr double kLeastGainToTry = 0.01;
// How much the largest pod is favoured over the smallest: small ones are needed later, to use up slack.
constexpr double kSizeAppeal = 0.22;
constexpr double kUrgencyAppeal = 1.2;
// Where caps call for many nodes, none may cost more than this many times their average.
constexpr double kMostAboveAverage = 1.3;

class SitePacker {
 public:
  SitePacker(const PackingProblem& packing, SiteIndex site, std::span<const ItemCount> stock,
             RemainingLimits limits)
      : packing_(packing),
        site_(site),
        limits_(std::move(limits)),
        filler_(packing, stock),
        prices_(compiled_.dims()) {}

  Packed run(const Deadline& deadline) && {
    for (const Filler::StockItem& item : filler_.items()) bill_ += item.value * item.pods;
    measure_types();
    while (!filler_.is_empty()) {
      deadline.throw_if_stopped();
      buy_next();
      const auto used_up = std::ranges::count(filler_.items(), 0, &Filler::StockItem::pods);
      // Scans would go on passing over the item types that are used up.
      if (used_up <= 16 || 3 * used_up <= std::ssize(filler_.items())) continue;
      filler_.restock(filler_.rest());
      if (is_trimmed_) measure_types();
    }
    return std::move(packed_);
  }

 private:
  struct TriedFilling {
    Filler::Filling filling;
    Offer offer;
    double efficiency = 0;
  };

  [[nodiscard]] double cost(Index entry) const { return compiled_.cost({site_, entry}) + 1e-12; }
  [[nodiscard]] double share(Index entry, std::size_t dim) const {
    const double total = filler_.totals()[dim];
    return total > 0 ? std::min(1.0, usable_[(entry * prices_.size()) + dim] / total) : 0;
  }

  void measure_types() {
    const std::size_t dims = compiled_.dims();
    SmallTypes small_types(compiled_, packing_.small_type_fullness, filler_.items().size());
    for (const Filler::StockItem& item : filler_.items()) {
      if (is_trimmed_)
        small_types.add(packing_.request_of(item.item_type), item.pods, packing_.bulk_of(item.item_type));
    }
    usable_.resize(offerings_.available.size());
    const auto [usable, is_trimmed] = small_types.usable_on(offerings_);
    is_trimmed_ = is_trimmed;
    for (std::size_t at = 0; at < offerings_.frontier.size(); ++at)
      std::copy_n(&usable[at * dims], dims, &usable_[offerings_.frontier[at] * dims]);
  }

  void buy_next() {
    Index seed = kNone;
    double nodes_needed = 0;
    const std::span<Filler::StockItem> items = filler_.items();
    for (Index at = 0; at < items.size(); ++at) {
      if (items[at].pods == 0) continue;
      if (seed == kNone || packing_.values[items[at].item_type] > packing_.values[items[seed].item_type])
        seed = at;
      nodes_needed = std::max(nodes_needed, filler_.nodes_needed(at));
    }
    const HostLoad alone = packing_.load_of(items[seed].item_type);
    const Offer smallest = best_offer(compiled_, limits_, only_site_, alone);
    if (!smallest.exists()) return give_up_on(seed);

    const double most_cost =
        nodes_needed > 1 ? std::min(1.0, kMostAboveAverage / nodes_needed) * bill_ : 1.03 * bill_;
    plan_purchases(std::max(most_cost, cost(smallest.entry)), nodes_needed);
    appraise_items(seed);
    std::optional<TriedFilling> best;
    const std::vector<std::pair<double, Index>> promising = promising_types(alone);
    for (std::size_t at = 0; at < promising.size() && at < kMostTypesTried; ++at) {
      if (best && best->efficiency + kLeastGainToTry >= promising[at].first) break;
      std::optional<TriedFilling> tried =
          try_entry(promising[at].second, suits(promising[at].second, alone) ? seed : kNone);
      if (tried && (!best || tried->efficiency > best->efficiency)) best = std::move(tried);
    }
    if (!best) best = try_entry(smallest.entry, seed);
    if (!best) return give_up_on(seed);
    buy(*best);
  }

  void give_up_on(Index item) {
    const Filler::Filling all{{{item, filler_.items()[item].pods}}, 0, packing_.start_of({})};
    packed_.rest.push_back(filler_.take(all).front());
  }

  // The cheapest fractions of nodes that hold the totals of what is left.
  void plan_purchases(double most_cost, double nodes_needed) {
    const std::size_t dims = compiled_.dims();
    std::vector<double> least(dims + 1);
    for (std::size_t dim = 0; dim < dims; ++dim) least[dim] = filler_.totals()[dim] > 0 ? 1 : 0;
    least[dims] = nodes_needed > 1 ? 1 : 0;
    Simplex simplex(least, 1e4);
    const double unit = std::max(bill_, 1e-9);
    entries_.clear();
    std::vector<Simplex::Coefficient> column;
    for (const Index entry : offerings_.frontier) {
      if (cost(entry) > most_cost) break;
      if (!limits_.affords({site_, entry})) continue;
      column.clear();
      for (Index dim = 0; dim < dims; ++dim) column.push_back({dim, share(entry, dim)});
      if (nodes_needed > 1) column.push_back({static_cast<Index>(dims), 1 / nodes_needed});
      simplex.add_column(cost(entry) / unit, column);
      entries_.push_back(entry);
    }
    simplex.solve(200);
    planned_.clear();
    bill_ = nodes_ = 0;
    for (const auto& [at, nodes] : simplex.solution()) {
      planned_.emplace_back(entries_[at], nodes);
      bill_ += cost(entries_[at]) * nodes;
      nodes_ += nodes;
    }
    for (std::size_t dim = 0; dim < dims; ++dim) {
      // A resource that only more expensive types have shows as a shortfall, which says nothing about its
      // price.
      const double part = std::clamp(simplex.dual(dim) * unit, kLeastShareOfValue * bill_, bill_);
      prices_[dim] = part / std::max(filler_.totals()[dim], 1.0);
    }
    node_bonus_ = nodes_needed > 1 ? std::min(simplex.dual(dims) * unit, bill_) / nodes_needed : 0;
  }

  void appraise_items(Index seed) {
    const std::span<Filler::StockItem> items = filler_.items();
    appeals_.resize(items.size());
    const double largest = worth(packing_.request_of(items[seed].item_type), prices_);
    for (Index at = 0; at < items.size(); ++at) {
      Filler::StockItem& item = items[at];
      if (item.pods == 0) continue;
      item.value = worth(packing_.request_of(item.item_type), prices_);
      const double needed = filler_.nodes_needed(at);
      const double urgency = needed > 1 ? std::min(1.0, needed / nodes_) : 0;
      appeals_[at] = static_cast<float>(1 + (kSizeAppeal * std::min(1.0, item.value / largest)) +
                                        (kUrgencyAppeal * urgency * urgency));
    }
  }

  // How unlike the stock a type is in its proportions, from 0 to 1.
  [[nodiscard]] double oddness(Index entry) const {
    double mean = 0;
    double whole = 0;
    for (std::size_t dim = 0; dim < prices_.size(); ++dim) {
      mean += share(entry, dim) * filler_.totals()[dim] * prices_[dim];
      whole += filler_.totals()[dim] * prices_[dim];
    }
    double scarcest = 1;
    for (std::size_t dim = 0; dim < prices_.size(); ++dim) {
      if (filler_.totals()[dim] > 0) scarcest = std::min(scarcest, share(entry, dim));
    }
    return mean > 0 ? 1 - (scarcest * whole / mean) : 0;
  }

  [[nodiscard]] bool suits(Index entry, const HostLoad& seed) const {
    return fits(seed.used(), compiled_.available(offerings_, entry)) && oddness(entry) <= kOdd;
  }

  // The prices as one type sees them: what it is short of is more expensive, and its whole space is worth the
  // same.
  [[nodiscard]] std::vector<double> tilted_prices(Index entry) const {
    std::vector<double> tilted = prices_;
    const auto available = compiled_.available(offerings_, entry);
    const double mean = worth(available, prices_) / bill_;
    for (std::size_t dim = 0; dim < tilted.size(); ++dim) {
      if (share(entry, dim) > 0)
        tilted[dim] *= 1 + (kTilt * std::clamp((mean / share(entry, dim)) - 1, -1.0, 2.0));
    }
    const double scale = worth(available, prices_) / worth(available, tilted);
    for (double& price : tilted) price *= scale;
    return tilted;
  }

  // The plan pools the space of its types, as if any pod could use any. Pods that suit another type better
  // lose appeal.
  void set_appeals(Index entry) {
    const std::vector<double> here = tilted_prices(entry);
    std::vector<std::vector<double>> elsewhere;
    for (const auto& [other, nodes] : planned_) {
      if (other != entry && nodes > kLeastPlanned) elsewhere.push_back(tilted_prices(other));
    }
    const std::span<Filler::StockItem> items = filler_.items();
    for (Index at = 0; at < items.size(); ++at) {
      if (items[at].pods == 0) continue;
      items[at].appeal = appeals_[at];
      if (elsewhere.empty()) continue;
      const auto request = packing_.request_of(items[at].item_type);
      const double own = worth(request, here);
      double least = own;
      for (const std::vector<double>& prices : elsewhere) least = std::min(least, worth(request, prices));
      items[at].appeal *= static_cast<float>(least / own);
    }
  }

  // Types to try, each with the most that it could give for its cost. Those of the plan come first, and of
  // them the oddest: only a few pods can fill it, and they must not be used up elsewhere.
  [[nodiscard]] std::vector<std::pair<double, Index>> promising_types(const HostLoad& seed) const {
    std::vector<std::tuple<double, double, Index>> ranked;
    for (const Index entry : entries_) {
      const auto planned = std::ranges::find(planned_, entry, &std::pair<Index, double>::first);
      const bool is_planned = planned != planned_.end() && planned->second > kLeastPlanned;
      if (!fits(seed.used(), compiled_.available(offerings_, entry)) && !is_planned) continue;
      double most = node_bonus_;
      for (std::size_t dim = 0; dim < prices_.size(); ++dim)
        most += share(entry, dim) * filler_.totals()[dim] * prices_[dim];
      ranked.emplace_back(is_planned ? 1 + oddness(entry) : 0, most / cost(entry), entry);
    }
    const auto kept = std::min<std::ptrdiff_t>(std::ssize(ranked), kMostTypesTried);
    std::partial_sort(ranked.begin(), ranked.begin() + kept, ranked.end(), std::greater());
    std::vector<std::pair<double, Index>> promising;
    for (const auto& [first, most, entry] : std::span(ranked).first(kept))
      promising.emplace_back(most, entry);
    return promising;
  }

  std::optional<TriedFilling> try_entry(Index entry, Index seed) {
    set_appeals(entry);
    Filler::Filling filling = filler_.fill(
        packing_.start_of({}), {site_, compiled_.available(offerings_, entry), prices_, seed, kSwapsPerNode});
    if (filling.contents.empty()) return std::nullopt;
    Offer offer = best_offer(compiled_, limits_, only_site_, filling.open_bin.load(),
                             {.below = offerings_.entries[entry].price});
    if (!offer.exists()) offer = {site_, entry};
    const double efficiency = (filling.value + node_bonus_) / cost(offer.entry);
    return TriedFilling{std::move(filling), offer, efficiency};
  }

  // A filling is repeated while it is a small part of what is left, so that the mix changes little meanwhile.
  void buy(const TriedFilling& tried) {
    const int times =
        std::min(filler_.times_in_stock(tried.filling), std::max(1, static_cast<int>(nodes_ / 8)));
    for (int time = 0; time < times && limits_.affords(tried.offer); ++time) {
      limits_.buy(tried.offer);
      packed_.bins.push_back({.offer = tried.offer, .contents = filler_.take(tried.filling)});
      bill_ -= tried.filling.value + node_bonus_;
    }
  }

  const PackingProblem& packing_;
  const Compiled& compiled_ = packing_.compiled;
  SiteIndex site_;
  SiteSet only_site_ = SiteSet::only(compiled_.nodes.sites.size(), site_);
  const OfferingList& offerings_ = compiled_.offerings_at(site_);
  RemainingLimits limits_;
  Filler filler_;
  Packed packed_;
  std::vector<double> usable_;  // For each entry on the frontier, of each resource. See small_types.hpp.
  bool is_trimmed_ = packing_.has_misleading_types;
  std::vector<float> appeals_;  // By item, before a type is chosen.

  // From the last linear program:
  std::vector<Index> entries_;
  std::vector<std::pair<Index, double>> planned_;  // Entries, and how many nodes of each.
  std::vector<double> prices_;
  double node_bonus_ = 0;
  double bill_ = 0;
  double nodes_ = 0;
};

}  // namespace

Packed pack_site(const PackingProblem& packing, SiteIndex site, std::span<const ItemCount> stock,
                 RemainingLimits limits, const Deadline& deadline) {
  return SitePacker(packing, site, stock, std::move(limits)).run(deadline);
}

}  // namespace nodesmith::solver
