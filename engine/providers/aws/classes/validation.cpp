#include "providers/aws/classes/validation.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "catalog/ec2/labels.hpp"
#include "providers/aws/launch/user_data.hpp"

namespace nodesmith::aws {
namespace {

// EC2 takes 50 tags on a resource, and an instance is launched with five of ours.
constexpr std::size_t kMostTags = 45;

ConditionFailure failure_of(const InputError& error) {
  if (!error.location().field.starts_with("spec.kubelet")) return {"InvalidSpec", message_of(error)};
  const auto mentions = [text = error.complaint()](const char* word) {
    return text.find(word) != std::string::npos;
  };
  if (std::ranges::any_of(
          std::array{"vcpus", "memory_mib", "default_enis", "ips_per_eni", "max_pods", "instance_type"},
          mentions))
    return {"KubeletExpressionsDisabled",
            concat(error.location().field, ": CEL expressions are not supported")};
  return {"InvalidKubeletConfiguration", message_of(error)};
}

bool is_our_tag(std::string_view key) {
  return key.empty() || key.starts_with(kOwnerTagPrefix) || key == kClusterTag || key == label::kNodePool ||
         key == kNodeClaimTag || key == kNodeClassLabel || key == annotation::kLaunchToken;
}

// A setting that the family's user data cannot carry; empty if there is none.
std::string unsupported_setting(Field kubelet, AmiFamily family) {
  if (family == AmiFamily::kAl2023 || family == AmiFamily::kCustom) return "";
  for (const Field entry : kubelet.entries()) {
    if (!is_portable_kubelet_setting(entry.key())) return std::string(entry.key());
  }
  if (family == AmiFamily::kBottlerocket && kubelet["podsPerCore"]) return "podsPerCore";
  return kubelet["clusterDNS"].items().size() > 1 ? "clusterDNS with several addresses" : "";
}

// The kubelet would refuse to start.
void check_kubelet(Field kubelet) {
  const Field low = kubelet["imageGCLowThresholdPercent"];
  const Field high = kubelet["imageGCHighThresholdPercent"];
  if (low && high && low.integer(0, 100) >= high.integer(0, 100))
    low.fail("must be below imageGCHighThresholdPercent");
  for (const Field signal : kubelet["evictionSoft"].entries()) {
    if (!kubelet["evictionSoftGracePeriod"][signal.key()])
      signal.fail("needs an entry in evictionSoftGracePeriod");
  }
}

}  // namespace

std::optional<ConditionFailure> check_spec(const Ec2Class& node_class) {
  if (node_class.error) return failure_of(*node_class.error);
  for (const auto& [key, value] : node_class.tags) {
    if (is_our_tag(key))
      return ConditionFailure{"TagValidationFailed",
                              concat("spec.tags: ", json_string(key), " is for the controller to set")};
  }
  if (node_class.tags.size() > kMostTags) {
    return ConditionFailure{"TagValidationFailed", concat("spec.tags: has ", node_class.tags.size(),
                                                          " tags, and an instance has room for ", kMostTags,
                                                          " beside the controller's")};
  }
  try {
    const Field kubelet = node_class.spec()["kubelet"];
    check_kubelet(kubelet);
    const std::string setting = unsupported_setting(kubelet, node_class.model.family);
    if (setting.empty()) return std::nullopt;
    return ConditionFailure{"UnsupportedKubeletConfiguration",
                            concat("spec.kubelet: this AMI family does not take ", setting)};
  } catch (const InputError& error) {
    return failure_of(error);
  }
}

std::string ignored_settings(const Ec2Class& node_class) {
  if (node_class.error || node_class.model.family != AmiFamily::kBottlerocket) return "";
  const std::vector<std::string> keys =
      unknown_bottlerocket_settings(node_class.spec()["userData"].text_or(""));
  return keys.empty() ? ""
                      : concat("spec.userData: left out, as no setting of Bottlerocket: ", join(keys, ", "));
}

std::string message_of(const InputError& error) {
  return concat(error.location().field, ": ", error.complaint());
}

}  // namespace nodesmith::aws
