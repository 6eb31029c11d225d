#include "verifier/plan_builder.hpp"

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "base/text.hpp"
#include "verifier/verifier.hpp"

namespace nodesmith::testing {
namespace {

template <typename Named>
Index index_of(const std::vector<Named>& all, std::string_view name) {
  const auto at = name.empty() ? all.begin() : std::ranges::find(all, name, &Named::name);
  if (at == all.end()) throw std::invalid_argument(concat("nothing is called ", name));
  return static_cast<Index>(at - all.begin());
}

}  // namespace

PlanBuilder& PlanBuilder::launch(const NodeSketch& sketch, const std::vector<std::string>& pods) {
  Launch bought{.pool = index_of(problem_.pools, sketch.pool)};
  const NodePool& pool = problem_.pools[bought.pool];
  bought.instance_type = index_of(pool.catalog->types, sketch.type);
  const InstanceType& type = pool.catalog->types[bought.instance_type];
  bought.labels[label::kZone] = sketch.zone;
  bought.labels[label::kCapacityType] = sketch.capacity_type;
  const auto offering = std::ranges::find_if(
      type.offerings, [&](const Offering& one) { return one.requirements->matches(bought.labels); });
  bought.offering = static_cast<Index>(offering - type.offerings.begin());
  bought.price = type.offerings.at(bought.offering).price;
  for (const Requirements* source : {&pool.requirements, &type.labels}) {
    for (const auto& [key, values] : *source) {
      if (values.is_finite() && values.listed().size() == 1 && !bought.labels.contains(key))
        bought.labels[key] = values.listed().front();
    }
  }
  for (const auto& [key, value] : sketch.labels) bought.labels[key] = value;

  std::vector<Index> options = {bought.instance_type};
  for (const std::string& name : sketch.options) options.push_back(index_of(pool.catalog->types, name));
  const std::string name = concat("new-", plan_.new_nodes.size() + 1);
  plan_.hourly_cost += bought.price;
  plan_.new_nodes.push_back({.name = name,
                             .launch = std::make_shared<Launch>(bought),
                             .instance_type_options = std::make_shared<std::vector<Index>>(options)});
  return put(name, pods);
}

PlanBuilder& PlanBuilder::put(std::string_view node_name, const std::vector<std::string>& pods) {
  const auto fresh = std::ranges::find(plan_.new_nodes, node_name, &NewNode::name);
  if (fresh == plan_.new_nodes.end())
    plan_.existing_nodes.push_back({NodeIndex(index_of(problem_.nodes, node_name))});
  std::vector<PodIndex>& list =
      fresh != plan_.new_nodes.end() ? fresh->pods : plan_.existing_nodes.back().pods;
  for (const std::string& name : pods) {
    list.emplace_back(index_of(problem_.pods, name));
    plan_.placement_order.push_back(list.back());
  }
  return *this;
}

Plan PlanBuilder::plan() const {
  Plan whole = plan_;
  for (PodIndex pod = 0; pod < problem_.pods.size(); ++pod) {
    if (problem_.pods[pod].is_pending() && std::ranges::count(plan_.placement_order, pod) == 0)
      whole.unschedulable.push_back({"left out", {pod}});
  }
  return whole;
}

std::vector<std::string> PlanBuilder::violations(const SolveOptions& options) const {
  return find_violations(problem_, plan(), options);
}

ProblemBuilder small_nodes() { return ProblemBuilder().instance_type("small", {.spot_price = 0.5}); }

Node node_in(const std::string& name, const std::string& zone) {
  return {.name = name, .labels = {{kZoneKey, zone}}, .allocatable = cpus("4")};
}

Problem with_catalog(Problem problem, void (*change)(Catalog&)) {
  const auto catalog = std::make_shared<Catalog>(*problem.pools.front().catalog);
  change(*catalog);
  for (NodePool& pool : problem.pools) pool.catalog = catalog;
  return problem;
}

}  // namespace nodesmith::testing
