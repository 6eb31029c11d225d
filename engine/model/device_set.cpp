#include "model/device_set.hpp"

#include <algorithm>
#include <tuple>

namespace nodesmith {
namespace {

Verdict verdict_of(std::span<const DeviceSelector> selectors, const Device& device) {
  for (const DeviceSelector& selector : selectors) {
    if (Verdict verdict = selector.test(device); verdict.outcome != Verdict::Outcome::kYes) return verdict;
  }
  if (!device.allows_multiple_allocations) return {Verdict::Outcome::kYes};
  return {Verdict::Outcome::kUnknown, "selects a device with allowMultipleAllocations, which is not planned"};
}

bool look_alike(const Device& a, const Device& b) {
  return std::tie(a.driver, a.attributes, a.capacity, a.allows_multiple_allocations) ==
         std::tie(b.driver, b.attributes, b.capacity, b.allows_multiple_allocations);
}

}  // namespace

Index DeviceList::counter_named(const SharedCounter& counter) {
  auto known = std::ranges::find_if(counters, [&](const SharedCounter& other) {
    return other.name == counter.name && other.set == counter.set && other.driver == counter.driver;
  });
  if (known == counters.end()) known = counters.insert(known, counter);
  known->amount = std::max(known->amount, counter.amount);
  return static_cast<Index>(known - counters.begin());
}

void DeviceList::append(const DeviceList& other) {
  std::vector<Index> positions(other.counters.size());
  std::ranges::transform(other.counters, positions.begin(),
                         [&](const SharedCounter& counter) { return counter_named(counter); });
  for (const Device& device : other.devices) {
    for (CounterUse& use : devices.emplace_back(device).consumes) use.counter = positions[use.counter];
  }
}

const DeviceSelection& DeviceSet::select(const std::vector<std::string>& selectors) const {
  const std::scoped_lock lock(mutex_);
  const auto [known, is_new] = selections_.try_emplace(selectors);
  DeviceSelection& selection = known->second;
  if (!is_new) return selection;
  const std::vector<DeviceSelector> parsed(selectors.begin(), selectors.end());
  Verdict verdict;
  for (Index at = 0; at < devices.size(); ++at) {
    if (at == 0 || !look_alike(devices[at], devices[at - 1])) verdict = verdict_of(parsed, devices[at]);
    if (verdict.outcome == Verdict::Outcome::kYes) {
      selection.devices.push_back(at);
    } else if (!selection.fails()) {
      selection.failure = verdict;
    }
  }
  return selection;
}

}  // namespace nodesmith
