#include "solver/compile/device_dimensions.hpp"

#include <algorithm>
#include <map>

#include "base/disjoint_sets.hpp"

// Most dimensions are Hall's conditions: some requests together take no more devices than they can use
// between them. There is one for each set of requests, so only those are made that say something new of some
// layout.
namespace nodesmith::solver {
namespace {

// A whole counter. Sevenths of it are exact, since a card has seven compute slices.
constexpr Amount kWholeCounter = 840'000;

class DimensionMaker {
 public:
  // It looks only at the `distinct` claims, and leaves the amounts of the others at 0.
  DimensionMaker(std::span<const DeviceClaim* const> claims, std::span<const Index> distinct,
                 std::span<const DeviceLayout> layouts)
      : claims_(claims), distinct_(distinct), layouts_(layouts) {
    for (const Index claim : distinct) {
      for (Index at = 0; at < claims[claim]->requests.size(); ++at)
        requests_.push_back({claim, at, least_count(claims[claim]->requests[at])});
    }
  }

  std::vector<DeviceDimension> run() && {
    for (const RequestSet& rivals : competing_requests()) {
      add(rivals);
      add_counters(rivals);
      add_larger_counts(rivals);
    }
    for (const ClaimRequest& request : requests_) add_narrower_than(request);
    for (Index layout = 0; layout < layouts_.size(); ++layout) {
      for (const ClaimRequest& request : requests_) add_narrower_on(layout, request);
    }
    for (const Index claim : distinct_) add_copies(claim);
    return std::move(dimensions_);
  }

 private:
  struct ClaimRequest {
    Index claim;
    Index position;
    Amount count;
  };
  using RequestSet = std::vector<const ClaimRequest*>;  // In order.

  [[nodiscard]] const std::vector<Index>& usable(Index layout, const ClaimRequest& request) const {
    return layouts_[layout].claims[request.claim].usable[request.position];
  }
  [[nodiscard]] std::set<Index> usable(Index layout, const RequestSet& requests) const {
    std::set<Index> all;
    for (const ClaimRequest* request : requests)
      all.insert(usable(layout, *request).begin(), usable(layout, *request).end());
    return all;
  }
  [[nodiscard]] Amount by_plugins(Index layout, const RequestSet& requests) const {
    Resources provided;
    for (const ClaimRequest* request : requests) {
      if (const Amount amount = layouts_[layout].claims[request->claim].by_plugin; amount > 0)
        provided[claims_[request->claim]->extended_resource] = std::min(amount, kEndlessCopies);
    }
    Amount sum = 0;
    for (const auto& [name, amount] : provided) sum += amount;
    return sum;
  }
  [[nodiscard]] RequestSet requests_where(const auto& test) const {
    RequestSet some;
    for (const ClaimRequest& request : requests_) {
      if (test(request)) some.push_back(&request);
    }
    return some;
  }

  // The sets of requests that can want one device or counter, directly or through others.
  [[nodiscard]] std::vector<RequestSet> competing_requests() const {
    DisjointSets sets(requests_.size());
    std::set<Index> usable_somewhere;
    for (Index layout = 0; layout < layouts_.size(); ++layout) {
      const DeviceSet& set = layouts_[layout].allocator.devices();
      std::map<Index, Index> first_of_device;
      std::map<Index, Index> first_of_counter;
      for (Index at = 0; at < requests_.size(); ++at) {
        for (const Index device : usable(layout, requests_[at])) {
          sets.join(at, first_of_device.try_emplace(device, at).first->second);
          for (const CounterUse& use : set.devices[device].consumes)
            sets.join(at, first_of_counter.try_emplace(use.counter, at).first->second);
          usable_somewhere.insert(at);
        }
      }
    }
    std::vector<RequestSet> by_root(requests_.size());
    for (const Index at : usable_somewhere) by_root[sets.root(at)].push_back(&requests_[at]);
    std::erase(by_root, RequestSet());
    return by_root;
  }

  [[nodiscard]] DeviceDimension dimension_of(const RequestSet& requests) const {
    DeviceDimension dimension{std::vector<Amount>(claims_.size())};
    for (const ClaimRequest* request : requests) dimension.of_claim[request->claim] += request->count;
    for (Index layout = 0; layout < layouts_.size(); ++layout)
      dimension.of_layout.push_back(std::ssize(usable(layout, requests)) + by_plugins(layout, requests));
    return dimension;
  }

  void add(const RequestSet& requests) {
    counted_.emplace_back(requests, dimensions_.size());
    dimensions_.push_back(dimension_of(requests));
  }

