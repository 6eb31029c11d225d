#pragma once

#include <string>

#include "simulation/component.hpp"

namespace nodesmith::simulation {

// A provisioner of zonal disks, for PersistentVolumeClaims that wait for their first pod.
class Volumes : Component {
 public:
  explicit Volumes(const Component& shared) : Component(shared) {}

  // Notes the node on each unbound claim of the pod, as kube-scheduler does. Returns how long it will be
  // until kube-scheduler sees them all bound.
  Duration provision(const PodRecord& pod, const std::string& node_name);

 private:
  void make_volume(const ObjectName& claim, const std::string& driver, const std::string& node_name);
};

}  // namespace nodesmith::simulation
