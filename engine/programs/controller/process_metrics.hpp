#pragma once

#include <string>

namespace nodesmith::program {

// The `process_` series that every Prometheus client gives, in the text format.
[[nodiscard]] std::string process_metrics();

}  // namespace nodesmith::program
