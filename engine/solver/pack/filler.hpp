#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "solver/pack/packing_problem.hpp"

namespace nodesmith::solver {

// A stock of pods, and a greedy multi-dimensional knapsack that chooses from it the pods for one node: it
// takes the most value for the space, again and again, and then tries a few swaps. Not thread-safe.
class Filler {
 public:
  struct StockItem {
    Index item_type = kNone;

    int pods = 0;      // That are left.
    double value = 0;  // Of each.
    // Its value times this decides which pod is taken next. One of kUrgent or more is never swapped out
    // again.
    float appeal = 1;
  };
  static constexpr float kUrgent = 1.6F;

  struct Filling {
    ItemCounts contents;  // Their `item type` is a position in items().
    double value = 0;
    OpenBin open_bin;
  };
  struct FillRequest {
    SiteIndex site = kNone;
    AmountSpan available;
    std::span<const double> prices;  // Of the resources, to weigh what is left of each.
    Index seed = kNone;              // An item of which one pod goes in first.
    int swaps = 0;                   // How many times to try a better pod in place of one that is in.
  };

  // Values start as the packing problem's.
  Filler(const PackingProblem& packing, std::span<const ItemCount> stock) : packing_(packing) {
    restock(stock);
  }
  // As a new one, but without allocating again.
  void restock(std::span<const ItemCount> stock);

  [[nodiscard]] std::span<StockItem> items() { return items_; }
  [[nodiscard]] std::span<const StockItem> items() const { return items_; }
  [[nodiscard]] const SiteSet& sites_of(const StockItem& item) const {
    return packing_.item_types[item.item_type].sites;
  }
  [[nodiscard]] bool is_empty() const { return pods_ == 0; }
  [[nodiscard]] std::span<const double> totals() const { return totals_; }  // Of each resource.
  // How many nodes the caps of the item's counters need for the pods that are left.
  [[nodiscard]] double nodes_needed(Index item) const;
  // A count of the steps taken, which stands in for time where the result must not depend on the clock.
  [[nodiscard]] std::int64_t work() const { return work_; }

  // Takes nothing from the stock.
  [[nodiscard]] Filling fill(OpenBin start, const FillRequest& request);
  // All that is left, if the caps let it share a node. No size is checked.
  [[nodiscard]] std::optional<Filling> everything() const;
  // How often the stock has these pods.
  [[nodiscard]] int times_in_stock(const Filling& filling) const;
  // Takes the pods from the stock, and returns them by item type.
  ItemCounts take(const Filling& filling);
  [[nodiscard]] ItemCounts rest() const;

 private:
  class FillPass;
  struct Counted {
    CounterIndex counter = kNone;
    int pods = 0;  // Left, of those whose own cap limits the counter.
    Index last_link = kNone;
  };
  struct Link {
    Index item;  // It adds to the counter.
    Index previous;
  };

  [[nodiscard]] Index& slot_of(CounterIndex counter);

  const PackingProblem& packing_;
  std::vector<StockItem> items_;
  std::int64_t pods_ = 0;
  std::vector<double> totals_;
  std::size_t stride_ = 0;
  std::vector<float> needs_;
  std::vector<Counted> counted_;
  std::vector<Link> links_;
  std::vector<Index> slots_;  // An open hash table of positions in counted_.
  // By item: its own cap with the lowest limit, in counted_.
  std::vector<std::pair<Index, int>> tightest_;
  std::int64_t work_ = 0;

  // Scratch space of a FillPass.
  std::vector<float> appeals_;
  std::vector<float> values_;
  std::vector<int> taken_;
  std::vector<float> geometry_;
  std::vector<Index> barred_;
};

}  // namespace nodesmith::solver
