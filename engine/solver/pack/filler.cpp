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
class Filler::Attempt {
 public:
  Attempt(Filler& filler, Tray start, const Request& request)
      : filler_(filler),
        compiled_(filler.job_.compiled),
        request_(request),
        dims_(compiled_.dims()),
        has_min_values_(compiled_.launch_sites.has(request.site) &&
                        !compiled_.min_values[compiled_.sites[request.site].pool].empty()),
        filling_{.tray = std::move(start)} {
    float* scales = filler.geometry_.data();
    float* weights = scales + dims_;
    left_ = weights + dims_;
    const auto used = filling_.tray.load().used();
    const double whole = worth(request.room, request.prices) - worth(used, request.prices);
    for (std::size_t dim = 0; dim < dims_; ++dim) {
      const auto room = static_cast<double>(request.room[dim] - used[dim]);
      // A resource that the node lacks stays whole, and any request of it is twice too large.
      scales[dim] = room > 0 ? static_cast<float>(1 / room) : 2;
      weights[dim] = whole > 0 ? static_cast<float>(room * request.prices[dim] / whole) : 0;
    }
    scan_ = {filler.stride_, dims_, filler.needs_.data(), nullptr, scales, left_, weights};
    measure_left();
    for (Index at = 0; at < filler.items_.size(); ++at) {
      filler.taken_[at] = 0;
      const Item& item = filler.items_[at];
      set_in_play(at, item.pods > 0 && filler.sites_of(item).has(request.site));
    }
    filler.barred_.clear();
    filler.work_ += 16 + (std::ssize(filler.items_) / 2);
  }

  Filling run() && {
    if (request_.seed != kNone && take(request_.seed, 1) == 0) return std::move(filling_);
    fill_up(/*by_room=*/true);
    std::size_t next = filling_.batches.size();
    std::size_t vain = 0;
    for (int swap = 0; swap < request_.swaps && vain < filling_.batches.size() && worth_left() > kFullEnough;
         ++swap) {
      // The last pods in are the smallest, and so the likeliest to have a slightly larger stand-in.
      next = (next == 0 ? filling_.batches.size() : next) - 1;
      vain = swap_out(filling_.batches[next].lot) ? 0 : vain + 1;
    }
    std::erase_if(filling_.batches, [](const Batch& batch) { return batch.pods == 0; });
    return std::move(filling_);
  }

 private:
  void set_in_play(Index at, bool in_play) {
    const Item& item = filler_.items_[at];
    filler_.values_[at] = in_play ? static_cast<float>(item.value) : 0;
    filler_.appeals_[at] = filler_.values_[at] * item.appeal;
  }
  void bar(Index at) {
    if (filler_.values_[at] == 0) return;
    set_in_play(at, false);
    filler_.barred_.push_back(at);
  }

  void measure_left() {
    const auto used = filling_.tray.load().used();
    for (std::size_t dim = 0; dim < dims_; ++dim) {
      left_[dim] =
          scan_.scales[dim] > 1 ? 1 : static_cast<float>(request_.room[dim] - used[dim]) * scan_.scales[dim];
    }
  }
  [[nodiscard]] float worth_left() const {
    float sum = 0;
    for (std::size_t dim = 0; dim < dims_; ++dim) sum += left_[dim] * scan_.weights[dim];
    return sum;
  }

  void change(Index at, int pods) {
    const Item& item = filler_.items_[at];
    if (pods > 0) {
      filling_.tray.add(item.pod_class, pods);
    } else {
      filling_.tray.remove(item.pod_class, -pods);
    }
    if (filler_.taken_[at] == 0 && pods > 0 && !in_swap_) {
      filling_.batches.push_back({at, pods});
    } else {
      add_batch(filling_.batches, at, pods);
    }
    filler_.taken_[at] += pods;
    filling_.value += item.value * pods;
    set_in_play(at, filler_.taken_[at] < item.pods);
    measure_left();
    filler_.work_ += 8;
  }

  // Returns how many pods went in. An item of which none can is barred.
  int take(Index at, int most) {
    const Item& item = filler_.items_[at];
    const int in_stock = item.pods - filler_.taken_[at];
    const int fitting = filling_.tray.load().room_for(
        compiled_, item.pod_class, request_.room,
        most == 1 ? 1 : kPartPerTurn * std::min(in_stock, kUnlimited / kPartPerTurn));
    Tray::Room room;
    if (fitting > 0)
      room = filling_.tray.allowance(item.pod_class, std::min(in_stock, std::max(1, fitting / kPartPerTurn)));
    for (; room.pods > 0; room.pods /= 2) {
      change(at, room.pods);
      if (!has_min_values_ || filling_.tray.load().meets_min_values(compiled_, request_.site))
        return room.pods;
      change(at, -room.pods);
      in_swap_ = true;
      filler_.work_ += 200;
    }
    bar(at);
    if (room.full_tally != kNone) {
      for (const Index other : filler_.counted_[filler_.tallies_.find(room.full_tally)].items) bar(other);
    }
    return 0;
  }

