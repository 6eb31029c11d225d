#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <optional>
#include <vector>

#include "solver/explain/refusals.hpp"

namespace nodesmith::solver {

// The rule that stops a pod in one pool, or on the standing nodes.
struct Miss {
  enum class Kind : std::uint8_t {
    kNoOffering,  // The pool can launch nothing.
    kCondition,
    kDaemonsTooLarge,
    kDeleting,
    kSize,
    kStatic,
    kRule,
    kMinValues,
    kQuota,
    kOtherPods,  // No rule of its own: the search kept it out for the sake of theirs.
  };

  Kind kind = Kind::kOtherPods;
  double distance = std::numeric_limits<double>::infinity();  // Less is nearer. Infinite: there is no miss.
  Index pool = kNone;                                         // None: the standing nodes.
  SiteSet sites;                                              // Those that passed the earlier rules.
  Index which = kNone;         // The condition, the resource, or the position among the site's quotas.
  Amount most = 0;             // The most room of that resource, or the least charge to that quota.
  bool is_joint = false;       // Other resources, or other rules, have a part in it.
  Offer offer;                 // That has `most`.
  Index nodes = 0;             // The standing nodes that passed the earlier rules.
  const Rule* rule = nullptr;  // That refuses.
  MissedMinValues min_values;

  [[nodiscard]] bool exists() const { return distance < std::numeric_limits<double>::infinity(); }
};

// Finds what keeps the waiting pods of a finished cluster out. Labels are judged once for each node choice,
// and sizes are gathered once for each set of sites.
class MissFinder {
 public:
  explicit MissFinder(const Cluster& cluster);

  [[nodiscard]] Miss nearest_pool(Index pod_class);
  // None unless it is nearer than `distance`.
  [[nodiscard]] Miss on_standing_nodes(Index pod_class, double distance);
  [[nodiscard]] const std::vector<NodeConstraint>& conditions_of(Index pod_class) {
    return labels_of(pod_class).conditions;
  }
  // With no pool: those of the standing nodes.
  [[nodiscard]] const SiteSet& sites_of(Index pool) const {
    return pool == kNone ? standing_sites_ : pool_sites_[pool];
  }

 private:
  // What the conditions leave of some sites, if those that would leave nothing are waived.
  struct Remainder {
    SiteSet sites;
    double distance = 0;
    Index first_waived = kNone;
  };
  struct LabelVerdict {
    std::vector<NodeConstraint> conditions;
    std::vector<Remainder> of_pool;
    Remainder of_standing;
  };
  // The rooms of the offers, or of the standing nodes, at some sites.
  struct Shelf {
    std::vector<Offer> offers;
    std::vector<Index> hosts;
    std::vector<Amount> rooms;
    std::vector<Index> roomiest;   // By resource: the row with the most. Empty if there is no row.
    std::vector<bool> is_offered;  // By resource, however full the nodes are.
  };

  const LabelVerdict& labels_of(Index pod_class);
  const Shelf& shelf_of(const SiteSet& sites, bool standing);
  void stock_offers(Shelf& shelf, const SiteSet& sites) const;
  void stock_hosts(Shelf& shelf, const SiteSet& sites) const;
  [[nodiscard]] std::span<const Amount> row(const Shelf& shelf, Index at) const;
  [[nodiscard]] Miss size_miss(const Shelf& shelf, std::span<const Amount> need) const;
  [[nodiscard]] Miss joint_size_miss(const Shelf& shelf, std::span<const Amount> need) const;
  Miss miss_in(Index pool, const Remainder& left, Index pod_class, std::span<const Amount> need);
  Miss miss_of_new_node(Index pool, const SiteSet& sites, Index pod_class, std::span<const Amount> need);
  Miss quota_miss(const SiteSet& sites, std::span<const Amount> need);
  [[nodiscard]] Miss rule_miss(const Shelf& shelf, Index pod_class, std::span<const Amount> need) const;

  const Cluster& cluster_;
  const Compiled& compiled_;
  ConstraintReader reader_;
  std::vector<SiteSet> pool_sites_;
  SiteSet standing_sites_;
  std::vector<std::optional<LabelVerdict>> labels_;  // By node choice.
  Interner<std::pair<SiteSet, bool>> shelf_numbers_;
  std::deque<Shelf> shelves_;
};

}  // namespace nodesmith::solver
