#include "controller/scene.hpp"

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <utility>

#include "base/text.hpp"
#include "cluster/names.hpp"
#include "support/builder.hpp"

namespace nodesmith::testing {
namespace {

std::string then(const std::string& more) { return more.empty() ? "" : ", " + more; }

bool shows_logs() { return std::getenv("NODESMITH_SHOW_LOGS") != nullptr; }

std::string state_of(const PodRecord* pod) {
  if (pod == nullptr) return "gone";
  return concat(pod->node.empty() ? "unbound" : pod->node, pod->eviction.ready ? " ready" : "",
                pod->is_finished() ? " finished" : "", pod->meta.deleted ? " terminating" : "",
                pod->nominated_node.empty() ? "" : " nominated " + pod->nominated_node);
}

std::string state_of(const NodeRecord* node) {
  if (node == nullptr) return "gone";
  std::string text = concat(node->meta.labels.get(label::kNodePool), ' ', node->meta.labels.get(label::kZone),
                            ' ', node->meta.labels.get(label::kInstanceType),
                            node->conditions.is_true(condition::kReady) ? " ready" : "",
                            node->meta.deleted ? " deleted" : "");
  for (const Taint& taint : node->taints) text += ' ' + taint.key;
  return text;
}

void show_changes(const Scene& scene) {
  const auto show = [&scene](const auto* before, const auto* after) {
    if (state_of(before) != state_of(after))
      std::cout << format_duration(scene.clock.now() - Scene::kStart) << "   "
                << (after != nullptr ? after : before)->meta.name << ": " << state_of(after) << '\n';
  };
  scene.state().pods.on_change(show);
  scene.state().nodes.on_change(show);
}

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

std::shared_ptr<const Catalog> catalog_with_cards() {
  ProblemBuilder builder;
  for (const auto& [cards, price] : {std::pair(1, 1.0), {2, 1.9}, {4, 3.6}})
    builder.instance_type(concat('g', cards),
                          {concat(4 * cards), concat(32 * cards, "Gi"), price, price / 2});
  const auto catalog = std::make_shared<Catalog>(*small_catalog());
  const auto with_cards = builder.build().pools.front().catalog;
  for (const InstanceType& type : with_cards->types) {
    DeviceList list;
    for (char card = '0'; card < type.name[1]; ++card)
      list.devices.push_back({"gpu.example.com", concat("gpu-", card)});
    catalog->types.emplace_back(type).devices = std::make_shared<const DeviceSet>(std::move(list));
  }
  return catalog;
}

const std::string kCardClaims = [] {
  const auto cards = [](int count) {
    return concat("{devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.example.com, count: ",
                  count, "}}]}}");
  };
  std::string text = concat("{kind: DeviceClass, metadata: {name: gpu.example.com}, spec: {}}\n---\n",
                            "{kind: ResourceClaim, metadata: {name: shared}, spec: ", cards(1), "}\n---\n");
  for (const auto& [name, count] : {std::pair("one", 1), {"two", 2}, {"four", 4}})
    text += concat("{kind: ResourceClaimTemplate, metadata: {name: ", name, "}, spec: {spec: ", cards(count),
                   "}}\n---\n");
  return text;
}();

std::string claiming(const std::string& claim_template) {
  return concat("resourceClaims: [{name: gpu, resourceClaimTemplateName: ", claim_template, "}]");
}

std::string pool_yaml(const PoolSketch& sketch) {
  return concat("{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: ", sketch.name,
                "}, spec: {disruption: {", sketch.disruption, "}, template: {metadata: {",
                sketch.node_metadata, "}, spec: {nodeClassRef: {name: default}, requirements: [",
                sketch.requirements, "]", then(sketch.node_spec), "}}", then(sketch.spec), "}}\n---\n");
}

std::string workload_yaml(const WorkloadSketch& sketch) {
  return concat("{apiVersion: apps/v1, kind: ", sketch.kind, ", metadata: {name: ", sketch.name, "}, spec: {",
                sketch.kind == "DaemonSet"
                    ? ""
                    : concat(sketch.kind == "Job" ? "parallelism: " : "replicas: ", sketch.replicas, ", "),
                "template: {metadata: {labels: {app: ", sketch.name, "}, annotations: {", sketch.annotations,
                "}}, spec: {containers: [{name: main, resources: {requests: {", sketch.requests, "}}}]",
                then(sketch.spec), "}}", then(sketch.outer_spec), "}}\n---\n");
}

std::string pod_yaml(const std::string& name, const std::string& requests, const std::string& spec) {
  return concat("{apiVersion: v1, kind: Pod, metadata: {name: ", name,
                "}, spec: {containers: [{name: main, resources: {requests: {", requests, "}}}]", then(spec),
                "}, status: {phase: Pending}}\n---\n");
}

const std::string kDiskClass =
    "{kind: StorageClass, metadata: {name: disk}, provisioner: example.com/disk, "
    "volumeBindingMode: WaitForFirstConsumer}\n---\n";
const std::string kDiskTemplate =
    "volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: disk}}]";

std::string host_port(int port) {
  return concat(
      "initContainers: [{name: proxy, restartPolicy: Always, ports: [{containerPort: 80, hostPort: ", port,
      "}]}]");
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
  workloads.labels_bound_pods = true;
  server.on_event = [this](const Event& event) {
    events.push_back(event);
    if (shows_logs())
      std::cout << format_duration(clock.now() - kStart) << " event " << event.object.name << ' '
                << event.reason << ": " << event.message << '\n';
  };
  if (shows_logs()) show_changes(*this);
  server.on_eviction = [this](const PodRecord& pod) {
    if (!pod.is_daemon()) evicted.push_back(pod.spec->owner_name);
  };
  faults.on_write = [this] { ++writes; };
  state().node_claims.on_change([this](const NodeClaimRecord* before, const NodeClaimRecord*) {
    claims_made += before == nullptr ? 1 : 0;
  });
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
  const auto runs = [](const PodPtr& pod) {
    return pod->phase == PodPhase::kRunning && pod->eviction.ready && !pod->meta.deleted;
  };
  return run_until([&] { return std::ranges::all_of(state().pods.all(), runs); }, most);
}

int Scene::waiting() const { return static_cast<int>(state().pods_on("").size()); }

int Scene::running() const {
  return static_cast<int>(std::ranges::count_if(state().pods.all(), [](const PodPtr& pod) {
    return pod->phase == PodPhase::kRunning && !pod->meta.deleted && !pod->is_daemon();
  }));
}

int Scene::ready(const std::string& owner) const {
  return static_cast<int>(std::ranges::count_if(state().pods.all(), [&](const PodPtr& pod) {
    return pod->spec->owner_name == owner && pod->eviction.ready && !pod->meta.deleted;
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
  if (!shows_logs()) return;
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
