#include "model/cel/functions.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "base/text.hpp"
#include "model/cel/regex.hpp"

namespace nodesmith::cel {
namespace {

using enum ValueType;
using Arguments = std::span<const Value>;
using Overloads = std::vector<Overload>;
using Int = std::int64_t;

// Repeated doubling would otherwise fill the memory within the limit on steps.
constexpr std::size_t kMostElements = 20'000;

const std::string& text_of(const Value& value) { return value.as<std::string>(); }
const std::vector<Value>& items_of(const Value& value) { return *value.as<List>().items; }
Value too_large() { return cannot_tell(concat("makes a string or a list longer than ", kMostElements)); }

// CEL counts code points, and we count bytes.
Value if_ascii(const std::string& text, Value result) {
  const bool is_ascii = std::ranges::all_of(text, [](unsigned char c) { return c < 128; });
  return is_ascii ? std::move(result) : cannot_tell("counts characters beyond ASCII, which is not supported");
}

template <typename Operation>
Value of_integers(Arguments in) {
  __extension__ using Wide = __int128;
  const bool divides = std::same_as<Operation, std::divides<>> || std::same_as<Operation, std::modulus<>>;
  if (divides && in[1].as<Int>() == 0) return failure("division by zero");
  const Wide exact = Operation()(Wide{in[0].as<Int>()}, Wide{in[1].as<Int>()});
  const bool overflows =
      exact != static_cast<Int>(exact) ||
      (divides && in[1].as<Int>() == -1 && in[0].as<Int>() == std::numeric_limits<Int>::min());
  return overflows ? failure("integer overflow") : Value{static_cast<Int>(exact)};
}

template <typename Operation>
void add_arithmetic(Overloads& all, std::string_view name) {
  all.push_back({name, {kInt, kInt}, kInt, of_integers<Operation>});
  all.push_back({name, {kDouble, kDouble}, kDouble, [](Arguments in) {
                   return Value{Operation()(in[0].as<double>(), in[1].as<double>())};
                 }});
}

template <bool (*Test)(std::partial_ordering)>
void add_comparison(Overloads& all, std::string_view name) {
  const auto call = [](Arguments in) {
    const auto order = order_of(in[0], in[1]).value_or(std::partial_ordering::unordered);
    return order == std::partial_ordering::unordered ? failure("NaN cannot be ordered") : Value{Test(order)};
  };
  for (const ValueType type : {kBool, kInt, kDouble, kString})
    all.push_back({name, {type, type}, kBool, call});
  all.push_back({name, {kInt, kDouble}, kBool, call});
  all.push_back({name, {kDouble, kInt}, kBool, call});
}

Value differ(Arguments in) {
  // `!=` holds wherever `==` does not, even where that fails.
  Value equal = are_equal(in[0], in[1]);
  if (equal.is_failure() && !equal.as<Failure>().is_certain) return equal;
  return {equal.is_failure() || !equal.as<bool>()};
}

Value is_in_list(Arguments in) {
  for (const Value& item : items_of(in[1])) {
    Value differs = differ(std::vector{in[0], item});
    if (differs.is_failure()) return differs;
    if (!differs.as<bool>()) return {true};
  }
  return {false};
}

Value joined_lists(Arguments in) {
  std::vector<Value> items = items_of(in[0]);
  items.insert(items.end(), items_of(in[1]).begin(), items_of(in[1]).end());
  return items.size() > kMostElements ? too_large() : Value{list_of(std::move(items))};
}

void add_operators(Overloads& all) {
  add_arithmetic<std::plus<>>(all, "+");
  add_arithmetic<std::minus<>>(all, "-");
  add_arithmetic<std::multiplies<>>(all, "*");
  add_arithmetic<std::divides<>>(all, "/");
  add_comparison<std::is_lt>(all, "<");
  add_comparison<std::is_lteq>(all, "<=");
  add_comparison<std::is_gt>(all, ">");
  add_comparison<std::is_gteq>(all, ">=");
  all.insert(all.end(),
             {{"%", {kInt, kInt}, kInt, of_integers<std::modulus<>>},
              {"-",
               {kInt},
               kInt,
               [](Arguments in) { return of_integers<std::minus<>>(std::vector{Value{Int{0}}, in[0]}); }},
              {"-", {kDouble}, kDouble, [](Arguments in) { return Value{-in[0].as<double>()}; }},
              {"!", {kBool}, kBool, [](Arguments in) { return Value{!in[0].as<bool>()}; }},
              {"==", {kDyn, kDyn}, kBool, [](Arguments in) { return are_equal(in[0], in[1]); }},
              {"!=", {kDyn, kDyn}, kBool, differ},
              {"in", {kDyn, kList}, kBool, is_in_list},
              {"in",
               {kDyn, kMap},
               kBool,
               [](Arguments in) { return Value{value_at(in[1].as<Map>(), in[0]) != nullptr}; }},
              {"+", {kList, kList}, kList, joined_lists},
              {"+", {kString, kString}, kString, [](Arguments in) {
                 const std::string both = text_of(in[0]) + text_of(in[1]);
                 return both.size() > kMostElements ? too_large() : Value{both};
               }}});
  for (const std::string_view size : {"size", ".size"}) {
    all.insert(all.end(),
               {{size, {kList}, kInt, [](Arguments in) { return Value{Int{std::ssize(items_of(in[0]))}}; }},
                {size,
                 {kMap},
                 kInt,
                 [](Arguments in) { return Value{Int{std::ssize(*in[0].as<Map>().keys.items)}}; }},
                {size, {kString}, kInt, [](Arguments in) {
                   return if_ascii(text_of(in[0]), {Int{std::ssize(text_of(in[0]))}});
                 }}});
  }
}

Value split_text(Arguments in) {
  const std::string& text = text_of(in[0]);
  const std::string& separator = text_of(in[1]);
  if (separator.empty()) return cannot_tell("splits at an empty string, which is not supported");
  std::vector<Value> parts;
  for (std::size_t start = 0, end = 0; end != std::string::npos; start = end + separator.size()) {
    end = text.find(separator, start);
    parts.push_back({text.substr(start, end - start)});
  }
  return {list_of(std::move(parts))};
}

Value replace_text(Arguments in) {
  Value parts = split_text(in);
  if (parts.is_failure()) return parts;
  std::string text;
  for (const Value& part : items_of(parts)) {
    text += concat(&part == items_of(parts).data() ? "" : text_of(in[2]), text_of(part));
    if (text.size() > kMostElements) return too_large();
  }
  return {text};
}

Value substring(Arguments in) {
  const std::string& text = text_of(in[0]);
  const Int start = in[1].as<Int>();
  const Int end = in.size() > 2 ? in[2].as<Int>() : std::ssize(text);
  const bool is_within = start >= 0 && start <= end && end <= std::ssize(text);
  return if_ascii(text, is_within ? Value{text.substr(start, end - start)} : failure("index out of range"));
}

Value upper_ascii(Arguments in) {
  std::string text = text_of(in[0]);
  for (char& c : text) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return {text};
}

void add_string_functions(Overloads& all) {
  const auto matches = [](Arguments in) { return search(text_of(in[0]), text_of(in[1])); };
  all.insert(
      all.end(),
      {{".contains",
        {kString, kString},
        kBool,
        [](Arguments in) { return Value{text_of(in[0]).find(text_of(in[1])) != std::string::npos}; }},
       {".startsWith",
        {kString, kString},
        kBool,
        [](Arguments in) { return Value{text_of(in[0]).starts_with(text_of(in[1]))}; }},
       {".endsWith",
        {kString, kString},
        kBool,
        [](Arguments in) { return Value{text_of(in[0]).ends_with(text_of(in[1]))}; }},
       {".matches", {kString, kString}, kBool, matches},
       {"matches", {kString, kString}, kBool, matches},
       {".lowerAscii", {kString}, kString, [](Arguments in) { return Value{lower_case(text_of(in[0]))}; }},
       {".upperAscii", {kString}, kString, upper_ascii},
       {".trim",
        {kString},
        kString,
        [](Arguments in) { return if_ascii(text_of(in[0]), {std::string(trimmed(text_of(in[0])))}); }},
       {".split", {kString, kString}, kList, split_text},
       {".replace", {kString, kString, kString}, kString, replace_text},
       {".substring", {kString, kInt}, kString, substring},
       {".substring", {kString, kInt, kInt}, kString, substring}});
}

Value integer_from_text(Arguments in) {
  const auto number = parse_integer(text_of(in[0]));
  return number ? Value{*number} : failure(concat(text_of(in[0]), " is not an integer"));
}

Value integer_from_double(Arguments in) {
  const double number = in[0].as<double>();
  return std::abs(number) < 0x1p63 ? Value{static_cast<Int>(number)} : failure("integer overflow");
}

void add_conversions(Overloads& all) {
  const auto same = [](Arguments in) { return in[0]; };
  const auto to_text = [](Arguments in) {
    if (in[0].type() == kDouble) return cannot_tell("prints a double, which is not supported");
    if (in[0].type() == kBool) return Value{std::string(in[0].as<bool>() ? "true" : "false")};
    return Value{std::to_string(in[0].as<Int>())};
  };
  all.insert(all.end(), {{"dyn", {kDyn}, kDyn, same},
                         {"int", {kInt}, kInt, same},
                         {"int", {kString}, kInt, integer_from_text},
                         {"int", {kDouble}, kInt, integer_from_double},
                         {"string", {kString}, kString, same},
                         {"string", {kInt}, kString, to_text},
                         {"string", {kBool}, kString, to_text},
                         {"string", {kDouble}, kString, to_text}});
}

std::strong_ordering compare_alike(Arguments in) {
  return in[0].type() == kQuantity ? in[0].as<Quantity>() <=> in[1].as<Quantity>()
                                   : in[0].as<Semver>().compare(in[1].as<Semver>());
}

template <typename Parsed>
Value parsed_from(Arguments in) {
  const auto parsed = Parsed::parse(text_of(in[0]));
  return parsed ? Value{*parsed} : failure(concat(text_of(in[0]), " is not a valid quantity or version"));
}

template <typename Parsed>
Value can_parse(Arguments in) {
  return {Parsed::parse(text_of(in[0])).has_value()};
}

template <std::size_t Part>
Value version_part(Arguments in) {
  return {in[0].as<Semver>().numbers[Part]};
}

Value sum_of_quantities(Arguments in) {
  Quantity sum = in[0].as<Quantity>();
  return {sum += in[1].type() == kInt ? Quantity::of_units(in[1].as<Int>()) : in[1].as<Quantity>()};
}

void add_kubernetes_functions(Overloads& all) {
  for (const ValueType type : {kQuantity, kSemver}) {
    all.insert(all.end(), {{".compareTo",
                            {type, type},
                            kInt,
                            [](Arguments in) {
                              const auto order = compare_alike(in);
                              return Value{Int{std::is_lt(order) ? -1 : (std::is_gt(order) ? 1 : 0)}};
                            }},
                           {".isGreaterThan",
                            {type, type},
                            kBool,
                            [](Arguments in) { return Value{std::is_gt(compare_alike(in))}; }},
                           {".isLessThan", {type, type}, kBool, [](Arguments in) {
                              return Value{std::is_lt(compare_alike(in))};
                            }}});
  }
  all.insert(all.end(), {{"quantity", {kString}, kQuantity, parsed_from<Quantity>},
                         {"isQuantity", {kString}, kBool, can_parse<Quantity>},
                         {".add", {kQuantity, kQuantity}, kQuantity, sum_of_quantities},
                         {".add", {kQuantity, kInt}, kQuantity, sum_of_quantities},
                         {"semver", {kString}, kSemver, parsed_from<Semver>},
                         {"isSemver", {kString}, kBool, can_parse<Semver>},
                         {".major", {kSemver}, kInt, version_part<0>},
                         {".minor", {kSemver}, kInt, version_part<1>},
                         {".patch", {kSemver}, kInt, version_part<2>}});
}

Value value_or(Arguments in) {
  if (const auto& value = in[0].as<Optional>().value) return *value;
  return in.size() > 1 ? in[1] : failure("an optional has no value");
}

}  // namespace

bool Overload::takes(std::span<const ValueType> value_types) const {
  return std::ranges::equal(parameters, value_types,
                            [](ValueType a, ValueType b) { return a == b || a == kDyn || b == kDyn; });
}

std::span<const Overload> overloads() {
  static const Overloads table = [] {
    Overloads all{{".hasValue",
                   {kOptional},
                   kBool,
                   [](Arguments in) { return Value{in[0].as<Optional>().value != nullptr}; }},
                  {".value", {kOptional}, kDyn, value_or},
                  {".orValue", {kOptional, kDyn}, kDyn, value_or}};
    add_operators(all);
    add_string_functions(all);
    add_conversions(all);
    add_kubernetes_functions(all);
    return all;
  }();
  return table;
}

}  // namespace nodesmith::cel
