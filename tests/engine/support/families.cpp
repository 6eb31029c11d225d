#include "support/families.hpp"

#include <algorithm>
#include <utility>

#include "base/random.hpp"
#include "base/text.hpp"
#include "support/builder.hpp"

namespace nodesmith::testing {
namespace {

constexpr Amount kMebibyte = 1 << 20;

void add_types(ProblemBuilder& builder, Random& random) {
  for (const char* arch : {"amd64", "arm64"}) {
    for (const int gibibytes_per_cpu : {2, 4, 8}) {
      for (const int generation : {1, 2}) {
        const double per_cpu = (0.03 + (0.004 * gibibytes_per_cpu)) * (1 + (0.1 * random.fraction()));
        for (const int cpus : {2, 4, 8, 16, 32, 48, 64, 96}) {
          builder.instance_type(concat(arch, "-", gibibytes_per_cpu, "g", generation, "-", cpus),
                                {.cpu = concat(cpus),
                                 .memory = concat(cpus * gibibytes_per_cpu, "Gi"),
                                 .price = cpus * per_cpu,
                                 .spot_price = cpus * per_cpu * (0.35 + (0.2 * random.fraction())),
                                 .labels = {{std::string(label::kArch), arch}}});
        }
      }
    }
  }
}

void add_rule(PodShape& shape, const std::string& name, Random& random) {
  const Index rule = random.below(4);
  if (rule < 2) shape.spreads.push_back({std::string(label::kZone), app(name)});
  if (rule == 2) shape.anti_affinity.push_back({std::string(label::kHostname), app(name)});
  if (rule == 3) shape.node_selector.add(one_of(label::kArch, {"amd64"}));
}

}  // namespace

Problem generate(Family family, int pods) {
  Random random(1);
  ProblemBuilder builder;
  add_types(builder, random);
  builder.daemon_set("logs", {.requests = resources({{"cpu", "150m"}, {"memory", "200Mi"}})});
  for (int workload = 0; pods > 0; ++workload) {
    const std::string name = concat("app", workload);
    const int replicas = std::min(pods, 1 + static_cast<int>(random.below(100)));
    PodShape shape;
    shape.requests[resource::kCpu] = Amount{100} * (1 + random.below(30));
    shape.requests[resource::kMemory] = 128 * kMebibyte * (1 + random.below(64));
    if (family == Family::kSpread) add_rule(shape, name, random);
    builder.pods(name, replicas, std::move(shape));
    pods -= replicas;
  }
  Problem problem = builder.build();
  if (family != Family::kUnique) return problem;

  const std::vector<PodShape> common = std::exchange(problem.shapes, {});
  for (Pod& pod : problem.pods) {
    PodShape& own = problem.shapes.emplace_back(common[pod.shape]);
    own.requests[resource::kCpu] += random.below(100);
    own.requests[resource::kMemory] += kMebibyte * random.below(128);
    pod.shape = static_cast<ShapeIndex>(problem.shapes.size() - 1);
  }
  return problem;
}

}  // namespace nodesmith::testing
