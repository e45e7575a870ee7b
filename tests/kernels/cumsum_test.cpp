#include <fmt/core.h>
#include <gmock/gmock.h>

#include <limits>

#include "base/error.h"
#include "kernels/cumsum/sklansky.h"
#include "sim/config/config.h"
#include "tests/support/kernel_check.h"

namespace npusim::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Values = std::vector<double>;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr std::array vector_forms = {"lanes=columns", "lanes=slices", "lanes=segments,tile_r=2"};
constexpr std::array cube_forms = {"strategy=cube,lanes=slices", "strategy=cube,lanes=segments"};

RunRequest scan(std::string_view params, std::string_view tiling = "", DType dtype = DType::Fp32) {
  return request_for("cumsum", dtype, params, tiling);
}

RunRequest with_x(RunRequest request, const Values& x) {
  request.inputs["x"] = tensor_bytes(*request.dtype, x);
  return request;
}

Values sums_of(const RunRequest& request, const Values& x) { return output_of(with_x(request, x), "y"); }

TEST(Cumsum, GivesTheFourKindsOfSumInEveryForm) {
  const auto check = [](const char* tiling) {
    SCOPED_TRACE(tiling);
    const Values x = {1, 2, 3, 4, 5};
    EXPECT_THAT(sums_of(scan("shape=5", tiling), x), ElementsAre(1, 3, 6, 10, 15));
    EXPECT_THAT(sums_of(scan("shape=5,exclusive=1", tiling), x), ElementsAre(0, 1, 3, 6, 10));
    EXPECT_THAT(sums_of(scan("shape=5,reverse=1", tiling), x), ElementsAre(15, 14, 12, 9, 5));
    EXPECT_THAT(sums_of(scan("shape=5,exclusive=1,reverse=1", tiling), x), ElementsAre(14, 12, 9, 5, 0));
  };
  std::ranges::for_each(vector_forms, check);
  std::ranges::for_each(cube_forms, check);
}

TEST(Cumsum, FollowsTheAxis) {
  const Values x = {1, 2, 3, 4, 5, 6};
  EXPECT_THAT(sums_of(scan("shape=2x3,axis=0"), x), ElementsAre(1, 2, 3, 5, 7, 9));
  EXPECT_THAT(sums_of(scan("shape=2x3,axis=1"), x), ElementsAre(1, 3, 6, 4, 9, 15));
  EXPECT_THAT(sums_of(scan("shape=2x3,axis=-1"), x), ElementsAre(1, 3, 6, 4, 9, 15));
  EXPECT_THAT(sums_of(scan("shape=scalar"), {7}), ElementsAre(7));
}

TEST(Cumsum, SklanskyTakesThreeRoundsAndTwelveAdditionsForEightRows) {
  for (const std::int64_t most_step : {1, 8}) {
    Values rows = {1, 2, 3, 4, 5, 6, 7, 8};
    std::int64_t additions = 0;
    const auto round = [&](std::int64_t half) {
      cumsum::sklansky_round(8, half, false, most_step, [&](const cumsum::RowAdditions& step) {
        for (std::int64_t i = 0; i < step.count; ++i, ++additions) {
          rows[step.target + i * step.target_step] += rows[step.source + i * step.source_step];
        }
      });
      return rows;
    };
    EXPECT_THAT(round(1), ElementsAre(1, 3, 3, 7, 5, 11, 7, 15));
    EXPECT_THAT(round(2), ElementsAre(1, 3, 6, 10, 5, 11, 18, 26));
    EXPECT_THAT(round(4), ElementsAre(1, 3, 6, 10, 15, 21, 28, 36));
    EXPECT_EQ(additions, 12);
  }
}

