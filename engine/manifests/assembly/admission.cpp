#include "manifests/assembly/admission.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <utility>

#include "base/text.hpp"
#include "manifests/objects/service_mesh.hpp"

namespace nodesmith {
namespace {

using Role = ContainerRequests::Role;

void add(Quantities& total, const Quantities& part) {
  for (const auto& [name, quantity] : part) total[name] += quantity;
}

void raise_to(Quantities& total, const Quantities& part) {
  for (const auto& [name, quantity] : part) {
    Quantity& most = total[name];
    most = std::max(most, quantity);
  }
}

// Kubernetes' effective request: the larger of the sum over all that run together, and of each init container
// plus the sidecars that start before it.
Quantities containers_need(const std::vector<ContainerRequests>& containers, const Quantities* defaults) {
  Quantities running;
  Quantities starting;
  for (const ContainerRequests& container : containers) {
    Quantities own = container.requests;
    if (defaults != nullptr) fill_in(own, *defaults);
    if (container.role == Role::kInit) {
      add(own, running);
      raise_to(starting, own);
    } else {
      add(running, own);
    }
  }
  raise_to(running, starting);
  return running;
}

Resources amounts_of(const Quantities& total) {
  Resources requests;
  requests.reserve(total.size() + 1);
  for (const auto& [name, quantity] : total) {
    if (quantity != Quantity()) requests[name] = amount_of(name, quantity);
  }
  requests[resource::kPods] = 1;
  return requests;
}

// Why a pod fits nowhere if an Amount cannot hold one of its requests, with the figure that it asks for.
std::string oversized_request(const Quantities& requests) {
  for (const auto& [name, quantity] : requests) {
    if (amount_of(name, quantity) < kMostAmount) continue;
    const bool saturated = quantity.units() == std::numeric_limits<std::int64_t>::max();
    return concat("needs ", saturated ? "more than 9E" : quantity.canonical(), ' ', name,
                  ", which no node has");
  }
  return "";
}

}  // namespace

Admission::Admission(const Inventory& inventory, Notices& notices, ClusterAdmission cluster)
    : inventory_(inventory),
      notices_(notices),
      cluster_(std::move(cluster)),
      namespaces_(inventory.namespaces) {
  for (const auto& [hash, pod] : inventory.templates) {
    namespaces_.try_emplace(pod.shape.namespace_name);
    for (const AffinityTemplate& affinity : pod.affinities) note_keys(affinity.selector);
    for (const SpreadTemplate& spread : pod.spreads) note_keys(spread.selector);
  }
  for (auto& [name, labels] : namespaces_) labels["kubernetes.io/metadata.name"] = name;
  for (const auto& [name, defaults] : inventory.default_requests)
    fill_in(default_requests_[name.namespace_name], defaults);
  for (const auto& [name, priority] : inventory.priority_classes) {
    if (priority.is_default && (default_priority_ == nullptr || priority.value < default_priority_->value))
      default_priority_ = &priority;
  }
}

void Admission::note_keys(const SelectorTemplate& selector) {
  if (!selector.labels) return;
  for (const auto& [key, values] : *selector.labels) selected_keys_.insert(key);
  selected_keys_.insert(selector.match_keys.begin(), selector.match_keys.end());
  selected_keys_.insert(selector.mismatch_keys.begin(), selector.mismatch_keys.end());
}

PodShape Admission::admit(const PodTemplate& pod, const Requirements* controller_selector,
                          const std::string& pod_name) const {
  PodShape shape = pod.shape;
  const RuntimeClassObject* runtime =
      pod.admitted ? nullptr : find_in(inventory_.runtime_classes, pod.runtime_class);
  const Quantities requests = requests_of(pod, runtime);
  shape.requests = amounts_of(requests);
  if (shape.unschedulable_reason.empty()) shape.unschedulable_reason = oversized_request(requests);
  shape.priority = priority_of(pod).value_or(0);
  // A template that was stored in format 1 has only the reason.
  shape.has_unplanned_claims |= shape.unschedulable_reason == kHasResourceClaims;
  claims_.add_claims(pod, pod_name, shape);
  if (const PodGroupObject* group = pod_group_of(shape, inventory_).second;
      group != nullptr && !group->is_gang)
    shape.gang.clear();
  if (const PriorityClassObject* priority = priority_class_of(pod))
    shape.may_preempt &= priority->may_preempt;
  if (runtime != nullptr) {
    shape.node_selector.add(runtime->node_selector);
    std::ranges::copy(runtime->tolerations, std::back_inserter(shape.tolerations));
  }
  if (!pod.admitted) add_for_cluster(pod, shape);
  sort_unique(shape.tolerations);

  for (const AffinityTemplate& rule : pod.affinities) {
    AffinityTerm term{rule.topology_key, resolve(rule.selector, shape)};
    if (rule.weight == 0) {
      (rule.is_anti ? shape.anti_affinity : shape.affinity).push_back(std::move(term));
    } else {
      (rule.is_anti ? shape.preferred_anti_affinity : shape.preferred_affinity)
          .push_back({rule.weight, std::move(term)});
    }
  }
  for (const SpreadTemplate& spread : pod.spreads) {
    shape.spreads.emplace_back(spread.constraint).selector = resolve(spread.selector, shape);
  }
  if (shape.spreads.empty() && !inventory_.default_spreads.empty())
    add_default_spreads(shape, controller_selector);
  return shape;
}

Quantities Admission::requests_of(const PodTemplate& pod, const RuntimeClassObject* runtime) const {
  const Quantities* defaults = pod.admitted ? nullptr : find_in(default_requests_, pod.shape.namespace_name);
  std::vector<ContainerRequests> with_proxies;
  if (!pod.admitted) {
    static const Labels kNoLabels;
    const Labels* labels = find_in(inventory_.namespaces, pod.shape.namespace_name);
    const Labels* annotations = find_in(inventory_.namespace_mesh_annotations, pod.shape.namespace_name);
    with_proxies = injected_proxies(pod, labels != nullptr ? *labels : kNoLabels,
                                    annotations != nullptr ? *annotations : kNoLabels);
  }
  const std::vector<ContainerRequests>& own = pod.requests.containers;
  if (!with_proxies.empty()) with_proxies.insert(with_proxies.begin(), own.begin(), own.end());
  Quantities total = containers_need(with_proxies.empty() ? own : with_proxies, defaults);
  for (const auto& [name, quantity] : pod.requests.whole_pod) total[name] = quantity;
  add(total, runtime != nullptr && pod.requests.overhead.empty() ? runtime->overhead : pod.requests.overhead);
  return total;
}

// As the ExtendedResourceToleration plugin does, and the webhook of aws/amazon-vpc-resource-controller-k8s,
// which looks only at the node selector.
void Admission::add_for_cluster(const PodTemplate& pod, PodShape& shape) const {
  for (const auto& [name, amount] : shape.requests) {
    const bool is_extended =
        name.find('/') != std::string::npos && name.find("kubernetes.io/") == std::string::npos;
    if (is_extended && cluster_.taint_keys.contains(name))
      shape.tolerations.push_back({name, Toleration::Match::kExists, "", TaintEffect::kNoSchedule});
  }
  if (!cluster_.assigns_windows_addresses || pod.host_network) return;
  const ValueSet* system = pod.shape.node_selector.find(label::kOs);
  if (system != nullptr && system->allows("windows")) shape.requests[kWindowsAddress] = 1;
}

const PriorityClassObject* Admission::priority_class_of(const PodTemplate& pod) const {
  if (!pod.priority_class.empty()) return find_in(inventory_.priority_classes, pod.priority_class);
  return pod.admitted ? nullptr : default_priority_;
}

std::optional<int> Admission::priority_of(const PodTemplate& pod) const {
  if (pod.priority) return pod.priority;
  if (const PriorityClassObject* priority = priority_class_of(pod)) return priority->value;
  if (pod.priority_class.empty()) return 0;
  if (pod.priority_class == "system-cluster-critical") return 2'000'000'000;
  if (pod.priority_class == "system-node-critical") return 2'000'001'000;
  return std::nullopt;
}

PodSelector Admission::resolve(const SelectorTemplate& selector, const PodShape& owner) const {
  if (!selector.labels) return {};
  PodSelector resolved{selector.namespaces, *selector.labels};
  for (const auto& [keys, op] : {std::pair{&selector.match_keys, Operator::kIn},
                                 std::pair{&selector.mismatch_keys, Operator::kNotIn}}) {
    for (const std::string& key : *keys) {
      if (const std::string* value = owner.labels.find(key)) resolved.labels.add(key, ValueSet(op, {*value}));
    }
  }
  std::vector<std::string>& names = resolved.namespaces;
  if (selector.namespace_labels) {
    for (const auto& [name, labels] : namespaces_) {
      if (selector.namespace_labels->matches(labels)) names.push_back(name);
    }
  } else if (names.empty()) {
    names.push_back(owner.namespace_name);
  }
  sort_unique(names);
  return resolved;
}

void Admission::add_default_spreads(PodShape& shape, const Requirements* controller_selector) const {
  Requirements labels = controller_selector != nullptr ? *controller_selector : Requirements();
  const auto& services = inventory_.service_selectors;
  for (auto at = services.lower_bound({shape.namespace_name, ""});
       at != services.end() && at->first.namespace_name == shape.namespace_name; ++at) {
    if (std::ranges::includes(shape.labels, at->second)) labels.add(Requirements::equal_to(at->second));
  }
  if (labels.empty()) return;
  for (const SpreadConstraint& spread : inventory_.default_spreads) {
    shape.spreads.emplace_back(spread).selector = {{shape.namespace_name}, labels};
  }
}

void Admission::warn_of_gaps(const PodTemplate& pod, const PodShape& shape,
                             const SourceLocation& location) const {
  if (!shape.requests.contains(resource::kCpu) && !shape.requests.contains(resource::kMemory)) {
    notices_.warn("workloads without requests", location,
                  "requests no CPU or memory, so the plan keeps none for it");
  }
  if (!priority_of(pod)) {
    notices_.warn(
        "workloads whose PriorityClass is missing", location,
        concat("PriorityClass ", pod.priority_class, " is not in the input, so its priority counts as 0"));
  }
  if (!pod.admitted && !pod.runtime_class.empty() &&
      !inventory_.runtime_classes.contains(pod.runtime_class)) {
    notices_.warn("workloads whose RuntimeClass is missing", location,
                  concat("RuntimeClass ", pod.runtime_class,
                         " is not in the input, so its overhead and node selector are left out"));
  }
}

}  // namespace nodesmith
