#pragma once

#include <optional>
#include <set>
#include <vector>

#include "property/neighbours.hpp"
#include "property/sites.hpp"

namespace nodesmith::testing::oracle {

// A number of pending pods of each shape, as the digits of one integer. So crews add and subtract as
// integers.
using Crew = Index;

struct Stay {
  Index site = kNone;
  Crew crew = 0;
};

// A plan with replicas left unnamed: one entry for each existing node, in order, and then the new nodes.
using Layout = std::vector<Stay>;

// Which layouts are valid, under the default options.
class Law {
 public:
  // The launches of `plan` are sites too, whatever values it gave to open labels.
  Law(const Problem& problem, const Plan& plan);
  Law(const Law&) = delete;
  Law& operator=(const Law&) = delete;

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] const std::vector<Site>& sites() const { return sites_; }

  // Crews run from 0 to this one.
  [[nodiscard]] Crew everyone() const { return static_cast<Crew>(members_.size() - 1); }
  [[nodiscard]] Crew one_of_shape(ShapeIndex shape) const { return digit_[shape]; }
  // The shape of each pod, sorted.
  [[nodiscard]] const std::vector<Index>& members(Crew crew) const { return members_[crew]; }
  [[nodiscard]] bool contains(Crew whole, Crew part) const;

  // The rules of one node, minValues among them.
  [[nodiscard]] bool allows(const Stay& stay) const { return allowed_[stay.crew][stay.site]; }
  // Whether the node exists, is ordinary, or is of a special type that one of its pods needs.
  [[nodiscard]] bool may_buy(const Stay& stay) const { return buyable_[stay.crew][stay.site]; }
  [[nodiscard]] bool may_buy(const Layout& layout) const;
  // The types that may be bought for the crew in this pool.
  [[nodiscard]] std::set<Index> types_to_buy(Index pool, Crew crew) const {
    return options_of(pool, buyable_[crew]);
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
  struct Budget {
    Amount left = 0;
    std::vector<std::optional<Amount>> charge;  // By site; none if the site is not subject to it.
  };

  void add_crews();
  void add_purchases();
  [[nodiscard]] std::vector<bool> sites_needed_by(ShapeIndex shape) const;
  void add_limits(Index pool);
  void add_reservations();
  [[nodiscard]] std::vector<bool> sites_that_hold(Crew crew) const;
  [[nodiscard]] std::set<Index> options_of(Index pool, const std::vector<bool>& holds) const;
  [[nodiscard]] bool meets_min_values(Index pool, const std::set<Index>& options) const;
  [[nodiscard]] std::vector<Seat> seats_of(const Layout& layout) const;

  const Problem& problem_;
  std::vector<Site> sites_;
  Neighbours neighbours_;
  std::vector<Crew> digit_;                  // By shape.
  std::vector<std::vector<Index>> members_;  // By crew.
  std::vector<std::vector<bool>> allowed_;   // By crew, then by site.
  std::vector<std::vector<bool>> buyable_;   // Likewise.
  std::vector<Budget> budgets_;
};

}  // namespace nodesmith::testing::oracle
