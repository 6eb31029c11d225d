#pragma once

#include <map>
#include <string>

#include "simulation/api_server.hpp"
#include "simulation/chance.hpp"
#include "simulation/workloads.hpp"
#include "world/shapes.hpp"
#include "world/work_queue.hpp"

namespace nodesmith::simulation {

struct Timings {
  Span node_ready{std::chrono::seconds(5), std::chrono::seconds(15)};     // From the Node's creation.
  Span startup_taints{std::chrono::seconds(1), std::chrono::seconds(5)};  // From then until they are lifted.
  Span pod_start{std::chrono::seconds(1), std::chrono::seconds(1)};
  Span pod_stop{std::chrono::seconds(1), std::chrono::seconds(1)};
};

// What happens on nodes: they turn Ready, their startup taints go, DaemonSet pods land, and pods start and
// stop.
class Kubelets {
 public:
  Kubelets(ApiServer& server, Clock& clock, Chance& chance, Workloads& workloads, Shapes& shapes,
           const Timings& timings);

  // The node stops reporting, for good.
  void silence(const std::string& node_name);

 private:
  void on_node(const NodeRecord* before, const NodeRecord* after);
  void on_pod(const PodRecord* before, const PodRecord* after);
  void turn_ready(const Meta& meta);
  void lift_startup_taints(const Meta& meta);
  void start_daemons(const std::string& node_name);
  [[nodiscard]] bool is_running(const std::string& node_name) const;

  ApiServer& server_;
  Clock& clock_;
  Chance& chance_;
  Workloads& workloads_;
  Shapes& shapes_;
  const Timings& timings_;
  WorkQueue daemons_;
  std::int64_t daemon_pods_ = 0;
};

}  // namespace nodesmith::simulation
