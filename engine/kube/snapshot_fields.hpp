#pragma once

#include <string_view>

#include "document/field.hpp"

namespace nodesmith::kube {

// The fields that a snapshot keeps of a kind, in the form that to_json() takes.
[[nodiscard]] Field snapshot_fields(std::string_view kind);

}  // namespace nodesmith::kube
