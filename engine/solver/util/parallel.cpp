#include "solver/util/parallel.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

namespace nodesmith::solver {

void run_with_threads(int threads, const std::function<void()>& work) {
  const int cores = tbb::this_task_arena::max_concurrency();
  tbb::task_arena arena(threads == 0 ? cores : std::min(threads, cores));
  arena.execute(work);
}

void run_tasks(std::size_t count, const std::function<void(std::size_t)>& task) {
  if (count == 1) return task(0);
  tbb::parallel_for(std::size_t{0}, count, task, tbb::simple_partitioner());
}

}  // namespace nodesmith::solver
