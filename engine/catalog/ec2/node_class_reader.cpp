#include "catalog/ec2/node_class_reader.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "base/text.hpp"
#include "document/scalars.hpp"
#include "manifests/values.hpp"

namespace nodesmith::aws {
namespace {

// The family of an alias, such as `al2023@latest`. Its version changes nothing here.
AmiFamily read_alias(Field alias) {
  constexpr std::array<std::string_view, 6> kNames{"al2023",      "al2",         "bottlerocket",
                                                   "windows2019", "windows2022", "windows2025"};
  constexpr std::array kFamilies{AmiFamily::kAl2023,      AmiFamily::kAl2,         AmiFamily::kBottlerocket,
                                 AmiFamily::kWindows2019, AmiFamily::kWindows2022, AmiFamily::kWindows2025};
  const std::string_view name = alias.text().substr(0, alias.text().find('@'));
  const auto* known = std::ranges::find(kNames, name);
  if (known == kNames.end()) {
    alias.fail(concat("expected a family and a version, such as al2023@latest, not ", in_quotes(alias.text()),
                      suggestion(name, kNames)));
  }
  return kFamilies.at(known - kNames.begin());
}

AmiFamily read_family(Field family) {
  using enum AmiFamily;
  // Karpenter v1 turned Ubuntu into Custom.
  return family.choice(
      {"AL2023", "AL2", "Bottlerocket", "Custom", "Windows2019", "Windows2022", "Windows2025", "Ubuntu"},
      {kAl2023, kAl2, kBottlerocket, kCustom, kWindows2019, kWindows2022, kWindows2025, kCustom});
}

void read_images(Field object, NodeClass& node_class, Notices& notices) {
  const Field terms = object["spec"]["amiSelectorTerms"];
  const Field family = object["spec"]["amiFamily"];
  std::optional<AmiFamily> alias;
  for (const Field term : terms.items()) {
    term.check_keys({"alias", "id", "name", "owner", "tags", "ssmParameter"}, notices);
    if (term["alias"]) alias = read_alias(term["alias"]);
  }
  node_class.family = family ? read_family(family) : alias.value_or(AmiFamily::kAl2023);
  if (alias && node_class.family != *alias && node_class.family != AmiFamily::kCustom) {
    family.fail("must be the family of the alias in amiSelectorTerms, or Custom");
  }
  if (!family && !alias)
    notices.assume("NodeClasses without an AMI family", family.location(), "not given, so AL2023");

  for (const Image& image : read_status_images(object, notices)) node_class.images.push_back(image.runs_on);
  if (!node_class.images.empty()) return;
  if (alias || terms.items().empty()) {
    node_class.images = images_of_alias(alias.value_or(node_class.family));
  } else {
    notices.assume("NodeClasses with unknown AMIs", terms.location(),
                   "these AMIs cannot be looked up offline, so they are taken to cover every architecture");
  }
}

std::string_view data_device(AmiFamily family) {
  if (is_windows(family)) return "/dev/sda1";
  return family == AmiFamily::kBottlerocket ? "/dev/xvdb" : "/dev/xvda";
}

std::optional<Amount> read_data_volume(Field mappings, AmiFamily family, Notices& notices) {
  std::optional<Field> root;
  std::optional<Field> data;
  for (const Field mapping : mappings.items()) {
    mapping.check_keys({"deviceName", "rootVolume", "ebs"}, notices);
    mapping["ebs"].check_keys({"volumeSize", "volumeType", "iops", "throughput", "encrypted", "kmsKeyID",
                               "snapshotID", "deleteOnTermination", "volumeInitializationRate"},
                              notices);
    const Field size = mapping["ebs"]["volumeSize"];
    if (size && mapping["rootVolume"].boolean_or(false)) root = size;
    if (family == AmiFamily::kCustom || mapping["deviceName"].string_or("") == data_device(family))
      data = size;
  }
  const std::optional<Field> size = root ? root : data;
  if (!size || !*size) {
    if (!mappings.items().empty()) {
      notices.assume(
          "NodeClasses without a data volume", mappings.location(),
          concat("gives no size for ", family == AmiFamily::kCustom ? "the last volume" : data_device(family),
                 ", which holds pods' storage, so the default size applies"));
    }
    return std::nullopt;
  }
  const Amount bytes = amount_of(resource::kEphemeralStorage, read_quantity(*size));
  if (bytes < 1'000'000'000) size->fail("expected a size in Gi, G, Ti or T, such as 100Gi");
  return bytes;
}

std::optional<Threshold> read_threshold(Field field, std::string_view resource, Notices& notices) {
  if (!field) return std::nullopt;
  const std::string text = field.string();
  if (!text.ends_with('%'))
    return Threshold{.bytes = amount_of(resource, read_quantity(field, resource, notices))};
  const double percent = finite_number(text.substr(0, text.size() - 1)).value_or(-1);
  if (percent < 0 || percent > 100) {
    field.fail(concat("expected a quantity, or a percentage from 0% to 100%, not ", text));
  }
  return Threshold{.percent = percent};
}

Resources read_reserved(Field reserved, Notices& notices) {
  reserved.check_keys({"cpu", "memory", "ephemeral-storage", "pid"}, notices);
  return read_resources(reserved, notices);
}

std::vector<NetworkInterface> read_interfaces(Field list, Notices& notices) {
  std::vector<NetworkInterface> interfaces;
  for (const Field entry : list.items()) {
    entry.check_keys({"networkCardIndex", "deviceIndex", "interfaceType"}, notices);
    const Field type = entry["interfaceType"];
    interfaces.push_back({.card = entry["networkCardIndex"].int_or(0, 0),
                          .device = entry["deviceIndex"].int_or(0, 0),
                          .efa_only = type && type.one_of({"interface", "efa-only"}) == 1});
  }
  return interfaces;
}

void warn_of_offline_limits(Field object, const NodeClass& node_class, Notices& notices) {
  const Field spec = object["spec"];
  if (const Field terms = spec["capacityReservationSelectorTerms"]; !terms.items().empty()) {
    notices.warn("NodeClasses with reservations", terms.location(),
                 "the room left in reservations is unknown offline, so none is used; to plan with them, add "
                 "reserved offerings to an exported catalog");
  }
  if (const Field group = spec["placementGroupSelector"]) {
    notices.warn("NodeClasses with placement groups", group.location(),
                 "the group cannot be looked up offline, so its limits and partitions are left out");
  }
  if (is_windows(node_class.family)) {
    notices.warn("Windows NodeClasses", object.location(),
                 "prices are those of Linux: the Windows licence comes on top");
  }
  if (node_class.family == AmiFamily::kBottlerocket && node_class.kubelet.pods_per_core > 0) {
    notices.warn("unsupported kubelet settings", spec["kubelet"]["podsPerCore"].location(),
                 "Bottlerocket does not support this, so it is ignored");
  }
}

}  // namespace

Kubelet read_kubelet(Field kubelet, Notices& notices) {
  constexpr std::array<std::string_view, 6> kKeys{"maxPods",        "podsPerCore",  "kubeReserved",
                                                  "systemReserved", "evictionHard", "evictionSoft"};
  kubelet.warn_of_typos(kKeys, notices);
  const Field eviction = kubelet["evictionHard"];
  eviction.check_keys(
      {"memory.available", "nodefs.available", "nodefs.inodesFree", "imagefs.available", "imagefs.inodesFree",
       "containerfs.available", "containerfs.inodesFree", "pid.available"},
      notices);
  const Field max_pods = kubelet["maxPods"];
  return {.max_pods = max_pods ? std::optional(max_pods.int_or(0, 0)) : std::nullopt,
          .pods_per_core = kubelet["podsPerCore"].int_or(0, 0),
          .kube_reserved = read_reserved(kubelet["kubeReserved"], notices),
          .system_reserved = read_reserved(kubelet["systemReserved"], notices),
          .memory_threshold = read_threshold(eviction["memory.available"], resource::kMemory, notices),
          .storage_threshold =
              read_threshold(eviction["nodefs.available"], resource::kEphemeralStorage, notices)};
}

NodeClass read_node_class(Field object, Notices& notices) {
  const Field spec = object["spec"];
  spec.check_keys({"amiFamily",
                   "amiSelectorTerms",
                   "associatePublicIPAddress",
                   "blockDeviceMappings",
                   "capacityReservationSelectorTerms",
                   "connectionTracking",
                   "context",
                   "cpuOptions",
                   "detailedMonitoring",
                   "instanceProfile",
                   "instanceStorePolicy",
                   "ipPrefixCount",
                   "kubelet",
                   "metadataOptions",
                   "networkInterfaces",
                   "placementGroupSelector",
                   "role",
                   "securityGroupSelectorTerms",
                   "subnetSelectorTerms",
                   "tags",
                   "userData"},
                  notices);
  NodeClass node_class;
  read_images(object, node_class, notices);
  node_class.data_volume_bytes = read_data_volume(spec["blockDeviceMappings"], node_class.family, notices);
  for (const Field mapping : spec["blockDeviceMappings"].items()) {
    const Field size = mapping["ebs"]["volumeSize"];
    node_class.volumes.push_back(size ? amount_of(resource::kEphemeralStorage, read_quantity(size)) : 0);
  }
  const Field policy = spec["instanceStorePolicy"];
  node_class.raid0 = policy && policy.one_of({"RAID0"}) == 0;
  node_class.kubelet = read_kubelet(spec["kubelet"], notices);
  node_class.network_interfaces = read_interfaces(spec["networkInterfaces"], notices);
  node_class.connection_tracking = !spec["connectionTracking"].entries().empty();
  const Field nesting = spec["cpuOptions"]["nestedVirtualization"];
  node_class.nested_virtualization = nesting && nesting.one_of({"disabled", "enabled"}) == 1;
  warn_of_offline_limits(object, node_class, notices);
  return node_class;
}

std::vector<Image> read_status_images(Field object, Notices& notices) {
  std::vector<Image> images;
  for (const Field entry : object["status"]["amis"].items()) {
    Image& image = images.emplace_back();
    image.id = entry["id"].text_or("");
    image.name = entry["name"].text_or("");
    image.deprecated = entry["deprecated"].boolean_or(false);
    image.runs_on = read_requirements(entry["requirements"], LabelDialect::kKarpenter, notices);
  }
  return images;
}

std::vector<Zone> read_subnet_zones(Field object) {
  std::vector<Zone> zones;
  for (const Field subnet : object["status"]["subnets"].items()) {
    if (subnet["zone"])
      zones.push_back({.name = subnet["zone"].string(), .id = subnet["zoneID"].string_or("")});
  }
  return zones;
}

}  // namespace nodesmith::aws
