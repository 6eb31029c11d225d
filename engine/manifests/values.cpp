#include "manifests/values.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/text.hpp"
#include "document/scalars.hpp"

namespace nodesmith {
namespace {

constexpr std::size_t kLongestName = 63;
constexpr std::size_t kLongestPrefix = 253;
constexpr std::string_view kNameRule =
    "at most 63 ASCII letters, digits, '-', '_' and '.', with a letter or digit at each end";

// What someone who wrote `512MB`, `2 Gi` or `1gi` likely meant.
std::string quantity_hint(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  std::string unit(text.substr(digits));
  std::erase(unit, ' ');
  if (unit.size() > 1 && (unit.back() == 'B' || unit.back() == 'b')) unit.pop_back();
  if (unit == "K") unit = "Ki";
  for (const std::string_view known : {"Ki", "Mi", "Gi", "Ti", "m", "k", "M", "G", "T"}) {
    const bool either_case = known != "m" && known != "M";
    if (digits > 0 && (unit == known || (either_case && equal_ignoring_case(unit, known)))) {
      return concat("; did you mean ", printable(text.substr(0, digits)), known, "?");
    }
  }
  return "";
}

bool is_alphanumeric(char c) {
  return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z');
}

bool is_name(std::string_view text, std::size_t longest) {
  return !text.empty() && text.size() <= longest && is_alphanumeric(text.front()) &&
         is_alphanumeric(text.back()) && std::ranges::all_of(text, [](char c) {
           return is_alphanumeric(c) || c == '-' || c == '_' || c == '.';
         });
}

void check_key(Field field, std::string_view key, std::string_view what) {
  if (is_label_key(key)) return;
  if (is_placeholder(key)) field.fail(in_quotes(key) + " is an unfilled placeholder");
  field.fail(
      concat(in_quotes(key), " is not a valid ", what, ": an optional domain and '/', then ", kNameRule));
}

TaintEffect read_effect(Field field) {
  using enum TaintEffect;
  return field.choice({"NoSchedule", "PreferNoSchedule", "NoExecute"},
                      {kNoSchedule, kPreferNoSchedule, kNoExecute});
}

Operator read_operator(Field field, LabelDialect dialect) {
  if (dialect == LabelDialect::kLabelSelector)
    std::ignore = field.one_of({"In", "NotIn", "Exists", "DoesNotExist"});
  std::ignore = field.one_of({"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt", "Gte", "Lte"});
  return operator_named(field.text()).value();
}

bool is_numeric(Operator op) {
  return op == Operator::kGt || op == Operator::kLt || op == Operator::kGte || op == Operator::kLte;
}

void check_values(const Requirement& requirement, Field values, LabelDialect dialect) {
  const Operator op = requirement.op;
  const bool karpenter = dialect == LabelDialect::kKarpenter || dialect == LabelDialect::kCatalog;
  if (op == Operator::kIn || op == Operator::kNotIn) {
    if (requirement.values.empty() && (op == Operator::kIn || !karpenter)) {
      values.fail(concat(name_of(op), " needs at least one value"));
    }
  } else if (op == Operator::kExists || op == Operator::kDoesNotExist) {
    if (!requirement.values.empty() && !karpenter) values.fail(concat(name_of(op), " takes no values"));
  } else {
    const auto bound = requirement.values.size() == 1 ? parse_integer(requirement.values[0]) : std::nullopt;
    if (!bound || (karpenter && *bound < 0)) {
      values.fail(concat(name_of(op), " needs exactly one whole number", karpenter ? ", 0 or more" : ""));
    }
  }
}

bool is_in_bytes(std::string_view resource) {
  return resource == resource::kMemory || resource == resource::kEphemeralStorage ||
         resource.starts_with(resource::kHugepagesPrefix);
}

// Empty if the quantity is plausible.
std::string unit_typo(std::string_view resource, std::string_view written, Quantity quantity) {
  constexpr std::int64_t kFewBytes = std::int64_t{1} << 17;
  if (quantity == Quantity()) return "";
  const std::string number = printable(written.substr(0, written.find_first_not_of("+0123456789.")));
  if (is_in_bytes(resource)) {
    if (written.ends_with('m') && quantity.units() < kFewBytes) {
      return concat(printable(written), " is in thousandths of a byte; did you mean ", number, "Mi?");
    }
    if (number == written && quantity.units() < kFewBytes) {
      return concat(number, " is in bytes; did you mean ", number, "Mi or ", number, "Gi?");
    }
  } else if (resource == resource::kCpu &&
             (written.ends_with('i') || written.ends_with('M') || written.ends_with('G'))) {
    return concat(printable(written), " is ", quantity.units(), " CPUs; did you mean ", number, "m?");
  }
  return "";
}

}  // namespace

bool is_label_key(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) return is_name(text, kLongestName);
  return is_name(text.substr(0, slash), kLongestPrefix) && is_name(text.substr(slash + 1), kLongestName);
}

