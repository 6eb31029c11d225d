#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "model/time.hpp"
#include "providers/aws/node_class.hpp"

namespace nodesmith::aws {

// A GET on the cluster's API server. `done` is given the body, or none if it failed.
using ApiReader =
    std::function<void(const std::string& path, std::function<void(std::optional<std::string>)> done)>;

struct Settings {
  std::string cluster_name;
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
  ApiReader read_api;  // If not set, EKS gives the version, and nodes find the cluster's DNS by themselves.
};

}  // namespace nodesmith::aws