  // Whether some layout would hold fewer copies of the claim than it does now.
  [[nodiscard]] bool is_tighter(const DeviceDimension& dimension, Index claim) const {
    const auto copies = [&](const DeviceDimension& in, Index layout) {
      return in.of_claim[claim] == 0 ? kEndlessCopies : in.of_layout[layout] / in.of_claim[claim];
    };
    for (Index layout = 0; layout < layouts_.size(); ++layout) {
      if (!layouts_[layout].claims[claim].is_matched) continue;
      const Amount then = copies(dimension, layout);
      const auto allows_more = [&](const DeviceDimension& other) { return copies(other, layout) > then; };
      if (then < kEndlessCopies && std::ranges::all_of(dimensions_, allows_more)) return true;
    }
    return false;
  }

  // The requests that can use, on every layout, only devices that this one can use.
  void add_narrower_than(const ClaimRequest& widest) {
    const RequestSet requests = requests_where([&](const ClaimRequest& request) {
      bool is_usable = &request == &widest;
      for (Index layout = 0; layout < layouts_.size(); ++layout) {
        if (!std::ranges::includes(usable(layout, widest), usable(layout, request))) return false;
        is_usable = is_usable || !usable(layout, request).empty();
      }
      return is_usable;
    });
    if (is_tighter(dimension_of(requests), widest.claim)) add(requests);
  }

  void add_narrower_on(Index layout, const ClaimRequest& widest) {
    const std::vector<Index>& devices = usable(layout, widest);
    if (devices.empty()) return;
    const RequestSet requests = requests_where([&](const ClaimRequest& request) {
      return !usable(layout, request).empty() && std::ranges::includes(devices, usable(layout, request));
    });
    const auto implies_it = [&](const std::pair<RequestSet, std::size_t>& known) {
      return dimensions_[known.second].of_layout[layout] <= std::ssize(devices) &&
             std::ranges::includes(known.first, requests);
    };
    if (std::ranges::none_of(counted_, implies_it)) add(requests);
  }

  [[nodiscard]] Amount count_on(Index layout, const ClaimRequest& request) const {
    const std::vector<Amount>& counts = layouts_[layout].claims[request.claim].counts;
    return counts.empty() ? request.count : counts[request.position];
  }

  // `All`, and alternatives of different counts, take more devices on some layouts than on others. Each such
  // list of counts is a dimension, in which the other layouts have as much as they could ever need.
  void add_larger_counts(const RequestSet& requests) {
    std::set<std::vector<Amount>> seen;
    for (Index layout = 0; layout < layouts_.size(); ++layout) {
      std::vector<Amount> counts(requests.size());
      std::ranges::transform(requests, counts.begin(),
                             [&](const ClaimRequest* request) { return count_on(layout, *request); });
      if (std::ranges::equal(counts, requests, {}, {}, &ClaimRequest::count) || !seen.insert(counts).second)
        continue;
      DeviceDimension& dimension = dimensions_.emplace_back(std::vector<Amount>(claims_.size()));
      for (std::size_t at = 0; at < requests.size(); ++at)
        dimension.of_claim[requests[at]->claim] += counts[at];
      for (Index other = 0; other < layouts_.size(); ++other) {
        const Amount devices = std::ssize(usable(other, requests));
        Amount most = 0;
        for (std::size_t at = 0; at < requests.size(); ++at) {
          if (!usable(other, *requests[at]).empty())
            most = std::max(most, devices * counts[at] / count_on(other, *requests[at]));
        }
        dimension.of_layout.push_back(most + by_plugins(other, requests));
      }
    }
  }

  void add_copies(Index claim) {
    DeviceDimension dimension{std::vector<Amount>(claims_.size())};
    dimension.of_claim[claim] = 1;
    for (const DeviceLayout& layout : layouts_)
      dimension.of_layout.push_back(layout.claims[claim].most_copies);
    if (is_tighter(dimension, claim)) dimensions_.push_back(std::move(dimension));
  }

  static Amount share_of(Amount amount, const SharedCounter& counter) {
    __extension__ using Wide = __int128;
    return static_cast<Amount>(Wide{amount} * kWholeCounter / std::max<Amount>(counter.amount, 1));
  }

  // None for a device that uses no counter of the name. It then counts as a whole one of its own.
  [[nodiscard]] const CounterUse* use_of(Index layout, Index device, std::string_view name) const {
    const DeviceSet& set = layouts_[layout].allocator.devices();
    const std::vector<CounterUse>& uses = set.devices[device].consumes;
    const auto use = std::ranges::find_if(uses, [&](const CounterUse& each) {
      return each.amount > 0 && set.counters[each.counter].name == name;
    });
    return use != uses.end() ? &*use : nullptr;
  }

