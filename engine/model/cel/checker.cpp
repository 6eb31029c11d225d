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
  Sort sort = Sort::kDyn;
  std::vector<StaticType> parts;  // A list's or an optional's element, or a map's key and value.
};

// Names that CEL has and our subset lacks: those of types, and the namespaces of libraries.
constexpr auto kOtherNames = std::to_array<std::string_view>(
    {"bool",   "bytes", "double",   "int",  "list",   "map",    "null_type", "optional_type",
     "string", "type",  "uint",     "cel",  "format", "google", "ip",        "kubernetes",
     "lists",  "math",  "optional", "sets", "strings"});

[[noreturn]] void invalid(const std::string& message) { throw Rejection(message, /*invalid=*/true); }

StaticType map_of(StaticType value) { return {Sort::kMap, {{Sort::kString}, std::move(value)}}; }

// The type that both can be taken for, if there is one.
std::optional<StaticType> common_type(const StaticType& a, const StaticType& b) {
  if (a.sort == Sort::kDyn || b.sort == Sort::kDyn) return StaticType{};
  if (a.sort == Sort::kNull || b.sort == Sort::kNull) {
    const Sort other = std::max(a.sort, b.sort);
    return other == Sort::kNull || other > Sort::kString ? std::optional(StaticType{}) : std::nullopt;
  }
  if (a.sort != b.sort) return std::nullopt;
  StaticType common{a.sort};
  for (std::size_t at = 0; at < a.parts.size(); ++at) {
    const auto part = common_type(a.parts[at], b.parts[at]);
    if (!part) return std::nullopt;
    common.parts.push_back(*part);
  }
  return common;
}

StaticType require_common(const StaticType& a, const StaticType& b, std::string_view where) {
  const auto common = common_type(a, b);
  if (!common) invalid(concat('`', where, "` does not take ", name_of(a.sort), " with ", name_of(b.sort)));
  return *common;
}

class TypeChecker {
 public:
  StaticType type_of(const SyntaxTree& tree) {
    using enum SyntaxTree::Form;
    switch (tree.form) {
      case kLiteral:
        return {tree.literal.sort()};
      case kVariable:
        return of_variable(tree.name);
      case kField:
      case kIndex:
        return of_element(tree);
      case kHas:
        of_element(tree);
        return {Sort::kBool};
      case kList:
        return {Sort::kList, {of_items(tree, 0, 1)}};
      case kMap:
        return {Sort::kMap, {of_keys(tree), of_items(tree, 1, 2)}};
      case kCall:
        return of_call(tree);
      case kAnd:
      case kOr:
        for (const SyntaxTree& operand : tree.operands) require_bool(type_of(operand), tree.name);
        return {Sort::kBool};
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
    require_common(type, {Sort::kBool}, where);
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
    if (name == "driver") return {Sort::kString};
    if (name == "attributes") return map_of(map_of({}));
    if (name == "capacity") return map_of(map_of({Sort::kQuantity}));
    if (name == "allowMultipleAllocations") return {Sort::kBool};
    invalid(concat("a device has no field ", name, ", only driver, attributes and capacity"));
  }

  StaticType of_element(const SyntaxTree& tree) {
    StaticType whole = type_of(tree.operands[0]);
    const bool is_optional = tree.is_optional || whole.sort == Sort::kOptional;
    if (whole.sort == Sort::kOptional) whole = StaticType(whole.parts[0]);
    const bool is_index = tree.form == SyntaxTree::Form::kIndex;
    const StaticType key = is_index ? type_of(tree.operands[1]) : StaticType{Sort::kString};
    StaticType element;
    if (whole.sort == Sort::kDevice && !is_index) {
      element = of_device_field(tree.name);
    } else if (whole.sort == Sort::kMap || (whole.sort == Sort::kList && is_index)) {
      require_common(whole.sort == Sort::kMap ? whole.parts[0] : StaticType{Sort::kInt}, key, tree.name);
      element = whole.parts.back();
    } else if (whole.sort != Sort::kDyn) {
      invalid(concat('`', tree.name, "` cannot be taken from a ", name_of(whole.sort)));
    }
    return is_optional ? StaticType{Sort::kOptional, {element}} : element;
  }

  // Kubernetes wants the items of a literal to be of one type.
  StaticType of_items(const SyntaxTree& tree, std::size_t first, std::size_t step) {
    std::optional<StaticType> all;
    for (std::size_t at = first; at < tree.operands.size(); at += step) {
      const StaticType item = type_of(tree.operands[at]);
      if (all && all->sort != item.sort)
        invalid(concat("a ", tree.name, " mixes ", name_of(all->sort), " with ", name_of(item.sort)));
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
    std::vector<Sort> sorts;
    std::vector<std::string> names;
    for (const SyntaxTree& operand : tree.operands) {
      types.push_back(type_of(operand));
      sorts.push_back(types.back().sort);
      names.emplace_back(name_of(sorts.back()));
    }
    std::optional<Sort> result;
    for (const Overload& overload : overloads()) {
      if (is_known(overload) && overload.takes(sorts))
        result = result.value_or(overload.result) == overload.result ? overload.result : Sort::kDyn;
    }
    if (!result) {
      const bool are_quantities = std::ranges::count(sorts, Sort::kQuantity) > 0 && name == tree.name;
      invalid(concat('`', name, "` does not take ", join(names, " with "),
                     are_quantities ? "; compare quantities as in a.compareTo(quantity('1Gi')) >= 0" : ""));
    }
    return refined(name, types, *result);
  }

  // What the table of overloads cannot say: which types must agree, and the parts of a result.
  static StaticType refined(std::string_view name, const std::vector<StaticType>& types, Sort result) {
    const auto element = [](const StaticType& type) {
      return type.parts.empty() ? StaticType{} : type.parts[0];
    };
    if (name == "==" || name == "!=") require_common(types[0], types[1], name);
    if (name == "in") require_common(types[0], element(types[1]), name);
    if (name == "value") return element(types[0]);
    if (name == "orValue") return require_common(element(types[0]), types[1], name);
    if (name == "split") return {result, {{Sort::kString}}};
    if (result == Sort::kList) return {result, {require_common(element(types[0]), element(types[1]), name)}};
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
    if (range.sort != Sort::kList && range.sort != Sort::kMap && range.sort != Sort::kDyn)
      invalid(concat('`', tree.name, "` cannot range over a ", name_of(range.sort)));
    const StaticType item = range.parts.empty() ? StaticType{} : range.parts[0];
    const StaticType body = of_body(tree, item);
    if (tree.name == "map") return {Sort::kList, {body}};
    require_bool(body, tree.name);
    return tree.name == "filter" ? StaticType{Sort::kList, {item}} : StaticType{Sort::kBool};
  }

  std::vector<std::pair<std::string, StaticType>> variables_{{"device", {Sort::kDevice}}};
};

}  // namespace

void check_selector(const SyntaxTree& tree) {
  const Sort sort = TypeChecker().type_of(tree).sort;
  if (sort != Sort::kBool && sort != Sort::kDyn)
    invalid(concat("gives a ", name_of(sort), ", and not a bool"));
}

}  // namespace nodesmith::cel
