#include "base/time.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <ctime>
#include <limits>
#include <utility>

#include "base/text.hpp"

namespace nodesmith {
namespace {

constexpr std::string_view kDigits = "0123456789";

// Removes and returns the start of `text`, up to `end` or all of it.
std::string_view take(std::string_view& text, std::size_t end) {
  const std::string_view head = text.substr(0, end);
  text.remove_prefix(head.size());
  return head;
}

std::optional<std::int64_t> nanoseconds_in(std::string_view unit) {
  constexpr std::array<std::pair<std::string_view, std::int64_t>, 7> kUnits{{{"ns", 1},
                                                                             {"us", 1'000},
                                                                             {"µs", 1'000},
                                                                             {"ms", 1'000'000},
                                                                             {"s", 1'000'000'000},
                                                                             {"m", 60'000'000'000},
                                                                             {"h", 3'600'000'000'000}}};
  const auto* known = std::ranges::find_if(kUnits, [&](const auto& entry) { return entry.first == unit; });
  return known != kUnits.end() ? std::optional(known->second) : std::nullopt;
}

std::optional<Duration> parse_offset(std::string_view text) {
  if (text == "Z" || text == "z") return Duration::zero();
  if (text.size() != 6 || (text[0] != '+' && text[0] != '-') || text[3] != ':') return std::nullopt;
  const auto hours = parse_integer(text.substr(1, 2));
  const auto minutes = parse_integer(text.substr(4, 2));
  if (!hours || !minutes) return std::nullopt;
  return (text[0] == '-' ? -1 : 1) * (std::chrono::hours(*hours) + std::chrono::minutes(*minutes));
}

}  // namespace

std::optional<std::chrono::nanoseconds> parse_duration(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  if (text == "0") return std::chrono::nanoseconds::zero();
  if (text.empty()) return std::nullopt;
  long double total = 0;  // Holds every 64-bit integer exactly.
  while (!text.empty()) {
    const std::string_view digits = take(text, text.find_first_not_of("0123456789."));
    const auto unit = nanoseconds_in(take(text, text.find_first_of("0123456789.")));
    long double number = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
    if (!unit || error != std::errc() || end != digits.end()) return std::nullopt;
    total += std::round(number * static_cast<long double>(*unit));
  }
  if (total >= static_cast<long double>(std::numeric_limits<std::int64_t>::max())) return std::nullopt;
  return std::chrono::nanoseconds(static_cast<std::int64_t>(negative ? -total : total));
}

std::string format_duration(Duration span) {
  if (span == Duration::zero()) return "0s";
  std::string text = span < Duration::zero() ? "-" : "";
  std::int64_t left = std::abs(span.count());
  for (const auto& [unit, size] : {std::pair{"h", 3'600'000}, {"m", 60'000}, {"s", 1'000}, {"ms", 1}}) {
    if (left >= size) text += concat(left / size, unit);
    left %= size;
  }
  return text;
}

std::optional<Time> parse_time(std::string_view text) {
  constexpr std::string_view kPattern = "0000-00-00T00:00:00";
  const auto follows = [](char wanted, char got) {
    return wanted == '0' ? kDigits.find(got) != std::string_view::npos : wanted == got;
  };
  const std::string_view head = take(text, kPattern.size());
  if (!std::ranges::equal(kPattern, head, follows)) return std::nullopt;
  const auto part = [head](std::size_t at, std::size_t size = 2) {
    return static_cast<int>(*parse_integer(head.substr(at, size)));
  };
  const auto date = std::chrono::year(part(0, 4)) / part(5) / part(8);
  if (!date.ok() || part(11) > 23 || part(14) > 59 || part(17) > 60) return std::nullopt;
  Time time = std::chrono::sys_days(date) + std::chrono::hours(part(11)) + std::chrono::minutes(part(14)) +
              std::chrono::seconds(part(17));
  if (text.starts_with('.')) {
    const std::string fraction = concat(take(text, text.find_first_not_of(kDigits, 1)).substr(1), "000");
    time += Duration(*parse_integer(fraction.substr(0, 3)));
  }
  const auto offset = parse_offset(text);
  return offset ? std::optional(time - *offset) : std::nullopt;
}

std::string format_time(Time time) {
  const std::time_t seconds = std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 40> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &parts)};
}

}  // namespace nodesmith
