#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "base/errors.hpp"

namespace nodesmith {

enum class Strategy : std::uint8_t { kCheapest, kFirstFit };
enum class PreferencePolicy : std::uint8_t { kRespect, kIgnore };
enum class MinValuesPolicy : std::uint8_t { kStrict, kBestEffort };

// Lets another thread watch a solve and stop it.
struct SolveControl {
  enum class Phase : std::uint8_t { kCompiling, kPacking, kImproving, kFinishing };

  // With a complete plan in hand, the solve returns it. Before that, it throws Interrupted.
  std::atomic<bool> stop = false;
  std::atomic<Phase> phase = Phase::kCompiling;
  std::atomic<std::int64_t> pods_placed = 0;
  std::atomic<double> best_cost = 0;  // From kImproving on.
};

struct SolveOptions {
  Strategy strategy = Strategy::kCheapest;
  PreferencePolicy preference_policy = PreferencePolicy::kRespect;
  MinValuesPolicy min_values_policy = MinValuesPolicy::kStrict;
  int threads = 0;  // 0: one for each core.
  std::uint64_t seed = 0;
  std::optional<double> time_limit_seconds;
  bool keep_apart = false;
  // The share of each node's allocatable CPU and memory that stays free, from 0 to below 100. New pods leave
  // it on existing nodes too.
  double headroom_percent = 0;
  double node_cost = 0;  // An hour, for each new node, on top of its price.
  bool with_order = false;
  bool portable_kernels = false;  // Use no AVX2, even if the processor has it. The plan is the same.
  SolveControl* control = nullptr;
};

}  // namespace nodesmith