RunRequest with_any_tiling(RunRequest request, std::mt19937& random) {
  const auto pick = [&](const char* key, std::int64_t high, std::int64_t step = 1) {
    request.tiling.emplace_back(key, std::to_string(random_between(random, 1, high) * step));
  };
  while (true) {
    const bool uses_cube = random() % 2 == 0;
    const std::string lanes = std::array{"columns", "slices", "segments"}[random() % 3];
    request.tiling = {{"strategy", uses_cube ? "cube" : "vector"}, {"lanes", lanes}};
    pick("tile_m", lanes == "columns" ? 4 : 70);
    pick("tile_r", uses_cube ? 5 : 40, uses_cube ? 16 : 1);
    if (lanes == "columns") pick("tile_n", 150);
    pick("split_r", random() % 2 == 0 ? 1 : 7);
    pick("buffers", 4);
    pick("blocks", random() % 4 == 0 ? 60 : 4);
    try {
      plan_of(default_machine(), request);
      return request;
    } catch (const TilingError&) {
      continue;
    }
  }
}

class CumsumOf : public ::testing::TestWithParam<DType> {};

TEST_P(CumsumOf, MatchesTheReferenceOnRaggedShapesAndAnyTiling) {
  std::mt19937 random(index_of(GetParam()));
  for (int i = 0; i < 24; ++i) {
    const std::int64_t rank = 1 + i % 3;
    const Shape shape = ragged_shape(random, rank, 6000);
    const std::int64_t axis = random_between(random, -rank, rank - 1);
    const RunRequest request =
        scan(fmt::format("shape={},axis={},exclusive={},reverse={}", shape_text(shape), axis, i / 3 % 2, i / 6 % 2), "",
             GetParam());
    ASSERT_TRUE(passes_check_with_random_tilings(request, 1, random));
    for (int j = 0; j < 2; ++j) ASSERT_TRUE(passes_check(with_any_tiling(request, random)));
  }
}

INSTANTIATE_TEST_SUITE_P(Types, CumsumOf, ::testing::Values(DType::Fp32, DType::Fp16, DType::Bf16, DType::Int32));

TEST(Cumsum, TakesEmptyTensors) {
  for (const char* shape : {"0", "0x4", "4x0", "3x0x2"}) {
    for (const char* axis : {"0", "-1"}) EXPECT_TRUE(passes_check(scan(fmt::format("shape={},axis={}", shape, axis))));
  }
  EXPECT_TRUE(passes_check(scan("shape=4x0", "strategy=cube")));
}

TEST(Cumsum, AnInfinityReachesOnlyLaterSums) {
  for (const char* tiling : vector_forms) {
    EXPECT_THAT(sums_of(scan("shape=5,exclusive=1", tiling), {1, 2, infinity, 4, 5}),
                ElementsAre(0, 1, 3, infinity, infinity));
    EXPECT_TRUE(
        passes_check(with_x(scan("shape=5", fmt::format("{},split_r=3", tiling)), {1, infinity, 3, -infinity, 5})));
  }
}

TEST(Cumsum, IntegersWrap) {
  EXPECT_THAT(sums_of(scan("shape=2", "", DType::Int32), {2147483647, 1}), ElementsAre(2147483647, -2147483648.0));
}

// An fp16 running sum of ones would stop at 2048.
TEST(Cumsum, SixteenBitSumsAreRoundedOnlyOnTheWayOut) {
  for (const char* tiling : {"lanes=slices,tile_r=1", "split_r=7,tile_r=16", "strategy=cube"}) {
    EXPECT_EQ(sums_of(scan("shape=4000", tiling, DType::Fp16), Values(4000, 1)).back(), 4000);
  }
}

TEST(CumsumPlans, SingleBufferedTilesFitAsOnTheSixtyFourCoreChip) {
  const Machine machine =
      load_machine(default_config, {"chip.cube_cores=32", "chip.vector_cores=64", "memory.ub.size_bytes=253952"});
  const auto plan = [&](const char* shape, const char* tiling) {
    const RunRequest request =
        scan(fmt::format("shape={},axis=1", shape), fmt::format("lanes=columns,buffers=1,tile_m=1,{}", tiling));
    const std::vector<FactGroup> details = plan_of(machine, request).details;
    return fmt::format("{} {} {}", detail_of(details, "scan", "key"), detail_of(details, "scan", "rows_per_share"),
                       detail_of(details, "scan", "tiles_per_task"));
  };
  EXPECT_EQ(plan("1x2x1", "tile_r=2"), "1001 2 1");
  EXPECT_EQ(plan("128x512x256", "tile_r=512,tile_n=120"), "1001 512 1");
  EXPECT_THROW(plan("128x512x256", "tile_r=512,tile_n=128"), TilingError);
  EXPECT_EQ(plan("64x4096x64", "tile_r=512,tile_n=64"), "1011 4096 8");
  EXPECT_EQ(plan("1x16384x64", "tile_r=256,tile_n=64,split_r=64"), "1101 256 1");
  EXPECT_EQ(plan("1x131072x64", "tile_r=512,tile_n=64,split_r=64"), "1111 2048 4");
}

