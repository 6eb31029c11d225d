#include "programs/controller/process_metrics.hpp"

#include <unistd.h>

#include <ctime>
#include <fstream>

#include "base/text.hpp"
#include "document/json_text.hpp"

namespace nodesmith::program {
namespace {

const std::time_t started = std::time(nullptr);

std::string series(std::string_view name, std::string_view type, double value) {
  return concat("# TYPE ", name, ' ', type, '\n', name, ' ', kube::json_number(value), '\n');
}

}  // namespace

std::string process_metrics() {
  double mapped_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return series("process_cpu_seconds_total", "counter", static_cast<double>(std::clock()) / CLOCKS_PER_SEC) +
         series("process_resident_memory_bytes", "gauge", resident_pages * getpagesize()) +
         series("process_start_time_seconds", "gauge", static_cast<double>(started));
}

}  // namespace nodesmith::program
