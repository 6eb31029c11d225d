#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "cluster/provider.hpp"
#include "simulation/component.hpp"
#include "simulation/kubelets.hpp"

namespace nodesmith::simulation {

// Machines that exist whatever becomes of the controller, and that register Nodes by themselves.
class SimulatedCloud : Component {
 public:
  struct SimulatedMachine {
    Machine machine;
    double price = 0;
    std::string node_class;  // Empty: no controller of ours can see it.
    bool terminating = false;
  };

  // Any may be changed at any time. The probabilities are for each call or each machine.
  struct Behaviour {
    DurationRange call{Duration(200), Duration(1000)};
    DurationRange boot{std::chrono::seconds(20), std::chrono::seconds(40)};  // Until the Node is created.
    DurationRange shutdown{std::chrono::seconds(5), std::chrono::seconds(15)};
    bool runs_drivers = false;  // Nodes publish the devices of their types.
    DurationRange drivers{std::chrono::seconds(10), std::chrono::seconds(20)};  // After the Node is created.
    double failed_call = 0;
    double lost_reply = 0;
    double never_registers = 0;
    std::vector<Labels> shortages;  // Offerings with all the labels of one have no capacity.
  };

  // `catalog_of` gives the types of a NodeClass.
  using Catalogs = std::function<std::shared_ptr<const Catalog>(const std::string&)>;
  SimulatedCloud(const Component& shared, Kubelets& kubelets, Catalogs catalog_of);

  Behaviour behaviour;

  // For one process. Its clock and its cluster's cache must outlive it.
  [[nodiscard]] std::unique_ptr<Provider> provider(Cluster& cluster, Clock& clock);

  // By provider id.
  [[nodiscard]] const std::map<std::string, SimulatedMachine>& instances() const { return instances_; }
  // Either may be null. Called when a machine is launched, when its price changes and when it is gone.
  std::function<void(const SimulatedMachine* before, const SimulatedMachine* after)> on_change;

  // Called when a controller first asks for a machine's end.
  std::function<void(const SimulatedMachine&)> on_termination;
  // One that runs already, and has its Node.
  void add(SimulatedMachine instance);
  // Has the drivers of a node publish its devices, if they run.
  void publish(const std::string& node_name, const DeviceList& devices);
  // Running machines are billed at the new prices too.
  void set_catalogs(Catalogs catalog_of);
  // Ends a machine, after a notice on which a controller deletes its claim.
  void interrupt(const std::string& provider_id, Duration notice);

 private:
  class CloudProvider;

  [[nodiscard]] SimulatedMachine* find(const MachineRef& ref);
  void boot(SimulatedMachine instance);
  void end(const std::string& provider_id);

  Kubelets& kubelets_;
  Catalogs catalog_of_;
  std::map<std::string, SimulatedMachine> instances_;
  std::set<std::string> notices_;  // The provider ids of machines that are about to end.
  std::int64_t launches_ = 0;
  std::vector<CloudProvider*> clients_;
};

}  // namespace nodesmith::simulation
