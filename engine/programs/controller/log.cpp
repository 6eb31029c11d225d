#include "programs/controller/log.hpp"

#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <system_error>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "document/json_text.hpp"
#include "programs/controller/version.hpp"

namespace nodesmith::program {
namespace {

constexpr int kSignificantDigits = 6;
constexpr int kMostRepeats = 100;
constexpr std::array kLevelNames{"DEBUG", "INFO", "ERROR"};

struct AsJson {
  std::string operator()(const std::string& text) const { return json_string(text); }
  std::string operator()(std::int64_t number) const { return concat(number); }
  std::string operator()(double number) const {
    if (!std::isfinite(number)) return "null";
    std::array<char, 32> digits{};
    return {digits.data(), std::to_chars(digits.begin(), digits.end(), number, std::chars_format::general,
                                         kSignificantDigits)
                               .ptr};
  }
  std::string operator()(const Named& object) const {
    return concat(
        R"({"name":)", json_string(object.name),
        object.namespace_name.empty() ? "" : R"(,"namespace":)" + json_string(object.namespace_name), '}');
  }
};

bool append(std::FILE* file, const std::string& line) {
  return std::fputs(line.c_str(), file) >= 0 && std::fflush(file) == 0;
}

}  // namespace

Log::Log(LogLevel least, const std::vector<std::string>& paths, const std::vector<std::string>& error_paths)
    : least_(least), files_(open(paths)), error_files_(open(error_paths)) {}

Log::Files Log::open(const std::vector<std::string>& paths) {
  Files files;
  for (const std::string& path : paths) {
    if (path == "stdout" || path == "stderr") {
      files.emplace_back(path == "stdout" ? stdout : stderr, [](std::FILE*) {});
    } else if (std::FILE* file = std::fopen(path.c_str(), "ae")) {
      files.emplace_back(file, [](std::FILE* opened) { std::fclose(opened); });
    } else {
      throw InputError({path},
                       concat("cannot be opened for the log: ", std::generic_category().message(errno)));
    }
  }
  return files;
}

bool Log::is_flooding(std::string_view message, std::chrono::sys_seconds now) {
  if (std::exchange(second_, now) != now) repeats_.clear();
  const int count = ++repeats_[std::string(message)];
  return count > kMostRepeats && count % kMostRepeats != 0;
}

void Log::write(LogLevel level, std::string_view controller, std::string_view message,
                const LogFields& fields) {
  if (level < least_) return;
  const std::scoped_lock lock(mutex_);
  const Time now = std::chrono::floor<Duration>(std::chrono::system_clock::now());
  if (is_flooding(message, std::chrono::floor<std::chrono::seconds>(now))) return;

  std::string line = concat(R"({"level":")", kLevelNames.at(static_cast<std::size_t>(level)), R"(","time":")",
                            format_fine_time(now, 3), R"(","logger":"controller","message":)",
                            json_string(message), R"(,"commit":)", json_string(commit()));
  if (!controller.empty()) line += R"(,"controller":)" + json_string(controller);
  for (const auto& [key, value] : fields)
    line += concat(',', json_string(key), ':', std::visit(AsJson(), value));
  line += "}\n";

  for (const auto& file : files_) {
    if (append(file.get(), line) || std::exchange(failed_, true)) continue;
    const std::string complaint =
        concat("cannot write the log: ", std::generic_category().message(errno), '\n');
    for (const auto& error_file : error_files_) append(error_file.get(), complaint);
  }
}

}  // namespace nodesmith::program
