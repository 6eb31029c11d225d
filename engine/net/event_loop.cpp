#include "net/event_loop.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <map>
#include <mutex>
#include <stdexcept>
#include <utility>
#include <vector>

#include "net/transfer.hpp"

namespace nodesmith::net {
namespace {

using Steady = std::chrono::steady_clock;

constexpr int kConnectionsPerServer = 16;
constexpr long kIdleConnections = 64;
constexpr Duration kLongestSleep = std::chrono::minutes(1);
constexpr Duration kLongestCatchUp(100);
// Longer ones would overflow the steady clock's nanoseconds.
constexpr Duration kLongestDelay = std::chrono::years(100);

Steady::time_point steady_after(Duration delay) {
  return Steady::now() + std::clamp(delay, Duration(0), kLongestDelay);
}

CURLM* make_multi() {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  CURLM* multi = started == CURLE_OK ? curl_multi_init() : nullptr;
  if (multi == nullptr) throw std::runtime_error("libcurl could not start");
  curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, kIdleConnections);
  return multi;
}

}  // namespace

struct EventLoop::LoopState {
  struct Waiting {
    std::unique_ptr<Transfer> transfer;
    Steady::time_point deadline;
  };
  struct Pool {
    std::deque<Waiting> waiting;
    int busy = 0;
  };

  ~LoopState() {
    for (const auto& [handle, transfer] : active) curl_multi_remove_handle(multi, handle);
    active.clear();
    curl_multi_cleanup(multi);
  }

  void schedule(Duration delay, std::function<void()> task) {
    timers.emplace(steady_after(delay), std::move(task));
  }

  void refuse(std::shared_ptr<Transfer> transfer, std::string error) {
    schedule({},
             [transfer = std::move(transfer), error = std::move(error)] { transfer->fail_unsent(error); });
  }

  void start(std::unique_ptr<Transfer> transfer, Duration time_left) {
    CURL* handle = transfer->open(std::max(time_left, Duration(1)));
    active.emplace(handle, std::move(transfer));
    curl_multi_add_handle(multi, handle);
  }

  void start_waiting(Pool& pool) {
    while (pool.busy < kConnectionsPerServer && !pool.waiting.empty()) {
      Waiting next = std::move(pool.waiting.front());
      pool.waiting.pop_front();
      const auto left = std::chrono::ceil<Duration>(next.deadline - Steady::now());
      if (left <= Duration(0)) {
        refuse(std::move(next.transfer), "timed out waiting for a free connection");
        continue;
      }
      ++pool.busy;
      start(std::move(next.transfer), left);
    }
  }

  std::unique_ptr<Transfer> retire(CURL* handle) {
    curl_multi_remove_handle(multi, handle);
    std::unique_ptr<Transfer> transfer = std::move(active.extract(handle).mapped());
    if (!transfer->is_stream()) {
      Pool& pool = pools[transfer->server()];
      --pool.busy;
      start_waiting(pool);
    }
    return transfer;
  }

  void advance_transfers() {
    int count = 0;
    curl_multi_perform(multi, &count);
    for (auto at = active.begin(); at != active.end() && !quitting;) {
      const auto& [handle, transfer] = *at++;
      if (!transfer->deliver()) retire(handle)->finish(CURLE_OK);
    }
    while (!quitting) {
      const CURLMsg* message = curl_multi_info_read(multi, &count);
      if (message == nullptr) break;
      const CURLcode result = message->data.result;
      retire(message->easy_handle)->finish(result);
    }
  }

  // libcurl reads only a little of each socket at a time. Without catching up, a watch would fall ever
  // further behind tasks that take long, and they would decide on old news.
  void catch_up() {
    const auto until = steady_after(kLongestCatchUp);
    int ready = 0;
    do {
      advance_transfers();
      curl_multi_wait(multi, nullptr, 0, 0, &ready);
    } while (ready > 0 && !quitting && Steady::now() < until);
  }

  // Only those that are due now, so that a task which schedules itself cannot starve the network.
  void run_due_tasks() {
    {
      const std::scoped_lock lock(posted_mutex);
      for (auto& task : std::exchange(posted, {})) schedule({}, std::move(task));
    }
    const auto now = Steady::now();
    while (!quitting && !timers.empty() && timers.begin()->first <= now)
      timers.extract(timers.begin()).mapped()();
  }

  void sleep() {
    Duration span = kLongestSleep;
    if (!timers.empty())
      span =
          std::clamp(std::chrono::ceil<Duration>(timers.begin()->first - Steady::now()), Duration(0), span);
    curl_multi_poll(multi, nullptr, 0, static_cast<int>(span.count()), nullptr);
  }

  CURLM* multi = make_multi();
  std::multimap<Steady::time_point, std::function<void()>> timers;
  std::map<CURL*, std::unique_ptr<Transfer>> active;
  std::map<std::string, Pool> pools;
  std::atomic<bool> quitting = false;
  std::mutex posted_mutex;
  std::vector<std::function<void()>> posted;
};

EventLoop::EventLoop() : state_(std::make_unique<LoopState>()) {}
EventLoop::~EventLoop() = default;

Time EventLoop::now() const { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

void EventLoop::after(Duration delay, std::function<void()> task) {
  state_->schedule(delay, std::move(task));
}

void EventLoop::send(Request request, std::function<void(Response)> done) {
  auto transfer = std::make_unique<Transfer>(std::move(request), std::move(done));
  const Duration timeout = transfer->timeout();
  if (std::string defect = transfer->defect(); !defect.empty()) {
    state_->refuse(std::move(transfer), std::move(defect));
  } else if (transfer->is_stream()) {
    state_->start(std::move(transfer), timeout);
  } else {
    LoopState::Pool& pool = state_->pools[transfer->server()];
    pool.waiting.push_back({std::move(transfer), steady_after(timeout)});
    state_->start_waiting(pool);
  }
}

void EventLoop::post(std::function<void()> task) {
  const std::scoped_lock lock(state_->posted_mutex);
  state_->posted.push_back(std::move(task));
  curl_multi_wakeup(state_->multi);
}

void EventLoop::run() {
  while (!state_->quitting.exchange(false)) {
    state_->catch_up();
    state_->run_due_tasks();
    if (!state_->quitting) state_->sleep();
  }
}

void EventLoop::quit() {
  state_->quitting = true;
  curl_multi_wakeup(state_->multi);
}

}  // namespace nodesmith::net
