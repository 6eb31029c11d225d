#pragma once

#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "model/device_selector.hpp"
#include "model/devices.hpp"

namespace nodesmith {

// The contents of one ResourceSlice, or of several.
struct DeviceList {
  std::vector<Device> devices;  // In the order in which kube-scheduler tries them.
  std::vector<SharedCounter> counters;

  // A counter that both have is one counter, with the larger amount: a slice may use what another defines.
  void append(const DeviceList& other);
  [[nodiscard]] Index counter_named(const SharedCounter& counter);  // Adds it if it is new.
  bool operator==(const DeviceList&) const = default;
};

struct DeviceSelection {
  std::vector<Index> devices;
  Verdict failure;  // Of the first device that was neither selected nor passed over, if there is one.

  [[nodiscard]] bool fails() const { return failure.outcome != Verdict::Outcome::kNo; }
};

// The devices of a node or of an instance type. It remembers what each list of selectors selects, so that
// none is evaluated twice however many problems share it. Threads may share it too.
class DeviceSet : public DeviceList {
 public:
  explicit DeviceSet(DeviceList list = {}) : DeviceList(std::move(list)) {}

  // Valid for as long as the set is.
  [[nodiscard]] const DeviceSelection& select(const std::vector<std::string>& selectors) const;

 private:
  mutable std::mutex mutex_;
  mutable std::map<std::vector<std::string>, DeviceSelection> selections_;
};

// The devices that kube-scheduler has given to one claim on a node.
struct DeviceAllocation {
  std::string namespace_name;
  std::string claim;
  std::vector<std::pair<std::string, std::string>> devices;  // Each with its driver in front.
  std::vector<std::string> pods;                             // Those that it is reserved for.
};

}  // namespace nodesmith
