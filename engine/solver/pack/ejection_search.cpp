#include "solver/pack/ejection_search.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "solver/pack/improver.hpp"

namespace nodesmith::solver {
namespace {

constexpr std::size_t kMostBinsScanned = 512;
constexpr std::size_t kMostBatchesForPairs = 10;
// A pod that has to push its way in becomes harder to push out, by about this share of its size.
constexpr double kWeightStep = 0.05;

class Squeezer {
 public:
  Squeezer(const Job& job, std::vector<Bin> bins, Random& random)
      : job_(job),
        compiled_(job.compiled),
        dims_(compiled_.dims()),
        bins_(std::move(bins)),
        random_(random),
        lacking_(dims_) {
    for (const Lot& lot : job.lots) weights_.push_back(compiled_.classes[lot.pod_class].bulk);
  }

  bool run(std::int64_t moves, const Deadline& deadline) {
    if (!tighten()) return false;
    free_.resize(bins_.size() * dims_);
    for (Index at = 0; at < bins_.size(); ++at) measure(at);
    for (; !pool_.empty() && moves > 0; --moves) {
      if (moves % 8 == 0 && deadline.is_over()) break;
      const auto heaviest = std::ranges::max_element(pool_, {}, [&](Index lot) { return weights_[lot]; });
      const Index lot = *heaviest;
      const Move move = best_move(lot);
      if (move.bin == kNone) break;
      pool_.erase(heaviest);
      apply(lot, move);
    }
    const auto has_lost_its_purpose = [&](const Bin& bin) {
      return job_.is_special(bin) && !bin.batches.empty() &&
             job_.tray_of(bin).load().is_unneeded(compiled_, bin.offer.site);
    };
    return pool_.empty() && std::ranges::none_of(bins_, has_lost_its_purpose);
  }

  [[nodiscard]] std::vector<Bin> bins() && {
    std::erase_if(bins_, [](const Bin& bin) { return !bin.stays() && bin.batches.empty(); });
    return std::move(bins_);
  }

 private:
  struct Move {
    Index bin = kNone;
    std::array<Index, 2> ejected{kNone, kNone};  // Lots.
    double weight = std::numeric_limits<double>::infinity();
  };

  [[nodiscard]] std::span<const Amount> request(Index lot) const {
    return compiled_.request(job_.lots[lot].pod_class);
  }

  void eject(Bin& bin, Index lot) {
    const auto batch = std::ranges::find(bin.batches, lot, &Batch::lot);
    if (--batch->pods == 0) bin.batches.erase(batch);
    pool_.push_back(lot);
  }

  // Gives a wasteful node a cheaper type, or none.
  bool tighten() {
    Index target = kNone;
    const auto waste = [&](Index at) { return job_.cost_of(bins_[at]) - job_.value_of(bins_[at]); };
    for (int entrant = 0; entrant < 16; ++entrant) {
      const Index at = random_.below(bins_.size());
      if (!bins_[at].stays() && (target == kNone || waste(at) > waste(target))) target = at;
    }
    if (target == kNone) return false;
    Bin& bin = bins_[target];
    const Budget budget = budget_after(job_, bins_);
    const double price = compiled_.price(bin.offer);
    std::vector<Offer> cheaper;
    for (const Index entry : compiled_.menu_of(bin.offer.site).frontier) {
      const Offer offer{bin.offer.site, entry};
      if (compiled_.price(offer) < price && compiled_.price(offer) > price / 2 &&
          budget.affords(offer, bin.offer))
        cheaper.push_back(offer);
    }
    const Index choice = random_.below(cheaper.size() + 1);
    const bool goes = choice == cheaper.size();
    if (!goes) bin.offer = cheaper[choice];
    while (!bin.batches.empty() && (goes || !fits(job_.tray_of(bin).load().used(), job_.room_of(bin)))) {
      eject(bin, bin.batches[random_.below(bin.batches.size())].lot);
    }
    if (goes) bins_.erase(bins_.begin() + target);
    return true;
  }

  void measure(Index at) {
    const Tray tray = job_.tray_of(bins_[at]);
    for (std::size_t dim = 0; dim < dims_; ++dim)
      free_[(at * dims_) + dim] = job_.room_of(bins_[at])[dim] - tray.load().used()[dim];
  }

