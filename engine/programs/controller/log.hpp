#pragma once

#include <chrono>
#include <cstdio>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/telemetry.hpp"

namespace nodesmith::program {

// One JSON object a line. Thread-safe.
class Log {
 public:
  // A path may be `stdout` or `stderr`. Throws InputError if one cannot be opened.
  Log(LogLevel least, const std::vector<std::string>& paths, const std::vector<std::string>& error_paths);

  void write(LogLevel level, std::string_view controller, std::string_view message, const LogFields& fields);

 private:
  using Files = std::vector<std::shared_ptr<std::FILE>>;

  [[nodiscard]] static Files open(const std::vector<std::string>& paths);
  [[nodiscard]] bool is_flooding(std::string_view message, std::chrono::sys_seconds now);

  LogLevel least_;
  Files files_;
  Files error_files_;
  std::mutex mutex_;
  std::chrono::sys_seconds second_;
  std::map<std::string, int> repeats_;  // In that second.
  bool failed_ = false;
};

}  // namespace nodesmith::program
