#include "model/quantity.hpp"

#include <gtest/gtest.h>

#include <limits>

#include "model/resources.hpp"

namespace nodesmith {
namespace {

Quantity quantity(std::string_view text) {
  const auto parsed = Quantity::parse(text);
  EXPECT_TRUE(parsed) << text;
  return parsed.value_or(Quantity());
}

TEST(Quantity, EverySpellingOfOneValueIsEqual) {
  for (const char* text :
       {"1536", "1536.", "+1536", "1.5Ki", "1.536k", "1536000m", "1.536e3", "15360E-1", "01536"}) {
    EXPECT_EQ(quantity(text).thousandths(), 1'536'000) << text;
  }
}

TEST(Quantity, RejectsWhatTheApiServerRejects) {
  for (const char* text : {"", ".", "Gi", "1GB", "1gi", "1K", "1 Gi", "1.2.3", "1e", "1e1.5", "--1", "1,5"}) {
    EXPECT_FALSE(Quantity::parse(text)) << text;
  }
}

TEST(Quantity, RoundsUpAndSaturates) {
  EXPECT_EQ(quantity("0.0001").thousandths(), 1);
  EXPECT_EQ(quantity("512m").units(), 1);
  EXPECT_EQ(quantity("1e-999999999999").units(), 1);
  EXPECT_EQ(quantity("0.1Gi").units(), 107'374'183);
  EXPECT_EQ(quantity("9Ei").units(), std::numeric_limits<std::int64_t>::max());
  EXPECT_EQ(quantity("1e999999999999").thousandths(), std::numeric_limits<std::int64_t>::max());
}

TEST(Quantity, PrintsAsKubernetesDoes) {
  EXPECT_EQ(quantity("1024Gi").canonical(), "1Ti");
  EXPECT_EQ(quantity("1.5Gi").canonical(), "1536Mi");
  EXPECT_EQ(quantity("16000m").canonical(), "16");
  EXPECT_EQ(quantity("0.5Ki").canonical(), "512");
  EXPECT_EQ(quantity("-1.5").canonical(), "-1500m");
  EXPECT_EQ(format_amount("memory", 256'000'000), "256M");
  EXPECT_EQ(format_amount("memory", Amount{65526} << 20), "65526Mi");
  EXPECT_EQ(format_amount("pods", 1000), "1000");
}

}  // namespace
}  // namespace nodesmith
