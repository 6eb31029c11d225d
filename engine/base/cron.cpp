#include "base/cron.hpp"

#include <array>
#include <iterator>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/text.hpp"

namespace nodesmith {
namespace {

struct CronField {
  std::string_view what;
  int least = 0;
  int most = 0;
  std::string_view names;  // Three letters for each value, from `least` on.
};

constexpr std::array<CronField, 5> kColumns{{{"minute", 0, 59},
                                             {"hour", 0, 23},
                                             {"day of the month", 1, 31},
                                             {"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
                                             {"day of the week", 0, 7, "sunmontuewedthufrisat"}}};

std::string_view spelt_out(std::string_view text) {
  if (text == "@yearly" || text == "@annually") return "0 0 1 1 *";
  if (text == "@monthly") return "0 0 1 * *";
  if (text == "@weekly") return "0 0 * * 0";
  if (text == "@daily" || text == "@midnight") return "0 0 * * *";
  return text == "@hourly" ? "0 * * * *" : text;
}

int read_value(std::string text, const CronField& column) {
  text = lower_case(text);
  for (std::size_t at = 0; at < column.names.size(); at += 3) {
    if (column.names.substr(at, 3) == text) return column.least + static_cast<int>(at / 3);
  }
  const auto number = parse_integer(text);
  if (!number || *number < column.least || *number > column.most) {
    throw std::invalid_argument(concat("the ", column.what, " must be from ", column.least, " to ",
                                       column.most, ", not '", text, "'"));
  }
  return static_cast<int>(*number);
}

bool is_any(std::string_view text) { return text == "*" || text == "?"; }

std::bitset<60> read_column(const std::string& text, const CronField& column) {
  std::bitset<60> values;
  std::istringstream parts(text + ',');
  for (std::string part; std::getline(parts, part, ',');) {
    const std::size_t slash = part.find('/');
    const bool steps = slash != std::string::npos;
    const int step = steps ? read_value(part.substr(slash + 1), {"step", 1, 1000}) : 1;
    const std::string range = part.substr(0, slash);
    const std::size_t dash = range.find('-');
    const int first = is_any(range) ? column.least : read_value(range.substr(0, dash), column);
    int last = is_any(range) || steps ? column.most : first;
    if (dash != std::string::npos) last = read_value(range.substr(dash + 1), column);
    if (last < first) throw std::invalid_argument(concat("the range ", range, " runs backwards"));
    for (int value = first; value <= last; value += step) values.set(value);
  }
  return values;
}

}  // namespace

Schedule::Schedule(std::string_view text) {
  std::istringstream words{std::string(spelt_out(text))};
  const std::vector<std::string> fields(std::istream_iterator<std::string>(words), {});
  if (fields.size() != kColumns.size())
    throw std::invalid_argument(
        "expected five cron fields, such as '0 9 * * mon-fri', or a name such as @daily");
  minutes_ = read_column(fields[0], kColumns[0]);
  hours_ = read_column(fields[1], kColumns[1]);
  days_ = read_column(fields[2], kColumns[2]);
  months_ = read_column(fields[3], kColumns[3]);
  weekdays_ = read_column(fields[4], kColumns[4]);
  weekdays_[0] = weekdays_[0] || weekdays_[7];
  either_day_ = !is_any(fields[2]) && !is_any(fields[4]);
}

bool Schedule::fires_on(std::chrono::sys_days day) const {
  const std::chrono::year_month_day date(day);
  const bool by_date = days_[static_cast<unsigned>(date.day())];
  const bool by_weekday = weekdays_[std::chrono::weekday(day).c_encoding()];
  return months_[static_cast<unsigned>(date.month())] &&
         (either_day_ ? by_date || by_weekday : by_date && by_weekday);
}

bool Schedule::fires_within(Time after, Time until) const {
  using std::chrono::floor;
  auto minute = floor<std::chrono::minutes>(until);
  while (minute > after) {
    const auto day = floor<std::chrono::days>(minute);
    const auto of_day = static_cast<std::size_t>((minute - day).count());
    if (!fires_on(day)) {
      minute = day;
    } else if (hours_[of_day / 60] && minutes_[of_day % 60]) {
      return true;
    }
    minute -= std::chrono::minutes(1);
  }
  return false;
}

}  // namespace nodesmith
