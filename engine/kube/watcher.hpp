#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <string_view>
#include <unordered_set>

#include "kube/client.hpp"
#include "world/cache.hpp"
#include "world/telemetry.hpp"

namespace nodesmith::kube {

// Keeps the objects of one kind in a cache, whatever happens to the connection or the server. It must outlive
// the client's callbacks.
class Watcher {
 public:
  Watcher(Kind kind, Cache& cache, Client& client, Telemetry& telemetry);
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;

  // Starts, or starts over. `synced` runs once the cache holds all that happened before this call, unless
  // there is another call first.
  void start(std::function<void()> synced);

 private:
  void relist();
  void watch();
  [[nodiscard]] bool take(std::string_view data);
  [[nodiscard]] bool take_event(std::string_view line);
  void store(Field object, bool deleted);
  void resume(const Reply& reply, Time started);
  void retry(const std::string& trouble);

  Kind kind_;
  Cache& cache_;
  Client& client_;
  Telemetry& telemetry_;
  std::function<void()> synced_;
  std::uint64_t epoch_ = 0;  // Callbacks from before the last start() do nothing.
  std::string version_;      // Empty: a list is needed.
  std::unordered_set<std::string> listed_;
  std::string unfinished_line_;
  std::string stream_error_;
  int failures_ = 0;
  std::minstd_rand dice_;
};

}  // namespace nodesmith::kube
