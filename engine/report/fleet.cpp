#include "report/fleet.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <string_view>
#include <utility>

#include "model/instance_types.hpp"
#include "report/claimed_gpus.hpp"
#include "report/node_usage.hpp"

namespace nodesmith {
namespace {

class FleetBuilder {
 public:
  explicit FleetBuilder(const Problem& problem) : problem_(problem), fleet_{.workloads = problem.workloads} {}

  void add(const Node& node, const std::vector<PodIndex>& pods) {
    FleetNode entry = described(node.name, node.labels);
    entry.price_is_estimate = node.price_is_estimate;
    entry.pool = node.pool;
    entry.price = node.price;
    entry.allocatable = Size::of(node.allocatable);
    if (offers_gpu(node)) entry.gpu = as_driver_reports(gpu_of(problem_, node));
    finish(std::move(entry), pods, ClaimedGpus(node));
  }

  void add(const NewNode& node) {
    const Launch& launch = *node.launch;
    const InstanceType& type = type_of(problem_, launch);
    FleetNode entry = described(node.name, launch.labels);
    entry.price_is_estimate =
        is_estimate(*problem_.pools[launch.pool].catalog, type.offerings[launch.offering]);
    entry.pool = problem_.pools[launch.pool].name;
    entry.instance_type = type.name;
    entry.is_new = true;
    entry.price = launch.price;
    entry.allocatable = Size::of(type.allocatable);
    if (offers_gpu(type)) entry.gpu = as_driver_reports(gpu_of(type));
    ClaimedGpus claimed(type);
    for (const Daemon* daemon : daemons_on(problem_, node)) add_pod(entry, daemon->shape, claimed);
    finish(std::move(entry), node.pods, std::move(claimed));
  }

  [[nodiscard]] FleetReport take() { return std::move(fleet_); }

 private:
  static FleetNode described(const std::string& name, const Labels& labels) {
    return {.name = name,
            .instance_type = labels.get(label::kInstanceType),
            .zone = labels.get(label::kZone),
            .capacity_type = labels.get(label::kCapacityType)};
  }

  void add_pod(FleetNode& node, const PodShape& shape, ClaimedGpus& claimed) {
    Size size = Size::of(shape.requests);
    size.accelerators = std::max(size.accelerators, claimed.add(shape));
    node.requested.add(size);
    WorkloadShare& part = shares_[workload_of(shape)];
    ++part.pods;
    part.share += size.weight();
  }

  void finish(FleetNode node, const std::vector<PodIndex>& pods, ClaimedGpus claimed) {
    if (node.allocatable.accelerators == 0) node.allocatable.accelerators = claimed.cards();
    for (const PodIndex pod : pods) {
      add_pod(node, problem_.shape_of(pod), claimed);
      if (!problem_.pods[pod].daemon && !problem_.pods[pod].buffer) ++node.pods;
    }
    // Pods that were bound by hand may ask for more than there is.
    const double whole = std::max(node.allocatable.weight(), node.requested.weight());
    for (const auto& [workload, part] : std::exchange(shares_, {}))
      node.shares.push_back({workload, part.pods, whole > 0 ? part.share / whole : 0});
    std::ranges::stable_sort(node.shares, std::greater{}, &WorkloadShare::share);
    fleet_.nodes.push_back(std::move(node));
  }

  Index workload_of(const PodShape& shape) {
    if (shape.workload != kNone) return shape.workload;
    const auto [at, is_new] = bare_pods_.try_emplace(shape.namespace_name, fleet_.workloads.size());
    if (is_new) fleet_.workloads.push_back({.namespace_name = shape.namespace_name});
    return at->second;
  }

  const Problem& problem_;
  FleetReport fleet_;
  std::map<std::string_view, Index> bare_pods_;  // Their workload, by namespace.
  std::map<Index, WorkloadShare> shares_;        // Of the node being added; weights until finish().
};

}  // namespace

FleetReport fleet_of(const Problem& problem, const Plan& plan) {
  std::vector<std::vector<PodIndex>> pods_of(problem.nodes.size());
  for (const ExistingNodeUse& use : plan.existing_nodes) pods_of[use.node] = use.pods;
  for (PodIndex pod = 0; pod < problem.pods.size(); ++pod) {
    if (!problem.pods[pod].is_pending()) pods_of[problem.pods[pod].node].push_back(pod);
  }
  FleetBuilder builder(problem);
  for (NodeIndex node = 0; node < problem.nodes.size(); ++node)
    builder.add(problem.nodes[node], pods_of[node]);
  for (const NewNode& node : plan.new_nodes) builder.add(node);
  return builder.take();
}

}  // namespace nodesmith
