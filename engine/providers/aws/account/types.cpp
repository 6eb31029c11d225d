#include "providers/aws/account/types.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "catalog/ec2/embedded_facts.hpp"
#include "providers/aws/api/encoding.hpp"

namespace nodesmith::aws {
namespace {

bool lists(Field list, std::string_view word) {
  for (const Field item : list.items()) {
    if (item.text_or("") == word) return true;
  }
  return false;
}

std::string as_label(Field name) {
  std::string text = lower_case(name.text_or(""));
  std::ranges::replace(text, ' ', '-');
  return text;
}

// A list of several models has no one name or count.
std::optional<Devices> only_model(Field list) {
  if (list.items().size() != 1) return std::nullopt;
  const Field model = *list.items().begin();
  Devices devices{as_label(model["name"]), as_label(model["manufacturer"])};
  devices.count = model["count"].int_or(0);
  devices.memory_mib = model["memoryInfo"]["sizeInMiB"].int_or(0);
  return devices;
}

NetworkFacts read_network(Field info) {
  NetworkFacts network{.ipv4_per_interface = info["ipv4AddressesPerInterface"].int_or(0),
                       .cards = info["maximumNetworkCards"].int_or(1, 1),
                       .interfaces = info["maximumNetworkInterfaces"].int_or(0),
                       .efa_interfaces = info["efaInfo"]["maximumEfaInterfaces"].int_or(0),
                       .ena = info["enaSupport"].text_or("") != "unsupported"};
  network.default_card_interfaces = network.interfaces;
  for (const Field card : info["networkCards"].items()) {
    if (card["networkCardIndex"].int_or(0) == info["defaultNetworkCardIndex"].int_or(0))
      network.default_card_interfaces = card["maximumNetworkInterfaces"].int_or(0);
  }
  return network;
}

void read_devices(Field item, TypeFacts& type) {
  type.gpus = only_model(item["gpuInfo"]["gpus"]);
  const Field neurons = item["neuronInfo"]["neuronDevices"];
  for (const Field device : neurons.items()) {
    type.neuron_devices += device["count"].int_or(0);
    type.neuron_cores += device["count"].int_or(0) * device["coreInfo"]["count"].int_or(0);
  }
  type.accelerators = only_model(neurons ? neurons : item["inferenceAcceleratorInfo"]["accelerators"]);
  if (!type.accelerators) return;
  type.accelerators->memory_mib = 0;
  if (neurons) type.accelerators->manufacturer = "aws";
}

void read_storage(Field item, TypeFacts& type) {
  const Field ebs = item["ebsInfo"];
  const Field bandwidth = ebs["ebsOptimizedInfo"]["maximumBandwidthInMbps"];
  if (bandwidth && ebs["ebsOptimizedSupport"].text_or("") == "default")
    type.ebs_bandwidth_mbps = bandwidth.int_or(0);
  const Field store = item["instanceStorageInfo"];
  type.instance_store_gb = store["totalSizeInGB"].int_or(0);
  if (store && store["nvmeSupport"].text_or("") != "unsupported") type.local_nvme_gb = type.instance_store_gb;
}

}  // namespace

std::string architecture_named(std::string_view name) {
  if (name == "x86_64") return "amd64";
  return name == "arm64" ? "arm64" : "";
}

std::optional<TypeFacts> read_type_facts(Field item) {
  TypeFacts type;
  type.name = item["instanceType"].text();
  const Field processor = item["processorInfo"];
  for (const Field name : processor["supportedArchitectures"].items()) {
    if (type.arch.empty()) type.arch = architecture_named(name.text());
  }
  if (type.arch.empty() || !lists(item["supportedVirtualizationTypes"], "hvm")) return std::nullopt;

  type.vcpus = item["vCpuInfo"]["defaultVCpus"].int_or(0);
  type.memory_mib = item["memoryInfo"]["sizeInMiB"].int_or(0);
  type.cpu_manufacturer = as_label(processor["manufacturer"]);
  if (const Field clock = processor["sustainedClockSpeedInGhz"])
    type.cpu_clock_mhz = static_cast<int>(std::lround(clock.number() * 1000));
  type.hypervisor = text_of(item["hypervisor"]);
  type.on_demand = lists(item["supportedUsageClasses"], "on-demand");
  type.spot = lists(item["supportedUsageClasses"], "spot");
  type.encryption_in_transit = item["networkInfo"]["encryptionInTransitSupported"].boolean_or(false);
  type.nitro_enclaves = item["nitroEnclavesSupport"].text_or("") == "supported";
  type.nested_virtualization = lists(processor["supportedFeatures"], "nested-virtualization");
  for (const Field strategy : item["placementGroupInfo"]["supportedStrategies"].items())
    type.placement_strategies.emplace_back(strategy.text());
  type.network = read_network(item["networkInfo"]);
  read_devices(item, type);
  read_storage(item, type);

  if (const TypeFacts* known = EmbeddedFacts::get().type(type.name)) {
    type.network.pod_interfaces = known->network.pod_interfaces;
    type.network.bandwidth_mbps = known->network.bandwidth_mbps;
    type.ebs_volumes = known->ebs_volumes;
  }
  return type;
}

}  // namespace nodesmith::aws
