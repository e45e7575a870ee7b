#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "base/error.h"
#include "kernels/matmul/schedule.h"
#include "sim/config/config.h"
#include "tests/support/kernel_check.h"

namespace npusim::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

RunRequest gemm(std::string_view params, std::string_view tiling = "", DType dtype = DType::Fp16) {
  return request_for("matmul", dtype, params, tiling);
}

Statistics statistics_of(const RunRequest& request, const Machine& machine = default_machine()) {
  const RunResult result = run(machine, request);
  EXPECT_FALSE(has_error(result.diagnostics));
  return result.statistics;
}

Bytes bytes_on(const Statistics& statistics, Path path) { return statistics.total().paths[index_of(path)].bytes; }

RunRequest random_problem(std::mt19937& random, DType dtype) {
  const auto extent = [&] { return ragged_shape(random, 1, 200).front(); };
  const auto one_in = [&](int odds) { return random() % odds == 0 ? 1 : 0; };
  const int dequant = dtype == DType::Int8 ? one_in(2) : 0;
  std::string params;
  for (const char* key : {"m", "n", "k"}) params += fmt::format("{}={},", key, extent());
  for (const char* key : {"trans_a", "trans_b", "bias"}) params += fmt::format("{}={},", key, one_in(2));
  params += fmt::format("batch={},", one_in(4) != 0 ? 3 : 1);
  params += fmt::format("hf32={},", dtype == DType::Fp32 ? one_in(3) : 0);
  params += fmt::format("dequant={},b_format={}", dequant, one_in(3) != 0 ? "nz" : "nd");
  if (dtype != DType::Int8 || dequant != 0)
    params += fmt::format(",out_dtype={}", std::array{"fp16", "bf16", "fp32"}[random() % 3]);
  return gemm(params, "", dtype);
}

// Every key, also those that the tiling space leaves alone. No size need divide another.
RunRequest with_any_tiling(RunRequest request, std::mt19937& random) {
  const std::int64_t grain = request.dtype == DType::Int8 ? 32 : 16;
  const auto pick = [&](const char* key, std::int64_t low, std::int64_t high, std::int64_t step = 1) {
    request.tiling.emplace_back(key, std::to_string(random_between(random, low, high) * step));
  };
  while (true) {
    request.tiling = {{"swizzle", std::array{"1x0", "2x1", "3x0", "5x1"}[random() % 4]}};
    for (const char* key : {"l1_m", "l1_n"}) pick(key, 1, 7, 16);
    for (const char* key : {"l1_k", "l1_kb", "l0_k"}) pick(key, 1, 5, grain);
    for (const char* key : {"preload", "shuffle_k", "unit_flag"}) pick(key, 0, 1);
    if (random() % 2 == 0) pick("task_m", 9, 200);
    if (random() % 2 == 0) pick("task_n", 9, 200);
    pick("l1_buffers", 1, 4);
    pick("split_k", 1, 3);
    pick("blocks", 1, random() % 4 == 0 ? 30 : 4);
    try {
      plan_of(default_machine(), request);
      return request;
    } catch (const TilingError&) {
      continue;
    }
  }
}

class MatmulOf : public ::testing::TestWithParam<DType> {};

TEST_P(MatmulOf, MatchesTheReferenceOnRaggedShapesAndAnyTiling) {
  std::mt19937 random(index_of(GetParam()));
  for (int i = 0; i < 25; ++i) {
    const RunRequest request = random_problem(random, GetParam());
    ASSERT_TRUE(passes_check_with_random_tilings(request, 1, random));
    for (int j = 0; j < 2; ++j) ASSERT_TRUE(passes_check(with_any_tiling(request, random)));
  }
}

INSTANTIATE_TEST_SUITE_P(Types, MatmulOf, ::testing::Values(DType::Fp16, DType::Bf16, DType::Fp32, DType::Int8));

