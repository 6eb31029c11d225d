#pragma once

#include <string>
#include <string_view>

#include "cluster/kinds.hpp"

namespace nodesmith::kube {

// `/api/v1` or `/apis/apps/v1`.
[[nodiscard]] std::string group_path(const ApiResource& resource);
// Of all namespaces, if none is given.
[[nodiscard]] std::string collection_path(const ApiResource& resource, std::string_view namespace_name = {});
[[nodiscard]] std::string object_path(const ApiResource& resource, std::string_view namespace_name,
                                      std::string_view name);

// As kubectl and RBAC messages write it: `pods` or `nodepools.karpenter.sh`.
[[nodiscard]] std::string full_name(const ApiResource& resource);

}  // namespace nodesmith::kube
