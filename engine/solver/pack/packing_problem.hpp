#pragma once

#include <deque>
#include <vector>

#include "solver/feasibility/replay.hpp"
#include "solver/lp/lp_relaxation.hpp"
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

// Of a node that holds only a few pods.
inline constexpr double kUsualFullness = 0.85;

// What does not change while a partial solution is packed.
class PackingProblem {
 public:
  // Pods that have a host in the partial solution become items too, alone or in groups, unless a rule ties
  // them to that host.
  explicit PackingProblem(PartialSolution partial);
  PackingProblem(const PackingProblem&) = delete;
  PackingProblem& operator=(const PackingProblem&) = delete;

  const Compiled& compiled;
  Kernels kernels;
  std::vector<BinRules> bin_rules;
  std::vector<ItemType> item_types;
  std::vector<double> values;  // What a pod of each item type costs in the LP relaxation; positive.
  std::vector<double> prices;  // What a unit of each resource costs there, on average; positive.
  std::vector<double> totals;  // Of each resource, over all item types.
  double floor = 0;            // What all item types cost there.

  double small_type_fullness = 1;  // That those figures assume. See lp/small_types.hpp.
  bool has_misleading_types = false;

  std::vector<Index> part_of_site;  // No pod can move between sites of different parts.

  bool ignores_quotas = false;

  std::vector<Bin> first_bins;  // The partial solution's hosts.
  ItemCounts unpacked;          // The partial solution's item types.

  // Works out the values and prices again.
  void appraise(double fullness);

  [[nodiscard]] AmountSpan request_of(Index item_type) const {
    return AmountSpan(requests_).subspan(item_type * compiled.dims(), compiled.dims());
  }
  [[nodiscard]] double bulk_of(Index item_type) const { return facts_[item_type].bulk; }
  // Of a group, those of all its members. They only guide: OpenBin tests each member by its own.
  [[nodiscard]] const BinRules& rules_of(Index item_type) const { return *facts_[item_type].rules; }
  [[nodiscard]] Demand demand_of(Index item_type, SiteSet sites, int pods) const {
    return {item_types[item_type].pod_class, std::move(sites), pods, request_of(item_type),
            bulk_of(item_type)};
  }
  // A new node with one item of the type.
  [[nodiscard]] HostLoad load_of(Index item_type) const;
  // How many more items of the type the resources allow, up to `wanted`.
  [[nodiscard]] int how_many_fit(const OpenBin& bin, Index item_type, AmountSpan available, int wanted) const;
  // The node with only the pods that may not move.
  [[nodiscard]] OpenBin start_of(const Bin& bin) const;
  [[nodiscard]] OpenBin open(const Bin& bin) const;
  [[nodiscard]] SiteIndex site_of(const Bin& bin) const {
    return bin.offer.exists() ? bin.offer.site : compiled.nodes.existing[bin.host].site;
  }
  [[nodiscard]] AmountSpan available_in(const Bin& bin) const {
    return bin.offer.exists() ? compiled.available(bin.offer) : compiled.nodes.existing[bin.host].available;
  }
  // Volumes that its pods share are left out of account.
  void measure_free_space(const Bin& bin, std::span<Amount> free) const;
  // The sites at which a node may be bought for the item type.
  [[nodiscard]] const SiteSet& sites_to_buy(Index item_type) const {
    return sites_to_buy_.empty() ? item_types[item_type].sites : sites_to_buy_[item_type];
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
  struct ItemFacts {
    const BinRules* rules = nullptr;
    double bulk = 0;
    int count = 0;  // In all.
  };
  // How firmly its pods are held on a host.
  enum class Tie : std::uint8_t { kLoose, kInGroups, kFixed };

  [[nodiscard]] std::vector<Tie> find_ties() const;
  void release_hosts(HostIndex first_provisional);
  std::vector<std::vector<ClassCount>> form_groups(const std::vector<Tie>& ties);
  void describe_items();
  void drop_full_nodes();

  IndexedVector<HostIndex, HostState> hosts_;
  std::vector<PlannedStep> steps_;
  IndexedVector<HostIndex, OpenBin> starts_;
  std::vector<Index> item_type_of_group_;
  std::vector<ItemFacts> facts_;  // This and the next two are by item type.
  std::vector<Amount> requests_;
  std::vector<SiteSet> sites_to_buy_;  // Empty unless the problem shares special sites.
  std::deque<BinRules> group_rules_;
};

// Adds pods to the count of their item type, or appends one.
void add_count(ItemCounts& contents, Index item_type, int pods);
// Also sorts them.
void merge_counts(ItemCounts& contents);

}  // namespace nodesmith::solver
