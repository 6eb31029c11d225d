#include "model/gpus.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "model/nvidia_gpus.hpp"

namespace nodesmith {
namespace {

// A MIG slice is left out: the name of its resource states its memory.
bool is_gpu_resource(std::string_view name) {
  const std::string_view kind = name.substr(name.find('/') + 1);
  return name.find('/') != std::string_view::npos &&
         (kind.find("gpu") != std::string_view::npos || kind.starts_with("neuron") || kind == "gaudi");
}

// As the providers and NVIDIA's feature discovery spell it.
bool is_name_key(std::string_view key) {
  return key.ends_with("gpu-name") || key.ends_with("gpu.product") || key.ends_with("accelerator-name") ||
         key.ends_with("gke-accelerator");
}

// What is known already stays.
void note_label(Gpu& gpu, std::string_view key, const std::string& value) {
  if (!tells_gpu(key)) return;
  if (is_gpu_memory_key(key) && !gpu.memory_mib) gpu.memory_mib = parse_integer(value);
  if (is_name_key(key) && gpu.name.empty()) gpu.name = value;
  if (!gpu.labels.contains(key)) gpu.labels[key] = value;
}

// From the node's own pool, or else from any.
const InstanceType* type_of_node(const Problem& problem, const Node& node) {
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

}  // namespace

bool is_gpu_memory_key(std::string_view key) {
  return key.ends_with("gpu-memory") || key.ends_with("gpu.memory");
}

bool tells_gpu(std::string_view key) {
  return is_gpu_memory_key(key) || is_name_key(key) || key == label::kInstanceType ||
         key.ends_with("instance-family") || key.ends_with("/sku-name");
}

bool has_gpu(const Resources& resources) {
  return std::ranges::any_of(
      resources, [](const auto& entry) { return entry.second > 0 && is_gpu_resource(entry.first); });
}

Gpu gpu_of(const InstanceType& type) {
  Gpu gpu{.instance_type = type.name};
  for (const auto& [key, values] : type.labels) {
    if (values.is_finite() && values.listed().size() == 1) note_label(gpu, key, values.listed()[0]);
  }
  return gpu;
}

std::string Gpu::describe() const {
  if (!is_known()) return "an unknown GPU";
  return concat(name.empty() ? "a GPU" : name, memory_mib ? concat(" with ", *memory_mib, " MiB") : "");
}

bool uses_gpu(const PodShape& shape) {
  return has_gpu(shape.requests) || shape.requests.contains(resource::kGpuShare);
}

bool uses_nvidia_gpu(const PodShape& shape) {
  return shape.requests.contains(resource::kGpu) || shape.requests.contains(resource::kGpuShare);
}

Gpu gpu_of(const Problem& problem, const Node& node) {
  // The catalog comes first, since each source counts a GPU's memory in its own way.
  const InstanceType* type = type_of_node(problem, node);
  Gpu gpu = type != nullptr ? gpu_of(*type) : Gpu{.instance_type = node.labels.get(label::kInstanceType)};
  for (const auto& [key, value] : node.labels) note_label(gpu, key, value);
  return gpu;
}

Gpu as_driver_reports(Gpu gpu) {
  if (const NvidiaGpu* model = nvidia_gpu_in(gpu.instance_type)) {
    gpu.name = model->product;
    gpu.memory_mib = model->memory_mib;
  }
  if (const std::string* product = gpu.labels.find(nvidia_label::kProduct)) gpu.name = *product;
  if (const auto memory = parse_integer(gpu.labels.get(nvidia_label::kMemory))) gpu.memory_mib = memory;
  return gpu;
}

}  // namespace nodesmith
