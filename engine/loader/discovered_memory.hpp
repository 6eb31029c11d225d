#pragma once

#include <string>

#include "manifests/manifests.hpp"
#include "manifests/notices.hpp"

namespace nodesmith {

// By instance type, the least memory capacity of the input's Nodes that run the images of this EC2NodeClass.
// A Node whose image the input does not give is taken to run those of its own class.
[[nodiscard]] SortedMap<Amount> discover_memory(const std::string& node_class, const Manifests& manifests,
                                                Notices& notices);

}  // namespace nodesmith
