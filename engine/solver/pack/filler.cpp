#include "solver/pack/filler.hpp"

#include <algorithm>

namespace nodesmith::solver {
namespace {

// A node with less than this share of its worth left is not worth more tries.
constexpr float kFullEnough = 0.002F;
// One turn takes at most this part of the pods of an item that fit, so that others can restore the balance.
constexpr int kPartPerTurn = 3;

}  // namespace

// The filling of one node.
class Filler::FillPass {
 public:
  FillPass(Filler& filler, OpenBin start, const FillRequest& request)
      : filler_(filler),
        request_(request),
        has_min_values_(compiled_.nodes.launch_sites.has(request.site) &&
                        compiled_.has_min_values(request.site)),
        filling_{.open_bin = std::move(start)} {
    float* scales = filler.geometry_.data();
    float* weights = scales + dims_;
    left_ = weights + dims_;
    const auto used = filling_.open_bin.load().used();
    const double whole = worth(request.available, request.prices) - worth(used, request.prices);
    for (std::size_t dim = 0; dim < dims_; ++dim) {
      const auto available = static_cast<double>(request.available[dim] - used[dim]);
      // A resource that the node lacks stays whole, and any request of it is twice too large.
      scales[dim] = available > 0 ? static_cast<float>(1 / available) : 2;
      weights[dim] = whole > 0 ? static_cast<float>(available * request.prices[dim] / whole) : 0;
    }
    scan_ = {filler.stride_, dims_, filler.needs_.data(), nullptr, scales, left_, weights};
    measure_left();
    for (Index at = 0; at < filler.items_.size(); ++at) {
      filler.taken_[at] = 0;
      const StockItem& item = filler.items_[at];
      set_in_play(at, item.pods > 0 && filler.sites_of(item).has(request.site));
    }
    filler.barred_.clear();
    filler.work_ += 16 + (std::ssize(filler.items_) / 2);
  }

  Filling run() && {
    if (request_.seed != kNone && take(request_.seed, 1) == 0) return std::move(filling_);
    fill_up(/*by_density=*/true);
    std::size_t next = filling_.contents.size();
    std::size_t vain = 0;
    for (int swap = 0; swap < request_.swaps && vain < filling_.contents.size() && worth_left() > kFullEnough;
         ++swap) {
      // The last pods in are the smallest, and so the likeliest to have a slightly larger stand-in.
      next = (next == 0 ? filling_.contents.size() : next) - 1;
      vain = swap_out(filling_.contents[next].item_type) ? 0 : vain + 1;
    }
    std::erase_if(filling_.contents, [](const ItemCount& some) { return some.pods == 0; });
    return std::move(filling_);
  }

 private:
  void set_in_play(Index at, bool in_play) {
    const StockItem& item = filler_.items_[at];
    filler_.values_[at] = in_play ? static_cast<float>(item.value) : 0;
    filler_.appeals_[at] = filler_.values_[at] * item.appeal;
  }
  void bar(Index at) {
    if (filler_.values_[at] == 0) return;
    set_in_play(at, false);
    filler_.barred_.push_back(at);
  }

  void measure_left() {
    const auto used = filling_.open_bin.load().used();
    for (std::size_t dim = 0; dim < dims_; ++dim) {
      left_[dim] = scan_.scales[dim] > 1
                       ? 1
                       : static_cast<float>(request_.available[dim] - used[dim]) * scan_.scales[dim];
    }
  }
  [[nodiscard]] float worth_left() const {
    float sum = 0;
    for (std::size_t dim = 0; dim < dims_; ++dim) sum += left_[dim] * scan_.weights[dim];
    return sum;
  }

  void change(Index at, int pods) {
    const StockItem& item = filler_.items_[at];
    if (pods > 0) {
      filling_.open_bin.add(item.pod_class, pods);
    } else {
      filling_.open_bin.remove(item.pod_class, -pods);
    }
    if (filler_.taken_[at] == 0 && pods > 0 && !in_swap_) {
      filling_.contents.push_back({at, pods});
    } else {
      add_count(filling_.contents, at, pods);
    }
    filler_.taken_[at] += pods;
    filling_.value += item.value * pods;
    set_in_play(at, filler_.taken_[at] < item.pods);
    measure_left();
    filler_.work_ += 8;
  }

  // Returns how many pods went in. An item of which none can is barred.
  int take(Index at, int most) {
    const StockItem& item = filler_.items_[at];
    const int in_stock = item.pods - filler_.taken_[at];
    const int fitting = filling_.open_bin.load().how_many_fit(
        compiled_, item.pod_class, request_.available,
        most == 1 ? 1 : kPartPerTurn * std::min(in_stock, kUnlimited / kPartPerTurn));
    OpenBin::Allowance available;
    if (fitting > 0)
      available = filling_.open_bin.allowance(item.pod_class,
                                              std::min(in_stock, std::max(1, fitting / kPartPerTurn)));
    for (; available.pods > 0; available.pods /= 2) {
      change(at, available.pods);
      if (!has_min_values_ || filling_.open_bin.load().meets_min_values(compiled_, request_.site))
        return available.pods;
      change(at, -available.pods);
      in_swap_ = true;
      filler_.work_ += 200;
    }
    bar(at);
    if (available.full_counter != kNone) {
      for (const Index other : filler_.counted_[filler_.counters_.find(available.full_counter)].items)
        bar(other);
    }
    return 0;
  }

