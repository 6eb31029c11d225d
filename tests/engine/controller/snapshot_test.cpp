#include "cluster/snapshot.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "controller/scene.hpp"
#include "solver/placer.hpp"

namespace nodesmith::testing {
namespace {

const std::string kType(label::kInstanceType);

std::string affinity(const std::string& kind, const std::string& key, const std::string& app, bool required) {
  const std::string term = concat("{topologyKey: ", key, ", labelSelector: {matchLabels: {app: ", app, "}}}");
  return concat("affinity: {", kind, ": {", required ? "required" : "preferred",
                "DuringSchedulingIgnoredDuringExecution: [",
                required ? term : concat("{weight: 7, podAffinityTerm: ", term, '}'), "]}}");
}

using Answer = std::pair<Placer::Fit, std::int64_t>;

// For the one pod that waits.
Answer answer_for(const Snapshot& snapshot, const Host& host) {
  const std::vector<Pod>& pods = snapshot.problem.pods;
  const auto pod = static_cast<PodIndex>(std::ranges::find_if(pods, &Pod::is_pending) - pods.begin());
  const auto [fit, penalty] =
      Placer(snapshot.problem, {.threads = 1}).filter(pod, snapshot.node_by_id.at(host.id()));
  return {fit, penalty};
}

// Nine nodes or more. `shy` keeps `plain` out of its zone.
void run_workloads(Scene& scene) {
  scene.apply(pool_yaml() + workload_yaml({.name = "logs", .requests = "cpu: 10m", .kind = "DaemonSet"}) +
              workload_yaml({"filler", 9, "cpu: 300m", one_per_node("filler")}) +
              workload_yaml({"wide", 6, "cpu: 100m", spread_over(kZoneLabel, "wide")}) +
              workload_yaml({"db", 1, "cpu: 3"}) +
              workload_yaml({"shy", 1, "cpu: 100m", affinity("podAntiAffinity", kZoneLabel, "plain", true)}));
  scene.begin();
  ASSERT_TRUE(scene.run_until_all_run());
}

TEST(Snapshot, OneForASingleNodeFiltersAsTheWholeDoes) {
  for (const auto& [app, rule] : std::vector<std::pair<std::string, std::string>>{
           {"plain", ""},
           {"db", spread_over(kZoneLabel, "db")},
           {"db", spread_over(kType, "db")},
           {"new", affinity("podAffinity", kZoneLabel, "db", true)},
           {"new", affinity("podAffinity", kZoneLabel, "db", false)},
           {"new", affinity("podAntiAffinity", kZoneLabel, "db", false)},
           {"new", affinity("podAntiAffinity", kType, "db", true)}}) {
    SCOPED_TRACE(rule);
    Scene scene;
    run_workloads(scene);
    scene.apply(concat("{apiVersion: v1, kind: Pod, metadata: {name: waiting, labels: {app: ", app,
                       "}}, spec: {schedulerName: none, containers: [{name: main}], ", rule, "}}"));
    const Snapshot whole = take_snapshot(scene.state(), scene.shapes, {});
    std::set<Answer> answers;
    for (const Host& host : whole.hosts) {
      const Snapshot part = take_snapshot(scene.state(), scene.shapes, {},
                                          [&](const Host& other) { return other.node == host.node; });
      EXPECT_LT(part.pods.size(), whole.pods.size() / 2);
      EXPECT_EQ(answer_for(part, host), answer_for(whole, host));
      answers.insert(answer_for(whole, host));
    }
    EXPECT_GT(answers.size(), 1) << "The rule tells no nodes apart.";
  }
}

}  // namespace
}  // namespace nodesmith::testing
