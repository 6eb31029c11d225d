#pragma once

#include <string>
#include <string_view>

#include "disruption/consolidate.hpp"
#include "loader/load.hpp"
#include "model/options.hpp"
#include "model/plan.hpp"

// Problems and their answers as bytes that need no file. Equal input gives equal bytes.
namespace nodesmith::storage {

inline constexpr int kFormatVersion = 1;

// Without its load_seconds.
[[nodiscard]] std::string store(const LoadedProblem& loaded);
[[nodiscard]] std::string store(const Plan& plan);
[[nodiscard]] std::string store(const disruption::Consolidation& consolidation);
[[nodiscard]] std::string store(const SolveOptions& options);

// From what store() gave in this format version: the caller checks both that and a checksum.
void restore(std::string_view bytes, LoadedProblem& loaded);
void restore(std::string_view bytes, Plan& plan);
void restore(std::string_view bytes, disruption::Consolidation& consolidation);
void restore(std::string_view bytes, SolveOptions& options);

}  // namespace nodesmith::storage
