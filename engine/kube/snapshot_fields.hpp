#pragma once

#include <string_view>
#include <vector>

#include "cluster/kinds.hpp"
#include "document/field.hpp"

namespace nodesmith::kube {

// What a snapshot reads, sorted by kind.
[[nodiscard]] std::vector<ApiResource> snapshot_resources();

// The fields that a snapshot keeps of a kind, in the form that to_json() takes.
[[nodiscard]] Field snapshot_fields(std::string_view kind);

}  // namespace nodesmith::kube
