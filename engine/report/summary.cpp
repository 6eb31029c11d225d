#include "report/summary.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <tuple>
#include <utility>

#include "model/instance_types.hpp"
#include "report/claimed_gpus.hpp"
#include "report/node_usage.hpp"

namespace nodesmith {
namespace {

constexpr std::size_t kExamples = 3;

// In doubles: the sum over a large plan may exceed an Amount.
class Utilization {
 public:
  void add(const Resources& requested, const Resources& allocatable) {
    for (const auto& [name, amount] : requested) requested_[name] += static_cast<double>(amount);
    for (const auto& [name, amount] : allocatable) allocatable_[name] += static_cast<double>(amount);
  }

  // Beyond those that are requested and allocatable as `nvidia.com/gpu`.
  void add_gpus(double used, double cards) {
    if (used > 0) requested_[resource::kGpu] += used;
    if (cards > 0) allocatable_[resource::kGpu] += cards;
  }

  [[nodiscard]] SortedMap<double> shares() const {
    SortedMap<double> shares;
    for (const auto& [name, amount] : requested_) {
      if (const double allocatable = allocatable_.get(name); allocatable > 0)
        shares[name] = amount / allocatable;
    }
    return shares;
  }

 private:
  SortedMap<double> requested_;
  SortedMap<double> allocatable_;
};

void group_nodes(const Problem& problem, const Plan& plan, Summary& summary) {
  std::map<std::array<std::string, 4>, std::pair<NodeGroup, Utilization>> groups;
  NodeUsage usage(problem);
  Utilization overall;
  for (const NewNode& node : plan.new_nodes) {
    const Launch& launch = *node.launch;
    const InstanceType& type = type_of(problem, launch);
    auto& [group, utilization] =
        groups[{problem.pools[launch.pool].name, type.name, launch.labels.get(label::kZone),
                launch.labels.get(label::kCapacityType)}];
    ++group.nodes;
    group.pods += count_real(problem, node.pods);
    group.hourly_cost += launch.price;
    group.price_is_estimate =
        is_estimate(*problem.pools[launch.pool].catalog, type.offerings[launch.offering]);
    const Resources requested = usage.requested(node);
    ClaimedGpus claimed(type);
    double used = 0;
    for (const PodIndex pod : node.pods) used += claimed.add(problem.shape_of(pod));
    for (Utilization* sum : {&utilization, &overall}) {
      sum->add(requested, type.allocatable);
      sum->add_gpus(used - static_cast<double>(requested.get(resource::kGpu)),
                    claimed.cards() - static_cast<double>(type.allocatable.get(resource::kGpu)));
    }
  }
  for (auto& [key, entry] : groups) {
    auto& [group, utilization] = entry;
    std::tie(group.pool, group.instance_type, group.zone, group.capacity_type) = std::tuple_cat(key);
    group.usage = utilization.shares();
    summary.groups.push_back(std::move(group));
  }
  std::ranges::stable_sort(summary.groups, std::greater{}, &NodeGroup::hourly_cost);
  summary.usage = overall.shares();
}

std::vector<ReasonGroup> group_reasons(const Problem& problem, const Plan& plan) {
  std::map<std::pair<bool, std::string_view>, ReasonGroup> groups;
  for (const UnschedulablePods& entry : plan.unschedulable) {
    for (const PodIndex pod : entry.pods) {
      ReasonGroup& group = groups[{problem.pods[pod].buffer, entry.reason}];
      if (++group.count <= kExamples) group.examples.push_back(problem.full_name(pod));
    }
  }
  std::vector<ReasonGroup> sorted;
  for (auto& [key, group] : groups) {
    std::tie(group.buffers, group.reason) = key;
    sorted.push_back(std::move(group));
  }
  std::ranges::stable_sort(sorted, std::greater{},
                           [](const ReasonGroup& group) { return std::pair(!group.buffers, group.count); });
  return sorted;
}

void count_workloads_on_one_node(const Problem& problem, const Plan& plan, Summary& summary) {
  struct Footprint {
    std::size_t replicas = 0;
    std::size_t node = 0;  // Existing nodes are numbered first.
    bool on_several = false;
    bool in_several_zones = false;
    bool planned = false;
  };
  std::vector<Footprint> footprints(problem.workloads.size());
  std::vector<std::string> zones;
  zones.reserve(problem.nodes.size() + plan.new_nodes.size());
  for (const Node& node : problem.nodes) zones.push_back(node.labels.get(label::kZone));
  for (const NewNode& node : plan.new_nodes) zones.push_back(node.launch->labels.get(label::kZone));
  const auto record = [&](const Pod& pod, std::size_t node) {
    const Index workload = problem.shapes[pod.shape].workload;
    if (workload == kNone || pod.buffer || pod.daemon || pod.terminating) return;
    Footprint& footprint = footprints[workload];
    if (footprint.replicas++ > 0 && footprint.node != node) {
      footprint.on_several = true;
      footprint.in_several_zones |= zones[footprint.node] != zones[node];
    }
    footprint.node = node;
    footprint.planned |= pod.is_pending();
  };
  for (const Pod& pod : problem.pods) {
    if (!pod.is_pending()) record(pod, pod.node);
  }
  for (const ExistingNodeUse& use : plan.existing_nodes) {
    for (const PodIndex pod : use.pods) record(problem.pods[pod], use.node);
  }
  for (std::size_t node = 0; node < plan.new_nodes.size(); ++node) {
    for (const PodIndex pod : plan.new_nodes[node].pods)
      record(problem.pods[pod], problem.nodes.size() + node);
  }
  for (const Footprint& footprint : footprints) {
    if (!footprint.planned || footprint.replicas < 2) continue;
    ++summary.replicated_workloads;
    if (!footprint.on_several) ++summary.workloads_on_one_node;
    if (!footprint.in_several_zones) ++summary.workloads_in_one_zone;
  }
}

double full_cost(const Totals& totals) { return totals.hourly_cost + totals.node_cost; }

}  // namespace

double Comparison::hourly_saving() const { return full_cost(first_fit) - full_cost(cheapest); }

double Comparison::saving_percent() const {
  return full_cost(first_fit) > 0 ? 100 * hourly_saving() / full_cost(first_fit) : 0;
}

Totals totals_of(const Problem& problem, const Plan& plan) {
  Totals totals{.new_nodes = plan.new_nodes.size(),
                .hourly_cost = plan.hourly_cost,
                .lower_bound = plan.lower_bound,
                .node_cost = plan.node_cost};
  const auto count_pods = [&](const std::vector<PodIndex>& pods, std::size_t& real, std::size_t& buffers) {
    const std::size_t count = count_real(problem, pods);
    real += count;
    buffers += pods.size() - count;
    return count;
  };
  for (const NewNode& node : plan.new_nodes)
    count_pods(node.pods, totals.pods_on_new_nodes, totals.buffers_placed);
  for (const ExistingNodeUse& use : plan.existing_nodes) {
    if (count_pods(use.pods, totals.pods_on_existing_nodes, totals.buffers_placed) > 0)
      ++totals.existing_nodes;
  }
  for (const UnschedulablePods& entry : plan.unschedulable) {
    count_pods(entry.pods, totals.unschedulable, totals.buffers_unplaced);
  }
  return totals;
}

Summary summarize(const Problem& problem, const Plan& plan) {
  Summary summary{.totals = totals_of(problem, plan), .reasons = group_reasons(problem, plan)};
  group_nodes(problem, plan, summary);
  count_workloads_on_one_node(problem, plan, summary);
  return summary;
}

}  // namespace nodesmith
