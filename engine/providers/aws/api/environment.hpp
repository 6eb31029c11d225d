#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/sorted_map.hpp"

namespace nodesmith::aws {

using Variables = SortedMap<std::string>;
using ConfigProfile = SortedMap<std::string>;

// What AWS's own tools are configured by: environment variables, and the shared files that those name.
class Environment {
 public:
  // Reads the files. One that is missing counts as empty.
  explicit Environment(Variables variables);

  [[nodiscard]] std::string variable(std::string_view name) const { return variables_.get(name); }
  // The variable, else the key of the chosen profile, else empty.
  [[nodiscard]] std::string setting(std::string_view variable_name, std::string_view key) const;

  [[nodiscard]] std::string profile_name() const;
  [[nodiscard]] const ConfigProfile* profile(std::string_view name) const;
  [[nodiscard]] const ConfigProfile* sso_session(std::string_view name) const;

 private:
  void read_sections(const std::string& path, bool is_config);

  Variables variables_;
  SortedMap<ConfigProfile> sections_;  // By `profile NAME` or `sso-session NAME`.
};

[[nodiscard]] Variables process_variables();

// Without the white space around it; none if it cannot be read.
[[nodiscard]] std::optional<std::string> file_text(const std::string& path);

}  // namespace nodesmith::aws
