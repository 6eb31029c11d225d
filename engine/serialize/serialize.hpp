#pragma once

#include <string>
#include <string_view>

#include "disruption/consolidate.hpp"
#include "loader/load.hpp"
#include "model/options.hpp"
#include "model/plan.hpp"

// Problems and their answers as bytes, for Python's pickles and for the fingerprints of sweeps. Equal input
// gives equal bytes, and bytes of every earlier format must keep opening. archive.hpp has the encoding, and
// the two layout headers say which members are stored.
namespace nodesmith::serialize {

inline constexpr int kFormatVersion = 2;

// Without its load_seconds. An earlier format leaves things out, and is good only for comparing with a digest
// that was taken in it.
[[nodiscard]] std::string store(const LoadedProblem& loaded, int format = kFormatVersion);
[[nodiscard]] std::string store(const Plan& plan);
[[nodiscard]] std::string store(const disruption::Consolidation& consolidation);
[[nodiscard]] std::string store(const SolveOptions& options);

// From what store() gave in this or an earlier format: the caller checks both that and a checksum.
void restore(std::string_view bytes, int format, LoadedProblem& loaded);
void restore(std::string_view bytes, int format, Plan& plan);
void restore(std::string_view bytes, int format, disruption::Consolidation& consolidation);
void restore(std::string_view bytes, int format, SolveOptions& options);

}  // namespace nodesmith::serialize
