#include "solver/manual/numbered_problem.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "solver/util/parallel.hpp"

namespace nodesmith::solver {

NumberedProblem::NumberedProblem(Problem own, const SolveOptions& options, Shortcuts shortcuts)
    : problem(std::move(own)) {
  run_with_threads(options.threads, [&] { compiled = compile_in_full(problem, options, shortcuts); });
  compiled.options.with_order = true;
  compiled.options.control = nullptr;
  arrays = {
      .resources = compiled.resources, .requests = compiled.pods.requests, .pods = compiled.pods.by_class};
  for (ClassIndex at = 0; at < compiled.pods.classes.size(); ++at) {
    arrays.class_sizes.push_back(compiled.pods.classes[at].size);
    arrays.priorities.push_back(compiled.profile_of(at).shape->priority);
  }
  first_offers.resize(compiled.nodes.sites.size());
  for (const SiteIndex site : compiled.nodes.launch_sites) {
    first_offers[site] = std::ssize(offers);
    const OfferingList& list = compiled.offerings_at(site);
    for (Index entry = 0; entry < list.entries.size(); ++entry) {
      offers.push_back({site, entry});
      arrays.prices.push_back(list.entries[entry].price);
      arrays.ranks.push_back(compiled.site(site).rank);
    }
    std::ranges::copy(list.available, std::back_inserter(arrays.allocatable));
  }
  for (const SiteSet& of_rank : compiled.nodes.sites_of_rank) {
    for (const SiteSet& of_pool : compiled.nodes.sites_of_pool) {
      if (of_rank.intersects(of_pool)) sources.push_back(of_rank & of_pool);
    }
  }
}

}  // namespace nodesmith::solver
