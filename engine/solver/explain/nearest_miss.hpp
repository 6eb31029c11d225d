#pragma once

#include <deque>
#include <limits>
#include <optional>
#include <vector>

#include "solver/explain/refusals.hpp"

// An unschedulable pod fails everywhere, often for many reasons. Its reason names the *nearest miss*: the
// pool, or the existing nodes, that it comes closest to fitting.
namespace nodesmith::solver {

// The rule that stops a pod in one pool, or on the existing nodes.
struct Miss {
  Check check = Check::kPassed;
  double distance = std::numeric_limits<double>::infinity();  // Less is nearer. Infinite: there is no miss.
  Index pool = kNone;                                         // None: the existing nodes.
  SiteSet sites;                                              // Those that passed the earlier rules.
  Index which = kNone;         // The constraint, the resource, or the position among the site's quotas.
  Amount most = 0;             // The most available of that resource, or the least charge to that quota.
  bool is_joint = false;       // Other resources, or other rules, have a part in it.
  Offer offer;                 // That has `most`.
  Index nodes = 0;             // The existing nodes that passed the earlier rules.
  const Rule* rule = nullptr;  // That refuses.
  MissedMinValues min_values;

  [[nodiscard]] bool exists() const { return distance < std::numeric_limits<double>::infinity(); }
};

// Finds what keeps the waiting pods of a finished placement out. Labels are checked once for each node
// choice, and sizes are gathered once for each set of sites.
class MissFinder {
 public:
  explicit MissFinder(const PlacementState& state);

  [[nodiscard]] Miss nearest_pool(ClassIndex pod_class);
  // None unless it is nearer than `distance`.
  [[nodiscard]] Miss on_existing_nodes(ClassIndex pod_class, double distance);
  [[nodiscard]] const std::vector<NodeConstraint>& constraints_of(ClassIndex pod_class) {
    return labels_of(pod_class).constraints;
  }
  // With no pool: those of the existing nodes.
  [[nodiscard]] const SiteSet& sites_of(Index pool) const {
    return pool == kNone ? existing_sites_ : pool_sites_[pool];
  }

 private:
  // What the constraints leave of some sites, if those that would leave nothing are waived.
  struct Remainder {
    SiteSet sites;
    double distance = 0;
    Index first_waived = kNone;
  };
  struct FilteredSites {
    std::vector<NodeConstraint> constraints;
    std::vector<Remainder> of_pool;
    Remainder of_existing;
  };
  // The sizes of the offers, or of the existing nodes, at some sites.
  struct SizeTable {
    std::vector<Offer> offers;
    std::vector<HostIndex> hosts;
    std::vector<Amount> available;
    std::vector<Index> largest;    // By resource: the row with the most. Empty if there is no row.
    std::vector<bool> is_offered;  // By resource, however full the nodes are.
  };

  const FilteredSites& labels_of(ClassIndex pod_class);
  const SizeTable& table_of(const SiteSet& sites, bool existing);
  void add_offers(SizeTable& table, const SiteSet& sites) const;
  void add_hosts(SizeTable& table, const SiteSet& sites) const;
  [[nodiscard]] AmountSpan row(const SizeTable& table, Index at) const;
  [[nodiscard]] Miss size_miss(const SizeTable& table, AmountSpan need) const;
  [[nodiscard]] Miss joint_size_miss(const SizeTable& table, AmountSpan need) const;
  Miss miss_in(Index pool, const Remainder& left, ClassIndex pod_class, AmountSpan need);
  Miss miss_of_new_node(Index pool, const SiteSet& sites, ClassIndex pod_class, AmountSpan need);
  Miss quota_miss(const SiteSet& sites, AmountSpan need);
  [[nodiscard]] Miss rule_miss(const SizeTable& table, ClassIndex pod_class, AmountSpan need) const;

  const PlacementState& state_;
  const Compiled& compiled_ = state_.compiled();
  SiteMatcher matcher_{compiled_};
  std::vector<SiteSet> pool_sites_ = all_sites_by_pool(compiled_);
  SiteSet existing_sites_ = compiled_.no_sites();
  std::vector<std::optional<FilteredSites>> labels_;  // By node choice.
  Interner<std::pair<SiteSet, bool>> table_numbers_;
  std::deque<SizeTable> tables_;
};

}  // namespace nodesmith::solver
