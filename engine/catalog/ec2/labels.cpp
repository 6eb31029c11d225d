#include "catalog/ec2/labels.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "base/text.hpp"

namespace nodesmith::aws {
namespace {

using LabelValue = std::optional<std::string>;

constexpr std::string_view kDigits = "0123456789";

LabelValue text_of(std::optional<int> number) {
  return number ? LabelValue(std::to_string(*number)) : std::nullopt;
}
LabelValue truth_of(bool holds) { return holds ? "true" : "false"; }

// `inf2` is of category `inf` and generation 2. The `-6tb` of `u-6tb1` is a memory size, not a generation.
struct FamilyName {
  std::string category;
  LabelValue generation;

  explicit FamilyName(std::string_view family)
      : category(family.substr(0, family.find_first_of("-0123456789"))) {
    family.remove_prefix(category.size());
    if (const std::size_t unit = family.find("tb");
        family.starts_with('-') && unit != std::string_view::npos) {
      family.remove_prefix(unit + 2);
    }
    const std::string_view digits = family.substr(0, family.find_first_not_of(kDigits));
    if (!digits.empty()) generation = digits;
  }
};

LabelValue windows_build(AmiFamily family) {
  switch (family) {
    case AmiFamily::kWindows2019:
      return "10.0.17763";
    case AmiFamily::kWindows2022:
      return "10.0.20348";
    case AmiFamily::kWindows2025:
      return "10.0.26100";
    default:
      return std::nullopt;
  }
}

struct LabelWriter {
  Requirements labels;

  void set(std::string_view key, const LabelValue& value) {
    labels.add(key, value ? ValueSet::only(*value) : ValueSet(Operator::kDoesNotExist, {}));
  }
  void set_own(std::string_view name, const LabelValue& value) { set(concat(kGroup, '/', name), value); }
  void set_devices(std::string_view prefix, const std::optional<Devices>& devices) {
    set_own(concat(prefix, "count"), devices ? text_of(devices->count) : std::nullopt);
    set_own(concat(prefix, "manufacturer"), devices ? LabelValue(devices->manufacturer) : std::nullopt);
    set_own(concat(prefix, "name"), devices ? LabelValue(devices->name) : std::nullopt);
  }
};

}  // namespace

Requirements labels_of(const TypeFacts& type, AmiFamily family) {
  const std::size_t dot = std::min(type.name.find('.'), type.name.size());
  const std::string type_family = type.name.substr(0, dot);
  const FamilyName name(type_family);
  const bool windows = is_windows(family);

  // Nearly in the order of the keys, so that few entries have to move.
  LabelWriter writer;
  writer.set(kReservationIdLabel, std::nullopt);
  writer.set(kInterruptibleLabel, std::nullopt);
  writer.set(kReservationTypeLabel, std::nullopt);
  writer.set_devices("instance-accelerator-", type.accelerators);
  writer.set_own("instance-capability-flex", truth_of(type_family.find("-flex") != std::string::npos));
  writer.set(kCategoryLabel, name.category);
  writer.set_own("instance-cpu", text_of(type.vcpus));
  writer.set_own("instance-cpu-manufacturer", type.cpu_manufacturer);
  writer.set_own("instance-cpu-sustained-clock-speed-mhz", text_of(type.cpu_clock_mhz));
  writer.set_own("instance-ebs-bandwidth", text_of(type.ebs_bandwidth_mbps));
  writer.set_own("instance-encryption-in-transit-supported", truth_of(type.encryption_in_transit));
  writer.set_own("instance-family", type_family);
  writer.set(kGenerationLabel, name.generation);
  writer.set_devices("instance-gpu-", type.gpus);
  writer.set_own("instance-gpu-memory", type.gpus ? text_of(type.gpus->memory_mib) : std::nullopt);
  writer.set_own("instance-hypervisor", type.hypervisor);
  writer.set_own("instance-local-nvme", text_of(type.local_nvme_gb));
  writer.set_own("instance-memory", text_of(type.memory_mib));
  writer.set_own("instance-network-bandwidth", text_of(type.network.bandwidth_mbps));
  writer.set_own("instance-size",
                 dot < type.name.size() ? LabelValue(type.name.substr(dot + 1)) : std::nullopt);
  writer.set_own("nitro-sandbox", truth_of(type.nitro_enclaves));
  writer.set(label::kArch, type.arch);
  writer.set(label::kOs,
             windows && type.arch != "amd64" ? std::nullopt : LabelValue(windows ? "windows" : "linux"));
  writer.set(label::kInstanceType, type.name);
  writer.set(label::kWindowsBuild, windows_build(family));

  writer.labels.add(kTenancyLabel,
                    {Operator::kIn, {std::string(kDefaultTenancy), std::string(kDedicatedTenancy)}});
  return std::move(writer.labels);
}

}  // namespace nodesmith::aws
