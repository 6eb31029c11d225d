#include "catalog/ec2/capacity.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "catalog/building.hpp"

namespace nodesmith::aws {
namespace {

constexpr Amount kArmContiguousMemoryMib = 64;
constexpr Amount kWindowsPods = 110;

// Each interface keeps one address for itself, and two pods use the host's network.
Amount pods_with_addresses(const TypeFacts& type, const NodeClass& node_class, int reserved_interfaces) {
  const auto without_addresses =
      std::ranges::count_if(node_class.network_interfaces,
                            [](const NetworkInterface& nic) { return nic.efa_only && nic.card == 0; });
  const Amount usable = type.network.default_card_interfaces - without_addresses - reserved_interfaces;
  return usable > 0 ? usable * (type.network.ipv4_per_interface - 1) + 2 : 0;
}

Amount pods_of(const TypeFacts& type, const NodeClass& node_class) {
  const Kubelet& kubelet = node_class.kubelet;
  Amount pods = is_windows(node_class.family)
                    ? kWindowsPods
                    : pods_with_addresses(type, node_class, node_class.overheads.reserved_interfaces);
  if (kubelet.max_pods) pods = *kubelet.max_pods;
  if (kubelet.pods_per_core == 0 || node_class.family == AmiFamily::kBottlerocket) return pods;
  return std::min(pods, Amount{kubelet.pods_per_core} * type.vcpus);
}

Amount memory_of(const TypeFacts& type, const NodeClass& node_class) {
  if (const Amount* discovered = node_class.discovered_memory.find(type.name)) return *discovered;
  const Amount mib = type.memory_mib - (type.arch == "arm64" ? kArmContiguousMemoryMib : 0);
  return (mib -
          static_cast<Amount>(std::ceil(static_cast<double>(mib) * node_class.overheads.memory_share))) *
         kMebibyte;
}

Amount data_volume_bytes(const NodeClass& node_class) {
  return node_class.data_volume_bytes.value_or((is_windows(node_class.family) ? 50 : 20) * kGibibyte);
}

Amount storage_of(const TypeFacts& type, const NodeClass& node_class) {
  if (node_class.raid0 && type.instance_store_gb > 0) return type.instance_store_gb * kGigabyte;
  return data_volume_bytes(node_class);
}

Amount efa_of(const TypeFacts& type, const NodeClass& node_class) {
  if (node_class.network_interfaces.empty()) return type.network.efa_interfaces;
  return std::ranges::count_if(node_class.network_interfaces, &NetworkInterface::efa_only);
}

std::string_view gpu_resource(std::string_view manufacturer) {
  if (manufacturer == "nvidia") return resource::kGpu;
  if (manufacturer == "amd") return "amd.com/gpu";
  return manufacturer == "habana" ? "habana.ai/gaudi" : "";
}

Resources kube_reserved(const TypeFacts& type, const NodeClass& node_class, const Resources& capacity) {
  // Amazon Linux works its reservation out from the network limits, even where maxPods is set.
  const bool follows_max_pods =
      node_class.family == AmiFamily::kBottlerocket || is_windows(node_class.family);
  const Amount pods =
      follows_max_pods ? capacity.get(resource::kPods) : pods_with_addresses(type, node_class, 0);
  Resources reserved;
  reserved[resource::kCpu] = reserved_millicores(type.vcpus);
  reserved[resource::kEphemeralStorage] = kGibibyte;
  reserved[resource::kMemory] = (255 + 11 * pods) * kMebibyte;
  for (const auto& [name, amount] : node_class.kubelet.kube_reserved) reserved[name] = amount;
  return reserved;
}

Amount bytes_of(Threshold threshold, Amount capacity) {
  if (threshold.percent == 100) return 0;  // The kubelet's way to turn a threshold off.
  return threshold.bytes +
         static_cast<Amount>(std::ceil(static_cast<double>(capacity) * threshold.percent / 100));
}

}  // namespace

Resources capacity_of(const TypeFacts& type, const NodeClass& node_class) {
  Resources capacity;
  capacity[resource::kCpu] = Amount{type.vcpus} * 1000;
  capacity[resource::kEphemeralStorage] = storage_of(type, node_class);
  capacity[resource::kMemory] = memory_of(type, node_class);
  capacity[resource::kPods] = pods_of(type, node_class);

  const auto add_devices = [&capacity](std::string_view name, Amount count) {
    if (!name.empty() && count > 0) capacity[name] = count;
  };
  // The device plugin advertises a fraction of a GPU as one.
  if (type.gpus) add_devices(gpu_resource(type.gpus->manufacturer), std::max(type.gpus->count, 1));
  add_devices("aws.amazon.com/neuron", type.neuron_devices);
  add_devices("aws.amazon.com/neuroncore", type.neuron_cores);
  add_devices(kEfaResource, efa_of(type, node_class));
  add_devices("vpc.amazonaws.com/pod-eni", type.network.pod_interfaces);
  if (is_windows(node_class.family)) {
    add_devices("vpc.amazonaws.com/PrivateIPv4Address", type.network.ipv4_per_interface - 1);
  }
  return capacity;
}

Resources allocatable_of(const TypeFacts& type, const NodeClass& node_class, const Resources& capacity) {
  const Kubelet& kubelet = node_class.kubelet;
  Resources overhead = kube_reserved(type, node_class, capacity);
  add_to(overhead, kubelet.system_reserved);
  overhead[resource::kMemory] +=
      bytes_of(kubelet.memory_threshold.value_or(Threshold{.bytes = 100 * kMebibyte}),
               capacity.get(resource::kMemory));
  overhead[resource::kEphemeralStorage] +=
      bytes_of(kubelet.storage_threshold.value_or(Threshold{.percent = 10}),
               capacity.get(resource::kEphemeralStorage));
  Resources allocatable = capacity;
  for (const auto& [name, amount] : overhead) {
    if (capacity.contains(name)) allocatable[name] -= amount;
  }
  return allocatable;
}

std::vector<Amount> volumes_of(const NodeClass& node_class) {
  if (!node_class.volumes.empty()) return node_class.volumes;
  if (node_class.family == AmiFamily::kBottlerocket) return {4 * kGibibyte, data_volume_bytes(node_class)};
  return {data_volume_bytes(node_class)};
}

}  // namespace nodesmith::aws
