#include "loader/edits/state_writer.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "document/json_text.hpp"
#include "loader/edits/edited_objects.hpp"
#include "loader/edits/json_edits.hpp"
#include "loader/edits/members.hpp"
#include "manifests/custom/custom_objects.hpp"
#include "manifests/objects/published_slices.hpp"
#include "model/applying.hpp"

namespace nodesmith {
namespace {

Json amounts_of(const Resources& resources) {
  Json amounts = Json::object();
  for (const auto& [name, amount] : resources) amounts[name] = format_amount(name, amount);
  return amounts;
}

Json node_object(const Node& node) {
  Json taints = Json::array();
  for (const auto& [key, value, effect] : node.taints)
    taints.push_back({{"key", key}, {"value", value}, {"effect", name_of(effect)}});
  return {
      {"apiVersion", "v1"},
      {"kind", "Node"},
      {"metadata", {{"name", node.name}, {"labels", Json::object_t(node.labels.begin(), node.labels.end())}}},
      {"spec", {{"taints", taints}}},
      {"status",
       {{"capacity", amounts_of(node.capacity)},
        {"allocatable", amounts_of(node.allocatable)},
        {"conditions", Json::array({{{"type", "Ready"}, {"status", "True"}}})}}}};
}

Json csi_node_object(const Node& node) {
  Json drivers = Json::array();
  for (const auto& [driver, count] : node.attach_limits)
    drivers.push_back({{"name", driver}, {"nodeID", node.name}, {"allocatable", {{"count", count}}}});
  return {{"apiVersion", "storage.k8s.io/v1"},
          {"kind", "CSINode"},
          {"metadata", {{"name", node.name}}},
          {"spec", {{"drivers", drivers}}}};
}

std::string with_annotation(Field metadata, std::string_view key, std::string_view value) {
  return with_entries(
      metadata,
      {{"annotations", with_entries(metadata["annotations"], {{std::string(key), json_string(value)}})}});
}

class StateWriter {
 public:
  StateWriter(const LoadedProblem& loaded, const Plan& plan, std::span<const NodeIndex> removed,
              const std::function<void(std::string_view)>& write)
      : problem_(loaded.problem), input_(loaded.loaded_objects.get()), plan_(plan), write_(write) {
    for (const NodeIndex node : removed) {
      removed_.insert(problem_.nodes[node].name);
      for (const DeviceAllocation& allocation : problem_.nodes[node].allocations)
        freed_claims_.insert({allocation.namespace_name, allocation.claim});
    }
    if (input_ != nullptr) note_pod_sets_and_counts();
    const std::vector<NodeIndex> nodes = destinations(problem_, plan);
    const std::size_t known = problem_.nodes.size();
    for (PodIndex pod = 0; pod < nodes.size(); ++pod) {
      if (nodes[pod] == kNone || problem_.pods[pod].buffer) continue;
      placed_[problem_.full_name(pod)] = {pod, nodes[pod] < known ? problem_.nodes[nodes[pod]].name
                                                                  : plan.new_nodes[nodes[pod] - known].name};
    }
  }

  void run(std::span<const Source> sources) && {
    write_(R"({"apiVersion":"v1","kind":"List","items":[)");
    for_each_edited(sources, input_, [this](Field root) { visit(root); });
    for (const auto& [json, names] : node_claims_) {
      if (std::ranges::none_of(names, [&](const std::string& name) { return removed_.contains(name); }))
        add(json);
    }
    for (const NewNode& planned : plan_.new_nodes) {
      const Node node = node_of(problem_, planned);
      add(dump(node_object(node)));
      if (!node.attach_limits.empty()) add(dump(csi_node_object(node)));
      // Where the input has no slices, every node is taken to have the devices of its type.
      if (has_slices_ && node.devices) {
        for (const PublishedSlice& slice : slices_for(node.name, "", *node.devices)) add(slice.json);
      }
    }
    for (const auto& [name, placed] : placed_) {
      if (!placed.written) add(replica_object(placed));
    }
    write_("\n]}\n");
  }

 private:
  struct Placed {
    PodIndex pod = kNone;
    std::string node;
    bool written = false;
  };

  void add(const std::string& json) { write_(concat(std::exchange(is_first_, false) ? "\n" : ",\n", json)); }

  void note_pod_sets_and_counts() {
    for (const WorkloadEntry& entry : input_->objects->workloads) {
      if (entry.first.kind.is_custom()) pod_sets_[Ownership::workload_of(entry)] = &entry;
    }
    for (const auto& [key, count] : current_counts(*input_))
      counts_[{key.kind, key.name}].push_back(concat(key.pod_set, key.pod_set.empty() ? "" : "=", count));
  }

  [[nodiscard]] JsonEntries with_current_count(Field root) const {
    const WorkloadKey key{WorkloadKind(group_of(root.text_at("apiVersion")), root.text_at("kind")),
                          name_in(root)};
    const std::vector<std::string>* counts = find_in(counts_, key);
    if (counts == nullptr) return {};
    if (!key.kind.is_custom()) return {{"spec", with_entries(root["spec"], {{"replicas", counts->front()}})}};
    return {{"metadata", with_annotation(root["metadata"], kReplicasAnnotation, join(*counts, ","))}};
  }

  // An edit may have given a node of a node group to a pool.
  void add_pool_labels(Field root, const std::string& name, JsonEntries& changes) const {
    const NodeObject* object = input_ != nullptr ? find_in(input_->objects->nodes, name) : nullptr;
    if (object == nullptr || root["metadata"]["labels"][label::kNodePool]) return;
    const Labels& labels = object->node.labels;
    if (!labels.contains(label::kNodePool)) return;
    changes.emplace_back(
        "metadata",
        with_entries(root["metadata"], {{"labels", dump(Json::object_t(labels.begin(), labels.end()))}}));
  }

