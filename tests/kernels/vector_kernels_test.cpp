// Each vector kernel against its reference and the hazard checker, on ragged shapes and tilings.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "kernels/common/combine.h"
#include "kernels/common/vector_planning.h"
#include "kernels/elementwise/operations.h"
#include "kernels/reduce/problem.h"
#include "tests/support/kernel_check.h"

namespace npusim::testing {
namespace {

using enum DType;

const std::vector<DType> floating_types = {Fp16, Bf16, Fp32};

class VectorKernel : public ::testing::Test {
 protected:
  std::int64_t between(std::int64_t low, std::int64_t high) { return random_between(random_, low, high); }
  Shape any_shape(std::int64_t most_rank, std::int64_t most_elements) {
    return ragged_shape(random_, between(1, most_rank), most_elements);
  }

  // With the default tiling, one from the search space, and one whose `sizes` are any numbers at all.
  void check(std::string_view kernel, DType type, const std::string& params, const std::vector<std::string>& sizes,
             std::string tiling = "") {
    EXPECT_TRUE(passes_check_with_random_tilings(request_for(kernel, type, params), 1, random_));
    tiling += fmt::format("blocks={}", between(0, 7) == 0 ? between(49, 60) : between(1, 5));
    for (const std::string& key : sizes)
      tiling += fmt::format(",{}={}", key, ragged_shape(random_, 1, 600 / (sizes.size() * sizes.size()))[0]);
    const RunRequest request = request_for(kernel, type, params, tiling);
    try {
      plan_of(default_machine(), request);
    } catch (const TilingError&) {
      ++refused_;
      return;
    }
    ++accepted_;
    EXPECT_TRUE(passes_check(request));
  }

  void TearDown() override { EXPECT_LE(refused_, accepted_); }

  int refused_ = 0;
  int accepted_ = 0;

  // Infinities, NaN and zeros among ordinary values.
  std::string special_values(DType type, std::int64_t count, std::int64_t one_in) {
    const std::vector<double> specials = {HUGE_VAL, -HUGE_VAL, -HUGE_VAL, std::nan(""), 0.0, -0.0};
    std::vector<double> values(count);
    for (double& value : values) {
      value = between(1, one_in) == 1 ? specials[between(0, 5)] : static_cast<double>(between(-24, 24)) / 8;
    }
    return tensor_bytes(type, values);
  }

  std::string any_bits(DType type, std::int64_t count) {
    std::string bytes(bytes_of(type, count), 0);
    for (char& byte : bytes) byte = static_cast<char>(between(0, type == Bool ? 1 : 255));
    return bytes;
  }

  std::string buffers() { return fmt::format("buffers={},", between(1, 4)); }

