#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <string_view>
#include <unordered_set>

#include "cluster/cache.hpp"
#include "cluster/telemetry.hpp"
#include "kube/client.hpp"
#include "kube/list.hpp"

namespace nodesmith::kube {

// Keeps the objects of one kind in a cache by list and watch, as a reflector of client-go does: it lists
// them, watches from the list's resourceVersion, and lists again whenever the server no longer has that
// version or may have been restored from a backup. A kind that does not fit in one page is listed by a
// streaming list (`sendInitialEvents`) where the server has those. While events may be missing, the cache
// says that the kind is behind. It must outlive the client's callbacks.
class Watcher {
 public:
  Watcher(Kind kind, Cache& cache, ApiClient& client, Telemetry& telemetry);
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;

  // Starts, or starts over. `synced` runs once the cache holds all that happened before this call, unless
  // there is another call first.
  void start(std::function<void()> synced);

 private:
  void begin_list();
  void relist();
  void stream_list();
  void expect_progress();
  void give_up_streaming();
  void end_list(std::string version);
  void tell_synced();
  void speed_up_lists();
  void watch();
  [[nodiscard]] bool take(std::string_view data);
  [[nodiscard]] bool take_event(std::string_view line);
  void store(Field object, bool deleted);
  void resume(const ApiReply& reply, Time started);
  void retry(const std::string& error);
  void check_version();
  void await_catch_up();

  Kind kind_;
  const ApiResource& resource_;
  Cache& cache_;
  ApiClient& client_;
  Telemetry& telemetry_;
  std::function<void()> synced_;
  std::uint64_t epoch_ = 0;  // Rises at each fresh start. Callbacks of an earlier one do nothing.
  std::string version_;      // Empty: a list is needed.
  std::unordered_set<std::string> listed_;  // The uids in the list that is being read.
  Time list_started_;
  std::size_t page_size_ = kPageSize;
  bool may_stream_ = true;
  bool streaming_ = false;        // The watch has yet to send the last of the objects that it began with.
  bool after_long_list_ = false;  // The watch has yet to show that the server still has the list's version.
  bool may_be_restored_ = false;
  std::string unfinished_line_;
  std::string stream_error_;
  int failures_ = 0;
  std::minstd_rand random_;
};

}  // namespace nodesmith::kube
