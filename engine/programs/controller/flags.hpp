#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/time.hpp"

namespace nodesmith::program {

// Stores a flag's value. Throws std::invalid_argument with what it expected, such as `true or false`, or
// InputError with a whole complaint.
using Reader = std::function<void(const std::string&)>;

// `--batch-max-duration`, and with it the variable BATCH_MAX_DURATION.
struct FlagSpec {
  std::string name;
  std::string value_name;  // Empty: it is a switch, and takes `=true` or `=false`.
  std::string fallback;    // Read if neither flag nor variable is given, unless it is empty.
  std::string help;
  Reader read;
  bool has_variable = true;
};

struct FlagGroup {
  std::string title;
  std::vector<FlagSpec> flags;
};

// Returns false if it has only printed the help or the version. One of the flags must be `provider`. Throws
// InputError.
[[nodiscard]] bool read_flags(std::span<const FlagGroup> groups, std::vector<std::string> arguments);

[[nodiscard]] bool read_boolean(const std::string& text);
[[nodiscard]] std::int64_t read_integer(const std::string& text, std::int64_t least, std::int64_t most);

[[nodiscard]] Reader text_into(std::string& target);
[[nodiscard]] Reader boolean_into(bool& target);
[[nodiscard]] Reader integer_into(int& target, int least, int most);
[[nodiscard]] Reader number_into(double& target);      // 0 or more.
[[nodiscard]] Reader percentage_into(double& target);  // From 0 to below 100.
[[nodiscard]] Reader duration_into(Duration& target);  // 0 or more.

[[nodiscard]] std::size_t read_word(const std::string& text, std::span<const std::string> words);

// The words are in the order of the enumeration.
template <typename Enum, typename Target>
[[nodiscard]] Reader word_into(Target& target, std::vector<std::string> words) {
  return [&target, words = std::move(words)](const std::string& text) {
    target = static_cast<Enum>(read_word(text, words));
  };
}

// `a, b` is `a` and `b`.
[[nodiscard]] std::vector<std::string> split_at_commas(const std::string& text);

}  // namespace nodesmith::program
