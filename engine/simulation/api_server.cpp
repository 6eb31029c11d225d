#include "simulation/api_server.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <type_traits>
#include <unordered_set>

#include "base/text.hpp"
#include "cluster/encode.hpp"
#include "document/json_text.hpp"

namespace nodesmith::simulation {
namespace {

using Json = nlohmann::json;
using Cause = WriteError::Cause;

std::string key_of(const ObjectRef& object) { return Meta{object.name, object.namespace_name}.key(); }

std::optional<WriteError> check_uid(const Meta* found, const std::string& uid) {
  if (found == nullptr) return WriteError{Cause::kNotFound, "not found"};
  if (!uid.empty() && found->uid != uid) return WriteError{Cause::kConflict, "the uid differs"};
  return std::nullopt;
}

std::optional<WriteError> check_version(const Meta* found, const Meta& before) {
  if (found != nullptr && found->version != before.version)
    return WriteError{Cause::kConflict, "the object has been modified"};
  return check_uid(found, before.uid);
}

const Meta* meta_of(const auto& record) { return record ? &record->meta : nullptr; }

template <typename Record>
void copy_store(const Store<Record>& from, Store<Record>& to, std::int64_t version) {
  std::unordered_set<std::string> uids;
  for (const auto& record : from.all()) {
    uids.insert(record->meta.uid);
    to.put(record);
  }
  to.keep_only(uids, version);
}

}  // namespace

ApiServer::ApiServer(Clock& clock, const ApiResource& node_class) : clock_(clock), state_(node_class) {}

void ApiServer::list(Kind kind, Cache& into) const {
  if (kind == Kind::kPod) return copy_store(state_.pods, into.pods, version_);
  if (kind == Kind::kNode) return copy_store(state_.nodes, into.nodes, version_);
  if (kind == Kind::kNodeClaim) return copy_store(state_.node_claims, into.node_claims, version_);
  if (kind == Kind::kPodDisruptionBudget) return copy_store(state_.pdbs, into.pdbs, version_);
  std::unordered_set<std::string> uids;
  for (const auto& [key, stored] : documents_) {
    if (key.first != kind) continue;
    uids.insert(stored.meta.uid);
    into.put(kind, stored.document->root());
  }
  into.keep_only(kind, uids, version_);
}

void ApiServer::stamp(Meta& meta) {
  meta.version = ++version_;
  if (!meta.uid.empty()) return;
  meta.uid = concat("uid-", version_);
  meta.generation = 1;
  meta.created = std::chrono::floor<std::chrono::seconds>(clock_.now());
}

ApiServer::Change ApiServer::publish(Kind kind, Change change) {
  change(state_);
  for (const auto& watcher : watchers_) watcher(kind, change);
  return change;
}

template <typename Record>
ApiServer::Change ApiServer::put(Kind kind, Store<Record> Cache::* store, Record record) {
  stamp(record.meta);
  const auto shared = std::make_shared<const Record>(std::move(record));
  const Meta& meta = shared->meta;
  // A pod stays for its grace period, and is removed by whoever plays the kubelet.
  if (!meta.deleted || !meta.finalizers.empty() || (kind == Kind::kPod && *meta.deleted > clock_.now()))
    return publish(kind, [store, shared](Cache& cache) { (cache.*store).put(shared); });
  if (kind == Kind::kNodeClaim || (kind == Kind::kNode && !state_.other_objects().resource_slices.empty()))
    collect_dependents(meta.uid);
  return publish(
      kind, [store, shared](Cache& cache) { (cache.*store).erase(shared->meta.key(), shared->meta.uid); });
}

ApiServer::Change ApiServer::write(PodRecord pod) { return put(Kind::kPod, &Cache::pods, std::move(pod)); }
ApiServer::Change ApiServer::write(NodeRecord node) {
  return put(Kind::kNode, &Cache::nodes, std::move(node));
}
ApiServer::Change ApiServer::write(NodeClaimRecord claim) {
  return put(Kind::kNodeClaim, &Cache::node_claims, std::move(claim));
}
ApiServer::Change ApiServer::write(PdbRecord budget) {
  return put(Kind::kPodDisruptionBudget, &Cache::pdbs, std::move(budget));
}

void ApiServer::collect_dependents(const std::string& owner_uid) {
  clock_.after(Duration(100), [this, owner_uid] {
    std::vector<ObjectRef> owned;
    const auto look_in = [&](Kind kind, const auto& store) {
      for (const auto& record : store.all()) {
        if (std::ranges::count(record->meta.owners, owner_uid, &OwnerReference::uid) > 0)
          owned.push_back(ObjectRef::to(kind, record->meta));
      }
    };
    look_in(Kind::kNodeClaim, state_.node_claims);
    look_in(Kind::kNode, state_.nodes);
    for (const auto& [key, stored] : documents_) {
      if (key.first == Kind::kResourceSlice &&
          std::ranges::count(stored.meta.owners, owner_uid, &OwnerReference::uid) > 0)
        owned.push_back(ObjectRef::to(key.first, stored.meta));
    }
    for (const ObjectRef& object : owned) remove(object);
  });
}

ApiServer::Change ApiServer::put_document(Kind kind, std::string json) {
  Json object = Json::parse(json);
  Json& metadata = object["metadata"];
  metadata["resourceVersion"] = std::to_string(++version_);
  if (!metadata.contains("uid"))
    metadata.update({{"uid", concat("uid-", version_)}, {"creationTimestamp", format_time(clock_.now())}});
  json = object.dump();
  const auto document = std::make_shared<const Document>(parse_object(json).value());
  const Meta meta = decode_meta(document->root());
  if (meta.deleted && meta.finalizers.empty()) {
    documents_.erase({kind, meta.key()});
    collect_dependents(meta.uid);
    return publish(kind, [kind, document](Cache& cache) { cache.erase(kind, document->root()); });
  }
  documents_[{kind, meta.key()}] = {meta, std::move(json), document};
  return publish(kind, [kind, document](Cache& cache) { cache.put(kind, document->root()); });
}

void ApiServer::apply(Kind kind, Field object) {
  Json given = Json::parse(to_json(object));
  Json& metadata = given["metadata"];
  if (state_.resource(kind).namespaced && !metadata.contains("namespace")) metadata["namespace"] = "default";
  const Meta name{metadata.value("name", ""), metadata.value("namespace", "")};
  if (const Stored* stored = find_in(documents_, std::pair(kind, name.key()))) {
    Json before = Json::parse(stored->json);
    before["metadata"].merge_patch(metadata);
    metadata = before["metadata"];
    metadata["generation"] =
        stored->meta.generation + (before.value("spec", Json()) != given.value("spec", Json()) ? 1 : 0);
    if (before.contains("status") && !given.contains("status")) given["status"] = before["status"];
  } else {
    metadata["generation"] = 1;
  }
  put_document(kind, given.dump());
}

ApiServer::WriteReply ApiServer::patch(Kind kind, const Meta& before, const std::string& merge_patch) {
  const Stored* stored = find_in(documents_, std::pair(kind, before.key()));
  if (auto error = check_version(stored != nullptr ? &stored->meta : nullptr, before)) return {error};
  Json object = Json::parse(stored->json);
  object.merge_patch(Json::parse(merge_patch));
  return {std::nullopt, put_document(kind, object.dump())};
}

void ApiServer::amend(Kind kind, const std::string& key, const std::string& merge_patch) {
  if (const Stored* stored = find_in(documents_, std::pair(kind, key)))
    patch(kind, Meta(stored->meta), merge_patch);
}

ApiServer::WriteReply ApiServer::create(const NodeRecord& node) {
  if (state_.nodes.find(node.meta.name)) return {WriteError{Cause::kConflict, "already exists"}};
  return {std::nullopt, write(node)};
}

ApiServer::WriteReply ApiServer::create(NodeClaimRecord claim) {
  if (state_.node_claims.find(claim.meta.name)) return {WriteError{Cause::kConflict, "already exists"}};
  claim.status = {};
  for (const OwnerReference& owner : claim.meta.owners) {
    const auto pool = state_.pools.find(owner.name);
    if (!pool || pool->meta.uid != owner.uid) collect_dependents(owner.uid);
  }
  return {std::nullopt, write(std::move(claim))};
}

ApiServer::WriteReply ApiServer::create(const PublishedSlice& slice) {
  if (documents_.contains({Kind::kResourceSlice, slice.name}))
    return {WriteError{Cause::kConflict, "already exists"}};
  return {std::nullopt, put_document(Kind::kResourceSlice, slice.json)};
}

ApiServer::WriteReply ApiServer::update_meta(Kind kind, const Meta& before, const Meta& after) {
  const auto update_in = [&](const auto& store) -> WriteReply {
    const auto found = store.find(before.key());
    if (auto error = check_version(meta_of(found), before)) return {error};
    auto changed = *found;
    changed.meta = after;
    if constexpr (std::is_same_v<decltype(changed), PodRecord>) {
      changed.meta.labels = {};
      if (before.labels != after.labels) relabel(changed, before.labels, after.labels);
    }
    return {std::nullopt, write(std::move(changed))};
  };
  if (kind == Kind::kPod) return update_in(state_.pods);
  if (kind == Kind::kNode) return update_in(state_.nodes);
  return kind == Kind::kNodeClaim ? update_in(state_.node_claims)
                                  : patch(kind, before, kube::patch(before, after));
}

ApiServer::WriteReply ApiServer::update(const NodeRecord& before, const NodeRecord& after) {
  if (auto error = check_version(meta_of(state_.nodes.find(before.meta.name)), before.meta)) return {error};
  return {std::nullopt, write(after)};
}

ApiServer::WriteReply ApiServer::update_status(const NodeClaimRecord& before, const NodeClaimStatus& after) {
  if (auto error = check_version(meta_of(state_.node_claims.find(before.meta.name)), before.meta))
    return {error};
  return {std::nullopt, write(NodeClaimRecord{before.meta, before.spec, after})};
}

template <typename Record>
ApiServer::WriteReply ApiServer::remove_from(Kind kind, Store<Record> Cache::* store,
                                             const ObjectRef& object) {
  const auto found = (state_.*store).find(key_of(object));
  if (auto error = check_uid(meta_of(found), object.uid); error || found->meta.deleted) return {error};
  Record record = *found;
  record.meta.deleted = std::chrono::floor<std::chrono::seconds>(clock_.now());
  put(kind, store, std::move(record));
  return {};
}

ApiServer::WriteReply ApiServer::remove_document(const ObjectRef& object) {
  const Stored* stored = find_in(documents_, std::pair(object.kind, key_of(object)));
  if (auto error = check_uid(stored != nullptr ? &stored->meta : nullptr, object.uid);
      error || stored->meta.deleted)
    return {error};
  return {patch(object.kind, Meta(stored->meta),
                Json{{"metadata", {{"deletionTimestamp", format_time(clock_.now())}}}}.dump())
              .error};
}

ApiServer::WriteReply ApiServer::remove(const ObjectRef& object, std::optional<std::int64_t> grace_seconds) {
  if (object.kind == Kind::kNode) return remove_from(object.kind, &Cache::nodes, object);
  if (object.kind == Kind::kNodeClaim) return remove_from(object.kind, &Cache::node_claims, object);
  if (object.kind == Kind::kPodDisruptionBudget) return remove_from(object.kind, &Cache::pdbs, object);
  if (object.kind != Kind::kPod) return remove_document(object);
  const auto found = state_.pods.find(key_of(object));
  if (auto error = check_uid(meta_of(found), object.uid)) return {error};
  const bool runs = !found->node.empty() && !found->is_finished();
  const Time end =
      clock_.now() + std::chrono::seconds(runs ? grace_seconds.value_or(found->spec->grace_seconds) : 0);
  if (found->meta.deleted && *found->meta.deleted <= end && end > clock_.now()) return {};
  PodRecord pod = *found;
  pod.meta.deleted = end;
  write(std::move(pod));
  return {};
}

ApiServer::WriteReply ApiServer::bind(const ObjectRef& pod, const std::string& node) {
  const auto found = state_.pods.find(key_of(pod));
  if (auto error = check_uid(meta_of(found), pod.uid)) return {error};
  if (!found->node.empty()) return {WriteError{Cause::kConflict, "the pod is bound already"}};
  PodRecord bound = *found;
  bound.node = node;
  bound.unschedulable = false;
  bound.nominated_node.clear();
  bound.daemon_node.clear();
  if (admit_binding) admit_binding(bound);
  write(std::move(bound));
  return {};
}

ApiServer::WriteReply ApiServer::evict(const ObjectRef& pod) {
  const auto found = state_.pods.find(key_of(pod));
  if (auto error = check_uid(meta_of(found), pod.uid); error || found->meta.deleted) return {error};
  if (const std::string why = eviction_blocker ? eviction_blocker(*found) : ""; !why.empty())
    return {WriteError{Cause::kBlocked, why}};
  if (on_eviction) on_eviction(*found);
  return remove(pod);
}

}  // namespace nodesmith::simulation
