#include "model/device_allocator.hpp"

#include <algorithm>
#include <map>
#include <string_view>

#include "model/served_resources.hpp"

namespace nodesmith {
namespace {

// kube-scheduler too gives up on a node, after ten seconds.
constexpr int kMostSearchSteps = 200'000;

const DeviceSet* or_no_devices(const DeviceSet* devices) {
  static const DeviceSet kNoDevices;
  return devices != nullptr ? devices : &kNoDevices;
}

}  // namespace

// Depth first, through the requests, their alternatives and the devices, each in order.
class DeviceAllocator::Search {
 public:
  Search(DeviceAllocator& node, std::span<const DeviceClaim* const> claims) : node_(node) {
    for (const DeviceClaim* claim : claims) {
      if (node.provided_by_plugin(*claim) > 0) continue;
      for (const DeviceAlternatives& alternatives : claim->requests)
        requests_.push_back({&alternatives, claims_.size()});
      claims_.push_back({claim, std::vector<const DeviceAttribute*>(claim->matched_attributes.size())});
    }
  }

  // Meets the requests from this one on.
  bool meet(std::size_t at) {
    if (at == requests_.size()) return true;
    for (const DeviceRequest& request : *requests_[at].alternatives) {
      const DeviceSelection& selection = node_.devices().select(request.selectors);
      // A selector that fails ends the whole attempt.
      if (selection.fails()) steps_left_ = 0;
      const std::size_t count = request.count == kAllDevices ? selection.devices.size() : request.count;
      std::size_t& in_claim = claims_[requests_[at].claim].devices;
      in_claim += count;
      if (count > 0 && in_claim <= kMostDevicesInAClaim &&
          (request.count == kAllDevices ? pick_all(at, request, selection.devices)
                                        : pick(at, request, selection.devices, count)))
        return true;
      in_claim -= count;
    }
    return false;
  }

 private:
  struct OpenRequest {
    const DeviceAlternatives* alternatives;
    std::size_t claim;
  };
  struct OpenClaim {
    const DeviceClaim* claim;
    std::vector<const DeviceAttribute*> values;  // By constraint: that of the devices so far.
    std::size_t devices = 0;
  };

  static bool agrees(OpenClaim& open, const DeviceRequest& request, const Device& device) {
    return std::ranges::all_of(request.constraints, [&](Index constraint) {
      const DeviceAttribute* own = device.attributes.find(open.claim->matched_attributes[constraint]);
      const DeviceAttribute* others = std::exchange(open.values[constraint], own);
      return own != nullptr &&
             (others == nullptr || (*own == *others && own->type != AttributeType::kUnknown));
    });
  }

  bool pick_all(std::size_t at, const DeviceRequest& request, std::span<const Index> devices) {
    if (devices.empty()) return meet(at + 1);
    if (--steps_left_ < 0 || !node_.may_take(devices.front(), request)) return false;
    OpenClaim& open = claims_[requests_[at].claim];
    const std::vector<const DeviceAttribute*> values = open.values;
    // To kube-scheduler this is an error, and no reason to try another way.
    if (!agrees(open, request, node_.devices().devices[devices.front()])) steps_left_ = 0;
    node_.take(devices.front());
    if (steps_left_ > 0 && pick_all(at, request, devices.subspan(1))) return true;
    node_.give_back(devices.front());
    open.values = values;
    return false;
  }

  bool pick(std::size_t at, const DeviceRequest& request, std::span<const Index> candidates,
            std::size_t count) {
    if (count == 0) return meet(at + 1);
    OpenClaim& open = claims_[requests_[at].claim];
    const std::vector<const DeviceAttribute*> values = open.values;
    auto free = static_cast<std::size_t>(
        std::ranges::count_if(candidates, [&](Index device) { return node_.may_take(device, request); }));
    for (std::size_t next = 0; free >= count && steps_left_ > 0; ++next) {
      const Index device = candidates[next];
      if (!node_.may_take(device, request)) continue;
      --free;
      --steps_left_;
      if (agrees(open, request, node_.devices().devices[device])) {
        node_.take(device);
        if (pick(at, request, candidates.subspan(next + 1), count - 1)) return true;
        node_.give_back(device);
      }
      open.values = values;
    }
    return false;
  }

