#include "support/builder.hpp"

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "base/text.hpp"

namespace nodesmith::testing {
namespace {

void complete(PodShape& shape, const std::string& name) {
  shape.requests[resource::kPods] = 1;
  if (!shape.labels.contains("app")) shape.labels["app"] = name;
}

Offering offering(const std::string& zone, std::string_view capacity_type, double price) {
  Requirements labels{one_of(label::kZone, {zone}),
                      one_of(label::kCapacityType, {std::string(capacity_type)})};
  return {.requirements = std::make_shared<Requirements>(std::move(labels)), .price = price};
}

}  // namespace

Resources resources(std::initializer_list<std::pair<std::string_view, std::string_view>> quantities) {
  Resources all;
  for (const auto& [name, text] : quantities) {
    const auto quantity = Quantity::parse(text);
    if (!quantity) throw std::invalid_argument(concat("not a quantity: ", text));
    all[name] = amount_of(name, *quantity);
  }
  return all;
}

Requirement one_of(std::string_view key, std::vector<std::string> values) {
  return {std::string(key), Operator::kIn, std::move(values)};
}

PodSelector app(std::string_view name) { return {{"default"}, {one_of("app", {std::string(name)})}}; }

ProblemBuilder& ProblemBuilder::instance_type(std::string name, const TypeSketch& sketch) {
  InstanceType type{.labels = Requirements::equal_to(sketch.labels)};
  type.labels.add(one_of(label::kInstanceType, {name}));
  type.name = std::move(name);
  type.capacity = resources({{"cpu", sketch.cpu}, {"memory", sketch.memory}, {"pods", "110"}});
  for (const auto& [resource_name, amount] : sketch.more) type.capacity[resource_name] = amount;
  type.allocatable = type.capacity;
  for (const std::string& zone : sketch.zones) {
    type.offerings.push_back(offering(zone, capacity_type::kOnDemand, sketch.price));
    if (sketch.spot_price > 0)
      type.offerings.push_back(offering(zone, capacity_type::kSpot, sketch.spot_price));
  }
  catalog_.types.push_back(std::move(type));
  return *this;
}

ProblemBuilder& ProblemBuilder::pool(NodePool pool) {
  pool.requirements.add(one_of(label::kNodePool, {pool.name}));
  problem_.pools.push_back(std::move(pool));
  return *this;
}

ProblemBuilder& ProblemBuilder::node(Node node) {
  node.labels[label::kHostname] = node.name;
  if (!node.pool.empty()) node.labels[label::kNodePool] = node.pool;
  if (!node.allocatable.contains(resource::kPods)) node.allocatable[resource::kPods] = 110;
  if (node.capacity.empty()) node.capacity = node.allocatable;
  problem_.nodes.push_back(std::move(node));
  return *this;
}

ProblemBuilder& ProblemBuilder::pods(const std::string& name, int replicas, PodShape shape) {
  complete(shape, name);
  const Workload workload{"Deployment", shape.namespace_name, name};
  shape.workload =
      static_cast<Index>(std::ranges::find(problem_.workloads, workload) - problem_.workloads.begin());
  if (shape.workload == problem_.workloads.size()) problem_.workloads.push_back(workload);
  const auto earlier = std::ranges::count_if(
      problem_.pods, [&](const Pod& pod) { return problem_.shapes[pod.shape].workload == shape.workload; });
  for (int i = 0; i < replicas; ++i) {
    problem_.pods.push_back({.name = concat(name, "-", earlier + i), .shape = problem_.shapes.next_index()});
  }
  problem_.shapes.push_back(std::move(shape));
  return *this;
}

ProblemBuilder& ProblemBuilder::running(const std::string& name, int replicas, std::string_view node_name,
                                        PodShape shape) {
  const auto home = std::ranges::find(problem_.nodes, node_name, &Node::name);
  if (home == problem_.nodes.end()) throw std::invalid_argument(concat("no node ", node_name));
  pods(name, replicas, std::move(shape));
  for (Pod& pod : std::span(problem_.pods).last(replicas))
    pod.node = static_cast<NodeIndex>(home - problem_.nodes.begin());
  return *this;
}

ProblemBuilder& ProblemBuilder::daemon_set(const std::string& name, PodShape shape) {
  complete(shape, name);
  problem_.daemons.push_back({name, std::move(shape)});
  return *this;
}

Problem ProblemBuilder::build() const {
  Problem problem =
      problem_.pools.empty() ? ProblemBuilder(*this).pool({.name = "default"}).problem_ : problem_;
  const auto catalog = std::make_shared<const Catalog>(catalog_);
  for (NodePool& pool : problem.pools) {
    if (!pool.catalog) pool.catalog = catalog;
  }
  return problem;
}

}  // namespace nodesmith::testing
