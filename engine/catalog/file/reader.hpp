#pragma once

#include "document/notices.hpp"
#include "document/source.hpp"
#include "model/catalog.hpp"

namespace nodesmith::kwok {

// Of the keys that an export adds to KWOK's own.
inline constexpr int kFormatVersion = 1;

// Reads an instance-type file: KWOK's, in its present or its older form, or an export. Types keep the file's
// order, and offerings with equal requirements share them. Throws InputError.
[[nodiscard]] Catalog read_catalog(const Source& source, Notices& notices, ReadControl* control = nullptr);

}  // namespace nodesmith::kwok
