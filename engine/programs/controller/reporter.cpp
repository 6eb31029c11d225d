#include "programs/controller/reporter.hpp"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/summary.h>
#include <prometheus/text_serializer.h>
#include <unistd.h>

#include <ctime>
#include <fstream>
#include <map>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "base/text.hpp"
#include "document/json_text.hpp"

namespace nodesmith::program {
namespace {

using Buckets = prometheus::Histogram::BucketBoundaries;

Buckets doubling(double first, double last) {
  Buckets buckets{first};
  while (buckets.back() < last) buckets.push_back(2 * buckets.back());
  return buckets;
}

// Karpenter's, since dashboards and alerts name single buckets.
Buckets buckets_of(std::string_view name) {
  if (name.starts_with("operator_")) return doubling(0.5, 8192);
  if (name == "karpenter_nodeclaims_termination_duration_seconds") return doubling(1, 2048);
  if (name == "karpenter_nodeclaims_instance_termination_duration_seconds") return doubling(1, 1024);
  return {.005, .01, .025, .05,  .1,  .15,  .2, .25, .3, .35, .4,  .45, .5,  .6,  .7,
          .8,   .9,  1,    1.25, 1.5, 1.75, 2,  2.5, 3,  3.5, 4,   4.5, 5,   6,   7,
          8,    9,   10,   15,   20,  25,   30, 40,  50, 60,  120, 150, 300, 450, 600};
}

bool is_summary(std::string_view name) {
  return name == "karpenter_pods_startup_duration_seconds" ||
         name == "karpenter_nodes_termination_duration_seconds" ||
         name == "karpenter_nodes_lifetime_duration_seconds";
}

prometheus::Summary::Quantiles quantiles() {
  return {{0, 0.001}, {0.5, 0.05}, {0.9, 0.01}, {0.99, 0.001}, {1, 0.001}};
}

prometheus::Labels labels_from(const MetricLabels& labels) { return {labels.begin(), labels.end()}; }

const std::time_t started = std::time(nullptr);

std::string series_text(std::string_view name, std::string_view type, double value) {
  return concat("# TYPE ", name, ' ', type, '\n', name, ' ', json_number(value), '\n');
}

// The `process_` series that every Prometheus client gives, in the text format.
std::string process_metrics() {
  double mapped_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return series_text("process_cpu_seconds_total", "counter",
                     static_cast<double>(std::clock()) / CLOCKS_PER_SEC) +
         series_text("process_resident_memory_bytes", "gauge", resident_pages * getpagesize()) +
         series_text("process_start_time_seconds", "gauge", static_cast<double>(started));
}

}  // namespace

struct Reporter::Series {
  // A name that Prometheus would refuse costs that metric, not the process.
  void change(Log& log, std::string_view name, const auto& act) {
    const std::scoped_lock lock(mutex);
    try {
      act(std::string(name));
    } catch (const std::invalid_argument& error) {
      log.write(LogLevel::kDebug, "metrics", "dropped a metric",
                {{"metric", std::string(name)}, {"error", error.what()}});
    }
  }

  std::mutex mutex;
  prometheus::Registry registry;
  std::map<std::pair<prometheus::Family<prometheus::Gauge>*, prometheus::Labels>, prometheus::Gauge*> gauges;
};

Reporter::Reporter(Log& log) : log_(log), series_(std::make_unique<Series>()) {
  // A rate needs the 0 before the first increase.
  const auto start_at_zero = [this](const char* name, const prometheus::Labels& labels) {
    prometheus::BuildCounter().Name(name).Register(series_->registry).Add(labels);
  };
  for (const char* type : {"single", "multi"})
    start_at_zero("karpenter_voluntary_disruption_consolidation_timeouts_total",
                  {{"consolidation_type", type}});
  for (const char* code : {"200", "429"})
    start_at_zero("karpenter_pods_eviction_requests_total", {{"code", code}});
  start_at_zero("nodesmith_pods_bound_total", {});
  start_at_zero("nodesmith_holds_expired_total", {});
  start_at_zero("nodesmith_steering_writes_total", {});
}

Reporter::~Reporter() = default;

void Reporter::log(LogLevel level, std::string_view controller, std::string_view message,
                   const LogFields& fields) {
  log_.write(level, controller, message, fields);
}

void Reporter::add(std::string_view counter, const MetricLabels& labels, double amount) {
  series_->change(log_, counter, [&](const std::string& name) {
    prometheus::BuildCounter()
        .Name(name)
        .Register(series_->registry)
        .Add(labels_from(labels))
        .Increment(amount);
  });
}

void Reporter::observe(std::string_view distribution, const MetricLabels& labels, double value) {
  series_->change(log_, distribution, [&](const std::string& name) {
    if (is_summary(name)) {
      auto& family = prometheus::BuildSummary().Name(name).Register(series_->registry);
      family.Add(labels_from(labels), quantiles(), std::chrono::minutes(10)).Observe(value);
    } else {
      auto& family = prometheus::BuildHistogram().Name(name).Register(series_->registry);
      family.Add(labels_from(labels), buckets_of(name)).Observe(value);
    }
  });
}

void Reporter::set(std::string_view gauge, const MetricLabels& labels, double value) {
  series_->change(log_, gauge, [&](const std::string& name) {
    auto& family = prometheus::BuildGauge().Name(name).Register(series_->registry);
    prometheus::Gauge& series = family.Add(labels_from(labels));
    series.Set(value);
    series_->gauges[{&family, labels_from(labels)}] = &series;
  });
}

void Reporter::forget_gauges(const std::string& label, const std::string& value) {
  const std::scoped_lock lock(series_->mutex);
  std::erase_if(series_->gauges, [&](const auto& entry) {
    const auto& [family, labels] = entry.first;
    if (!labels.contains(label) || labels.at(label) != value) return false;
    family->Remove(entry.second);
    return true;
  });
}

std::string Reporter::metrics() const {
  return prometheus::TextSerializer().Serialize(series_->registry.Collect()) + process_metrics();
}

}  // namespace nodesmith::program
