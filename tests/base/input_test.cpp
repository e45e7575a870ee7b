#include <gmock/gmock.h>

#include "base/files.h"
#include "base/text.h"
#include "base/yaml.h"
#include "tests/support/scratch.h"

namespace npusim::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

std::string parse_error(const std::string& text) {
  return input_error_of([&] { YamlNode::parse(text, "f.yaml"); });
}

TEST(Yaml, LinesMayEndInCrAlone) {
  const ScratchFolder folder;
  EXPECT_EQ(YamlNode::load(folder.write("f.yaml", "# note\ra: 1\rb: 2\r")).at("b").text(), "2");
}

TEST(Yaml, ASyntaxErrorNamesWhatCannotBeSeen) {
  EXPECT_THAT(parse_error("a: 1\nb:\n\tc: 2\n"), HasSubstr("line 3 has a tab"));
  EXPECT_THAT(parse_error("a:\u00A01\nb: 2\n"), HasSubstr("line 1 has a no-break space"));
  EXPECT_THAT(parse_error("```yaml\na: 1\n```\n"), HasSubstr("line 1 has a Markdown fence"));
}

TEST(Text, ANumberMustBeTheWholeText) {
  EXPECT_EQ(parse_integer(" -12 "), -12);
  EXPECT_EQ(parse_integer("12x"), std::nullopt);
  EXPECT_EQ(parse_integer("9223372036854775808"), std::nullopt);
  EXPECT_EQ(parse_real("1e3"), 1000);
  EXPECT_EQ(parse_real("nan"), std::nullopt);
  EXPECT_EQ(parse_real("1e999"), std::nullopt);
}

TEST(Text, UsersTextIsEscapedAndCutShortInMessages) {
  EXPECT_EQ(in_quotes("a\x1b[2J").find('\x1b'), std::string::npos);
  EXPECT_LT(in_quotes(std::string(100'000, 'x')).size(), 300);
}

TEST(Yaml, AValueOutOfRangeNamesItsPlace) {
  const YamlNode root = YamlNode::parse("a: 1\nBlocks: 99\n", "f.yaml");
  EXPECT_EQ(root.at("blocks").integer(1, 99), 99);
  EXPECT_THAT(input_error_of([&] { root.at("blocks").integer(1, 98); }),
              AllOf(HasSubstr("f.yaml:2"), HasSubstr("Blocks"), HasSubstr("99"), HasSubstr("98")));
}

TEST(Yaml, SyntaxErrorsAndRepeatedKeysNameTheirLine) {
  EXPECT_THAT(parse_error("a: 1\nb: [\n"), HasSubstr("f.yaml:3"));
  EXPECT_THAT(parse_error("a: 1\n---\n---\na: 2\n"), HasSubstr("f.yaml:4"));
  EXPECT_THAT(parse_error("a: 1\nA: 2\n"), HasSubstr("f.yaml:2"));
}

TEST(Yaml, NestingAndAliasesAreBounded) {
  const auto nested = [](std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_EQ(parse_error(nested(max_yaml_depth)), "no error");
  EXPECT_THAT(parse_error(nested(100'000)), HasSubstr("f.yaml"));
  std::string doubling = "k0: &k0 [x, x, x, x, x, x, x, x]\n";
  for (int level = 1; level < 12; ++level) {
    const std::string name = "k" + std::to_string(level);
    const std::vector<std::string> aliases(8, "*k" + std::to_string(level - 1));
    doubling.append(name).append(": &").append(name).append(" [").append(joined(aliases, ", ")).append("]\n");
  }
  EXPECT_THAT(parse_error(doubling), HasSubstr(std::to_string(max_yaml_nodes)));
}

TEST(Files, AnOutputAppearsWholeOrNotAtAll) {
  const ScratchFolder folder;
  const std::string path = folder.write("out.txt", "old");
  {
    OutputFile(path).stream() << "abandoned";
  }
  EXPECT_EQ(read_file(path, 100), "old");
  write_file(path, "new");
  EXPECT_EQ(read_file(path, 100), "new");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST(Files, AMissingOrOversizedInputIsRefused) {
  const ScratchFolder folder;
  EXPECT_THAT(input_error_of([&] { read_file(folder.path() / "none", 10); }), HasSubstr("none"));
  EXPECT_THAT(input_error_of([&] { read_file(folder.write("big", "12345"), 4); }), HasSubstr("4 B"));
}

}  // namespace
}  // namespace npusim::testing
