#include "solver/first_fit/first_fit.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <tuple>

#include "base/random.hpp"
#include "solver/bound/lower_bound.hpp"
#include "solver/feasibility/replay.hpp"
#include "solver/first_fit/host_queue.hpp"

namespace nodesmith::solver {
namespace {

using QueuePosition = HostQueue::QueuePosition;

// A replay launches every node first, and may then refuse pods that a later pass can place elsewhere.
constexpr int kMostPasses = 3;
constexpr std::size_t kMostRuns = 9;
constexpr std::size_t kPodsInAllRuns = 100'000;

// By CPU and then memory, descending.
std::vector<ClassIndex> classes_in_order(const PlacementState& state) {
  const Compiled& compiled = state.compiled();
  const auto amount = [&](ClassIndex pod_class, std::string_view name) {
    const auto dim =
        static_cast<std::size_t>(std::ranges::find(compiled.resources, name) - compiled.resources.begin());
    return dim < compiled.first_attachment ? compiled.request(pod_class)[dim] : 0;
  };
  std::vector<ClassIndex> classes = state.waiting_classes();
  std::vector<std::tuple<Amount, Amount, ClassIndex>> keys;
  keys.reserve(classes.size());
  for (const ClassIndex at : classes)
    keys.emplace_back(-amount(at, resource::kCpu), -amount(at, resource::kMemory), at);
  std::ranges::sort(keys);

  std::ranges::transform(keys, classes.begin(), [](const auto& key) { return std::get<2>(key); });
  return classes;
}

// The sites among which a new node may move, in the order in which they are tried: pools by weight and then
// by name, both descending, and within a pool its reservations first.
std::vector<SiteSet> sources_in_order(const Compiled& compiled) {
  const std::vector<NodePool>& pools = compiled.problem->pools;
  std::vector<Index> order(pools.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(),
                    [&](Index at) { return std::tie(pools[at].weight, pools[at].name); });
  std::vector<SiteSet> sources;
  for (const Index pool : order) {
    for (const SiteSet& ranked : compiled.nodes.sites_of_rank) {
      if (ranked.intersects(compiled.nodes.sites_of_pool[pool]))
        sources.push_back(ranked & compiled.nodes.sites_of_pool[pool]);
    }
  }
  return sources;
}

class FirstFit {
 public:
  FirstFit(PlacementState start, Random& random, const Deadline& deadline)
      : state_(std::move(start)), deadline_(deadline), random_(random) {}

  PlacementState run() && {
    std::vector<ClassIndex> classes = classes_in_order(state_);
    for (std::int64_t before = -1; before < state_.placed();) {
      before = state_.placed();
      for (const ClassIndex pod_class : classes) place_class(pod_class);
      std::erase_if(classes,
                    [&](ClassIndex at) { return state_.waiting(at) == 0 || !may_unblock(compiled_, at); });
    }
    return std::move(state_);
  }

 private:
  // How far the pods of one class have got among the hosts. A host that refuses one refuses the next as well.
  struct HostScan {
    QueuePosition cursor;
    std::vector<HostIndex> launched;  // Since the scan began, and so perhaps behind the cursor.
  };
  struct ScannedCell {
    SiteSet sites;
    FilterResult result;  // Of the site, for the pod in hand.
    HostScan strict;      // For a host that meets every preference about its pods.
    HostScan lenient;
  };
  // Less is tried first.
  struct Order {
    Penalty penalty;
    bool launches = false;
    bool affects_topology = false;
    QueuePosition position;  // Of the host, or with the rank of the source.
    int domain_fill = 0;     // The pods that its spreads count there.
    double price = 0;        // Only for a pod that has no spread.

    auto operator<=>(const Order&) const = default;
  };
  struct FirstFitMove {
    Order order;
    const ScannedCell* cell = nullptr;
    Offer offer;  // None on an existing node.
  };
  struct HostFit {
    Penalty penalty;
    Offer offer;
  };

