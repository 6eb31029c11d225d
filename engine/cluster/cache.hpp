#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <ranges>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "cluster/decode.hpp"
#include "cluster/store.hpp"
#include "document/field.hpp"
#include "manifests/objects/inventory.hpp"
#include "model/selector_index.hpp"

namespace nodesmith {

// What one process knows of a cluster, as a client-go informer does: a Store of typed records for each kind
// that the reconcilers act on, and an Inventory of the other objects that scheduling reads. It may lag behind
// the API server, but never behind a write whose reply has come.
class Cache {
 public:
  // `node_class` is the provider's kind: a nodeClassRef with only a name means one of these.
  explicit Cache(const ApiResource& node_class);
  // For a process that fills it with only these kinds.
  Cache(const ApiResource& node_class, const std::vector<Kind>& watched);
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;

  template <typename Record>
  using Group = std::map<std::string, typename Store<Record>::Ptr>;

  Store<PodRecord> pods;
  Store<NodeRecord> nodes;
  Store<NodeClaimRecord> node_claims;
  Store<PoolRecord> pools;
  Store<CustomRecord> node_classes;
  Store<CustomRecord> overlays;
  Store<CustomRecord> buffers;
  Store<PdbRecord> pdbs;
  Store<DeploymentRecord> deployments;
  Store<AttachmentRecord> attachments;

  // Each takes an object as the API server sends it. put() returns why a part of it could not be read, or
  // nothing; it throws InputError only if the object has no usable metadata.
  std::string put(Kind kind, Field object) { return put(kind, object, /*listed=*/false); }
  void erase(Kind kind, Field object);
  // The steps of a list, as in Store.
  void begin_list(Kind kind);
  std::string put_listed(Kind kind, Field object) { return put(kind, object, /*listed=*/true); }
  void keep_only(Kind kind, const std::unordered_set<std::string>& uids, std::int64_t version);

  // While a kind's watch is known to be broken, its objects may be any age.
  void set_behind(Kind kind, bool behind) { behind_.at(static_cast<std::size_t>(kind)) = behind; }
  [[nodiscard]] bool is_behind(Kind kind) const { return behind_.at(static_cast<std::size_t>(kind)); }

  // The objects of all kinds that have no store above, and the buffers, as scheduling reads them.
  [[nodiscard]] const Inventory& other_objects() const { return other_objects_; }
  void on_other_change(std::function<void(Kind)> listener) const {
    other_listeners_.push_back(std::move(listener));
  }
  // Whether it is filled with the kinds of kDeviceKinds. If not, no pod with a resource claim is planned.
  [[nodiscard]] bool has_device_kinds() const { return has_device_kinds_; }
  void set_has_device_kinds(bool has) { has_device_kinds_ = has; }
  void set_default_spreads(std::vector<SpreadConstraint> spreads);
  // Adds other objects that come from no API server. No listener hears of it, so it must come first.
  void add_other_objects(const std::function<void(Inventory&)>& add) { add(other_objects_); }

  // In the order of their keys. Finished pods too. The empty name gives the pods that have no node.
  [[nodiscard]] std::vector<Store<PodRecord>::Ptr> pods_on(std::string_view node) const;
  // Those that select it, in the order of their keys.
  [[nodiscard]] std::vector<const PdbRecord*> pdbs_of(const PodRecord& pod) const;
  // By their keys. Null if there are none.
  [[nodiscard]] const Group<PodRecord>* pods_with(const PodSpec* spec) const {
    return find_in(pods_by_spec_, spec);
  }
  [[nodiscard]] std::size_t spec_count() const { return pods_by_spec_.size(); }
  [[nodiscard]] std::vector<Store<NodeRecord>::Ptr> nodes_with(std::string_view provider_id) const;
  [[nodiscard]] std::vector<Store<NodeClaimRecord>::Ptr> node_claims_with(std::string_view provider_id) const;
  // The only one with the other's provider id; otherwise null.
  [[nodiscard]] Store<NodeRecord>::Ptr node_of(const NodeClaimRecord& claim) const;
  [[nodiscard]] Store<NodeClaimRecord>::Ptr node_claim_of(const NodeRecord& node) const;

  [[nodiscard]] const ApiResource& resource(Kind kind) const {
    return kind == Kind::kNodeClass ? node_class_ : resource_of(kind);
  }
  // Whether a pool or claim with this reference is the provider's to handle.
  [[nodiscard]] bool is_ours(const NodeClassRef& ref) const;
  [[nodiscard]] bool is_ours(const NodeRecord& node) const { return node.meta.labels.contains(class_label_); }

 private:
  struct OtherObject {
    Meta meta;
  };
  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  template <typename Record>
  using Grouped = std::unordered_map<std::string, Group<Record>, TextHash, std::equal_to<>>;

  [[nodiscard]] bool is_other(Kind kind) const;
  void with_store(Kind kind, const auto& act);
  void with_all_stores(Kind kind, const auto& act);
  std::string put(Kind kind, Field object, bool listed);
  std::string put_other(Kind kind, Field object, const Meta& meta, bool listed);
  void forget_other(Kind kind, const Meta& meta);

  ApiResource node_class_;
  std::string class_label_;
  // Whether Deployments are among other_objects() too. Only buffers need them there, and each change of such
  // an object has all pods resolved afresh.
  bool keeps_deployment_templates_ = true;
  bool has_device_kinds_ = true;
  std::array<bool, kKindCount> behind_{};
  PodSpecs pod_specs_;
  Inventory other_objects_;
  std::array<Store<OtherObject>, kKindCount> other_versions_;
  mutable std::vector<std::function<void(Kind)>> other_listeners_;
  Grouped<PodRecord> pods_by_node_;
  std::unordered_map<const PodSpec*, Group<PodRecord>> pods_by_spec_;
  // The records only keep the selectors alive. Unset: to be made again.
  struct PdbSelectors {
    SelectorIndex index;
    std::vector<Store<PdbRecord>::Ptr> records;

    void add(const Store<PdbRecord>::Ptr& record);
  };
  mutable std::optional<PdbSelectors> pdb_selectors_;
  Grouped<NodeRecord> nodes_by_id_;
  Grouped<NodeClaimRecord> node_claims_by_id_;
};

}  // namespace nodesmith
