#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "base/clock.hpp"
#include "cluster/cache.hpp"
#include "cluster/telemetry.hpp"
#include "programs/controller/pod_startups.hpp"

// The metrics that follow from the cache. Gauges are worked out at each scrape, so that no object has a
// series in memory.
namespace nodesmith::program {

// The records of one moment. They never change, so any thread may read them.
struct ObjectView {
  ObjectView(const Cache& cache, const PodStartups& startups, Time at);

  Time now;
  ApiResource node_class;
  std::vector<Store<PodRecord>::Ptr> pods;
  std::vector<Store<NodeRecord>::Ptr> nodes;
  std::vector<Store<NodeClaimRecord>::Ptr> node_claims;
  std::vector<Store<PoolRecord>::Ptr> pools;
  std::unordered_set<std::string> unstarted_pods;
};

// In Prometheus' text format.
[[nodiscard]] std::string object_gauges(const ObjectView& view);

// Nodes, and launched claims that have none yet.
[[nodiscard]] std::size_t machine_count(const Cache& cache);

// From now on, measures changes of conditions and terminations.
void measure_changes(const Cache& cache, Clock& clock, Telemetry& telemetry);

}  // namespace nodesmith::program
