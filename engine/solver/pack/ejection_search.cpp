#include "solver/pack/ejection_search.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace nodesmith::solver {
namespace {

constexpr std::size_t kMostBinsScanned = 512;
constexpr std::size_t kMostCountsForPairs = 10;
// A pod that has to push its way in becomes harder to push out, by about this share of its size.
constexpr double kWeightStep = 0.05;

class EjectionSearch {
 public:
  EjectionSearch(const PackingProblem& packing, std::vector<Bin> bins, Random& random)
      : packing_(packing), bins_(std::move(bins)), random_(random), lacking_(dims_) {
    for (Index item_type = 0; item_type < packing.item_types.size(); ++item_type)
      weights_.push_back(packing.bulk_of(item_type));
  }

  bool run(std::int64_t moves, const Deadline& deadline) {
    if (!tighten()) return false;
    free_.resize(bins_.size() * dims_);
    for (Index at = 0; at < bins_.size(); ++at) measure(at);
    for (; !pool_.empty() && moves > 0; --moves) {
      if (moves % 8 == 0 && deadline.is_over()) break;
      const auto heaviest =
          std::ranges::max_element(pool_, {}, [&](Index item_type) { return weights_[item_type]; });
      const Index item_type = *heaviest;
      const EjectionMove move = best_move(item_type);
      if (move.bin == kNone) break;
      pool_.erase(heaviest);
      apply(item_type, move);
    }
    const auto has_lost_its_purpose = [&](const Bin& bin) {
      return packing_.is_special(bin) && !bin.contents.empty() &&
             packing_.open(bin).load().is_unneeded(compiled_, bin.offer.site);
    };
    return pool_.empty() && std::ranges::none_of(bins_, has_lost_its_purpose);
  }

  [[nodiscard]] std::vector<Bin> bins() && {
    std::erase_if(bins_, [](const Bin& bin) { return !bin.stays() && bin.contents.empty(); });
    return std::move(bins_);
  }

 private:
  struct EjectionMove {
    Index bin = kNone;
    std::array<Index, 2> ejected{kNone, kNone};  // Item types.
    double weight = std::numeric_limits<double>::infinity();
  };

  void eject(Bin& bin, Index item_type) {
    const auto some = std::ranges::find(bin.contents, item_type, &ItemCount::item_type);
    if (--some->pods == 0) bin.contents.erase(some);
    pool_.push_back(item_type);
  }

  // Gives a wasteful node a cheaper type, or none.
  bool tighten() {
    Index target = kNone;
    const auto waste = [&](Index at) { return packing_.cost_of(bins_[at]) - packing_.value_of(bins_[at]); };
    for (int entrant = 0; entrant < 16; ++entrant) {
      const Index at = random_.below(bins_.size());
      if (!bins_[at].stays() && (target == kNone || waste(at) > waste(target))) target = at;
    }
    if (target == kNone) return false;
    Bin& bin = bins_[target];
    const RemainingLimits limits = packing_.limits_after(bins_);
    const double price = compiled_.price(bin.offer);
    std::vector<Offer> cheaper;
    for (const Index entry : compiled_.offerings_at(bin.offer.site).frontier) {
      const Offer offer{bin.offer.site, entry};
      if (compiled_.price(offer) < price && compiled_.price(offer) > price / 2 &&
          limits.affords(offer, bin.offer))
        cheaper.push_back(offer);
    }
    const Index choice = random_.below(cheaper.size() + 1);
    const bool goes = choice == cheaper.size();
    if (!goes) bin.offer = cheaper[choice];
    while (!bin.contents.empty() &&
           (goes || !fits(packing_.open(bin).load().used(), packing_.available_in(bin)))) {
      eject(bin, bin.contents[random_.below(bin.contents.size())].item_type);
    }
    if (goes) bins_.erase(bins_.begin() + target);
    return true;
  }

  void measure(Index at) {
    const OpenBin open_bin = packing_.open(bins_[at]);
    for (std::size_t dim = 0; dim < dims_; ++dim)
      free_[(at * dims_) + dim] = packing_.available_in(bins_[at])[dim] - open_bin.load().used()[dim];
  }

