#include "solver/pack/stages.hpp"

#include <algorithm>
#include <cstdio>

#include "solver/pack/improver.hpp"
#include "solver/pack/packer.hpp"
#include "solver/util/tune.hpp"

namespace nodesmith::solver {
namespace {

// Without a time limit, improvement goes in spells of a fixed amount of work. The wider the gap between the
// cost and the fluid floor, the more of them it gets, as long as they close some of it.
TUNE(kMostSpells, 12)
TUNE(kGapForEachSpell, 0.003)
TUNE(kSpellWork, 130000)
TUNE(kSpellWorkPerPod, 25)
TUNE(kLeastShareOfGap, 0.005)
TUNE(kTrace, 0)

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

void improve_while_it_pays(const Job& job, std::vector<Bin>& bins, Random& random, const Pace& pace) {
  const std::int64_t work = spell_for(bins);
  double cost = cost_of(job, bins);
  int poor_spells = 0;
  for (int spell = 0; spell < kMostSpells && poor_spells < 2 && cost > 0; ++spell) {
    improve(job, bins, work, spell % 2 == 0, random, pace);
    const double before = std::exchange(cost, cost_of(job, bins));
    // Standing room is not in the floor, which then says nothing.
    const double gap = job.first_bins.empty() ? cost - job.floor : cost * 0.1;
    if (gap < (spell + 2) * kGapForEachSpell * cost) break;
    poor_spells += before - cost < kLeastShareOfGap * gap ? 1 : 0;
  }
}

// Buys all nodes anew, by diving in the pattern program.
std::optional<std::vector<Bin>> dive(const Job& job, const std::vector<Bin>& bins, Random& random,
                                     const Pace& pace) {
  std::vector<Bin> fresh;
  std::vector<Batch> stock;
  for (const Bin& bin : bins) {
    if (bin.stays()) fresh.push_back(bin);
    if (!bin.stays()) stock.insert(stock.end(), bin.batches.begin(), bin.batches.end());
  }
  merge_equal_lots(stock);
  Budget budget = budget_after(job.compiled, fresh);
  if (!buy_nodes(job, fresh, budget, std::move(stock), Random(random.next()), pace).empty())
    return std::nullopt;
  return fresh;
}

}  // namespace

Cluster pack_draft(Draft draft, Random& random, const Pace& pace) {
  const auto trace = [&](const char* what, double value) {
    if (kTrace > 0) std::fprintf(stderr, "%10s %8.2f ms %10.3f\n", what, pace.elapsed() * 1e3, value);
  };
  trace("seq", 0);
  const Job job(std::move(draft));
  trace("job", job.floor);
  std::vector<Bin> bins = job.first_bins;
  std::vector<Batch> rest = fill_standing(job, bins, job.unpacked, pace);
  Budget budget = budget_after(job.compiled, bins);
  buy_nodes(job, bins, budget, std::move(rest), std::nullopt, pace);
  trace("buy", cost_of(job, bins));
  improve_while_it_pays(job, bins, random, pace);
  prefer_standing_room(job, bins, pace);
  trace("improve", cost_of(job, bins));
  return replay(job.compiled, job.proposal(bins));
}

void refine(Cluster& best, double bound, Random& random, const Pace& pace) {
  const Job job{Draft(best)};
  std::vector<Bin> bins = job.first_bins;
  Score best_score = best.score();
  const auto offer = [&](std::vector<Bin> other) {
    prefer_standing_room(job, other, pace);
    Cluster cluster = replay(job.compiled, job.proposal(other));
    if (Score score = cluster.score(); score < best_score)
      std::tie(best, best_score) = std::pair(std::move(cluster), std::move(score));
    pace.report_cost(best.price());
  };
  const auto is_done = [&] {
    return pace.is_over() || (job.compiled.options.node_cost == 0 && best.price() <= bound * (1 + 1e-9));
  };
  if (std::ranges::all_of(bins, &Bin::stays)) return;

  // Fresh starts take turns with the best plan so far, each for twice as long as the last time.
  std::int64_t work = 4 * spell_for(bins);
  double best_cost = cost_of(job, bins);
  for (int turn = 0; !is_done(); ++turn) {
    std::optional<std::vector<Bin>> other =
        turn % 2 == 0 ? dive(job, bins, random, pace.ending_in(pace.seconds_left() / 2)) : bins;
    if (!other) continue;
    for (int spell = 0; spell < 4; ++spell) improve(job, *other, work, spell % 2 == 0, random, pace);
    const double cost = cost_of(job, *other);
    if (cost < best_cost * (1 - 1e-12)) offer(*other);
    if (cost <= best_cost) std::tie(bins, best_cost) = std::pair(std::move(*other), cost);
    if (turn % 2 == 1) work = std::min(2 * work, std::int64_t{1} << 40);
  }
}

}  // namespace nodesmith::solver
