#include "study/line_match.h"

#include <gmock/gmock.h>

#include <random>

namespace npusim {
namespace {

using Moves = std::map<std::int64_t, std::int64_t>;

Listing listing(const std::string& file, std::string_view text) {
  Profile profile;
  profile.add_source(file, text);
  return profile.code;
}

Moves moves(const Listing& before, const Listing& after) {
  Moves lines;
  for (const auto& [old, now] : match_lines(before, after)) lines[old.line] = now.line;
  return lines;
}

Moves moves(std::string_view before, std::string_view after) {
  return moves(listing("old/a.cpp", before), listing("new/b.cpp", after));
}

TEST(LineMatch, IgnoresSpacesCommentsAndLineEnds) {
  EXPECT_EQ(moves("f(a, b);\ng(c);", "/* one\r\ntwo */\r\n\tf(a,b);  // why\r\n\r\ng( c );\r\n"),
            (Moves{{1, 3}, {2, 5}}));
}

TEST(LineMatch, TellsEqualLinesApartByTheirNeighbours) {
  EXPECT_EQ(moves("load();\nwait();\nadd();\nwait();\nstore();", "load();\nadd();\nwait();\nstore();"),
            (Moves{{1, 1}, {3, 2}, {4, 3}, {5, 4}}));
}

TEST(LineMatch, FollowsSwappedLinesThoughTheyAreAlike) {
  EXPECT_EQ(moves("Cast(fa, a, NONE, n);\nCast(fb, b, NONE, n);", "Cast(fb, b, NONE, n);\nCast(fa, a, NONE, n);"),
            (Moves{{1, 2}, {2, 1}}));
}

TEST(LineMatch, FollowsAnEditButNotAReplacement) {
  EXPECT_EQ(moves("Muls(c, a, -1, n); Barrier();\nExp(c, c, n);", "Muls(c, a, 1, n);\nDataCopy(out, z, 8);"),
            (Moves{{1, 1}}));
}

TEST(LineMatch, FollowsALineIntoAnotherFile) {
  Listing after = listing("k.cpp", "first();");
  after.merge(listing("part.h", "\n\nsecond();"));
  EXPECT_EQ(match_lines(listing("k.cpp", "first();\nsecond();"), after).at({"k.cpp", 2}), (Place{"part.h", 3}));
}

// A baseline keeps only the lines that cost.
TEST(LineMatch, FindsAnySampleOfAnUnchangedSourceWhereItWas) {
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    Listing whole;
    Listing sample;
    Moves same;
    for (std::int64_t line = 1; line <= 60; ++line) {
      whole[{"k.cpp", line}] = "step" + std::to_string(random() % 30) + "(x);";
      if (random() % 3 > 0) continue;
      sample[{"k.cpp", line}] = whole[{"k.cpp", line}];
      same[line] = line;
    }
    EXPECT_EQ(moves(sample, whole), same);
  }
}

}  // namespace
}  // namespace npusim
