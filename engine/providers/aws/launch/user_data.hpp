#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "providers/aws/classes/ec2_class.hpp"
#include "providers/aws/live/context.hpp"

namespace nodesmith::aws {

// What a node is told so that it joins the cluster.
struct Bootstrap {
  const Ec2Class& node_class;
  const std::string& cluster_name;
  const ClusterFacts& cluster;
  Labels labels;
  std::vector<Taint> taints;
  Amount max_pods = 0;

  [[nodiscard]] Field kubelet() const { return node_class.spec()["kubelet"]; }
  [[nodiscard]] std::string dns_address() const;  // The first, or empty.
};

// The class's own user data merged with that of its AMI family, before base64. Throws InputError if the
// class's cannot be merged.
[[nodiscard]] std::string user_data(const Bootstrap& bootstrap);

[[nodiscard]] std::string bottlerocket_user_data(const Bootstrap& bootstrap);
// Whether this key of `spec.kubelet` can be given to the AMI families that take no kubelet configuration
// file.
[[nodiscard]] bool is_portable_kubelet_setting(std::string_view key);

// The keys below `settings.kubernetes` that Bottlerocket does not have, each with the one likely meant. A
// node would refuse all its user data for one of them, so they are left out of it. None if the TOML is
// invalid.
[[nodiscard]] std::vector<std::string> unknown_bottlerocket_settings(std::string_view user_data);

}  // namespace nodesmith::aws
