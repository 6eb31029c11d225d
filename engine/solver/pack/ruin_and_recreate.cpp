#include "solver/pack/ruin_and_recreate.hpp"

#include <algorithm>
#include <optional>

#include "solver/pack/filler.hpp"

namespace nodesmith::solver {
namespace {

// A step repacks a target and up to this many partners. Each is the most wasteful of a few drawn by lot.
constexpr int kMostPartners = 4;
constexpr int kMostTargetEntrants = 6;
constexpr int kMostPartnerEntrants = 4;
// The shares of steps whose partners are of the target's site, and whose partners give up only a few batches.
constexpr double kSameSiteShare = 0.6;
constexpr double kPartlyShare = 0.35;
constexpr std::size_t kBatchesReleased = 7;

constexpr int kSwaps = 1;
constexpr int kSitesTried = 4;
constexpr double kOfferNoise = 0.03;
constexpr double kAppealNoise = 0.1;
// Between the worst and the best that a type might be filled.
constexpr double kOptimism = 0.25;

// Less is better.
struct Outcome {
  std::int64_t cost = 0;
  int nodes = 0;
  // At equal cost, full nodes beside empty ones beat half-full ones: the empty ones can go next.
  double evenness = 0;

  void add(const Job& job, const Bin& bin, double value) {
    const double price = job.cost_of(bin);
    cost += in_billionths(price);
    nodes += bin.stays() ? 0 : 1;
    evenness -= bin.stays() ? 3 * value : value * value / (price + 1e-9);
  }
  auto operator<=>(const Outcome&) const = default;
};

// One try at packing a few nodes' pods anew.
class Repacking {
 public:
  Repacking(const Job& job, const Homes& homes, std::span<const Batch> stock, Budget budget,
            const Outcome& to_beat, Random& random)
      : job_(job),
        compiled_(job.compiled),
        homes_(homes),
        filler_(job, stock),
        budget_(std::move(budget)),
        best_outcome_(to_beat),
        random_(random) {}

  // The bins, if they are no worse.
  std::optional<std::vector<Bin>> run(const std::vector<Bin>& staying, std::size_t nodes_before) {
    shuffle_appeal(static_cast<double>(nodes_before));
    for (const Bin& bin : staying) {
      const auto filling =
          filler_.fill(job_.tray_of(bin), {job_.site_of(bin), job_.room_of(bin), job_.prices, kNone, kSwaps});
      keep(bin, filling);
    }
    while (!filler_.is_empty() && value_left_ <= money_left()) {
      try_one_last_node();
      if (!buy_next()) break;
    }
    if (filler_.is_empty() && outcome_ <= best_outcome_) best_ = std::move(bins_);
    return std::move(best_);
  }

  [[nodiscard]] std::int64_t work() const { return work_ + filler_.work(); }

 private:
  [[nodiscard]] double money_left() const {
    return static_cast<double>(best_outcome_.cost - outcome_.cost + 1) * 1e-9;
  }

  void shuffle_appeal(double nodes) {
    double largest = 0;
    for (const Filler::Item& item : filler_.items()) {
      largest = std::max(largest, item.value);
      value_left_ += item.value * item.pods;
    }
    const double size_appeal = 0.4 * random_.fraction();
    const double noise = kAppealNoise * random_.fraction();
    for (Index at = 0; at < filler_.items().size(); ++at) {
      Filler::Item& item = filler_.items()[at];
      const double needed = filler_.nodes_needed(at);
      const double urgency = needed > 1 ? std::min(1.0, needed / nodes) : 0;
      item.appeal = static_cast<float>(1 + (size_appeal * item.value / largest) +
                                       (noise * random_.fraction()) + (urgency * urgency));
    }
  }

  void keep(Bin bin, const Filler::Filling& filling) {
    const double kept_value = job_.value_of(bin);
    std::vector<Batch> taken = filler_.take(filling);
    if (bin.batches.empty()) bin.batches.swap(taken);
    for (const auto& [lot, pods] : taken) add_batch(bin.batches, lot, pods);
    outcome_.add(job_, bin, kept_value + filling.value);
    value_left_ -= filling.value;
    bins_.push_back(std::move(bin));
  }

  [[nodiscard]] Offer cheapest_for(const Filler::Filling& filling, double below) {
    SiteSet sites = compiled_.launch_sites;
    int rank = 0;
    for (const Batch& batch : filling.batches) {
      const Index lot = filler_.items()[batch.lot].lot;
      sites &= job_.lots[lot].sites;
      rank = std::max(rank, homes_.rank_of(lot));
    }
    if (compiled_.shares_special_sites) {
      // The load remembers the needs of pods that were swapped out.
      SiteSet needed = compiled_.no_sites();
      for (const Batch& batch : filling.batches) needed |= job_.sites_to_buy(filler_.items()[batch.lot].lot);
      sites &= needed;
    }
    work_ += 20 * sites.count();
    return best_offer(compiled_, budget_, sites & homes_.sites_up_to(rank), filling.tray.load(),
                      {.below = below});
  }

