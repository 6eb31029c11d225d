#include "solver/pack/filler.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace nodesmith::solver {
namespace {

// A node with less than this share of its worth left is not worth more tries.
constexpr float kFullEnough = 0.002F;
// One turn takes at most this part of the pods of an item that fit, so that others can restore the balance.
constexpr int kPartPerTurn = 3;
constexpr std::size_t kUsualItemsInANode = 32;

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
    filling_.contents.reserve(kUsualItemsInANode);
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
    filling_.open_bin.add(packing_.item_types[item.item_type], pods);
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
    const int fitting =
        packing_.how_many_fit(filling_.open_bin, item.item_type, request_.available,
                              most == 1 ? 1 : kPartPerTurn * std::min(in_stock, kUnlimited / kPartPerTurn));
    OpenBin::Allowance available;
    if (fitting > 0)
      available = filling_.open_bin.allowance(packing_.item_types[item.item_type],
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
      for (Index link = filler_.counted_[filler_.slot_of(available.full_counter)].last_link; link != kNone;
           link = filler_.links_[link].previous)
        bar(filler_.links_[link].item);
    }
    return 0;
  }

  [[nodiscard]] Index next_item(bool by_density) {
    filler_.work_ += 4 + static_cast<std::int64_t>(scan_.count / kLanes);
    scan_.values = by_density ? filler_.appeals_.data() : filler_.values_.data();
    return by_density ? packing_.kernels.best_buy(scan_) : packing_.kernels.most_valuable(scan_);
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
  const PackingProblem& packing_ = filler_.packing_;
  const Compiled& compiled_ = packing_.compiled;
  const FillRequest& request_;
  std::size_t dims_ = compiled_.dims();
  bool has_min_values_;
  Filling filling_;
  float* left_ = nullptr;
  CandidateScan scan_;
  bool in_swap_ = false;  // Pods have been taken out, so an item with none in may still have a count.
  InlineVector<ItemCount, 8> swapped_in_;
};

Index& Filler::slot_of(CounterIndex counter) {
  std::size_t at = hash_of(counter) & (slots_.size() - 1);
  while (slots_[at] != kNone && counted_[slots_[at]].counter != counter) at = (at + 1) & (slots_.size() - 1);
  return slots_[at];
}

void Filler::restock(std::span<const ItemCount> stock) {
  pods_ = 0;
  work_ = 4 * std::ssize(stock);
  stride_ = (stock.size() + kLanes - 1) / kLanes * kLanes;
  totals_.assign(packing_.compiled.dims(), 0);
  needs_.assign(stride_ * totals_.size(), 0);
  tightest_.assign(stock.size(), {kNone, kUnlimited});
  appeals_.assign(stride_, 0);
  values_.assign(stride_, 0);
  taken_.resize(stride_);
  geometry_.resize(3 * totals_.size());
  std::size_t links = 0;
  for (const ItemCount& some : stock) links += packing_.rules_of(some.item_type).seen_in.size();
  slots_.assign(std::bit_ceil((2 * links) + 1), kNone);
  counted_.clear();
  links_.clear();
  items_.clear();
  items_.reserve(stock.size());
  for (const auto& [item_type, pods] : stock) {
    const auto at = static_cast<Index>(items_.size());
    items_.push_back({item_type, pods, packing_.values[item_type]});
    pods_ += pods;
    for (std::size_t dim = 0; dim < totals_.size(); ++dim) {
      const Amount request = packing_.request_of(item_type)[dim];
      needs_[(dim * stride_) + at] = static_cast<float>(request);
      totals_[dim] += static_cast<double>(request) * pods;
    }
    const BinRules& rules = packing_.rules_of(item_type);
    for (const CounterIndex counter : rules.seen_in) {
      Index& slot = slot_of(counter);
      if (slot == kNone) {
        slot = static_cast<Index>(counted_.size());
        counted_.push_back({counter});
      }
      links_.push_back({at, std::exchange(counted_[slot].last_link, static_cast<Index>(links_.size()))});
    }
    for (const PerNodeCap& cap : rules.caps) {
      if (cap.self && cap.limit < tightest_[at].second) tightest_[at] = {slot_of(cap.counter), cap.limit};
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
  all.contents.reserve(items_.size());
  for (Index at = 0; at < items_.size(); ++at) {
    const StockItem& item = items_[at];
    if (item.pods == 0) continue;
    const ItemType& type = packing_.item_types[item.item_type];
    // Groups with caps are allowed one at a time.
    for (int left = item.pods; left > 0;) {
      const int allowed = all.open_bin.allowance(type, left).pods;
      if (allowed == 0 || (allowed < left && type.group.empty())) return std::nullopt;
      all.open_bin.add(type, allowed);
      left -= allowed;
    }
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
    add_times(totals_, packing_.request_of(item.item_type), -pods);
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