  // GTEST_RANDOM_SEED with --gtest_shuffle tries other cases.
  std::mt19937 random_{GTEST_FLAG_GET(shuffle) ? ::testing::UnitTest::GetInstance()->random_seed() : 1U};
};

bool takes(const elementwise::Operation& operation, DType type) {
  using elementwise::Op;
  if (type == Bool) return operation.op >= Op::Where || operation.op == Op::Maximum || operation.op == Op::Minimum;
  return is_floating(type) || operation.precision == elementwise::Precision::AnyType;
}

TEST_F(VectorKernel, ElementwiseComputesEveryOperationOnEveryType) {
  for (const elementwise::Operation& operation : elementwise::operations()) {
    for (const DType type : all_dtypes(Fp16)) {
      if (!takes(operation, type)) continue;
      Shape shape = any_shape(2, 700);
      if (rotates(operation.op)) shape.back() *= 2;
      const std::string params = fmt::format("op={},shape={}", operation.name, shape_text(shape));
      check("elementwise", type, params, {"tile"}, buffers() + fmt::format("ub_skew={},", between(0, 1)));
    }
  }
}

TEST_F(VectorKernel, ElementwiseBroadcasts) {
  for (int round = 0; round < 6; ++round) {
    for (const DType type : all_dtypes(Fp16)) {
      Shape x = any_shape(4, bits_of(type) == 64 ? 500 : 6000);
      Shape y = x;
      for (std::size_t axis = 0; axis < x.size(); ++axis) {
        if (between(0, 2) > 0) (between(0, 2) > 0 ? y : x)[axis] = 1;
      }
      y.erase(y.begin(), y.begin() + between(0, std::ssize(y) - 1));
      const char* op = round == 0 ? "copy" : type == Bool ? "minimum" : round == 1 ? "div" : "sub";
      check("elementwise", type, fmt::format("op={},shape={},shape2={}", op, shape_text(x), shape_text(y)), {"tile"},
            buffers());
    }
  }
}

TEST_F(VectorKernel, ElementwiseCastsEveryPairOfTypesOverTheirWholeRange) {
  for (const DType from : all_dtypes(Fp16)) {
    for (const DType to : all_dtypes(Fp16)) {
      RunRequest request = request_for("elementwise", from, fmt::format("op=cast,shape=333,to={}", name_of(to)));
      request.inputs["x"] = any_bits(from, 333);
      EXPECT_TRUE(passes_check(request));
    }
  }
}

TEST_F(VectorKernel, ElementwiseTakesExtremeValues) {
  constexpr std::int64_t count = 600;
  for (const elementwise::Operation& operation : elementwise::operations()) {
    for (const DType type : all_dtypes(Fp16)) {
      if (!takes(operation, type) || operation.inputs == 0) continue;
      RunRequest request = request_for("elementwise", type, fmt::format("op={},shape={}", operation.name, count));
      for (const TensorSpec& input : plan_of(default_machine(), request).tensors) {
        if (input.role != TensorRole::Input) continue;
        request.inputs[input.name] =
            is_floating(input.dtype) ? special_values(type, count, 3) : any_bits(input.dtype, count);
      }
      EXPECT_TRUE(passes_check(request));
    }
  }
}

TEST_F(VectorKernel, ElementwiseIsRightFromTheSmallestNumbersToTheLargest) {
  for (const std::string op :
       {"tanh", "erf", "expm1", "softplus", "sin", "cos", "sigmoid", "silu", "gelu", "gelu_tanh"}) {
    std::vector<double> x;
    for (int step = -3000; step < (op == "sin" || op == "cos" ? 22 : 127) * 20; ++step)
      x.insert(x.end(), {std::exp2(step / 20.0), -std::exp2(step / 20.0)});
    for (const DType type : floating_types) {
      RunRequest request = request_for("elementwise", type, fmt::format("op={},shape={}", op, x.size()));
      request.inputs["x"] = tensor_bytes(type, x);
      EXPECT_TRUE(passes_check(request));
    }
  }
}

TEST_F(VectorKernel, ElementwiseMixesTypes) {
  for (const DType first : all_dtypes(Fp16)) {
    for (const DType second : all_dtypes(Fp16)) {
      const bool floats = is_floating(first) || is_floating(second);
      if (first == second || (!floats && (first == Uint64 || second == Uint64))) continue;
      const std::string params =
          fmt::format("op=mul,shape=9x16,shape2={},dtype2={},to={}", between(0, 1) == 0 ? "9x1" : "16", name_of(second),
                      floats ? name_of(floating_types[between(0, 2)]) : "int64");
      EXPECT_TRUE(passes_check(request_for("elementwise", first, params)));
    }
  }
}

TEST_F(VectorKernel, ThreeInputsBroadcast) {
  for (const DType type : all_dtypes(Fp16)) {
    check("elementwise", type, "op=where,shape=3x5x32,shape2=scalar,shape3=5x32", {"tile"}, buffers());
    check("elementwise", type, "op=where,shape=7,shape2=3x1x7,shape3=5x1", {"tile"}, buffers());
    if (!is_floating(type)) continue;
    check("elementwise", type, "op=rotary,shape=2x9x3x64,shape2=9x1x64,dtype2=fp32", {"tile"}, buffers());
    check("elementwise", type, "op=rotary_interleaved,shape=2x3x9x10,shape2=9x10", {"tile"}, buffers());
  }
}

TEST_F(VectorKernel, MoveDoesEveryOperationOnRaggedShapes) {
  for (int round = 0; round < 24; ++round) {
    const Shape shape = ragged_shape(random_, 2 + round % 3, 400);
    const auto each_axis = [&](const auto& pick) {
      Shape values;
      for (const std::int64_t length : shape) values.push_back(pick(length));
      return list_text(values);
    };
    const auto few = [&](std::int64_t) { return between(0, 3); };
    const std::int64_t axis = between(0, std::ssize(shape) - 2);
    const std::int64_t cut = between(0, shape[axis]);
    for (const std::string& params :
         {fmt::format("slice,starts={},steps={}",
                      each_axis([&](std::int64_t length) { return between(0, length - 1); }),
                      each_axis([&](std::int64_t) { return std::array{1, 1, -1, 3}[between(0, 3)]; })),
          fmt::format("split,axis={},sizes={}+{}", axis, cut, shape[axis] - cut),
          fmt::format("concat,axis=-1,sizes=1+0+{}", shape.back() - 1),
          fmt::format("pad,before={},after={},mode={}", each_axis(few), each_axis(few),
                      std::array{"constant", "edge", "reflect", "wrap", "constant"}[round % 5]),
          "tile,repeats=" + each_axis([&](std::int64_t) { return between(1, 2); }),
          fmt::format("trilu,diagonal={},upper={}", between(-3, 3), between(0, 1)),
          fmt::format("gather,axis={},count={},index_dtype=int64", axis + between(0, 1), between(0, 9)),
          fmt::format("gather,axis={},count=5,depth=2", axis),
          fmt::format("scatter,axis={},count={},depth={}", axis, cut, between(1, 2))}) {
      check("move", std::array{Uint8, Fp16, Fp32, Int64}[round % 4],
            fmt::format("shape={},op={}", shape_text(shape), params), {},
            buffers() + fmt::format("tile={},", 32 * between(1, 9)));
    }
  }
}

TEST_F(VectorKernel, LoadStaysWithinItsTensorAndItsBuffer) {
  for (int round = 0; round < 24; ++round) {
    const std::string params = fmt::format("shape={},dst={},passes={},shared={}", shape_text(any_shape(3, 9000)),
                                           round % 2 == 0 ? "ub" : "l1", between(1, 2), between(0, 1));
    check("load", std::array{Int8, Fp16, Fp32}[round % 3], params, {"tile_m", "tile_n"},
          fmt::format("col_splits={},", between(1, 3)));
  }
}

TEST_F(VectorKernel, ReduceComputesEveryOperationOnEveryType) {
  for (const std::string_view op : reduce::op_names) {
    for (const DType type : all_dtypes(Fp16)) {
      for (int round = 0; round < (is_floating(type) ? 4 : 2) && (op != "mean" || type != Bool); ++round) {
        const Shape shape = any_shape(round < 3 ? round + 2 : 8, is_floating(type) ? 20000 : 1500);
        std::vector<std::int64_t> axes(shape.size());
        std::iota(axes.begin(), axes.end(), 0);
        std::shuffle(axes.begin(), axes.end(), random_);
        axes.resize(between(1, std::ssize(shape)));
        check("reduce", type, fmt::format("op={},shape={},axes={}", op, shape_text(shape), list_text(axes)),
              {"tile_a", "tile_r"}, fmt::format("group_r={},", between(1, 5)));
      }
    }
  }
}

TEST_F(VectorKernel, ReduceTakesEveryPattern) {
  for (const char* axes : {"0", "7", "3", "1+7", "1+4", "1+3+7", "1+3+5", "1+3+5+7", "0+2+4+6"}) {
    for (const DType type : {Fp16, Int32}) {
      check("reduce", type, fmt::format("shape=2x3x2x4x3x2x3x5,axes={}", axes), {"tile_a", "tile_r"});
    }
  }
}

TEST_F(VectorKernel, ReduceTakesExtremeValues) {
  for (const std::string_view op : reduce::op_names) {
    for (const DType type : all_dtypes(Fp16)) {
      if (op == "mean" && (type == Bool || bits_of(type) == 64)) continue;
      for (const int axis : {0, 1}) {
        RunRequest request =
            request_for("reduce", type, fmt::format("op={},shape=21x19,axes={}", op, axis), "tile_r=8,group_r=2");
        request.inputs["x"] = is_floating(type) ? special_values(type, 21 * 19, 20) : any_bits(type, 21 * 19);
        EXPECT_TRUE(passes_check(request));
      }
    }
  }
}

TEST_F(VectorKernel, SoftmaxAlongAnyAxis) {
  for (int round = 0; round < 45; ++round) {
    const Shape shape = any_shape(4, 20000);
    const std::string params =
        fmt::format("shape={},axis={},log={}", shape_text(shape), between(-1, std::ssize(shape) - 1), round % 2);
    check("softmax", floating_types[round % 3], params, {"tile_a", "tile_r"}, buffers());
  }
}

TEST_F(VectorKernel, Norms) {
  for (int round = 0; round < 48; ++round) {
    const std::string params =
        fmt::format("shape={},residual={},beta={}", shape_text(any_shape(3, 20000)), round / 2 % 2, round / 4 % 2);
    check(round % 2 == 0 ? "rmsnorm" : "layernorm", floating_types[round % 3], params, {"tile_a", "tile_r"}, buffers());
  }
}

// On Ascend 950 these run in registers, two at a time.
TEST_F(VectorKernel, NormsOfLinesThatEndInEitherRegister) {
  for (int round = 0; round < 12; ++round) {
    const std::string params = fmt::format("shape={}x{},residual={}", between(1, 9), between(64, 700), round / 2 % 2);
    check(round % 2 == 0 ? "rmsnorm" : "layernorm", floating_types[round % 3], params, {"tile_a", "tile_r"}, buffers());
  }
}

TEST_F(VectorKernel, LinesLongerThanUbAreReadTwice) {
  for (const DType type : {Bf16, Fp32}) {
    for (const auto& [kernel, params] :
         {std::pair{"softmax", "shape=2x50001"}, {"softmax", "shape=3001x33,axis=0"}, {"rmsnorm", "shape=2x50001"}}) {
      const RunRequest request = request_for(kernel, type, params);
      EXPECT_TRUE(passes_check(request));
      EXPECT_EQ(detail_of(plan_of(default_machine(), request).details, "lines", "reads_of_x"), "2");
    }
  }
}

TEST_F(VectorKernel, LinesTakeExtremeValues) {
  for (const DType type : floating_types) {
    for (const char* tiling : {"tile_r=1", "tile_r=7", "tile_r=99"}) {
      for (const auto& [kernel, params] : {std::pair{"softmax", "shape=37x21"},
                                           {"softmax", "shape=37x21,axis=0"},
                                           {"rmsnorm", "shape=37x21"},
                                           {"layernorm", "shape=37x21"}}) {
        RunRequest request = request_for(kernel, type, params, tiling);
        request.inputs["x"] = special_values(type, 37 * 21, 25);
        EXPECT_TRUE(passes_check(request));
      }
    }
  }
}

TEST_F(VectorKernel, SoftmaxOfALineThatBeginsWithMaskedTiles) {
  RunRequest request = request_for("softmax", Fp32, "shape=6", "tile_r=2");
  request.inputs["x"] = tensor_bytes(Fp32, {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL, -HUGE_VAL, 1e30, 1e30});
  EXPECT_EQ(output_of(request, "y"), (std::vector<double>{0, 0, 0, 0, 0.5, 0.5}));
}

TEST_F(VectorKernel, TransposeTakesAnyPermutation) {
  for (int round = 0; round < 24; ++round) {
    for (const DType type : {Uint8, Fp16, Fp32, Int64}) {
      const Shape shape = ragged_shape(random_, round < 20 ? 2 + round % 4 : 8, 12000);
      std::vector<std::int64_t> perm(shape.size());
      std::iota(perm.begin(), perm.end(), 0);
      std::shuffle(perm.begin(), perm.end(), random_);
      const std::string params = fmt::format("shape={},perm={}", shape_text(shape), list_text(perm));
      const TilingSpace space =
          find_kernel("transpose")->tiling_space(problem_of(default_machine(), request_for("transpose", type, params)));
      const std::string direct = std::ranges::find(space, "method", &TilingAxis::key)->values.front();
      check("transpose", type, params, {"tile_in", "tile_out"},
            buffers() + fmt::format("method={},", round % 3 == 0 ? "gather" : direct));
    }
  }
}

TEST(VectorDefaults, LargeAlignedShapesReachFourFifthsOfHbmsRate) {
  const Machine& machine = default_machine();
  for (const auto& [kernel, params] : {std::pair{"elementwise", "shape=4096x4096"},
                                       {"reduce", "shape=4096x4096,axes=0"},
                                       {"reduce", "shape=4096x4096,axes=1"},
                                       {"softmax", "shape=4096x4096"},
                                       {"rmsnorm", "shape=4096x4096"}}) {
    const Statistics statistics = run(machine, request_for(kernel, DType::Fp32, params)).statistics;
    EXPECT_GT(statistics.total().hbm_read_bytes, 0.8 * machine.hbm_bytes_per_cycle() * statistics.cycles) << kernel;
  }
}

TEST_F(VectorKernel, AllTakeScalarsAndEmptyTensors) {
  for (const char* shape : {"scalar", "1", "0", "0x5", "5x0", "3x0x5"}) {
    for (const char* kernel : {"elementwise", "load", "softmax", "rmsnorm", "layernorm", "transpose", "move"}) {
      check(kernel, Fp16, fmt::format("shape={}", shape), {});
    }
    for (const std::string_view op : reduce::op_names) {
      for (const DType type : {Fp32, Int8}) check("reduce", type, fmt::format("op={},shape={},axes=-1", op, shape), {});
    }
  }
}

// The scalar paths and the references share this function, so it is held to literals.
TEST(IntegerArithmetic, DivisionTruncatesAndNeverTrapsAndOrderFollowsTheSign) {
  const auto result = [](Combine op, DType type, std::int64_t a, std::int64_t b) {
    return static_cast<std::int64_t>(combine_integers(op, type, a, b));
  };
  EXPECT_EQ(result(Combine::Div, Int64, -7, 2), -3);
  EXPECT_EQ(result(Combine::Div, Int64, 5, 0), 0);
  EXPECT_EQ(result(Combine::Div, Int64, INT64_MIN, -1), INT64_MIN);
  EXPECT_EQ(result(Combine::Div, Uint64, -1, 2), INT64_MAX);
  EXPECT_EQ(result(Combine::Max, Uint64, -1, 1), -1);
  EXPECT_EQ(result(Combine::Max, Int64, -1, 1), 1);
}

TEST(VectorParameters, AValueBeyondItsTypeOrARepeatedAxisIsRefused) {
  for (const RunRequest& request :
       {request_for("elementwise", Uint8, "op=fill,value=300"), request_for("elementwise", Int32, "op=fill,value=2.7"),
        request_for("elementwise", Fp16, "op=fill,value=1e6"), request_for("rmsnorm", Fp32, "epsilon=1e39"),
        request_for("reduce", Fp32, "shape=4x5,axes=1+-1")}) {
    EXPECT_THROW(plan_of(default_machine(), request), InputError);
  }
}

}  // namespace
}  // namespace npusim::testing