TEST(Matmul, ComputesASmallProductInEveryLayout) {
  const auto product = [](const char* params, const std::vector<double>& a, const std::vector<double>& b) {
    RunRequest request = gemm(fmt::format("m=2,n=2,k=3,{}", params));
    request.inputs = {{"a", tensor_bytes(DType::Fp16, a)}, {"b", tensor_bytes(DType::Fp16, b)}};
    return output_of(request, "c");
  };
  const auto expected = ElementsAre(58, 64, 139, 154);
  EXPECT_THAT(product("trans_a=0", {1, 2, 3, 4, 5, 6}, {7, 8, 9, 10, 11, 12}), expected);
  EXPECT_THAT(product("trans_a=1,trans_b=1", {1, 4, 2, 5, 3, 6}, {7, 9, 11, 8, 10, 12}), expected);
  std::vector<double> fractal(256);
  for (int i = 0; i < 6; ++i) fractal[i / 2 * 16 + i % 2] = 7 + i;
  EXPECT_THAT(product("b_format=nz", {1, 2, 3, 4, 5, 6}, fractal), expected);
}

TEST(Matmul, ScalesInt8SumsByRowAndColumn) {
  RunRequest request = gemm("m=2,n=2,k=1,dequant=1", "", DType::Int8);
  request.inputs = {{"a", tensor_bytes(DType::Int8, {-128, 3})},
                    {"b", tensor_bytes(DType::Int8, {127, 2})},
                    {"row_scale", tensor_bytes(DType::Fp32, {0.25, 2})},
                    {"col_scale", tensor_bytes(DType::Fp32, {1, 0.5})}};
  EXPECT_THAT(output_of(request, "c"), ElementsAre(-4064, -32, 762, 6));
}

TEST(Matmul, AnInfinityReachesOnlyItsOwnRow) {
  std::vector<double> a(17 * 19, 1);
  a[19] = std::numeric_limits<double>::infinity();
  for (const char* tiling : {"", "l1_k=16,split_k=2"}) {
    RunRequest request = gemm("m=17,n=5,k=19", tiling);
    request.inputs = {{"a", tensor_bytes(DType::Fp16, a)}};
    EXPECT_TRUE(passes_check(request));
    EXPECT_EQ(std::ranges::count_if(output_of(request, "c"), [](double value) { return !std::isfinite(value); }), 5);
  }
}

TEST(Matmul, TakesEmptyMatricesAndPitchesTooLongForTheirField) {
  for (const char* params : {"m=0,n=5,k=5", "m=5,n=0,k=5", "m=5,n=7,k=0", "batch=0,m=5,n=5,k=5",
                             "m=3,n=2,k=66000,trans_b=1", "m=2,n=66000,k=3"}) {
    EXPECT_TRUE(passes_check(gemm(params)));
  }
  EXPECT_TRUE(passes_check(gemm("m=2,n=17,k=66000,b_format=nz")));
}

std::string order_of(std::int64_t rows, std::int64_t columns, matmul::Swizzle swizzle) {
  std::string order;
  for (std::int64_t task = 0; task < rows * columns; ++task) {
    const matmul::GridPoint point = matmul::swizzled(task, rows, columns, swizzle);
    order += fmt::format("{}{} ", point.row, point.column);
  }
  return order;
}

TEST(MatmulSwizzle, CrossesABandFirstAndFollowsOddBandsBackwards) {
  EXPECT_EQ(order_of(4, 3, {3, false}), "00 10 20 01 11 21 02 12 22 32 31 30 ");
  EXPECT_EQ(order_of(2, 4, {3, true}), "00 01 02 10 11 12 13 03 ");
}

TEST(MatmulSwizzle, DecidesWhichCoresAreBusiest) {
  const auto busiest = [](const char* swizzle) {
    const Statistics statistics =
        statistics_of(gemm("m=160,n=6144,k=16", fmt::format("l1_m=128,l1_n=256,blocks=20,swizzle={}", swizzle)));
    std::map<double, std::vector<int>> by_rows;
    for (const CoreActivity& core : statistics.cores)
      by_rows[core.activity.cube_flops / (2 * 256 * 16)].push_back(core.core.index);
    return *by_rows.rbegin();
  };
  EXPECT_THAT(busiest("3x1"), ::testing::Pair(128 + 128 + 32, ElementsAre(1, 2, 5, 6)));
  EXPECT_THAT(busiest("4x1"), ::testing::Pair(128 + 128, ElementsAre(12, 13, 14, 15)));
}

constexpr const char* standard_tile = "l1_m=128,l1_n=256,l1_k=256,l0_k=64";

