#include "disruption/gpus.hpp"

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.hpp"

namespace nodesmith::disruption {
namespace {

// A MIG slice is left out: the name of its resource states its memory.
bool is_gpu_resource(std::string_view name) {
  const std::string_view kind = name.substr(name.find('/') + 1);
  return name.find('/') != std::string_view::npos &&
         (kind.find("gpu") != std::string_view::npos || kind.starts_with("neuron") || kind == "gaudi");
}

bool has_gpu(const Resources& resources) {
  return std::ranges::any_of(
      resources, [](const auto& entry) { return entry.second > 0 && is_gpu_resource(entry.first); });
}

// As the providers and NVIDIA's feature discovery spell them.
bool is_memory_key(std::string_view key) {
  return key.ends_with("gpu-memory") || key.ends_with("gpu.memory");
}
bool is_name_key(std::string_view key) {
  return key.ends_with("gpu-name") || key.ends_with("gpu.product") || key.ends_with("accelerator-name");
}

// What is known already stays.
void note_label(Gpu& gpu, std::string_view key, const std::string& value) {
  if (is_memory_key(key)) {
    if (!gpu.memory_mib) gpu.memory_mib = parse_integer(value);
  } else if (is_name_key(key)) {
    if (gpu.name.empty()) gpu.name = value;
  } else if (key != label::kInstanceType && !key.ends_with("instance-family")) {
    return;
  }
  if (!gpu.labels.contains(key)) gpu.labels[key] = value;
}

Gpu gpu_of_type(const InstanceType& type) {
  Gpu gpu{.instance_type = type.name};
  for (const auto& [key, values] : type.labels) {
    if (values.is_finite() && values.listed().size() == 1) note_label(gpu, key, values.listed()[0]);
  }
  return gpu;
}

// From the node's own pool, or else from any.
const InstanceType* type_of(const Problem& problem, const Node& node) {
  const std::string name = node.labels.get(label::kInstanceType);
  for (const bool own : {true, false}) {
    for (const NodePool& pool : problem.pools) {
      if ((pool.name == node.pool) != own) continue;
      const auto type = std::ranges::find(pool.catalog->types, name, &InstanceType::name);
      if (type != pool.catalog->types.end()) return &*type;
    }
  }
  return nullptr;
}

// A list of GPUs, types or families names those in it, and a least memory names those that have it.
bool names(const Requirements& term, const Gpu& gpu) {
  return std::ranges::any_of(gpu.labels, [&](const auto& entry) {
    const ValueSet* values = term.find(entry.first);
    return values != nullptr && (values->is_finite() || values->least()) && values->allows(entry.second);
  });
}

bool may_move(const PodShape& shape, const Gpu& from, const Gpu& to) {
  if (!from.is_known() || (!from.instance_type.empty() && from.instance_type == to.instance_type))
    return true;
  if (from.memory_mib ? to.memory_mib >= from.memory_mib : to.name == from.name) return true;
  return names(shape.node_selector, to) ||
         std::ranges::any_of(shape.required_terms,
                             [&](const Requirements& term) { return names(term, to); }) ||
         std::ranges::any_of(shape.preferred_terms,
                             [&](const auto& weighted) { return names(weighted.term, to); });
}

}  // namespace

std::string Gpu::describe() const {
  if (!is_known()) return "an unknown GPU";
  return concat(name.empty() ? "a GPU" : name, memory_mib ? concat(" with ", *memory_mib, " MiB") : "");
}

bool uses_gpu(const PodShape& shape) {
  return has_gpu(shape.requests) || shape.requests.contains(resource::kGpuShare);
}

Gpu gpu_of(const Problem& problem, const Node& node) {
  // The catalog comes first, since each source counts a GPU's memory in its own way.
  const InstanceType* type = type_of(problem, node);
  Gpu gpu =
      type != nullptr ? gpu_of_type(*type) : Gpu{.instance_type = node.labels.get(label::kInstanceType)};
  for (const auto& [key, value] : node.labels) note_label(gpu, key, value);
  return gpu;
}

NodeTerms gpu_destinations(const Problem& problem, const PodShape& shape, const Gpu& from) {
  std::set<std::string> types;
  if (!from.instance_type.empty()) types.insert(from.instance_type);
  std::set<const Catalog*> seen;
  for (const NodePool& pool : problem.pools) {
    if (!seen.insert(pool.catalog.get()).second) continue;
    for (const InstanceType& type : pool.catalog->types) {
      if (has_gpu(type.capacity) && may_move(shape, from, gpu_of_type(type))) types.insert(type.name);
    }
  }
  std::vector<std::string> others;
  for (const Node& node : problem.nodes) {
    if (has_gpu(node.allocatable) && !types.contains(node.labels.get(label::kInstanceType)) &&
        may_move(shape, from, gpu_of(problem, node)))
      others.push_back(node.name);
  }
  NodeTerms terms{
      Requirements{{std::string(label::kInstanceType), Operator::kIn, {types.begin(), types.end()}}}};
  if (!others.empty())
    terms.push_back(Requirements{{std::string(label::kNodeName), Operator::kIn, std::move(others)}});
  return terms;
}

std::string gpu_blocker(const Problem& problem, const PodShape& shape, const Node& from, const Node& to) {
  if (!uses_gpu(shape)) return "";
  const Gpu now = gpu_of(problem, from);
  const Gpu next = gpu_of(problem, to);
  if (may_move(shape, now, next)) return "";
  return concat("it runs on ", now.describe(), ", and its rules do not name ", next.describe());
}

}  // namespace nodesmith::disruption
