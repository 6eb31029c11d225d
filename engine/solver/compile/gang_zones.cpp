#include "solver/compile/gang_zones.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace nodesmith::solver {

void narrow_gangs_to_common_zones(Compiled& compiled) {
  std::map<CounterIndex, std::vector<ClassIndex>> gangs;
  for (ClassIndex at = 0; at < compiled.pods.classes.size(); ++at) {
    for (const Rule& rule : compiled.profile_of(at).domain_rules) {
      if (rule.source == RuleSource::kGang) gangs[rule.counter].push_back(at);
    }
  }
  for (const auto& [counter, classes] : gangs) {
    const auto zone_of = [&, &of_gang = compiled.counter(counter)](SiteIndex site) {
      return compiled.domain_of(site, of_gang);
    };
    std::map<Index, std::set<ClassIndex>> classes_in;
    for (const ClassIndex at : classes) {
      for (const SiteIndex site : compiled.sites_of(at)) classes_in[zone_of(site)].insert(at);
    }
    std::erase_if(classes_in, [all = classes.size()](const auto& zone) { return zone.second.size() < all; });
    // Then the reason is found as for any pod.
    if (classes_in.empty()) continue;
    for (const ClassIndex at : classes) {
      SiteSet& sites = compiled.pods.classes[at].sites;
      sites = sites.where([&](SiteIndex site) { return classes_in.contains(zone_of(site)); });
    }
  }
}

}  // namespace nodesmith::solver
