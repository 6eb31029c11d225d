#include "solver/pack/ruin_and_recreate.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "solver/pack/filler.hpp"

namespace nodesmith::solver {
namespace {

// A step repacks a target and up to this many partners. Each is the most wasteful of a few drawn at random.
constexpr int kMostPartners = 4;
constexpr int kMostTargetEntrants = 6;
constexpr int kMostPartnerEntrants = 4;
// The shares of steps whose partners are of the target's site, and whose partners give up only a few item
// counts.
constexpr double kSameSiteShare = 0.6;
constexpr double kPartlyShare = 0.35;
constexpr std::size_t kCountsReleased = 7;

constexpr int kSwaps = 1;
constexpr int kSitesTried = 4;
constexpr double kOfferNoise = 0.03;
constexpr double kAppealNoise = 0.1;
// Between the worst and the best that a type might be filled.
constexpr double kOptimism = 0.25;

// Less is better.
struct PackingScore {
  std::int64_t cost = 0;
  int nodes = 0;
  // At equal cost, full nodes beside empty ones beat half-full ones: the empty ones can go next.
  double evenness = 0;

  void add(const PackingProblem& packing, const Bin& bin, double value) {
    const double price = packing.cost_of(bin);
    cost += in_billionths(price);
    nodes += bin.stays() ? 0 : 1;
    evenness -= bin.stays() ? 3 * value : value * value / (price + 1e-9);
  }
  auto operator<=>(const PackingScore&) const = default;
};

// One try at packing a few nodes' pods anew.
class Repacking {
 public:
  Repacking(const PackingProblem& packing, const BestRanks& best_ranks, Filler& filler,
            RemainingLimits limits, const PackingScore& to_beat, Random& random)
      : packing_(packing),
        best_ranks_(best_ranks),
        filler_(filler),
        limits_(std::move(limits)),
        best_score_(to_beat),
        random_(random) {}

  // The bins, if they are no worse.
  std::optional<std::vector<Bin>> run(const std::vector<Bin>& staying, std::size_t nodes_before) {
    shuffle_appeal(static_cast<double>(nodes_before));
    for (const Bin& bin : staying) {
      const auto filling =
          filler_.fill(packing_.open(bin),
                       {packing_.site_of(bin), packing_.available_in(bin), packing_.prices, kNone, kSwaps});
      keep(bin, filling);
    }
    while (!filler_.is_empty() && value_left_ <= money_left()) {
      try_one_last_node();
      if (!buy_next()) break;
    }
    if (filler_.is_empty() && score_ <= best_score_) best_ = std::move(bins_);
    return std::move(best_);
  }

  [[nodiscard]] std::int64_t work() const { return work_ + filler_.work(); }

 private:
  [[nodiscard]] double money_left() const {
    return static_cast<double>(best_score_.cost - score_.cost + 1) * 1e-9;
  }

  void shuffle_appeal(double nodes) {
    double largest = 0;
    for (const Filler::StockItem& item : filler_.items()) {
      largest = std::max(largest, item.value);
      value_left_ += item.value * item.pods;
    }
    const double size_appeal = 0.4 * random_.fraction();
    const double noise = kAppealNoise * random_.fraction();
    for (Index at = 0; at < filler_.items().size(); ++at) {
      Filler::StockItem& item = filler_.items()[at];
      const double needed = filler_.nodes_needed(at);
      const double urgency = needed > 1 ? std::min(1.0, needed / nodes) : 0;
      item.appeal = static_cast<float>(1 + (size_appeal * item.value / largest) +
                                       (noise * random_.fraction()) + (urgency * urgency));
    }
  }

  void keep(Bin bin, const Filler::Filling& filling) {
    const double kept_value = packing_.value_of(bin);
    ItemCounts taken = filler_.take(filling);
    if (bin.contents.empty()) bin.contents.swap(taken);
    for (const auto& [item_type, pods] : taken) add_count(bin.contents, item_type, pods);
    score_.add(packing_, bin, kept_value + filling.value);
    value_left_ -= filling.value;
    bins_.push_back(std::move(bin));
  }

  [[nodiscard]] Offer cheapest_for(const Filler::Filling& filling, double below) {
    SiteSet sites = compiled_.nodes.launch_sites;
    int rank = 0;
    for (const ItemCount& some : filling.contents) {
      const Index item_type = filler_.items()[some.item_type].item_type;
      sites &= packing_.item_types[item_type].sites;
      rank = std::max(rank, best_ranks_.rank_of(item_type));
    }
    if (compiled_.pods.share_special_sites) {
      // The load remembers the needs of pods that were swapped out.
      SiteSet needed = compiled_.no_sites();
      for (const ItemCount& some : filling.contents)
        needed |= packing_.sites_to_buy(filler_.items()[some.item_type].item_type);
      sites &= needed;
    }
    work_ += 20 * sites.count();
    return best_offer(compiled_, limits_, sites & best_ranks_.sites_up_to(rank), filling.open_bin.load(),
                      {.below = below});
  }

