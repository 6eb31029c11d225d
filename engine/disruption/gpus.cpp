#include "disruption/gpus.hpp"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "base/text.hpp"

namespace nodesmith::disruption {
namespace {

// A list of GPUs, types or families names those in it, and a least memory names those that have it.
bool names(const Requirements& term, const Gpu& gpu) {
  return std::ranges::any_of(gpu.labels, [&](const auto& entry) {
    const ValueSet* values = term.find(entry.first);
    return values != nullptr && (values->is_finite() || values->least()) && values->allows(entry.second);
  });
}

bool may_move(const PodShape& shape, const Gpu& from, const Gpu& to) {
  if (!from.is_known() || (!from.instance_type.empty() && from.instance_type == to.instance_type))
    return true;
  if (from.memory_mib ? to.memory_mib >= from.memory_mib : to.name == from.name) return true;
  return claims_name_gpu(shape) || names(shape.node_selector, to) ||
         std::ranges::any_of(shape.required_terms,
                             [&](const Requirements& term) { return names(term, to); }) ||
         std::ranges::any_of(shape.preferred_terms,
                             [&](const auto& weighted) { return names(weighted.term, to); });
}

}  // namespace

NodeTerms gpu_destinations(const Problem& problem, const PodShape& shape, const Gpu& from) {
  std::set<std::string> types;
  if (!from.instance_type.empty()) types.insert(from.instance_type);
  std::set<const Catalog*> seen;
  for (const NodePool& pool : problem.pools) {
    if (!seen.insert(pool.catalog.get()).second) continue;
    for (const InstanceType& type : pool.catalog->types) {
      if (offers_gpu(type) && may_move(shape, from, gpu_of(type))) types.insert(type.name);
    }
  }
  std::vector<std::string> others;
  for (const Node& node : problem.nodes) {
    if (offers_gpu(node) && !types.contains(node.labels.get(label::kInstanceType)) &&
        may_move(shape, from, gpu_of(problem, node)))
      others.push_back(node.name);
  }
  NodeTerms terms{
      Requirements{{std::string(label::kInstanceType), Operator::kIn, {types.begin(), types.end()}}}};
  if (!others.empty())
    terms.push_back(Requirements{{std::string(label::kNodeName), Operator::kIn, std::move(others)}});
  return terms;
}

std::string gpu_blocker(const Problem& problem, const PodShape& shape, const Node& from, const Node& to) {
  if (!uses_gpu(shape)) return "";
  const Gpu now = gpu_of(problem, from);
  const Gpu next = gpu_of(problem, to);
  if (may_move(shape, now, next)) return "";
  return concat("it runs on ", now.describe(), ", and its rules do not name ", next.describe());
}

}  // namespace nodesmith::disruption