  DeviceAllocator& node_;
  std::vector<OpenRequest> requests_;
  std::vector<OpenClaim> claims_;
  int steps_left_ = kMostSearchSteps;
};

DeviceAllocator::DeviceAllocator(const DeviceSet* devices, const Resources& allocatable)
    : devices_(or_no_devices(devices)),
      allocatable_(&allocatable),
      taken_(devices_->devices.size()),
      left_(devices_->counters.size()) {
  std::ranges::transform(devices_->counters, left_.begin(), &SharedCounter::amount);
}

bool DeviceAllocator::may_take(Index device, const DeviceRequest& request) const {
  const Device& it = devices_->devices[device];
  return !taken_[device] && barring_taint(request.tolerations, it.taints) == nullptr &&
         std::ranges::all_of(it.consumes,
                             [&](const CounterUse& use) { return use.amount <= left_[use.counter]; });
}

Amount DeviceAllocator::provided_by_plugin(const DeviceClaim& claim) const {
  if (claim.extended_resource.empty()) return 0;
  const Amount amount = allocatable_->get(claim.extended_resource);
  return amount > served_amount(claim, devices_) ? amount : 0;
}

void DeviceAllocator::take(Index device) {
  if (taken_[device]) return;
  taken_[device] = true;
  for (const CounterUse& use : devices_->devices[device].consumes)
    left_[use.counter] = std::max(left_[use.counter] - use.amount, -kMostAmount);
}

void DeviceAllocator::give_back(Index device) {
  taken_[device] = false;
  for (const CounterUse& use : devices_->devices[device].consumes) left_[use.counter] += use.amount;
}

bool DeviceAllocator::hold(const DeviceAllocation& allocation) {
  std::vector<Index> held;
  for (Index at = 0; at < taken_.size(); ++at) {
    const auto is_it = [&, &device = devices_->devices[at]](const auto& name) {
      return name.second == device.name && name.first == device.driver;
    };
    if (std::ranges::any_of(allocation.devices, is_it)) held.push_back(at);
  }
  if (held.size() < allocation.devices.size()) return false;
  for (const Index device : held) take(device);
  claims_.emplace(allocation.namespace_name, allocation.claim);
  return true;
}

bool DeviceAllocator::allocate(std::span<const DeviceClaim* const> claims) {
  return Search(*this, claims).meet(0);
}

bool DeviceAllocator::allocate(const PodShape& pod) {
  std::vector<const DeviceClaim*> wanted;
  for (const auto& [name, devices] : pod.claims) {
    if (name.empty() || !claims_.contains({pod.namespace_name, name})) wanted.push_back(&devices);
  }
  if (!allocate(wanted)) return false;
  for (const ResourceClaim& claim : pod.claims) {
    if (!claim.name.empty()) claims_.emplace(pod.namespace_name, claim.name);
  }
  return true;
}

IndexedVector<NodeIndex, DeviceAllocator> allocators_of_nodes(const Problem& problem) {
  using PodName = std::pair<std::string_view, std::string_view>;
  std::multimap<PodName, std::pair<NodeIndex, const DeviceAllocation*>> reservations;
  IndexedVector<NodeIndex, DeviceAllocator> allocators;
  allocators.reserve(problem.nodes.size());
  for (NodeIndex at = 0; at < problem.nodes.size(); ++at) {
    const Node& node = problem.nodes[at];
    allocators.emplace_back(node.devices.get(), node.allocatable);
    for (const DeviceAllocation& allocation : node.allocations) {
      if (allocation.pods.empty()) allocators[at].hold(allocation);
      for (const std::string& pod : allocation.pods)
        reservations.emplace(PodName(allocation.namespace_name, pod), std::pair(at, &allocation));
    }
  }
  // An allocation ends when its pods have left the node.
  std::vector<const Pod*> unrecorded;
  for (const Pod& pod : problem.pods) {
    const PodShape& shape = problem.shapes[pod.shape];
    if (!shape.uses_devices()) continue;
    bool is_recorded = false;
    const auto [first, last] = reservations.equal_range({shape.namespace_name, pod.name});
    for (const auto& [name, reservation] : std::ranges::subrange(first, last)) {
      const auto [node, allocation] = reservation;
      const bool waits_for_it =
          pod.is_pending() && std::ranges::count(shape.claims, allocation->claim, &ResourceClaim::name) > 0;
      if (pod.node == node || waits_for_it) is_recorded = allocators[node].hold(*allocation) || is_recorded;
    }
    if (!is_recorded && !pod.is_pending()) unrecorded.push_back(&pod);
  }
  for (const Pod* pod : unrecorded) {
    DeviceAllocator& allocator = allocators[pod->node];
    const PodShape& shape = problem.shapes[pod->shape];
    if ((!shape.has_unplanned_claims && allocator.allocate(shape)) || pod->daemon) continue;
    // It may hold any of them.
    for (Index device = 0; device < allocator.devices().devices.size(); ++device) allocator.take(device);
    for (const ResourceClaim& claim : shape.claims) allocator.hold({shape.namespace_name, claim.name});
  }
  return allocators;
}

}  // namespace nodesmith
