#include "net/encoding.hpp"

#include <gtest/gtest.h>

#include <utility>

namespace nodesmith::net {
namespace {

TEST(Base64, FollowsTheStandardsVectors) {
  for (const auto& [bytes, text] :
       {std::pair{"", ""}, {"f", "Zg=="}, {"fo", "Zm8="}, {"foobar", "Zm9vYmFy"}}) {
    EXPECT_EQ(to_base64(bytes), text);
    EXPECT_EQ(from_base64(text), bytes);
  }
}

TEST(Base64, NeedsNoPaddingAndSkipsWhiteSpaceButNothingElse) {
  EXPECT_EQ(from_base64("Zm8"), "fo");
  EXPECT_EQ(from_base64("Zm9v\r\n YmFy"), "foobar");
  for (const char* text : {"Zm9v!", "Zm9v----", "Zm-v", "Zm9\xC3\xA9"})
    EXPECT_EQ(from_base64(text), std::nullopt) << text;
}

TEST(PercentEncoding, LeavesOnlyUnreservedCharactersAndThoseAskedFor) {
  EXPECT_EQ(percent_encoded("aZ9-._~ /+\xC3\xA9"), "aZ9-._~%20%2F%2B%C3%A9");
  EXPECT_EQ(percent_encoded("/a b", "/"), "/a%20b");
}

}  // namespace
}  // namespace nodesmith::net
