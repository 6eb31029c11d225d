#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "solver/pack/packing_problem.hpp"

namespace nodesmith::solver {

// A stock of pods, and a way to choose from it the pods that make the most of one node. Not thread-safe.
class Filler {
 public:
  struct Item {
    Index lot = kNone;
    Index pod_class = kNone;
    int pods = 0;      // That are left.
    double value = 0;  // Of each.
    // Its value times this decides which pod is taken next. One of kUrgent or more is never swapped out
    // again.
    float appeal = 1;
  };
  static constexpr float kUrgent = 1.6F;

  struct Filling {
    std::vector<Batch> batches;  // Their `lot` is a position in items().
    double value = 0;
    Tray tray;
  };
  struct Request {
    Index site = kNone;
    std::span<const Amount> room;
    std::span<const double> prices;  // Of the resources, to weigh what is left of each.
    Index seed = kNone;              // An item of which one pod goes in first.
    int swaps = 0;                   // How many times to try a better pod in place of one that is in.
  };

  // Values start as the job's.
  Filler(const Job& job, std::span<const Batch> stock);

  [[nodiscard]] std::span<Item> items() { return items_; }
  [[nodiscard]] std::span<const Item> items() const { return items_; }
  [[nodiscard]] const SiteSet& sites_of(const Item& item) const { return job_.lots[item.lot].sites; }
  [[nodiscard]] bool is_empty() const { return pods_ == 0; }
  [[nodiscard]] std::span<const double> totals() const { return totals_; }  // Of each resource.
  // How many nodes the guards of the item's tallies need for the pods that are left.
  [[nodiscard]] double nodes_needed(Index item) const;
  // A count of the steps taken, which stands in for time where the result must not depend on the clock.
  [[nodiscard]] std::int64_t work() const { return work_; }

  // Takes nothing from the stock.
  [[nodiscard]] Filling fill(Tray start, const Request& request);
  // All that is left, if the guards let it share a node. No room is checked.
  [[nodiscard]] std::optional<Filling> everything() const;
  // How often the stock has these pods.
  [[nodiscard]] int times_in_stock(const Filling& filling) const;
  // Takes the pods from the stock, and returns them by lot.
  std::vector<Batch> take(const Filling& filling);
  [[nodiscard]] std::vector<Batch> rest() const;

 private:
  class Attempt;
  struct Counted {
    int pods = 0;  // Left, of those whose own guard limits the tally.
    std::vector<Index> items;
  };

  const Job& job_;
  std::vector<Item> items_;
  std::int64_t pods_ = 0;
  std::vector<double> totals_;
  std::size_t stride_;
  std::vector<float> needs_;
  Interner<Index> tallies_;
  std::vector<Counted> counted_;  // By number in tallies_.
  std::vector<std::pair<Index, int>>
      tightest_;  // By item: its self-guard with the lowest limit, in counted_.
  std::int64_t work_ = 0;

  // Scratch space of an Attempt.
  std::vector<float> appeals_;
  std::vector<float> values_;
  std::vector<int> taken_;
  std::vector<float> geometry_;
  std::vector<Index> barred_;
};

}  // namespace nodesmith::solver
