#include "document/emitter.hpp"

#include <gmock/gmock.h>

namespace nodesmith {
namespace {

template <typename Fill>
std::string list_of(Syntax syntax, Fill fill) {
  std::string text;
  Emitter out(syntax, [&](std::string_view piece) { text += piece; });
  out.begin_list();
  fill(out);
  out.end();
  return text;
}

std::string in_yaml(std::string_view value) {
  const std::string line = list_of(Syntax::kYaml, [&](Emitter& out) { out.text(value); });
  return line.substr(2, line.size() - 3);
}

void nested(Emitter& out) {
  out.begin_object();
  out.key("name").text("a");
  out.key("pods").begin_list();
  out.integer(1);
  out.boolean(true);
  out.end();
  out.key("labels").begin_object();
  out.end();
  out.end();
}

TEST(Emitter, IndentsJson) {
  EXPECT_EQ(list_of(Syntax::kJson, nested), R"([
  {
    "name": "a",
    "pods": [
      1,
      true
    ],
    "labels": {}
  }
]
)");
}

TEST(Emitter, WritesYamlInBlockStyle) {
  EXPECT_EQ(list_of(Syntax::kYaml, nested), R"(- name: a
  pods:
    - 1
    - true
  labels: {}
)");
}

TEST(Emitter, QuotesWhatYamlWouldReadAsAnotherType) {
  for (const std::string word :
       {"true", "No", "ON", "y", "null", "", "4", "1e3", ".inf", "~", "a: b", "*a"}) {
    EXPECT_EQ(in_yaml(word), '"' + word + '"');
  }
  EXPECT_EQ(in_yaml("shop/web-0"), "shop/web-0");
}

TEST(Emitter, EscapesEverythingButPrintableAscii) {
  EXPECT_EQ(in_yaml("\x1b[2J\"\n\x7f"), R"("\u001b[2J\"\n\u007f")");
  EXPECT_EQ(in_yaml("\xff"), R"("\ufffd")");
}

TEST(Emitter, WritesCharactersBeyondTheBasicPlaneAsEachSyntaxReadsThem) {
  const std::string rocket = "\xf0\x9f\x9a\x80";
  EXPECT_EQ(in_yaml(rocket + "\\ud83d"), R"("\U0001f680\\ud83d")");
  EXPECT_THAT(list_of(Syntax::kJson, [&](Emitter& out) { out.text(rocket); }),
              ::testing::HasSubstr(R"("\ud83d\ude80")"));
}

TEST(Emitter, WritesDecimalsWithoutNoiseOrExponent) {
  const auto decimals = [](Emitter& out) {
    for (const double value : {0.1 + 0.2, 100.0, 1e-5, 0.0}) out.decimal(value);
  };
  EXPECT_EQ(list_of(Syntax::kYaml, decimals), "- 0.3\n- 100.0\n- 0.00001\n- 0.0\n");
}

TEST(Emitter, HandsOverALongDocumentInPieces) {
  std::size_t total = 0;
  std::size_t largest = 0;
  Emitter out(Syntax::kYaml, [&](std::string_view piece) {
    total += piece.size();
    largest = std::max(largest, piece.size());
  });
  out.begin_list();
  for (int i = 0; i < 100'000; ++i) out.text("abcdefg");
  out.end();
  EXPECT_EQ(total, 1'000'000);
  EXPECT_LT(largest, total / 3);
}

}  // namespace
}  // namespace nodesmith
