#include "simulation/scenario_checks.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "document/limits.hpp"
#include "model/instance_types.hpp"

namespace nodesmith::simulation {
namespace {

void require(bool holds, std::string_view object, std::string_view complaint) {
  if (!holds) throw InputError({.object = std::string(object)}, std::string(complaint));
}

void check_times(double first, double last, std::string_view object) {
  require(first >= 0 && last <= kLongestSeconds, object, "a time must be from 0 to 100 years");
  require(first <= last, object, "it must not end before it starts");
}

void check_known(const std::string& name, const std::map<std::string, Scalable>& workloads) {
  if (workloads.contains(name)) return;
  std::vector<std::string> known;
  known.reserve(workloads.size());
  for (const auto& [key, workload] : workloads) known.push_back(key);
  const auto meant = likely_meant(name, known);
  require(false, name,
          concat("the input has no such workload", meant ? concat("; did you mean ", *meant, "?") : ""));
}

void check_offered(const Labels& labels, const Problem& problem, std::string_view object) {
  const auto sells = [&](const InstanceType& type) {
    return std::ranges::any_of(type.offerings,
                               [&](const Offering& offering) { return has_labels(type, offering, labels); });
  };
  if (std::ranges::any_of(problem.pools, [&](const NodePool& pool) {
        return std::ranges::any_of(pool.catalog->types, sells);
      }))
    return;
  std::vector<std::string> pairs;
  for (const auto& [key, value] : labels) pairs.push_back(concat(key, '=', value));
  require(false, object, "no offering has " + join(pairs, " and "));
}

void check_visit(const Scenario::Visit& visit, const std::map<std::string, Scalable>& workloads) {
  const std::string object = "Pod " + visit.name;
  require(!visit.name.empty() && !visit.name.ends_with('/'), object, "it needs a name");
  check_times(visit.arrives, visit.departs.value_or(visit.arrives), object);
  check_times(0, visit.run_time.value_or(0), object);
  if (!visit.like.empty()) check_known(visit.like, workloads);
  for (const auto& [name, text] : visit.requests) {
    const auto quantity = Quantity::parse(text);
    require(quantity && *quantity >= Quantity(), object,
            concat(name, ": \"", text, "\" is not a quantity of 0 or more"));
    require(amount_of(name, *quantity) < kMostAmount, object,
            concat(name, ": ", text, " is more than any node has, and too large to count"));
  }
}

}  // namespace

void check(const Scenario& scenario, const Problem& problem,
           const std::map<std::string, Scalable>& workloads) {
  require(scenario.duration >= 0.001 && scenario.duration <= kLongestSeconds, "the duration",
          "it must be above 0, and at most 100 years");
  require(scenario.sample_seconds >= 0.001 && scenario.sample_seconds <= kLongestSeconds &&
              scenario.duration / scenario.sample_seconds <= kMostSamples,
          "the time line", "its step must be above 0, and give at most a million points");
  require(scenario.seed <= std::numeric_limits<std::int64_t>::max(), "the seed", "it must be below 2**63");
  check_times(scenario.boot_least, scenario.boot_most, "the boot time");
  require(scenario.interruptions_per_hour >= 0 && scenario.interruptions_per_hour <= 60, "the interruptions",
          "they must be from 0 to 60 an hour");
  require(scenario.policy.min_saving_percent >= 0 && scenario.policy.min_saving_percent <= 100,
          "the minimum saving", "it must be from 0 to 100 percent");
  for (const Scenario::Scaling& scaling : scenario.scalings) {
    check_known(scaling.workload, workloads);
    check_times(scaling.seconds, scaling.seconds, scaling.workload);
    require(scaling.replicas >= 0 && scaling.replicas <= limit::kPods, scaling.workload,
            concat("its replicas must be from 0 to ", limit::kPods));
  }
  for (const Scenario::Visit& visit : scenario.visits) check_visit(visit, workloads);
  std::set<Labels> seen;
  for (const Scenario::Shortage& shortage : scenario.shortages) {
    check_times(shortage.start, shortage.end, "a shortage");
    if (seen.insert(shortage.labels).second) check_offered(shortage.labels, problem, "a shortage");
  }
  for (const Scenario::PriceChange& change : scenario.price_changes) {
    check_times(change.seconds, change.seconds, "a price change");
    require(change.factor >= 0 && std::isfinite(change.factor), "a price change",
            "its factor must be 0 or more");
    if (seen.insert(change.labels).second) check_offered(change.labels, problem, "a price change");
  }
}

}  // namespace nodesmith::simulation
