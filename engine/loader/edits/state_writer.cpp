#include "loader/edits/state_writer.hpp"

#include <algorithm>
#include <map>
#include <optional>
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

using kube::json_string;
using kube::text_at;

std::string amounts_of(const Resources& resources) {
  JsonEntries entries;
  for (const auto& [name, amount] : resources)
    entries.emplace_back(name, json_string(format_amount(name, amount)));
  return object_of(entries);
}

std::string node_object(const Node& node) {
  JsonEntries labels;
  for (const auto& [key, value] : node.labels) labels.emplace_back(key, json_string(value));
  std::vector<std::string> taints;
  taints.reserve(node.taints.size());
  for (const Taint& taint : node.taints)
    taints.push_back(object_of({{"key", json_string(taint.key)},
                                {"value", json_string(taint.value)},
                                {"effect", json_string(name_of(taint.effect))}}));
  return object_of(
      {{"apiVersion", R"("v1")"},
       {"kind", R"("Node")"},
       {"metadata", object_of({{"name", json_string(node.name)}, {"labels", object_of(labels)}})},
       {"spec", object_of({{"taints", list_of(taints)}})},
       {"status", object_of({{"capacity", amounts_of(node.capacity)},
                             {"allocatable", amounts_of(node.allocatable)},
                             {"conditions", R"([{"type":"Ready","status":"True"}])"}})}});
}

std::string attach_limits_object(const Node& node) {
  std::vector<std::string> drivers;
  for (const auto& [driver, count] : node.attach_limits) {
    drivers.push_back(object_of({{"name", json_string(driver)},
                                 {"nodeID", json_string(node.name)},
                                 {"allocatable", object_of({{"count", std::to_string(count)}})}}));
  }
  return object_of({{"apiVersion", R"("storage.k8s.io/v1")"},
                    {"kind", R"("CSINode")"},
                    {"metadata", object_of({{"name", json_string(node.name)}})},
                    {"spec", object_of({{"drivers", list_of(drivers)}})}});
}

class StateWriter {
 public:
  StateWriter(const LoadedProblem& loaded, const Plan& plan, std::span<const NodeIndex> removed,
              const std::function<void(std::string_view)>& write)
      : problem_(loaded.problem), input_(loaded.loaded_objects.get()), plan_(plan), write_(write) {
    const Problem& problem = problem_;
    for (const NodeIndex node : removed) removed_.insert(problem.nodes[node].name);
    const std::vector<NodeIndex> nodes = destinations(problem, plan);
    const std::size_t known = problem.nodes.size();
    for (PodIndex pod = 0; pod < nodes.size(); ++pod) {
      if (nodes[pod] == kNone || problem.pods[pod].buffer) continue;
      placed_[problem.full_name(pod)] = {
          pod, nodes[pod] < known ? problem.nodes[nodes[pod]].name : plan.new_nodes[nodes[pod] - known].name};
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
      add(node_object(node));
      if (!node.attach_limits.empty()) add(attach_limits_object(node));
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
    const std::string name = text_at(root["metadata"], "name");
    std::string namespace_name = text_at(root["metadata"], "namespace");
    if (namespace_name.empty()) namespace_name = "default";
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
    const std::string owner = object_of({{"kind", json_string(workload->kind)},
                                         {"name", json_string(workload->name)},
                                         {"controller", "true"}});
    return object_of({{"apiVersion", R"("v1")"},
                      {"kind", R"("Pod")"},
                      {"metadata", with_entries(pod->root()["metadata"],
                                                {{"name", json_string(problem_.pods[placed.pod].name)},
                                                 {"namespace", json_string(shape.namespace_name)},
                                                 {"ownerReferences", list_of({owner})}})},
                      {"spec", with_entries(pod->root()["spec"], {{"nodeName", json_string(placed.node)}})}});
  }

  const Problem& problem_;
  const LoadedObjects* input_;
  const Plan& plan_;
  const std::function<void(std::string_view)>& write_;
  std::set<std::string> removed_;  // Names and provider ids.
  std::map<std::string, Placed> placed_;
  std::map<Workload, Document> templates_;
  std::vector<std::pair<std::string, std::vector<std::string>>>
      node_claims_;  // Each with what may identify its node.
  bool is_first_ = true;
};

}  // namespace

void write_state(std::span<const Source> sources, const LoadedProblem& loaded, const Plan& plan,
                 std::span<const NodeIndex> removed, const std::function<void(std::string_view)>& write) {
  StateWriter(loaded, plan, removed, write).run(sources);
}

std::string without_secrets(std::span<const Source> sources) {
  std::vector<std::string> objects;
  const auto keep = [&](Field root) { objects.push_back(kube::to_json(root)); };
  for (const Source& source : sources) {
    if (source.text) for_each_edited({&source, 1}, nullptr, keep);
  }
  return list_of(objects);
}

}  // namespace nodesmith
