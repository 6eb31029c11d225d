#include "world/focus.hpp"

#include <algorithm>
#include <utility>

namespace nodesmith {
namespace {

// `test` gets the topology key and the selector of each of the shape's pod affinities and anti-affinities.
bool any_affinity(const PodShape& shape, const auto& test) {
  const auto of_term = [&](const AffinityTerm& term) { return test(term.topology_key, term.selector); };
  const auto term = &Weighted<AffinityTerm>::term;
  return std::ranges::any_of(shape.affinity, of_term) || std::ranges::any_of(shape.anti_affinity, of_term) ||
         std::ranges::any_of(shape.preferred_affinity, of_term, term) ||
         std::ranges::any_of(shape.preferred_anti_affinity, of_term, term);
}

bool has_affinity_to(const PodShape& shape, const PodShape& other) {
  return any_affinity(shape, [&](const std::string&, const PodSelector& selector) {
    return selector.selects(other.namespace_name, other.labels);
  });
}

bool spreads_with(const PodShape& shape, const PodShape& other) {
  return std::ranges::any_of(shape.spreads, [&](const SpreadConstraint& spread) {
    return spread.selector.selects(other.namespace_name, other.labels);
  });
}

}  // namespace

Focus::Focus(std::vector<std::shared_ptr<const ResolvedPod>> waiting)
    : waiting_(std::move(waiting)), label_keys_{std::string(label::kHostname), std::string(label::kZone)} {
  for (const auto& pod : waiting_) keep_labels_for(pod->shape);
}

bool Focus::take_in(const ResolvedPod& running, bool has_volumes) {
  const bool is_tied = std::ranges::any_of(waiting_, [&](const auto& pod) {
    const PodShape& shape = pod->shape;
    return (running.workload && running.workload == pod->workload) ||
           (has_volumes && !shape.volumes.empty()) || spreads_with(shape, running.shape) ||
           has_affinity_to(shape, running.shape) || has_affinity_to(running.shape, shape);
  });
  if (is_tied) keep_labels_for(running.shape);
  return is_tied;
}

void Focus::keep_labels_for(const PodShape& shape) {
  const auto keep_keys_of = [this](const Requirements& requirements) {
    for (const auto& [key, values] : requirements) label_keys_.insert(key);
  };
  keep_keys_of(shape.node_selector);
  std::ranges::for_each(shape.required_terms, keep_keys_of);
  for (const SpreadConstraint& spread : shape.spreads) label_keys_.insert(spread.topology_key);
  if (shape.ratio) label_keys_.insert(shape.ratio->key);
  any_affinity(shape, [this](const std::string& key, const PodSelector&) {
    label_keys_.insert(key);
    return false;
  });
}

Node Focus::outline_of(const Node& node) const {
  Node outline{.name = node.name,
               .taints = node.taints,
               .pool = node.pool,
               .initialized = node.initialized,
               .ready = node.ready};
  outline.labels.reserve(label_keys_.size());
  for (const std::string& key : label_keys_) {
    if (const std::string* value = node.labels.find(key)) outline.labels[key] = *value;
  }
  return outline;
}

}  // namespace nodesmith