bool is_label_value(std::string_view text) { return text.empty() || is_name(text, kLongestName); }

std::vector<std::string> read_strings(Field list) {
  std::vector<std::string> strings;
  for (const Field item : list.items()) strings.push_back(item.string());
  return strings;
}

std::string read_label_key(Field field) {
  check_key(field, field.text(), "label key");
  return std::string(field.text());
}

std::string read_label_value(Field field) {
  const std::string_view value = field.text_or("");
  if (!is_label_value(value))
    field.fail(concat(in_quotes(field.string()), " is not a valid label value: ", kNameRule));
  return std::string(value);
}

Labels read_labels(Field map) {
  Labels labels;
  labels.reserve(map.entries().size());
  for (const Field entry : map.entries()) {
    check_key(entry, entry.key(), "label key");
    labels[entry.key()] = read_label_value(entry);
  }
  return labels;
}

Requirement read_requirement(Field expression, LabelDialect dialect, Notices& notices) {
  if (dialect == LabelDialect::kKarpenter || dialect == LabelDialect::kCatalog) {
    expression.check_keys({"key", "operator", "values", "minValues"}, notices,
                          dialect == LabelDialect::kCatalog);
  } else {
    expression.check_keys({"key", "operator", "values"}, notices);
  }
  Requirement requirement{read_label_key(expression["key"]), read_operator(expression["operator"], dialect)};
  const std::string written_key = requirement.key;
  if (dialect != LabelDialect::kLabelSelector) requirement.key = std::string(stable_key(written_key));
  const Field values = expression["values"];
  const bool any_form =
      dialect == LabelDialect::kCatalog || requirement.key == label::kNodeName || is_numeric(requirement.op);
  for (const Field value : values.items()) {
    requirement.values.push_back(
        stable_value(written_key, any_form ? value.string() : read_label_value(value)));
  }
  check_values(requirement, values, dialect);
  return requirement;
}

Requirements read_requirements(Field list, LabelDialect dialect, Notices& notices) {
  Requirements all;
  for (const Field expression : list.items()) all.add(read_requirement(expression, dialect, notices));
  return all;
}

Requirements read_label_selector(Field selector, Notices& notices) {
  selector.check_keys({"matchLabels", "matchExpressions"}, notices);
  Requirements all = Requirements::equal_to(read_labels(selector["matchLabels"]));
  all.add(read_requirements(selector["matchExpressions"], LabelDialect::kLabelSelector, notices));
  return all;
}

Requirements read_node_selector(Field map) {
  Requirements all;
  for (const auto& [key, value] : read_labels(map)) all.add(stable_key(key), ValueSet::only(value));
  return all;
}

Requirements read_node_term(Field term, Notices& notices) {
  term.check_keys({"matchExpressions", "matchFields"}, notices);
  Requirements all = read_requirements(term["matchExpressions"], LabelDialect::kNodeSelector, notices);
  for (const Field expression : term["matchFields"].items()) {
    std::ignore = expression["key"].one_of({label::kNodeName});
    all.add(read_requirement(expression, LabelDialect::kNodeSelector, notices));
  }
  if (all.empty()) {
    notices.warn("empty terms", term.location(), "a term with no expressions matches no node");
    all.add(label::kHostname, ValueSet(Operator::kIn, {}));
  }
  return all;
}

