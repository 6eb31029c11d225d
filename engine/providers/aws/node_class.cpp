#include "providers/aws/node_class.hpp"

#include <string>

#include "providers/aws/labels.hpp"

namespace nodesmith::aws {
namespace {

enum class Variant : std::uint8_t { kAny, kStandard, kNvidia, kNeuron };

Requirements image(std::string_view arch, Variant variant) {
  const ValueSet present(Operator::kExists, {});
  const ValueSet absent(Operator::kDoesNotExist, {});
  Requirements runs_on;
  runs_on.add(label::kArch, ValueSet::only(arch));
  if (variant == Variant::kStandard) {
    runs_on.add(kGpuCountLabel, absent);
    runs_on.add(kAcceleratorCountLabel, absent);
  }
  if (variant == Variant::kNvidia) runs_on.add(kGpuCountLabel, present);
  if (variant == Variant::kNeuron) runs_on.add(kAcceleratorCountLabel, present);
  return runs_on;
}

}  // namespace

std::vector<Requirements> images_of_alias(AmiFamily family) {
  if (family == AmiFamily::kCustom) return {};
  if (is_windows(family)) return {image("amd64", Variant::kAny)};
  std::vector<Requirements> images{image("amd64", Variant::kStandard), image("amd64", Variant::kNvidia),
                                   image("amd64", Variant::kNeuron), image("arm64", Variant::kStandard)};
  if (family != AmiFamily::kAl2) images.push_back(image("arm64", Variant::kNvidia));
  return images;
}

}  // namespace nodesmith::aws
