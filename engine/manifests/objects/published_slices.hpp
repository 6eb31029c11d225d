#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/device_set.hpp"

namespace nodesmith {

struct PublishedSlice {
  std::string name;
  std::string json;
};

// The ResourceSlices that the drivers of a simulated node would publish: a pool for each driver, owned by the
// Node if it has a UID. Their names follow from the node's, so publishing them twice does no harm.
[[nodiscard]] std::vector<PublishedSlice> slices_for(std::string_view node, std::string_view uid,
                                                     const DeviceList& devices);

}  // namespace nodesmith
