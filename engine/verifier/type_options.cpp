#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "verifier/audit.hpp"
#include "verifier/possible_nodes.hpp"
#include "verifier/usage.hpp"

namespace nodesmith::verifier {
namespace {

NewNodeConstraints constraints_of(const Problem& problem, const NewNode& node) {
  NewNodeConstraints constraints;
  for (const PodIndex pod : node.pods) {
    const PodShape& shape = problem.shape_of(pod);
    constraints.add_node_selection(shape);
    for (const Volume& volume : shape.volumes) constraints.add(volume.reachable_from);
  }
  return constraints;
}

bool can_attach(const InstanceType& type, const SortedMap<Amount>& attachments) {
  return std::ranges::all_of(type.attach_limits,
                             [&](const auto& limit) { return attachments.get(limit.first) <= limit.second; });
}

bool keeps_off_its_node(const PodShape& one, const PodShape& other) {
  return std::ranges::any_of(one.anti_affinity, [&](const AffinityTerm& term) {
    return term.topology_key == label::kHostname && term.selector.selects(other.namespace_name, other.labels);
  });
}

bool daemons_repel(const Problem& problem, const NewNode& node, const PossibleNode& way) {
  return std::ranges::any_of(way.which_daemons, [&](const Daemon* daemon) {
    return std::ranges::any_of(node.pods, [&](PodIndex pod) {
      return keeps_off_its_node(daemon->shape, problem.shape_of(pod)) ||
             keeps_off_its_node(problem.shape_of(pod), daemon->shape);
    });
  });
}

// The node's own type is checked on its real labels, by the other checks.
void check_options_serve(Audit& audit, const NewNode& node, PossibleNodeCache& cache) {
  const Problem& problem = audit.problem;
  const PodUsage pods = usage_of(problem, node.pods);
  const SortedMap<Amount> attachments = attachments_of(problem, node.pods);
  PossibleNodes& possible = cache.of(node.launch->pool, constraints_of(problem, node));
  for (const Index option : *node.instance_type_options) {
    if (option == node.launch->instance_type) continue;
    const InstanceType& type = problem.pools[node.launch->pool].catalog->types[option];
    const auto& ways = possible.of_type(option);
    const auto holds_pods = [&](const PossibleNode& way) {
      return node.pods.empty() ||
             (fits(pods, type, way, audit.options.headroom_percent) && !daemons_repel(problem, node, way));
    };
    if (ways.empty()) {
      audit.report(node.name, ": option ", type.name, " has no offering that its pool and its pods accept");
    } else if (std::ranges::none_of(ways, holds_pods) || !can_attach(type, attachments)) {
      audit.report(node.name, ": its pods do not fit option ", type.name);
    }
  }
}

// A key that offerings decide is checked before the node is pinned to one value of it.
void add_values(const NodePool& pool, const InstanceType& type, const std::string& key,
                std::set<std::string>& values) {
  const ValueSet* allowed = pool.requirements.find(key);
  bool offerings_decide = false;
  for (const Offering& offering : type.offerings) {
    const ValueSet* offered = offering.requirements->find(key);
    if (offered == nullptr) continue;
    offerings_decide = true;
    if (!offered->is_finite() || !can_launch(pool, type, offering)) continue;
    for (const std::string& value : offered->listed()) {
      if (allowed == nullptr || allowed->allows(value)) values.insert(value);
    }
  }
  const ValueSet* own = type.labels.find(key);
  if (!offerings_decide && own != nullptr && own->is_finite())
    values.insert(own->listed().begin(), own->listed().end());
}

void check_min_values(Audit& audit, const NewNode& node) {
  const NodePool& pool = audit.problem.pools[node.launch->pool];
  if (node.min_values_relaxed) {
    if (audit.options.min_values_policy == MinValuesPolicy::kStrict)
      audit.report(node.name, ": minValues is relaxed under the Strict policy");
    return;
  }
  for (const auto& [key, least] : pool.min_values) {
    std::set<std::string> values;
    for (const Index option : *node.instance_type_options) {
      if (std::cmp_less(values.size(), least)) add_values(pool, pool.catalog->types[option], key, values);
    }
    if (std::cmp_less(values.size(), least))
      audit.report(node.name, ": its options have ", values.size(), " values of ", key, ", below minValues ",
                   least);
  }
}

}  // namespace

void check_type_options(Audit& audit) {
  PossibleNodeCache cache(audit.problem);
  for (const NewNode& node : audit.plan.new_nodes) {
    const std::set<Index> options(node.instance_type_options->begin(), node.instance_type_options->end());
    if (!options.contains(node.launch->instance_type))
      audit.report(node.name, ": its own type is not an option");
    if (options.size() < node.instance_type_options->size())
      audit.report(node.name, ": an option is listed twice");
    check_options_serve(audit, node, cache);
    check_min_values(audit, node);
  }
}

}  // namespace nodesmith::verifier
