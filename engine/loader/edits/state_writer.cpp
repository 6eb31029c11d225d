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
#include "manifests/objects/inventory.hpp"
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

class StateWriter {
 public:
  StateWriter(const LoadedProblem& loaded, const Plan& plan, std::span<const NodeIndex> removed,
              const std::function<void(std::string_view)>& write)
      : problem_(loaded.problem), input_(loaded.loaded_objects.get()), plan_(plan), write_(write) {
    for (const NodeIndex node : removed) removed_.insert(problem_.nodes[node].name);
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

  void visit(Field root) {
    JsonEntries changes;
    const std::string kind = text_at(root, "kind");
    const auto [namespace_name, name] = name_in(root);
    if ((kind == "Node" || kind == "CSINode") && removed_.contains(name)) {
      if (const std::string id = text_at(root["spec"], "providerID"); !id.empty()) removed_.insert(id);
      return;
    }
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
    if (workload_kind_named(kind) && root["spec"].is_map() && root["spec"]["template"].is_map())
      templates_.insert_or_assign({kind, namespace_name, name}, root["spec"]["template"].copy());
    add(with_entries(root, changes));
  }

  // A pod that its workload's controller is yet to make.
  [[nodiscard]] std::string replica_object(const Placed& placed) const {
    const PodShape& shape = problem_.shape_of(placed.pod);
    const Workload* workload = shape.workload != kNone ? &problem_.workloads[shape.workload] : nullptr;
    const Document* pod = workload != nullptr ? find_in(templates_, *workload) : nullptr;
    if (pod == nullptr)
      throw InputError({.object = "Pod " + problem_.full_name(placed.pod)},
                       "is no longer in the input, or has no name there, so the state cannot be written");
    const Json owner{{"kind", workload->kind}, {"name", workload->name}, {"controller", true}};
    const std::string metadata =
        with_entries(pod->root()["metadata"], {{"name", json_string(problem_.pods[placed.pod].name)},
                                               {"namespace", json_string(shape.namespace_name)},
                                               {"ownerReferences", dump(Json::array({owner}))}});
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
  // The JSON of each, with the names and ids that may identify its node.
  std::vector<std::pair<std::string, std::vector<std::string>>> node_claims_;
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
