#include "base/time.hpp"

#include <gtest/gtest.h>

#include <stdexcept>

#include "base/cron.hpp"

namespace nodesmith {
namespace {

using namespace std::chrono_literals;

Time at(std::string_view text) { return parse_time(text).value(); }

bool fires_at(std::string_view schedule, std::string_view time) {
  return Schedule(schedule).fires_within(at(time) - 1s, at(time));
}

TEST(Durations, AreReadAsKubernetesWritesThem) {
  EXPECT_EQ(parse_duration("1h30m"), 90min);
  EXPECT_EQ(parse_duration("1.5h"), 90min);
  EXPECT_EQ(parse_duration("-250ms"), -250ms);
  EXPECT_EQ(parse_duration("0"), 0s);
  for (const char* text : {"", "5", "h", "1d", "1..2s", "1 s", "9999999999h"})
    EXPECT_FALSE(parse_duration(text)) << text;
  EXPECT_EQ(format_duration(90min + 5ms), "1h30m5ms");
}

TEST(Times, AreReadWithAnyOffset) {
  EXPECT_EQ(format_time(at("2026-03-01T00:30:00.25+01:00")), "2026-02-28T23:30:00Z");
  EXPECT_EQ(at("1970-01-01T00:00:01.25Z").time_since_epoch(), 1250ms);
  for (const char* text : {"", "2026-02-30T00:00:00Z", "2026-01-01T00:00:00", "2026-01-01"})
    EXPECT_FALSE(parse_time(text)) << text;
}

TEST(Schedules, FollowCron) {
  EXPECT_TRUE(fires_at("*/15 9-17 * * MON-fri", "2026-01-05T09:45:00Z"));
  EXPECT_FALSE(fires_at("*/15 9-17 * * MON-fri", "2026-01-04T09:45:00Z"));
  EXPECT_FALSE(fires_at("*/15 9-17 * * MON-fri", "2026-01-05T09:46:00Z"));
  EXPECT_TRUE(fires_at("0 0 * jan,jul 7", "2026-01-04T00:00:00Z"));
  EXPECT_TRUE(fires_at("@monthly", "2026-02-01T00:00:00Z"));
}

TEST(Schedules, TakeEitherDayWhereBothAreGiven) {
  EXPECT_TRUE(fires_at("0 0 13 * fri", "2026-01-13T00:00:00Z"));
  EXPECT_TRUE(fires_at("0 0 13 * fri", "2026-01-09T00:00:00Z"));
  EXPECT_FALSE(fires_at("0 0 13 * *", "2026-01-09T00:00:00Z"));
}

TEST(Schedules, CountAFiringAtTheEndOfASpanButNotAtItsStart) {
  const Time midnight = at("2026-01-01T00:00:00Z");
  EXPECT_TRUE(Schedule("@yearly").fires_within(midnight - 1ms, midnight + 2000h));
  EXPECT_FALSE(Schedule("@yearly").fires_within(midnight, midnight + 2000h));
}

TEST(Schedules, RefuseWhatCronWould) {
  for (const char* text :
       {"", "* * * *", "60 * * * *", "5-1 * * * *", "*/0 * * * *", "1,,2 * * * *", "@often"})
    EXPECT_THROW(Schedule{text}, std::invalid_argument) << text;
}

}  // namespace
}  // namespace nodesmith
