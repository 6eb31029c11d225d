#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace nodesmith {

enum class LogLevel : std::uint8_t { kDebug, kInfo, kError };

// `{"NodeClaim": {"name": "x"}}` in a log line.
struct Named {
  std::string name;
  std::string namespace_name;
};

using LogValue = std::variant<std::string, std::int64_t, double, Named>;
using LogFields = std::vector<std::pair<std::string_view, LogValue>>;
using MetricLabels = std::vector<std::pair<std::string_view, std::string>>;

// Where logs and metrics go. Nothing can be read back, so no decision depends on it. This one drops them.
class Telemetry {
 public:
  virtual ~Telemetry() = default;

  virtual void log(LogLevel /*level*/, std::string_view /*controller*/, std::string_view /*message*/,
                   const LogFields& /*fields*/) {}

  void debug(std::string_view controller, std::string_view message, const LogFields& fields = {}) {
    log(LogLevel::kDebug, controller, message, fields);
  }
  void info(std::string_view controller, std::string_view message, const LogFields& fields = {}) {
    log(LogLevel::kInfo, controller, message, fields);
  }
  void error(std::string_view controller, std::string_view message, const LogFields& fields = {}) {
    log(LogLevel::kError, controller, message, fields);
  }
  // Each takes a metric's full name.
  virtual void add(std::string_view /*counter*/, const MetricLabels& /*labels*/, double /*amount*/) {}
  void count(std::string_view counter, const MetricLabels& labels) { add(counter, labels, 1); }
  virtual void observe(std::string_view /*distribution*/, const MetricLabels& /*labels*/, double /*value*/) {}
  virtual void set(std::string_view /*gauge*/, const MetricLabels& /*labels*/, double /*value*/) {}
};

}  // namespace nodesmith
