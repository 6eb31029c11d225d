#include "solver/launch_finder.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "solver/finish/launches.hpp"
#include "solver/util/parallel.hpp"

namespace nodesmith {

struct LaunchFinder::KnownLaunches {
  struct KnownLaunch {
    solver::Offer offer;
    std::shared_ptr<const Launch> launch;
  };

  explicit KnownLaunches(solver::Compiled own) : compiled(std::move(own)) {}

  const std::vector<KnownLaunch>& launches_of(const std::string& type) {
    const auto [known, is_new] = by_type.try_emplace(type);
    for (Index pool = 0; is_new && pool < compiled.nodes.sites_of_pool.size(); ++pool) {
      const std::vector<InstanceType>& types = compiled.pool(pool).catalog->types;
      const auto wanted =
          static_cast<Index>(std::ranges::find(types, type, &InstanceType::name) - types.begin());
      for (const solver::SiteIndex site : compiled.nodes.sites_of_pool[pool]) {
        const std::vector<solver::PricedType>& entries = compiled.offerings_at(site).entries;
        const auto entry = std::ranges::find(entries, wanted, &solver::PricedType::type);
        if (entry == entries.end()) continue;
        const solver::Offer offer{site, static_cast<Index>(entry - entries.begin())};
        known->second.push_back({offer, std::make_shared<const Launch>(launch_of(compiled, offer))});
      }
    }
    return known->second;
  }

  solver::Compiled compiled;
  solver::PlacementState empty{compiled};
  IndexedVector<PodIndex, solver::ClassIndex> class_of = classes_by_pod(compiled);
  std::map<std::string, std::vector<KnownLaunch>> by_type;
};

LaunchFinder::LaunchFinder(const Problem& problem, const SolveOptions& options) {
  solver::run_with_threads(options.threads, [&] {
    known_ = std::make_unique<KnownLaunches>(solver::compile_in_full(problem, options));
  });
}

LaunchFinder::~LaunchFinder() = default;

bool LaunchFinder::complete(NewNode& node, Index pool, const std::string& type, const Labels& labels) {
  const solver::Compiled& compiled = known_->compiled;
  solver::HostLoad load(compiled);
  for (const PodIndex pod : node.pods) load.add(compiled, known_->class_of[pod], 1);
  const auto other_labels = [&](const Launch& launch) {
    return std::ranges::count_if(
        labels, [&](const auto& given) { return launch.labels.get(given.first) != given.second; });
  };
  const auto is_possible = [&](const KnownLaunches::KnownLaunch& known) {
    return (pool == kNone || known.launch->pool == pool) &&
           std::ranges::all_of(std::array{label::kZone, label::kCapacityType}, [&](std::string_view key) {
             return !labels.contains(key) || labels.get(key) == known.launch->labels.get(key);
           });
  };
  auto possible = known_->launches_of(type) | std::views::filter(is_possible);
  const auto best = std::ranges::min_element(possible, {}, [&](const KnownLaunches::KnownLaunch& known) {
    const auto accepts = [&](PodIndex pod) {
      return compiled.sites_of(known_->class_of[pod]).has(known.offer.site);
    };
    return std::tuple(other_labels(*known.launch), !std::ranges::all_of(node.pods, accepts),
                      known.launch->price, compiled.site(known.offer.site).rank);
  });
  if (best == possible.end()) return false;
  node.launch = best->launch;
  if (other_labels(*best->launch) > 0) {
    Launch as_given = *best->launch;
    for (const auto& [key, value] : labels) as_given.labels[key] = value;
    node.launch = std::make_shared<const Launch>(std::move(as_given));
  }
  node.instance_type_options = std::make_shared<const std::vector<Index>>(1, node.launch->instance_type);
  if (compiled.has_min_values(best->offer.site))
    add_type_options(node, known_->empty, best->offer, compiled.no_sites(), load);
  return true;
}

}  // namespace nodesmith