  [[nodiscard]] Index next_item(bool by_density) {
    filler_.work_ += 4 + static_cast<std::int64_t>(scan_.count / kLanes);
    scan_.values = by_density ? filler_.appeals_.data() : filler_.values_.data();
    return by_density ? filler_.packing_.kernels.best_buy(scan_)
                      : filler_.packing_.kernels.most_valuable(scan_);
  }

  void fill_up(bool by_density) {
    for (Index at = next_item(by_density); at != kNone; at = next_item(by_density)) {
      if (const int pods = take(at, by_density ? kUnlimited : 1); pods > 0 && in_swap_)
        swapped_in_.push_back({at, pods});
    }
  }

  // Takes one pod out, and keeps what then fits if that is worth more.
  bool swap_out(Index at) {
    const StockItem& item = filler_.items_[at];
    if (filler_.taken_[at] <= (at == request_.seed ? 1 : 0) || item.appeal >= kUrgent) return false;
    in_swap_ = true;
    const double before = filling_.value;
    const std::size_t barred = filler_.barred_.size();
    change(at, -1);
    set_in_play(at, false);
    for (const bool by_density : {false, true}) {
      swapped_in_.clear();
      fill_up(by_density);
      if (filling_.value > before * (1 + 1e-7)) {
        set_in_play(at, true);
        fill_up(/*by_density=*/false);
        return true;
      }
      for (const auto& [other, pods] : swapped_in_) change(other, -pods);
      for (; filler_.barred_.size() > barred; filler_.barred_.pop_back())
        set_in_play(filler_.barred_.back(), true);
      if (swapped_in_.empty()) break;
    }
    change(at, 1);
    return false;
  }

  Filler& filler_;
  const Compiled& compiled_ = filler_.packing_.compiled;
  const FillRequest& request_;
  std::size_t dims_ = compiled_.dims();
  bool has_min_values_;
  Filling filling_;
  float* left_ = nullptr;
  CandidateScan scan_;
  bool in_swap_ = false;  // Pods have been taken out, so an item with none in may still have a count.
  ItemCounts swapped_in_;
};

Filler::Filler(const PackingProblem& packing, std::span<const ItemCount> stock)
    : packing_(packing),
      totals_(packing.compiled.dims()),
      stride_((stock.size() + kLanes - 1) / kLanes * kLanes),
      needs_(stride_ * totals_.size()),
      tightest_(stock.size(), {kNone, kUnlimited}),
      work_(4 * std::ssize(stock)),
      appeals_(stride_),
      values_(stride_),
      taken_(stride_),
      geometry_(3 * totals_.size()) {
  const Compiled& compiled = packing.compiled;
  items_.reserve(stock.size());
  for (const auto& [item_type, pods] : stock) {
    const auto at = static_cast<Index>(items_.size());
    const ClassIndex pod_class = packing.class_of(item_type);
    items_.push_back({item_type, pod_class, pods, packing.values[item_type]});
    pods_ += pods;
    for (std::size_t dim = 0; dim < totals_.size(); ++dim) {
      const Amount request = compiled.request(pod_class)[dim];
      needs_[(dim * stride_) + at] = static_cast<float>(request);
      totals_[dim] += static_cast<double>(request) * pods;
    }
    const BinRules& rules = packing.bin_rules[compiled.pods.classes[pod_class].profile];
    for (const CounterIndex counter : compiled.profile_of(pod_class).node_counts) {
      if (std::ranges::count(rules.unseen_in, counter) == 0)
        slot_at(counted_, counters_.intern(counter)).items.push_back(at);
    }
    for (const PerNodeCap& cap : rules.caps) {
      if (cap.self && cap.limit < tightest_[at].second)
        tightest_[at] = {counters_.find(cap.counter), cap.limit};
    }
    if (tightest_[at].first != kNone) counted_[tightest_[at].first].pods += pods;
  }
}

double Filler::nodes_needed(Index item) const {
  const auto [at, limit] = tightest_[item];
  return at == kNone ? 0 : (counted_[at].pods + limit - 1) / limit;
}

Filler::Filling Filler::fill(OpenBin start, const FillRequest& request) {
  return FillPass(*this, std::move(start), request).run();
}

std::optional<Filler::Filling> Filler::everything() const {
  Filling all{.open_bin = packing_.start_of({})};
  for (Index at = 0; at < items_.size(); ++at) {
    const StockItem& item = items_[at];
    if (item.pods == 0) continue;
    if (all.open_bin.allowance(item.pod_class, item.pods).pods < item.pods) return std::nullopt;
    all.open_bin.add(item.pod_class, item.pods);
    all.contents.push_back({at, item.pods});
    all.value += item.value * item.pods;
  }
  return all;
}

int Filler::times_in_stock(const Filling& filling) const {
  int times = kUnlimited;
  for (const auto& [at, pods] : filling.contents) times = std::min(times, items_[at].pods / pods);
  return times;
}

ItemCounts Filler::take(const Filling& filling) {
  ItemCounts contents;
  contents.reserve(filling.contents.size());
  for (const auto& [at, pods] : filling.contents) {
    StockItem& item = items_[at];
    item.pods -= pods;
    pods_ -= pods;
    add_times(totals_, packing_.compiled.request(item.pod_class), -pods);
    if (tightest_[at].first != kNone) counted_[tightest_[at].first].pods -= pods;
    contents.push_back({item.item_type, pods});
  }
  return contents;
}

ItemCounts Filler::rest() const {
  ItemCounts contents;
  for (const StockItem& item : items_) {
    if (item.pods > 0) contents.push_back({item.item_type, item.pods});
  }
  return contents;
}

}  // namespace nodesmith::solver
