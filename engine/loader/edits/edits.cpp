#include "loader/edits/edits.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <stdexcept>
#include <unordered_map>
#include <utility>

#include "loader/edits/edited_objects.hpp"
#include "loader/edits/members.hpp"
#include "loader/loaded_objects.hpp"
#include "manifests/assembly/rollout.hpp"
#include "manifests/objects/collector.hpp"
#include "manifests/objects/ratio.hpp"

namespace nodesmith {
namespace {

const LoadedObjects& input_of(const LoadedProblem& loaded) {
  if (!loaded.loaded_objects) throw std::invalid_argument("the problem was not loaded to be edited");
  return *loaded.loaded_objects;
}

LoadedProblem with_edit(const LoadedProblem& loaded, const auto& change) {
  LoadedObjects input = input_of(loaded);
  input.edits.any = true;
  change(input);
  return rebuild(std::move(input));
}

std::shared_ptr<Inventory> copy_of(const Inventory& inventory) {
  auto copy = std::make_shared<Inventory>(inventory);
  std::unordered_map<const PodTemplate*, const PodTemplate*> copies(inventory.templates.size());
  auto own = copy->templates.begin();
  for (const auto& [hash, pod] : inventory.templates) copies.emplace(&pod, &(own++)->second);
  for_each_template_use(*copy, [&](const PodTemplate*& pod) { pod = copies.at(pod); });
  return copy;
}

// Admission looks at every template, used or not.
LoadedProblem with_edited_objects(const LoadedProblem& loaded, const auto& change) {
  return with_edit(loaded, [&](LoadedObjects& input) {
    std::shared_ptr<Inventory> objects = copy_of(*input.objects);
    change(input, *objects);
    drop_unused_templates(*objects);
    input.objects = std::move(objects);
  });
}

void read_into(LoadedObjects& input, Inventory& objects, std::span<const Source> sources) {
  Notices notices;
  Collector collector(objects, notices);
  std::set<std::string> titles;
  parse_objects(sources, [&](Document& document, const ObjectContext& context) {
    document.object.clear();
    collector.add(document, context);
    if (document.object.empty()) return;
    titles.insert(document.object);
    if (std::string json = shareable_json(document.root(), context); !json.empty())
      input.edits.given[document.object] = std::move(json);
  });
  collector.finish();
  std::erase_if(input.notices, [&](const Notice& notice) { return titles.contains(notice.location.object); });
  std::ranges::copy(notices.list(), std::back_inserter(input.notices));
  std::erase_if(input.edits.rescaled, [&](const WorkloadKey& key) {
    return titles.contains(title_of(name_of(key.kind), key.name));
  });
  for (const auto& [kind, count] : collector.skipped()) input.skipped[kind] += count;
  for (auto& [name, pool] : std::exchange(objects.pools, {})) input.pools[name] = std::move(pool);
}

bool decides_on(const PodShape& shape, const std::string& key) {
  const auto names_key = [&](const Requirements& term) { return term.find(key) != nullptr; };
  return names_key(shape.node_selector) || std::ranges::any_of(shape.required_terms, names_key) ||
         (shape.ratio && shape.ratio->key != key);
}

void set_ratio(const LoadedObjects& input, Inventory& objects, const std::optional<RatioSpread>& ratio,
               const std::optional<Workload>& only) {
  std::unordered_map<const PodTemplate*, const PodTemplate*> changed;
  const auto set = [&](const PodTemplate*& pod) {
    if (!only && ratio && decides_on(pod->shape, ratio->key)) return;
    const PodTemplate*& with_ratio = changed[pod];
    if (with_ratio == nullptr) {
      PodTemplate copy = *pod;
      copy.shape.ratio = ratio;
      with_ratio = objects.keep(std::move(copy));
    }
    pod = with_ratio;
  };
  if (only) {
    const WorkloadMembers members = members_by_workload(objects, input).at(*only);
    for (const WorkloadEntry* entry : members.controllers) set(objects.workloads.at(entry->first).pod);
    for (const MemberPod& member : members.pods) set(objects.pods.at(member.entry->first).pod);
    return;
  }
  for (auto& [key, workload] : objects.workloads) {
    if (!traits_of(key.kind).per_node && !workload.per_node) set(workload.pod);
  }
  for (auto& [name, pod] : objects.pods) {
    if (!goes_with_node(pod)) set(pod.pod);
  }
}

// `lost` has their names, and gets their other names and their provider ids.
void remove_nodes(Inventory& objects, std::set<std::string> lost) {
  for (const auto& [name, node] : objects.nodes) {
    if (lost.contains(name) && !node.provider_id.empty()) lost.insert(node.provider_id);
  }
  for (const auto& [name, claim] : objects.node_claims) {
    if (!lost.contains(name) && !lost.contains(claim.node_name) && !lost.contains(claim.provider_id))
      continue;
    lost.insert(name);
    if (!claim.node_name.empty()) lost.insert(claim.node_name);
  }
  const auto is_lost = [&](const auto& entry) { return lost.contains(entry.first); };
  std::erase_if(objects.nodes, is_lost);
  std::erase_if(objects.node_claims, is_lost);
  std::erase_if(objects.attach_limits, is_lost);
  std::erase_if(objects.pods, [&](const auto& entry) {
    return lost.contains(entry.second.node) && (entry.second.terminating || goes_with_node(entry.second));
  });
  for (auto& [name, pod] : objects.pods) {
    if (lost.contains(pod.node)) pod.node.clear();
  }
}

std::vector<Source> sources_of(std::span<const GroupPool> pools) {
  std::vector<Source> sources;
  for (const GroupPool& pool : pools) {
    for (const std::string& json : pool.manifests) sources.push_back(Source::of_text("<node groups>", json));
  }
  return sources;
}

}  // namespace

Replicas replicas_of(const LoadedProblem& loaded) {
  Replicas replicas;
  for (const auto& [workload, members] : members_by_workload(*input_of(loaded).objects, input_of(loaded)))
    replicas[workload] = members.replicas;
  return replicas;
}

LoadedProblem with_replicas(const LoadedProblem& loaded, const Replicas& replicas) {
  const auto members = members_by_workload(*input_of(loaded).objects, input_of(loaded));
  return with_edited_objects(loaded, [&](LoadedObjects& input, Inventory& objects) {
    for (const auto& [workload, count] : replicas)
      scale(workload, members.at(workload), count, objects, input.edits);
  });
}

LoadedProblem with_ratio(const LoadedProblem& loaded, const std::string& annotation,
                         const std::optional<Workload>& workload) {
  std::optional<RatioSpread> ratio;
  try {
    if (!annotation.empty()) ratio = parse_ratio(annotation);
  } catch (const std::invalid_argument& error) {
    throw InputError({.field = std::string(kRatioAnnotation)}, error.what());
  }
  return with_edited_objects(
      loaded, [&](LoadedObjects& input, Inventory& objects) { set_ratio(input, objects, ratio, workload); });
}

LoadedProblem with_objects(const LoadedProblem& loaded, std::span<const Source> sources) {
  return with_edited_objects(loaded, [&](LoadedObjects& input, Inventory& objects) {
    read_into(input, objects, sources);
    adopt_nodes(input.adopted_nodes, objects);
  });
}

LoadedProblem with_pools(const LoadedProblem& loaded, std::span<const Source> pools,
                         std::span<const std::string> removed) {
  return with_edit(loaded, [&](LoadedObjects& input) {
    Inventory others;
    read_into(input, others, pools);
    for (const std::string& name : removed) {
      input.pools.erase(name);
      std::erase_if(input.notices,
                    [&](const Notice& notice) { return notice.location.object == "NodePool " + name; });
    }
  });
}

LoadedProblem without_zone(const LoadedProblem& loaded, const std::string& zone,
                           std::span<const Source> pools) {
  return with_edited_objects(loaded, [&](LoadedObjects& input, Inventory& objects) {
    read_into(input, objects, pools);
    std::set<std::string> lost;
    for (const Node& node : loaded.problem.nodes) {
      if (node.labels.get(label::kZone) == zone) lost.insert(node.name);
    }
    remove_nodes(objects, std::move(lost));
  });
}

LoadedProblem with_group_pools(const LoadedProblem& loaded, std::span<const GroupPool> pools) {
  return with_edited_objects(loaded, [&](LoadedObjects& input, Inventory& objects) {
    read_into(input, objects, sources_of(pools));
    for (const GroupPool& pool : pools) input.adopted_nodes.insert(pool.nodes.begin(), pool.nodes.end());
    adopt_nodes(input.adopted_nodes, objects);
  });
}

std::optional<LoadedProblem> with_use_counted(const LoadedProblem& loaded) {
  if (!loaded.loaded_objects || loaded.loaded_objects->objects->pod_metrics.empty()) return std::nullopt;
  return with_edit(loaded, [](LoadedObjects& input) { input.counts_use = true; });
}

LoadedProblem with_groups_replaced(const LoadedProblem& loaded, std::span<const GroupPool> pools) {
  return with_edited_objects(loaded, [&](LoadedObjects& input, Inventory& objects) {
    read_into(input, objects, sources_of(pools));
    std::set<std::string> lost;
    for (const GroupPool& pool : pools) {
      for (const auto& [name, labels] : pool.nodes) lost.insert(name);
    }
    remove_nodes(objects, std::move(lost));
  });
}

LoadedProblem rolled_out(const LoadedProblem& loaded) {
  return with_edited_objects(loaded, [](LoadedObjects& input, Inventory& objects) {
    input.rolls_out = true;
    roll_out(objects);
  });
}

LoadedProblem with_prices(const LoadedProblem& loaded, PriceEdit change) {
  return with_edit(loaded, [&](LoadedObjects& input) { input.price_edits.push_back(std::move(change)); });
}

}  // namespace nodesmith
