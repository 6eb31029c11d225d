#include "model/requirements.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <limits>
#include <utility>

#include "base/text.hpp"

namespace nodesmith {
namespace {

constexpr std::array<std::string_view, 8> kOperatorNames{"In", "NotIn", "Exists", "DoesNotExist",
                                                         "Gt", "Lt",    "Gte",    "Lte"};
constexpr auto kLowest = std::numeric_limits<std::int64_t>::min();
constexpr auto kHighest = std::numeric_limits<std::int64_t>::max();

std::string describe(const Requirement& expression) {
  constexpr std::size_t kMostShown = 5;
  const auto& [key, op, values] = expression;
  if (op == Operator::kIn && values.size() == 1) return concat(key, "=", values[0]);
  if (op == Operator::kGte || op == Operator::kLte)
    return concat(key, op == Operator::kGte ? " >= " : " <= ", values[0]);
  if (op == Operator::kExists || op == Operator::kDoesNotExist) return concat(key, " ", name_of(op));
  const std::size_t shown = std::min(values.size(), kMostShown);
  const std::string rest = shown < values.size() ? concat(" and ", values.size() - shown, " more") : "";
  return concat(key, " ", name_of(op), " [", join(std::span(values).first(shown), ", "), rest, "]");
}

}  // namespace

std::string_view name_of(Operator op) { return kOperatorNames.at(static_cast<std::size_t>(op)); }

std::optional<Operator> operator_named(std::string_view name) {
  const auto* at = std::ranges::find(kOperatorNames, name);
  if (at == kOperatorNames.end()) return std::nullopt;
  return static_cast<Operator>(at - kOperatorNames.begin());
}

ValueSet::ValueSet(Operator op, std::vector<std::string> values)
    : finite_(op == Operator::kIn || op == Operator::kDoesNotExist),
      absent_(op == Operator::kNotIn || op == Operator::kDoesNotExist) {
  if (op == Operator::kIn || op == Operator::kNotIn) {
    listed_ = std::move(values);
    std::ranges::sort(listed_);
    listed_.erase(std::unique(listed_.begin(), listed_.end()), listed_.end());
  } else if (op != Operator::kExists && op != Operator::kDoesNotExist) {
    const auto bound = values.size() == 1 ? parse_integer(values[0]) : std::nullopt;
    if (!bound || (op == Operator::kGt && *bound == kHighest) || (op == Operator::kLt && *bound == kLowest)) {
      finite_ = true;
    } else if (op == Operator::kGt || op == Operator::kGte) {
      least_ = *bound + (op == Operator::kGt ? 1 : 0);
    } else {
      most_ = *bound - (op == Operator::kLt ? 1 : 0);
    }
  }
}

ValueSet ValueSet::only(std::string_view value) { return {Operator::kIn, {std::string(value)}}; }

void ValueSet::intersect(const ValueSet& other) {
  absent_ = absent_ && other.absent_;
  if (finite_) {
    std::erase_if(listed_, [&](const std::string& value) { return !other.allows(value); });
    return;
  }
  std::vector<std::string> listed;
  if (other.finite_) {
    std::ranges::copy_if(other.listed_, std::back_inserter(listed),
                         [&](const auto& value) { return allows(value); });
    finite_ = true;
    least_ = most_ = std::nullopt;
  } else {
    std::ranges::set_union(listed_, other.listed_, std::back_inserter(listed));
    if (other.least_) least_ = std::max(least_.value_or(kLowest), *other.least_);
    if (other.most_) most_ = std::min(most_.value_or(kHighest), *other.most_);
  }
  listed_ = std::move(listed);
}

bool ValueSet::within_bounds(std::string_view value) const {
  if (!least_ && !most_) return true;
  const auto number = parse_integer(value);
  return number && *number >= least_.value_or(kLowest) && *number <= most_.value_or(kHighest);
}

bool ValueSet::allows(std::string_view value) const {
  return std::binary_search(listed_.begin(), listed_.end(), value) == finite_ && within_bounds(value);
}

bool ValueSet::overlaps(const ValueSet& other) const {
  if (absent_ && other.absent_) return true;
  if (finite_) return std::ranges::any_of(listed_, [&](const auto& value) { return other.allows(value); });
  ValueSet both = *this;
  both.intersect(other);
  return !both.is_empty();
}

std::optional<std::string> ValueSet::any_value() const {
  if (finite_) return listed_.empty() ? std::nullopt : std::optional(listed_.front());
  const std::int64_t least = least_.value_or(kLowest);
  const std::int64_t most = most_.value_or(kHighest);
  if (least > most) return std::nullopt;
  const std::int64_t start = std::clamp<std::int64_t>(0, least, most);
  for (const auto& [step, last] : {std::pair{1, most}, std::pair{-1, least}}) {
    for (std::int64_t number = start;; number += step) {
      if (std::string value = std::to_string(number); allows(value)) return value;
      if (number == last) break;
    }
  }
  return std::nullopt;
}

std::vector<Requirement> ValueSet::expressions(std::string_view key) const {
  const std::string name(key);
  if (finite_) return {{name, absent_ ? Operator::kDoesNotExist : Operator::kIn, listed_}};
  std::vector<Requirement> all;
  if (least_) all.push_back({name, Operator::kGte, {std::to_string(*least_)}});
  if (most_) all.push_back({name, Operator::kLte, {std::to_string(*most_)}});
  if (all.empty() && !absent_) all.push_back({name, Operator::kExists, {}});
  if (!listed_.empty()) all.push_back({name, Operator::kNotIn, listed_});
  return all;
}

Requirements::Requirements(std::initializer_list<Requirement> expressions) {
  for (const Requirement& expression : expressions) add(expression);
}

Requirements Requirements::equal_to(const Labels& labels) {
  Requirements all;
  for (const auto& [key, value] : labels) all.add(key, ValueSet::only(value));
  return all;
}

void Requirements::add(const Requirement& expression) {
  add(expression.key, {expression.op, expression.values});
}

void Requirements::add(std::string_view key, const ValueSet& values) { sets_[key].intersect(values); }

void Requirements::add(const Requirements& other) {
  for (const auto& [key, values] : other) add(key, values);
}

bool Requirements::matches(const Labels& labels, std::string_view node_name) const {
  return std::ranges::all_of(sets_, [&](const auto& entry) {
    const auto& [key, values] = entry;
    if (!node_name.empty() && key == label::kNodeName) return values.allows(node_name);
    const std::string* value = labels.find(key);
    return value != nullptr ? values.allows(*value) : values.allows_absent();
  });
}

bool Requirements::overlaps(const Requirements& other) const {
  return std::ranges::all_of(sets_, [&](const auto& entry) {
    const ValueSet* theirs = other.find(entry.first);
    return theirs == nullptr || entry.second.overlaps(*theirs);
  });
}

std::string describe(std::string_view key, const ValueSet& values) {
  if (values.is_empty()) return concat("values of ", key, " that contradict each other");
  std::vector<std::string> parts;
  for (const Requirement& expression : values.expressions(key)) parts.push_back(describe(expression));
  return parts.empty() ? concat("any ", key) : join(parts, " and ");
}

}  // namespace nodesmith
