#include "model/cel/checker.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "base/text.hpp"
#include "model/cel/functions.hpp"

namespace nodesmith::cel {
namespace {

struct StaticType {
  ValueType base = ValueType::kDyn;
  std::vector<StaticType> parts;  // A list's or an optional's element, or a map's key and value.
};

// Names that CEL has and our subset lacks: those of types, and the namespaces of libraries.
constexpr auto kOtherNames = std::to_array<std::string_view>(
    {"bool",   "bytes", "double",   "int",  "list",   "map",    "null_type", "optional_type",
     "string", "type",  "uint",     "cel",  "format", "google", "ip",        "kubernetes",
     "lists",  "math",  "optional", "sets", "strings"});

[[noreturn]] void invalid(const std::string& message) { throw Rejection(message, /*invalid=*/true); }

StaticType map_of(StaticType value) { return {ValueType::kMap, {{ValueType::kString}, std::move(value)}}; }

// The type that both can be taken for, if there is one.
std::optional<StaticType> common_type(const StaticType& a, const StaticType& b) {
  if (a.base == ValueType::kDyn || b.base == ValueType::kDyn) return StaticType{};
  if (a.base == ValueType::kNull || b.base == ValueType::kNull) {
    const ValueType other = std::max(a.base, b.base);
    return other == ValueType::kNull || other > ValueType::kString ? std::optional(StaticType{})
                                                                   : std::nullopt;
  }
  if (a.base != b.base) return std::nullopt;
  StaticType common{a.base};
  for (std::size_t at = 0; at < a.parts.size(); ++at) {
    const auto part = common_type(a.parts[at], b.parts[at]);
    if (!part) return std::nullopt;
    common.parts.push_back(*part);
  }
  return common;
}

StaticType require_common(const StaticType& a, const StaticType& b, std::string_view where) {
  const auto common = common_type(a, b);
  if (!common) invalid(concat('`', where, "` does not take ", name_of(a.base), " with ", name_of(b.base)));
  return *common;
}

class TypeChecker {
 public:
  StaticType type_of(const SyntaxTree& tree) {
    using enum SyntaxTree::Form;
    switch (tree.form) {
      case kLiteral:
        return {tree.literal.type()};
      case kVariable:
        return of_variable(tree.name);
      case kField:
      case kIndex:
        return of_element(tree);
      case kHas:
        of_element(tree);
        return {ValueType::kBool};
      case kList:
        return {ValueType::kList, {of_items(tree, 0, 1)}};
      case kMap:
        return {ValueType::kMap, {of_keys(tree), of_items(tree, 1, 2)}};
      case kCall:
        return of_call(tree);
      case kAnd:
      case kOr:
        for (const SyntaxTree& operand : tree.operands) require_bool(type_of(operand), tree.name);
        return {ValueType::kBool};
      case kConditional:
        require_bool(type_of(tree.operands[0]), tree.name);
        return require_common(type_of(tree.operands[1]), type_of(tree.operands[2]), tree.name);
      case kComprehension:
        return of_comprehension(tree);
      case kBind:
        return of_body(tree, type_of(tree.operands[0]));
    }
    return {};
  }

 private:
  static void require_bool(const StaticType& type, std::string_view where) {
    require_common(type, {ValueType::kBool}, where);
  }

  [[nodiscard]] StaticType of_variable(const std::string& name) const {
    for (const auto& [known, type] : std::views::reverse(variables_)) {
      if (known == name) return type;
    }
    if (std::ranges::count(kOtherNames, name) > 0)
      throw Rejection(concat("uses ", name, ", which is not supported"), /*invalid=*/false);
    invalid(concat("there is no variable ", name, "; a selector reads `device`"));
  }

  static StaticType of_device_field(const std::string& name) {
    if (name == "driver") return {ValueType::kString};
    if (name == "attributes") return map_of(map_of({}));
    if (name == "capacity") return map_of(map_of({ValueType::kQuantity}));
    if (name == "allowMultipleAllocations") return {ValueType::kBool};
    invalid(concat("a device has no field ", name, ", only driver, attributes and capacity"));
  }

  StaticType of_element(const SyntaxTree& tree) {
    StaticType whole = type_of(tree.operands[0]);
    const bool is_optional = tree.is_optional || whole.base == ValueType::kOptional;
    if (whole.base == ValueType::kOptional) whole = StaticType(whole.parts[0]);
    const bool is_index = tree.form == SyntaxTree::Form::kIndex;
    const StaticType key = is_index ? type_of(tree.operands[1]) : StaticType{ValueType::kString};
    StaticType element;
    if (whole.base == ValueType::kDevice && !is_index) {
      element = of_device_field(tree.name);
    } else if (whole.base == ValueType::kMap || (whole.base == ValueType::kList && is_index)) {
      require_common(whole.base == ValueType::kMap ? whole.parts[0] : StaticType{ValueType::kInt}, key,
                     tree.name);
      element = whole.parts.back();
    } else if (whole.base != ValueType::kDyn) {
      invalid(concat('`', tree.name, "` cannot be taken from a ", name_of(whole.base)));
    }
    return is_optional ? StaticType{ValueType::kOptional, {element}} : element;
  }

