#include "simulation/history.hpp"

#include <algorithm>

#include "document/emitter.hpp"

namespace nodesmith::simulation {
namespace {

void write_totals(Emitter& out, const History& history) {
  out.key("totalCost").decimal(history.total_cost);
  out.key("meanHourlyCost").decimal(history.mean.hourly_cost);
  out.key("finalHourlyCost").decimal(history.final_hourly_cost);
  out.key("podsStarted").integer(history.pods_started);
  out.key("servedShare").decimal(history.served_share);
  out.key("pendingSeconds").begin_object();
  out.key("p50").decimal(history.pending_seconds.p50);
  out.key("p90").decimal(history.pending_seconds.p90);
  out.key("p99").decimal(history.pending_seconds.p99);
  out.key("max").decimal(history.pending_seconds.max);
  out.end();
  out.key("evictions").integer(history.evictions);
  out.key("steeringWrites").integer(history.steering_writes);
  out.key("interruptions").integer(history.interruptions);
  out.key("nodesLaunched").integer(history.nodes_launched);
  out.key("meanNodes").decimal(history.mean.nodes);
  out.key("peakNodes").integer(history.peak_nodes);
  out.key("cpuUtilisation").decimal(history.mean.cpu_utilisation);
  out.key("memoryUtilisation").decimal(history.mean.memory_utilisation);
}

void write_timeline(Emitter& out, const std::vector<History::Sample>& timeline) {
  const auto column = [&](std::string_view name, const auto& write) {
    out.key(name).begin_list();
    std::ranges::for_each(timeline, write);
    out.end();
  };
  const auto levels = [&](std::string_view name, double Levels::* member) {
    column(name, [&](const History::Sample& sample) { out.decimal(sample.levels.*member); });
  };
  out.key("timeline").begin_object();
  column("seconds", [&](const History::Sample& sample) { out.decimal(sample.seconds); });
  levels("hourlyCost", &Levels::hourly_cost);
  levels("nodes", &Levels::nodes);
  levels("pods", &Levels::pods);
  levels("pendingPods", &Levels::pending_pods);
  column("evictions", [&](const History::Sample& sample) { out.integer(sample.evictions); });
  levels("cpuUtilisation", &Levels::cpu_utilisation);
  levels("memoryUtilisation", &Levels::memory_utilisation);
  out.end();
}

void write_costs(Emitter& out, const History& history) {
  std::vector<std::pair<std::pair<std::string, std::string>, double>> costs(history.cost_by_workload.begin(),
                                                                            history.cost_by_workload.end());
  std::ranges::stable_sort(costs, std::greater(), [](const auto& entry) { return entry.second; });
  out.key("costByWorkload").begin_list();
  for (const auto& [workload, cost] : costs) {
    out.begin_object();
    out.key("namespace").text(workload.first);
    out.key("workload").text(workload.second);
    out.key("cost").decimal(cost);
    out.end();
  }
  out.end();
  out.key("idleCost").decimal(history.idle_cost);
}

}  // namespace

std::string to_json(const History& history) {
  std::string json;
  Emitter out(Syntax::kJson, [&json](std::string_view piece) { json += piece; });
  out.begin_object();
  out.key("formatVersion").integer(1);
  out.key("policy").text(history.karpenter_like ? "karpenter" : "nodesmith");
  out.key("seed").integer(static_cast<std::int64_t>(history.seed));
  out.key("seconds").decimal(history.seconds);
  write_totals(out, history);
  write_timeline(out, history.timeline);
  write_costs(out, history);
  out.key("unschedulable").begin_list();
  for (const auto& [pod, reason, departed] : history.unschedulable) {
    out.begin_object();
    out.key("pod").text(pod);
    out.key("reason").text(reason);
    if (departed) out.key("departed").decimal(*departed);
    out.end();
  }
  out.end();
  out.key("stats").begin_object();
  out.key("simulateSeconds").decimal(history.simulate_seconds);
  out.end();
  out.end();
  return json;
}

}  // namespace nodesmith::simulation
