#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/clock.hpp"
#include "cluster/api.hpp"

namespace nodesmith::simulation {

// Holds a cluster's objects, with versions, preconditions, finalizers, graceful deletion and owners. Its
// calls take effect at once, and must not be made from a listener on its state.
class ApiServer {
 public:
  // Brings one object of a cache up to date.
  using Change = std::function<void(Cache&)>;
  struct WriteReply {
    std::optional<WriteError> error;
    Change change;  // The object as it now is, where the real one would return it.
  };

  ApiServer(Clock& clock, const ApiResource& node_class);

  [[nodiscard]] const Cache& state() const { return state_; }
  void watch(std::function<void(Kind, const Change&)> watcher) { watchers_.push_back(std::move(watcher)); }
  void list(Kind kind, Cache& into) const;
  void add_other_objects(std::function<void(Inventory&)> add) {
    add_ = std::move(add);
    add_other_objects(state_);
  }
  void add_other_objects(Cache& cache) const {
    if (add_) cache.add_other_objects(add_);
  }

  // Each creates or overwrites, with no precondition.
  Change write(PodRecord pod);
  Change write(NodeRecord node);
  Change write(NodeClaimRecord claim);
  Change write(PdbRecord budget);
  // For the other kinds. An object that exists keeps its status and the metadata that `object` does not set.
  void apply(Kind kind, Field object);

  WriteReply create(const NodeRecord& node);
  WriteReply create(NodeClaimRecord claim);
  WriteReply create(const PublishedSlice& slice);
  WriteReply update_meta(Kind kind, const Meta& before, const Meta& after);
  WriteReply update(const NodeRecord& before, const NodeRecord& after);
  WriteReply update_status(const NodeClaimRecord& before, const NodeClaimStatus& after);
  // A JSON merge patch, for the kinds that apply() takes.
  WriteReply patch(Kind kind, const Meta& before, const std::string& merge_patch);
  // The same with no precondition. `key` is `namespace/name`, or the name alone.
  void amend(Kind kind, const std::string& key, const std::string& merge_patch);
  // An empty uid is no precondition.
  WriteReply remove(const ObjectRef& object, std::optional<std::int64_t> grace_seconds = std::nullopt);
  WriteReply bind(const ObjectRef& pod, const std::string& node);
  WriteReply evict(const ObjectRef& pod);

  // Says why a pod may not be evicted, or nothing.
  std::function<std::string(const PodRecord&)> eviction_blocker;
  // Changes a pod that is being bound, as an admission plugin does.
  std::function<void(PodRecord&)> admit_binding;
  // Applies a change of labels to a pod, whose record keeps them in its spec.
  std::function<void(PodRecord&, const Labels& before, const Labels& after)> relabel;
  std::function<void(const PodRecord&)> on_eviction;
  // For those who tell a controller's doing from that of others. It has sent a bind, an eviction or a
  // deletion of a pod, knowing what its cache holds,
  std::function<void(const ObjectRef& pod, const Cache& known)> on_request;
  // and one of its writes is being served.
  bool serves_controller = false;
  std::function<void(const Event&)> on_event;

 private:
  struct Stored {
    Meta meta;
    std::string json;
    std::shared_ptr<const Document> document;
  };

  template <typename Record>
  Change put(Kind kind, Store<Record> Cache::* store, Record record);
  template <typename Record>
  WriteReply remove_from(Kind kind, Store<Record> Cache::* store, const ObjectRef& object);
  Change put_document(Kind kind, std::string json);
  WriteReply remove_document(const ObjectRef& object);
  void stamp(Meta& meta);
  Change publish(Kind kind, Change change);
  void collect_dependents(const std::string& owner_uid);

  Clock& clock_;
  Cache state_;
  std::int64_t version_ = 0;
  std::function<void(Inventory&)> add_;
  std::map<std::pair<Kind, std::string>, Stored> documents_;
  std::vector<std::function<void(Kind, const Change&)>> watchers_;
};

}  // namespace nodesmith::simulation
