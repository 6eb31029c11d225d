#include <gtest/gtest.h>

#include "model/labels.hpp"

namespace nodesmith {
namespace {

TEST(SortedMap, AChangeReachesNoCopy) {
  const Labels original{{"a", "1"}, {"b", "2"}};
  Labels changed = original;
  Labels assigned;
  assigned = changed;
  changed["a"] = "3";
  const Labels later = changed;
  changed["c"] = "4";
  assigned.erase("b");
  EXPECT_EQ(original, (Labels{{"a", "1"}, {"b", "2"}}));
  EXPECT_EQ(later, (Labels{{"a", "3"}, {"b", "2"}}));
  EXPECT_EQ(changed, (Labels{{"a", "3"}, {"b", "2"}, {"c", "4"}}));
  EXPECT_EQ(assigned, (Labels{{"a", "1"}}));
}

TEST(SortedMap, AnEmptiedOneEqualsANewOne) {
  Labels labels{{"a", "1"}};
  EXPECT_GT(labels, Labels());
  labels.erase("a");
  EXPECT_EQ(labels, Labels());
}

}  // namespace
}  // namespace nodesmith
