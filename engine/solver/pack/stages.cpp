#include "solver/pack/stages.hpp"

#include <algorithm>

#include "solver/pack/ejection_search.hpp"
#include "solver/pack/improver.hpp"
#include "solver/pack/packer.hpp"
#include "solver/util/parallel.hpp"

namespace nodesmith::solver {
namespace {

// Without a time limit, improvement goes in spells of a fixed amount of work. The wider the gap between the
// cost and the fluid floor, the more of them it gets, as long as they close some of it.
constexpr int kMostSpells = 12;
constexpr double kGapForEachSpell = 0.0035;
constexpr double kSpellWork = 80000;
constexpr double kSpellWorkPerPod = 30;
constexpr double kLeastShareOfGap = 0.005;
constexpr double kWideGap = 0.027;  // Earns every spell.
constexpr std::int64_t kSketchesInASpell = 10;

// A node is wasteful if its pods are worth less than this share of its cost.
constexpr double kWastefulBelow = 0.85;
constexpr double kGapsWorthUsing = 0.04;  // Of the whole cost.

// Improving cannot make up for more pods left out than this share of the cost.
constexpr double kMostCredit = 0.25;

// With a time limit:
constexpr double kRegroupShare = 0.4;
constexpr double kFirstTurnSeconds = 0.05;
constexpr double kSecondsToPackAPod = 1e-5;  // On a slow machine.
constexpr std::int64_t kLeastSqueezeMoves = 200;

std::int64_t pods_in(const std::vector<Bin>& bins) {
  std::int64_t pods = 0;
  for (const Bin& bin : bins) {
    for (const Batch& batch : bin.batches) pods += batch.pods;
  }
  return pods;
}

std::int64_t spell_for(const std::vector<Bin>& bins) {
  const auto pods = static_cast<double>(pods_in(bins));
  return static_cast<std::int64_t>((kSpellWork * std::min(1.0, pods / 100)) + (kSpellWorkPerPod * pods));
}

// Sites are packed apart, so the gaps of one may have room for pods that another bought nodes for. Tops up
// the wasteful nodes from the others, and buys those anew.
void use_gaps(const Job& job, std::vector<Bin>& bins, const Deadline& deadline) {
  const double cost = cost_of(job, bins);
  std::vector<Bin> kept;
  std::vector<Batch> stock;
  const auto is_wasteful = [&](const Bin& bin) {
    return job.value_of(bin) < kWastefulBelow * job.cost_of(bin);
  };
  double waste = 0;
  for (const Bin& bin : bins) waste += is_wasteful(bin) ? job.cost_of(bin) - job.value_of(bin) : 0;
  if (waste < kGapsWorthUsing * cost) return;
  for (const Bin& bin : bins) {
    if (bin.stays() || is_wasteful(bin)) {
      kept.push_back(bin);
    } else {
      stock.insert(stock.end(), bin.batches.begin(), bin.batches.end());
    }
  }
  merge_equal_lots(stock);
  const double offered = job.value_of({.batches = stock});
  stock = fill_standing(job, kept, std::move(stock), deadline);
  if (offered - job.value_of({.batches = stock}) < kGapsWorthUsing * cost) return;
  Budget budget = budget_after(job, kept);
  if (buy_nodes(job, kept, budget, std::move(stock), std::nullopt, deadline).empty() &&
      cost_of(job, kept) < cost)
    bins = std::move(kept);
}

void improve_while_it_pays(const Job& job, std::vector<Bin>& bins, Random& random, const Deadline& deadline) {
  const std::int64_t work = spell_for(bins);
  double cost = cost_of(job, bins);
  int poor_spells = 0;
  for (int spell = 0; spell < kMostSpells && poor_spells < 2 && cost > 0; ++spell) {
    improve(job, bins, work, spell % 2 == 0, random, deadline);
    const double before = std::exchange(cost, cost_of(job, bins));
    // Standing room is not in the floor, which then says nothing.
    const double gap = job.first_bins.empty() ? cost - job.floor : cost * 0.1;
    if (gap < std::min((spell + 2) * kGapForEachSpell, kWideGap) * cost) break;
    poor_spells += before - cost < kLeastShareOfGap * gap ? 1 : 0;
  }
}

// A first packing is looser than a finished one, and may pass a limit that the finished one keeps. Buys for
// the rest regardless, improves that, and keeps it if it has come within the quotas.
void pack_on_credit(Job& job, std::vector<Bin>& bins, std::vector<Batch> rest, Random& random,
                    const Deadline& deadline) {
  if (job.compiled.quotas.empty() || job.compiled.sites_of_rank.size() != 1) return;
  if (job.value_of({.batches = rest}) > kMostCredit * cost_of(job, bins)) return;
  std::vector<Bin> all = bins;
  const auto is_within_quotas = [&] {
    Budget budget(job.compiled);
    return std::ranges::all_of(all, [&](const Bin& bin) {
      if (!bin.offer.exists()) return true;
      const bool affords = budget.affords(bin.offer);
      budget.buy(bin.offer);
      return affords;
    });
  };
  job.ignores_quotas = true;
  Budget budget = budget_after(job, all);
  const bool holds_all = buy_nodes(job, all, budget, std::move(rest), std::nullopt, deadline).empty();
  for (int spell = 0; holds_all && spell < kMostSpells && !is_within_quotas(); ++spell) {
    improve(job, all, spell_for(all), spell % 2 == 0, random, deadline);
  }
  job.ignores_quotas = false;
  if (holds_all && is_within_quotas()) bins = std::move(all);
}

// Regroups for part of the time and squeezes for the rest, until it is over.
void polish(const Job& job, std::vector<Bin>& bins, Random& random, const Deadline& deadline) {
  const std::int64_t work = spell_for(bins);
  const Deadline regrouping = deadline.ending_in(deadline.seconds_left() * kRegroupShare);
  for (int spell = 0; !regrouping.is_over(); ++spell)
    improve(job, bins, work, spell % 2 == 0, random, regrouping);
  // Most tries that succeed do so quickly, but some need very long.
  for (std::int64_t tries = 1; !deadline.is_over(); ++tries)
    squeeze(job, bins, kLeastSqueezeMoves * (tries & -tries) * (tries & -tries), random, deadline);
}

// Buys all nodes anew, by diving in the pattern program.
std::optional<std::vector<Bin>> dive(const Job& job, const std::vector<Bin>& bins, Random& random,
                                     const Deadline& deadline) {
  std::vector<Bin> fresh;
  std::vector<Batch> stock;
  for (const Bin& bin : bins) {
    if (bin.stays()) fresh.push_back(bin);
    if (!bin.stays()) stock.insert(stock.end(), bin.batches.begin(), bin.batches.end());
  }
  merge_equal_lots(stock);
  Budget budget = budget_after(job, fresh);
  try {
    if (buy_nodes(job, fresh, budget, std::move(stock), Random(random.next()), deadline).empty())
      return fresh;
  } catch (const Interrupted&) {
    return std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

Cluster pack_draft(Draft draft, Random& random, const Deadline& deadline) {
  Job job(std::move(draft));
  std::vector<Bin> bins = job.first_bins;
  std::vector<Batch> rest = fill_standing(job, bins, job.unpacked, deadline);
  Budget budget = budget_after(job, bins);
  rest = buy_nodes(job, bins, budget, std::move(rest), std::nullopt, deadline);
  if (!rest.empty()) pack_on_credit(job, bins, std::move(rest), random, deadline);
  if (!deadline.is_over()) use_gaps(job, bins, deadline);
  if (job.compiled.effort == Effort::kSketch) {
    improve(job, bins, spell_for(bins) / kSketchesInASpell, /*worst_together=*/true, random, deadline);
  } else {
    improve_while_it_pays(job, bins, random, deadline);
  }
  prefer_standing_room(job, bins, deadline);
  return replay(job.compiled, job.proposal(bins));
}

void refine(Cluster& best, double bound, Random& random, const Deadline& deadline) {
  // Packing from nothing cannot be cut short, and takes at most as long as all that came before.
  const double packing_seconds =
      std::min(deadline.elapsed(), kSecondsToPackAPod * static_cast<double>(best.placed()));
  const Job job{Draft(best)};
  std::vector<Bin> bins = job.first_bins;
  Score best_score = best.score();
  const auto offer = [&](std::vector<Bin> other) {
    prefer_standing_room(job, other, Deadline({}));
    Cluster cluster = replay(job.compiled, job.proposal(other));
    if (Score score = cluster.score(); score < best_score)
      std::tie(best, best_score) = std::pair(std::move(cluster), std::move(score));
    deadline.report_cost(best.price());
  };
  const auto is_done = [&] {
    return deadline.is_over() || (job.compiled.options.node_cost == 0 && best.price() <= bound * (1 + 1e-9));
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
    parallel_invoke([&] { polish(job, bins, random, until(1)); },
                    [&] {
                      if (deadline.seconds_left() < packing_seconds || turn < packing_seconds) return;
                      const Deadline whole_turn = until(1);
                      fresh = dive(job, before, for_fresh, until(0.8));
                      if (fresh) polish(job, *fresh, for_fresh, whole_turn);
                    });
    if (fresh && cost_of(job, *fresh) < cost_of(job, bins)) bins = std::move(*fresh);
    if (cost_of(job, bins) < cost_of(job, before) * (1 - 1e-12)) offer(bins);
  }
}

}  // namespace nodesmith::solver
