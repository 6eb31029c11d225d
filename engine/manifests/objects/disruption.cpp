#include "manifests/objects/disruption.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <utility>

#include "base/text.hpp"
#include "document/scalars.hpp"
#include "manifests/objects/inventory.hpp"
#include "manifests/values.hpp"

namespace nodesmith {
namespace {

constexpr std::string_view kUnreadable = "disruption settings that cannot be read";

CountOrPercent read_count_or_percent(Field field) {
  const std::string text = field.string();
  const bool percent = text.ends_with('%');
  const auto number = parse_integer(std::string_view(text).substr(0, text.size() - (percent ? 1 : 0)));
  if (!number || *number < 0 || *number > (percent ? 100 : std::numeric_limits<int>::max()))
    field.fail("expected a count or a percentage, such as 3 or 10%, not " + in_quotes(text));
  return {static_cast<int>(*number), percent};
}

NodeBudget read_node_budget(Field item, Notices& notices) {
  using enum DisruptionReason;
  item.check_keys({"nodes", "reasons", "schedule", "duration"}, notices);
  NodeBudget budget;
  if (item["nodes"]) budget.nodes = read_count_or_percent(item["nodes"]);
  for (const Field reason : item["reasons"].items())
    budget.reasons.push_back(
        reason.choice({"Empty", "Drifted", "Underutilized"}, {kEmpty, kDrifted, kUnderutilized}));
  if (!item["schedule"] && !item["duration"]) return budget;
  budget.duration = std::chrono::ceil<Duration>(read_duration(item["duration"].required()));
  try {
    budget.schedule.emplace(item["schedule"].text());
  } catch (const std::invalid_argument& error) {
    item["schedule"].fail(printable(error.what(), 200));
  }
  return budget;
}

void read_policy_into(DisruptionPolicy& policy, Field disruption, Notices& notices) {
  disruption.check_keys({"consolidationPolicy", "consolidateAfter", "budgets", "expireAfter"}, notices);
  if (const Field name = disruption["consolidationPolicy"]; name && name.text() != "WhenUnderutilized") {
    using enum ConsolidationPolicy;
    policy.consolidation = name.choice({"WhenEmpty", "WhenEmptyOrUnderutilized", "Balanced"},
                                       {kWhenEmpty, kWhenEmptyOrUnderutilized, kBalanced});
  }
  if (const Field after = disruption["consolidateAfter"])
    policy.consolidate_after = read_duration_or_never(after);
  if (!disruption["budgets"]) return;
  policy.budgets.clear();
  for (const Field item : disruption["budgets"].items())
    policy.budgets.push_back(read_node_budget(item, notices));
}

Time protected_until(Field pod, Notices& notices) {
  const Field annotation = pod["metadata"]["annotations"][kDoNotDisrupt];
  if (!annotation.is_scalar()) return Time::min();
  if (annotation.text() == "true") return Time::max();
  const auto span = parse_duration(annotation.text());
  if (!span || span->count() <= 0) {
    if (annotation.text() != "false") {
      notices.warn(
          kUnreadable, annotation.location(),
          in_quotes(annotation.text()) + " protects nothing; write \"true\" or a duration such as 2h");
    }
    return Time::min();
  }
  const Field start = pod["status"]["startTime"];
  const auto started = start.is_scalar() ? parse_time(start.text()) : std::nullopt;
  return started ? *started + std::chrono::ceil<Duration>(*span) : Time::max();
}

// Any object may own a pod so that the two are deleted together. A hand-written reference to a workload may
// leave `controller` out.
bool has_controller(Field pod) {
  for (const Field owner : pod["metadata"]["ownerReferences"].items()) {
    const std::string_view kind = owner["kind"].text_or("");
    if (owner["controller"].boolean_or(kind == "Node" || workload_kind_named(kind).has_value())) return true;
  }
  return false;
}

}  // namespace

std::chrono::nanoseconds read_duration(Field field) {
  const auto span = parse_duration(field.string());
  if (!span || span->count() < 0)
    field.fail("expected a duration such as 30s, 5m or 1h30m, not " + in_quotes(field.text()));
  return *span;
}

std::optional<Duration> read_duration_or_never(Field field) {
  if (field.text() == "Never") return std::nullopt;
  return std::chrono::ceil<Duration>(read_duration(field));
}

DisruptionPolicy read_disruption_policy(Field disruption, Notices& notices) {
  DisruptionPolicy policy;
  try {
    read_policy_into(policy, disruption, notices);
  } catch (const InputError& error) {
    policy.error = concat(error.location().field, ": ", error.complaint());
    notices.warn(kUnreadable, error.location(),
                 concat(error.complaint(), "; no node of the pool is disrupted"));
  }
  return policy;
}

PodDisruptionBudget read_pdb(Field object, std::string namespace_name, std::string name, Notices& notices) {
  PodDisruptionBudget pdb{
      .namespace_name = std::move(namespace_name), .name = std::move(name), .selector = Requirements()};
  try {
    const Field spec = object["spec"];
    spec.check_keys({"selector", "minAvailable", "maxUnavailable", "unhealthyPodEvictionPolicy"}, notices);
    pdb.selector =
        spec["selector"] ? std::optional(read_label_selector(spec["selector"], notices)) : std::nullopt;
    if (const Field least = spec["minAvailable"]) pdb.min_available = read_count_or_percent(least);
    if (const Field most = spec["maxUnavailable"]) pdb.max_unavailable = read_count_or_percent(most);
    pdb.always_evicts_unready = spec["unhealthyPodEvictionPolicy"].text_or("") == "AlwaysAllow";
    const Field status = object["status"];
    if (const Field allowed = status["disruptionsAllowed"]) pdb.allowed = allowed.int_or(0, 0);
    const int desired = status["desiredHealthy"].int_or(0);
    pdb.has_desired_healthy = desired > 0 && status["currentHealthy"].int_or(0) >= desired;
  } catch (const InputError& error) {
    pdb.allowed = 0;
    notices.warn(kUnreadable, error.location(),
                 concat(error.complaint(), "; it is taken to allow no eviction"));
  }
  return pdb;
}

EvictionTerms read_eviction_terms(Field pod, Notices& notices) {
  EvictionTerms terms{.protected_until = protected_until(pod, notices)};
  const Field annotations = pod["metadata"]["annotations"];
  terms.safe_to_evict =
      annotations.text_at(kSafeToEvict) == "true" || annotations.text_at(kDoNotDisrupt) == "false";
  terms.unsafe_to_evict = annotations.text_at(kSafeToEvict) == "false";
  terms.ownerless = !has_controller(pod);
  if (const Field cost = annotations[kDeletionCost];
      cost.is_scalar() && cost.text() != annotations.text_at(kOurDeletionCost)) {
    using Limits = std::numeric_limits<std::int32_t>;
    terms.deletion_cost = static_cast<std::int32_t>(
        std::clamp<std::int64_t>(parse_integer(cost.text()).value_or(0), Limits::min(), Limits::max()));
  }
  // A hand-written pod has no conditions, and is meant to be well.
  terms.ready = pod["status"]["phase"].text_or("") != "Pending";
  for (const Field condition : pod["status"]["conditions"].items()) {
    if (condition["type"].text_or("") == "Ready")
      terms.ready = equal_ignoring_case(condition["status"].text_or(""), "True");
  }
  return terms;
}

}  // namespace nodesmith
