#include "solver/pack/kernels.hpp"

#include <algorithm>
#include <cstring>

namespace nodesmith::solver {
namespace {

// Single precision may call a fit too tight by this much. The exact test follows anyway.
constexpr float kSlack = -2e-6F;
constexpr float kTiny = 1e-9F;

template <std::size_t Width>
struct Vectors {
  // NOLINTBEGIN(modernize-use-using): GCC drops the attribute from a dependent alias.
  typedef float Floats __attribute__((vector_size(4 * Width)));
  typedef std::int32_t Ints __attribute__((vector_size(4 * Width)));
  // NOLINTEND(modernize-use-using)
};

// With the weighted sum S and the minimum M of the shares that are left, the usable space is S - (S - M)² /
// S. `Dims`, unless it is 0, lets the compiler unroll the loop over the resources.
template <std::size_t Width, bool ByDensity, std::size_t Dims>
[[gnu::always_inline]] inline Index best_of(const CandidateScan& scan) {
  const std::size_t dims = Dims > 0 ? Dims : scan.dims;
  using Floats = typename Vectors<Width>::Floats;
  using Ints = typename Vectors<Width>::Ints;
  float sum_now = kTiny;
  float least_now = 1;
  for (std::size_t dim = 0; dim < dims; ++dim) {
    sum_now += scan.weights[dim] * scan.left[dim];
    least_now = std::min(least_now, scan.left[dim]);
  }
  const float usable_now = least_now * (2 - (least_now / sum_now));

  Floats best{};
  Ints best_at{};
  for (std::size_t first = 0; first < scan.count; first += Width) {
    Floats sum = Floats{} + kTiny;
    Floats least = Floats{} + 1;
#pragma GCC unroll 4
    for (std::size_t dim = 0; dim < dims; ++dim) {
      Floats need;
      std::memcpy(&need, scan.needs + (dim * scan.count) + first, sizeof need);
      const Floats left = scan.left[dim] - (need * scan.scales[dim]);
      sum += scan.weights[dim] * left;
      least = left < least ? left : least;
    }
    Floats score;
    std::memcpy(&score, scan.values + first, sizeof score);
    if constexpr (ByDensity) {
      // The usable space that is taken, times `sum`, so that one division does.
      Floats taken = (usable_now * sum) - (least * ((2 * sum) - least));
      const Floats floor = (0.05F * (sum_now - sum) + kTiny) * sum;
      taken = taken > floor ? taken : floor;
      score = sum > 8 * kTiny ? score * sum / taken : score / (usable_now + kTiny);
    }
    score = least >= kSlack ? score : Floats{};
    best_at = score > best ? Ints{} + static_cast<std::int32_t>(first) : best_at;
    best = score > best ? score : best;
  }

  Index winner = kNone;
  float winning = 0;
  for (std::size_t lane = 0; lane < Width; ++lane) {
    const auto at = static_cast<Index>(best_at[lane] + lane);
    if (best[lane] > winning || (best[lane] == winning && winning > 0 && at < winner)) {
      winner = at;
      winning = best[lane];
    }
  }
  return winner;
}

template <std::size_t Width, bool ByDensity>
[[gnu::always_inline]] inline Index best_of(const CandidateScan& scan) {
  if (scan.dims == 3) return best_of<Width, ByDensity, 3>(scan);
  return scan.dims == 4 ? best_of<Width, ByDensity, 4>(scan) : best_of<Width, ByDensity, 0>(scan);
}

template <bool ByDensity>
Index portable(const CandidateScan& scan) {
  return best_of<4, ByDensity>(scan);
}

#ifdef __x86_64__
template <bool ByDensity>
[[gnu::target("avx2")]] Index with_avx2(const CandidateScan& scan) {
  return best_of<8, ByDensity>(scan);
}
#endif

}  // namespace

InstructionSet best_instruction_set() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return InstructionSet::kAvx2;
#endif
  return InstructionSet::kPortable;
}

Kernels kernels_for([[maybe_unused]] InstructionSet instructions) {
#ifdef __x86_64__
  if (instructions == InstructionSet::kAvx2) return {with_avx2<true>, with_avx2<false>};
#endif
  return {portable<true>, portable<false>};
}

}  // namespace nodesmith::solver
