#pragma once

#include <functional>
#include <span>
#include <string>

#include "loader/load.hpp"
#include "manifests/document/field.hpp"
#include "manifests/document/parse.hpp"

namespace nodesmith {

// With the kind that its list gives it. Empty for a Secret, and for what is no object.
[[nodiscard]] std::string shareable_json(Field root, const ObjectContext& context);

// Reads the sources again, and gives each object but Secrets as the edits of the basis, if any, leave it.
void for_each_revised(std::span<const Source> sources, const Basis* basis,
                      const std::function<void(Field)>& visit);

}  // namespace nodesmith
