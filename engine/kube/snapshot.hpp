#pragma once

#include <functional>
#include <string>

#include "kube/client.hpp"

namespace nodesmith::kube {

// A cluster's objects as manifests, for `nodesmith snapshot` and `--cluster`.
struct SnapshotResult {
  std::string error;  // If set, why there is none.
  std::string json;   // A List with an object on each line.
};

// Reads what planning and consolidation need, and of each object only the fields on an allow-list. A kind
// that the cluster lacks is left out. One that may not be listed leaves an UnreadResource, of which loading
// tells the user; only for pods and nodes is that an error.
void take_snapshot(ApiClient& client, std::function<void(SnapshotResult)> done);

}  // namespace nodesmith::kube
