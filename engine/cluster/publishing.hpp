#pragma once

#include <string>
#include <vector>

#include "cluster/records.hpp"
#include "model/device_set.hpp"

namespace nodesmith {

struct PublishedSlice {
  std::string name;
  std::string json;
};

// The ResourceSlices that the drivers of a simulated node would publish: a pool for each driver, owned by the
// Node. Their names follow from the node's, so publishing them twice does no harm.
[[nodiscard]] std::vector<PublishedSlice> slices_for(const Meta& node, const DeviceList& devices);

}  // namespace nodesmith
