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
  DimensionMaker(std::span<const DeviceClaim* const> claims, std::span<const DeviceLayout> layouts)
      : claims_(claims), layouts_(layouts) {
    for (Index claim = 0; claim < claims.size(); ++claim) {
      for (Index at = 0; at < claims[claim]->requests.size(); ++at)
        requests_.push_back({claim, at, least_count(claims[claim]->requests[at])});
    }
  }

  std::vector<DeviceDimension> run() && {
    for (const RequestSet& rivals : competing_requests()) {
      add(rivals);
      add_counters(rivals);
    }
    for (const ClaimRequest& request : requests_) add_narrower_than(request);
    for (Index layout = 0; layout < layouts_.size(); ++layout) {
      for (const ClaimRequest& request : requests_) add_narrower_on(layout, request);
    }
    for (Index claim = 0; claim < claims_.size(); ++claim) add_copies(claim);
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

  // The sets of requests that can want one device, directly or through others.
  [[nodiscard]] std::vector<RequestSet> competing_requests() const {
    DisjointSets sets(requests_.size());
    std::set<Index> usable_somewhere;
    for (Index layout = 0; layout < layouts_.size(); ++layout) {
      std::map<Index, Index> first_user;
      for (Index at = 0; at < requests_.size(); ++at) {
        for (const Index device : usable(layout, requests_[at])) {
          sets.join(at, first_user.try_emplace(device, at).first->second);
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
      if (std::ranges::any_of(requests, says_more)) dimensions_.push_back(std::move(dimension));
    }
  }

  std::span<const DeviceClaim* const> claims_;
  std::span<const DeviceLayout> layouts_;
  std::vector<ClaimRequest> requests_;
  std::vector<DeviceDimension> dimensions_;
  std::vector<std::pair<RequestSet, std::size_t>> counted_;  // Hall's conditions, each with its dimension.
};

}  // namespace

std::vector<DeviceDimension> device_dimensions(std::span<const DeviceClaim* const> claims,
                                               std::span<const DeviceLayout> layouts) {
  return DimensionMaker(claims, layouts).run();
}

}  // namespace nodesmith::solver
