#include "simulation/staging.hpp"

#include <nlohmann/json.hpp>
#include <utility>

#include "base/text.hpp"
#include "cluster/names.hpp"

namespace nodesmith::simulation {
namespace {

using Json = nlohmann::json;

std::string key_of(const Workload& workload) { return concat(workload.namespace_name, '/', workload.name); }

bool is_scalable(const Problem& problem, const PodShape& shape) {
  if (shape.workload == kNone) return false;
  const std::string& kind = problem.workloads[shape.workload].kind;
  return kind != "DaemonSet" && kind != "CapacityBuffer";
}

// Admission gives the shape back as it is.
PodTemplate template_of(PodShape shape) {
  PodTemplate pod{.priority = shape.priority, .admitted = true};
  for (const auto& [name, amount] : std::exchange(shape.requests, {}))
    pod.requests.whole_pod[name] =
        name == resource::kCpu ? Quantity::of_thousandths(amount) : Quantity::of_units(amount);
  shape.workload = kNone;
  pod.shape = std::move(shape);
  return pod;
}

// A protection that runs out does so by the real calendar, which the simulation does not follow.
EvictionTerms timeless(EvictionTerms terms) {
  if (terms.protected_until != Time::max()) terms.protected_until = Time::min();
  terms.ready = true;
  terms.nominated = false;
  return terms;
}

void add_pool(const NodePool& pool, const std::string& manifest, Simulation& simulation) {
  const Json node_class{{"kind", kSimulatedClass.kind},
                        {"metadata", {{"name", pool.name}}},
                        {"status", {{"conditions", Json::array({{{"type", "Ready"}, {"status", "True"}}})}}}};
  simulation.apply(node_class.dump());
  Json spec = Json::parse(manifest).value("spec", Json::object());
  spec["template"]["spec"]["nodeClassRef"] = {{"name", pool.name}};
  if (!pool.node_class.group.empty())
    spec["template"]["metadata"]["labels"][node_class_label(pool.node_class)] = pool.node_class.name;
  simulation.apply(Json{{"kind", "NodePool"}, {"metadata", {{"name", pool.name}}}, {"spec", spec}}.dump());
}

// DaemonSets, buffers and the attach limits of nodes: they stay as they are.
Simulation::OtherObjects furnishing_of(const Problem& problem) {
  std::map<ShapeIndex, int> buffers;
  for (const Pod& pod : problem.pods) {
    if (pod.buffer) ++buffers[pod.shape];
  }
  return [&problem, buffers](Inventory& inventory) {
    for (const Daemon& daemon : problem.daemons) {
      inventory.workloads[{WorkloadKind::kDaemonSet, {daemon.shape.namespace_name, daemon.name}}] = {
          .pod = inventory.keep(template_of(daemon.shape)), .replicas = 1};
    }
    for (const auto& [at, replicas] : buffers) {
      const PodShape& shape = problem.shapes[at];
      const ObjectName name{shape.namespace_name, problem.workloads[shape.workload].name};
      inventory.pod_templates[name] = inventory.keep(template_of(shape));
      inventory.buffers[name] = {.pod_template = name.name, .replicas = replicas};
    }
    for (const Node& node : problem.nodes) {
      if (!node.attach_limits.empty()) inventory.attach_limits[node.name] = node.attach_limits;
    }
  };
}

void add_claim(NodeRecord& node, const PoolRecord& pool, Simulation& simulation) {
  node.meta.labels[node_class_label(pool.spec->machine.node_class)] = pool.meta.name;
  for (const std::string_view key : {label::kRegistered, label::kInitialized}) node.meta.labels[key] = "true";
  node.meta.finalizers = {std::string(kTerminationFinalizer)};
  NodeClaimRecord claim{.meta = node.meta, .spec = std::make_shared<const MachineSpec>(pool.spec->machine)};
  claim.status = {.provider_id = node.provider_id,
                  .node_name = node.meta.name,
                  .capacity = node.capacity,
                  .allocatable = node.allocatable};
  for (const auto type : {condition::kLaunched, condition::kRegistered, condition::kInitialized})
    claim.status.conditions.set({std::string(type), Truth::kTrue, "", "", Simulation::kStart});
  simulation.server.write(std::move(claim));
}

// A node that is starting has started by the first second.
void add_node(const Node& node, Simulation& simulation) {
  NodeRecord record{.meta = Meta{.name = node.name, .labels = node.labels},
                    .provider_id = "sim://given/" + node.name,
                    .capacity = node.capacity,
                    .allocatable = node.allocatable};
  for (const Taint& taint : node.taints) record.taints.push_back({taint});
  if (node.do_not_disrupt) record.meta.annotations[kDoNotDisrupt] = "true";
  record.conditions.set({std::string(condition::kReady),
                         node.ready || !node.initialized ? Truth::kTrue : Truth::kFalse, "", "",
                         Simulation::kStart});
  if (const PoolPtr pool = simulation.state().pools.find(node.pool)) add_claim(record, *pool, simulation);
  if (const NodeClaimPtr claim = simulation.state().node_claims.find(node.name);
      claim || !node.pool.empty()) {
    const Machine machine{.ref = MachineRef{record.provider_id, node.name, claim ? claim->meta.uid : ""},
                          .launched = Simulation::kStart,
                          .labels = node.labels,
                          .capacity = node.capacity,
                          .allocatable = node.allocatable};
    simulation.cloud.add({machine, node.price.value_or(0), claim ? node.pool : ""});
  }
  simulation.server.write(std::move(record));
  if (node.devices) simulation.cloud.publish(node.name, *node.devices);
  if (node.deleting)
    simulation.clock.after(
        {}, [&simulation, name = node.name] { simulation.server.remove({Kind::kNode, "", name}); });
}

void add_pods(const Problem& problem, Simulation& simulation) {
  Workloads& workloads = simulation.workloads;
  std::vector<PodRecord> by_shape(problem.shapes.size());
  const auto record_for = [&](ShapeIndex shape, const EvictionTerms& terms) {
    if (!by_shape[shape].spec) by_shape[shape] = record_of(problem, problem.shapes[shape], workloads);
    PodRecord record = by_shape[shape];
    record.eviction = timeless(terms);
    return record;
  };
  for (const auto& [key, scalable] : scalable_workloads(problem)) {
    workloads.apply(key, record_for(scalable.shape, scalable.terms), scalable.replicas);
    workloads.set_gang_size(key, scalable.gang_size);
  }

  for (PodIndex at = 0; at < problem.pods.size(); ++at) {
    const Pod& pod = problem.pods[at];
    if (pod.buffer || pod.terminating) continue;
    const PodShape& shape = problem.shapes[pod.shape];
    PodRecord record = record_for(pod.shape, problem.terms_of(at));
    record.meta.name = pod.name;
    const bool is_replica = is_scalable(problem, shape);
    const bool goes_with_node = pod.daemon || record.eviction.mirror;
    // Losing a bare pod would count as a saving, so it is made again.
    const std::string key =
        is_replica ? key_of(problem.workloads[shape.workload]) : "pod:" + record.meta.key();
    if (!is_replica && !goes_with_node) workloads.apply(key, record, 1);
    record.eviction.ready = !pod.is_pending() && !problem.terms_of(at).nominated;
    if (record.eviction.ready) {
      record.node = problem.nodes[pod.node].name;
      record.phase = PodPhase::kRunning;
    }
    if (goes_with_node) {
      simulation.server.write(std::move(record));
    } else {
      workloads.adopt(key, std::move(record));
    }
  }
}

}  // namespace

std::map<std::string, Scalable> scalable_workloads(const Problem& problem) {
  std::vector<std::int64_t> counts(problem.shapes.size());
  std::vector<PodIndex> samples(problem.shapes.size(), kNone);
  for (PodIndex at = 0; at < problem.pods.size(); ++at) {
    const Pod& pod = problem.pods[at];
    if (pod.terminating || problem.terms_of(at).mirror) continue;
    if (counts[pod.shape]++ == 0) samples[pod.shape] = at;
  }
  std::map<std::string, Scalable> scalables;
  std::map<std::pair<Index, std::string_view>, std::int64_t> gang_sizes;
  for (ShapeIndex at = 0; at < problem.shapes.size(); ++at) {
    if (!is_scalable(problem, problem.shapes[at])) continue;
    Scalable& scalable = scalables[key_of(problem.workloads[problem.shapes[at].workload])];
    scalable.replicas += counts[at];
    if (const auto gang = ReplicaGang::parse(problem.shapes[at].gang)) {
      std::int64_t& size = gang_sizes[{problem.shapes[at].workload, problem.shapes[at].gang}];
      scalable.gang_size = std::max(scalable.gang_size, size += counts[at]);
      scalable.gang_owner = gang->owner;
    }
    if (scalable.shape != kNone && counts[at] < counts[scalable.shape]) continue;
    scalable.shape = at;
    const EvictionTerms terms = problem.terms_of(samples[at]);
    scalable.terms = {.protected_until = terms.protected_until, .safe_to_evict = terms.safe_to_evict};
  }
  return scalables;
}

PodRecord record_of(const Problem& problem, PodShape shape, Workloads& workloads) {
  const Workload owner = shape.workload != kNone ? problem.workloads[shape.workload] : Workload();
  PodRecord record{.meta = Meta{.namespace_name = shape.namespace_name}};
  record.spec = workloads.share(
      {.pod = template_of(std::move(shape)), .owner_kind = owner.kind, .owner_name = owner.name});
  return record;
}

void stage(const Problem& problem, std::span<const std::string> pool_manifests, Simulation& simulation) {
  simulation.add_other_objects(furnishing_of(problem));
  simulation.cloud.behaviour.runs_drivers = std::ranges::any_of(problem.shapes, &PodShape::uses_devices);
  for (std::size_t at = 0; at < problem.pools.size(); ++at)
    add_pool(problem.pools[at], pool_manifests[at], simulation);
  for (const Node& node : problem.nodes) add_node(node, simulation);
  for (const PodDisruptionBudget& budget : problem.pdbs)
    simulation.server.write(PdbRecord{Meta{budget.name, budget.namespace_name}, budget});
  add_pods(problem, simulation);
}

}  // namespace nodesmith::simulation
