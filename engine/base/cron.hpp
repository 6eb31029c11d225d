#pragma once

#include <bitset>
#include <string_view>

#include "base/time.hpp"

namespace nodesmith {

// A cron schedule, in UTC.
class Schedule {
 public:
  // Five fields, or a name such as `@daily`. Throws std::invalid_argument, with a text for the user.
  explicit Schedule(std::string_view text);

  // Whether it fires at some time after `after`, up to and including `until`.
  [[nodiscard]] bool fires_within(Time after, Time until) const;

 private:
  using Values = std::bitset<60>;

  [[nodiscard]] bool fires_on(std::chrono::sys_days day) const;

  Values minutes_;
  Values hours_;
  Values days_;
  Values months_;
  Values weekdays_;
  bool either_day_ = false;  // Where both day fields are restricted, cron takes a day that matches one.
};

}  // namespace nodesmith
