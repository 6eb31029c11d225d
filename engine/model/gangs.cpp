#include "model/gangs.hpp"

#include <algorithm>
#include <map>
#include <string_view>

namespace nodesmith {
namespace {

void narrow_zones(ValueSet& zones, const NodeTerms& terms) {
  std::vector<std::string> any;
  for (const Requirements& term : terms) {
    const ValueSet* values = term.find(label::kZone);
    if (values == nullptr || !values->is_finite()) return;
    any.insert(any.end(), values->listed().begin(), values->listed().end());
  }
  if (!terms.empty()) zones.intersect({Operator::kIn, std::move(any)});
}

}  // namespace

std::vector<std::vector<PodIndex>> gangs_of(const Problem& problem) {
  std::vector<std::vector<PodIndex>> gangs;
  if (std::ranges::all_of(problem.shapes, [](const PodShape& shape) { return shape.gang.empty(); }))
    return gangs;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> positions;
  for (PodIndex pod = 0; pod < problem.pods.size(); ++pod) {
    const PodShape& shape = problem.shape_of(pod);
    if (shape.gang.empty() || problem.pods[pod].terminating || problem.pods[pod].buffer) continue;
    const auto [at, is_new] = positions.try_emplace({shape.namespace_name, shape.gang}, gangs.size());
    if (is_new) gangs.emplace_back();
    gangs[at->second].push_back(pod);
  }
  return gangs;
}

bool may_span_zones(std::span<const PodShape* const> gang) {
  const auto parts_them = [&](const auto& rule) {
    return rule.topology_key == label::kZone && std::ranges::any_of(gang, [&](const PodShape* other) {
             return rule.selector.selects(other->namespace_name, other->labels);
           });
  };
  ValueSet zones;
  for (const PodShape* shape : gang) {
    if (shape->gang_may_span_zones || std::ranges::any_of(shape->spreads, parts_them) ||
        std::ranges::any_of(shape->anti_affinity, parts_them) ||
        std::ranges::any_of(shape->preferred_anti_affinity, parts_them, &Weighted<AffinityTerm>::term) ||
        (shape->ratio && shape->ratio->key == label::kZone))
      return true;
    narrow_zones(zones, {shape->node_selector});
    narrow_zones(zones, shape->required_terms);
    for (const Volume& volume : shape->volumes) narrow_zones(zones, volume.reachable_from);
  }
  return zones.is_empty();
}

}  // namespace nodesmith
