#pragma once

#include <cstddef>
#include <cstdint>

#include "base/index.hpp"

// The scans at the heart of filling a node, over all candidate pods at once. Each has a portable and an AVX2
// form that do the same operations in the same order, and so give the same answer.
namespace nodesmith::solver {

inline constexpr std::size_t kLanes = 8;

struct CandidateScan {
  std::size_t count = 0;  // Of candidates; a multiple of kLanes.
  std::size_t dims = 0;
  const float* needs = nullptr;   // For each resource, `count` requests.
  const float* values = nullptr;  // 0 for a candidate that is out.
  // For each resource: 1 over the node's space; the share of it that is left; its share of the node's worth.
  const float* scales = nullptr;
  const float* left = nullptr;
  const float* weights = nullptr;
};

struct Kernels {
  // Among the candidates that fit, the one with the most value for the usable space that it takes. Space is
  // less usable the more one resource has left over another. The lowest index wins a tie; none if nothing
  // fits.
  Index (*best_buy)(const CandidateScan&);
  // The most valuable candidate that fits.
  Index (*most_valuable)(const CandidateScan&);
};

enum class InstructionSet : std::uint8_t { kPortable, kAvx2 };

[[nodiscard]] InstructionSet best_instruction_set();
// The processor must support it.
[[nodiscard]] Kernels kernels_for(InstructionSet instructions);

}  // namespace nodesmith::solver
