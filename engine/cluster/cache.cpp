#include "cluster/cache.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "base/text.hpp"
#include "manifests/objects/kind_table.hpp"

namespace nodesmith {
namespace {

// How a kind gets into an inventory, and out of it.
struct InventoryAccess {
  KindReader* read = nullptr;
  void (*erase)(Inventory&, const ObjectName&) = nullptr;
};

// Empty for a kind that has only a store of its own, in with_store().
InventoryAccess access_to(Kind kind) {
  static const auto table = [] {
    std::array<InventoryAccess, kKindCount> all;
    for (std::size_t at = 0; at < kKindCount; ++at) {
      const KnownKind* row = known_kind(resource_of(static_cast<Kind>(at)).kind);
      if (row != nullptr && row->erase != nullptr) all.at(at) = {row->read, row->erase};
    }
    return all;
  }();
  return table.at(static_cast<std::size_t>(kind));
}

template <typename Record>
void put_in(Store<Record>& store, Record record, bool listed) {
  const auto shared = std::make_shared<const Record>(std::move(record));
  if (listed) return store.put_listed(shared);
  store.put(shared);
}

template <typename Record, typename Index>
void keep_index(const Store<Record>& store, Index& index, auto value_of) {
  store.on_change([&store, &index, value_of](const Record* before, const Record* after) {
    const std::string key = (after != nullptr ? after : before)->meta.key();
    if (before != nullptr && (after == nullptr || value_of(*before) != value_of(*after))) {
      const auto at = index.find(value_of(*before));
      at->second.erase(key);
      if (at->second.empty()) index.erase(at);
    }
    if (after != nullptr) index[value_of(*after)][key] = store.find(key);
  });
}

template <typename Record, typename Index>
auto look_up(const Index& index, std::string_view value) {
  std::vector<typename Store<Record>::Ptr> records;
  if (const auto* group = find_in(index, value)) {
    records.reserve(group->size());
    for (const auto& [key, record] : *group) records.push_back(record);
  }
  return records;
}

template <typename Record, typename Index>
typename Store<Record>::Ptr only_one(const Index& index, std::string_view value) {
  const auto* group = value.empty() ? nullptr : find_in(index, value);
  return group != nullptr && group->size() == 1 ? group->begin()->second : nullptr;
}

}  // namespace

Cache::Cache(const ApiResource& node_class)
    : node_class_(node_class),
      class_label_(
          node_class_label({std::string(group_of(node_class.api_version)), std::string(node_class.kind)})) {
  other_objects_.absent = "does not exist";
  keep_index(pods, pods_by_node_, [](const PodRecord& pod) -> const std::string& { return pod.node; });
  keep_index(pods, pods_by_spec_, [](const PodRecord& pod) { return pod.spec.get(); });
  keep_index(nodes, nodes_by_id_,
             [](const NodeRecord& node) -> const std::string& { return node.provider_id; });
  keep_index(node_claims, node_claims_by_id_,
             [](const NodeClaimRecord& claim) -> const std::string& { return claim.status.provider_id; });
  pdbs.on_change([this](const PdbRecord* before, const PdbRecord* after) {
    if (before == nullptr) {
      if (pdb_selectors_) pdb_selectors_->add(pdbs.find(after->meta.key()));
    } else if (after == nullptr || before->budget.selector != after->budget.selector) {
      pdb_selectors_.reset();
    }
  });
  for (std::size_t at = 0; at < kKindCount; ++at) {
    other_versions_.at(at).on_change(
        [this, kind = static_cast<Kind>(at)](const OtherObject* before, const OtherObject* after) {
          if (after == nullptr) forget_other(kind, before->meta);
        });
  }
}

Cache::Cache(const ApiResource& node_class, const std::vector<Kind>& watched) : Cache(node_class) {
  keeps_deployment_templates_ = std::ranges::count(watched, Kind::kCapacityBuffer) > 0;
  has_device_kinds_ = std::ranges::count(watched, Kind::kResourceClaim) > 0;
}

bool Cache::is_other(Kind kind) const {
  return access_to(kind).read != nullptr && (kind != Kind::kDeployment || keeps_deployment_templates_);
}

// `act` gets the kind's own store, if it has one, and the way from an object to its record.
void Cache::with_store(Kind kind, const auto& act) {
  if (kind == Kind::kPod) act(pods, [this](Field object) { return decode_pod(object, pod_specs_); });
  if (kind == Kind::kNode) act(nodes, decode_node);
  if (kind == Kind::kNodeClaim)
    act(node_claims, [this](Field object) { return decode_node_claim(object, node_class_); });
  if (kind == Kind::kNodePool) act(pools, [this](Field object) { return decode_pool(object, node_class_); });
  if (kind == Kind::kNodeClass) act(node_classes, decode_custom);
  if (kind == Kind::kNodeOverlay) act(overlays, decode_custom);
  if (kind == Kind::kCapacityBuffer) act(buffers, decode_custom);
  if (kind == Kind::kPodDisruptionBudget) act(pdbs, decode_pdb);
  if (kind == Kind::kDeployment) act(deployments, decode_deployment);
  if (kind == Kind::kVolumeAttachment) act(attachments, decode_attachment);
}

void Cache::with_all_stores(Kind kind, const auto& act) {
  if (is_other(kind)) act(other_versions_.at(static_cast<std::size_t>(kind)));
  with_store(kind, [&](auto& store, const auto& /*decode*/) { act(store); });
}

std::string Cache::put(Kind kind, Field object, bool listed) {
  std::string error = is_other(kind) ? put_other(kind, object, decode_meta(object), listed) : "";
  with_store(kind, [&](auto& store, const auto& decode) { put_in(store, decode(object), listed); });
  return error;
}

void Cache::erase(Kind kind, Field object) {
  const Meta meta = decode_meta(object);
  with_all_stores(kind, [&](auto& store) { store.erase(meta.key(), meta.uid); });
}

void Cache::begin_list(Kind kind) {
  with_all_stores(kind, [](auto& store) { store.begin_list(); });
}

void Cache::keep_only(Kind kind, const std::unordered_set<std::string>& uids, std::int64_t version) {
  with_all_stores(kind, [&](auto& store) { store.keep_only(uids, version); });
}

std::string Cache::put_other(Kind kind, Field object, const Meta& meta, bool listed) {
  Store<OtherObject>& versions = other_versions_.at(static_cast<std::size_t>(kind));
  const auto before = versions.find(meta.key());
  put_in(versions, {{meta.name, meta.namespace_name, meta.uid, meta.version, meta.generation}}, listed);
  if (versions.find(meta.key()) == before) return "";
  // A workload's status changes all the time, and decides nothing here.
  if (before && before->meta.uid == meta.uid && meta.generation != 0 &&
      before->meta.generation == meta.generation && !meta.deleted &&
      workload_kind_named(resource_of(kind).kind))
    return "";

  const ObjectName name{meta.namespace_name, meta.name};
  const InventoryAccess access = access_to(kind);
  access.erase(other_objects_, name);
  std::string message;
  try {
    Notices unheard;
    access.read({object, group_of(resource_of(kind).api_version), resource_of(kind).kind, name},
                other_objects_, unheard);
  } catch (const InputError& error) {
    message = concat(error.location().field, ": ", error.complaint());
  }
  const std::size_t users = other_objects_.workloads.size() + other_objects_.pod_templates.size();
  if (other_objects_.templates.size() > (2 * users) + 16) drop_unused_templates(other_objects_);
  for (const auto& listener : other_listeners_) listener(kind);
  return message;
}

void Cache::forget_other(Kind kind, const Meta& meta) {
  access_to(kind).erase(other_objects_, {meta.namespace_name, meta.name});
  for (const auto& listener : other_listeners_) listener(kind);
}

void Cache::set_default_spreads(std::vector<SpreadConstraint> spreads) {
  other_objects_.default_spreads = std::move(spreads);
}

std::vector<Store<PodRecord>::Ptr> Cache::pods_on(std::string_view node) const {
  return look_up<PodRecord>(pods_by_node_, node);
}

void Cache::PdbSelectors::add(const Store<PdbRecord>::Ptr& record) {
  if (!record->budget.selector) return;
  index.add({&record->budget.namespace_name, 1}, *record->budget.selector);
  records.push_back(record);
}

std::vector<const PdbRecord*> Cache::pdbs_of(const PodRecord& pod) const {
  if (!pdb_selectors_) {
    pdb_selectors_.emplace();
    for (const auto& record : pdbs.all()) pdb_selectors_->add(record);
  }
  std::vector<Index> numbers;
  pdb_selectors_->index.find(pod.meta.namespace_name, pod.spec->pod.shape.labels, numbers);
  std::vector<const PdbRecord*> found;
  found.reserve(numbers.size());
  for (const Index at : numbers) found.push_back(pdbs.find(pdb_selectors_->records[at]->meta.key()).get());
  std::ranges::sort(found, {}, [](const PdbRecord* record) { return std::string_view(record->meta.name); });
  return found;
}

std::vector<Store<NodeRecord>::Ptr> Cache::nodes_with(std::string_view provider_id) const {
  if (provider_id.empty()) return {};
  return look_up<NodeRecord>(nodes_by_id_, provider_id);
}

std::vector<Store<NodeClaimRecord>::Ptr> Cache::node_claims_with(std::string_view provider_id) const {
  if (provider_id.empty()) return {};
  return look_up<NodeClaimRecord>(node_claims_by_id_, provider_id);
}

Store<NodeRecord>::Ptr Cache::node_of(const NodeClaimRecord& claim) const {
  return only_one<NodeRecord>(nodes_by_id_, claim.status.provider_id);
}

Store<NodeClaimRecord>::Ptr Cache::node_claim_of(const NodeRecord& node) const {
  return only_one<NodeClaimRecord>(node_claims_by_id_, node.provider_id);
}

bool Cache::is_ours(const NodeClassRef& ref) const {
  return ref.kind == node_class_.kind && ref.group == group_of(node_class_.api_version);
}

}  // namespace nodesmith
