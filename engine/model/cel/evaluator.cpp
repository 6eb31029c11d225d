#include "model/cel/evaluator.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/text.hpp"
#include "model/cel/functions.hpp"

namespace nodesmith::cel {
namespace {

// Far above any real selector, and far below kube-scheduler's limit of a million.
constexpr std::int64_t kMostSteps = 50'000;
constexpr std::int64_t kStepsForAPattern = 200;

// What it costs to go through a value.
std::int64_t steps_for(const Value& value) {
  if (value.type() == ValueType::kString) return std::ssize(value.as<std::string>()) / 16;
  if (value.type() == ValueType::kMap) return steps_for({value.as<Map>().keys});
  if (value.type() != ValueType::kList) return 0;
  std::int64_t steps = 0;
  for (const Value& item : *value.as<List>().items)
    steps += 1 + (item.type() == ValueType::kString ? steps_for(item) : 0);
  return steps;
}

Value as_condition(Value value) {
  if (value.type() == ValueType::kBool || value.is_failure()) return value;
  return failure(concat("no such overload: a ", name_of(value.type()), " stands where a bool must"));
}

// `||` and `exists` stop at true, and `&&` and `all` at false. That outweighs a failure on either side.
class Junction {
 public:
  explicit Junction(bool decisive) : decisive_(decisive), result_{!decisive} {}

  // Returns whether that settles it.
  bool add(Value operand) {
    operand = as_condition(std::move(operand));
    const bool settles = !operand.is_failure() && operand.as<bool>() == decisive_;
    // What we cannot tell might have settled it, so it outweighs a certain failure.
    if (settles || (operand.is_failure() && (!result_.is_failure() || !operand.as<Failure>().is_certain)))
      result_ = std::move(operand);
    return settles;
  }
  [[nodiscard]] const Value& result() const { return result_; }

 private:
  bool decisive_;
  Value result_;
};

class TreeEvaluator {
 public:
  explicit TreeEvaluator(const Value& device) : variables_{{"device", device}} {}

  Value value_of(const SyntaxTree& tree) {
    using enum SyntaxTree::Form;
    if (!spend(1 + steps_for(tree.literal))) return out_of_steps();
    switch (tree.form) {
      case kLiteral:
        return tree.literal;
      case kVariable:
        return of_variable(tree.name);
      case kAnd:
      case kOr: {
        Junction junction(tree.form == kOr);
        if (!junction.add(value_of(tree.operands[0]))) junction.add(value_of(tree.operands[1]));
        return junction.result();
      }
      case kConditional: {
        const Value condition = as_condition(value_of(tree.operands[0]));
        return condition.is_failure() ? condition : value_of(tree.operands[condition.as<bool>() ? 1 : 2]);
      }
      case kComprehension:
        return of_comprehension(tree);
      case kBind:
        return of_body(tree, value_of(tree.operands[0]));
      default:
        return of_strict(tree);
    }
  }

 private:
  bool spend(std::int64_t steps) {
    steps_ += steps;
    return steps_ <= kMostSteps;
  }
  static Value out_of_steps() { return cannot_tell(concat("takes more than ", kMostSteps, " steps")); }

  [[nodiscard]] Value of_variable(const std::string& name) const {
    return std::ranges::find(variables_.rbegin(), variables_.rend(), name, &Binding::first)->second;
  }

  // The forms that fail if an operand does.
  Value of_strict(const SyntaxTree& tree) {
    using enum SyntaxTree::Form;
    std::vector<Value> operands;
    for (const SyntaxTree& operand : tree.operands) {
      const Value& value = operands.emplace_back(value_of(operand));
      if (value.is_failure()) return value;
      if (!spend(steps_for(value))) return out_of_steps();
      if (tree.name == ".orValue" && operands[0].type() == ValueType::kOptional &&
          operands[0].as<Optional>().value)
        return *operands[0].as<Optional>().value;
    }
    if (tree.form == kList) return {list_of(std::move(operands))};
    if (tree.form == kMap) return map_from(operands);
    if (tree.form == kCall) return of_call(tree.name, operands);
    return of_element(tree, operands[0], tree.form == kIndex ? operands[1] : Value{tree.name});
  }

