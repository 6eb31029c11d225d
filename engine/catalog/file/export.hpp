#pragma once

#include <string>

#include "model/catalog.hpp"

namespace nodesmith {

// The catalog as a KWOK instance-type file, with extra keys for what that format cannot say. Reading the text
// back gives the same types in the same order.
[[nodiscard]] std::string export_catalog(const Catalog& catalog);

}  // namespace nodesmith
