#include "model/pod.hpp"

#include <algorithm>

namespace nodesmith {

bool any_matches(const NodeTerms& terms, const Labels& labels, std::string_view node_name) {
  return terms.empty() || std::ranges::any_of(terms, [&](const Requirements& term) {
           return term.matches(labels, node_name);
         });
}

bool PodSelector::selects(std::string_view pod_namespace, const Labels& pod_labels) const {
  return std::binary_search(namespaces.begin(), namespaces.end(), pod_namespace) &&
         labels.matches(pod_labels);
}

bool PodShape::accepts(const Labels& node_labels, std::string_view node_name) const {
  return node_selector.matches(node_labels, node_name) && any_matches(required_terms, node_labels, node_name);
}

}  // namespace nodesmith