  void try_one_last_node() {
    const std::optional<Filler::Filling> all = filler_.everything();
    work_ += 4 * std::ssize(filler_.items());
    if (!all) return;
    const Bin last{.offer = cheapest_for(*all, money_left() - compiled_.options.node_cost)};
    if (!last.offer.exists()) return;
    Outcome outcome = outcome_;
    outcome.add(job_, last, all->value);
    if (best_outcome_ < outcome) return;
    best_outcome_ = outcome;
    best_ = bins_;
    best_->push_back({.offer = last.offer, .batches = filler_.rest()});
  }

  // A pod with the worst home, and probably a large one.
  [[nodiscard]] Index choose_seed() {
    Index seed = kNone;
    std::pair<int, double> best;
    for (Index at = 0; at < filler_.items().size(); ++at) {
      const Filler::Item& item = filler_.items()[at];
      if (item.pods == 0) continue;
      const std::pair key(homes_.rank_of(item.lot),
                          item.value * (0.3 + random_.fraction()) / filler_.sites_of(item).count());
      if (seed == kNone || key > best) std::tie(seed, best) = std::pair(at, key);
    }
    return seed;
  }

  // The offer that the pods which may go there could probably fill best, give or take some noise.
  [[nodiscard]] Offer choose_offer(const Filler::Item& seed) {
    const std::size_t dims = compiled_.dims();
    const double noise = kOfferNoise * random_.fraction();
    const double most_cost = money_left();
    Offer best;
    double best_efficiency = -1;
    std::vector<double> inverse(dims);
    std::vector<double> weights(dims);
    const SiteSet sites = job_.sites_to_buy(seed.lot) & homes_.sites_up_to(homes_.rank_of(seed.lot));
    int unseen = sites.count();
    int wanted = kSitesTried;
    for (const Index site : sites) {
      if (std::cmp_greater_equal(random_.below(unseen--), wanted)) continue;
      --wanted;
      double value = 0;
      std::ranges::fill(inverse, 0);
      for (const Filler::Item& item : filler_.items()) {
        if (item.pods == 0 || !filler_.sites_of(item).has(site)) continue;
        value += item.value * item.pods;
        for (std::size_t dim = 0; dim < dims; ++dim)
          inverse[dim] += static_cast<double>(compiled_.request(item.pod_class)[dim]) * item.pods;
      }
      double whole = 0;
      for (std::size_t dim = 0; dim < dims; ++dim) whole += weights[dim] = inverse[dim] * job_.prices[dim];
      for (std::size_t dim = 0; dim < dims; ++dim) {
        weights[dim] /= whole;
        inverse[dim] = inverse[dim] > 0 ? 1 / inverse[dim] : 0;
      }
      const Menu& menu = compiled_.menu_of(site);
      for (const Index entry : menu.frontier) {
        const double cost = menu.entries[entry].price + compiled_.options.node_cost;
        if (cost > most_cost) break;
        ++work_;
        const auto room = compiled_.room(menu, entry);
        if (!fits(compiled_.request(seed.pod_class), room)) continue;
        // The share of those pods that fits: at best each resource is used in full, at worst only the
        // scarcest.
        double at_best = 0;
        double at_worst = 1;
        for (std::size_t dim = 0; dim < dims; ++dim) {
          const double share =
              inverse[dim] > 0 ? std::min(1.0, static_cast<double>(room[dim]) * inverse[dim]) : 1;
          at_best += weights[dim] * share;
          at_worst = std::min(at_worst, share);
        }
        const double filled = value * ((kOptimism * at_best) + ((1 - kOptimism) * at_worst));
        const double efficiency = filled * (1 + (noise * random_.fraction())) / (cost + 1e-9);
        if (efficiency > best_efficiency && budget_.affords({site, entry}))
          std::tie(best, best_efficiency) = std::pair(Offer{site, entry}, efficiency);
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
    const auto filling =
        filler_.fill(job_.start_of({}), {offer.site, compiled_.room(offer), job_.prices, seed, kSwaps});
    if (filling.batches.empty()) return false;
    if (const Offer cheaper = cheapest_for(filling, compiled_.price(offer)); cheaper.exists())
      offer = cheaper;
    budget_.buy(offer);
    keep({.offer = offer}, filling);
    return true;
  }

  const Job& job_;
  const Compiled& compiled_;
  const Homes& homes_;
  Filler filler_;
  Budget budget_;
  Outcome best_outcome_;
  Random& random_;
  std::optional<std::vector<Bin>> best_;
  std::vector<Bin> bins_;
  Outcome outcome_;
  double value_left_ = 0;
  std::int64_t work_ = 64;
};

class Regrouper {
 public:
  Regrouper(const Job& job, const Homes& homes, std::vector<Bin>& bins, Budget budget, Random random)
      : job_(job), homes_(homes), bins_(bins), budget_(std::move(budget)), random_(random) {
    for (const Bin& bin : bins) notes_.push_back(note_on(bin));
  }

  // Returns the work done.
  std::int64_t step() {
    const std::vector<Index> chosen = choose_bins();
    if (chosen.empty()) return 64;
    std::vector<Batch> stock;
    std::vector<Bin> staying;
    Outcome before;
    Budget budget = budget_;
    const bool partly = random_.fraction() < kPartlyShare;
    for (const Index at : chosen) {
      const Bin& bin = bins_[at];
      before.add(job_, bin, notes_[at].value);
      // A node at a worse rank, or of a special type, must keep the pod that it is there for.
      const bool keeps_most = partly && at != chosen.front() && bin.batches.size() > kBatchesReleased &&
                              job_.compiled.sites[job_.site_of(bin)].rank == 0 && !job_.is_special(bin);
      if (keeps_most) {
        release_some(staying.emplace_back(bin), stock);
        continue;
      }
      stock.insert(stock.end(), bin.batches.begin(), bin.batches.end());
      if (bin.stays()) {
        staying.push_back({bin.offer, bin.host, {}});
      } else {
        budget.give_back(bin.offer);
      }
    }
    merge_equal_lots(stock);
    Repacking repacking(job_, homes_, stock, budget, before, random_);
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
    Note note{.value = job_.value_of(bin), .reach = job_.compiled.no_sites()};
    note.waste = (bin.stays() ? worth(job_.room_of(bin), job_.prices) : job_.cost_of(bin)) - note.value;
    for (const Batch& batch : bin.batches) note.reach |= job_.lots[batch.lot].sites;
    return note;
  }

  // Refilling a large node from nothing is slow, and rarely gets it as full again.
  void release_some(Bin& bin, std::vector<Batch>& stock) {
    for (std::size_t left = kBatchesReleased; left > 0; --left) {
      Batch& batch = bin.batches[random_.below(bin.batches.size())];
      stock.push_back({batch.lot, std::min(batch.pods, 1 + static_cast<int>(random_.below(3)))});
      batch.pods -= stock.back().pods;
      if (batch.pods > 0) continue;
      batch = bin.batches.back();
      bin.batches.pop_back();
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
    std::vector<Index> chosen{target};
    const bool same_site = random_.fraction() < kSameSiteShare;
    for (Index partners = 1 + random_.below(kMostPartners); partners > 0; --partners) {
      const Index partner = draw(1 + static_cast<int>(random_.below(kMostPartnerEntrants)), [&](Index at) {
        if (std::ranges::count(chosen, at) > 0) return false;
        if (same_site && !bins_[at].stays()) return job_.site_of(bins_[at]) == job_.site_of(bins_[target]);
        return notes_[target].reach.has(job_.site_of(bins_[at])) ||
               notes_[at].reach.has(job_.site_of(bins_[target]));
      });
      if (partner != kNone) chosen.push_back(partner);
    }
    return chosen;
  }

  void replace(std::vector<Index> old, std::vector<Bin> fresh) {
    std::ranges::sort(old, std::greater());
    for (const Index at : old) {
      if (!bins_[at].stays()) budget_.give_back(bins_[at].offer);
      std::swap(bins_[at], bins_.back());
      std::swap(notes_[at], notes_.back());
      bins_.pop_back();
      notes_.pop_back();
    }
    for (Bin& bin : fresh) {
      if (!bin.stays()) budget_.buy(bin.offer);
      notes_.push_back(note_on(bin));
      bins_.push_back(std::move(bin));
    }
  }

  const Job& job_;
  const Homes& homes_;
  std::vector<Bin>& bins_;
  std::vector<Note> notes_;
  Budget budget_;
  Random random_;
};

}  // namespace

Homes::Homes(const Job& job, const Budget& budget) : rationed_(job.compiled.no_sites()) {
  const Compiled& compiled = job.compiled;
  SiteSet so_far = compiled.no_sites();
  for (const SiteSet& sites : compiled.sites_of_rank) up_to_.push_back(so_far |= sites);
  if (up_to_.empty()) up_to_.push_back(so_far);
  if (up_to_.size() == 1) return;
  for (const Lot& lot : job.lots) {
    Load alone(compiled);
    alone.add(compiled, lot.pod_class, 1);
    const auto home = std::ranges::find_if(compiled.sites_of_rank, [&](const SiteSet& sites) {
      return best_offer(compiled, budget, sites & lot.sites, alone).exists();
    });
    ranks_.push_back(
        static_cast<int>(std::min(home - compiled.sites_of_rank.begin(), std::ssize(up_to_) - 1)));
    if (home != compiled.sites_of_rank.end() && ranks_.back() > 0)
      rationed_ |= lot.sites & up_to_[ranks_.back() - 1];
  }
}

void regroup(const Job& job, const Homes& homes, std::vector<Bin>& bins, Budget budget, std::int64_t work,
             Random random, const Deadline& deadline) {
  Regrouper regrouper(job, homes, bins, std::move(budget), random);
  while (work > 0 && !bins.empty() && !deadline.is_over()) work -= regrouper.step();
}

}  // namespace nodesmith::solver
