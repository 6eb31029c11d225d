#include "model/nvidia_gpus.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "model/special_types.hpp"

namespace nodesmith {
namespace {

struct GpuSeries {
  std::string_view prefix;  // These two are of the types' names.
  std::string_view suffix;
  NvidiaGpu gpu;
};

// The names are those of NVIDIA/go-nvlib, and the capabilities those of developer.nvidia.com/cuda-gpus.
constexpr NvidiaArchitecture kVolta{"Volta", "7.0.0"};
constexpr NvidiaArchitecture kTuring{"Turing", "7.5.0"};
constexpr NvidiaArchitecture kAmpere{"Ampere", "8.0.0"};
constexpr NvidiaArchitecture kSmallAmpere{"Ampere", "8.6.0"};
constexpr NvidiaArchitecture kAda{"Ada Lovelace", "8.9.0"};
constexpr NvidiaArchitecture kHopper{"Hopper", "9.0.0"};

// As in the node labels and the output of nvidia-smi that users of these cards have published. The memory
// can differ by some percent with the driver and its ECC setting.
constexpr NvidiaGpu kL4{"NVIDIA L4", 23034, kAda};
constexpr NvidiaGpu kV100{"Tesla V100-SXM2-32GB", 32768, kVolta};
constexpr NvidiaGpu kSmallA100{"NVIDIA A100-SXM4-40GB", 40960, kAmpere};
constexpr NvidiaGpu kLargeA100{"NVIDIA A100-SXM4-80GB", 81920, kAmpere};
constexpr NvidiaGpu kH100{"NVIDIA H100 80GB HBM3", 81559, kHopper};
constexpr NvidiaGpu kH200{"NVIDIA H200", 143771, kHopper};
constexpr NvidiaGpu kRtxPro6000{
    "NVIDIA RTX PRO 6000 Blackwell Server Edition", 97887, {"Blackwell", "12.0.0"}};

// The first that matches counts.
constexpr auto kGpuSeries = std::to_array<GpuSeries>({
    {"g4dn.", "", {"Tesla T4", 15360, kTuring}},
    {"g5.", "", {"NVIDIA A10G", 23028, kSmallAmpere}},
    {"g5g.", "", {"NVIDIA T4G", 15360, kTuring}},
    {"g6.", "", kL4},
    {"gr6.", "", kL4},
    {"g6e.", "", {"NVIDIA L40S", 46068, kAda}},
    {"g7e.", "", kRtxPro6000},
    {"p3dn.", "", kV100},
    {"p4d.", "", kSmallA100},
    {"p4de.", "", kLargeA100},
    {"p5.", "", kH100},
    {"p5e.", "", kH200},
    {"p5en.", "", kH200},
    {"p6-b200.", "", {"NVIDIA B200", 183359, {"Blackwell", "10.0.0"}}},
    {"p6-b300.", "", {"NVIDIA B300 SXM6 AC", 275040, {"Blackwell", "10.3.0"}}},

    {"Standard_NC", "_T4_v3", {"Tesla T4", 16384, kTuring}},
    {"Standard_NC", "s_v3", {"Tesla V100-PCIE-16GB", 16384, kVolta}},
    {"Standard_NC", "_A100_v4", {"NVIDIA A100 80GB PCIe", 81920, kAmpere}},
    {"Standard_NC", "_H100_v5", {"NVIDIA H100 NVL", 95830, kHopper}},
    {"Standard_ND40rs_v2", "", kV100},
    {"Standard_ND96asr_v4", "", kSmallA100},
    {"Standard_ND", "_A100_v4", kLargeA100},
    {"Standard_ND", "_H100_v5", kH100},
    {"Standard_ND", "_H200_v5", kH200},
    {"Standard_NV", "_A10_v5", {"NVIDIA A10-24Q", 24512, kSmallAmpere}},

    {"a2-ultragpu-", "", kLargeA100},
    {"a2-", "", kSmallA100},
    {"a3-highgpu-", "", kH100},
    {"a3-megagpu-", "", kH100},
    {"g2-", "", kL4},
    {"g4-", "", kRtxPro6000},
});

}  // namespace

const NvidiaGpu* nvidia_gpu_in(std::string_view instance_type) {
  if (std::ranges::count(kFractionalGpuTypes, instance_type) > 0) return nullptr;
  const auto* series = std::ranges::find_if(kGpuSeries, [&](const GpuSeries& each) {
    return instance_type.starts_with(each.prefix) && instance_type.ends_with(each.suffix);
  });
  return series != kGpuSeries.end() ? &series->gpu : nullptr;
}

std::string product_label(const NvidiaGpu& gpu) {
  std::string label(gpu.product);
  std::ranges::replace(label, ' ', '-');
  return label;
}

// The attributes are those of NVIDIA/k8s-dra-driver-gpu 2240711, cmd/gpu-kubelet-plugin/deviceinfo.go.
std::shared_ptr<const DeviceSet> nvidia_devices(std::string_view instance_type, Amount cards) {
  using enum AttributeType;
  constexpr Amount kMostCards = 128;  // A ResourceSlice holds no more.
  if (cards <= 0) return nullptr;
  const NvidiaGpu* gpu = nvidia_gpu_in(instance_type);
  Device card{.driver = std::string(kNvidiaDriver)};
  const auto set = [&](std::string_view name, AttributeType type, std::string_view text) {
    card.attributes[concat(kNvidiaDriver, '/', name)] = {text.empty() ? kUnknown : type, std::string(text)};
  };
  const NvidiaGpu known = gpu != nullptr ? *gpu : NvidiaGpu{};
  set("type", kString, "gpu");
  set("productName", kString, known.product);
  set("architecture", kString, known.architecture.name);
  set("cudaComputeCapability", kVersion, known.architecture.compute_capability);
  for (const char* name : {"uuid", "brand", "driverVersion", "cudaDriverVersion", "addressingMode"})
    set(name, kUnknown, "");
  for (const char* name : {"pcieRoot", "pciBusID"})
    card.attributes[concat("resource.kubernetes.io/", name)] = {kUnknown};
  card.capacity[concat(kNvidiaDriver, "/memory")] =
      Quantity::of_units(gpu != nullptr ? Amount{gpu->memory_mib} << 20 : -1, /*binary=*/true);
  DeviceList list;
  for (Amount at = 0; at < std::min(cards, kMostCards); ++at)
    list.devices.emplace_back(card).name = concat("gpu-", at);
  return std::make_shared<const DeviceSet>(std::move(list));
}

}  // namespace nodesmith
