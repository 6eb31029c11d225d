#pragma once

#include <map>
#include <span>
#include <string>

#include "model/problem.hpp"
#include "simulation/simulation.hpp"

// From a loaded problem to the objects of a simulated cluster.
namespace nodesmith::simulation {

// Each pool gets a class of this kind with its own name, so that each keeps the catalog that it has.
inline constexpr ApiResource kSimulatedClass{
    .kind = "SimulatedNodeClass", .api_version = "nodesmith.io/v1", .plural = "simulatednodeclasses"};

// A workload that can be scaled.
struct Scalable {
  ShapeIndex shape = kNone;  // Of new replicas.
  std::int64_t replicas = 0;
  EvictionTerms terms;
  // If its replicas are in numbered gangs: how many of them are in each, and whose gangs they are.
  std::int64_t gang_size = 0;
  std::string gang_owner;
};
// By `namespace/name`.
[[nodiscard]] std::map<std::string, Scalable> scalable_workloads(const Problem& problem);

// A pod of the shape, which is one of the problem's or has no workload.
[[nodiscard]] PodRecord record_of(const Problem& problem, PodShape shape, Workloads& workloads);

// `pool_manifests` has the JSON of each of the problem's pools. The simulation's class is kSimulatedClass.
void stage(const Problem& problem, std::span<const std::string> pool_manifests, Simulation& simulation);

}  // namespace nodesmith::simulation
