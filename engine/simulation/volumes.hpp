#pragma once

#include <string>

#include "cluster/shapes.hpp"
#include "simulation/api_server.hpp"
#include "simulation/timings.hpp"

namespace nodesmith::simulation {

// A provisioner of zonal disks, for PersistentVolumeClaims that wait for their first pod.
class Volumes {
 public:
  Volumes(ApiServer& server, Clock& clock, Random& random, Shapes& shapes, const Timings& timings)
      : server_(server), clock_(clock), random_(random), shapes_(shapes), timings_(timings) {}

  // Notes the node on each unbound claim of the pod, as kube-scheduler does. Returns how long it will be
  // until kube-scheduler sees them all bound.
  Duration provision(const PodRecord& pod, const std::string& node_name);

 private:
  void make_volume(const ObjectName& claim, const std::string& driver, const std::string& node_name);

  ApiServer& server_;
  Clock& clock_;
  Random& random_;
  Shapes& shapes_;
  const Timings& timings_;
};

}  // namespace nodesmith::simulation
