#include "disruption/waves.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <ranges>
#include <set>

#include "model/device_allocator.hpp"
#include "model/pod_rules.hpp"
#include "solver/placer.hpp"

namespace nodesmith::disruption {
namespace {

// Whether one, by landing, can rule out nodes for the other however empty they are.
bool interact(const PodShape& one, const PodShape& other) {
  return have_rule_between(one, other, RulesCounted::kHard) || have_conflicting_ports(one, other);
}

constexpr std::string_view kDevices = "claimed devices";

// 0 unless any of them is as good as another to each of the pods, since only then can they be counted.
Amount interchangeable_devices(const DeviceAllocator& node, const std::vector<const PodShape*>& pods) {
  const std::vector<Device>& devices = node.devices().devices;
  const auto takes_any = [&](const DeviceRequest& request) {
    const std::size_t selected = node.devices().select(request.selectors).devices.size();
    return selected == 0 || (selected == devices.size() && request.constraints.empty());
  };
  for (const PodShape* pod : pods) {
    for (const ResourceClaim& claim : pod->claims) {
      if (!std::ranges::all_of(claim.devices.requests | std::views::join, takes_any)) return 0;
    }
  }
  Amount free = 0;
  for (Index at = 0; at < devices.size(); ++at) {
    if (!devices[at].consumes.empty()) return 0;
    free += node.may_take(at, {}) ? 1 : 0;
  }
  return free;
}

// Its requests, the most devices that it may take, and an attachment for each volume as if that were a
// resource named after its driver.
Resources needs_of(const PodShape& shape) {
  Resources needs = shape.requests;
  for (const Volume& volume : shape.volumes) {
    if (!volume.driver.empty()) ++needs[volume.driver];
  }
  for (const ResourceClaim& claim : shape.claims) {
    for (const DeviceAlternatives& alternatives : claim.devices.requests) {
      const bool takes_all = std::ranges::count(alternatives, kAllDevices, &DeviceRequest::count) > 0;
      needs[kDevices] +=
          takes_all ? kMostDevicesInAClaim : std::ranges::max(alternatives, {}, &DeviceRequest::count).count;
    }
  }
  return needs;
}

// How many pods no larger than `largest` a node can take and still have room for `needs`.
Amount pods_absorbed(const Resources& free, const Resources& needs, const Resources& largest) {
  Amount pods = kMostAmount;
  for (const auto& [name, amount] : needs) {
    if (const Amount each = largest.get(name); each > 0)
      pods = std::min(pods, (free.get(name) - amount) / each);
  }
  return std::max<Amount>(pods, 0);
}

class OpenPlaces {
 public:
  OpenPlaces(const Problem& problem, const Contest& contest)
      : problem_(problem), contest_(contest), free_(problem.nodes.size()) {
    const Placer placer(problem, {.threads = 1});
    std::set<std::string_view> drivers;
    std::vector<const PodShape*> with_claims;
    for (const std::vector<PodIndex>* pods : {&contest.wave, &contest.rivals}) {
      for (const PodIndex pod : *pods) {
        const auto [nodes, is_new] = nodes_.try_emplace(problem.pods[pod].shape);
        if (!is_new) continue;
        std::ranges::copy_if(
            contest.open, std::inserter(nodes->second, nodes->second.end()),
            [&](NodeIndex node) { return placer.filter(pod, node).fit == Placer::Fit::kNow; });
        for (const Volume& volume : problem.shape_of(pod).volumes) drivers.insert(volume.driver);
        if (!problem.shape_of(pod).claims.empty()) with_claims.push_back(&problem.shape_of(pod));
      }
    }
    for (const NodeIndex node : contest.open) {
      free_[node] = problem.nodes[node].allocatable;
      for (const std::string_view driver : drivers)
        free_[node][driver] = problem.nodes[node].attach_limits.get(driver, kMostAmount);
    }
    for (const Pod& pod : problem.pods) {
      if (!pod.is_pending() && !free_[pod.node].empty())
        add_to(free_[pod.node], needs_of(problem.shapes[pod.shape]), -1);
    }
    if (with_claims.empty()) return;
    const auto allocators = allocators_of_nodes(problem);
    for (const NodeIndex node : contest.open)
      free_[node][kDevices] = interchangeable_devices(allocators[node], with_claims);
  }

