#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/problem.hpp"

namespace nodesmith {

// What the labels of a node or of its instance type say of its GPUs, or of its other accelerators.
struct Gpu {
  std::string instance_type;
  std::string name;
  std::optional<std::int64_t> memory_mib;
  Labels labels;  // Those by which a pod can name it.

  [[nodiscard]] bool is_known() const { return memory_mib || !name.empty(); }
  [[nodiscard]] std::string describe() const;  // `l40s with 45776 MiB`.
};

// Whether the value of a label says which GPU a node has, or how large that is.
[[nodiscard]] bool tells_gpu(std::string_view key);
[[nodiscard]] bool is_gpu_memory_key(std::string_view key);

[[nodiscard]] bool has_gpu(const Resources& resources);
[[nodiscard]] bool is_gpu(const Device& device);
// Of a node or of a type.
[[nodiscard]] bool offers_gpu(const auto& host) {
  return has_gpu(host.allocatable) || (host.devices && std::ranges::any_of(host.devices->devices, is_gpu));
}
[[nodiscard]] bool uses_gpu(const PodShape& shape);
[[nodiscard]] bool uses_nvidia_gpu(const PodShape& shape);
// By a claim of its own, and not by an extended resource.
[[nodiscard]] bool claims_nvidia_gpu(const PodShape& shape);
// Whether it has GPUs only by claims, and each of their requests selects by memory or by model.
[[nodiscard]] bool claims_name_gpu(const PodShape& shape);
// From the node's own pool, or else from any. May be null.
[[nodiscard]] const InstanceType* type_of_node(const Problem& problem, const Node& node);
[[nodiscard]] Gpu gpu_of(const InstanceType& type);
[[nodiscard]] Gpu gpu_of(const Problem& problem, const Node& node);

// With the name and the memory that its driver reports, where those are known. That memory is what a model
// has to fit in, and the clouds' own figures lie on either side of it.
[[nodiscard]] Gpu as_driver_reports(Gpu gpu);

}  // namespace nodesmith
