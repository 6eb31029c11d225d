#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "controller/common/context.hpp"

namespace nodesmith::controller {

// Places for some replicas on one host. Any pod of the spec may take one, so it does not matter which of them
// kube-scheduler places itself, nor that an evicted pod comes back under another name.
struct Slot {
  std::shared_ptr<const PodSpec> spec;
  int count = 0;
  std::int64_t turn = 0;  // Filling slots by turn follows an order that the plan found to be legal.
  bool bindable = false;
  std::optional<Time> unwanted_since;  // No pod of the spec has needed a place since then.
};

struct Booking {
  std::vector<Slot> slots;
  std::int64_t batch = 0;  // The last plan that added to it.
  Time touched;            // When it last gained or filled a slot.
};

// The part of the plans that has not come true yet.
class Bookings {
 public:
  // A bind that the cache does not show yet.
  struct Binding {
    std::string host;
    std::shared_ptr<const PodSpec> spec;
  };

  explicit Bookings(Context& context);

  std::map<std::string, Booking, std::less<>> by_host;
  std::unordered_map<std::string, Binding> bindings;  // By the pod's uid.
  // A disruption under way is emptying these hosts,
  std::set<std::string, std::less<>> vacating;
  // has closed these, which a budget then counts,
  std::map<std::string, DisruptionReason, std::less<>> closed;
  // needs the bookings of these to last,
  std::multiset<std::string, std::less<>> pinned;
  // and needs kube-scheduler kept off these.
  std::multiset<std::string, std::less<>> shielded;
  // A node had to be bought for pods of these, although their disruption had planned places for them.
  std::set<std::shared_ptr<const PodSpec>> overran;

  [[nodiscard]] std::int64_t start_batch() { return ++last_batch_; }
  void book(const std::string& host, const PodRecord& pod, std::int64_t batch);
  // After a restart: books what the annotations of starting and held claims say is still to come.
  void restore();

  // Whether the host has slots that we are to fill by binding.
  [[nodiscard]] bool awaits_binding(const Host& host) const;
  // When a slot of the batch was last filled or made.
  [[nodiscard]] Time progress_of(std::int64_t batch) const;

  // To be called after any change to the members above.
  void announce() const;
  void on_change(std::function<void()> listener) { listeners_.push_back(std::move(listener)); }
  void on_placed_by_others(std::function<void(const PodRecord&)> listener) {
    placed_by_others_ = std::move(listener);
  }

 private:
  void note_arrival(const PodRecord& pod);

  Context& context_;
  std::int64_t last_batch_ = 0;
  std::int64_t last_turn_ = 0;
  std::map<std::int64_t, Time> progress_;
  std::vector<std::function<void()>> listeners_;
  std::function<void(const PodRecord&)> placed_by_others_;
};

// A slot as a snapshot sees it.
struct Opening {
  Index node = kNone;
  const Slot* slot = nullptr;
  int free = 0;  // Less the binds under way.
};

// By turn. Valid until the bookings change.
[[nodiscard]] std::vector<Opening> openings_in(const Snapshot& snapshot, const Bookings& bookings);

// Gives up the free places of these. Returns whether there were any.
bool cancel_openings(Bookings& bookings, const Snapshot& snapshot, const std::vector<Opening>& openings);

// The snapshot's pending pods by spec, for handing out to openings.
class Queues {
 public:
  // Takes the pods in this order.
  Queues(const Snapshot& snapshot, const std::vector<Index>& pods);

  [[nodiscard]] Index next(const Slot& slot) const;  // kNone if there is none.
  void pop(const Slot& slot) { pods_[slot.spec.get()].pop_back(); }

 private:
  std::unordered_map<const PodSpec*, std::vector<Index>> pods_;  // The next is last.
};

}  // namespace nodesmith::controller
