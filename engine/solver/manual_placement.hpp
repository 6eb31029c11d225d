#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "model/options.hpp"
#include "model/plan.hpp"
#include "model/problem.hpp"
#include "solver/shortcuts.hpp"

// A plan that a user's own strategy makes, decision by decision. Pod classes, offerings and nodes go by
// number. A table is stored row by row, with a column for each resource.
namespace nodesmith {

using Numbers = std::vector<std::int64_t>;

struct ProblemArrays {
  std::vector<std::string> resources;
  Numbers requests;  // These three are by class.
  Numbers class_sizes;
  Numbers priorities;
  std::vector<PodIndex> pods;  // The pending ones, one class after the other.
  std::vector<double> prices;  // These three are by offering.
  Numbers ranks;               // Lower is preferred: by the pool's weight, and reserved before paid.
  Numbers allocatable;         // Less daemons and headroom.
};

// They follow each decision, and never move in memory.
struct PlacementArrays {
  Numbers waiting;    // By class.
  Numbers free;       // These three are by node: those that exist, and then those that were opened.
  Numbers offerings;  // -1 for one that exists.
  Numbers pod_counts;
};

// The ways to place one more pod of a class, a row each.
struct PlacementCandidates {
  Numbers nodes;      // -1: a new one.
  Numbers offerings;  // What the node is, or must become.
  Numbers penalties;  // 0 if every preference is met. Otherwise they only rank the rows.
  Numbers crowding;   // The pods that its spread constraints count in the node's domains.
  std::vector<double> added_prices;
};

// A method that changes the plan throws IllegalDecision if a rule forbids that, and then changes nothing. Any
// throws std::out_of_range for a number that is none. A copy goes on by itself, but for choose().
class ManualPlacement {
 public:
  struct Placing {
    std::int64_t pod_class = 0;
    std::int64_t node = 0;
    std::int64_t pods = 1;
    std::int64_t card = kAnyCard;
  };

  ManualPlacement(Problem problem, const SolveOptions& options, Shortcuts shortcuts = {});
  ManualPlacement(const ManualPlacement& other);
  ManualPlacement(ManualPlacement&&) noexcept;
  ManualPlacement& operator=(const ManualPlacement&) = delete;
  ~ManualPlacement();

  [[nodiscard]] const Problem& problem() const;  // Copies share it.
  [[nodiscard]] const ProblemArrays& fixed() const;
  [[nodiscard]] const PlacementArrays& current() const;
  [[nodiscard]] Launch launch_of(std::int64_t offering) const;
  [[nodiscard]] double hourly_cost() const;
  // By class and offering: whether one pod may have such a node to itself, whatever other pods do.
  [[nodiscard]] std::vector<std::uint8_t> allowed() const;
  // By card, the thousandths that are free. Empty if no pending pod asks for a GPU.
  [[nodiscard]] Numbers free_on_cards(std::int64_t node) const;

  // How many of the class's waiting pods could be placed in a row: by node, and on a new node by offering.
  [[nodiscard]] Numbers fits(std::int64_t pod_class) const;
  [[nodiscard]] Numbers fits_new(std::int64_t pod_class) const;
  // For a node that may be resized or is new, the cheapest offering in each set of domains.
  [[nodiscard]] PlacementCandidates candidates(std::int64_t pod_class) const;
  // Empty if one more pod fits.
  [[nodiscard]] std::string why_not(std::int64_t pod_class, std::int64_t node) const;

  // Returns the number of the first.
  std::int64_t open(std::span<const std::int64_t> offerings);
  void resize(std::int64_t node, std::int64_t offering);
  void place(std::span<const Placing> placings);
  // Takes back so many calls of those three.
  void undo(std::int64_t calls);
  // From 0 to below `count`, by the seed. Copies draw from one sequence, so that their runs differ.
  [[nodiscard]] std::size_t choose(std::size_t count);

  // Without the nodes that stayed empty, and with no lower bound.
  [[nodiscard]] Plan to_plan() const;

 private:
  struct PlanSoFar;
  std::unique_ptr<PlanSoFar> plan_;
};

}  // namespace nodesmith
