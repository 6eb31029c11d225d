#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>

#include "kube/config.hpp"

namespace nodesmith::kube {

struct ExecCredential {
  std::string token;
  std::string certificate;
  std::string key;
  std::optional<Time> expires;
};

// One run of a plugin, which nothing waits for. It shares our standard error and, if `interactive` and there
// is a terminal, our standard input.
class PluginRun {
 public:
  PluginRun(ExecPlugin plugin, bool interactive);  // Starts it. Throws InputError.
  PluginRun(const PluginRun&) = delete;
  PluginRun& operator=(const PluginRun&) = delete;
  ~PluginRun();  // Kills it if it still runs.

  // None while it runs. Throws InputError if it has failed, or has taken too long.
  [[nodiscard]] std::optional<ExecCredential> poll();

 private:
  void read_output();

  ExecPlugin plugin_;
  std::chrono::steady_clock::time_point deadline_;
  pid_t child_ = 0;  // 0 once it has ended.
  int pipe_ = -1;
  std::string output_;
};

}  // namespace nodesmith::kube
