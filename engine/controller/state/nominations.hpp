#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "controller/state/context.hpp"
#include "controller/state/host_set.hpp"

namespace nodesmith::controller {

// A plan has put so many replicas on one host. Any pod with their ReplicaKey may go there, so it does not
// matter which of them kube-scheduler places itself, nor that an evicted pod comes back under another name.
struct Nomination {
  std::shared_ptr<const PodSpec> spec;
  int count = 0;
  std::int64_t turn = 0;  // Filling nominations by turn follows an order that the plan found to be legal.
  bool bindable = false;
  std::optional<Time> unwanted_since;  // No such pod has needed a place since then.
  std::optional<Time> unused_since;    // Such a pod has waited since then, though the host is usable.

  [[nodiscard]] ReplicaKey key() const { return spec->replica_key.get(); }
};

struct NominatedHost {
  std::vector<Nomination> nominations;  // Never empty, with one for each ReplicaKey.
  std::int64_t batch = 0;               // The last plan that added to it.
  Time touched;                         // When it last gained or filled a nomination.
};

// A nomination as a snapshot sees it. Valid until the nominations change.
struct UnfilledNomination {
  NodeIndex node = kNone;
  const Nomination* nomination = nullptr;
  int free = 0;  // Less the binds under way.
};

// The part of the plans that has not come true yet: which pods are meant for which host. The provisioner and
// disruptions nominate, the binder fills or withdraws, and a pod that lands fills one whoever bound it. New
// plans count nominated pods as placed, so that no node is bought twice. This is ours, as in Karpenter, and
// is not the nominatedNodeName that kube-scheduler gives a pod that has preempted.
class Nominations {
 public:
  // A bind that the cache does not show yet.
  struct Binding {
    std::string host;
    std::shared_ptr<const PodSpec> spec;
  };

  explicit Nominations(Context& context);

  // What the disruptions under way ask of the other reconcilers.
  HostSet vacating{[this] { announce(); }};  // They are being emptied.
  HostSet pinned{[this] { announce(); }};    // Their nominations must last.
  HostSet held{[this] { announce(); }};      // kube-scheduler must be kept off them.
  HostSet opened{[this] { announce(); }};    // They must be open to it, whoever else wants them held.

  [[nodiscard]] const std::map<std::string, NominatedHost>& by_host() const { return by_host_; }
  [[nodiscard]] const NominatedHost* on(const std::string& host) const { return find_in(by_host_, host); }
  [[nodiscard]] std::vector<UnfilledNomination> unfilled_in(const Snapshot& snapshot) const;  // By turn.
  // When a nomination of the batch was last filled or made.
  [[nodiscard]] Time progress_of(std::int64_t batch) const;

  // One plan's pods, each with its host, in a legal order.
  void nominate(const std::vector<std::pair<std::string, PodPtr>>& batch);
  // After a restart: nominates what the annotations of starting and held NodeClaims say is still to come.
  void restore();
  // `is_over` sees each nomination with its host, and may set its times.
  void withdraw_if(const std::function<bool(const std::string&, Nomination&)>& is_over);
  // Only as far as they are free.
  void withdraw(const Snapshot& snapshot, const std::vector<UnfilledNomination>& unfilled);

  [[nodiscard]] const std::unordered_map<std::string, Binding>& bindings() const {
    return bindings_;
  }  // By uid.
  void note_bind(const PodRecord& pod, const std::string& host) {
    bindings_[pod.meta.uid] = {host, pod.spec};
  }
  // Leaves the host's pods to kube-scheduler, which may be allowed what we are not. The bind must be known.
  void note_refused_bind(const PodRecord& pod);

  // A pod has waited in vain for its nomination, which may have counted on pods that have not left their
  // nodes yet. `leaver` is its uid if it is yet to be evicted.
  void note_stuck(std::optional<std::string> leaver = std::nullopt);
  // The leavers, if any pod has been stuck since the last call.
  [[nodiscard]] std::optional<std::set<std::string>> take_stuck() {
    return std::exchange(stuck_, std::nullopt);
  }
  // A node had to be bought for such a pod, although its disruption had planned a place for it.
  void note_overrun(const PodRecord& pod) { overruns_.insert(pod.spec->replica_key); }
  [[nodiscard]] std::set<std::shared_ptr<const PodSpec>> take_overruns() {
    return std::exchange(overruns_, {});
  }

  // Whether the host has nominations that we are to fill by binding.
  [[nodiscard]] bool awaits_binding(const Host& host) const;
  // A taint of a new node that nobody has declared, and that keeps its nominated pods off it.
  [[nodiscard]] std::optional<Taint> barring_undeclared_taint(const Host& host) const;
  // Whether it has started, and no such taint is left.
  [[nodiscard]] bool is_usable(const Host& host) const {
    return host.node && !host.is_starting() && !barring_undeclared_taint(host);
  }

  // Called after nominate(), and when one of the sets of hosts changes.
  void on_change(std::function<void()> listener) { listeners_.push_back(std::move(listener)); }
  void on_placed_by_others(std::function<void(const PodRecord&)> listener) {
    placed_by_others_ = std::move(listener);
  }

 private:
  void note_arrival(const PodRecord& pod);
  void announce() const;

  Context& context_;
  std::map<std::string, NominatedHost> by_host_;
  std::unordered_map<std::string, Binding> bindings_;
  std::optional<std::set<std::string>> stuck_;
  std::set<std::shared_ptr<const PodSpec>> overruns_;  // Replica keys.
  std::int64_t last_batch_ = 0;
  std::int64_t last_turn_ = 0;
  std::map<std::int64_t, Time> progress_;
  std::vector<std::function<void()>> listeners_;
  std::function<void(const PodRecord&)> placed_by_others_;
};

}  // namespace nodesmith::controller
