#include "clusters.hpp"

#include <algorithm>
#include <utility>

#include "verifier/verifier.hpp"

namespace nodesmith::disruption {

Sketch::Sketch() {
  builder_.instance_type("x2", {.cpu = "2", .price = 2})
      .instance_type("x4", {.cpu = "4", .price = 4})
      .instance_type("x8", {.cpu = "8", .price = 8});
  const auto add_gpu = [&](const std::string& name, int gibibytes, double price) {
    builder_.instance_type(
        name, {.price = price,
               .labels = {{"karpenter.k8s.aws/instance-gpu-name", name},
                          {"karpenter.k8s.aws/instance-gpu-memory", std::to_string(gibibytes * 1024)}},
               .more = {{"nvidia.com/gpu", 1}}});
  };
  add_gpu("t4", 16, 10);
  add_gpu("a10g", 24, 20);
  add_gpu("l40s", 45, 30);
  add_gpu("h100", 80, 25);
}

Sketch& Sketch::pool(const std::string& name, const std::vector<std::string>& types) {
  builder_.pool({.name = name, .requirements = {testing::one_of(label::kInstanceType, types)}});
  return *this;
}

Sketch& Sketch::nodes(const std::vector<NodeSketch>& sketches) {
  const auto catalog = builder_.build().pools.front().catalog;
  for (const NodeSketch& sketch : sketches) {
    const InstanceType& type = *std::ranges::find(catalog->types, sketch.type, &InstanceType::name);
    builder_.node({.name = sketch.name,
                   .labels = {{std::string(label::kInstanceType), sketch.type},
                              {std::string(label::kZone), sketch.zone},
                              {std::string(label::kCapacityType), "on-demand"}},
                   .allocatable = type.allocatable,
                   .pool = sketch.pool,
                   .deleting = sketch.deleting,
                   .price = type.offerings.front().price,
                   .ready = sketch.ready});
  }
  return *this;
}

Sketch& Sketch::app(const std::string& name, std::string_view cpu, const std::vector<std::string>& nodes,
                    PodShape shape) {
  add_to(shape.requests, testing::resources({{"cpu", cpu}}));
  for (const std::string& node : nodes) builder_.running(name, 1, node, shape);
  return *this;
}

Sketch& Sketch::daemon_set(const std::string& name, std::string_view cpu) {
  builder_.daemon_set(name, {.requests = testing::resources({{"cpu", cpu}})});
  return *this;
}

Problem Sketch::build() const {
  Problem problem = builder_.build();
  // Replicas share a shape, as they do when they are read.
  for (Pod& pod : problem.pods)
    pod.shape = ShapeIndex(std::ranges::distance(
        problem.shapes.begin(), std::ranges::find(problem.shapes, problem.shapes[pod.shape])));
  problem.eviction_terms.resize(problem.pods.size());
  return problem;
}

PodShape in_pool(const std::string& name) {
  return {.node_selector = {testing::one_of(label::kNodePool, {name})}};
}

Consolidation consolidated(const Problem& problem, Options options) {
  options.solve.threads = 1;
  options.solve.with_order = true;
  Consolidation result = consolidate(problem, options);
  EXPECT_THAT(find_violations(without_nodes(problem, result.removed), result.plan, options.solve), IsEmpty());
  return result;
}

Finding next_move(const Problem& problem, const Options& options, MoveBlocker blocker) {
  const Blockers blockers(problem, options);
  Scope scope{.receives = std::vector<bool>(problem.nodes.size(), true), .blocker = std::move(blocker)};
  for (NodeIndex node = 0; node < problem.nodes.size(); ++node) {
    if (blockers.consolidation_blocker(node).empty()) scope.candidates.push_back(node);
  }
  return find_consolidation(problem, blockers, scope, options);
}

std::vector<std::string> names_of(const Problem& problem, const std::vector<NodeIndex>& nodes) {
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const NodeIndex node : nodes) names.push_back(problem.nodes[node].name);
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> types_in(const Plan& plan) {
  std::vector<std::string> types;
  types.reserve(plan.new_nodes.size());
  for (const NewNode& node : plan.new_nodes) types.push_back(node.launch->labels.get(label::kInstanceType));
  std::ranges::sort(types);
  return types;
}

std::string reason_for(const Problem& problem, const Consolidation& result, const std::string& node) {
  for (const KeptNode& kept : result.kept) {
    if (problem.nodes[kept.node].name == node) return kept.reason;
  }
  return "";
}

}  // namespace nodesmith::disruption