TEST(MatmulTraffic, ASmallProductIssuesTheExpectedInstructions) {
  const Statistics statistics = statistics_of(gemm("m=256,n=512,k=1024", standard_tile));
  EXPECT_EQ(statistics.total().work_instructions[index_of(Pipe::Fixpipe)], 4);
  EXPECT_EQ(statistics.total().work_instructions[index_of(Pipe::Mte2)], 32);
  EXPECT_EQ(statistics.total().work_instructions[index_of(Pipe::Cube)], 64);
  EXPECT_EQ(bytes_on(statistics, Path::GmToL1), 3 << 20);
  EXPECT_EQ(bytes_on(statistics, Path::L0cToGm), 256 << 10);
}

TEST(MatmulTraffic, FourThousandCubedLoads1536MiB) {
  const Statistics statistics = statistics_of(gemm("m=4096,n=4096,k=4096", standard_tile));
  EXPECT_EQ(bytes_on(statistics, Path::GmToL1), Bytes{1536} << 20);
  EXPECT_EQ(bytes_on(statistics, Path::L0cToGm), 32 << 20);
  // The busiest core has 22 tiles of 32768 steps.
  EXPECT_GT(statistics.cycles, 720896);
  EXPECT_LT(statistics.cycles, 720896 * 1.25);
}

TEST(MatmulSplitK, TheFirstSharesGetTheSpareSlices) {
  const Statistics statistics =
      statistics_of(gemm("m=256,n=512,k=4096", fmt::format("{},split_k=5,blocks=20", standard_tile)));
  std::vector<double> slices;
  for (std::size_t core = 0; core < 20; core += 4)
    slices.push_back(statistics.cores[core].activity.cube_flops / (2 * 128 * 256 * 256));
  EXPECT_THAT(slices, ElementsAre(4, 3, 3, 3, 3));
  EXPECT_EQ(bytes_on(statistics, Path::L0cToGm), 5 * 256 * 512 * 4);
  EXPECT_EQ(bytes_on(statistics, Path::UbToGm), 256 * 512 * 2);
}

TEST(MatmulSplitK, MoreBlocksThanCoresAddInASecondLaunch) {
  const auto launches = [](int blocks) {
    return plan_of(default_machine(), gemm("m=512,n=512,k=512", fmt::format("l1_k=64,split_k=4,blocks={}", blocks)))
        .launches.size();
  };
  EXPECT_EQ(launches(24), 1);
  EXPECT_EQ(launches(25), 2);
}

TEST(MatmulTiling, TheKeysLeftOutSuitAGivenSplit) {
  EXPECT_LE(plan_of(default_machine(), gemm("m=128,n=128,k=512", "split_k=4")).tiling.integer("l1_k"), 128);
}

TEST(MatmulTiming, EachOverlapSavesTime) {
  const auto cycles = [](const char* tiling) {
    return statistics_of(gemm("m=1024,n=1024,k=512", fmt::format("{},blocks=2,{}", standard_tile, tiling))).cycles;
  };
  const Cycles all = cycles("preload=1");
  EXPECT_LT(all, cycles("unit_flag=0"));
  EXPECT_LT(statistics_of(gemm("m=1024,n=1024,k=512", "l1_m=128,l1_n=256,l1_k=256,l0_k=16,blocks=2")).cycles,
            statistics_of(gemm("m=1024,n=1024,k=512", "l1_m=128,l1_n=256,l1_k=256,l0_k=16,blocks=2,preload=0")).cycles);
  EXPECT_LT(all * 1.3, cycles("l1_buffers=1"));
}

TEST(MatmulTiming, NoRunBeatsTheCubeOrL2OrHbm) {
  std::mt19937 random(1);
  const std::array machines = {default_machine(), load_machine("ascend910b4.yaml"),
                               load_machine(default_config, {"memory.l2.bandwidth_gb_per_s=2000"})};
  for (int i = 0; i < 36; ++i) {
    const Machine& machine = machines[i % machines.size()];
    const Shape shape = {random_between(random, 1, i % 2 == 0 ? 16 : 1500), random_between(random, 512, 2048),
                         random_between(random, 256, 2048)};
    RunRequest request = gemm(fmt::format("m={},n={},k={},trans_b={}", shape[0], shape[1], shape[2], i / 2 % 2));
    if (i % 4 == 0) request.tiling = random_tiling(request, random, machine);
    const Statistics statistics = statistics_of(request, machine);
    const double nanoseconds = statistics.cycles * 1e3 / machine.clock_mhz;
    const Bytes inputs = 2 * shape[2] * (shape[0] + shape[1]);
    SCOPED_TRACE(shape_text(shape));
    EXPECT_GE(statistics.cycles * machine.cube_cores * 16 * 16 * 16, element_count(shape));
    EXPECT_GE(nanoseconds * machine.l2_gb_per_s, bytes_on(statistics, Path::GmToL1));
    EXPECT_GE(statistics.total().hbm_read_bytes, inputs);
    EXPECT_GE(nanoseconds * machine.hbm_gb_per_s, statistics.total().hbm_read_bytes);
    EXPECT_GE(statistics.cycles, plan_of(machine, request).least_cycles);
  }
}