  // By size and price alone, which is quicker to see than the caps.
  [[nodiscard]] bool may_fit_one_node() const {
    const std::span<const double> totals = filler_.totals();
    const auto holds = [&](AmountSpan available) {
      return std::ranges::equal(totals, available, [](double need, Amount has) {
        return need * (1 - 1e-9) <= static_cast<double>(has);
      });
    };
    SiteSet sites = compiled_.nodes.launch_sites;
    for (const Filler::StockItem& item : filler_.items()) {
      if (item.pods > 0) sites &= filler_.sites_of(item);
    }
    const double most = money_left();
    Index last_list = kNone;
    for (const SiteIndex site : sites) {
      const OfferingList& offerings = compiled_.offerings_at(site);
      if (std::exchange(last_list, compiled_.site(site).offering_list) ==
              compiled_.site(site).offering_list ||
          !holds(offerings.most_available))
        continue;
      for (const Index entry : offerings.frontier) {
        if (offerings.entries[entry].price > most) break;
        if (holds(compiled_.available(offerings, entry))) return true;
      }
    }
    return false;
  }

  void try_one_last_node() {
    work_ += 4 * std::ssize(filler_.items());
    if (!may_fit_one_node()) return;
    const std::optional<Filler::Filling> all = filler_.everything();
    if (!all) return;
    const Bin last{.offer = cheapest_for(*all, money_left() - compiled_.options.node_cost)};
    if (!last.offer.exists()) return;
    PackingScore score = score_;
    score.add(packing_, last, all->value);
    if (best_score_ < score) return;
    best_score_ = score;
    best_ = bins_;
    best_->push_back({.offer = last.offer, .contents = filler_.rest()});
  }

  // A pod with the worst rank, and probably a large one.
  [[nodiscard]] Index choose_seed() {
    Index seed = kNone;
    std::pair<int, double> best;
    for (Index at = 0; at < filler_.items().size(); ++at) {
      const Filler::StockItem& item = filler_.items()[at];
      if (item.pods == 0) continue;
      const std::pair key(best_ranks_.rank_of(item.item_type),
                          item.value * (0.3 + random_.fraction()) / filler_.sites_of(item).count());
      if (seed == kNone || key > best) std::tie(seed, best) = std::pair(at, key);
    }
    return seed;
  }

  // The offer that the pods which may go there could probably fill best, give or take some noise.
  [[nodiscard]] Offer choose_offer(const Filler::StockItem& seed) {
    const std::size_t dims = compiled_.dims();
    const double noise = kOfferNoise * random_.fraction();
    const double most_cost = money_left();
    Offer best;
    double best_efficiency = -1;
    InlineVector<double, 4> inverse(dims);
    InlineVector<double, 4> weights(dims);
    const AmountSpan seeds_request = packing_.request_of(seed.item_type);
    const SiteSet sites =
        packing_.sites_to_buy(seed.item_type) & best_ranks_.sites_up_to(best_ranks_.rank_of(seed.item_type));
    int unseen = sites.count();
    int wanted = kSitesTried;
    for (const SiteIndex site : sites) {
      if (std::cmp_greater_equal(random_.below(unseen--), wanted)) continue;
      --wanted;
      double value = 0;
      std::ranges::fill(inverse, 0);
      for (const Filler::StockItem& item : filler_.items()) {
        if (item.pods == 0 || !filler_.sites_of(item).has(site)) continue;
        value += item.value * item.pods;
        add_times(inverse, packing_.request_of(item.item_type), item.pods);
      }
      double whole = 0;
      for (std::size_t dim = 0; dim < dims; ++dim)
        whole += weights[dim] = inverse[dim] * packing_.prices[dim];
      for (std::size_t dim = 0; dim < dims; ++dim) {
        weights[dim] /= whole;
        inverse[dim] = inverse[dim] > 0 ? 1 / inverse[dim] : 0;
      }
      const OfferingList& offerings = compiled_.offerings_at(site);
      for (const Index entry : offerings.frontier) {
        const double cost = offerings.entries[entry].price + compiled_.options.node_cost;
        if (cost > most_cost) break;
        ++work_;
        const auto available = compiled_.available(offerings, entry);
        if (!fits(seeds_request, available)) continue;
        // The share of those pods that fits: at best each resource is used in full, at worst only the
        // scarcest.
        double at_best = 0;
        double at_worst = 1;
        for (std::size_t dim = 0; dim < dims; ++dim) {
          const double share =
              inverse[dim] > 0 ? std::min(1.0, static_cast<double>(available[dim]) * inverse[dim]) : 1;
          at_best += weights[dim] * share;
          at_worst = std::min(at_worst, share);
        }
        const double filled = value * ((kOptimism * at_best) + ((1 - kOptimism) * at_worst));
        if (filled * (1 + noise) > best_efficiency * (cost + 1e-9)) {
          const double efficiency = filled * (1 + (noise * random_.fraction())) / (cost + 1e-9);
          if (efficiency > best_efficiency && limits_.affords({site, entry}))
            std::tie(best, best_efficiency) = std::pair(Offer{site, entry}, efficiency);
        }
        if (at_worst == 1) break;
      }
      work_ += std::ssize(filler_.items());
    }
    return best;
  }