  [[nodiscard]] bool has_any(PodIndex pod) const { return !nodes_.at(problem_.pods[pod].shape).empty(); }

  // It is if the others cannot fill every node that would take it: they are too few, or too small in all.
  [[nodiscard]] bool is_sure(PodIndex pod, const std::vector<PodIndex>& all) const {
    std::vector<NodeIndex> nodes;
    std::ranges::copy_if(nodes_.at(problem_.pods[pod].shape), std::back_inserter(nodes), [&](NodeIndex node) {
      return !contest_.counts_on || contest_.counts_on(pod, node);
    });
    std::map<ShapeIndex, Amount> by_shape;
    for (const PodIndex other : all) by_shape[problem_.pods[other].shape] += other != pod ? 1 : 0;
    const Resources needs = needs_of(problem_.shape_of(pod));
    Amount others = 0;
    Resources largest;
    Resources together = needs;
    for (const auto& [shape, count] : by_shape) {
      const std::set<NodeIndex>& its_nodes = nodes_.at(shape);
      if (count == 0 || std::ranges::none_of(nodes, [&](NodeIndex node) { return its_nodes.contains(node); }))
        continue;
      const Resources its_needs = needs_of(problem_.shapes[shape]);
      others += count;
      add_to(together, its_needs, count);
      for (const auto& [name, amount] : its_needs) largest[name] = std::max(largest.get(name), amount);
    }
    for (const NodeIndex node : nodes) {
      const auto fits = [&](const auto& need) {
        return together.get(need.first) <= free_[node].get(need.first);
      };
      others -= 1 + pods_absorbed(free_[node], needs, largest);
      if (others < 0 || std::ranges::all_of(needs, fits)) return true;
    }
    return false;
  }

 private:
  const Problem& problem_;
  const Contest& contest_;
  std::map<ShapeIndex, std::set<NodeIndex>> nodes_;  // By shape: the open ones that would take it now.
  std::vector<Resources> free_;                      // By node.
};

}  // namespace

std::vector<PodIndex> sure_of_a_place(const Problem& problem, Contest contest) {
  const OpenPlaces places(problem, contest);
  std::vector<PodIndex>& rivals = contest.rivals;
  std::erase_if(rivals, [&](PodIndex pod) { return !places.has_any(pod); });
  std::erase_if(contest.earlier, [&](PodIndex pod) { return !places.is_sure(pod, rivals); });

  // Pods that interact go one at a time.
  std::set<ShapeIndex> moving;  // Shapes.
  for (const PodIndex pod : rivals) moving.insert(problem.pods[pod].shape);
  std::vector<PodIndex> wave;
  for (const PodIndex pod : contest.wave) {
    const auto is_tied = [&](ShapeIndex shape) {
      return interact(problem.shapes[shape], problem.shape_of(pod));
    };
    if ((!contest.wave_is_bound && !places.has_any(pod)) || std::ranges::any_of(moving, is_tied)) continue;
    wave.push_back(pod);
    if (!contest.wave_is_bound) moving.insert(problem.pods[pod].shape);
  }
  if (wave.size() < contest.wave.size()) return wave;

  rivals.insert(rivals.end(), wave.begin(), wave.end());
  std::map<ShapeIndex, bool> is_shape_sure;  // By shape.
  const auto is_sure = [&](PodIndex pod) {
    const auto [known, is_new] = is_shape_sure.try_emplace(problem.pods[pod].shape);
    if (is_new) known->second = places.is_sure(pod, rivals);
    return known->second;
  };
  if (std::ranges::all_of(contest.earlier, is_sure) &&
      (contest.wave_is_bound || std::ranges::all_of(wave, is_sure)))
    return wave;
  wave.resize(wave.size() / 2);
  return wave;
}

}  // namespace nodesmith::disruption
