#pragma once

#include <vector>

#include "solver/feasibility/replay.hpp"
#include "solver/pack/kernels.hpp"
#include "solver/pack/open_bin.hpp"
#include "solver/search/partial_solution.hpp"

// The packer's view of a partial solution: items to be put into bins. The domains are settled by then, so
// only sizes, per-node caps and quotas are left to keep.
namespace nodesmith::solver {

// So many pods of one item type.
struct ItemCount {
  Index item_type = kNone;
  int pods = 0;

  auto operator<=>(const ItemCount&) const = default;
};

using ItemCounts = std::vector<ItemCount>;

// A node and the pods that the packer may move.
struct Bin {
  Offer offer;  // Of a new node.
  // Its host in the partial solution, if the node exists or holds pods that may not move. It then *stays*.
  HostIndex host = kNone;
  ItemCounts contents;

  [[nodiscard]] bool stays() const { return host != kNone; }
};

// The least that any resource counts for in the value of pods.
inline constexpr double kLeastShareOfValue = 0.0005;

// What does not change while a partial solution is packed.
class PackingProblem {
 public:
  // Pods that have a host in the partial solution become item types too, unless a rule ties them to their
  // neighbours there.
  explicit PackingProblem(PartialSolution partial);
  PackingProblem(const PackingProblem&) = delete;
  PackingProblem& operator=(const PackingProblem&) = delete;

  const Compiled& compiled;
  Kernels kernels;
  std::vector<BinRules> bin_rules;
  std::vector<ItemType> item_types;
  std::vector<double> values;  // What a pod of each item type costs in the LP relaxation; positive.
  std::vector<double> prices;  // What a unit of each resource costs there, on average; positive.
  double floor = 0;            // What all item types cost there.

  std::vector<Index> part_of_site;  // No pod can move between sites of different parts.

  bool ignores_quotas = false;

  std::vector<Bin> first_bins;  // The partial solution's hosts.
  ItemCounts unpacked;          // The partial solution's item types.

  [[nodiscard]] ClassIndex class_of(Index item_type) const { return item_types[item_type].pod_class; }
  [[nodiscard]] AmountSpan request_of(Index item_type) const { return compiled.request(class_of(item_type)); }
  [[nodiscard]] const BinRules& rules_of(Index item_type) const {
    return bin_rules[compiled.pods.classes[class_of(item_type)].profile];
  }
  // The node with only the pods that may not move.
  [[nodiscard]] OpenBin start_of(const Bin& bin) const;
  [[nodiscard]] OpenBin open(const Bin& bin) const;
  [[nodiscard]] SiteIndex site_of(const Bin& bin) const {
    return bin.offer.exists() ? bin.offer.site : compiled.nodes.existing[bin.host].site;
  }
  [[nodiscard]] AmountSpan available_in(const Bin& bin) const {
    return bin.offer.exists() ? compiled.available(bin.offer) : compiled.nodes.existing[bin.host].available;
  }
  // The sites at which a node may be bought for the item type.
  [[nodiscard]] SiteSet sites_to_buy(Index item_type) const {
    const SiteSet& sites = item_types[item_type].sites;
    return compiled.pods.share_special_sites ? sites - compiled.pods.classes[class_of(item_type)].unneeded
                                             : sites;
  }
  // Whether it is a new node of a type that some of the pods on it may not need.
  [[nodiscard]] bool is_special(const Bin& bin) const {
    return compiled.pods.share_special_sites && bin.offer.exists() &&
           compiled.nodes.special_sites.has(bin.offer.site);
  }
  // The launch sites that all of its item types allow.
  [[nodiscard]] SiteSet sites_of(const Bin& bin) const;
  // What the packer can save of it.
  [[nodiscard]] double cost_of(const Bin& bin) const { return bin.stays() ? 0 : compiled.cost(bin.offer); }
  [[nodiscard]] double cost_of(const std::vector<Bin>& bins) const;
  [[nodiscard]] RemainingLimits limits_after(const std::vector<Bin>& bins) const;
  [[nodiscard]] double value_of(const Bin& bin) const;

  // The partial solution's order, with each item type's pods dealt out to their bins.
  [[nodiscard]] ProposedPlan proposal(const std::vector<Bin>& bins) const;

 private:
  [[nodiscard]] std::vector<bool> find_tied_hosts() const;
  void release_hosts();
  void appraise();

  IndexedVector<HostIndex, HostState> hosts_;
  std::vector<PlannedStep> steps_;
  IndexedVector<HostIndex, OpenBin> starts_;
};

// Adds pods to the count of their item type, or appends one.
void add_count(ItemCounts& contents, Index item_type, int pods);
// Also sorts them.
void merge_counts(ItemCounts& contents);

}  // namespace nodesmith::solver