NodeTerms read_node_terms(Field selector, Notices& notices) {
  selector.check_keys({"nodeSelectorTerms"}, notices);
  NodeTerms terms;
  for (const Field term : selector["nodeSelectorTerms"].items())
    terms.push_back(read_node_term(term, notices));
  if (selector && terms.empty()) selector["nodeSelectorTerms"].required().fail("needs at least one term");
  return terms;
}

Quantity read_quantity(Field field) {
  constexpr std::string_view kExpected = "a quantity such as 250m, 2 or 4Gi";
  if (!field.is_scalar() || is_placeholder(field.text())) field.fail_expecting(kExpected);
  const std::string_view written = trimmed(field.text());
  const auto whole = field.is_unquoted() ? yaml_integer(written) : std::nullopt;
  const auto amount = whole ? Quantity::of_units(*whole) : Quantity::parse(written);
  if (!amount)
    field.fail(concat("expected ", kExpected, ", not ", in_quotes(written), quantity_hint(written)));
  if (*amount < Quantity()) field.fail(concat("must not be negative, but is ", printable(written)));
  return *amount;
}

Quantity read_quantity(Field field, std::string_view resource, Notices& notices) {
  const Quantity quantity = read_quantity(field);
  if (std::string typo = unit_typo(resource, field.text(), quantity); !typo.empty()) {
    notices.warn("likely typos in units", field.location(), std::move(typo));
  }
  // Not an error: the API server accepts it, and it is a common way to write "no limit".
  if (amount_of(resource, quantity) >= kMostAmount) {
    notices.assume("quantities too large to count", field.location(),
                   concat(printable(field.text()),
                          " is too large to count: such a request fits no node, and such a limit or capacity "
                          "never runs out"));
  }
  return quantity;
}

std::string_view resource_name(Field entry) {
  check_key(entry, entry.key(), "resource name");
  return entry.key();
}

Quantities read_quantities(Field map, Notices& notices) {
  Quantities quantities;
  for (const Field entry : map.entries()) {
    const std::string_view name = resource_name(entry);
    if (quantities.contains(name)) {
      notices.warn("repeated fields", entry.location(), "is given twice; the last one counts");
    }
    if (entry) {
      quantities[name] = read_quantity(entry, name, notices);
    } else {
      notices.warn("missing fields", entry.location(), "has no value, so it counts as not set");
    }
  }
  return quantities;
}

Resources read_resources(Field map, Notices& notices) {
  Resources resources;
  for (const auto& [name, quantity] : read_quantities(map, notices))
    resources[name] = amount_of(name, quantity);
  return resources;
}

std::vector<Taint> read_taints(Field list, Notices& notices) {
  std::vector<Taint> taints;
  for (const Field item : list.items()) {
    item.check_keys({"key", "value", "effect", "timeAdded"}, notices);
    taints.push_back({read_label_key(item["key"]), item["value"].string_or(""), read_effect(item["effect"])});
  }
  return taints;
}

std::vector<Toleration> read_tolerations(Field list, Notices& notices) {
  using enum Toleration::Match;
  std::vector<Toleration> tolerations;
  for (const Field item : list.items()) {
    item.check_keys({"key", "operator", "value", "effect", "tolerationSeconds"}, notices);
    Toleration& toleration = tolerations.emplace_back();
    const auto is_set = [&item](std::string_view key) { return !item[key].text_or("").empty(); };
    if (is_set("key")) toleration.key = read_label_key(item["key"]);
    if (is_set("operator"))
      toleration.test = item["operator"].choice({"Equal", "Exists", "Gt", "Lt"}, {kEqual, kExists, kGt, kLt});
    if (is_set("effect")) toleration.effect = read_effect(item["effect"]);
    toleration.value = item["value"].string_or("");
    if (toleration.test == kExists) {
      if (!toleration.value.empty()) item["value"].fail("must be empty with the operator Exists");
    } else if (toleration.key.empty()) {
      item["key"].fail("may be empty only with the operator Exists");
    } else if (toleration.test != kEqual && !parse_integer(toleration.value)) {
      item["value"].fail("must be a whole number with the operators Gt and Lt");
    }
  }
  return tolerations;
}

}  // namespace nodesmith
