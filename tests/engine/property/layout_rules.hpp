#pragma once

#include <optional>
#include <set>
#include <vector>

#include "property/neighbours.hpp"
#include "property/sites.hpp"

namespace nodesmith::testing::oracle {

// A number of pending pods of each shape, as the digits of one integer. So mixes add and subtract as
// integers.
using PodMix = Index;

struct Assignment {
  Index site = kNone;
  PodMix mix = 0;
};

// A plan with replicas left unnamed: one entry for each existing node, in order, and then the new nodes.
using Layout = std::vector<Assignment>;

// Which layouts are valid, under the default options.
class LayoutRules {
 public:
  // The launches of `plan` are sites too, whatever values it gave to open labels.
  LayoutRules(const Problem& problem, const Plan& plan);
  LayoutRules(const LayoutRules&) = delete;
  LayoutRules& operator=(const LayoutRules&) = delete;

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] const std::vector<Site>& sites() const { return sites_; }

  // Mixes run from 0 to this one.
  [[nodiscard]] PodMix everyone() const { return static_cast<PodMix>(members_.size() - 1); }
  [[nodiscard]] PodMix one_of_shape(ShapeIndex shape) const { return digit_[shape]; }
  // The shape of each pod, sorted.
  [[nodiscard]] const std::vector<ShapeIndex>& members(PodMix mix) const { return members_[mix]; }
  [[nodiscard]] bool contains(PodMix whole, PodMix part) const;

  // The rules of one node, minValues among them.
  [[nodiscard]] bool allows(const Assignment& assigned) const {
    return allowed_[assigned.mix][assigned.site];
  }
  // Whether the node exists, is ordinary, or is of a special type that one of its pods needs.
  [[nodiscard]] bool may_buy(const Assignment& assigned) const {
    return buyable_[assigned.mix][assigned.site];
  }
  [[nodiscard]] bool may_buy(const Layout& layout) const;
  // The types that may be bought for the mix in this pool.
  [[nodiscard]] std::set<Index> types_to_buy(Index pool, PodMix mix) const {
    return options_of(pool, buyable_[mix]);
  }
  // The rules across nodes that more pods or nodes never mend.
  [[nodiscard]] bool can_grow(const Layout& layout) const;
  [[nodiscard]] bool has_order(const Layout& layout) const;
  [[nodiscard]] bool is_valid(const Layout& layout) const;

  // Equal for launches that no rule across nodes tells apart.
  [[nodiscard]] std::vector<Amount> signature(Index site) const;

  // The plan must be the one given to the constructor.
  [[nodiscard]] Layout layout_of(const Plan& plan) const;
  // With a valid order if there is one, and with every type that could serve as an option.
  [[nodiscard]] Plan plan_of(const Layout& layout) const;

 private:
  // A pool's limit on one resource, or a reservation.
  struct Quota {
    Amount left = 0;
    std::vector<std::optional<Amount>> charge;  // By site; none if the site is not subject to it.
  };

  void add_mixes();
  void add_purchases();
  [[nodiscard]] std::vector<bool> sites_needed_by(ShapeIndex shape) const;
  void add_limits(Index pool);
  void add_reservations();
  [[nodiscard]] std::vector<bool> sites_that_hold(PodMix mix) const;
  [[nodiscard]] std::set<Index> options_of(Index pool, const std::vector<bool>& holds) const;
  [[nodiscard]] bool meets_min_values(Index pool, const std::set<Index>& options) const;
  [[nodiscard]] std::vector<PodOnNode> seats_of(const Layout& layout) const;

  const Problem& problem_;
  std::vector<Site> sites_;
  Neighbours neighbours_;
  std::vector<PodMix> digit_;                     // By shape.
  std::vector<std::vector<ShapeIndex>> members_;  // By mix.
  std::vector<std::vector<bool>> allowed_;        // By mix, then by site.
  std::vector<std::vector<bool>> buyable_;        // Likewise.
  std::vector<Quota> quotas_;
};

}  // namespace nodesmith::testing::oracle