  void place_class(ClassIndex pod_class) {
    pod_class_ = pod_class;
    cells_.clear();
    for (const SiteSet& cell : compiled_.cells_of(pod_class)) {
      SiteSet sites = cell & compiled_.sites_of(pod_class);
      if (!sites.empty()) cells_.push_back({std::move(sites)});
    }
    queue_.wake_for(compiled_.request(pod_class));
    while (state_.waiting(pod_class) > 0) {
      deadline_.throw_if_stopped();
      const std::optional<FirstFitMove> choice = choose();
      if (!choice) break;
      place(*choice);
    }
    deadline_.report_placed(state_.placed());
  }

  [[nodiscard]] const Profile& profile() const { return compiled_.profile_of(pod_class_); }

  // Whether a new node from this source could beat the best choice so far at equal penalty.
  [[nodiscard]] bool may_lose_to(Index source) const {
    return best_->order.affects_topology || (best_->order.launches && best_->order.position.rank == source);
  }

  // A preference is given up only when no host and no pool can meet it.
  std::optional<FirstFitMove> choose() {
    best_.reset();
    ties_.clear();
    for (ScannedCell& cell : cells_) cell.result = state_.filter_site(pod_class_, cell.sites.first());
    const auto is_open = [&](const ScannedCell& cell) {
      return cell.result.most > 0 && (!best_ || cell.result.penalty < best_->order.penalty);
    };
    for (ScannedCell& cell : cells_) {
      if (cell.result.most > 0) try_hosts(cell, /*strict=*/true);
    }
    for (Index source = 0; source < sources_.size(); ++source) {
      for (const ScannedCell& cell : cells_) {
        if (is_open(cell) || (cell.result.most > 0 && may_lose_to(source))) try_launch(cell, source);
      }
    }
    const bool has_preferences = !std::ranges::all_of(profile().node_rules, &Rule::is_hard);
    for (ScannedCell& cell : cells_) {
      if (has_preferences && is_open(cell)) try_hosts(cell, /*strict=*/false);
    }
    return ties_.size() > 1 ? ties_[random_.below(ties_.size())] : best_;
  }

  // Karpenter takes the emptiest spread domain, and any of several that are equally empty.
  void consider(Order order, const ScannedCell& cell, Offer offer) {
    bool has_spread = false;
    for (const Rule& rule : profile().domain_rules) {
      if (rule.test != Rule::Test::kSkew) continue;
      order.domain_fill += state_.count(rule.counter, compiled_.domain_of(cell.sites.first(), rule));
      has_spread = true;
    }
    order.price = offer.exists() && !has_spread ? compiled_.price(offer) : 0;
    if (!best_ || order < best_->order) {
      best_ = {order, &cell, offer};
      ties_.clear();
    }
    if (has_spread && order == best_->order) ties_.push_back({order, &cell, offer});
  }

  // A new node grows to any type that holds one more pod, whatever that costs.
  std::optional<HostFit> fit_on(HostIndex at, const ScannedCell& cell, bool strict) {
    const HostState& host = state_.hosts()[at];
    if (host.is_new() ? !host.sites.intersects(cell.sites) : !cell.sites.has(host.site)) return std::nullopt;
    FilterResult result = cell.result;
    state_.filter_node(pod_class_, host.site, host.load, result);
    if (result.most == 0 || (strict && result.penalty != cell.result.penalty)) return std::nullopt;
    const bool fits_now = cell.sites.has(host.site) &&
                          host.load.how_many_fit(compiled_, pod_class_, state_.available(at), 1) > 0;
    if (!host.is_new()) return fits_now ? std::optional(HostFit{result.penalty}) : std::nullopt;

    fuller_ = host.load;
    fuller_.add(compiled_, pod_class_, 1);
    if (fits_now) {
      return fuller_.meets_min_values(compiled_, host.site)
                 ? std::optional(HostFit{result.penalty, host.offer})
                 : std::nullopt;
    }
    const Offer offer =
        best_offer(compiled_, state_.limits(), host.sites & cell.sites, fuller_, {.returned = host.offer});
    if (offer.exists()) return HostFit{result.penalty, offer};
    queue_.measure(at);
    return std::nullopt;
  }

