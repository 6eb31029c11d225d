#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace nodesmith {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;

[[nodiscard]] inline double in_seconds(Duration span) { return std::chrono::duration<double>(span).count(); }

// As Kubernetes writes durations: `90s`, `1h30m`, `1.5h`, `-2ms` or `0`.
[[nodiscard]] std::optional<std::chrono::nanoseconds> parse_duration(std::string_view text);
// `1h30m`, `250ms` or `0s`.
[[nodiscard]] std::string format_duration(Duration span);

// RFC 3339, with any offset and fraction.
[[nodiscard]] std::optional<Time> parse_time(std::string_view text);
// In UTC and to the second: `2026-01-31T08:00:00Z`.
[[nodiscard]] std::string format_time(Time time);

}  // namespace nodesmith
