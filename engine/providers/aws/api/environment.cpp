#include "providers/aws/api/environment.hpp"

#include <unistd.h>

#include <fstream>
#include <sstream>
#include <utility>

#include "base/text.hpp"

namespace nodesmith::aws {

Environment::Environment(Variables variables) : variables_(std::move(variables)) {
  const std::string home = variable("HOME");
  const auto path_of = [&](std::string_view name, std::string_view usual) {
    std::string path = variable(name);
    if (path.empty()) path = usual;
    if (!path.starts_with("~/")) return path;
    return home.empty() ? "" : home + path.substr(1);
  };
  read_sections(path_of("AWS_CONFIG_FILE", "~/.aws/config"), /*is_config=*/true);
  read_sections(path_of("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials"), /*is_config=*/false);
}

void Environment::read_sections(const std::string& path, bool is_config) {
  std::string text = file_text(path).value_or("");
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  ConfigProfile* section = nullptr;
  bool in_block = false;  // A key with no value opens a block of indented settings for one service.
  for (const std::string_view written : split(text, '\n')) {
    const std::string_view line = trimmed(written);
    if (line.empty() || line.starts_with('#') || line.starts_with(';')) continue;
    if (line.starts_with('[')) {
      const std::string_view heading = trimmed(line.substr(1, line.find(']') - 1));
      const std::size_t space = is_config ? heading.find_first_of(" \t") : std::string_view::npos;
      if (space != std::string_view::npos) {
        section = &sections_[concat(heading.substr(0, space), ' ', trimmed(heading.substr(space)))];
      } else {
        section = !is_config || heading == "default" ? &sections_[concat("profile ", heading)] : nullptr;
      }
      in_block = false;
      continue;
    }
    const std::size_t equals = line.find('=');
    if (section == nullptr || equals == std::string_view::npos || (in_block && written[0] != line[0]))
      continue;
    const std::string_view value = trimmed(line.substr(equals + 1));
    in_block = value.empty();
    (*section)[lower_case(trimmed(line.substr(0, equals)))] = value;
  }
}

std::string Environment::setting(std::string_view variable_name, std::string_view key) const {
  const std::string value = variable(variable_name);
  const ConfigProfile* chosen = profile(profile_name());
  return value.empty() && chosen != nullptr ? chosen->get(key) : value;
}

std::string Environment::profile_name() const {
  const std::string name = variable("AWS_PROFILE");
  return name.empty() ? "default" : name;
}

const ConfigProfile* Environment::profile(std::string_view name) const {
  return sections_.find(concat("profile ", name));
}

const ConfigProfile* Environment::sso_session(std::string_view name) const {
  return sections_.find(concat("sso-session ", name));
}

Variables process_variables() {
  Variables variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos) variables[text.substr(0, equals)] = text.substr(equals + 1);
  }
  return variables;
}

std::optional<std::string> file_text(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream text;
  text << file.rdbuf();
  return std::string(trimmed(text.str()));
}

}  // namespace nodesmith::aws
