#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/error.h"
#include "tests/support/kernel_check.h"

namespace npusim::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Values = std::vector<double>;

RunRequest scatter(std::string_view params, std::string_view tiling = "") {
  return request_for("scatter_mean", DType::Fp32, params, tiling);
}

RunRequest with(RunRequest request, const std::string& tensor, const Values& values) {
  request.inputs[tensor] = tensor_bytes(tensor == "index" ? DType::Int32 : DType::Fp32, values);
  return request;
}

TEST(ScatterMean, AveragesLinesAndLeavesOthersAsTheyWere) {
  const RunRequest request = with(with(scatter("shape=4x2"), "src", {1, 2, 3, 4, 5, 6, 7, 8}), "index", {0, 2, 0, 2});
  EXPECT_THAT(output_of(request, "y"), ElementsAre(3, 4, 0, 0, 5, 6));
  EXPECT_THAT(output_of(request, "count"), ElementsAre(2, 0, 2));
  EXPECT_THAT(output_of(with(request, "out", Values(6, 10)), "y"), ElementsAre(8, 9, 10, 10, 10, 11));
}

TEST(ScatterMean, AveragesSingleValuesAlongEitherAxis) {
  const auto means = [](const char* params, const Values& src, const Values& index) {
    return output_of(with(with(scatter(params), "src", src), "index", index), "y");
  };
  EXPECT_THAT(means("shape=2x3,index_shape=2x3,dim=1", {1, 2, 3, 4, 5, 6}, {0, 0, 1, 1, 1, 1}),
              ElementsAre(1.5, 3, 0, 5));
  EXPECT_THAT(means("shape=3x2,index_shape=3x2,dim=0", {1, 4, 2, 5, 3, 6}, {0, 1, 0, 1, 1, 1}),
              ElementsAre(1.5, 0, 3, 5));
}

TEST(ScatterMean, TheOutputsLengthComesFromOutThenDimSizeThenTheIndices) {
  const auto length = [](const RunRequest& request) {
    return plan_of(default_machine(), request).params.integer("dim_size");
  };
  EXPECT_EQ(length(with(scatter("shape=2x2"), "index", {0, 4})), 5);
  EXPECT_EQ(length(with(scatter("shape=2x2,dim_size=7"), "index", {0, 4})), 7);
  EXPECT_EQ(length(with(scatter("shape=2x2,dim_size=7"), "out", Values(18))), 9);
}

// The named fields of one operator's tiling data.
std::string fields_of(const char* params, const char* group, std::initializer_list<const char*> names) {
  const Plan plan = plan_of(default_machine(), scatter(fmt::format("dim_size=100,{}", params)));
  std::string text;
  for (const char* name : names) text += (text.empty() ? "" : " ") + detail_of(plan.details, group, name);
  return text;
}

TEST(ScatterMeanTiling, ModeOneDividesLines) {
  const auto lines = [](const char* params) {
    return fields_of(params, "ScatterMean",
                     {"tilingKey", "usedCoreNum", "bigCoreNum", "bacthSmallCore", "ubIndicesNum", "ubTailNum"});
  };
  EXPECT_EQ(lines("shape=1136731x16"), "1 48 43 23681 23682 16");
  EXPECT_EQ(
      fields_of("shape=1136731x16", "ScatterMean",
                {"taskNum", "taskEachLine", "taskLastLine", "taskNumLast", "taskEachLineLast", "taskLastLineLast"}),
      "2 16000 7682 2 16000 7681");
  EXPECT_EQ(lines("shape=200x4000"), "1 40 40 4 5 4000");
  EXPECT_EQ(lines("shape=200x4000,index_shape=200x1,dim=-2"), "1 40 40 4 5 4000");
  EXPECT_EQ(fields_of("shape=200x4000", "ScatterMeanDiv",
                      {"usedCoreNum", "bigCoreNum", "coreBigLine", "ubCountNum", "ubTailNum"}),
            "25 25 4 4 4000");
  EXPECT_EQ(lines("shape=9x16"), "1 3 0 3 4 16");
  EXPECT_EQ(fields_of("shape=8x16", "ScatterMean", {"usedCoreNum", "taskEachLine"}), "1 8");
}

