#include "loader/gpu_labels.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "catalog/building.hpp"
#include "model/nvidia_gpus.hpp"

namespace nodesmith {
namespace {

using LabelKeys = std::set<std::string_view>;

constexpr std::array kDiscoveryKeys{
    nvidia_label::kCount,  nvidia_label::kMemory,       nvidia_label::kPresent,     nvidia_label::kProduct,
    nvidia_label::kFamily, nvidia_label::kComputeMajor, nvidia_label::kComputeMinor};

LabelKeys selected_discovery_keys(const Problem& problem) {
  LabelKeys keys;
  const auto note = [&](const Requirements& term) {
    for (const std::string_view key : kDiscoveryKeys) {
      if (term.find(key) != nullptr) keys.insert(key);
    }
  };
  const auto note_all = [&](const PodShape& shape) {
    note(shape.node_selector);
    std::ranges::for_each(shape.required_terms, note);
    for (const auto& preferred : shape.preferred_terms) note(preferred.term);
  };
  std::ranges::for_each(problem.shapes, note_all);
  std::ranges::for_each(problem.daemons, note_all, &Daemon::shape);
  return keys;
}

// Empty if its nodes get no such label, or none that is known.
std::string discovered_value(const InstanceType& type, std::string_view key) {
  const Amount cards = type.capacity.get(resource::kGpu);
  if (cards == 0) return "";
  if (key == nvidia_label::kCount) return concat(cards);
  if (key == nvidia_label::kPresent) return "true";
  const NvidiaGpu* gpu = nvidia_gpu_in(type.name);
  if (gpu == nullptr) return "";
  if (key == nvidia_label::kFamily) {
    std::string family = lower_case(gpu->architecture.name);
    std::ranges::replace(family, ' ', '-');
    return family;
  }
  if (key == nvidia_label::kComputeMajor || key == nvidia_label::kComputeMinor)
    return std::string(
        split(gpu->architecture.compute_capability, '.')[key == nvidia_label::kComputeMajor ? 0 : 1]);
  return key == nvidia_label::kProduct ? product_label(*gpu) : concat(gpu->memory_mib);
}

std::shared_ptr<const Catalog> with_discovered_labels(Catalog catalog, const LabelKeys& keys) {
  for (InstanceType& type : catalog.types) {
    for (const std::string_view key : keys) {
      if (type.labels.find(key) == nullptr) set_label(type.labels, key, discovered_value(type, key));
    }
  }
  return std::make_shared<const Catalog>(std::move(catalog));
}

bool runs_without_discovery(const Problem& problem, const NodePool& pool) {
  bool has_gpu_node = false;
  for (const Node& node : problem.nodes) {
    if (node.pool != pool.name || !node.initialized || node.capacity.get(resource::kGpu) == 0) continue;
    if (std::ranges::any_of(kDiscoveryKeys, [&](auto key) { return node.labels.contains(key); }))
      return false;
    has_gpu_node = true;
  }
  return has_gpu_node;
}

}  // namespace

void add_feature_discovery_labels(Problem& problem, Notices& notices) {
  const LabelKeys selected = selected_discovery_keys(problem);
  if (selected.empty()) return;
  const auto has_cards = [](const InstanceType& type) { return type.capacity.get(resource::kGpu) > 0; };
  std::map<std::pair<std::shared_ptr<const Catalog>, LabelKeys>, std::shared_ptr<const Catalog>> labelled;
  LabelKeys added;
  for (NodePool& pool : problem.pools) {
    LabelKeys keys = selected;
    std::erase_if(keys, [&](std::string_view key) { return pool.requirements.find(key) != nullptr; });
    if (keys.empty() || std::ranges::none_of(pool.catalog->types, has_cards)) continue;
    if (runs_without_discovery(problem, pool)) {
      notices.assume("GPU labels", {.object = "NodePool " + pool.name},
                     "its GPU nodes have no labels of NVIDIA's feature discovery, so new ones get none");
      continue;
    }
    std::shared_ptr<const Catalog>& catalog = labelled[{pool.catalog, keys}];
    if (!catalog) catalog = with_discovered_labels(*pool.catalog, keys);
    pool.catalog = catalog;
    added.merge(keys);
  }
  if (added.empty()) return;
  notices.assume("GPU labels", {},
                 concat("NVIDIA's feature discovery is taken to give new GPU nodes ",
                        join(std::vector<std::string>(added.begin(), added.end()), ", "),
                        "; a provisioner launches for such a label only if the NodePool sets it"));
}

}  // namespace nodesmith