TEST(MatmulDefaults, KeepUpWithTheStandardTile) {
  for (const char* params :
       {"m=2048,n=2048,k=2048", "m=1024,n=576,k=6144,trans_b=1", "m=1,n=4096,k=4096,trans_b=1", "m=20,n=6144,k=4096",
        "m=128,n=256,k=8192", "m=1000,n=1000,k=1000", "batch=32,m=128,n=128,k=64"}) {
    EXPECT_LT(statistics_of(gemm(params)).cycles, statistics_of(gemm(params, standard_tile)).cycles * 1.05) << params;
  }
}

TEST(MatmulDefaults, SuitTheKeysThatAreGivenAndCanBeGivenBack) {
  RunRequest request = gemm("m=1000,n=1000,k=1000", "l1_n=512,l1_buffers=3");
  const Settings chosen = plan_of(default_machine(), request).tiling;
  EXPECT_EQ(chosen.integer("l1_n"), 512);
  EXPECT_LE(chosen.integer("l1_m"), 64);
  request.tiling = chosen.assignments();
  EXPECT_EQ(plan_of(default_machine(), request).tiling, chosen);
}

auto planning(RunRequest request) {
  return [request = std::move(request)] { plan_of(default_machine(), request); };
}

TEST(MatmulErrors, ATilingThatCannotRunNamesTheCause) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"l1_m=128,l1_n=256,l1_k=512", "786432 B of L1, which has 524288 B, so 262144 B too many"},
      {"l1_m=144,l1_n=256", "147456 B of L0C"},
      {"l1_m=256,l1_n=128,l0_k=80", "81920 B of L0A"},
      {"l1_m=128,l1_n=256,l0_k=80", "81920 B of L0B"},
      {"l1_k=64,l0_k=128", "l0_k=128 is more than l1_k=64"},
      {"swizzle=3x2", "swizzle=3x2 is not"},
      {"swizzle=3", "swizzle=3 is not"}};
  for (const auto& [tiling, message] : cases) {
    EXPECT_THAT(planning(gemm("", tiling)), ThrowsMessage<TilingError>(HasSubstr(message)));
  }
  EXPECT_THAT(planning(gemm("", "l1_k=48", DType::Int8)), ThrowsMessage<TilingError>(HasSubstr("multiple of 32")));
  EXPECT_THAT(planning(gemm("b_format=nz", "task_n=100")), ThrowsMessage<TilingError>(HasSubstr("strip")));
  EXPECT_THAT(planning(gemm("m=65536,n=65536,k=65536", "l1_m=16,l1_n=16")),
              ThrowsMessage<TilingError>(HasSubstr("Mmads")));
}

TEST(MatmulErrors, ParametersThatDoNotGoTogetherAreRefused) {
  const auto refused = [](const char* message) { return ThrowsMessage<InputError>(HasSubstr(message)); };
  EXPECT_THAT(planning(gemm("dequant=1")), refused("needs dtype int8, not fp16"));
  EXPECT_THAT(planning(gemm("hf32=1")), refused("needs dtype fp32"));
  EXPECT_THAT(planning(gemm("out_dtype=int32")), refused("needs dtype int8"));
  EXPECT_THAT(planning(gemm("out_dtype=fp16", "", DType::Int8)), refused("needs dequant=1"));
  EXPECT_THAT(planning(gemm("", "l1_m=100")), refused("multiple of 16"));
  EXPECT_THAT(planning(gemm("m=2000000000,n=2000000000,k=2000000000")), refused("elements"));
}

}  // namespace
}  // namespace npusim::testing