TEST(CumsumPlans, TheAxisIsSharedOnlyWhenCoresWouldIdle) {
  const auto shares = [](const char* params) {
    return std::stoi(detail_of(plan_of(default_machine(), scan(params)).details, "scan", "shares"));
  };
  EXPECT_EQ(shares("shape=48x4096x64,axis=1"), 1);
  EXPECT_EQ(shares("shape=4096x4096"), 1);
  EXPECT_GE(shares("shape=1x131072x64,axis=1"), 16);
  EXPECT_GE(shares("shape=4000000"), 16);
}

TEST(CumsumTraffic, SharingTheAxisReadsXTwiceAndWritesYOnce) {
  constexpr Bytes bytes = 16384 * 64 * 4;
  for (const Bytes shares : {8, 32}) {
    const RunResult result = run(
        default_machine(), scan("shape=16384x64,axis=0", fmt::format("lanes=columns,tile_n=64,split_r={}", shares)));
    const Activity total = result.statistics.total();
    EXPECT_EQ(total.paths[index_of(Path::GmToUb)].bytes, 2 * bytes + shares * (shares - 1) / 2 * 256);
    EXPECT_EQ(total.paths[index_of(Path::UbToGm)].bytes, bytes + shares * 256);
  }
}

TEST(CumsumTiming, LargeScansReadAtOverHalfOfHbmsPeak) {
  for (const char* params : {"shape=4096x4096,axis=0", "shape=4096x4096,axis=1"}) {
    const Statistics statistics = run(default_machine(), scan(params)).statistics;
    const Machine& machine = default_machine();
    EXPECT_GT(machine.gb_per_s(4096.0 * 4096 * 4, statistics.cycles), 0.525 * machine.hbm_gb_per_s) << params;
  }
}

TEST(CumsumErrors, NameTheCause) {
  const auto planning = [](const RunRequest& request) { return [request] { plan_of(default_machine(), request); }; };
  const auto refused = [](const char* message) { return ThrowsMessage<TilingError>(HasSubstr(message)); };
  EXPECT_THAT(planning(scan("shape=4x4,axis=2")), ThrowsMessage<InputError>(HasSubstr("axes -2 to 1")));
  EXPECT_THAT(planning(scan("axis=0", "strategy=cube")), refused("scans the last axis"));
  EXPECT_THAT(planning(scan("", "strategy=cube", DType::Int32)), refused("floating dtype"));
  EXPECT_THAT(planning(scan("", "strategy=cube,tile_r=24")), refused("tile_r=24 must be a multiple of 16"));
  EXPECT_THAT(planning(scan("", "strategy=cube,lanes=columns")), refused("needs lanes=slices"));
  EXPECT_THAT(planning(scan("", "strategy=cube,tile_m=16,tile_r=256")), refused("of L0B"));
  EXPECT_THAT(planning(scan("axis=0", "tile_r=512,tile_n=512")), refused("of UB"));
  EXPECT_THAT(planning(scan("axis=0", "lanes=slices,tile_n=64")), refused("needs lanes=columns"));
  EXPECT_THAT(planning(scan("", "tile_m=1,tile_r=1")), refused("16777216 tiles"));
  EXPECT_THAT(planning(with_x(scan("shape=3", "strategy=cube"), {1, 2, infinity})), refused("element 2 of x is inf"));
}

}  // namespace
}  // namespace npusim::testing
