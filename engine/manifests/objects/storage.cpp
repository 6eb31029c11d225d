#include <array>
#include <utility>

#include "manifests/objects/kinds.hpp"
#include "manifests/values.hpp"

namespace nodesmith {
namespace {

// The drivers that took over from the volume plugins once built into Kubernetes.
struct Migration {
  std::string_view source;  // The field of a PersistentVolume.
  std::string_view provisioner;
  std::string_view driver;
};
constexpr std::array<Migration, 7> kMigrations{{
    {"awsElasticBlockStore", "kubernetes.io/aws-ebs", "ebs.csi.aws.com"},
    {"gcePersistentDisk", "kubernetes.io/gce-pd", "pd.csi.storage.gke.io"},
    {"azureDisk", "kubernetes.io/azure-disk", "disk.csi.azure.com"},
    {"azureFile", "kubernetes.io/azure-file", "file.csi.azure.com"},
    {"cinder", "kubernetes.io/cinder", "cinder.csi.openstack.org"},
    {"vsphereVolume", "kubernetes.io/vsphere-volume", "csi.vsphere.vmware.com"},
    {"portworxVolume", "kubernetes.io/portworx-volume", "pxd.portworx.com"},
}};

std::string driver_of_volume(Field spec) {
  for (const Migration& migration : kMigrations) {
    if (spec[migration.source]) return std::string(migration.driver);
  }
  return spec["csi"]["driver"].string_or("");
}

std::string driver_of_provisioner(std::string provisioner) {
  for (const Migration& migration : kMigrations) {
    if (provisioner == migration.provisioner) return std::string(migration.driver);
  }
  return provisioner == "kubernetes.io/no-provisioner" ? "" : std::move(provisioner);
}

// Older volumes state their zones and region as labels, with `__` between several.
void add_label_topology(VolumeObject& volume) {
  for (const auto& [written_key, written] : volume.labels) {
    const std::string_view key = stable_key(written_key);
    if (key != label::kZone && key != label::kRegion) continue;
    std::vector<std::string> values;
    for (std::size_t start = 0, end = 0; end != std::string::npos; start = end + 2) {
      end = written.find("__", start);
      values.push_back(written.substr(start, end - start));
    }
    if (volume.reachable_from.empty()) volume.reachable_from.emplace_back();
    for (Requirements& term : volume.reachable_from) term.add(key, ValueSet(Operator::kIn, values));
  }
}

NodeTerms read_topologies(Field list, Notices& notices) {
  NodeTerms terms;
  for (const Field topology : list.items()) {
    topology.check_keys({"matchLabelExpressions"}, notices);
    Requirements& term = terms.emplace_back();
    for (const Field expression : topology["matchLabelExpressions"].required().items()) {
      const std::string key = read_label_key(expression["key"]);
      std::vector<std::string> values = read_strings(expression["values"].required());
      for (std::string& value : values) value = stable_value(key, std::move(value));
      term.add(stable_key(key), ValueSet(Operator::kIn, values));
    }
  }
  return terms;
}

}  // namespace

void read_volume_claim(const Object& object, Inventory& inventory, Notices& notices) {
  inventory.volume_claims[object.name] = {
      .spec = read_volume_claim_spec(object.root, notices),
      .selected_node = object.annotation("volume.kubernetes.io/selected-node").string_or(""),
      .deleting = object.is_deleting(),
      .lost = object.root["status"]["phase"].text_or("") == "Lost"};
}

void read_volume(const Object& object, Inventory& inventory, Notices& notices) {
  const Field spec = object.spec().required();
  spec.check_keys({"accessModes",
                   "capacity",
                   "claimRef",
                   "csi",
                   "nodeAffinity",
                   "persistentVolumeReclaimPolicy",
                   "storageClassName",
                   "volumeMode",
                   "mountOptions",
                   "volumeAttributesClassName",
                   "local",
                   "hostPath",
                   "nfs",
                   "awsElasticBlockStore",
                   "azureDisk",
                   "azureFile",
                   "cephfs",
                   "cinder",
                   "fc",
                   "flexVolume",
                   "flocker",
                   "gcePersistentDisk",
                   "glusterfs",
                   "iscsi",
                   "photonPersistentDisk",
                   "portworxVolume",
                   "quobyte",
                   "rbd",
                   "scaleIO",
                   "storageos",
                   "vsphereVolume"},
                  notices);
  spec["nodeAffinity"].check_keys({"required"}, notices);
  VolumeObject volume{.provides = VolumeClaimSpec{.storage_class = spec["storageClassName"].string_or(""),
                                                  .access_modes = read_access_modes(spec["accessModes"]),
                                                  .block = spec["volumeMode"].text_or("") == "Block"},
                      .labels = read_labels(object.metadata()["labels"]),
                      .driver = driver_of_volume(spec),
                      .reachable_from = read_node_terms(spec["nodeAffinity"]["required"], notices),
                      .deleting = object.is_deleting()};
  if (const Field size = spec["capacity"]["storage"]) volume.provides.size = read_quantity(size);
  if (const Field claim = spec["claimRef"]) {
    volume.reserved_for = {claim["namespace"].string_or("default"), claim["name"].string_or("")};
  }
  add_label_topology(volume);
  inventory.volumes[object.name.name] = std::move(volume);
}

void read_storage_class(const Object& object, Inventory& inventory, Notices& notices) {
  const Field root = object.root;
  root.check_keys({"apiVersion", "kind", "metadata", "provisioner", "parameters", "reclaimPolicy",
                   "mountOptions", "allowVolumeExpansion", "volumeBindingMode", "allowedTopologies"},
                  notices);
  const Field mode = root["volumeBindingMode"];
  inventory.storage_classes[object.name.name] = {
      .driver = driver_of_provisioner(root["provisioner"].string()),
      .topologies = read_topologies(root["allowedTopologies"], notices),
      .waits_for_pod = mode && mode.one_of({"Immediate", "WaitForFirstConsumer"}) == 1,
      .is_default =
          object.annotation("storageclass.kubernetes.io/is-default-class").text_or("") == "true" ||
          object.annotation("storageclass.beta.kubernetes.io/is-default-class").text_or("") == "true",
      .created = std::string(object.metadata()["creationTimestamp"].text_or(""))};
}

}  // namespace nodesmith