  void visit(Field root) {
    JsonEntries changes = with_current_count(root);
    const std::string kind = text_at(root, "kind");
    const auto [namespace_name, name] = name_in(root);
    if ((kind == "Node" || kind == "CSINode") && removed_.contains(name)) {
      if (const std::string id = text_at(root["spec"], "providerID"); !id.empty()) removed_.insert(id);
      return;
    }
    if (kind == "Node") add_pool_labels(root, name, changes);
    if (kind == "ResourceSlice") {
      const std::string node = text_at(root["spec"], "nodeName");
      has_slices_ = has_slices_ || !node.empty();
      if (removed_.contains(node)) return;
    }
    if (kind == "ResourceClaim" && freed_claims_.contains({namespace_name, name}))
      changes.emplace_back("status", "");
    if (kind == "NodeClaim") {
      // Its Node may come later in the input.
      node_claims_.push_back(
          {with_entries(root, changes),
           {name, text_at(root["status"], "nodeName"), text_at(root["status"], "providerID")}});
      return;
    }
    if (kind == "Pod") {
      if (const auto placed = placed_.find(concat(namespace_name, '/', name)); placed != placed_.end()) {
        placed->second.written = true;
        changes.emplace_back("spec",
                             with_entries(root["spec"], {{"nodeName", json_string(placed->second.node)}}));
      } else if (removed_.contains(text_at(root["spec"], "nodeName"))) {
        return;
      }
    }
    if (workload_kind_named(kind) && text_at(root, "apiVersion").find('.') == std::string::npos &&
        root["spec"].is_map() && root["spec"]["template"].is_map())
      templates_.insert_or_assign({kind, namespace_name, name}, root["spec"]["template"].copy());
    add(with_entries(root, changes));
  }

  [[nodiscard]] std::optional<Document> template_of(Workload workload) const {
    if (const WorkloadEntry* const* set = find_in(pod_sets_, workload)) {
      const std::optional<WorkloadKey>& source = (*set)->second.template_source;
      if (!source) return parse_object((*set)->second.template_json);
      workload = {std::string(name_of(source->kind)), source->name.namespace_name, source->name.name};
    }
    const Document* pod = find_in(templates_, workload);
    return pod != nullptr ? std::optional(*pod) : std::nullopt;
  }

  // A pod that its workload's controller is yet to make.
  [[nodiscard]] std::string replica_object(const Placed& placed) const {
    const PodShape& shape = problem_.shape_of(placed.pod);
    const Workload* workload = shape.workload != kNone ? &problem_.workloads[shape.workload] : nullptr;
    const WorkloadEntry* const* set = workload != nullptr ? find_in(pod_sets_, *workload) : nullptr;
    const std::optional<Document> pod = workload != nullptr ? template_of(*workload) : std::nullopt;
    if (!pod)
      throw InputError({.object = "Pod " + problem_.full_name(placed.pod)},
                       "is no longer in the input, or has no name there, so the state cannot be written");
    Json owner{{"kind", workload->kind}, {"name", workload->name}, {"controller", true}};
    if (set != nullptr) {
      const WorkloadKey& key = (*set)->first;
      const Field object = input_->objects->custom_objects.at({key.kind, key.name}).document.root();
      owner.update({{"kind", name_of(key.kind)}, {"name", key.name.name}});
      // An item of a typed list has no apiVersion, but its group is in the kind as it was.
      owner[object["apiVersion"] ? "apiVersion" : "kind"] = object["apiVersion"].text_or(workload->kind);
    }
    const JsonEntries identity{{"name", json_string(problem_.pods[placed.pod].name)},
                               {"namespace", json_string(shape.namespace_name)},
                               {"ownerReferences", dump(Json::array({owner}))}};
    const Field written = pod->root()["metadata"];
    std::string metadata = set != nullptr ? metadata_with_ratio(written, *(*set)->second.pod, identity)
                                          : with_entries(written, identity);
    if (set != nullptr && (*set)->second.replicas_are_gangs)
      metadata = with_annotation(parse_object(metadata).value().root(), kGangAnnotation, shape.gang);
    const std::string spec = with_entries(pod->root()["spec"], {{"nodeName", json_string(placed.node)}});
    return concat(R"({"apiVersion":"v1","kind":"Pod","metadata":)", metadata, R"(,"spec":)", spec, '}');
  }

  const Problem& problem_;
  const LoadedObjects* input_;
  const Plan& plan_;
  const std::function<void(std::string_view)>& write_;
  std::set<std::string> removed_;  // Names and provider ids.
  std::map<std::string, Placed> placed_;
  std::map<Workload, Document> templates_;
  std::map<Workload, const WorkloadEntry*> pod_sets_;
  std::map<WorkloadKey, std::vector<std::string>> counts_;  // Of each object, as they are to be written.
  // The JSON of each, with the names and ids that may identify its node.
  std::vector<std::pair<std::string, std::vector<std::string>>> node_claims_;
  std::set<ObjectName> freed_claims_;
  bool has_slices_ = false;
  bool is_first_ = true;
};

}  // namespace

void write_state(std::span<const Source> sources, const LoadedProblem& loaded, const Plan& plan,
                 std::span<const NodeIndex> removed, const std::function<void(std::string_view)>& write) {
  StateWriter(loaded, plan, removed, write).run(sources);
}

std::string without_secrets(std::span<const Source> sources) {
  std::vector<std::string> objects;
  const auto keep = [&](Field root) { objects.push_back(to_json(root)); };
  for (const Source& source : sources) {
    if (source.text) for_each_edited({&source, 1}, nullptr, keep);
  }
  return concat('[', join(objects, ","), ']');
}

}  // namespace nodesmith
