#include "loader/edits/subjects.hpp"

#include <map>
#include <set>
#include <stdexcept>
#include <utility>

#include "document/json_text.hpp"
#include "loader/edits/edited_objects.hpp"
#include "manifests/assembly/ownership.hpp"

namespace nodesmith {
namespace {

// The titles of the objects of some subjects.
class SubjectIndex {
 public:
  SubjectIndex(std::span<const Workload> subjects, const LoadedProblem& loaded) {
    for (std::size_t at = 0; at < subjects.size(); ++at) positions_.emplace(subjects[at], at);
    const Inventory& objects = *loaded.loaded_objects->objects;
    add_workloads(objects);
    add_nodes(loaded.problem);
    for (const Workload& subject : subjects) {
      if (subject.kind == "Pod" || subject.kind == "PodDisruptionBudget")
        add(subject, subject.kind, {subject.namespace_name, subject.name});
    }
  }

  // The positions of the subjects that an object belongs to, or null.
  [[nodiscard]] const std::set<std::size_t>* find(const std::string& title) const {
    return find_in(subjects_, title);
  }

 private:
  void add(const Workload& subject, std::string_view kind, const ObjectName& name) {
    if (const std::size_t* position = find_in(positions_, subject))
      subjects_[title_of(kind, name)].insert(*position);
  }

  void add_workloads(const Inventory& objects) {
    const Ownership ownership(objects);
    for (const WorkloadEntry& entry : objects.workloads) {
      const bool is_history = entry.second.replicas == 0 && ownership.manager_of(entry) != nullptr;
      if (!is_history) add(Ownership::workload_of(entry), name_of(entry.first.kind), entry.first.name);
    }
    for (const auto& [name, pod] : objects.pods) {
      if (const auto workload = ownership.membership_of(pod).workload) add(*workload, "Pod", name);
    }
  }

  // A NodeClaim stands for a node that has not registered.
  void add_nodes(const Problem& problem) {
    for (const Node& node : problem.nodes) {
      for (const Workload& subject : {Workload{"Node", "", node.name}, Workload{"NodePool", "", node.pool}}) {
        for (const std::string_view kind : {"Node", "NodeClaim"}) add(subject, kind, {"", node.name});
      }
    }
  }

  std::map<Workload, std::size_t> positions_;
  std::map<std::string, std::set<std::size_t>> subjects_;  // By title.
};

}  // namespace

std::vector<std::vector<std::string>> manifests_of(std::span<const Workload> subjects,
                                                   std::span<const Source> sources,
                                                   const LoadedProblem& loaded) {
  if (!loaded.loaded_objects) throw std::invalid_argument("the problem was not loaded to be edited");
  const SubjectIndex index(subjects, loaded);
  std::vector<std::vector<std::string>> manifests(subjects.size());
  for_each_edited(sources, loaded.loaded_objects.get(), [&](Field root) {
    const std::string kind = text_at(root, "kind");
    ObjectName name = name_in(root);
    if (kind == "Node" || kind == "NodeClaim") name.namespace_name.clear();
    if (const auto* positions = index.find(title_of(kind, name))) {
      for (const std::size_t position : *positions) manifests[position].push_back(to_json(root));
    }
  });
  return manifests;
}

}  // namespace nodesmith
