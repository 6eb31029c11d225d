#pragma once

#include <cstdint>
#include <memory>

// Ways to make a solve faster that are the caller's choice and not the user's.
namespace nodesmith {

namespace solver {
class CatalogMemo;
class Deadline;
}  // namespace solver

enum class Effort : std::uint8_t {
  kFull,
  kNoBound,  // The plan's lower bound is 0, and first-fit runs once.
  kSketch,   // The first packing is also hardly improved, which leaves it a few percent more expensive.
};

// For a caller who solves many problems. Every plan is valid all the same.
struct Shortcuts {
  Effort effort = Effort::kFull;
  solver::CatalogMemo* memo = nullptr;  // It changes no result, and serves one solve at a time.
  // When it is over, the solve returns the plan that it has, or throws Interrupted if it has none.
  const solver::Deadline* give_up_at = nullptr;
};

[[nodiscard]] std::shared_ptr<solver::CatalogMemo> make_catalog_memo();

}  // namespace nodesmith