  [[nodiscard]] Index next_item(bool by_room) {
    filler_.work_ += 4 + static_cast<std::int64_t>(scan_.count / kLanes);
    scan_.values = by_room ? filler_.appeals_.data() : filler_.values_.data();
    return by_room ? filler_.job_.kernels.best_buy(scan_) : filler_.job_.kernels.most_valuable(scan_);
  }

  void fill_up(bool by_room) {
    for (Index at = next_item(by_room); at != kNone; at = next_item(by_room)) {
      if (const int pods = take(at, by_room ? kUnlimited : 1); pods > 0 && in_swap_)
        swapped_in_.push_back({at, pods});
    }
  }

  // Takes one pod out, and keeps what then fits if that is worth more.
  bool swap_out(Index at) {
    const Item& item = filler_.items_[at];
    if (filler_.taken_[at] <= (at == request_.seed ? 1 : 0) || item.appeal >= kUrgent) return false;
    in_swap_ = true;
    const double before = filling_.value;
    const std::size_t barred = filler_.barred_.size();
    change(at, -1);
    set_in_play(at, false);
    for (const bool by_room : {false, true}) {
      swapped_in_.clear();
      fill_up(by_room);
      if (filling_.value > before * (1 + 1e-7)) {
        set_in_play(at, true);
        fill_up(/*by_room=*/false);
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
  const Compiled& compiled_;
  const Request& request_;
  std::size_t dims_;
  bool has_min_values_;
  Filling filling_;
  float* left_ = nullptr;
  Scan scan_;
  bool in_swap_ = false;  // Pods have been taken out, so an item with none in may still have a batch.
  std::vector<Batch> swapped_in_;
};

Filler::Filler(const Job& job, std::span<const Batch> stock)
    : job_(job),
      totals_(job.compiled.dims()),
      stride_((stock.size() + kLanes - 1) / kLanes * kLanes),
      needs_(stride_ * totals_.size()),
      tightest_(stock.size(), {kNone, kUnlimited}),
      work_(4 * std::ssize(stock)),
      appeals_(stride_),
      values_(stride_),
      taken_(stride_),
      geometry_(3 * totals_.size()) {
  const Compiled& compiled = job.compiled;
  items_.reserve(stock.size());
  for (const auto& [lot, pods] : stock) {
    const auto at = static_cast<Index>(items_.size());
    const Index pod_class = job.lots[lot].pod_class;
    items_.push_back({lot, pod_class, pods, job.values[lot]});
    pods_ += pods;
    for (std::size_t dim = 0; dim < totals_.size(); ++dim) {
      const Amount request = compiled.request(pod_class)[dim];
      needs_[(dim * stride_) + at] = static_cast<float>(request);
      totals_[dim] += static_cast<double>(request) * pods;
    }
    const Guarding& guarding = job.guardings[compiled.classes[pod_class].profile];
    for (const Index tally : compiled.profile_of(pod_class).node_counts) {
      if (std::ranges::count(guarding.unseen_in, tally) == 0)
        slot_at(counted_, tallies_.intern(tally)).items.push_back(at);
    }
    for (const Guard& guard : guarding.guards) {
      if (guard.self && guard.limit < tightest_[at].second)
        tightest_[at] = {tallies_.find(guard.tally), guard.limit};
    }
    if (tightest_[at].first != kNone) counted_[tightest_[at].first].pods += pods;
  }
}

double Filler::nodes_needed(Index item) const {
  const auto [tally, limit] = tightest_[item];
  return tally == kNone ? 0 : (counted_[tally].pods + limit - 1) / limit;
}

Filler::Filling Filler::fill(Tray start, const Request& request) {
  return Attempt(*this, std::move(start), request).run();
}

std::optional<Filler::Filling> Filler::everything() const {
  Filling all{.tray = job_.start_of({})};
  for (Index at = 0; at < items_.size(); ++at) {
    const Item& item = items_[at];
    if (item.pods == 0) continue;
    if (all.tray.allowance(item.pod_class, item.pods).pods < item.pods) return std::nullopt;
    all.tray.add(item.pod_class, item.pods);
    all.batches.push_back({at, item.pods});
    all.value += item.value * item.pods;
  }
  return all;
}

int Filler::times_in_stock(const Filling& filling) const {
  int times = kUnlimited;
  for (const auto& [at, pods] : filling.batches) times = std::min(times, items_[at].pods / pods);
  return times;
}

std::vector<Batch> Filler::take(const Filling& filling) {
  std::vector<Batch> batches;
  batches.reserve(filling.batches.size());
  for (const auto& [at, pods] : filling.batches) {
    Item& item = items_[at];
    item.pods -= pods;
    pods_ -= pods;
    for (std::size_t dim = 0; dim < totals_.size(); ++dim) {
      totals_[dim] -= static_cast<double>(job_.compiled.request(item.pod_class)[dim]) * pods;
    }
    if (tightest_[at].first != kNone) counted_[tightest_[at].first].pods -= pods;
    batches.push_back({item.lot, pods});
  }
  return batches;
}

std::vector<Batch> Filler::rest() const {
  std::vector<Batch> batches;
  for (const Item& item : items_) {
    if (item.pods > 0) batches.push_back({item.lot, item.pods});
  }
  return batches;
}

}  // namespace nodesmith::solver
