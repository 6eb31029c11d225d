#include "cluster/work_queue.hpp"

#include <algorithm>
#include <utility>

namespace nodesmith {

using namespace std::chrono_literals;

constexpr int kMostBusyRuns = 20;

Duration back_off(int failures, Duration least, Duration most) {
  return std::min(most, least * (1 << std::clamp(failures - 1, 0, 20)));
}

void WorkQueue::add(const std::string& key, Duration delay) {
  delay = std::max(delay, Duration::zero());
  const Time due = clock_.now() + delay;
  Work& work = work_[key];
  if (work.due && *work.due <= due) return;
  work.due = due;
  clock_.after(delay, [this, key, due] { run(key, due); });
}

void WorkQueue::run(const std::string& key, Time due) {
  const auto at = work_.find(key);
  if (at == work_.end() || at->second.due != due) return;
  Work& work = at->second;
  work.due.reset();
  work.missed = work.calls > 0;
  if (work.missed) return;
  reconcile_(key);
  work.busy_runs = work.calls > 0 ? work.busy_runs + 1 : 0;
  if (!work.due && work.calls == 0) work_.erase(at);
}

Cluster::Done WorkQueue::then(const std::string& key, Duration pause) {
  ++work_[key].calls;
  return [this, key, pause](const std::optional<WriteError>& error) {
    Work& work = work_[key];
    --work.calls;
    work.failures = error ? work.failures + 1 : 0;
    // Something undoes the writes, as a schema that drops a field would. That must not become a spin.
    if (!error && work.busy_runs > kMostBusyRuns)
      return add(key, back_off(work.busy_runs - kMostBusyRuns, 100ms, 10s));
    // A change that came meanwhile is no reason to repeat at once a call that fails whatever the object says.
    const bool may_be_outdated = !error || error->cause == WriteError::Cause::kConflict;
    if (std::exchange(work.missed, false) && may_be_outdated) add(key);
    add(key, error ? back_off(work.failures, 100ms, 30s) : pause);
  };
}

}  // namespace nodesmith
