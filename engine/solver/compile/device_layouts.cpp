#include "solver/compile/device_layouts.hpp"

#include <algorithm>
#include <iterator>
#include <map>

namespace nodesmith::solver {
namespace {

using DeviceIndices = std::vector<Index>;

// An alternative that enough devices are free for.
struct OpenAlternative {
  const DeviceRequest* request;
  DeviceIndices devices;
  Amount count;
};
using OpenAlternatives = std::vector<OpenAlternative>;

OpenAlternatives open_alternatives(const DeviceAllocator& node, const DeviceAlternatives& alternatives) {
  OpenAlternatives open;
  for (const DeviceRequest& request : alternatives) {
    const DeviceSelection& selection = node.devices().select(request.selectors);
    if (selection.fails()) break;
    const Amount count = request.count == kAllDevices ? std::ssize(selection.devices) : request.count;
    DeviceIndices free = selection.devices;
    std::erase_if(free, [&](Index device) { return !node.may_take(device, request); });
    if (count > 0 && count <= std::ssize(free)) open.push_back({&request, std::move(free), count});
  }
  return open;
}

DeviceIndices devices_of(const OpenAlternatives& alternatives) {
  std::set<Index> all;
  for (const OpenAlternative& each : alternatives) all.insert(each.devices.begin(), each.devices.end());
  return {all.begin(), all.end()};
}

// Of the devices for which `counts` holds: each request needs its own, and all of them need theirs together.
Amount copies_among(const ClaimOnLayout& claim, const auto& counts) {
  Amount copies = kEndlessCopies;
  Amount in_all = 0;
  std::set<Index> all;
  for (std::size_t at = 0; at < claim.counts.size(); ++at) {
    const Amount least = claim.counts[at];
    copies = std::min<Amount>(copies, std::ranges::count_if(claim.usable[at], counts) / least);
    std::ranges::copy_if(claim.usable[at], std::inserter(all, all.end()), counts);
    in_all += least;
  }
  return in_all == 0 ? copies : std::min(copies, std::ssize(all) / in_all);
}

const DeviceAttribute* attribute_of(const DeviceAllocator& node, Index device, std::string_view name) {
  return node.devices().devices[device].attributes.find(name);
}

Amount most_copies(const DeviceAllocator& node, const DeviceClaim& claim,
                   const std::vector<OpenAlternatives>& requests, const ClaimOnLayout& on_layout) {
  Amount copies = copies_among(on_layout, [](Index) { return true; });
  for (Index constraint = 0; constraint < claim.matched_attributes.size(); ++constraint) {
    const auto is_bound = [&](const OpenAlternatives& alternatives) {
      return std::ranges::all_of(alternatives, [&](const OpenAlternative& each) {
        return std::ranges::count(each.request->constraints, constraint) > 0;
      });
    };
    if (requests.empty() || !std::ranges::all_of(requests, is_bound)) continue;
    const std::string& name = claim.matched_attributes[constraint];
    std::map<DeviceAttribute, std::set<Index>> groups;
    for (Index device = 0; device < node.devices().devices.size(); ++device) {
      if (const DeviceAttribute* value = attribute_of(node, device, name)) groups[*value].insert(device);
    }
    Amount sum = 0;
    for (const auto& group : groups)
      sum += copies_among(on_layout, [&](Index device) { return group.second.contains(device); });
    copies = std::min(copies, sum);
  }
  return copies;
}

// Whether the claim takes least_count() devices for each request, and any of the usable ones will do.
bool takes_any_devices(const DeviceAllocator& node, const DeviceClaim& claim,
                       const std::vector<OpenAlternatives>& requests) {
  std::vector<const DeviceAttribute*> values(claim.matched_attributes.size());
  for (std::size_t at = 0; at < requests.size(); ++at) {
    for (const auto& [request, devices, count] : requests[at]) {
      if (devices != requests[at].front().devices || count != least_count(claim.requests[at])) return false;
      for (const Index device : devices) {
        const auto is_alike = [&](Index constraint) {
          const DeviceAttribute* own = attribute_of(node, device, claim.matched_attributes[constraint]);
          const DeviceAttribute* others = std::exchange(values[constraint], own);
          return own != nullptr && own->type != AttributeType::kUnknown &&
                 (others == nullptr || *own == *others);
        };
        if (!node.devices().devices[device].consumes.empty() ||
            !std::ranges::all_of(request->constraints, is_alike))
          return false;
      }
    }
  }
  return true;
}

bool are_equal_or_disjoint(const std::vector<ClaimOnLayout>& claims) {
  std::set<DeviceIndices> distinct;
  for (const ClaimOnLayout& claim : claims) distinct.insert(claim.usable.begin(), claim.usable.end());
  std::set<Index> seen;
  return std::ranges::all_of(distinct, [&](const DeviceIndices& devices) {
    return std::ranges::all_of(devices, [&](Index device) { return seen.insert(device).second; });
  });
}

DeviceLayout layout_for(const DeviceAllocator& node, std::span<const DeviceClaim* const> claims) {
  DeviceLayout layout{node};
  for (const DeviceClaim* const& claim : claims) {
    ClaimOnLayout& on_layout = layout.claims.emplace_back();
    on_layout.usable.resize(claim->requests.size());
    on_layout.is_matched = matches(node, *claim);
    on_layout.by_plugin = node.provided_by_plugin(*claim);
    if (on_layout.by_plugin > 0) on_layout.most_copies = kEndlessCopies;
    if (on_layout.by_plugin > 0 || !DeviceAllocator(node).allocate({&claim, 1})) continue;
    std::vector<OpenAlternatives> requests;
    for (std::size_t at = 0; at < claim->requests.size(); ++at) {
      const OpenAlternatives& open = requests.emplace_back(open_alternatives(node, claim->requests[at]));
      on_layout.usable[at] = devices_of(open);
      on_layout.counts.push_back(std::ranges::min(open, {}, &OpenAlternative::count).count);
    }
    on_layout.most_copies = most_copies(node, *claim, requests, on_layout);
    layout.order_matters = layout.order_matters || !takes_any_devices(node, *claim, requests);
  }
  layout.order_matters = layout.order_matters || !are_equal_or_disjoint(layout.claims);
  return layout;
}

}  // namespace

bool matches(const DeviceAllocator& node, const DeviceClaim& claim) {
  const auto selects_one = [&](const DeviceRequest& request) {
    const DeviceSelection& selection = node.devices().select(request.selectors);
    return !selection.fails() && !selection.devices.empty();
  };
  return node.provided_by_plugin(claim) > 0 ||
         std::ranges::all_of(claim.requests, [&](const DeviceAlternatives& alternatives) {
           return std::ranges::any_of(alternatives, selects_one);
         });
}

Amount least_count(const DeviceAlternatives& alternatives) {
  return std::max(1, std::ranges::min(alternatives, {}, &DeviceRequest::count).count);
}

DeviceLayouts::DeviceLayouts(std::span<const DeviceClaim* const> claims,
                             std::set<DeviceAllocator::ClaimName> names)
    : claims_(claims), names_(std::move(names)) {
  Numbering numbering;
  for (const DeviceClaim* claim : claims) {
    matched_attributes_.insert(claim->matched_attributes.begin(), claim->matched_attributes.end());
    for (const DeviceAlternatives& alternatives : claim->requests) {
      for (const DeviceRequest& request : alternatives) {
        const auto is_same = [&](Index at) {
          const DeviceRequest& other = *distinct_requests_[at];
          return other.selectors == request.selectors && other.tolerations == request.tolerations;
        };
        if (numbering.number(hash_of(request.selectors), is_same) == distinct_requests_.size())
          distinct_requests_.push_back(&request);
      }
    }
  }
}

// All that the allocator looks at. Each list of no fixed length ends in -1.
std::vector<std::int64_t> DeviceLayouts::signature_of(const DeviceAllocator& node) const {
  std::vector<std::int64_t> signature;
  const DeviceSet& set = node.devices();
  for (const DeviceRequest* request : distinct_requests_) {
    const DeviceSelection& selection = set.select(request->selectors);
    for (const Index device : selection.devices) {
      if (node.may_take(device, *request)) signature.push_back(device);
    }
    signature.insert(signature.end(), {-1, selection.fails() ? -1 : std::ssize(selection.devices)});
  }
  for (const std::string_view name : matched_attributes_) {
    std::map<DeviceAttribute, std::int64_t> numbers;
    for (const Device& device : set.devices) {
      const DeviceAttribute* value = device.attributes.find(name);
      if (value == nullptr || value->type == AttributeType::kUnknown) {
        signature.push_back(value == nullptr ? -2 : -3);
      } else {
        signature.push_back(numbers.try_emplace(*value, numbers.size()).first->second);
      }
    }
    signature.push_back(-1);
  }
  for (const DeviceClaim* claim : claims_) signature.push_back(node.provided_by_plugin(*claim));
  for (const DeviceAllocator::ClaimName& name : node.claims()) {
    if (const auto known = names_.find(name); known != names_.end())
      signature.push_back(std::distance(names_.begin(), known));
  }
  signature.insert(signature.end(), {-1, std::ssize(set.counters)});
  for (Index counter = 0; counter < set.counters.size(); ++counter)
    signature.push_back(node.left_of(counter));
  for (Index device = 0; device < set.devices.size(); ++device) {
    for (const auto& [counter, amount] : set.devices[device].consumes)
      signature.insert(signature.end(), {device, counter, amount});
  }
  return signature;
}

Index DeviceLayouts::add(const DeviceAllocator& node) {
  const Index layout = signatures_.intern(signature_of(node));
  if (layout == layouts_.size()) layouts_.push_back(layout_for(node, claims_));
  return layout;
}

}  // namespace nodesmith::solver
