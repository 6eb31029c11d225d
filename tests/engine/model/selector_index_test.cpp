#include "model/selector_index.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "base/random.hpp"
#include "base/text.hpp"

namespace nodesmith::testing {
namespace {

PodSelector random_selector(Random& random) {
  PodSelector selector;
  for (const char* name : {"a", "b", "c"}) {
    if (random.happens(0.4)) selector.namespaces.emplace_back(name);
  }
  for (const char* key : {"app", "tier", "track"}) {
    const Operator test =
        std::array{Operator::kIn, Operator::kIn, Operator::kNotIn, Operator::kExists, Operator::kDoesNotExist}
            .at(random.below(5));
    std::vector<std::string> values;
    if (test == Operator::kIn || test == Operator::kNotIn)
      values = {concat(random.below(3)), concat(random.below(3))};
    if (random.happens(0.5)) selector.labels.add({key, test, values});
  }
  return selector;
}

TEST(SelectorIndexes, FindWhatTryingEveryPairFinds) {
  Random random(1);
  std::vector<PodSelector> selectors(300);
  std::vector<PodShape> shapes(300);
  SelectorIndex by_selector;
  LabelIndex by_labels;
  for (PodSelector& selector : selectors) by_selector.add(selector = random_selector(random));
  for (PodShape& shape : shapes) {
    shape.namespace_name = std::string("abcd").substr(random.below(4), 1);
    for (const char* key : {"app", "tier", "track"}) {
      if (random.happens(0.7)) shape.labels[key] = concat(random.below(3));
    }
    by_labels.add(shape);
  }
  using Pairs = std::vector<std::pair<Index, Index>>;
  Pairs expected;
  Pairs from_selectors;
  Pairs from_labels;
  for (Index at = 0; at < 300; ++at) {
    for (Index pod = 0; pod < 300; ++pod) {
      if (selectors[at].selects(shapes[pod].namespace_name, shapes[pod].labels))
        expected.emplace_back(at, pod);
    }
    by_labels.any_of(selectors[at], [&](Index pod) {
      from_labels.emplace_back(at, pod);
      return false;
    });
    std::vector<Index> found;
    by_selector.find(shapes[at].namespace_name, shapes[at].labels, found);
    for (const Index selector : found) from_selectors.emplace_back(selector, at);
  }
  std::ranges::sort(from_selectors);
  std::ranges::sort(from_labels);
  ASSERT_GT(expected.size(), 1000);
  EXPECT_EQ(from_selectors, expected);
  EXPECT_EQ(from_labels, expected);
}

}  // namespace
}  // namespace nodesmith::testing
