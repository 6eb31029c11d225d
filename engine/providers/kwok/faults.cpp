#include "providers/kwok/faults.hpp"

#include <functional>
#include <sstream>

#include "base/text.hpp"
#include "document/field.hpp"
#include "document/scalars.hpp"
#include "manifests/objects/disruption.hpp"

namespace nodesmith::kwok {
namespace {

std::vector<Labels> read_shortages(Field field) {
  std::vector<Labels> shortages;
  std::istringstream groups{std::string(field.text_or(""))};
  for (std::string group; std::getline(groups, group, ';');) {
    if (trimmed(group).empty()) continue;
    Labels& labels = shortages.emplace_back();
    std::istringstream pairs(group);
    for (std::string pair; std::getline(pairs, pair, ',');) {
      const std::size_t equals = pair.find('=');
      if (equals == std::string::npos) field.fail("expected key=value, not " + in_quotes(pair));
      labels[stable_key(trimmed(std::string_view(pair).substr(0, equals)))] =
          trimmed(std::string_view(pair).substr(equals + 1));
    }
  }
  return shortages;
}

int read_percentage(Field field) {
  std::string_view text = field.text_or("0");
  if (text.ends_with('%')) text.remove_suffix(1);
  const auto number = parse_integer(text);
  if (!number || *number < 0 || *number > 100) field.fail("expected a percentage such as 25%");
  return static_cast<int>(*number);
}

Duration read_delay(Field field) {
  return field ? std::chrono::ceil<Duration>(read_duration(field)) : Duration();
}

}  // namespace

bool Faults::loses(std::string_view claim_name) const {
  return static_cast<int>(std::hash<std::string_view>{}(claim_name) % 100) < lost_percent;
}

Faults read_faults(const CustomRecord& node_class) {
  const Field root = node_class.document->root();
  const Field annotations = root["metadata"]["annotations"];
  Faults faults;
  try {
    faults.shortages = read_shortages(annotations["nodesmith.io/no-capacity"]);
    faults.launch_delay = read_delay(annotations["nodesmith.io/launch-delay"]);
    faults.lost_percent = read_percentage(annotations["nodesmith.io/never-register"]);
    faults.registration_delay = read_delay(root["spec"]["nodeRegistrationDelay"]);
  } catch (const InputError& error) {
    faults.error =
        describe({.object = error.location().object, .field = error.location().field}, error.complaint());
  }
  return faults;
}

}  // namespace nodesmith::kwok
