#include "solver/pack/stages.hpp"

#include <algorithm>

#include "solver/pack/ejection_search.hpp"
#include "solver/pack/first_packing.hpp"
#include "solver/pack/improver.hpp"
#include "solver/pack/site_packer.hpp"
#include "solver/util/parallel.hpp"

namespace nodesmith::solver {
namespace {

// Without a time limit, improvement goes in rounds of a fixed amount of work. The wider the gap between the
// cost and the LP bound, the more of them it gets, as long as they close some of it.
constexpr int kMostImprovingRounds = 12;
constexpr double kGapForEachRound = 0.0035;
constexpr double kRoundWork = 80000;
constexpr double kRoundWorkPerPod = 30;
constexpr double kLeastShareOfGap = 0.005;
constexpr double kWideGap = 0.027;  // Earns every round.
constexpr std::int64_t kSketchesInARound = 10;

// A node is wasteful if its pods are worth less than this share of its cost.
constexpr double kWastefulBelow = 0.85;
constexpr double kSlackWorthUsing = 0.04;  // Of the whole cost.

// Improving cannot make up for more pods left out than this share of the cost.
constexpr double kMostLeftOut = 0.25;

// Not 0, since some pods may fit no other type.
constexpr double kNextToEmpty = 0.02;

// With a time limit:
constexpr double kRuinShare = 0.4;
constexpr double kFirstTurnSeconds = 0.05;
constexpr double kSecondsToPackAPod = 1e-5;  // On a slow machine.
constexpr std::int64_t kLeastEjectionMoves = 200;

std::int64_t work_for(const std::vector<Bin>& bins) {
  double pods = 0;
  for (const Bin& bin : bins) {
    for (const ItemCount& some : bin.contents) pods += some.pods;
  }
  return static_cast<std::int64_t>((kRoundWork * std::min(1.0, pods / 100)) + (kRoundWorkPerPod * pods));
}

// Sites are packed apart, so the slack of one may hold pods that another bought nodes for. Tops up the
// wasteful nodes from the others, and buys those anew.
void use_slack(const PackingProblem& packing, std::vector<Bin>& bins, const Deadline& deadline) {
  const double cost = packing.cost_of(bins);
  std::vector<Bin> kept;
  ItemCounts stock;
  const auto is_wasteful = [&](const Bin& bin) {
    return packing.value_of(bin) < kWastefulBelow * packing.cost_of(bin);
  };
  double waste = 0;
  for (const Bin& bin : bins) waste += is_wasteful(bin) ? packing.cost_of(bin) - packing.value_of(bin) : 0;
  if (waste < kSlackWorthUsing * cost) return;
  for (const Bin& bin : bins) {
    if (bin.stays() || is_wasteful(bin)) {
      kept.push_back(bin);
    } else {
      stock.insert(stock.end(), bin.contents.begin(), bin.contents.end());
    }
  }
  merge_counts(stock);
  const double offered = packing.value_of({.contents = stock});
  stock = fill_existing(packing, kept, std::move(stock), deadline);
  if (offered - packing.value_of({.contents = stock}) < kSlackWorthUsing * cost) return;
  if (buy_nodes(packing, kept, std::move(stock), std::nullopt, deadline).empty() &&
      packing.cost_of(kept) < cost)
    bins = std::move(kept);
}

// How much of the cost might be saved. The LP bound knows no nodes that stay, so the pods on those, and those
// that there is space for, are taken off it.
double gap_of(const PackingProblem& packing, const std::vector<Bin>& bins, double cost) {
  double floor = packing.floor;
  std::vector<Amount> free(packing.totals.size());
  for (const Bin& bin : bins) {
    if (!bin.stays()) continue;
    floor -= packing.value_of(bin);
    packing.measure_free_space(bin, free);
    double share = 1;
    for (std::size_t dim = 0; dim < packing.totals.size(); ++dim) {
      if (packing.totals[dim] > 0)
        share = std::min(share, static_cast<double>(free[dim]) / packing.totals[dim]);
    }
    floor -= share * packing.floor;
  }
  return packing.first_bins.empty() ? cost - floor : std::min(cost - floor, 0.1 * cost);
}

void improve_while_it_pays(const PackingProblem& packing, std::vector<Bin>& bins, Random& random,
                           const Deadline& deadline) {
  const std::int64_t work = work_for(bins);
  double cost = packing.cost_of(bins);
  int poor_rounds = 0;
  for (int round = 0; round < kMostImprovingRounds && poor_rounds < 2 && cost > 0; ++round) {
    improve(packing, bins, work, round % 2 == 0, random, deadline);
    const double before = std::exchange(cost, packing.cost_of(bins));
    const double gap = gap_of(packing, bins, cost);
    if (gap < std::min((round + 2) * kGapForEachRound, kWideGap) * cost) break;
    poor_rounds += before - cost < kLeastShareOfGap * gap ? 1 : 0;
  }
}

Packed first_packing(const PackingProblem& packing, const Deadline& deadline) {
  Packed packed{.bins = packing.first_bins};
  packed.rest =
      buy_nodes(packing, packed.bins, fill_existing(packing, packed.bins, packing.unpacked, deadline),
                std::nullopt, deadline);
  return packed;
}

// Where small types may mislead, it also packs as if they were not there, so that offering them costs
// nothing.
Packed best_first_packing(PackingProblem& packing, const Deadline& deadline) {
  Packed with_them = first_packing(packing, deadline);
  if (!packing.has_misleading_types || !with_them.rest.empty()) return with_them;
  packing.appraise(kNextToEmpty);
  Packed without = first_packing(packing, deadline);
  if (without.rest.empty() && packing.cost_of(without.bins) < packing.cost_of(with_them.bins)) return without;
  packing.appraise(kUsualFullness);
  return with_them;
}

// A first packing is looser than a finished one, and may pass a limit that the finished one keeps. Buys for
// the rest regardless, improves that, and keeps it if it has come within the quotas.
void pack_beyond_limits(PackingProblem& packing, std::vector<Bin>& bins, ItemCounts rest, Random& random,
                        const Deadline& deadline) {
  if (packing.compiled.nodes.quotas.empty() || packing.compiled.nodes.sites_of_rank.size() != 1) return;
  if (packing.value_of({.contents = rest}) > kMostLeftOut * packing.cost_of(bins)) return;
  std::vector<Bin> all = bins;
  const auto is_within_quotas = [&] {
    RemainingLimits limits(packing.compiled);
    return std::ranges::all_of(all, [&](const Bin& bin) {
      if (!bin.offer.exists()) return true;
      const bool affords = limits.affords(bin.offer);
      limits.buy(bin.offer);
      return affords;
    });
  };
  packing.ignores_quotas = true;
  const bool holds_all = buy_nodes(packing, all, std::move(rest), std::nullopt, deadline).empty();
  for (int round = 0; holds_all && round < kMostImprovingRounds && !is_within_quotas(); ++round) {
    improve(packing, all, work_for(all), round % 2 == 0, random, deadline);
  }
  packing.ignores_quotas = false;
  if (holds_all && is_within_quotas()) bins = std::move(all);
}

// Ruin and recreate for part of the time, and ejection search for the rest.
void polish(const PackingProblem& packing, std::vector<Bin>& bins, Random& random, const Deadline& deadline) {
  const std::int64_t work = work_for(bins);
  const Deadline ruining = deadline.ending_in(deadline.seconds_left() * kRuinShare);
  for (int round = 0; !ruining.is_over(); ++round)
    improve(packing, bins, work, round % 2 == 0, random, ruining);
  // Most tries that succeed do so quickly, but some need very long.
  for (std::int64_t tries = 1; !deadline.is_over(); ++tries)
    ejection_search(packing, bins, kLeastEjectionMoves * (tries & -tries) * (tries & -tries), random,
                    deadline);
}

// Buys all nodes anew, by diving in the pattern program.
std::optional<std::vector<Bin>> dive(const PackingProblem& packing, const std::vector<Bin>& bins,
                                     Random& random, const Deadline& deadline) {
  std::vector<Bin> fresh;
  ItemCounts stock;
  for (const Bin& bin : bins) {
    if (bin.stays()) fresh.push_back(bin);
    if (!bin.stays()) stock.insert(stock.end(), bin.contents.begin(), bin.contents.end());
  }
  merge_counts(stock);
  unless_stopped([&] { stock = buy_nodes(packing, fresh, stock, Random(random.next()), deadline); });
  return stock.empty() ? std::optional(std::move(fresh)) : std::nullopt;
}

}  // namespace

PlacementState pack(PartialSolution partial, Random& random, const Deadline& deadline) {
  PackingProblem packing(std::move(partial));
  auto [bins, rest] = best_first_packing(packing, deadline);

  if (!rest.empty()) pack_beyond_limits(packing, bins, std::move(rest), random, deadline);
  if (!deadline.is_over()) use_slack(packing, bins, deadline);
  if (packing.compiled.effort == Effort::kSketch) {
    improve(packing, bins, work_for(bins) / kSketchesInARound, /*worst_together=*/true, random, deadline);
  } else {
    improve_while_it_pays(packing, bins, random, deadline);
  }
  prefer_existing_nodes(packing, bins, deadline);
  return replay(packing.compiled, packing.proposal(bins));
}

void refine(PlacementState& best, double bound, Random& random, const Deadline& deadline) {
  // Packing from nothing cannot be cut short, and takes at most as long as all that came before.
  const double packing_seconds =
      std::min(deadline.elapsed(), kSecondsToPackAPod * static_cast<double>(best.placed()));
  const PackingProblem packing{PartialSolution(best)};
  std::vector<Bin> bins = packing.first_bins;
  Score best_score = best.score();
  const auto offer = [&](std::vector<Bin> other) {
    prefer_existing_nodes(packing, other, Deadline({}));
    PlacementState state = replay(packing.compiled, packing.proposal(other));
    if (Score score = state.score(); score < best_score)
      std::tie(best, best_score) = std::pair(std::move(state), std::move(score));
    deadline.report_cost(best.price());
  };
  const auto is_done = [&] {
    return deadline.is_over() ||
           (packing.compiled.options.node_cost == 0 && best.price() <= bound * (1 + 1e-9));
  };
  if (std::ranges::all_of(bins, &Bin::stays)) return;

  // The best plan so far races a fresh start, in ever longer turns.
  for (double turn = kFirstTurnSeconds; !is_done(); turn *= 2) {
    const auto until = [&](double share) {
      return deadline.ending_in(std::min(turn, deadline.seconds_left()) * share);
    };
    const std::vector<Bin> before = bins;
    std::optional<std::vector<Bin>> fresh;
    Random for_fresh(random.next());
    run_tasks(2, [&](std::size_t task) {
      if (task == 0) return polish(packing, bins, random, until(1));
      if (deadline.seconds_left() < packing_seconds || turn < packing_seconds) return;
      const Deadline whole_turn = until(1);
      fresh = dive(packing, before, for_fresh, until(0.8));
      if (fresh) polish(packing, *fresh, for_fresh, whole_turn);
    });
    if (fresh && packing.cost_of(*fresh) < packing.cost_of(bins)) bins = std::move(*fresh);
    if (packing.cost_of(bins) < packing.cost_of(before) * (1 - 1e-12)) offer(bins);
  }
}

}  // namespace nodesmith::solver
