#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/hashing.hpp"
#include "model/pod.hpp"

// Inverted indexes between label selectors and pods, so that neither has to be tried against all of the
// other. Both number what they are given from 0, and keep references to it.
namespace nodesmith {

// Finds the selectors that select a pod.
class SelectorIndex {
 public:
  Index add(std::span<const std::string> namespaces, const Requirements& labels);
  Index add(const PodSelector& selector) { return add(selector.namespaces, selector.labels); }
  [[nodiscard]] Index size() const { return static_cast<Index>(selectors_.size()); }
  // Appends their numbers, in no order.
  void find(const std::string& namespace_name, const Labels& labels, std::vector<Index>& found) const;

 private:
  std::vector<std::pair<std::span<const std::string>, const Requirements*>> selectors_;
  // Each is filed under the labels of which a pod must have one, or else under its namespaces.
  Filing filing_;
  bool any_spans_namespaces_ = false;
};

// Finds the pods that a selector selects.
class LabelIndex {
 public:
  Index add(const PodShape& shape);
  // Tests them, in no order, until one passes.
  bool any_of(const PodSelector& selector, const std::function<bool(Index)>& passes) const;

 private:
  std::vector<const PodShape*> shapes_;
  Filing filing_;  // Under the namespace, and under each label in it.
};

}  // namespace nodesmith
