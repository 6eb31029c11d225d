#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "base/time.hpp"
#include "catalog/ec2/node_class.hpp"

namespace nodesmith::aws {

// A GET on the cluster's API server. `done` is given the body, or none if it failed.
using ApiReader =
    std::function<void(const std::string& path, std::function<void(std::optional<std::string>)> done)>;

// How the controller reaches its cluster.
struct ApiEndpoint {
  std::string url;
  std::string authority;  // In PEM: all that it is verified with. Empty if it is not, or with the system's.
};

struct AwsSettings {
  std::string cluster_name;
  std::string cluster_uid;  // The operator's word on which cluster has that name. Empty: only EKS's counts.
  std::string cluster_endpoint;    // Empty: EKS is asked.
  std::string cluster_ca_bundle;   // In base64. Empty: EKS is asked.
  std::string interruption_queue;  // Empty: there is none.
  Overheads overheads;
  Duration image_refresh = std::chrono::minutes(1);
  Duration subnet_refresh = std::chrono::minutes(1);
  bool isolated_vpc = false;
  bool eks_control_plane = false;  // The Kubernetes version is EKS's word, not the API server's.
  bool validate_by_dry_run = true;
  bool zonal_shift = false;
  bool reserved_capacity = true;
  ApiEndpoint api_server;
  ApiReader read_api;  // Required.
};

}  // namespace nodesmith::aws