  // Kubernetes wants the items of a literal to be of one type.
  StaticType of_items(const SyntaxTree& tree, std::size_t first, std::size_t step) {
    std::optional<StaticType> all;
    for (std::size_t at = first; at < tree.operands.size(); at += step) {
      const StaticType item = type_of(tree.operands[at]);
      if (all && all->base != item.base)
        invalid(concat("a ", tree.name, " mixes ", name_of(all->base), " with ", name_of(item.base)));
      all = require_common(all.value_or(item), item, tree.name);
    }
    return all.value_or(StaticType{});
  }

  // A key has no parts, or a chain of maps could double the size of a type at each step.
  StaticType of_keys(const SyntaxTree& map) {
    const StaticType key = of_items(map, 0, 2);
    return key.parts.empty() ? key : StaticType{};
  }

  StaticType of_call(const SyntaxTree& tree) {
    const auto is_known = [&](const Overload& overload) {
      return overload.name == tree.name && overload.parameters.size() == tree.operands.size();
    };
    const std::string_view name = std::string_view(tree.name).substr(tree.name.starts_with('.') ? 1 : 0);
    // Kubernetes has more functions than we do, and adds others.
    if (std::ranges::none_of(overloads(), is_known))
      throw Rejection(concat("calls ", name, "(), which is unknown or not supported"), /*invalid=*/false);
    std::vector<StaticType> types;
    std::vector<ValueType> value_types;
    std::vector<std::string> names;
    for (const SyntaxTree& operand : tree.operands) {
      types.push_back(type_of(operand));
      value_types.push_back(types.back().base);
      names.emplace_back(name_of(value_types.back()));
    }
    std::optional<ValueType> result;
    for (const Overload& overload : overloads()) {
      if (is_known(overload) && overload.takes(value_types))
        result = result.value_or(overload.result) == overload.result ? overload.result : ValueType::kDyn;
    }
    if (!result) {
      const bool are_quantities =
          std::ranges::count(value_types, ValueType::kQuantity) > 0 && name == tree.name;
      invalid(concat('`', name, "` does not take ", join(names, " with "),
                     are_quantities ? "; compare quantities as in a.compareTo(quantity('1Gi')) >= 0" : ""));
    }
    return refined(name, types, *result);
  }

  // What the table of overloads cannot say: which types must agree, and the parts of a result.
  static StaticType refined(std::string_view name, const std::vector<StaticType>& types, ValueType result) {
    const auto element = [](const StaticType& type) {
      return type.parts.empty() ? StaticType{} : type.parts[0];
    };
    if (name == "==" || name == "!=") require_common(types[0], types[1], name);
    if (name == "in") require_common(types[0], element(types[1]), name);
    if (name == "value") return element(types[0]);
    if (name == "orValue") return require_common(element(types[0]), types[1], name);
    if (name == "split") return {result, {{ValueType::kString}}};
    if (result == ValueType::kList)
      return {result, {require_common(element(types[0]), element(types[1]), name)}};
    return {result};
  }

  StaticType of_body(const SyntaxTree& tree, StaticType variable) {
    variables_.emplace_back(tree.variable, std::move(variable));
    StaticType body = type_of(tree.operands[1]);
    variables_.pop_back();
    return body;
  }

  StaticType of_comprehension(const SyntaxTree& tree) {
    const StaticType range = type_of(tree.operands[0]);
    if (range.base != ValueType::kList && range.base != ValueType::kMap && range.base != ValueType::kDyn)
      invalid(concat('`', tree.name, "` cannot range over a ", name_of(range.base)));
    const StaticType item = range.parts.empty() ? StaticType{} : range.parts[0];
    const StaticType body = of_body(tree, item);
    if (tree.name == "map") return {ValueType::kList, {body}};
    require_bool(body, tree.name);
    return tree.name == "filter" ? StaticType{ValueType::kList, {item}} : StaticType{ValueType::kBool};
  }

  std::vector<std::pair<std::string, StaticType>> variables_{{"device", {ValueType::kDevice}}};
};

}  // namespace

void check_selector(const SyntaxTree& tree) {
  const ValueType base = TypeChecker().type_of(tree).base;
  if (base != ValueType::kBool && base != ValueType::kDyn)
    invalid(concat("gives a ", name_of(base), ", and not a bool"));
}

}  // namespace nodesmith::cel
