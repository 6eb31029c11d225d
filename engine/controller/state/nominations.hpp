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

#include "controller/state/context.hpp"

namespace nodesmith::controller {

// Places for some replicas on one host. Any pod with their ReplicaKey may take one, so it does not matter
// which of them kube-scheduler places itself, nor that an evicted pod comes back under another name.
struct Nomination {
  std::shared_ptr<const PodSpec> spec;
  int count = 0;
  std::int64_t turn = 0;  // Filling slots by turn follows an order that the plan found to be legal.
  bool bindable = false;
  std::optional<Time> unwanted_since;  // No such pod has needed a place since then.
  std::optional<Time> unused_since;    // Such a pod has waited since then, though the host is usable.

  [[nodiscard]] ReplicaKey key() const { return spec->replica_key.get(); }
};

struct NominatedHost {
  std::vector<Nomination> nominations;
  std::int64_t batch = 0;  // The last plan that added to it.
  Time touched;            // When it last gained or filled a slot.
};

// The part of the plans that has not come true yet.
class Nominations {
 public:
  // A bind that the cache does not show yet.
  struct Binding {
    std::string host;
    std::shared_ptr<const PodSpec> spec;
  };

  struct Tainting {
    std::string reason;
    bool draining = false;  // Its replacements have started.
  };

  explicit Nominations(Context& context);

  std::map<std::string, NominatedHost, std::less<>> by_host;
  std::unordered_map<std::string, Binding> bindings;  // By the pod's uid.
  // A disruption under way is emptying these hosts,
  std::set<std::string, std::less<>> vacating;
  // has closed these, which a budget then counts,
  std::map<std::string, Tainting, std::less<>> tainted;
  // needs the bookings of these to last,
  std::multiset<std::string, std::less<>> pinned;
  // needs kube-scheduler kept off these,
  std::multiset<std::string, std::less<>> held;
  // and needs these open to it, whoever else wants them held.
  std::multiset<std::string, std::less<>> opened;
  // The pools whose outdated nodes are being replaced.
  std::set<std::string, std::less<>> rolling;
  // A pod has waited in vain for its slot, which may have counted on pods that have not left their nodes yet.
  bool has_stuck_pod = false;
  // Uids of pods that are yet to be evicted, and could use no slot of theirs for that same reason.
  std::set<std::string> stuck_leavers;

  // A node had to be bought for pods of these, although their disruption had planned places for them.
  std::set<std::shared_ptr<const PodSpec>> overran;  // Replica keys.

  [[nodiscard]] std::int64_t start_batch() { return ++last_batch_; }
  void nominate(const std::string& host, const PodRecord& pod, std::int64_t batch);
  // After a restart: books what the annotations of starting and held claims say is still to come.
  void restore();

  // Whether the host has slots that we are to fill by binding.
  [[nodiscard]] bool awaits_binding(const Host& host) const;
  // A taint of a new node that nobody has declared, and that keeps pods out of their slots there.
  [[nodiscard]] std::optional<Taint> barring_undeclared_taint(const Host& host) const;
  // Whether it has started, and no such taint is left.
  [[nodiscard]] bool is_usable(const Host& host) const {
    return host.node && !host.is_starting() && !barring_undeclared_taint(host);
  }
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

// One user's entries in one of the multisets of Nominations. They go when it does.
class HostSet {
 public:
  explicit HostSet(std::multiset<std::string, std::less<>>& all) : all_(all) {}
  HostSet(const HostSet&) = delete;
  HostSet& operator=(const HostSet&) = delete;
  ~HostSet() { assign({}); }

  // Returns whether that changed anything.
  bool assign(std::set<std::string> hosts);
  [[nodiscard]] const std::set<std::string>& hosts() const { return hosts_; }

 private:
  std::multiset<std::string, std::less<>>& all_;
  std::set<std::string> hosts_;
};

// A slot as a snapshot sees it.
struct UnfilledNomination {
  NodeIndex node = kNone;
  const Nomination* nomination = nullptr;
  int free = 0;  // Less the binds under way.
};

// By turn. Valid until the bookings change.
[[nodiscard]] std::vector<UnfilledNomination> unfilled_nominations(const Snapshot& snapshot,
                                                                   const Nominations& nominations);

// Gives up the free places of these. Returns whether there were any.
bool cancel_nominations(Nominations& nominations, const Snapshot& snapshot,
                        const std::vector<UnfilledNomination>& unfilled);

// The snapshot's pending pods by ReplicaKey, for handing out to openings.
class Queues {
 public:
  // Takes the pods in this order.
  Queues(const Snapshot& snapshot, const std::vector<PodIndex>& pods);

  [[nodiscard]] PodIndex next(const Nomination& nomination) const;  // kNone if there is none.
  void pop(const Nomination& nomination) { pods_[nomination.key()].pop_back(); }

 private:
  std::unordered_map<ReplicaKey, std::vector<PodIndex>> pods_;  // The next is last.
};

}  // namespace nodesmith::controller
