#include "model/special_types.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "base/text.hpp"

namespace nodesmith {
namespace {

using specialty::kAccelerator;
using specialty::kBareMetal;
using specialty::kBurstable;
using specialty::kFractionalGpu;

constexpr std::string_view kCategoryLabel = "karpenter.k8s.aws/instance-category";
constexpr std::string_view kGpuCountLabel = "karpenter.k8s.aws/instance-gpu-count";
constexpr std::array<std::string_view, 2> kDeviceLabels{kGpuCountLabel,
                                                        "karpenter.k8s.aws/instance-accelerator-count"};
// FPGAs and video transcoders, which have neither of those labels.
constexpr std::array<std::string_view, 2> kDeviceCategories{"f", "vt"};
constexpr std::array<std::string_view, 7> kDeviceWords{"gpu",   "tpu",         "fpga",          "neuron",
                                                       "gaudi", "accelerator", "nvidia.com/mig"};
constexpr std::array<std::string_view, 3> kBurstableSizes{"nano", "micro", "small"};
// The types of Azure and Google Cloud that no label tells from their neighbours.
constexpr std::array<std::string_view, 5> kSharedCoreTypes{"e2-micro", "e2-small", "e2-medium", "f1-micro",
                                                           "g1-small"};

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_letter(char letter) { return letter >= 'a' && letter <= 'z'; }

// Whether a word of the text starts so.
bool has_word(std::string_view text, std::string_view start) {
  for (auto at = text.find(start); at != std::string_view::npos; at = text.find(start, at + 1)) {
    if (at == 0 || !is_letter(text[at - 1])) return true;
  }
  return false;
}

// Of a resource's name or a label's key.
bool speaks_of_devices(std::string_view name) {
  return std::ranges::any_of(kDeviceWords, [&](std::string_view word) { return has_word(name, word); });
}

std::string_view value_of(const InstanceType& type, std::string_view key) {
  const ValueSet* values = type.labels.find(key);
  return values != nullptr && values->is_finite() && !values->listed().empty()
             ? std::string_view(values->listed().front())
             : std::string_view();
}

bool has_accelerator(const InstanceType& type, std::string_view category) {
  // A resource outside Kubernetes' own has a domain.
  const auto is_device = [](const auto& entry) {
    return entry.second > 0 && entry.first.find('/') != std::string::npos &&
           !entry.first.starts_with("vpc.amazonaws.com/") && speaks_of_devices(entry.first);
  };
  return std::ranges::count(kDeviceCategories, category) > 0 ||
         std::ranges::any_of(kDeviceLabels, [&](auto key) { return !value_of(type, key).empty(); }) ||
         std::ranges::any_of(type.capacity, is_device) ||
         (type.devices && std::ranges::any_of(type.devices->devices, speaks_of_devices, &Device::driver));
}

// As in `t3a.large` and `Standard_B2s`.
bool has_burstable_name(std::string_view name) {
  if (name.starts_with("Standard_B")) return true;
  return name.size() > 1 && name[0] == 't' && is_digit(name[1]) && name.find('.') != std::string_view::npos;
}

// What a requirement names of a type that meets it.
Specialties named_by(std::string_view key, const ValueSet& values, const InstanceType& type) {
  if (values.allows_absent()) return 0;
  if (speaks_of_devices(key)) return kAccelerator;
  if (!values.is_finite()) return 0;
  if (key == label::kInstanceType || key.ends_with("/sku-name"))
    return kBareMetal | kAccelerator | kBurstable | kFractionalGpu;
  if (key.ends_with("-family") || key.ends_with("-category") || key.ends_with("/sku-series")) {
    if (type.name.starts_with("e2-")) return 0;
    const bool has_only_fractions = key.ends_with("-family") && value_of(type, kGpuCountLabel) == "0";
    return kAccelerator | kBurstable | (has_only_fractions ? kFractionalGpu : 0);
  }
  if (!key.ends_with("-size")) return 0;
  const auto is_listed = [&](std::string_view size) { return values.allows(size); };
  return std::ranges::any_of(kBurstableSizes, is_listed) ? kBareMetal | kBurstable : kBareMetal;
}

}  // namespace

Specialties specialties_of(const InstanceType& type) {
  const std::string_view category = value_of(type, kCategoryLabel);
  Specialties specialties = 0;
  if (has_word(type.name, "metal")) specialties |= kBareMetal;
  if (has_accelerator(type, category)) specialties |= kAccelerator;
  if (category == "t" || has_burstable_name(type.name) || std::ranges::count(kSharedCoreTypes, type.name) > 0)
    specialties |= kBurstable;
  if (value_of(type, kGpuCountLabel) == "0" || std::ranges::count(kFractionalGpuTypes, type.name) > 0)
    specialties |= kFractionalGpu;
  return specialties;
}

Specialties unnamed_specialties(const InstanceType& type, const Requirements& requirements) {
  Specialties unnamed = specialties_of(type);
  for (const auto& [key, values] : requirements) {
    if (unnamed == 0) break;
    const ValueSet* own = type.labels.find(key);
    if (own != nullptr && own->overlaps(values))
      unnamed &= static_cast<Specialties>(~named_by(key, values, type));
  }
  return unnamed;
}

std::string describe_specialties(Specialties specialties) {
  const bool is_metal = (specialties & kBareMetal) != 0;
  const bool is_burstable = (specialties & kBurstable) != 0;
  return concat(is_metal       ? "bare metal"
                : is_burstable ? "a burstable type"
                               : "a type",
                (specialties & kFractionalGpu) != 0 ? " with a fraction of a GPU"
                : (specialties & kAccelerator) != 0 ? " with an accelerator"
                                                    : "");
}

}  // namespace nodesmith
