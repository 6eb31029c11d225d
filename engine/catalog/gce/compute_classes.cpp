#include "catalog/gce/compute_classes.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "base/text.hpp"
#include "catalog/building.hpp"
#include "catalog/gce/catalog.hpp"
#include "catalog/gce/source.hpp"
#include "manifests/values.hpp"

namespace nodesmith::gce {
namespace {

constexpr std::string_view kClassLabel = "cloud.google.com/compute-class";
constexpr int kHighestWeight = 100;

Requirement any_of_these(std::string_view key, std::vector<std::string> values) {
  return {std::string(key), Operator::kIn, std::move(values)};
}

// The values of a key that a pod asks for.
std::set<std::string> selected_values(const PodShape& shape, std::string_view key) {
  std::set<std::string> values;
  const auto add = [&](const Requirements& wanted) {
    if (const ValueSet* set = wanted.find(key); set != nullptr && set->is_finite())
      values.insert(set->listed().begin(), set->listed().end());
  };
  add(shape.node_selector);
  std::ranges::for_each(shape.required_terms, add);
  return values;
}

PoolTemplate pool_of_class(const std::string& name, int position, SourceLocation location) {
  const SourceFacts& gke = gke_source().facts;
  PoolTemplate pool{.name = concat(lower_case(name), "-priority-", position + 1),
                    .node_class = {std::string(gke.group), std::string(gke.kind), name},
                    .labels = {{std::string(kClassLabel), name}},
                    .weight = std::max(1, kHighestWeight - position),
                    .location = std::move(location)};
  // The class named `default` serves the pods that select none.
  if (name != "default") pool.taints.push_back({std::string(kClassLabel), name});
  return pool;
}

bool is_arm(std::string_view family_or_type) {
  return std::ranges::any_of(machine_types(), [&](const MachineType& type) {
    return type.arch == "arm64" && (type.family() == family_or_type || type.name == family_or_type);
  });
}

void read_node_settings(Field settings, PoolTemplate& pool, Notices& notices) {
  for (const auto& [key, value] : read_labels(settings["nodeLabels"])) pool.labels[key] = value;
  for (Taint& taint : read_taints(settings["taints"], notices)) {
    if (std::ranges::count(pool.taints, taint.key, &Taint::key) == 0) pool.taints.push_back(std::move(taint));
  }
}

void read_machines(Field rule, PoolTemplate& pool) {
  std::vector<Requirement>& wanted = pool.requirements;
  const std::string type = rule["machineType"].string_or("");
  const std::string family = rule["machineFamily"].string_or("");
  const Field gpu = rule["gpu"];
  if (!type.empty()) wanted.push_back(any_of_these(label::kInstanceType, {type}));
  if (!family.empty()) wanted.push_back(any_of_these(kMachineFamilyLabel, {family}));
  if (type.empty() && family.empty() && !gpu) wanted.push_back(any_of_these(kMachineFamilyLabel, {"e2"}));
  if (const int cores = rule["minCores"].int_or(0, 0); cores > 0)
    wanted.push_back({std::string(kCpuLabel), Operator::kGt, {concat(cores - 1)}});
  if (const std::int64_t memory = rule["minMemoryGb"].int_or(0, 0); memory > 0)
    wanted.push_back({std::string(kMemoryLabel), Operator::kGt, {concat((memory * 1024) - 1)}});
  if (gpu["type"]) wanted.push_back(any_of_these(kAcceleratorLabel, {gpu["type"].string()}));
  if (gpu["count"]) wanted.push_back(any_of_these(kAcceleratorCountLabel, {concat(gpu["count"].integer(1))}));
  if (gpu && std::ranges::count(pool.taints, resource::kGpu, &Taint::key) == 0)
    pool.taints.push_back(gpu_taint());
  if (is_arm(type.empty() ? family : type)) pool.taints.push_back({std::string(label::kArch), "arm64"});
}

void add_pools_of(const ProviderObject& object, std::vector<PoolTemplate>& pools, Notices& notices) {
  const Field spec = object.document.root()["spec"];
  int position = 0;
  const auto add = [&](Field rule) -> PoolTemplate& {
    PoolTemplate& pool = pools.emplace_back(pool_of_class(object.name, position++, rule.location()));
    read_node_settings(spec["nodePoolConfig"], pool, notices);
    const bool is_spot = rule["spot"].boolean_or(false);
    pool.requirements.push_back(any_of_these(
        label::kCapacityType, {std::string(is_spot ? capacity_type::kSpot : capacity_type::kOnDemand)}));
    const Field zones = (rule["location"] ? rule : spec["priorityDefaults"])["location"]["zones"];
    if (!zones.items().empty()) pool.requirements.push_back(any_of_these(label::kZone, read_strings(zones)));
    return pool;
  };
  for (const Field rule : spec["priorities"].items()) {
    rule.warn_of_typos(std::to_array<std::string_view>(
                           {"machineFamily", "machineType", "minCores", "minMemoryGb", "spot", "gpu"}),
                       notices);
    if (rule["nodepools"] || rule["tpu"] || rule["podFamily"]) {
      notices.warn(
          "priorities that are left out", rule.location(),
          "a priority of named node pools, TPUs or Autopilot's pod families launches nothing in a plan");
      continue;
    }
    PoolTemplate& pool = add(rule);
    read_node_settings(rule, pool, notices);
    read_machines(rule, pool);
  }
  const Field fallback = spec["whenUnsatisfiable"];
  if (fallback && fallback.one_of({"DoNotScaleUp", "ScaleUpAnyway"}) == 1)
    add(spec).requirements.push_back(any_of_these(kMachineFamilyLabel, {"e2"}));
  if (const Field creates = spec["nodePoolAutoCreation"]["enabled"]; !creates.boolean_or(false)) {
    notices.warn("ComputeClasses that create no node pools", creates.location(),
                 "is not true, so GKE launches the planned nodes only if such node pools exist");
  }
}

// Those of Autopilot, which bills pods and not nodes.
void add_built_in_pools(const std::string& name, std::vector<PoolTemplate>& pools, Notices& notices) {
  const std::map<std::string, std::vector<Requirement>> built_in{
      {"Balanced", {any_of_these(kMachineFamilyLabel, {"n2", "n2d"})}},
      {"Scale-Out", {any_of_these(kMachineFamilyLabel, {"t2a", "t2d"})}},
      {"Performance", {}},
      {"Accelerator", {{std::string(kAcceleratorLabel), Operator::kExists, {}}}}};
  const auto requirements = built_in.find(name);
  if (requirements == built_in.end()) return;
  const SourceLocation location{.object = concat(kComputeClassKind, ' ', name)};
  // A pod gets Arm and spot only by asking, so those are pools of lower weight.
  int position = 0;
  for (const std::string_view capacity : {capacity_type::kOnDemand, capacity_type::kSpot}) {
    for (const std::string_view arch : {"amd64", "arm64"}) {
      if (arch == "arm64" && name != "Scale-Out" && name != "Performance") continue;
      PoolTemplate& pool = pools.emplace_back(pool_of_class(name, position++, location));
      pool.requirements = requirements->second;
      pool.requirements.push_back(any_of_these(label::kCapacityType, {std::string(capacity)}));
      pool.requirements.push_back(any_of_these(label::kArch, {std::string(arch)}));
    }
  }
  notices.warn("built-in ComputeClasses", location,
               "is priced by its nodes, though Autopilot may bill its pods");
}

}  // namespace

Taint gpu_taint() { return {std::string(resource::kGpu), "present"}; }

std::vector<PoolTemplate> compute_class_pools(const Manifests& manifests, Notices& notices) {
  std::set<std::string> missing;
  for (const PodShape& shape : manifests.problem.shapes) missing.merge(selected_values(shape, kClassLabel));
  std::vector<PoolTemplate> pools;
  for (const ProviderObject& object : manifests.node_classes) {
    if (object.kind != kComputeClassKind) continue;
    add_pools_of(object, pools, notices);
    missing.erase(object.name);
  }
  for (const std::string& name : missing) add_built_in_pools(name, pools, notices);
  return pools;
}

bool is_of_compute_class(const Node& node, const NodePool& pool) {
  return pool.node_class.kind == kComputeClassKind && node.labels.get(kClassLabel) == pool.node_class.name;
}

void add_gke_tolerations(Problem& problem) {
  const auto is_gce_pool = [](const NodePool& pool) {
    return pool.node_class.kind == kComputeClassKind || pool.node_class.kind == karpenter_source().facts.kind;
  };
  const auto is_gke_node = [](const Node& node) {
    return node.labels.contains("cloud.google.com/gke-nodepool");
  };
  if (std::ranges::none_of(problem.pools, is_gce_pool) && std::ranges::none_of(problem.nodes, is_gke_node))
    return;
  for (ShapeIndex at = 0; at < problem.shapes.size(); ++at) {
    if (problem.shapes[at].requests.contains(resource::kGpu) &&
        !tolerates(problem.shapes[at].tolerations, gpu_taint())) {
      problem.shapes.edit(at).tolerations.push_back(
          {std::string(resource::kGpu), Toleration::Match::kExists, "", TaintEffect::kNoSchedule});
    }
    for (const std::string_view key : {kClassLabel, label::kArch}) {
      for (const std::string& value : selected_values(problem.shapes[at], key)) {
        if (key == label::kArch && value != "arm64") continue;
        problem.shapes.edit(at).tolerations.push_back(
            {std::string(key), Toleration::Match::kEqual, value, TaintEffect::kNoSchedule});
      }
    }
  }
}

}  // namespace nodesmith::gce
