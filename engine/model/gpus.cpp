#include "model/gpus.hpp"

#include <algorithm>
#include <array>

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

// Of its largest GPU, which is no partition if a whole one is listed. A node of a known type is compared with
// types, so its labels come first.
void note_devices(Gpu& gpu, const DeviceSet* set) {
  if (set == nullptr || gpu.is_known()) return;
  const auto card = std::ranges::max_element(set->devices, {}, [](const Device& device) {
    return std::pair(is_gpu(device), device.capacity.get(device.driver + "/memory").units());
  });
  if (card == set->devices.end() || !is_gpu(*card)) return;
  for (const char* key : {"/model", "/productName"}) {
    if (const DeviceAttribute* name = card->attributes.find(card->driver + key)) gpu.name = name->text;
  }
  if (const Quantity memory = card->capacity.get(card->driver + "/memory"); memory > Quantity())
    gpu.memory_mib = memory.units() >> 20;
}

bool any_request(const PodShape& shape, const auto& test) {
  return std::ranges::any_of(shape.claims, [&](const ResourceClaim& claim) {
    return claim.devices.extended_resource.empty() &&
           std::ranges::any_of(claim.devices.requests, [&](const DeviceAlternatives& each) {
             return std::ranges::any_of(each, test);
           });
  });
}

// A class of MIG partitions is left out, as their resources are.
bool asks_for_gpu(const DeviceRequest& request) {
  const auto names_gpus = [](const std::string& text) { return text.find("gpu") != std::string::npos; };
  return request.device_class != kMigClass &&
         (names_gpus(request.device_class) || std::ranges::any_of(request.selectors, names_gpus));
}

}  // namespace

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

bool is_gpu(const Device& device) { return device.driver.find("gpu") != std::string::npos; }

bool claims_nvidia_gpu(const PodShape& shape) {
  return any_request(shape, [](const DeviceRequest& request) {
    return std::ranges::any_of(request.selectors, [](const std::string& text) {
      return text.find(kNvidiaDriver) != std::string::npos;
    });
  });
}

bool claims_name_gpu(const PodShape& shape) {
  const auto tells = [](const std::string& text) {
    return std::ranges::any_of(std::array{"memory", "productName", "model", "profile"},
                               [&](const char* word) { return text.find(word) != std::string::npos; });
  };
  return !has_gpu(shape.requests) && !shape.claims.empty() &&
         !any_request(shape, [&](const DeviceRequest& request) {
           return asks_for_gpu(request) && std::ranges::none_of(request.selectors, tells);
         });
}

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
  note_devices(gpu, type.devices.get());
  return gpu;
}

std::string Gpu::describe() const {
  if (!is_known()) return "an unknown GPU";
  return concat(name.empty() ? "a GPU" : name, memory_mib ? concat(" with ", *memory_mib, " MiB") : "");
}

bool uses_gpu(const PodShape& shape) {
  return has_gpu(shape.requests) || shape.requests.contains(resource::kGpuShare) ||
         any_request(shape, asks_for_gpu);
}

bool uses_nvidia_gpu(const PodShape& shape) {
  return shape.requests.contains(resource::kGpu) || shape.requests.contains(resource::kGpuShare) ||
         claims_nvidia_gpu(shape);
}

Gpu gpu_of(const Problem& problem, const Node& node) {
  // The catalog comes first, since each source counts a GPU's memory in its own way.
  const InstanceType* type = type_of_node(problem, node);
  Gpu gpu = type != nullptr ? gpu_of(*type) : Gpu{.instance_type = node.labels.get(label::kInstanceType)};
  for (const auto& [key, value] : node.labels) note_label(gpu, key, value);
  note_devices(gpu, node.devices.get());
  return gpu;
}

Gpu as_driver_reports(Gpu gpu) {
  if (const NvidiaGpu* model = nvidia_gpu_in(gpu.instance_type)) {
    gpu.name = product_label(*model);
    gpu.memory_mib = model->memory_mib;
  }
  if (const std::string* product = gpu.labels.find(nvidia_label::kProduct)) gpu.name = *product;
  if (const auto memory = parse_integer(gpu.labels.get(nvidia_label::kMemory))) gpu.memory_mib = memory;
  return gpu;
}

}  // namespace nodesmith
