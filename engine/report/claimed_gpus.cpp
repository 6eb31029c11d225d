#include "report/claimed_gpus.hpp"

#include <algorithm>
#include <set>

#include "model/gpus.hpp"

namespace nodesmith {
namespace {

// By its memory, if that is among its counters.
double share_of_card(const Device& device, const DeviceSet& set) {
  if (device.consumes.empty()) return 1;
  auto use = std::ranges::find(device.consumes, "memory",
                               [&](const CounterUse& each) { return set.counters[each.counter].name; });
  if (use == device.consumes.end()) use = device.consumes.begin();
  return static_cast<double>(use->amount) /
         static_cast<double>(std::max<Amount>(set.counters[use->counter].amount, 1));
}

}  // namespace

double ClaimedGpus::cards() const {
  const DeviceSet& set = allocator_.devices();
  std::set<std::string_view> partitioned;
  double whole = 0;
  for (const Device& device : set.devices) {
    if (!is_gpu(device)) continue;
    whole += device.consumes.empty() ? 1 : 0;
    if (!device.consumes.empty()) partitioned.insert(set.counters[device.consumes.front().counter].set);
  }
  return whole + static_cast<double>(partitioned.size());
}

double ClaimedGpus::in_use() const {
  const DeviceSet& set = allocator_.devices();
  double sum = 0;
  for (Index at = 0; at < set.devices.size(); ++at)
    sum += allocator_.is_taken(at) && is_gpu(set.devices[at]) ? share_of_card(set.devices[at], set) : 0;
  return sum;
}

double ClaimedGpus::add(const PodShape& pod) {
  if (pod.claims.empty()) return 0;
  const double before = in_use();
  return allocator_.allocate(pod) ? in_use() - before : 0;
}

}  // namespace nodesmith
