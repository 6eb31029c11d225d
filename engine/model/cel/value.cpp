#include "model/cel/value.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace nodesmith::cel {
namespace {

bool is_numeric(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

bool is_identifier(std::string_view text) {
  return !text.empty() && std::ranges::all_of(lower_case(text), [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-';
  });
}

bool has_leading_zero(std::string_view text) { return is_numeric(text) && text.size() > 1 && text[0] == '0'; }

// Numbers come before words, and a shorter number is a smaller one.
std::strong_ordering compare_identifiers(const std::string& a, const std::string& b) {
  if (is_numeric(a) != is_numeric(b)) return is_numeric(b) <=> is_numeric(a);
  return is_numeric(a) && a.size() != b.size() ? a.size() <=> b.size() : a <=> b;
}

bool is_number(const Value& value) {
  return value.type() == ValueType::kInt || value.type() == ValueType::kDouble;
}

double as_double(const Value& number) {
  return number.type() == ValueType::kInt ? static_cast<double>(number.as<std::int64_t>())
                                          : number.as<double>();
}

bool is_true(const Value& value) { return value.type() == ValueType::kBool && value.as<bool>(); }

}  // namespace

std::optional<Semver> Semver::parse(std::string_view text) {
  if (const auto plus = text.find('+'); plus != std::string_view::npos) {
    if (!std::ranges::all_of(split(text.substr(plus + 1), '.'), is_identifier)) return std::nullopt;
    text = text.substr(0, plus);
  }
  Semver version;
  if (const auto dash = text.find('-'); dash != std::string_view::npos) {
    for (const std::string_view part : split(text.substr(dash + 1), '.')) {
      if (!is_identifier(part) || has_leading_zero(part)) return std::nullopt;
      version.prerelease.emplace_back(part);
    }
    text = text.substr(0, dash);
  }
  for (const std::string_view part : split(text, '.')) {
    const auto number = parse_integer(part);
    if (!number || !is_numeric(part) || has_leading_zero(part)) return std::nullopt;
    version.numbers.push_back(*number);
  }
  return version.numbers.size() == 3 ? std::optional(version) : std::nullopt;
}

std::strong_ordering Semver::compare(const Semver& other) const {
  if (numbers != other.numbers) return numbers <=> other.numbers;
  if (prerelease.empty() || other.prerelease.empty()) return prerelease.empty() <=> other.prerelease.empty();
  return std::lexicographical_compare_three_way(prerelease.begin(), prerelease.end(),
                                                other.prerelease.begin(), other.prerelease.end(),
                                                compare_identifiers);
}

std::string_view name_of(ValueType type) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"null", "bool", "int", "double", "string", "quantity", "semver",
                                       "list", "map", "optional", "error", "dyn", "device"});
  return kNames.at(static_cast<std::size_t>(type));
}

std::optional<std::partial_ordering> order_of(const Value& a, const Value& b) {
  if (a.type() != b.type() || a.type() == ValueType::kDouble)
    return is_number(a) && is_number(b) ? std::optional(as_double(a) <=> as_double(b)) : std::nullopt;
  if (a.type() == ValueType::kInt) return a.as<std::int64_t>() <=> b.as<std::int64_t>();
  if (a.type() == ValueType::kBool) return a.as<bool>() <=> b.as<bool>();
  if (a.type() == ValueType::kString) return a.as<std::string>() <=> b.as<std::string>();
  return std::nullopt;
}

Value are_equal(const Value& a, const Value& b) {
  if (a.is_failure()) return a;
  if (b.is_failure()) return b;
  if (const auto order = order_of(a, b)) return {std::is_eq(*order)};
  if (a.type() == ValueType::kNull || b.type() == ValueType::kNull) return {a.type() == b.type()};
  if (a.type() != b.type()) {
    // Kubernetes' own types refuse to be compared with others, but only from the left.
    const bool refuses = a.type() == ValueType::kQuantity || a.type() == ValueType::kSemver;
    return refuses ? failure(concat("no such overload: ", name_of(a.type()), " == ", name_of(b.type())))
                   : Value{false};
  }
  if (a.type() == ValueType::kQuantity) return {a.as<Quantity>() == b.as<Quantity>()};
  if (a.type() == ValueType::kSemver) return {std::is_eq(a.as<Semver>().compare(b.as<Semver>()))};
  if (a.type() == ValueType::kList && std::ranges::all_of(*a.as<List>().items, [](const Value& item) {
        return order_of(item, item).has_value();
      })) {
    return {std::ranges::equal(*a.as<List>().items, *b.as<List>().items,
                               [](const Value& x, const Value& y) { return is_true(are_equal(x, y)); })};
  }
  return cannot_tell(concat("compares values of type ", name_of(a.type()), ", which is not supported"));
}

const Value* value_at(const Map& map, const Value& key) {
  for (std::size_t at = 0; at < map.keys.items->size(); ++at) {
    if (is_true(are_equal((*map.keys.items)[at], key))) return &(*map.values.items)[at];
  }
  return nullptr;
}

}  // namespace nodesmith::cel
