#include "solver/util/inline_vector.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace nodesmith::testing {
namespace {

using Numbers = solver::InlineVector<int, 2>;

Numbers numbers_from(int first, int count) {
  Numbers numbers;
  for (int at = 0; at < count; ++at) numbers.push_back(first + at);
  return numbers;
}

std::vector<int> values_of(const Numbers& numbers) { return {numbers.begin(), numbers.end()}; }

TEST(InlineVector, StartsWithZeros) {
  for (const std::size_t size : {0, 2, 3}) EXPECT_EQ(values_of(Numbers(size)), std::vector<int>(size));
}

TEST(InlineVector, CopiesAndMovesBetweenAnySizes) {
  for (const int from : {0, 2, 3, 9}) {
    for (const int to : {0, 2, 3, 9}) {
      Numbers source = numbers_from(10, from);
      Numbers copied = numbers_from(50, to);
      copied = source;
      copied.push_back(10 + from);
      EXPECT_EQ(values_of(source), values_of(numbers_from(10, from)));
      EXPECT_EQ(values_of(copied), values_of(numbers_from(10, from + 1)));
      Numbers moved = numbers_from(50, to);
      moved = std::move(source);
      source = numbers_from(90, to);
      moved.push_back(10 + from);
      EXPECT_EQ(values_of(moved), values_of(copied));
      EXPECT_EQ(values_of(source), values_of(numbers_from(90, to)));
    }
  }
}

}  // namespace
}  // namespace nodesmith::testing
