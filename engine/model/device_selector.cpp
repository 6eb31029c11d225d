#include "model/device_selector.hpp"

#include <map>
#include <utility>

#include "base/text.hpp"
#include "model/cel/checker.hpp"
#include "model/cel/evaluator.hpp"

namespace nodesmith {
namespace {

using NamedValues = std::map<std::string, cel::Value>;

cel::Value map_from(const NamedValues& entries, bool defaults_to_empty = false) {
  std::vector<cel::Value> keys;
  std::vector<cel::Value> values;
  for (const auto& [key, value] : entries) {
    keys.push_back({key});
    values.push_back(value);
  }
  return {cel::Map{cel::list_of(std::move(keys)), cel::list_of(std::move(values)), defaults_to_empty}};
}

cel::Value unknown_value(std::string_view name) {
  return cel::cannot_tell(concat("reads ", name, ", which only a running node can tell"));
}

cel::Value cel_value_of(std::string_view name, const Quantity& capacity) {
  return capacity < Quantity() ? unknown_value(name) : cel::Value{capacity};
}

cel::Value cel_value_of(std::string_view name, const DeviceAttribute& attribute) {
  using enum AttributeType;
  if (attribute.type == kString) return {attribute.text};
  if (attribute.type == kBool) return {attribute.text == "true"};
  if (const auto number = parse_integer(attribute.text); attribute.type == kInt && number) return {*number};
  if (const auto version = cel::Semver::parse(attribute.text); attribute.type == kVersion && version)
    return {*version};
  return unknown_value(name);
}

cel::Value by_domain(const auto& entries) {
  std::map<std::string, NamedValues> domains;
  for (const auto& [key, value] : entries) {
    const std::string name = key.substr(key.find('/') + 1);
    domains[key.substr(0, key.find('/'))][name] = cel_value_of(name, value);
  }
  NamedValues maps;
  for (const auto& [domain, values] : domains) maps[domain] = map_from(values);
  return map_from(maps, /*defaults_to_empty=*/true);
}

}  // namespace

DeviceSelector::DeviceSelector(std::string_view expression) {
  try {
    auto tree = std::make_shared<const cel::SyntaxTree>(cel::parse(expression));
    cel::check_selector(*tree);
    tree_ = std::move(tree);
  } catch (const cel::Rejection& rejection) {
    complaint_ = rejection.what();
    is_invalid_ = rejection.is_invalid;
  }
}

Verdict DeviceSelector::test(const Device& device) const {
  using enum Verdict::Outcome;
  if (!tree_) return {kUnknown, complaint_};
  const cel::Value result = cel::evaluate(
      *tree_, map_from({{"driver", cel::Value{device.driver}},
                        {"attributes", by_domain(device.attributes)},
                        {"capacity", by_domain(device.capacity)},
                        {"allowMultipleAllocations", cel::Value{device.allows_multiple_allocations}}}));
  if (!result.is_failure()) return {result.as<bool>() ? kYes : kNo};
  const auto& [message, is_certain] = result.as<cel::Failure>();
  return is_certain ? Verdict{kError, "fails with " + message} : Verdict{kUnknown, message};
}

}  // namespace nodesmith
