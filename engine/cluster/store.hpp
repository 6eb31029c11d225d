#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include "cluster/records.hpp"

namespace nodesmith {

// The newest known state of the objects of one kind. Replies to writes and watch events may come in any
// order: an object never goes back to an older version, nor returns once it is deleted, unless a list says
// so.
template <typename Record>
class Store {
 public:
  using Ptr = std::shared_ptr<const Record>;
  // Either may be null. A listener must not change the store.
  using Listener = std::function<void(const Record* before, const Record* after)>;

  [[nodiscard]] Ptr find(std::string_view key) const {
    const auto at = records_.find(key);
    return at != records_.end() ? at->second : nullptr;
  }
  // In the order of their keys.
  [[nodiscard]] auto all() const { return std::views::values(records_); }
  [[nodiscard]] std::size_t size() const { return records_.size(); }

  // Listening changes no object, so readers may do it.
  void on_change(Listener listener) const { listeners_.push_back(std::move(listener)); }

  void put(const Ptr& record) {
    const Meta& meta = record->meta;
    if (tombstones_.contains(meta.uid)) return;
    Ptr& slot = records_[meta.key()];
    if (slot && slot->meta.version >= meta.version) return;
    if (written_during_list_) written_during_list_->insert(meta.key());
    replace(slot, record);
  }

  // Call it before asking for a list. The list is then newer than all that the store holds, even where its
  // versions are lower, as they are once etcd has been restored from a backup. keep_only() ends it.
  void begin_list() { written_during_list_.emplace(); }

  void put_listed(const Ptr& record) {
    const Meta& meta = record->meta;
    if (!predates_list(meta)) return put(record);
    tombstones_.erase(meta.uid);
    Ptr& slot = records_[meta.key()];
    if (!slot || slot->meta.version != meta.version || slot->meta.uid != meta.uid) replace(slot, record);
  }

  void erase(std::string_view key, const std::string& uid) {
    add_tombstone(uid);
    const auto at = records_.find(key);
    if (at == records_.end() || at->second->meta.uid != uid) return;
    const Ptr before = std::move(at->second);
    records_.erase(at);
    tell(before.get(), nullptr);
  }

  // After a list at `version`: erases the objects that are no newer, and that it did not have.
  void keep_only(const std::unordered_set<std::string>& uids, std::int64_t version) {
    std::vector<Ptr> gone;
    for (const Ptr& record : all()) {
      const Meta& meta = record->meta;
      if (!uids.contains(meta.uid) && (meta.version <= version || predates_list(meta)))
        gone.push_back(record);
    }
    written_during_list_.reset();
    for (const Ptr& record : gone) erase(record->meta.key(), record->meta.uid);
  }

 private:
  // Far more than are deleted while one reply is on its way.
  static constexpr std::size_t kMostTombstones = 4096;

  [[nodiscard]] bool predates_list(const Meta& meta) const {
    return written_during_list_ && !written_during_list_->contains(meta.key());
  }

  void replace(Ptr& slot, const Ptr& record) {
    Ptr before = std::exchange(slot, record);
    if (before && before->meta.uid != record->meta.uid) {
      add_tombstone(before->meta.uid);
      tell(before.get(), nullptr);
      before = nullptr;
    }
    tell(before.get(), record.get());
  }

  void tell(const Record* before, const Record* after) const {
    for (const Listener& listener : listeners_) listener(before, after);
  }

  void add_tombstone(const std::string& uid) {
    if (!tombstones_.insert(uid).second) return;
    tombstone_order_.push_back(uid);
    if (tombstone_order_.size() <= kMostTombstones) return;
    tombstones_.erase(tombstone_order_.front());
    tombstone_order_.pop_front();
  }

  std::map<std::string, Ptr, std::less<>> records_;
  mutable std::vector<Listener> listeners_;
  std::unordered_set<std::string> tombstones_;
  std::deque<std::string> tombstone_order_;
  std::optional<std::unordered_set<std::string>> written_during_list_;  // Keys.
};

}  // namespace nodesmith