  // The scan looks only at sizes.
  [[nodiscard]] bool passes_other_rules(Index item_type, const EjectionMove& move) const {
    const ItemType& item = packing_.item_types[item_type];
    const Profile& profile = compiled_.profile_of(item.pod_class);
    const Bin& bin = bins_[move.bin];
    const bool has_min_values = bin.offer.exists() && compiled_.has_min_values(bin.offer.site);
    if (item.group.empty() && profile.node_rules.empty() && profile.node_counts.empty() && !has_min_values)
      return true;
    OpenBin open_bin = packing_.open(bin);
    for (const Index other : move.ejected) {
      if (other != kNone) open_bin.add(packing_.item_types[other], -1);
    }
    if (open_bin.allowance(item, 1).pods == 0 ||
        packing_.how_many_fit(open_bin, item_type, packing_.available_in(bin), 1) == 0)
      return false;
    open_bin.add(item, 1);
    return !has_min_values || open_bin.load().meets_min_values(compiled_, bin.offer.site);
  }

  void scan(Index item_type, Index at, EjectionMove& best) {
    for (std::size_t dim = 0; dim < dims_; ++dim)
      lacking_[dim] = packing_.request_of(item_type)[dim] - free_[(at * dims_) + dim];
    const auto consider = [&](Index first, Index second, double weight) {
      if (weight >= best.weight) return;
      for (std::size_t dim = 0; dim < dims_; ++dim) {
        if (lacking_[dim] > (first == kNone ? 0 : packing_.request_of(first)[dim]) +
                                (second == kNone ? 0 : packing_.request_of(second)[dim]))
          return;
      }
      if (const EjectionMove move{at, {first, second}, weight}; passes_other_rules(item_type, move))
        best = move;
    };
    consider(kNone, kNone, 0);
    const ItemCounts& contents = bins_[at].contents;
    for (std::size_t one = 0; one < contents.size(); ++one) {
      const Index first = contents[one].item_type;
      if (first == item_type || weights_[first] >= best.weight) continue;
      consider(first, kNone, weights_[first]);
      if (contents[one].pods > 1) consider(first, first, 2 * weights_[first]);
      for (std::size_t two = 0; two < one && contents.size() <= kMostCountsForPairs; ++two) {
        if (const Index second = contents[two].item_type; second != item_type)
          consider(first, second, weights_[first] + weights_[second]);
      }
    }
  }

  EjectionMove best_move(Index item_type) {
    EjectionMove best;
    const Index start = random_.below(bins_.size());
    std::size_t scanned = 0;
    for (std::size_t step = 0; step < bins_.size() && scanned < kMostBinsScanned && best.weight > 0; ++step) {
      const auto at = static_cast<Index>((start + step) % bins_.size());
      if (!packing_.item_types[item_type].sites.has(packing_.site_of(bins_[at]))) continue;
      scan(item_type, at, best);
      ++scanned;
    }
    return best;
  }

  void apply(Index item_type, const EjectionMove& move) {
    if (move.weight > 0)
      weights_[item_type] += kWeightStep * packing_.bulk_of(item_type) * (0.5 + random_.fraction());
    for (const Index other : move.ejected) {
      if (other != kNone) eject(bins_[move.bin], other);
    }
    add_count(bins_[move.bin].contents, item_type, 1);
    measure(move.bin);
  }

  const PackingProblem& packing_;
  const Compiled& compiled_ = packing_.compiled;
  std::size_t dims_ = compiled_.dims();
  std::vector<Bin> bins_;
  Random& random_;
  std::vector<double> weights_;  // By item type.
  std::vector<Amount> free_;     // For each bin, of each resource.
  std::vector<Amount> lacking_;
  std::vector<Index> pool_;  // The item type of each pod that fits nowhere.
};

}  // namespace

void ejection_search(const PackingProblem& packing, std::vector<Bin>& bins, std::int64_t moves,
                     Random& random, const Deadline& deadline) {
  if (bins.empty()) return;
  EjectionSearch search(packing, bins, random);
  if (search.run(moves, deadline)) bins = std::move(search).bins();
}

}  // namespace nodesmith::solver
