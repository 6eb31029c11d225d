#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "model/quantity.hpp"

// The values and types of the Common Expression Language, as far as device selectors use them.
namespace nodesmith::cel {

// A version of semver.org 2.0.0.
struct Semver {
  std::vector<std::int64_t> numbers;  // Major, minor and patch.
  std::vector<std::string> prerelease;

  [[nodiscard]] static std::optional<Semver> parse(std::string_view text);
  [[nodiscard]] std::strong_ordering compare(const Semver& other) const;
};

// An evaluation that gave no value. It is a value itself, since `false && failure` is false.
struct Failure {
  std::string message;
  bool is_certain = true;  // kube-scheduler fails too. Otherwise we cannot tell what it gets.
};

struct Value;

struct List {
  std::shared_ptr<const std::vector<Value>> items;
};

struct Map {
  List keys;
  List values;
  bool defaults_to_empty = false;  // A missing key gives an empty map, as a device's missing domain does.
};

struct Optional {
  std::shared_ptr<const Value> value;
};

// In the order of Value's alternatives.
enum class ValueType : std::uint8_t {
  kNull,
  kBool,
  kInt,
  kDouble,
  kString,
  kQuantity,
  kSemver,
  kList,
  kMap,
  kOptional,
  kFailure,
  kDyn,     // These two are only types. This one is known when the expression runs.
  kDevice,  // At run time, a map of its fields.
};

struct Value {
  std::variant<std::monostate, bool, std::int64_t, double, std::string, Quantity, Semver, List, Map, Optional,
               Failure>
      held;

  [[nodiscard]] ValueType type() const { return static_cast<ValueType>(held.index()); }
  [[nodiscard]] bool is_failure() const { return type() == ValueType::kFailure; }
  template <typename Held>
  [[nodiscard]] const Held& as() const {
    return std::get<Held>(held);
  }
};

[[nodiscard]] inline List list_of(std::vector<Value> items) {
  return {std::make_shared<const std::vector<Value>>(std::move(items))};
}
[[nodiscard]] inline Value failure(std::string message) { return {Failure{std::move(message)}}; }
[[nodiscard]] inline Value cannot_tell(std::string message) {
  return {Failure{std::move(message), /*is_certain=*/false}};
}

[[nodiscard]] std::string_view name_of(ValueType type);

// A boolean, or a failure. Values of two value_types differ, unless both are numbers.
[[nodiscard]] Value are_equal(const Value& a, const Value& b);
// None unless both are numbers, strings or booleans.
[[nodiscard]] std::optional<std::partial_ordering> order_of(const Value& a, const Value& b);
// Null if the key is not listed.
[[nodiscard]] const Value* value_at(const Map& map, const Value& key);

}  // namespace nodesmith::cel
