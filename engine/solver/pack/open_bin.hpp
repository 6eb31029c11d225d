#pragma once

#include <span>
#include <vector>

#include "solver/feasibility/host_load.hpp"
#include "solver/search/partial_solution.hpp"

// The rules within one node, as the packer keeps them. The feasibility check tests a pod against those that
// came before it, but the packer adds and removes pods in any order. So each rule becomes a *cap* that binds
// the whole node for as long as its pod is there. This only guides the packing; the replay decides what is
// valid.
namespace nodesmith::solver {

// A node that holds the pod may count at most `limit` pods in the counter.
struct PerNodeCap {
  CounterIndex counter = kNone;
  int limit = 0;
  bool self = false;
};

// A profile's rules on one node, restated so that they hold whichever pod is packed first. Preferences are
// kept like hard rules.
struct BinRules {
  std::vector<PerNodeCap> caps;
  // Counters whose caps ignore this profile's pods: every pod that tests them is placed before these are.
  std::vector<CounterIndex> unseen_in;
  std::vector<CounterIndex> seen_in;  // The other per-node counters that they add to.
};

// By profile.
[[nodiscard]] std::vector<BinRules> bin_rules_for(const PartialSolution& partial);

// A node that is being packed: its load, and the caps of the pods on it.
class OpenBin {
 public:
  struct Allowance {
    int pods = 0;
    CounterIndex full_counter = kNone;  // If a cap of another pod lets no more of this counter in.
  };

  OpenBin(const Compiled& compiled, std::span<const BinRules> bin_rules, HostLoad start)
      : compiled_(&compiled), bin_rules_(bin_rules), load_(std::move(start)) {}

  [[nodiscard]] const HostLoad& load() const { return load_; }
  // How many more pods of the class the caps allow, up to `wanted`.
  [[nodiscard]] Allowance allowance(ClassIndex pod_class, int wanted) const;
  [[nodiscard]] Allowance allowance(const ItemType& item, int wanted) const {
    return item.group.empty() ? allowance(item.pod_class, wanted) : group_allowance(item.group, wanted);
  }
  // A negative number takes pods out.
  void add(ClassIndex pod_class, int pods);
  void add(const ItemType& item, int count) {
    if (item.group.empty()) add(item.pod_class, count);
    for (const auto& [pod_class, pods] : item.group) add(pod_class, pods * count);
  }

 private:
  struct Held {
    CounterIndex counter;
    int limit;  // kUnseen: `pods` are not caps, but pods that the counter's caps do not count.
    int pods;
  };
  static constexpr int kUnseen = -1;

  [[nodiscard]] const BinRules& rules_of(ClassIndex pod_class) const {
    return bin_rules_[compiled_->pods.classes[pod_class].profile];
  }
  [[nodiscard]] int counted(CounterIndex counter) const;
  void hold(const Held& some);
  [[nodiscard]] Allowance group_allowance(std::span<const ClassCount> group, int wanted) const;

  const Compiled* compiled_;
  std::span<const BinRules> bin_rules_;
  HostLoad load_;
  InlineVector<Held, 6> held_;
  CounterFilter holds_;
};

}  // namespace nodesmith::solver