  bool buy_next() {
    const Index seed = choose_seed();
    Offer offer = choose_offer(filler_.items()[seed]);
    if (!offer.exists()) return false;
    const auto filling = filler_.fill(
        packing_.start_of({}), {offer.site, compiled_.available(offer), packing_.prices, seed, kSwaps});
    if (filling.contents.empty()) return false;
    if (const Offer cheaper = cheapest_for(filling, compiled_.price(offer)); cheaper.exists())
      offer = cheaper;
    limits_.buy(offer);
    keep({.offer = offer}, filling);
    return true;
  }

  const PackingProblem& packing_;
  const Compiled& compiled_ = packing_.compiled;
  const BestRanks& best_ranks_;
  Filler& filler_;
  RemainingLimits limits_;
  PackingScore best_score_;
  Random& random_;
  std::optional<std::vector<Bin>> best_;
  std::vector<Bin> bins_;
  PackingScore score_;
  double value_left_ = 0;
  std::int64_t work_ = 64;
};

class RuinAndRecreate {
 public:
  RuinAndRecreate(const PackingProblem& packing, const BestRanks& best_ranks, std::vector<Bin>& bins,
                  RemainingLimits limits, Random random)
      : packing_(packing), best_ranks_(best_ranks), bins_(bins), limits_(std::move(limits)), random_(random) {
    for (const Bin& bin : bins) notes_.push_back(note_on(bin));
  }

  // Returns the work done.
  std::int64_t step() {
    const std::vector<Index> chosen = choose_bins();
    if (chosen.empty()) return 64;
    stock_.clear();
    std::vector<Bin> staying;
    PackingScore before;
    RemainingLimits limits = limits_;
    const bool partly = random_.fraction() < kPartlyShare;
    for (const Index at : chosen) {
      const Bin& bin = bins_[at];
      before.add(packing_, bin, notes_[at].value);
      // A node at a worse rank, or of a special type, must keep the pod that it is there for.
      const bool keeps_most = partly && at != chosen.front() && bin.contents.size() > kCountsReleased &&
                              packing_.compiled.site(packing_.site_of(bin)).rank == 0 &&
                              !packing_.is_special(bin);
      if (keeps_most) {
        release_some(staying.emplace_back(bin), stock_);
        continue;
      }
      stock_.insert(stock_.end(), bin.contents.begin(), bin.contents.end());
      if (bin.stays()) {
        staying.push_back({bin.offer, bin.host, {}});
      } else {
        limits.give_back(bin.offer);
      }
    }
    merge_counts(stock_);
    filler_.restock(stock_);
    Repacking repacking(packing_, best_ranks_, filler_, std::move(limits), before, random_);
    if (std::optional<std::vector<Bin>> better = repacking.run(staying, chosen.size())) {
      replace(chosen, std::move(*better));
    }
    return repacking.work();
  }

 private:
  struct Note {
    double value = 0;
    double waste = 0;
    SiteSet reach;  // Where any of its pods may go.
  };

  [[nodiscard]] Note note_on(const Bin& bin) const {
    Note note{.value = packing_.value_of(bin), .reach = packing_.compiled.no_sites()};
    note.waste = (bin.stays() ? worth(packing_.available_in(bin), packing_.prices) : packing_.cost_of(bin)) -
                 note.value;
    for (const ItemCount& some : bin.contents) note.reach |= packing_.item_types[some.item_type].sites;
    return note;
  }

