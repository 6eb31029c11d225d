#include "model/labels.hpp"

namespace nodesmith {

std::string_view stable_key(std::string_view key) {
  if (key == "failure-domain.beta.kubernetes.io/zone" || key == "topology.ebs.csi.aws.com/zone" ||
      key == "topology.disk.csi.azure.com/zone" || key == "topology.gke.io/zone")
    return label::kZone;
  if (key == "failure-domain.beta.kubernetes.io/region") return label::kRegion;
  if (key == "beta.kubernetes.io/arch") return label::kArch;
  if (key == "beta.kubernetes.io/os") return label::kOs;
  if (key == "beta.kubernetes.io/instance-type") return label::kInstanceType;
  return key;
}

std::string stable_value(std::string_view key, std::string value) {
  return key == "topology.disk.csi.azure.com/zone" && value.empty() ? "0" : std::move(value);
}

}  // namespace nodesmith
