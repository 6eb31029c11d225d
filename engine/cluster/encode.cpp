#include "cluster/encode.hpp"

#include <nlohmann/json.hpp>
#include <utility>

#include "base/text.hpp"

namespace nodesmith::kube {
namespace {

using Json = nlohmann::json;

std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

// Kubernetes leaves out what is empty.
void put(Json& object, const char* key, Json value) {
  const bool empty = value.is_string() ? value.get_ref<const std::string&>().empty() : value.empty();
  if (!empty) object[key] = std::move(value);
}

Json json_of(const Labels& labels) {
  Json map = Json::object();
  for (const auto& [key, value] : labels) map[key] = value;
  return map;
}

Json json_of(const Resources& resources) {
  Json map = Json::object();
  for (const auto& [name, amount] : resources) map[name] = format_amount(name, amount);
  return map;
}

Json json_of(const Taint& taint) {
  Json item{{"key", taint.key}, {"effect", name_of(taint.effect)}};
  put(item, "value", taint.value);
  return item;
}

Json json_of(const NodeTaint& taint) {
  Json item = json_of(static_cast<const Taint&>(taint));
  put(item, "timeAdded", taint.time_added);
  return item;
}

Json json_of(const OwnerReference& owner) {
  Json item{
      {"apiVersion", owner.api_version}, {"kind", owner.kind}, {"name", owner.name}, {"uid", owner.uid}};
  if (owner.controller) item["controller"] = true;
  if (owner.blocks_deletion) item["blockOwnerDeletion"] = true;
  return item;
}

Json json_of(const Condition& condition) {
  Json item{{"type", condition.type},
            {"status", name_of(condition.status)},
            {"reason", condition.reason.empty() ? condition.type : condition.reason},
            {"message", condition.message},
            {"lastTransitionTime", format_time(condition.since)}};
  if (condition.generation != 0) item["observedGeneration"] = condition.generation;
  return item;
}

Json json_of(const NodeClaimRequirement& requirement) {
  Json item{{"key", requirement.expression.key}, {"operator", name_of(requirement.expression.op)}};
  put(item, "values", requirement.expression.values);
  if (requirement.min_values > 0) item["minValues"] = requirement.min_values;
  return item;
}

template <typename Item>
Json json_of(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(json_of(item));
  return list;
}

// The CRDs take no unit below the second.
std::string in_whole_seconds(Duration span) {
  return format_duration(std::chrono::ceil<std::chrono::seconds>(span));
}

Json json_of(const MachineSpec& machine) {
  const NodeClassRef& ref = machine.node_class;
  Json spec{{"nodeClassRef", {{"group", ref.group}, {"kind", ref.kind}, {"name", ref.name}}},
            {"requirements", json_of(machine.requirements)},
            {"expireAfter", machine.expire_after ? in_whole_seconds(*machine.expire_after) : "Never"}};
  put(spec, "taints", json_of(machine.taints));
  put(spec, "startupTaints", json_of(machine.startup_taints));
  if (machine.termination_grace)
    spec["terminationGracePeriod"] = in_whole_seconds(*machine.termination_grace);
  if (!machine.requests.empty()) spec["resources"]["requests"] = json_of(machine.requests);
  return spec;
}

// What a client may set.
Json json_of(const Meta& meta) {
  Json metadata = Json::object();
  put(metadata, "labels", json_of(meta.labels));
  put(metadata, "annotations", json_of(meta.annotations));
  put(metadata, "finalizers", meta.finalizers);
  put(metadata, "ownerReferences", json_of(meta.owners));
  return metadata;
}

Json json_of(const NodeClaimStatus& status) {
  Json json = Json::object();
  put(json, "providerID", status.provider_id);
  put(json, "imageID", status.image_id);
  put(json, "nodeName", status.node_name);
  put(json, "capacity", json_of(status.capacity));
  put(json, "allocatable", json_of(status.allocatable));
  put(json, "conditions", json_of(status.conditions.list));
  if (status.last_pod_event) json["lastPodEventTime"] = format_time(*status.last_pod_event);
  return json;
}

Json json_of(const PoolStatus& status) {
  Json json{{"nodes", status.nodes}, {"nodeClassObservedGeneration", status.node_class_generation}};
  put(json, "resources", json_of(status.resources));
  put(json, "conditions", json_of(status.conditions.list));
  return json;
}

// A map is emptied key by key, since it may hold keys that the record lacks.
Json difference(const Json& before, const Json& after) {  // NOLINT(misc-no-recursion)
  Json changes = Json::object();
  for (const auto& [key, was] : before.items()) {
    if (!after.contains(key)) changes[key] = was.is_object() ? difference(was, Json::object()) : Json();
  }
  for (const auto& [key, now] : after.items()) {
    const auto was = before.find(key);
    if (was != before.end() && *was == now) continue;
    changes[key] = was != before.end() && now.is_object() ? difference(*was, now) : now;
  }
  return changes;
}

std::string conditional(const Meta& before, Json changes) {
  changes["metadata"]["resourceVersion"] = std::to_string(before.version);
  return dump(changes);
}

Json new_object(Kind kind, const Meta& meta) {
  const ApiResource& resource = resource_of(kind);
  Json object{{"apiVersion", resource.api_version}, {"kind", resource.kind}, {"metadata", json_of(meta)}};
  object["metadata"]["name"] = meta.name;
  return object;
}

Json delete_options(const ObjectRef& object) {
  Json options{{"apiVersion", "v1"}, {"kind", "DeleteOptions"}};
  if (!object.uid.empty()) options["preconditions"]["uid"] = object.uid;
  return options;
}

Json identity_of(const ObjectRef& object) {
  Json identity{{"name", object.name}};
  put(identity, "namespace", object.namespace_name);
  put(identity, "uid", object.uid);
  return identity;
}

}  // namespace

std::string encode(const NodeClaimRecord& claim) {
  Json object = new_object(Kind::kNodeClaim, claim.meta);
  object["spec"] = json_of(*claim.spec);
  return dump(object);
}

std::string encode(const NodeRecord& node) {
  Json object = new_object(Kind::kNode, node.meta);
  Json& spec = object["spec"] = Json::object();
  put(spec, "providerID", node.provider_id);
  put(spec, "taints", json_of(node.taints));
  if (node.cordoned) spec["unschedulable"] = true;
  object["status"] = {
      {"phase", "Pending"}, {"capacity", json_of(node.capacity)}, {"allocatable", json_of(node.allocatable)}};
  return dump(object);
}

std::string namespace_for(const Event& event) {
  return event.object.namespace_name.empty() ? "default" : event.object.namespace_name;
}

std::string encode(const Event& event, const ApiResource& subject, Time now, unsigned serial) {
  constexpr std::size_t kLongestStem = 220;
  std::string stem = event.object.name.substr(0, kLongestStem);
  stem.erase(stem.find_last_not_of(".-") + 1);
  Json involved = identity_of(event.object);
  involved.update({{"apiVersion", subject.api_version}, {"kind", subject.kind}});
  return dump({{"apiVersion", "v1"},
               {"kind", "Event"},
               {"metadata",
                {{"name", concat(stem, '.', now.time_since_epoch().count(), '-', serial)},
                 {"namespace", namespace_for(event)}}},
               {"involvedObject", std::move(involved)},
               {"reason", event.reason},
               {"message", event.message},
               {"type", event.warning ? "Warning" : "Normal"},
               {"source", {{"component", "karpenter"}}},
               {"reportingComponent", "karpenter"},
               {"firstTimestamp", format_time(now)},
               {"lastTimestamp", format_time(now)},
               {"count", 1}});
}

std::string patch(const Meta& before, const Meta& after) {
  return conditional(before, {{"metadata", difference(json_of(before), json_of(after))}});
}

std::string patch(const NodeRecord& before, const NodeRecord& after) {
  Json changes{{"metadata", difference(json_of(before.meta), json_of(after.meta))}};
  if (before.taints != after.taints) changes["spec"]["taints"] = json_of(after.taints);
  return conditional(before.meta, std::move(changes));
}

std::string patch(const NodeClaimRecord& before, const NodeClaimStatus& after) {
  return conditional(before.meta, {{"status", difference(json_of(before.status), json_of(after))}});
}

std::string patch(const PoolRecord& before, const PoolStatus& after) {
  return conditional(before.meta, {{"status", difference(json_of(before.status), json_of(after))}});
}

std::string patch(const CustomRecord& before, const Conditions& after, const std::string& fields) {
  Json status = fields.empty() ? Json::object() : Json::parse(fields);
  if (before.conditions != after) status["conditions"] = json_of(after.list);
  return conditional(before.meta, {{"status", std::move(status)}});
}

std::string deletion(const ObjectRef& object, std::optional<std::int64_t> grace_seconds) {
  Json options = delete_options(object);
  if (grace_seconds) options["gracePeriodSeconds"] = *grace_seconds;
  return dump(options);
}

std::string binding(const ObjectRef& pod, const std::string& node) {
  return dump({{"apiVersion", "v1"},
               {"kind", "Binding"},
               {"metadata", identity_of(pod)},
               {"target", {{"apiVersion", "v1"}, {"kind", "Node"}, {"name", node}}}});
}

std::string eviction(const ObjectRef& pod) {
  return dump({{"apiVersion", "policy/v1"},
               {"kind", "Eviction"},
               {"metadata", {{"name", pod.name}, {"namespace", pod.namespace_name}}},
               {"deleteOptions", delete_options(pod)}});
}

}  // namespace nodesmith::kube