  // A request takes at least the least share of the counter that any of its devices does, on any layout.
  [[nodiscard]] DeviceDimension counter_dimension(const RequestSet& requests, std::string_view name) const {
    DeviceDimension dimension{std::vector<Amount>(claims_.size())};
    for (const ClaimRequest* request : requests) {
      Amount least = kWholeCounter;
      for (Index layout = 0; layout < layouts_.size(); ++layout) {
        for (const Index device : usable(layout, *request)) {
          if (const CounterUse* use = use_of(layout, device, name))
            least = std::min(
                least, share_of(use->amount, layouts_[layout].allocator.devices().counters[use->counter]));
        }
      }
      dimension.of_claim[request->claim] += least * request->count;
    }
    for (Index layout = 0; layout < layouts_.size(); ++layout) {
      const DeviceAllocator& node = layouts_[layout].allocator;
      Amount& capacity = dimension.of_layout.emplace_back(by_plugins(layout, requests) * kWholeCounter);
      std::set<Index> counters;
      for (const Index device : usable(layout, requests)) {
        const CounterUse* use = use_of(layout, device, name);
        if (use == nullptr) {
          capacity += kWholeCounter;
        } else if (counters.insert(use->counter).second) {
          capacity += share_of(node.left_of(use->counter), node.devices().counters[use->counter]);
        }
      }
    }
    return dimension;
  }

  // As with a card's memory. Such a counter may limit a mix of claims even if it limits none of them alone.
  [[nodiscard]] bool all_partitions_use(const RequestSet& requests, std::string_view name) const {
    bool has_partitions = false;
    for (Index layout = 0; layout < layouts_.size(); ++layout) {
      for (const Index device : usable(layout, requests)) {
        if (layouts_[layout].allocator.devices().devices[device].consumes.empty()) continue;
        if (use_of(layout, device, name) == nullptr) return false;
        has_partitions = true;
      }
    }
    return has_partitions && requests.size() > 1;
  }

  void add_counters(const RequestSet& requests) {
    std::set<std::string_view> names;
    for (const DeviceLayout& layout : layouts_) {
      for (const SharedCounter& counter : layout.allocator.devices().counters) names.insert(counter.name);
    }
    for (const std::string_view name : names) {
      DeviceDimension dimension = counter_dimension(requests, name);
      const auto says_more = [&](const ClaimRequest* request) {
        return is_tighter(dimension, request->claim);
      };
      if (std::ranges::any_of(requests, says_more) || all_partitions_use(requests, name))
        dimensions_.push_back(std::move(dimension));
    }
  }

  std::span<const DeviceClaim* const> claims_;
  std::span<const Index> distinct_;
  std::span<const DeviceLayout> layouts_;
  std::vector<ClaimRequest> requests_;
  std::vector<DeviceDimension> dimensions_;
  std::vector<std::pair<RequestSet, std::size_t>> counted_;  // Hall's conditions, each with its dimension.
};

// All that the dimensions depend on.
std::vector<Amount> signature_of(const DeviceClaim& claim, Index at, std::span<const DeviceLayout> layouts) {
  std::vector<Amount> signature{std::ssize(claim.requests)};
  for (const DeviceAlternatives& alternatives : claim.requests)
    signature.push_back(least_count(alternatives));
  for (const DeviceLayout& layout : layouts) {
    const ClaimOnLayout& own = layout.claims[at];
    signature.insert(signature.end(), {own.most_copies, own.is_matched ? 1 : 0, own.by_plugin});
    signature.push_back(std::ssize(own.counts));
    signature.insert(signature.end(), own.counts.begin(), own.counts.end());
    for (const std::vector<Index>& devices : own.usable) {
      signature.push_back(std::ssize(devices));
      signature.insert(signature.end(), devices.begin(), devices.end());
    }
  }
  return signature;
}

}  // namespace

std::vector<DeviceDimension> device_dimensions(std::span<const DeviceClaim* const> claims,
                                               std::span<const DeviceLayout> layouts) {
  Interner<std::pair<std::string_view, std::vector<Amount>>> signatures;
  std::vector<Index> distinct;
  std::vector<Index> first_alike(claims.size());
  for (Index at = 0; at < claims.size(); ++at) {
    const Index number =
        signatures.intern({claims[at]->extended_resource, signature_of(*claims[at], at, layouts)});
    if (number == distinct.size()) distinct.push_back(at);
    first_alike[at] = distinct[number];
  }
  std::vector<DeviceDimension> dimensions = DimensionMaker(claims, distinct, layouts).run();
  for (DeviceDimension& dimension : dimensions) {
    for (Index at = 0; at < claims.size(); ++at) dimension.of_claim[at] = dimension.of_claim[first_alike[at]];
  }
  return dimensions;
}

}  // namespace nodesmith::solver