  // Of equal keys, the last counts.
  Value map_from(const std::vector<Value>& entries) {
    std::vector<Value> keys;
    std::vector<Value> values;
    for (std::size_t at = entries.size(); at > 0; at -= 2) {
      const Value& key = entries[at - 2];
      if (!order_of(key, key)) return cannot_tell(concat("has a ", name_of(key.type()), " as a key"));
      if (!spend(std::ssize(keys) / 16)) return out_of_steps();
      const auto is_same = [&](const Value& other) { return are_equal(key, other).as<bool>(); };
      if (std::ranges::any_of(keys, is_same)) continue;
      keys.push_back(key);
      values.push_back(entries[at - 1]);
    }
    return {Map{list_of(std::move(keys)), list_of(std::move(values))}};
  }

  Value of_call(const std::string& name, const std::vector<Value>& arguments) {
    if (name.ends_with("matches") && !spend(kStepsForAPattern)) return out_of_steps();
    std::vector<ValueType> value_types(arguments.size());
    std::ranges::transform(arguments, value_types.begin(), &Value::type);
    for (const Overload& overload : overloads()) {
      if (overload.name == name && overload.takes(value_types)) return overload.call(arguments);
    }
    return failure(concat("no such overload: `", name, "` of a ", name_of(value_types[0])));
  }

  static Value of_element(const SyntaxTree& tree, const Value& operand, const Value& key) {
    const bool tests = tree.form == SyntaxTree::Form::kHas;
    const bool is_wrapped = operand.type() == ValueType::kOptional;
    const Value* whole = is_wrapped ? operand.as<Optional>().value.get() : &operand;
    const Value empty{Map{list_of({}), list_of({})}};
    const Value* element = nullptr;
    if (whole != nullptr && whole->type() == ValueType::kMap) {
      element = value_at(whole->as<Map>(), key);
      if (element == nullptr && whole->as<Map>().defaults_to_empty) element = &empty;
    } else if (whole != nullptr && whole->type() == ValueType::kList && key.type() == ValueType::kInt) {
      const std::vector<Value>& items = *whole->as<List>().items;
      const auto at = static_cast<std::size_t>(key.as<std::int64_t>());
      if (at < items.size()) element = &items[at];
    } else if (whole != nullptr) {
      const std::string message = concat("takes `", tree.name, "` from a ", name_of(whole->type()));
      const bool is_certain = !tests && !tree.is_optional && !is_wrapped && whole->type() != ValueType::kList;
      return {Failure{message, is_certain}};
    }
    if (tests) return {element != nullptr};
    if (tree.is_optional || is_wrapped)
      return {Optional{element != nullptr ? std::make_shared<const Value>(*element) : nullptr}};
    if (element != nullptr) return *element;
    return failure(key.type() == ValueType::kString ? "no such key: " + key.as<std::string>()
                                                    : "no such element");
  }

  Value of_body(const SyntaxTree& tree, Value variable) {
    variables_.emplace_back(tree.variable, std::move(variable));
    Value body = value_of(tree.operands[1]);
    variables_.pop_back();
    return body;
  }

  Value of_comprehension(const SyntaxTree& tree) {
    Value range = value_of(tree.operands[0]);
    if (range.is_failure()) return range;
    if (range.type() != ValueType::kList && range.type() != ValueType::kMap)
      return failure(concat('`', tree.name, "` cannot range over a ", name_of(range.type())));
    const std::vector<Value>& items =
        *(range.type() == ValueType::kMap ? range.as<Map>().keys : range.as<List>()).items;
    if (!spend(steps_for(range))) return out_of_steps();
    if (tree.name == "all" || tree.name == "exists") {
      Junction junction(tree.name == "exists");
      for (const Value& item : items) {
        if (junction.add(of_body(tree, item))) break;
      }
      return junction.result();
    }
    std::vector<Value> kept;
    for (const Value& item : items) {
      Value body = tree.name == "map" ? of_body(tree, item) : as_condition(of_body(tree, item));
      if (body.is_failure()) return body;
      if (tree.name == "map" || body.as<bool>()) kept.push_back(tree.name == "map" ? body : item);
    }
    return tree.name == "exists_one" ? Value{kept.size() == 1} : Value{list_of(std::move(kept))};
  }

  using Binding = std::pair<std::string_view, Value>;
  std::vector<Binding> variables_;
  std::int64_t steps_ = 0;
};

}  // namespace

Value evaluate(const SyntaxTree& tree, const Value& device) {
  return as_condition(TreeEvaluator(device).value_of(tree));
}

}  // namespace nodesmith::cel
