#include "controller/scene.hpp"

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <utility>

#include "model/text.hpp"
#include "support/builder.hpp"

namespace nodesmith::testing {
namespace {

std::string then(const std::string& more) { return more.empty() ? "" : ", " + more; }

}  // namespace

std::shared_ptr<const Catalog> small_catalog() {
  ProblemBuilder builder;
  for (const int cpus : {2, 4, 8, 16}) {
    const std::string cpu = std::to_string(cpus);
    builder.instance_type("c" + cpu, {cpu, concat(2 * cpus, "Gi"), 0.04 * cpus, 0.02 * cpus});
    builder.instance_type("m" + cpu, {cpu, concat(8 * cpus, "Gi"), 0.06 * cpus, 0.03 * cpus});
  }
  return builder.build().pools.front().catalog;
}

std::string pool_yaml(const PoolSketch& sketch) {
  return concat("{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: ", sketch.name,
                "}, spec: {disruption: {", sketch.disruption, "}, template: {metadata: {",
                sketch.node_metadata, "}, spec: {nodeClassRef: {name: default}, requirements: [",
                sketch.requirements, "]", then(sketch.node_spec), "}}", then(sketch.spec), "}}\n---\n");
}

std::string workload_yaml(const WorkloadSketch& sketch) {
  return concat("{apiVersion: apps/v1, kind: ", sketch.kind, ", metadata: {name: ", sketch.name, "}, spec: {",
                sketch.kind == "DaemonSet" ? "" : concat("replicas: ", sketch.replicas, ", "),
                "template: {metadata: {labels: {app: ", sketch.name, "}, annotations: {", sketch.annotations,
                "}}, spec: {containers: [{name: main, resources: {requests: {", sketch.requests, "}}}]",
                then(sketch.spec), "}}}}\n---\n");
}

std::string spread_over(const std::string& key, const std::string& app) {
  return concat("topologySpreadConstraints: [{topologyKey: ", key,
                ", maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: ", app,
                "}}}]");
}

std::string one_per_node(const std::string& app) {
  return concat(
      "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: ",
      label::kHostname, ", labelSelector: {matchLabels: {app: ", app, "}}}]}}");
}

std::string budget_yaml(const std::string& app, const std::string& spec) {
  return concat("{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: ", app,
                "-guard}, spec: {selector: {matchLabels: {app: ", app, "}}, ", spec, "}}\n---\n");
}

Scene::Scene(std::uint64_t seed, std::shared_ptr<const Catalog> types)
    : Simulation(seed, types), catalog_(std::move(types)) {
  settings.solve.threads = 1;
  server.on_event = [this](const Event& event) { events.push_back(event); };
  server.on_eviction = [this](const PodRecord& pod) {
    if (!pod.is_daemon()) evicted.push_back(pod.spec->owner_name);
  };
  faults.on_write = [this] { ++writes; };
  state().claims.on_change(
      [this](const ClaimRecord* before, const ClaimRecord*) { claims_made += before == nullptr ? 1 : 0; });
  apply("{apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: default}}");
}

void Scene::begin() {
  const auto kwok = [this](Cluster& cluster, Clock& time) {
    return kwok::make_provider(catalog_, cluster, time);
  };
  start(settings, with_kwok ? MakeProvider(kwok) : nullptr, this);
}

bool Scene::run_until(const std::function<bool()>& holds, Duration most) {
  for (const Time end = clock.now() + most; !holds() && clock.now() < end;) run_for(100ms);
  return holds();
}

bool Scene::run_until_all_run(Duration most) {
  run_for(1s);
  const auto runs = [](const PodPtr& pod) { return pod->phase == PodPhase::kRunning && !pod->meta.deleted; };
  return run_until([&] { return std::ranges::all_of(state().pods.all(), runs); }, most);
}

int Scene::waiting() const { return static_cast<int>(state().pods_on("").size()); }

int Scene::running() const {
  return static_cast<int>(std::ranges::count_if(state().pods.all(), [](const PodPtr& pod) {
    return pod->phase == PodPhase::kRunning && !pod->meta.deleted && !pod->is_daemon();
  }));
}

double Scene::cost() const {
  double sum = 0;
  for (const auto& [id, instance] : cloud.instances()) sum += instance.price;
  return sum;
}

int Scene::nodes_tainted(std::string_view key) const {
  return static_cast<int>(std::ranges::count_if(
      state().nodes.all(), [&](const NodePtr& node) { return Host{nullptr, node}.has_taint(key); }));
}

Counts Scene::nodes_by(std::string_view key) const {
  Counts counts;
  for (const NodePtr& node : state().nodes.all()) ++counts[node->meta.labels.get(key)];
  return counts;
}

Counts Scene::pods_by(std::string_view key, const std::string& owner) const {
  Counts counts;
  for (const PodPtr& pod : state().pods.all()) {
    const NodePtr node = state().nodes.find(pod->node);
    if (node && pod->spec->owner_name == owner) ++counts[node->meta.labels.get(key)];
  }
  return counts;
}

std::vector<std::string> Scene::told(std::string_view reason) const {
  std::vector<std::string> messages;
  for (const Event& event : events) {
    if (event.reason == reason) messages.push_back(event.message);
  }
  return messages;
}

void Scene::log(LogLevel /*level*/, std::string_view /*controller*/, std::string_view message,
                const LogFields& fields) {
  logs.emplace_back(message);
  if (std::getenv("NODESMITH_SHOW_LOGS") == nullptr) return;
  std::cout << format_duration(clock.now() - kStart) << ' ' << message;
  for (const auto& [key, value] : fields) {
    std::cout << ' ' << key << '=';
    if (const auto* text = std::get_if<std::string>(&value)) std::cout << *text;
    if (const auto* named = std::get_if<Named>(&value)) std::cout << named->name;
    if (const auto* number = std::get_if<std::int64_t>(&value)) std::cout << *number;
  }
  std::cout << '\n';
}

std::string shown(const Conditions& conditions, std::string_view type) {
  const Condition* found = conditions.find(type);
  if (found == nullptr) return "absent";
  return concat(name_of(found->status),
                found->reason == type || found->reason.empty() ? "" : "/" + found->reason);
}

}  // namespace nodesmith::testing
