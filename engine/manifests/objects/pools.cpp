#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "document/limits.hpp"
#include "document/scalars.hpp"
#include "manifests/objects/disruption.hpp"
#include "manifests/objects/kinds.hpp"
#include "manifests/values.hpp"

namespace nodesmith {
namespace {

constexpr std::size_t kMostEntries = 100;

void check_not_restricted(Field field, std::string_view key) {
  const std::size_t slash = key.find('/');
  const std::string_view domain = slash == std::string_view::npos ? "" : key.substr(0, slash);
  const bool reserved = domain == "karpenter.sh" || domain.ends_with(".karpenter.sh");
  if (key == label::kHostname || (reserved && key != label::kCapacityType)) {
    field.fail(concat("a NodePool may not set ", key, suggestion(key, std::array{label::kCapacityType})));
  }
}

void check_capacity_types(Field values, int least, Notices& notices) {
  int known = 0;
  std::string hint;
  for (const Field value : values.items()) {
    if (std::ranges::find(kCapacityTypes, value.text_or("")) != kCapacityTypes.end()) {
      ++known;
    } else {
      hint = suggestion(value.text_or(""), kCapacityTypes);
      notices.warn("unknown capacity types", value.location(),
                   concat(in_quotes(value.text_or("")), " is no capacity type", hint));
    }
  }
  if (known < least) values.fail(concat("needs at least ", least, " of on-demand, spot and reserved", hint));
}

void read_pool_requirements(Field list, NodePool& pool, Notices& notices) {
  if (!list)
    notices.warn("missing fields", list.location(), "is missing, which Kubernetes refuses; read as []");
  if (list.items().size() > kMostEntries) list.fail(concat("may have at most ", kMostEntries, " entries"));
  for (const Field expression : list.items()) {
    const Requirement requirement = read_requirement(expression, LabelDialect::kKarpenter, notices);
    check_not_restricted(expression["key"], requirement.key);
    const int least = expression["minValues"].int_or(0, 1, 50);
    if (requirement.op == Operator::kIn) {
      if (least > std::ssize(requirement.values))
        expression["minValues"].fail("is more than the number of values");
      if (requirement.key == label::kCapacityType)
        check_capacity_types(expression["values"], std::max(least, 1), notices);
    }
    if (least > pool.min_values.get(requirement.key)) pool.min_values[requirement.key] = least;
    pool.requirements.add(requirement);
  }
}

void read_pool_labels(Field metadata, NodePool& pool, Notices& notices) {
  metadata.check_keys({"labels", "annotations"}, notices);
  const Field labels = metadata["labels"];
  if (labels.entries().size() > kMostEntries)
    labels.fail(concat("may have at most ", kMostEntries, " entries"));
  pool.requirements.add(read_node_selector(labels));
  for (const Field entry : labels.entries()) check_not_restricted(entry, entry.key());
  pool.requirements.add(Requirements::equal_to({{std::string(label::kNodePool), pool.name},
                                                {std::string(label::kRegistered), "true"},
                                                {std::string(label::kInitialized), "true"}}));
}

void read_pool_taints(Field spec, NodePool& pool, Notices& notices) {
  pool.taints = read_taints(spec["taints"], notices);
  pool.startup_taints = read_taints(spec["startupTaints"], notices);
  std::set<std::pair<std::string_view, std::string_view>> seen;
  for (const Field list : {spec["taints"], spec["startupTaints"]}) {
    for (const Field taint : list.items()) {
      if (!seen.emplace(taint["key"].text(), taint["effect"].text()).second) {
        taint.fail("repeats the key and effect of another taint or startup taint");
      }
    }
  }
}

// v1beta1 has `apiVersion` where v1 has `group`.
NodeClassRef read_class_ref(Field reference, Notices& notices) {
  reference.check_keys({"group", "kind", "name", "apiVersion"}, notices);
  const std::string version = reference["apiVersion"].string_or("");
  NodeClassRef read{reference["group"].string_or(version.substr(0, version.find('/'))),
                    reference["kind"].string_or(""), reference ? reference["name"].string() : ""};
  if (const std::size_t slash = read.group.find('/'); slash != std::string::npos) {
    read.group.resize(slash);
    notices.warn("wrong API versions", reference["group"].location(),
                 "has a version, which Kubernetes refuses; read as " + read.group);
  }
  return read;
}

Resources read_limits(Field limits, Notices& notices) {
  constexpr std::array kUsual{resource::kCpu, resource::kMemory, resource::kNodes, resource::kPods,
                              resource::kEphemeralStorage};
  Resources read = read_resources(limits, notices);
  for (const Field entry : limits.entries()) {
    const std::string_view name = entry.key();
    if (name.find('/') == std::string_view::npos && !name.starts_with(resource::kHugepagesPrefix) &&
        std::ranges::find(kUsual, name) == kUsual.end()) {
      notices.warn("unknown fields", entry.location(),
                   "is not a usual resource, so it may limit nothing" + suggestion(name, kUsual));
    }
  }
  return read;
}

void read_static_size(Field spec, NodePool& pool) {
  const Field replicas = spec["replicas"];
  if (!replicas) return;
  if (replicas.integer(0) > limit::kStaticNodes) {
    replicas.fail(
        concat(replicas.integer(), " is past the limit of ", limit::kStaticNodes, " nodes in a static pool"));
  }
  pool.replicas = replicas.int_or(0);
  if (spec["weight"]) spec["weight"].fail("a pool with replicas has no weight");
  for (const Field entry : spec["limits"].entries()) {
    if (entry.key() != resource::kNodes) entry.fail("a pool with replicas may limit only nodes");
  }
}

ProviderObject provider_object(const Object& object) {
  return {std::string(object.group), std::string(object.kind), object.name.name, object.root.copy()};
}

}  // namespace

NodePool read_pool_spec(Field spec, std::string name, Notices& notices) {
  spec.check_keys({"template", "limits", "weight", "replicas", "disruption"}, notices);
  spec["template"].required().check_keys({"metadata", "spec"}, notices);
  const Field node = spec["template"]["spec"].required();
  node.check_keys({"requirements", "nodeClassRef", "taints", "startupTaints", "expireAfter",
                   "terminationGracePeriod", "kubelet", "resources"},
                  notices);
  NodePool pool{.name = std::move(name),
                .weight = spec["weight"].int_or(0, 1, 100),
                .limits = read_limits(spec["limits"], notices),
                .node_class = read_class_ref(node["nodeClassRef"], notices)};
  read_pool_requirements(node["requirements"], pool, notices);
  read_pool_labels(spec["template"]["metadata"], pool, notices);
  read_pool_taints(node, pool, notices);
  read_static_size(spec, pool);
  pool.disruption = read_disruption_policy(spec["disruption"], notices);
  for (const auto& [key, values] : pool.requirements) {
    if (!values.is_empty()) continue;
    notices.warn("pools that launch nothing", node["requirements"].location(),
                 concat("no value of ", key, " is left, so the pool launches nothing"));
  }
  return pool;
}

void read_pool(const Object& object, Inventory& inventory, Notices& notices) {
  NodePool pool = read_pool_spec(object.spec().required(), object.name.name, notices);
  if (object.is_deleting()) {
    notices.warn("pools that launch nothing", object.root.location(),
                 "is being deleted, so it launches nothing");
  }
  inventory.pools[object.name.name] = {std::move(pool), object.root.copy(), object.is_deleting()};
}

void read_node_class(const Object& object, Inventory& inventory, Notices& /*notices*/) {
  inventory.node_classes[concat(object.kind, ' ', object.name.name, ' ', object.group)] =
      provider_object(object);
}

void read_node_overlay(const Object& object, Inventory& inventory, Notices& /*notices*/) {
  inventory.node_overlays[object.name.name] = provider_object(object);
}

}  // namespace nodesmith