  // Refilling a large node from nothing is slow, and rarely gets it as full again.
  void release_some(Bin& bin, ItemCounts& stock) {
    for (std::size_t left = kCountsReleased; left > 0; --left) {
      ItemCount& some = bin.contents[random_.below(bin.contents.size())];
      stock.push_back({some.item_type, std::min(some.pods, 1 + static_cast<int>(random_.below(3)))});
      some.pods -= stock.back().pods;
      if (some.pods > 0) continue;
      some = bin.contents.back();
      bin.contents.pop_back();
    }
  }

  // The most wasteful of a few that are eligible; none if those are rare.
  Index draw(int entrants, const auto& is_eligible) {
    Index best = kNone;
    for (int tries = 0; entrants > 0 && tries < 24; ++tries) {
      const Index at = random_.below(bins_.size());
      if (!is_eligible(at)) continue;
      --entrants;
      if (best == kNone || notes_[at].waste > notes_[best].waste) best = at;
    }
    return best;
  }

  std::vector<Index> choose_bins() {
    const Index target = draw(1 + static_cast<int>(random_.below(kMostTargetEntrants)),
                              [&](Index at) { return !bins_[at].stays(); });
    if (target == kNone) return {};
    std::vector<Index> chosen;
    chosen.reserve(1 + kMostPartners);
    chosen.push_back(target);
    const bool same_site = random_.fraction() < kSameSiteShare;
    for (Index partners = 1 + random_.below(kMostPartners); partners > 0; --partners) {
      const Index partner = draw(1 + static_cast<int>(random_.below(kMostPartnerEntrants)), [&](Index at) {
        if (std::ranges::count(chosen, at) > 0) return false;
        if (same_site && !bins_[at].stays())
          return packing_.site_of(bins_[at]) == packing_.site_of(bins_[target]);
        return notes_[target].reach.has(packing_.site_of(bins_[at])) ||
               notes_[at].reach.has(packing_.site_of(bins_[target]));
      });
      if (partner != kNone) chosen.push_back(partner);
    }
    return chosen;
  }

  void replace(std::vector<Index> old, std::vector<Bin> fresh) {
    std::ranges::sort(old, std::greater());
    for (const Index at : old) {
      if (!bins_[at].stays()) limits_.give_back(bins_[at].offer);
      std::swap(bins_[at], bins_.back());
      std::swap(notes_[at], notes_.back());
      bins_.pop_back();
      notes_.pop_back();
    }
    for (Bin& bin : fresh) {
      if (!bin.stays()) limits_.buy(bin.offer);
      notes_.push_back(note_on(bin));
      bins_.push_back(std::move(bin));
    }
  }

  const PackingProblem& packing_;
  const BestRanks& best_ranks_;
  std::vector<Bin>& bins_;
  std::vector<Note> notes_;
  Filler filler_{packing_, {}};
  ItemCounts stock_;  // Scratch space.
  RemainingLimits limits_;
  Random random_;
};

}  // namespace

BestRanks::BestRanks(const PackingProblem& packing, const RemainingLimits& limits)
    : rationed_(packing.compiled.no_sites()) {
  const Compiled& compiled = packing.compiled;
  SiteSet so_far = compiled.no_sites();
  for (const SiteSet& sites : compiled.nodes.sites_of_rank) up_to_.push_back(so_far |= sites);
  if (up_to_.empty()) up_to_.push_back(so_far);
  if (up_to_.size() == 1) return;
  for (Index at = 0; at < packing.item_types.size(); ++at) {
    const ItemType& item_type = packing.item_types[at];
    const HostLoad alone = packing.load_of(at);
    const auto best = std::ranges::find_if(compiled.nodes.sites_of_rank, [&](const SiteSet& sites) {
      return best_offer(compiled, limits, sites & item_type.sites, alone).exists();
    });
    ranks_.push_back(
        static_cast<int>(std::min(best - compiled.nodes.sites_of_rank.begin(), std::ssize(up_to_) - 1)));
    if (best != compiled.nodes.sites_of_rank.end() && ranks_.back() > 0)
      rationed_ |= item_type.sites & up_to_[ranks_.back() - 1];
  }
}

void ruin_and_recreate(const PackingProblem& packing, const BestRanks& best_ranks, std::vector<Bin>& bins,
                       RemainingLimits limits, std::int64_t work, Random random, const Deadline& deadline) {
  RuinAndRecreate search(packing, best_ranks, bins, std::move(limits), random);
  while (work > 0 && !bins.empty() && !deadline.is_over()) work -= search.step();
}

}  // namespace nodesmith::solver
