#include <utility>

#include "manifests/objects/pod_template.hpp"
#include "manifests/values.hpp"

namespace nodesmith {
namespace {

constexpr std::string_view kRequired = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr std::string_view kPreferred = "preferredDuringSchedulingIgnoredDuringExecution";

int read_weight(Field preference) { return static_cast<int>(preference["weight"].integer(1, 100)); }

SelectorTemplate read_selector(Field rule, Notices& notices) {
  SelectorTemplate selector{.match_keys = read_strings(rule["matchLabelKeys"])};
  if (const Field labels = rule["labelSelector"]) {
    selector.labels = read_label_selector(labels, notices);
  } else {
    notices.warn("rules without a selector", labels.location(), "is missing, so this rule counts no pod");
  }
  return selector;
}

AffinityTemplate read_term(Field term, bool is_anti, int weight, Notices& notices) {
  term.required().check_keys({"labelSelector", "topologyKey", "namespaces", "namespaceSelector",
                              "matchLabelKeys", "mismatchLabelKeys"},
                             notices);
  AffinityTemplate rule{is_anti, weight, read_label_key(term["topologyKey"]), read_selector(term, notices)};
  rule.selector.mismatch_keys = read_strings(term["mismatchLabelKeys"]);
  rule.selector.namespaces = read_strings(term["namespaces"]);
  if (const Field labels = term["namespaceSelector"]) {
    rule.selector.namespace_labels = read_label_selector(labels, notices);
  }
  return rule;
}

void read_pod_affinity(Field affinity, bool is_anti, PodTemplate& pod, Notices& notices) {
  affinity.check_keys({kRequired, kPreferred}, notices);
  for (const Field term : affinity[kRequired].items())
    pod.affinities.push_back(read_term(term, is_anti, 0, notices));
  for (const Field preference : affinity[kPreferred].items()) {
    preference.check_keys({"weight", "podAffinityTerm"}, notices);
    pod.affinities.push_back(
        read_term(preference["podAffinityTerm"], is_anti, read_weight(preference), notices));
  }
}

void read_node_affinity(Field affinity, PodShape& shape, Notices& notices) {
  affinity.check_keys({kRequired, kPreferred}, notices);
  shape.required_terms = read_node_terms(affinity[kRequired], notices);
  for (const Field preference : affinity[kPreferred].items()) {
    preference.check_keys({"weight", "preference"}, notices);
    const int weight = read_weight(preference);
    const Field term = preference["preference"];
    if (!term.entries().empty()) shape.preferred_terms.push_back({weight, read_node_term(term, notices)});
  }
}

bool honors(Field policy, bool otherwise) {
  return policy ? policy.one_of({"Honor", "Ignore"}) == 0 : otherwise;
}

}  // namespace

void read_affinity(Field affinity, PodTemplate& pod, Notices& notices) {
  affinity.check_keys({"nodeAffinity", "podAffinity", "podAntiAffinity"}, notices);
  read_node_affinity(affinity["nodeAffinity"], pod.shape, notices);
  read_pod_affinity(affinity["podAffinity"], /*is_anti=*/false, pod, notices);
  read_pod_affinity(affinity["podAntiAffinity"], /*is_anti=*/true, pod, notices);
}

SpreadConstraint read_spread_constraint(Field item, Notices& notices) {
  item.check_keys({"maxSkew", "topologyKey", "whenUnsatisfiable", "labelSelector", "matchLabelKeys",
                   "minDomains", "nodeAffinityPolicy", "nodeTaintsPolicy"},
                  notices);
  const Field when = item["whenUnsatisfiable"];
  SpreadConstraint constraint{
      .topology_key = read_label_key(item["topologyKey"]),
      .max_skew = item["maxSkew"].required().int_or(1, 1),
      .min_domains = item["minDomains"].int_or(1, 1),
      .required = !when || when.one_of({"DoNotSchedule", "ScheduleAnyway"}) == 0,
      .honor_node_affinity = honors(item["nodeAffinityPolicy"], true),
      .honor_taints = honors(item["nodeTaintsPolicy"], false),
  };
  if (!when)
    notices.warn("missing fields", when.location(),
                 "is missing, which Kubernetes refuses; read as DoNotSchedule");
  if (item["minDomains"] && !constraint.required) item["minDomains"].fail("goes only with DoNotSchedule");
  return constraint;
}

std::vector<SpreadTemplate> read_spreads(Field list, Notices& notices) {
  std::vector<SpreadTemplate> spreads;
  for (const Field item : list.items()) {
    SpreadConstraint constraint = read_spread_constraint(item, notices);
    spreads.push_back({std::move(constraint), read_selector(item, notices)});
  }
  return spreads;
}

}  // namespace nodesmith