  // The scan looks only at sizes.
  [[nodiscard]] bool passes_other_rules(Index lot, const Move& move) const {
    const Index pod_class = job_.lots[lot].pod_class;
    const Profile& profile = compiled_.profile_of(pod_class);
    const Bin& bin = bins_[move.bin];
    const bool has_min_values =
        bin.offer.exists() && !compiled_.min_values[compiled_.sites[bin.offer.site].pool].empty();
    if (profile.node_rules.empty() && profile.node_counts.empty() && !has_min_values) return true;
    Tray tray = job_.tray_of(bin);
    for (const Index other : move.ejected) {
      if (other != kNone) tray.remove(job_.lots[other].pod_class, 1);
    }
    if (tray.allowance(pod_class, 1).pods == 0 ||
        tray.load().room_for(compiled_, pod_class, job_.room_of(bin), 1) == 0)
      return false;
    tray.add(pod_class, 1);
    return !has_min_values || tray.load().meets_min_values(compiled_, bin.offer.site);
  }

  void scan(Index lot, Index at, Move& best) {
    for (std::size_t dim = 0; dim < dims_; ++dim)
      lacking_[dim] = request(lot)[dim] - free_[(at * dims_) + dim];
    const auto consider = [&](Index first, Index second, double weight) {
      if (weight >= best.weight) return;
      for (std::size_t dim = 0; dim < dims_; ++dim) {
        if (lacking_[dim] >
            (first == kNone ? 0 : request(first)[dim]) + (second == kNone ? 0 : request(second)[dim]))
          return;
      }
      if (const Move move{at, {first, second}, weight}; passes_other_rules(lot, move)) best = move;
    };
    consider(kNone, kNone, 0);
    const std::vector<Batch>& batches = bins_[at].batches;
    for (std::size_t one = 0; one < batches.size(); ++one) {
      const Index first = batches[one].lot;
      if (first == lot || weights_[first] >= best.weight) continue;
      consider(first, kNone, weights_[first]);
      if (batches[one].pods > 1) consider(first, first, 2 * weights_[first]);
      for (std::size_t two = 0; two < one && batches.size() <= kMostBatchesForPairs; ++two) {
        if (const Index second = batches[two].lot; second != lot)
          consider(first, second, weights_[first] + weights_[second]);
      }
    }
  }

  Move best_move(Index lot) {
    Move best;
    const Index start = random_.below(bins_.size());
    std::size_t scanned = 0;
    for (std::size_t step = 0; step < bins_.size() && scanned < kMostBinsScanned && best.weight > 0; ++step) {
      const auto at = static_cast<Index>((start + step) % bins_.size());
      if (!job_.lots[lot].sites.has(job_.site_of(bins_[at]))) continue;
      scan(lot, at, best);
      ++scanned;
    }
    return best;
  }

  void apply(Index lot, const Move& move) {
    if (move.weight > 0)
      weights_[lot] +=
          kWeightStep * compiled_.classes[job_.lots[lot].pod_class].bulk * (0.5 + random_.fraction());
    for (const Index other : move.ejected) {
      if (other != kNone) eject(bins_[move.bin], other);
    }
    add_batch(bins_[move.bin].batches, lot, 1);
    measure(move.bin);
  }

  const Job& job_;
  const Compiled& compiled_;
  std::size_t dims_;
  std::vector<Bin> bins_;
  Random& random_;
  std::vector<double> weights_;  // By lot.
  std::vector<Amount> free_;     // For each bin, of each resource.
  std::vector<Amount> lacking_;
  std::vector<Index> pool_;  // The lot of each pod that has no room.
};

}  // namespace

bool squeeze(const Job& job, std::vector<Bin>& bins, std::int64_t moves, Random& random,
             const Deadline& deadline) {
  if (bins.empty()) return false;
  Squeezer squeezer(job, bins, random);
  if (!squeezer.run(moves, deadline)) return false;
  bins = std::move(squeezer).bins();
  return true;
}

}  // namespace nodesmith::solver
