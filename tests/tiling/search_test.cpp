#include "tiling/search.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace npusim {
namespace {

// A bowl over keys of `length` values each, whose floor of 1000 cycles has key i at 2 + 3i. The default is all zeros.
class Bowl {
 public:
  Bowl(int keys, int length) {
    for (int key = 0; key < keys; ++key) {
      TilingAxis& axis = space_.emplace_back(TilingAxis{"k" + std::to_string(key)});
      for (int value = 0; value < length; ++value) axis.values.push_back(std::to_string(value));
    }
  }

  double bound_share = 0;  // of the true cycles
  std::function<bool(const Settings&)> fits = [](const Settings&) { return true; };
  std::function<bool(const Settings&)> runs = [](const Settings&) { return true; };
  std::vector<Settings> simulated;
  Cycles best = std::numeric_limits<Cycles>::max();

  SearchCounts search(std::int64_t budget) {
    const auto inspect = [this](const Assignments& given) -> std::optional<Prospect> {
      const Settings tiling = resolved(given);
      if (!fits(tiling)) return std::nullopt;
      return Prospect{tiling, static_cast<Cycles>(bound_share * cycles(tiling))};
    };
    const auto simulate = [this](const std::vector<Assignments>& batch) {
      std::vector<std::optional<Cycles>> results;
      for (const Assignments& given : batch) {
        const Settings& tiling = simulated.emplace_back(resolved(given));
        results.push_back(runs(tiling) ? std::optional(cycles(tiling)) : std::nullopt);
        best = std::min(best, results.back().value_or(best));
      }
      return results;
    };
    return search_tilings({space_, inspect, simulate, budget});
  }

 private:
  Settings resolved(const Assignments& given) const {
    Settings tiling;
    for (const TilingAxis& axis : space_) tiling.set(axis.key, std::int64_t{0});
    for (const auto& [key, value] : given) tiling.set(key, std::int64_t{std::stoi(value)});
    return tiling;
  }

  Cycles cycles(const Settings& tiling) const {
    Cycles total = 1000;
    for (std::int64_t i = 0; i < std::ssize(space_); ++i)
      total += 30 * std::abs(tiling.integer(space_[i].key) - 2 - 3 * i);
    return total;
  }

  TilingSpace space_;
};

TEST(Search, FindsTheFloorWithATenthOfTheSimulationsAndNoGuess) {
  Bowl bowl(3, 10);
  const SearchCounts counts = bowl.search(100);
  EXPECT_EQ(bowl.best, 1000);
  EXPECT_EQ(counts.simulated, 100);
  EXPECT_FALSE(counts.proved_best);
}

TEST(Search, StartsWithTheDefaultAndSimulatesNoTilingTwice) {
  Bowl bowl(2, 6);
  EXPECT_TRUE(bowl.search(1000).proved_best);
  EXPECT_EQ(bowl.simulated.front().text(), "k0=0,k1=0");
  std::set<std::string> distinct;
  for (const Settings& tiling : bowl.simulated) distinct.insert(tiling.text());
  EXPECT_EQ(distinct.size(), 36);
  EXPECT_EQ(bowl.simulated.size(), 36);
}

TEST(Search, BoundsPruneAllThatCannotWin) {
  Bowl bowl(3, 10);
  bowl.bound_share = 0.95;
  const SearchCounts counts = bowl.search(1000);
  EXPECT_EQ(bowl.best, 1000);
  EXPECT_TRUE(counts.proved_best);
  // Only the floor and its six neighbours have a bound below 1000; the default is simulated regardless.
  EXPECT_EQ(counts.simulated, 8);
  EXPECT_EQ(counts.pruned, 992);
}

TEST(Search, GoesOnPastTilingsThatDoNotFitOrRun) {
  Bowl bowl(2, 6);
  bowl.fits = [](const Settings& tiling) { return tiling.integer("k0") > 0; };
  bowl.runs = [](const Settings& tiling) { return tiling.integer("k1") < 5; };
  const SearchCounts counts = bowl.search(1000);
  EXPECT_EQ(counts.simulated, 30);
  EXPECT_EQ(bowl.best, 1030);
}

TEST(Search, AHugeSpaceIsSampledAndThenDescended) {
  Bowl bowl(6, 20);
  bowl.bound_share = 0.5;
  const SearchCounts counts = bowl.search(16);
  EXPECT_EQ(bowl.best, 1000);
  EXPECT_LT(counts.inspected, counts.combinations / 1000);
  EXPECT_FALSE(counts.proved_best);
}

}  // namespace
}  // namespace npusim
