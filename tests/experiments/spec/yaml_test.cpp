#include "experiments/spec/document/yaml.hpp"

#include <gtest/gtest.h>

#include "engine/model/errors.hpp"
#include "engine/model/random.hpp"

namespace farm::experiments {
namespace {

Value parsed(const std::string& text) { return read_yaml(text, {.file = "f", .line = 1, .column = 1}); }

TEST(Yaml, GivesEachValueItsKeyAndPlace) {
  const Value value = parsed("a:\r\n  b: [x, {c: y}]\r\n")["a"]["b"].entries()[1].value["c"];
  EXPECT_EQ(value.text(), "y");
  EXPECT_EQ(value.key(), "a.b[1].c");
  EXPECT_EQ(value.place(), "f:2:14");
}

TEST(Yaml, MergesWithOwnKeysFirstAndThenEarlierMaps) {
  const Value value = parsed("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}\n");
  EXPECT_EQ(value["c"], parsed("{x: 3, y: 1, z: 2}"));
}

TEST(Yaml, TellsNullFromAValueThatWasLeftOut) {
  const Value value = parsed("a:\nname: null\nc: ~\nd: \"null\"\ne: {f: , g: null}\n");
  EXPECT_EQ(value["a"].kind(), Value::Kind::blank);
  EXPECT_EQ(value["name"].kind(), Value::Kind::null);
  EXPECT_EQ(value["c"].kind(), Value::Kind::null);
  EXPECT_EQ(value["d"].text(), "null");
  EXPECT_EQ(value["e"]["f"].kind(), Value::Kind::blank);
  EXPECT_EQ(value["e"]["g"].kind(), Value::Kind::null);
}

TEST(Yaml, ReadsBackAnyTextThatItWrites) {
  const Value blank;
  const std::string letters = "a0 -.:#,[]{}&*!|>'\"%@`\\\n\t~?<=";
  Random random({}, "texts");
  for (int trial = 0; trial < 2000; ++trial) {
    std::string text;
    for (auto left = random.below(5); left > 0; --left) text += letters[random.below(std::ssize(letters))];
    const Value list = blank.as_list({blank.as_text(text), blank.as_text(std::string(100, 'x'))});
    const Value map = blank.as_map({{text, list}, {"key", blank.as_text(text)}});
    EXPECT_TRUE(parsed(block_text(map)) == map) << block_text(map);
    EXPECT_TRUE(parsed(flow_text(map)) == map) << flow_text(map);
  }
}

TEST(Yaml, ReadsOrRefusesAnyJumbleOfPunctuation) {
  const std::vector<std::string> pieces{"a",  ": ", ",", "[",  "]",  "{",  "}", "&x ",
                                        "*x", "\n", " ", "- ", "\"", "? ", "<<"};
  Random random({}, "jumbles");
  int refused = 0;
  constexpr int trials = 3000;
  for (int trial = 0; trial < trials; ++trial) {
    std::string text;
    for (auto left = random.below(10); left > 0; --left) text += pieces[random.below(std::ssize(pieces))];
    try {
      parsed(text);
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, trials);
}

}  // namespace
}  // namespace farm::experiments