TEST(ScatterMeanTiling, ModeTwoDividesEachHeadsOutputs) {
  const std::initializer_list<const char*> names = {
      "tilingKey",        "head",        "coreEachHead",  "usedCoreNum", "outLineEachBacth",
      "taskEachLineLast", "indicesLoop", "indicesLastNum"};
  EXPECT_EQ(fields_of("shape=5000", "ScatterMean", names), "2 1 34 34 3 1 2 904");
  EXPECT_EQ(fields_of("shape=3x5x8,dim=2", "ScatterMean", names), "2 15 3 45 34 32 1 0");
  EXPECT_EQ(plan_of(default_machine(), scatter("shape=5000,dim_size=2000000")).tiling.integer("taskEachLine"), 21472);
}

TEST(ScatterMeanTiling, ModeThreeDividesHeads) {
  EXPECT_EQ(fields_of("shape=1024x99,dim=1", "ScatterMean",
                      {"tilingKey", "bigCoreNum", "bacthBigCore", "bacthSmallCore", "headNumEachTask", "taskNum",
                       "ubIndicesNum"}),
            "3 16 22 21 22 1 2178");
  EXPECT_EQ(fields_of("shape=9600x99,dim=1", "ScatterMean", {"headNumEachTask", "taskNumLast", "headNumSmallLast"}),
            "118 2 82");
  EXPECT_EQ(fields_of("shape=48x30000,dim=1", "ScatterMean", {"tilingKey"}), "2");
  EXPECT_EQ(fields_of("shape=49x30000,dim=1", "ScatterMean", {"tilingKey", "headNumEachTask"}), "3 0");
}

Bytes stored_by(const LaunchResult& launch) { return launch.statistics.total().paths[index_of(Path::UbToGm)].bytes; }

TEST(ScatterMeanTiming, EveryLineIsAddedAndOnlyThoseHitAreDivided) {
  const RunRequest request = scatter("shape=200x4000,dim_size=100");
  const RunResult spread = run(default_machine(), request);
  const RunResult one_line = run(default_machine(), with(request, "index", Values(200, 7)));
  ASSERT_EQ(spread.launches.size(), 2);
  EXPECT_EQ(stored_by(spread.launches[0]), 3200000 + 800);
  EXPECT_EQ(stored_by(one_line.launches[1]), 16000);
  EXPECT_LT(one_line.launches[1].statistics.cycles, spread.launches[1].statistics.cycles);
}

TEST(ScatterMeanTiming, SkewedIndicesOverloadTheCoreThatOwnsThem) {
  const auto cycles = [](const char* distribution) {
    return run(default_machine(), scatter(fmt::format("shape=5000,dim_size=96,distribution={}", distribution)))
        .statistics.cycles;
  };
  EXPECT_GT(cycles("skewed"), 1.5 * cycles("uniform"));
}

TEST(ScatterMean, MatchesTheReferenceOnRaggedShapesAndRandomTilings) {
  std::mt19937 random(1);
  for (int i = 0; i < 48; ++i) {
    const Shape shape = ragged_shape(random, 1 + i % 3, 1500);
    const Shape index_shape(shape.begin(), shape.begin() + random_between(random, 1, std::ssize(shape)));
    const std::int64_t dim = random_between(random, 0, std::ssize(index_shape) - 1);
    const std::int64_t length = random_between(random, 1, 20);
    RunRequest request = scatter(fmt::format("shape={},index_shape={},dim={},dim_size={},distribution={}",
                                             shape_text(shape), shape_text(index_shape), dim, length,
                                             std::array{"uniform", "skewed", "sorted"}[i / 3 % 3]));
    if (i % 4 == 0) request = with(request, "out", Values(element_count(shape) / shape[dim] * length, 0.5));
    ASSERT_TRUE(passes_check_with_random_tilings(request, 2, random));
  }
}

