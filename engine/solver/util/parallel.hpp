#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>

#include "base/index.hpp"

// Parallel loops. Only this file's source includes oneTBB, whose headers are slow to compile.
namespace nodesmith::solver {

// Runs `work` with at most this many threads for the loops below; 0 is one for each core.
void run_with_threads(int threads, const std::function<void()>& work);

// Calls `task(0)` to `task(count - 1)` in any order, on any threads.
void run_tasks(std::size_t count, const std::function<void(std::size_t)>& task);

// Calls `body` with each index below `count`, `grain` of them to a task.
template <typename Position = Index>
void parallel_for(std::size_t count, std::size_t grain, const auto& body) {
  run_tasks((count + grain - 1) / grain, [&](std::size_t task) {
    const std::size_t end = std::min(count, (task + 1) * grain);
    for (std::size_t at = task * grain; at < end; ++at) body(static_cast<Position>(at));
  });
}

}  // namespace nodesmith::solver
