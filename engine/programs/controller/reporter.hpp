#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "cluster/telemetry.hpp"
#include "programs/controller/log.hpp"

namespace nodesmith::program {

// The real Telemetry: a log, and Prometheus metrics that are made when first named. Thread-safe.
class Reporter final : public Telemetry {
 public:
  explicit Reporter(Log& log);
  ~Reporter() override;

  void log(LogLevel level, std::string_view controller, std::string_view message,
           const LogFields& fields) override;
  void add(std::string_view counter, const MetricLabels& labels, double amount) override;
  void observe(std::string_view distribution, const MetricLabels& labels, double value) override;
  void set(std::string_view gauge, const MetricLabels& labels, double value) override;

  // Drops the gauges that have this label, once what they measure is gone.
  void forget_gauges(const std::string& label, const std::string& value);

  // In Prometheus' text format, with those of the process.
  [[nodiscard]] std::string metrics() const;

 private:
  struct Series;

  Log& log_;
  std::unique_ptr<Series> series_;
};

}  // namespace nodesmith::program
