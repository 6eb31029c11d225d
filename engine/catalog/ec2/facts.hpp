#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/cloud.hpp"

namespace nodesmith::aws {

// GPUs or accelerators of one model, spelt as in labels.
struct Devices {
  std::string name;
  std::string manufacturer;
  int count = 0;       // 0 for a fraction of a GPU.
  int memory_mib = 0;  // Of each GPU.
};

struct NetworkFacts {
  int default_card_interfaces = 0;
  int ipv4_per_interface = 0;
  int cards = 1;
  int interfaces = 0;      // Of all cards.
  int pod_interfaces = 0;  // Branch interfaces, on a type that supports trunking.
  int efa_interfaces = 0;
  std::optional<int> bandwidth_mbps;
  bool ena = true;
};

// What EC2 says of an instance type, whatever the NodeClass, the zone and the day's prices.
struct TypeFacts {
  std::string name;
  std::string arch;
  int vcpus = 0;
  int memory_mib = 0;
  std::string cpu_manufacturer;
  int cpu_clock_mhz = 0;
  std::string hypervisor;  // Empty on bare metal.
  bool on_demand = false;
  bool spot = false;
  bool encryption_in_transit = false;
  bool nitro_enclaves = false;
  bool nested_virtualization = false;
  NetworkFacts network;
  std::optional<int> ebs_bandwidth_mbps;
  int instance_store_gb = 0;
  std::optional<int> local_nvme_gb;
  std::optional<Devices> gpus;
  std::optional<Devices> accelerators;
  int neuron_devices = 0;
  int neuron_cores = 0;
  int ebs_volumes = 0;  // That the CSI driver attaches beside one root volume. 0 if unknown.
  std::vector<std::string> placement_strategies;  // Known only from an account.
};

// How one type is sold in one zone. Prices are for an hour, and absent if unknown.
struct ZoneListing {
  bool offered = false;
  std::optional<double> on_demand_price;
  std::optional<double> spot_price;
  bool on_demand_sold_out = false;
  bool spot_sold_out = false;
  bool on_demand_is_estimate = false;
  bool spot_is_estimate = false;
  bool is_not_sold = false;  // In the whole region.
};

}  // namespace nodesmith::aws
