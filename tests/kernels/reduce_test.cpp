// The rules of the reduce template, on examples worked by hand from them.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "kernels/reduce/dichotomy.h"
#include "kernels/reduce/steps.h"
#include "tests/support/kernel_check.h"

namespace npusim::reduce {
namespace {

using testing::default_machine;
using testing::passes_check;
using testing::request_for;
using enum DType;

Plan plan_for(std::string_view params, std::string_view tiling = "", DType type = Fp32) {
  return plan_of(default_machine(), request_for("reduce", type, params, tiling));
}

std::string facts(const Plan& plan, std::string_view group, std::initializer_list<const char*> keys) {
  std::string text;
  for (const char* key : keys) text += (text.empty() ? "" : " ") + testing::detail_of(plan.details, group, key);
  return text;
}

TEST(ReducePattern, ShapesNormaliseToAlternatingAxes) {
  const auto pattern = [](const char* params) {
    return facts(plan_for(params), "reduce", {"normalised_shape", "pattern", "pattern_id", "tile_pattern"});
  };
  EXPECT_EQ(pattern("shape=2x3x4,axes=1"), "2x3x4 ARA 2 RA");
  EXPECT_EQ(pattern("shape=2x3x4,axes=0"), "1x2x12 ARA 2 RA");
  EXPECT_EQ(pattern("shape=2x3x4,axes=1+2"), "2x12 AR 1 AR");
  EXPECT_EQ(pattern("shape=2x3x4,axes=0+-1"), "1x2x3x4 ARAR 3 AR");
  EXPECT_EQ(pattern("shape=2x3x4"), "1x24 AR 1 AR");
  EXPECT_EQ(pattern("shape=4x1x5,axes=1"), "20 A 10 RA");
  EXPECT_EQ(pattern("shape=scalar"), "1 A 10 RA");
  EXPECT_EQ(pattern("shape=2048x2x48x2x2x2,axes=1+3+5"), "1x1x2048x2x48x2x2x2 ARARAR 7 AR");
  EXPECT_EQ(pattern("shape=2x3x4x5,axes=0+2"), "1x1x1x1x1x2x3x4x5 ARARA 8 RA");
}

TEST(ReduceTypes, AccumulationIsPromoted) {
  const auto work_type = [](DType type, const char* op) {
    return facts(plan_for(fmt::format("op={},shape=99", op), "", type), "reduce", {"work_type", "unit"});
  };
  for (const DType type : {Fp16, Bf16, Fp32}) EXPECT_EQ(work_type(type, "sum"), "fp32 vector");
  for (const DType type : {Int8, Uint8, Bool}) EXPECT_EQ(work_type(type, "max"), "fp16 vector");
  EXPECT_EQ(work_type(Int32, "prod"), "int32 vector");
  EXPECT_EQ(work_type(Int64, "sum"), "int64 scalar");
  EXPECT_EQ(plan_for("shape=99", "", Bool).tensors[1].dtype, Int64);
}

TEST(ReduceSteps, FollowTheTemplateOn64Cores) {
  // fp32, with a basic block of 32768 B, a result block of 4096 B and a cache line of 256 B.
  const Budget budget{
      .cores = 64, .tile = 8192, .results = 1024, .partials = 128, .line = 64, .alignment = 8, .burst_grain = 8};
  const auto row = [&](const Shape& lengths) {
    const Tiles tiles = choose_steps({lengths}, budget);
    const CoreSplit split = split_over_cores(tiles.a.tiles, tiles.r.tiles, budget.cores);
    return Shape{tiles.a.step,  tiles.a.tiles,          split.a_tiles_per_core, tiles.r.step,
                 tiles.r.tiles, split.r_tiles_per_core, split.group_r,          split.cores};
  };
  EXPECT_EQ(row({4096, 1024}), (Shape{8, 512, 8, 1024, 1, 1, 1, 64}));
  EXPECT_EQ(row({64, 100000}), (Shape{1, 64, 1, 8192, 13, 13, 1, 64}));
  EXPECT_EQ(row({1, 1048576}), (Shape{1, 1, 1, 8192, 128, 2, 64, 64}));
  EXPECT_EQ(row({4, 100000}), (Shape{2, 2, 1, 3328, 31, 1, 31, 62}));
  EXPECT_EQ(row({1, 4096, 256}), (Shape{128, 2, 1, 64, 64, 2, 32, 64}));
}

TEST(ReducePadding, TriplesMarkTheHolesOfTheLastTile) {
  const auto padding = [](const char* params, const char* tiling) {
    EXPECT_TRUE(passes_check(request_for("reduce", Fp32, params, tiling)));
    return facts(plan_for(params, tiling), "padding", {"burst", "r", "a", "elements", "filled_elements"});
  };
  EXPECT_EQ(padding("op=prod,shape=3x21,axes=1", "tile_a=3,tile_r=16"), "(5, 11, 1) (16, 0, 3) (16, 0, 1) 33 33");
  EXPECT_EQ(padding("op=min,shape=7x2x5,axes=0+2", "tile_a=2,tile_r=20"), "(5, 3, 3) (24, 8, 2) (32, 0, 1) 58 58");
  EXPECT_EQ(padding("op=sum,shape=7x5,axes=0", "tile_a=5,tile_r=4"), "(5, 3, 1) (24, 8, 1) (8, 0, 3) 29 8");
}

TEST(ReduceDichotomy, TilesFormABinaryTree) {
  Shape levels;
  for (std::int64_t leaf = 0; leaf < 8; ++leaf) levels.push_back(Dichotomy::level_of(leaf));
  EXPECT_EQ(levels, (Shape{0, 1, 0, 2, 0, 1, 0, 3}));
  for (const Shape& row : {Shape{1, 1, 0, 1}, {2, 1, 1, 1}, {4, 2, 2, 2}, {5, 4, 1, 3}, {8, 4, 4, 3}, {13, 8, 5, 4}}) {
    const Dichotomy tree(row[0]);
    EXPECT_EQ((Shape{row[0], tree.leaves, tree.pairs, tree.levels()}), row);
  }
}

TEST(ReduceDichotomy, RoundingShowsTheOrder) {
  const auto sum_of_tiles = [](const std::vector<double>& tiles) {
    RunRequest request = request_for("reduce", Fp32, fmt::format("shape={}", tiles.size()), "blocks=1,tile_r=1");
    request.inputs["x"] = testing::tensor_bytes(Fp32, tiles);
    return testing::output_of(request, "y").at(0);
  };
  constexpr double big = 16777216;  // to which 1 cannot be added
  EXPECT_EQ(sum_of_tiles({big, 1, 1, 1}), big + 2);
  // (t3 + t2) + (t1 + (t0 + t4))
  EXPECT_EQ(sum_of_tiles({big, 1, 0, 0, -big}), 1);
  EXPECT_EQ(sum_of_tiles({big, -big, 0, 0, 1}), 0);
  EXPECT_EQ(sum_of_tiles({1, big, 1, -big, 0}), 1);
}

TEST(ReduceSharing, MergesAfterABarrierOrInASecondLaunch) {
  for (const auto& [blocks, merge] : {std::pair{1, "1 none"}, {25, "25 barrier"}, {49, "49 launch"}}) {
    const std::string tiling = fmt::format("blocks={},tile_a=3,tile_r=64", blocks);
    const Plan plan = plan_for("op=mean,shape=3x3136,axes=1", tiling);
    EXPECT_EQ(plan.launches.size(), blocks > 48 ? 2 : 1);
    EXPECT_EQ(facts(plan, "reduce", {"group_r", "merge"}), merge);
    EXPECT_TRUE(passes_check(request_for("reduce", Fp32, "op=mean,shape=3x3136,axes=1", tiling)));
  }
}

TEST(ReduceTiling, AnyTileOf64KibRuns) {
  for (const DType type : {Int8, Fp16, Fp32}) {
    const std::int64_t elements = 64 * kibibyte / bytes_of(type);
    for (const std::int64_t tile_a : {std::int64_t{1}, std::int64_t{64}, elements}) {
      for (const char* params : {"shape=100000x100000,axes=0", "shape=100000x100000,axes=1"}) {
        EXPECT_NO_THROW(plan_for(params, fmt::format("tile_a={},tile_r={}", tile_a, elements / tile_a), type));
      }
    }
  }
  EXPECT_EQ(facts(plan_for("shape=9999x9999,axes=1", "tile_a=64,tile_r=256"), "reduce", {"tile"}), "64x256");
  EXPECT_TRUE(passes_check(request_for("reduce", Fp16, "shape=70001", "blocks=1,tile_r=32768")));
  EXPECT_THROW(plan_for("shape=9999x9999,axes=1", "tile_a=64,tile_r=512"), TilingError);
}

}  // namespace
}  // namespace npusim::reduce
