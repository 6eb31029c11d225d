#include "catalog/ec2/node_class.hpp"

#include "catalog/ec2/labels.hpp"

namespace nodesmith::aws {

Requirements image_requirements(std::string_view arch, ImageVariant variant) {
  const ValueSet present(Operator::kExists, {});
  const ValueSet absent(Operator::kDoesNotExist, {});
  Requirements runs_on;
  runs_on.add(label::kArch, ValueSet::only(arch));
  if (variant == ImageVariant::kStandard) {
    runs_on.add(kGpuCountLabel, absent);
    runs_on.add(kAcceleratorCountLabel, absent);
  }
  if (variant == ImageVariant::kNvidia) runs_on.add(kGpuCountLabel, present);
  if (variant == ImageVariant::kNeuron) runs_on.add(kAcceleratorCountLabel, present);
  return runs_on;
}

std::vector<Requirements> images_of_alias(AmiFamily family) {
  if (family == AmiFamily::kCustom) return {};
  if (is_windows(family)) return {image_requirements("amd64", ImageVariant::kAny)};
  std::vector<Requirements> images{image_requirements("amd64", ImageVariant::kStandard),
                                   image_requirements("amd64", ImageVariant::kNvidia),
                                   image_requirements("amd64", ImageVariant::kNeuron),
                                   image_requirements("arm64", ImageVariant::kStandard)};
  if (family != AmiFamily::kAl2) images.push_back(image_requirements("arm64", ImageVariant::kNvidia));
  return images;
}

}  // namespace nodesmith::aws
