#include "support/families.hpp"

#include <algorithm>
#include <utility>

#include "base/random.hpp"
#include "base/text.hpp"
#include "support/builder.hpp"

namespace nodesmith::testing {
namespace {

constexpr Amount kMebibyte = 1 << 20;
constexpr std::string_view kGpu = "example.com/gpu";

// Returns the names of the large ones.
std::vector<std::string> add_types(ProblemBuilder& builder, Random& random) {
  std::vector<std::string> large;
  for (const char* arch : {"amd64", "arm64"}) {
    for (const int gibibytes_per_cpu : {2, 4, 8}) {
      for (const int generation : {1, 2}) {
        const double per_cpu = (0.03 + (0.004 * gibibytes_per_cpu)) * (1 + (0.1 * random.fraction()));
        for (const int cpus : {2, 4, 8, 16, 32, 48, 64, 96}) {
          const std::string name = concat(arch, "-", gibibytes_per_cpu, "g", generation, "-", cpus);
          if (cpus >= 32) large.push_back(name);
          builder.instance_type(name, {.cpu = concat(cpus),
                                       .memory = concat(cpus * gibibytes_per_cpu, "Gi"),
                                       .price = cpus * per_cpu,
                                       .spot_price = cpus * per_cpu * (0.35 + (0.2 * random.fraction())),
                                       .labels = {{std::string(label::kArch), arch}}});
        }
      }
    }
  }
  return large;
}

void add_gpu_types(ProblemBuilder& builder) {
  for (const auto& [gpus, cpus] : {std::pair(1, 4), {1, 8}, {1, 16}, {4, 48}, {8, 96}}) {
    builder.instance_type(concat("gpu", gpus, "-", cpus),
                          {.cpu = concat(cpus),
                           .memory = concat(4 * cpus, "Gi"),
                           .price = (gpus > 1 ? 0.8 * gpus : 0.4) + (0.05 * cpus),
                           .more = resources({{kGpu, concat(gpus)}})});
  }
}

void add_tiny_types(ProblemBuilder& builder) {
  for (const int mebibytes : {512, 1024, 2048}) {
    builder.instance_type(concat("tiny-", mebibytes),
                          {.cpu = "2", .memory = concat(mebibytes, "Mi"), .price = 6e-6 * mebibytes});
  }
}

void add_spread_rule(PodShape& shape, const std::string& name, Random& random) {
  const Index rule = random.below(4);
  if (rule < 2) shape.spreads.push_back({std::string(label::kZone), app(name)});
  if (rule == 2) shape.anti_affinity.push_back({std::string(label::kHostname), app(name)});
  if (rule == 3) shape.node_selector.add(one_of(label::kArch, {"amd64"}));
}

}  // namespace

Problem generate(Family family, int pods, std::uint64_t seed) {
  Random random(seed);
  Random extras(~seed);
  ProblemBuilder builder;
  std::vector<std::string> large = add_types(builder, random);
  if (family == Family::kGpus) add_gpu_types(builder);
  if (family == Family::kTinyTypes) add_tiny_types(builder);
  builder.daemon_set("logs", {.requests = resources({{"cpu", "150m"}, {"memory", "200Mi"}})});
  for (int workload = 0, previous = 0; pods > 0; ++workload) {
    const std::string name = concat("app", workload);
    const int replicas =
        std::min(pods, 1 + static_cast<int>(random.below(family == Family::kFleet ? 6 : 100)));
    PodShape shape;
    shape.requests[resource::kCpu] = Amount{100} * (1 + random.below(30));
    shape.requests[resource::kMemory] = 128 * kMebibyte * (1 + random.below(64));
    if (family == Family::kSpread || family == Family::kFleet) add_spread_rule(shape, name, random);
    if (family == Family::kPicky && workload % 2 == 0) {
      extras.shuffle(large);
      shape.node_selector.add(one_of(label::kInstanceType, {large.begin(), large.begin() + 8}));
    }
    // A node holds only so many followers of one pod.
    if (workload % 4 == 3 && replicas <= 16 * previous) {
      const AffinityTerm term{std::string(label::kHostname), app(concat("app", workload - 1))};
      if (family == Family::kNear) shape.preferred_affinity.push_back({100, term});
      if (family == Family::kBeside) shape.affinity.push_back(term);
    }
    if (family == Family::kGpus && workload % 3 == 0) {
      shape.requests[kGpu] = Amount{1} << extras.below(3);
      shape.requests[resource::kCpu] *= 4;
    }
    builder.pods(name, replicas, std::move(shape));
    pods -= previous = replicas;
  }
  Problem problem = builder.build();
  if (family != Family::kUnique) return problem;

  const auto common = std::exchange(problem.shapes, {});
  for (Pod& pod : problem.pods) {
    PodShape own = common[pod.shape];
    own.requests[resource::kCpu] += random.below(100);
    own.requests[resource::kMemory] += kMebibyte * random.below(128);
    pod.shape = problem.shapes.next_index();
    problem.shapes.push_back(std::move(own));
  }
  return problem;
}

Problem generate_running(int pods, std::uint64_t seed) {
  Problem problem = generate(Family::kFleet, pods, seed);
  for (ShapeIndex at = 0; at < problem.shapes.size(); ++at) {
    PodShape& shape = problem.shapes.edit(at);
    shape = {.labels = shape.labels, .workload = shape.workload, .requests = shape.requests};
    problem.pdbs.push_back({"default", shape.labels.get("app"), Requirements::equal_to(shape.labels),
                            std::nullopt, CountOrPercent{1}});
  }
  const NodePool& pool = problem.pools.front();
  const InstanceType& type = *std::ranges::find(pool.catalog->types, "amd64-8g1-64", &InstanceType::name);
  constexpr std::size_t kPodsOnANode = 20;
  const std::size_t nodes = (problem.pods.size() / kPodsOnANode) + 1;
  for (std::size_t at = 0; at < nodes; ++at) {
    Node& node = problem.nodes.emplace_back(Node{.name = concat("node-", at)});
    node.pool = pool.name;
    node.capacity = node.allocatable = type.allocatable;
    node.price = type.offerings.front().price;
    for (const auto& [key, value] : std::initializer_list<std::pair<std::string_view, std::string_view>>{
             {label::kHostname, node.name},
             {label::kNodePool, pool.name},
             {label::kInstanceType, type.name},
             {label::kCapacityType, capacity_type::kOnDemand},
             {label::kZone, std::string_view("abc").substr(at % 3, 1)}})
      node.labels[key] = value;
  }
  for (PodIndex pod = 0; pod < problem.pods.size(); ++pod) problem.pods[pod].node = NodeIndex(pod % nodes);
  return problem;
}

}  // namespace nodesmith::testing