  void try_hosts(ScannedCell& cell, bool strict) {
    HostScan& scan = strict ? cell.strict : cell.lenient;
    const auto takes = [&](HostIndex host) {
      const std::optional<HostFit> fit = fit_on(host, cell, strict);
      if (fit) consider({.penalty = fit->penalty, .position = queue_.position_of(host)}, cell, fit->offer);
      return fit.has_value();
    };
    queue_.first_from(scan.cursor, compiled_.request(pod_class_), takes);
    std::erase_if(scan.launched,
                  [&](HostIndex host) { return queue_.position_of(host) >= scan.cursor || !takes(host); });
  }

  void try_launch(const ScannedCell& cell, Index source) {
    if (!cell.sites.intersects(sources_[source])) return;
    const SiteSet sites = cell.sites & sources_[source];
    FilterResult result = cell.result;
    state_.filter_node(pod_class_, sites.first(), empty_, result);
    if (result.most == 0) return;
    fuller_ = empty_;
    fuller_.add(compiled_, pod_class_, 1);
    const Offer offer = best_offer(compiled_, state_.limits(), sites, fuller_);
    if (offer.exists())
      consider({result.penalty, true, compiled_.site(offer.site).affects_topology, {.rank = source}}, cell,
               offer);
  }

  void place(const FirstFitMove& choice) {
    HostIndex host = choice.order.position.host;
    if (choice.order.launches) {
      host = state_.launch(choice.offer, choice.cell->sites & sources_[choice.order.position.rank]);
      for (ScannedCell& cell : cells_) {
        if (!cell.sites.intersects(state_.hosts()[host].sites)) continue;
        cell.strict.launched.push_back(host);
        cell.lenient.launched.push_back(host);
      }
    } else if (choice.offer.exists()) {
      state_.relaunch(host, choice.offer, state_.hosts()[host].sites & choice.cell->sites);
    }
    state_.place(pod_class_, host, 1, choice.order.penalty);
    queue_.update(host);
  }

  PlacementState state_;
  const Compiled& compiled_ = state_.compiled();
  const Deadline& deadline_;
  HostQueue queue_{state_};
  std::vector<SiteSet> sources_ = sources_in_order(compiled_);
  Random& random_;
  const HostLoad empty_{compiled_};
  HostLoad fuller_;  // Kept for its memory.

  // Of the pod in hand.
  ClassIndex pod_class_ = kNone;
  std::vector<ScannedCell> cells_;
  std::optional<FirstFitMove> best_;
  std::vector<FirstFitMove> ties_;  // The best, and those as good.
};

PlacementState run_once(const Compiled& compiled, Random& random, const Deadline& deadline) {
  PlacementState state(compiled);
  for (int pass = 0; pass < kMostPasses; ++pass) {
    const PlacementState proposed = FirstFit(state, random, deadline).run();
    PlacementState replayed = replay(compiled, proposal_of(proposed));
    if (replayed.placed() <= state.placed()) break;
    state = std::move(replayed);
    if (state.placed() == proposed.placed()) break;
  }
  return state;
}

// Only ties between spread domains are left to the seed, and large problems even it out themselves.
std::size_t runs_for(const Compiled& compiled) {
  const auto spreads = [](const Profile& profile) {
    return std::ranges::count(profile.domain_rules, Rule::Test::kSkew, &Rule::test) > 0;
  };
  if (std::ranges::none_of(compiled.pods.profiles, spreads)) return 1;
  return std::min(kPodsInAllRuns / compiled.pods.by_class.size(), kMostRuns) | 1;
}

}  // namespace

Solution solve_first_fit(const Compiled& compiled, const Deadline& deadline) {
  // The seed moves the cost by several percent, so the median run is a better prediction than any one.
  Random random(compiled.options.seed);
  if (compiled.effort != Effort::kFull) return {run_once(compiled, random, deadline), 0};
  std::vector<PlacementState> runs;
  for (std::size_t left = runs_for(compiled); left > 0; --left)
    runs.push_back(run_once(compiled, random, deadline));
  std::vector<std::tuple<std::int64_t, double, std::size_t>> outcomes;
  outcomes.reserve(runs.size());
  for (const PlacementState& run : runs) outcomes.emplace_back(-run.placed(), run.price(), outcomes.size());
  std::ranges::sort(outcomes);
  PlacementState& median = runs[std::get<2>(outcomes[outcomes.size() / 2])];
  const double bound = lower_bound(median, deadline);
  return {std::move(median), bound};
}

}  // namespace nodesmith::solver