TEST(ScatterMean, MatchesTheReferenceWithSmallBuffersAndCanRepeatItsTiling) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"shape=3x50x2x37,index_shape=3x50x2,dim=1",
       "taskEachLine=3,ubIndicesNum=5,ubTailNum=10,ubCountNum=2,divUbTailNum=9,divBlocks=3"},
      {"shape=300x5", "blocks=70,divBlocks=60"},
      {"shape=3x301,dim=1", "outLineEachBacth=20,taskEachLine=7,ubIndicesNum=33"},
      {"shape=3x301,dim=1", "blocks=2"},
      {"shape=101x13,dim=1", "blocks=7,headNumEachTask=4"},
      {"shape=101x33,dim=1", "headNumEachTask=0,taskEachLine=4,ubIndicesNum=10"}};
  for (const auto& [params, tiling] : cases) {
    RunRequest request = scatter(params, tiling);
    EXPECT_TRUE(passes_check(request));
    const Settings resolved = plan_of(default_machine(), request).tiling;
    request.tiling = resolved.assignments();
    EXPECT_EQ(plan_of(default_machine(), request).tiling, resolved);
  }
}

TEST(ScatterMean, WarmingL2AddsNothingTwice) {
  for (const char* params : {"shape=40x8", "shape=40x8,index_shape=40x8"}) {
    RunRequest request = scatter(params);
    request.l2 = L2State::Warm;
    EXPECT_TRUE(passes_check(request));
  }
}

TEST(ScatterMeanErrors, NameTheCause) {
  const auto planning = [](const RunRequest& request) { return [request] { plan_of(default_machine(), request); }; };
  const auto refused = [](const char* message) { return ThrowsMessage<InputError>(HasSubstr(message)); };
  const RunRequest small = scatter("shape=2x3,dim=1,dim_size=4");
  EXPECT_THAT(planning(with(small, "index", {0, 1, 2, 3, 4, 0})),
              refused("index[1, 1] is 4, but y has positions 0 to 3"));
  EXPECT_THAT(planning(with(small, "index", {0, 1, -1, 3, 0, 0})), refused("index[0, 2] is -1"));
  EXPECT_THAT(planning(with(small, "index", {0, 1})), refused("has 8 B"));
  EXPECT_THAT(planning(with(small, "out", {0, 1, 2})), refused("'out' has 12 B"));
  EXPECT_THAT(planning(with(small, "y", Values(8))), refused("as 'out'"));
  EXPECT_THAT(planning(scatter("shape=4x2,index_shape=3")),
              refused("index_shape 3 is not the leading axes of shape 4x2"));
  EXPECT_THAT(planning(scatter("shape=4,index_shape=4x1")), refused("not the leading axes"));
  EXPECT_THAT(planning(scatter("shape=4x2,index_shape=4,dim=1")), refused("axes -1 to 0"));
  EXPECT_THAT(planning(scatter("shape=0x2")), refused("shape"));
  EXPECT_THAT(planning(scatter("shape=1000000000x2")), refused("1000000000 lines"));

  const auto unfit = [](const char* message) { return ThrowsMessage<TilingError>(HasSubstr(message)); };
  EXPECT_THAT(planning(scatter("shape=9x100000", "ubTailNum=50000")), unfit("of UB"));
  EXPECT_THAT(planning(scatter("", "taskEachLine=9,ubIndicesNum=8")),
              unfit("taskEachLine=9 is more than ubIndicesNum=8"));
  EXPECT_THAT(planning(scatter("", "headNumEachTask=2")), unfit("not a choice in mode 1"));
  EXPECT_THAT(planning(scatter("shape=400", "outLineEachBacth=10,blocks=9")), unfit("takes 10 blocks"));
}

}  // namespace
}  // namespace npusim::testing
