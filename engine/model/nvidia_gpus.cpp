#include "model/nvidia_gpus.hpp"

#include <algorithm>
#include <array>

#include "model/special_types.hpp"

namespace nodesmith {
namespace {

struct GpuSeries {
  std::string_view prefix;  // These two are of the types' names.
  std::string_view suffix;
  NvidiaGpu gpu;
};

// As in the node labels and the output of nvidia-smi that users of these cards have published. The memory
// can differ by some percent with the driver and its ECC setting.
constexpr NvidiaGpu kL4{"NVIDIA-L4", 23034};
constexpr NvidiaGpu kV100{"Tesla-V100-SXM2-32GB", 32768};
constexpr NvidiaGpu kSmallA100{"NVIDIA-A100-SXM4-40GB", 40960};
constexpr NvidiaGpu kLargeA100{"NVIDIA-A100-SXM4-80GB", 81920};
constexpr NvidiaGpu kH100{"NVIDIA-H100-80GB-HBM3", 81559};
constexpr NvidiaGpu kH200{"NVIDIA-H200", 143771};
constexpr NvidiaGpu kRtxPro6000{"NVIDIA-RTX-PRO-6000-Blackwell-Server-Edition", 97887};

// The first that matches counts.
constexpr auto kGpuSeries = std::to_array<GpuSeries>({
    {"g4dn.", "", {"Tesla-T4", 15360}},
    {"g5.", "", {"NVIDIA-A10G", 23028}},
    {"g5g.", "", {"NVIDIA-T4G", 15360}},
    {"g6.", "", kL4},
    {"gr6.", "", kL4},
    {"g6e.", "", {"NVIDIA-L40S", 46068}},
    {"g7e.", "", kRtxPro6000},
    {"p3dn.", "", kV100},
    {"p4d.", "", kSmallA100},
    {"p4de.", "", kLargeA100},
    {"p5.", "", kH100},
    {"p5e.", "", kH200},
    {"p5en.", "", kH200},
    {"p6-b200.", "", {"NVIDIA-B200", 183359}},
    {"p6-b300.", "", {"NVIDIA-B300-SXM6-AC", 275040}},

    {"Standard_NC", "_T4_v3", {"Tesla-T4", 16384}},
    {"Standard_NC", "s_v3", {"Tesla-V100-PCIE-16GB", 16384}},
    {"Standard_NC", "_A100_v4", {"NVIDIA-A100-80GB-PCIe", 81920}},
    {"Standard_NC", "_H100_v5", {"NVIDIA-H100-NVL", 95830}},
    {"Standard_ND40rs_v2", "", kV100},
    {"Standard_ND96asr_v4", "", kSmallA100},
    {"Standard_ND", "_A100_v4", kLargeA100},
    {"Standard_ND", "_H100_v5", kH100},
    {"Standard_ND", "_H200_v5", kH200},
    {"Standard_NV", "_A10_v5", {"NVIDIA-A10-24Q", 24512}},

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

}  // namespace nodesmith
