#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "simulation/simulation.hpp"

namespace nodesmith::testing {

using namespace std::chrono_literals;

inline const std::string kZoneLabel(label::kZone);
inline const std::string kCapacityTypeLabel(label::kCapacityType);

// Types `c2` to `c16` and `m2` to `m16`, with 2 and 8 GiB a CPU at 0.04 and 0.06 a CPU, and no overhead. They
// are in zones a, b and c, and spot costs half.
[[nodiscard]] std::shared_ptr<const Catalog> small_catalog();

// Those, and `g1`, `g2` and `g4`, with so many devices of gpu.example.com at 1, 1.9 and 3.6.
[[nodiscard]] std::shared_ptr<const Catalog> catalog_with_cards();
// Their DeviceClass, the templates `one`, `two` and `four`, and the claim `shared` of one card.
extern const std::string kCardClaims;
[[nodiscard]] std::string claiming(const std::string& claim_template);

// Each text is YAML in flow style, to go between the braces of the map that it is named after.
struct PoolSketch {
  std::string name = "default";
  std::string requirements = "{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}";
  std::string disruption = "consolidateAfter: Never";
  std::string spec;
  std::string node_spec;
  std::string node_metadata;
};
[[nodiscard]] std::string pool_yaml(const PoolSketch& sketch = {});

struct WorkloadSketch {
  std::string name = "web";
  int replicas = 1;
  std::string requests = "cpu: 1";
  std::string spec;
  std::string annotations;
  std::string kind = "Deployment";
  std::string outer_spec;  // Beside `template`.
};
[[nodiscard]] std::string workload_yaml(const WorkloadSketch& sketch);
[[nodiscard]] std::string spread_over(const std::string& key, const std::string& app = "web");
[[nodiscard]] std::string one_per_node(const std::string& app = "web");
[[nodiscard]] std::string host_port(int port);
// A pod with no owner.
[[nodiscard]] std::string pod_yaml(const std::string& name, const std::string& requests,
                                   const std::string& spec = "");
// A StorageClass `disk` that waits for the first pod, and the `outer_spec` of a StatefulSet that uses it.
extern const std::string kDiskClass;
extern const std::string kDiskTemplate;
[[nodiscard]] std::string budget_yaml(const std::string& app, const std::string& spec);

using Counts = std::map<std::string, int>;

// A simulation with a ready NodeClass, and a record of what happened in it.
class Scene : public simulation::Simulation, public Telemetry {
 public:
  explicit Scene(std::uint64_t seed = 1, std::shared_ptr<const Catalog> types = small_catalog());

  controller::Settings settings;
  bool with_kwok = false;
  std::vector<Event> events;
  std::vector<std::string> logs;
  std::vector<std::string> evicted;  // Owners' names.
  int claims_made = 0;
  int writes = 0;

  // Starts a controller with `settings`.
  void begin();
  // Runs until the condition holds, and says whether it did in time.
  bool run_until(const std::function<bool()>& holds, Duration most = 10min);
  bool run_until_all_run(Duration most = 10min);

  [[nodiscard]] int waiting() const;
  [[nodiscard]] int running() const;  // Daemons aside.
  [[nodiscard]] int ready(const std::string& owner = "web") const;
  [[nodiscard]] double cost() const;  // Of the cloud's machines.
  [[nodiscard]] int nodes_tainted(std::string_view key) const;
  [[nodiscard]] Counts nodes_by(std::string_view key) const;
  [[nodiscard]] Counts pods_by(std::string_view key, const std::string& owner = "web") const;
  // The messages of those events.
  [[nodiscard]] std::vector<std::string> told(std::string_view reason) const;
  [[nodiscard]] NodeClaimPtr first_claim() const { return *state().node_claims.all().begin(); }
  [[nodiscard]] NodePtr first_node() const { return *state().nodes.all().begin(); }

  void log(LogLevel level, std::string_view controller, std::string_view message,
           const LogFields& fields) override;

 private:
  std::shared_ptr<const Catalog> catalog_;
};

// `True`, or `False/Reason`; `absent` if there is none.
[[nodiscard]] std::string shown(const Conditions& conditions, std::string_view type);

}  // namespace nodesmith::testing
