#include "simulation/history.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "document/emitter.hpp"

namespace nodesmith::simulation {
namespace {

using Json = nlohmann::json;

void write_percentiles(Emitter& out, std::string_view key, const History::Waits& waits) {
  out.key(key).begin_object();
  out.key("p50").decimal(waits.p50);
  out.key("p90").decimal(waits.p90);
  out.key("p99").decimal(waits.p99);
  out.key("max").decimal(waits.max);
  out.end();
}

void write_jobs(Emitter& out, const std::vector<History::Job>& jobs) {
  std::vector<double> completion_times;
  double waited = 0;
  double lost = 0;
  double last = 0;
  for (const History::Job& job : jobs) {
    lost += job.lost_seconds;
    if (!job.completed) continue;
    completion_times.push_back(*job.completed - job.arrived);
    waited += completion_times.back() - job.run_time - job.lost_seconds;
    last = std::max(last, *job.completed);
  }
  const auto completed = static_cast<double>(std::max<std::size_t>(1, completion_times.size()));
  out.key("jobs").begin_object();
  out.key("completed").integer(std::ssize(completion_times));
  out.key("unfinished").integer(std::ssize(jobs) - std::ssize(completion_times));
  if (completion_times.size() == jobs.size()) out.key("makespan").decimal(last - jobs.front().arrived);
  out.key("meanWaitSeconds").decimal(waited / completed);
  out.key("meanCompletionSeconds")
      .decimal(std::reduce(completion_times.begin(), completion_times.end()) / completed);
  write_percentiles(out, "completionSeconds", percentiles_of(std::move(completion_times)));
  out.key("lostSeconds").decimal(lost);
  out.end();
}

void write_totals(Emitter& out, const History& history) {
  out.key("totalCost").decimal(history.total_cost);
  out.key("meanHourlyCost").decimal(history.mean.hourly_cost);
  out.key("finalHourlyCost").decimal(history.final_hourly_cost);
  out.key("podsStarted").integer(history.pods_started);
  out.key("servedShare").decimal(history.served_share);
  write_percentiles(out, "pendingSeconds", history.pending_seconds);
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

History::Waits percentiles_of(std::vector<double> seconds) {
  if (seconds.empty()) return {};
  std::ranges::sort(seconds);
  const auto at = [&](std::size_t percent) { return seconds[(((seconds.size() * percent) + 99) / 100) - 1]; };
  return {at(50), at(90), at(99), at(100)};
}

std::string rows_to_json(const History& history) {
  const auto or_null = [](const std::optional<double>& seconds) { return seconds ? Json(*seconds) : Json(); };
  Json pods = Json::array();
  for (const auto& [name, workload, node, created, scheduled, ended, fate] : history.fates)
    pods.push_back({name, workload, node, created, or_null(scheduled), or_null(ended), fate});
  Json jobs = Json::array();
  for (const auto& [name, arrived, run_time, started, completed, evictions, lost] : history.jobs)
    jobs.push_back({name, arrived, run_time, or_null(started), or_null(completed), evictions, lost});
  return Json{{"pods", std::move(pods)}, {"jobs", std::move(jobs)}}.dump(-1, ' ', false,
                                                                         Json::error_handler_t::replace);
}

std::string to_json(const History& history) {
  std::string json;
  Emitter out(Syntax::kJson, [&json](std::string_view piece) { json += piece; });
  out.begin_object();
  out.key("formatVersion").integer(1);
  out.key("policy").text(history.karpenter_like ? "karpenter" : "nodesmith");
  out.key("seed").integer(static_cast<std::int64_t>(history.seed));
  out.key("seconds").decimal(history.seconds);
  write_totals(out, history);
  if (!history.jobs.empty()) write_jobs(out, history.jobs);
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
