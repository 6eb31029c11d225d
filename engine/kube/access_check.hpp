#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/kinds.hpp"
#include "kube/client.hpp"

namespace nodesmith::kube {

// A verb on a resource.
struct Permission {
  std::string_view verb;
  ApiResource resource;
  std::string_view subresource;
  std::string namespace_name;  // Empty: in all.
  std::string name;            // Empty: on all.
};

// The result of check_access().
struct AccessCheck {
  std::string error;  // If set, why the server could not be asked. The rest is then incomplete.
  std::vector<ApiResource> absent;
  std::vector<std::string> denied;  // Sorted, as `list nodepools.karpenter.sh`.

  // `permission denied to ...`, naming only the first of very many.
  [[nodiscard]] std::string denial() const;
};

// Finds out at once all that would go wrong later: which resources the server lacks, and which of the others
// may not be listed. `permissions` are asked about through access reviews, which store nothing.
void check_access(ApiClient& client, std::vector<ApiResource> resources, std::vector<Permission> permissions,
                  std::function<void(const AccessCheck&)> done);

}  // namespace nodesmith::kube
