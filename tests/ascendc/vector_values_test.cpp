// What vector calls compute: at the edges of their types, and on ragged shapes against plain loops.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/ascendc/rig.h"

namespace npusim::testing::rig {
namespace {

using enum RoundMode;
using Halves = LocalTensor<half>;

constexpr float inf = HUGE_VALF;
constexpr float nan = NAN;
constexpr float top = 65504;

// z starts as `held`.
struct Edge {
  void (*call)(const Halves& z, const Halves& x, const Halves& y);
  float x;
  float y;
  float held;
  float result;
  float saturated;
};

#define CALL(...) \
  [](const Halves& z, [[maybe_unused]] const Halves& x, [[maybe_unused]] const Halves& y) { __VA_ARGS__; }

const Edge edges[] = {
    {CALL(Add(z, x, y, 1)), top, top, 0, inf, top},
    {CALL(Add(z, x, y, 1)), inf, -inf, 0, nan, 0},
    {CALL(Sub(z, x, y, 1)), -0.0F, 0, 0, -0.0F, -0.0F},
    {CALL(Mul(z, x, y, 1)), 0, inf, 0, nan, 0},
    {CALL(Div(z, x, y, 1)), top, -0.0F, 0, -inf, -top},
    {CALL(Max(z, x, y, 1)), 0, -0.0F, 0, 0, 0},
    {CALL(Max(z, x, y, 1)), -0.0F, 0, 0, 0, 0},
    {CALL(Max(z, x, y, 1)), inf, nan, 0, nan, 0},
    {CALL(Min(z, x, y, 1)), -0.0F, 0, 0, -0.0F, -0.0F},
    {CALL(Min(z, x, y, 1)), 0, -0.0F, 0, -0.0F, -0.0F},
    {CALL(Mins(z, x, 1, 1)), nan, 0, 0, nan, 0},
    {CALL(Relu(z, x, 1)), -0.0F, 0, 0, 0, 0},
    {CALL(Relu(z, x, 1)), nan, 0, 0, nan, 0},
    {CALL(LeakyRelu(z, x, -2, 1)), -0.0F, 0, 0, 0, 0},
    {CALL(LeakyRelu(z, x, half(inf), 1)), -0.0F, 0, 0, nan, 0},
    {CALL(LeakyRelu(z, x, half(nan), 1)), top, 0, 0, top, top},
    {CALL(Abs(z, x, 1)), -inf, 0, 0, inf, top},
    {CALL(Exp(z, x, 1)), top, 0, 0, inf, top},
    {CALL(Exp(z, x, 1)), -inf, 0, 1, 0, 0},
    {CALL(Ln(z, x, 1)), -0.0F, 0, 0, -inf, -top},
    {CALL(Sqrt(z, x, 1)), -0.0F, 0, 0, -0.0F, -0.0F},
    {CALL(Sqrt(z, x, 1)), -inf, 0, 0, nan, 0},
    {CALL(Axpy(z, x, half(top), 1)), top, 0, -top, inf, 0},
    {CALL(MulAddDst(z, x, y, 1)), top, top, -inf, nan, -top},
    {CALL(MulAddDst(z, x, y, 1)), 1025, 3, -3072, 4, 4},  // 3075 is rounded first
    {CALL(FusedMulAdd(z, x, y, 1)), 0, top, inf, nan, top},
    {CALL(MulAddRelu(z, x, y, 1)), top, top, -top, 0, 0},
    {CALL(AddRelu(z, x, y, 1)), -0.0F, -0.0F, 1, 0, 0},
    {CALL(SubRelu(z, x, y, 1)), top, -top, 0, inf, top},
    {CALL(Cast(z, put(ub(3), {1e9}), CAST_RINT, 1)), 0, 0, 0, inf, top},
    {CALL(AddReluCast(z, put(ub(3), {inf}), put(ub(4), {-inf}), 1)), 0, 0, 1, 0, 0},
    {CALL(SetDeqScale(half(1)); CastDequant(z, put(ub<int32_t>(3), {INT32_MIN}), 1)), 0, 0, 0, -inf, -top},
    {CALL(x.SetValue(1, y.GetValue(0)); WholeReduceSum(z, x, 2, 1, 1, 1, 8)), top, top, 0, inf, top},
    {CALL(x.SetValue(1, y.GetValue(0)); BlockReduceMax(z, x, 1, 2, 1, 1, 8)), 1, nan, 0, nan, 0},
};
#undef CALL

TEST(Edges, Fp16ResultsFollowTheTablesInBothModes) {
  on_vector([] {
    for (const Edge& edge : edges) {
      for (const bool saturates : {false, true}) {
        SetSaturationFlag<SaturationMode::FLOAT>(saturates);
        const Halves z = put(ub<half>(0), {half(edge.held)});
        edge.call(z, put(ub<half>(1), {half(edge.x)}), put(ub<half>(2), {half(edge.y)}));
        const double result = get(z, 1)[0];
        const double expected = saturates ? edge.saturated : edge.result;
        EXPECT_TRUE(std::isnan(expected) ? std::isnan(result)
                                         : result == expected && std::signbit(result) == std::signbit(expected))
            << "row " << &edge - edges << " gives " << result << ", not " << expected;
      }
    }
  });
}

TEST(Edges, ANanFailsEveryComparison) {
  on_vector([] {
    using enum CMPMODE;
    put(ub(1), {nan, 1, nan, 1, 2, -0.0F, inf, 1});
    put(ub(2), {1, nan, nan, 2, 1, 0, inf, 1});
    for (const auto& [mode, bits] : {std::pair(LT, 0x08), {GT, 0x10}, {EQ, 0xE0}, {LE, 0xE8}, {GE, 0xF0}, {NE, 0x18}}) {
      Compare(ub<uint8_t>(0), ub(1), ub(2), mode, 64);
      EXPECT_THAT(get(ub<uint8_t>(0), 1), ElementsAre(bits));
    }
    CompareScalar(ub<uint8_t>(0), ub(1), nan, NE, 64);
    EXPECT_THAT(get(ub<uint8_t>(0), 1), ElementsAre(0));
  });
}

TEST(Edges, IntegersWrapUnlessToldToSaturate) {
  on_vector([] {
    const auto z = ub<int16_t>(0);
    const auto x = put(ub<int16_t>(1), {32767, -32768});
    Add(z, x, x, 2);
    EXPECT_THAT(get(z, 2), ElementsAre(-2, 0));
    SetSaturationFlag<SaturationMode::INT>(true);
    Add(z, x, x, 2);
    EXPECT_THAT(get(z, 2), ElementsAre(32767, -32768));
    AddReluCast(ub<int8_t>(0), x, x, 2);
    EXPECT_THAT(get(ub<int8_t>(0), 2), ElementsAre(127, 0));
    MulCast(ub<uint8_t>(0), put(ub<half>(1), {half(2.5), half(300), half(nan), half(-1)}),
            put(ub<half>(2), {half(1), half(1), half(1), half(1)}), 4);
    EXPECT_THAT(get(ub<uint8_t>(0), 4), ElementsAre(2, 255, 0, 0));
    Cast(z, put(ub<int32_t>(1), {65537}), CAST_NONE, 1);
    EXPECT_THAT(get(z, 1), ElementsAre(32767));
    SetSaturationFlag<SaturationMode::CAST>(false);
    Cast(z, ub<int32_t>(1), CAST_NONE, 1);
    EXPECT_THAT(get(z, 1), ElementsAre(1));
  });
}

TEST(Edges, ShiftsKeepTheSignAndRoundOnlySignedTypes) {
  on_vector([] {
    const auto z = ub<int16_t>(0);
    ShiftLeft(z, put(ub<int16_t>(1), {int16_t(0xAAAA), 0x4001}), 1, 2);
    EXPECT_THAT(get(z, 2), ElementsAre(int16_t(0xD554), 2));
    ShiftLeft(ub<uint16_t>(0), ub<uint16_t>(1), 1, 2);
    EXPECT_THAT(get(ub<uint16_t>(0), 2), ElementsAre(0x5554, 0x8002));
    ShiftRight(z, put(ub<int16_t>(1), {17}), 5, 1, 1, {}, true);
    EXPECT_THAT(get(z, 1), ElementsAre(1));
    ShiftRight(ub<uint16_t>(0), ub<uint16_t>(1), 5, 1, 1, {}, true);
    EXPECT_THAT(get(z, 1), ElementsAre(0));
    And(put(ub<int32_t>(0), {9, 9}), put(ub<int32_t>(1), {-1, -1}), put(ub<int32_t>(2), {0x50005, 5}), 2);
    EXPECT_THAT(get(ub<int32_t>(0), 2), ElementsAre(0x50005, 9));
  });
}

TEST(Edges, CastRoundsAsEachModeSays) {
  on_vector([] {
    put(ub(1), {0.5F + 0x1p-12F, -1.5F, 2.5F, nan});
    const std::tuple<RoundMode, double, double, double> modes[] = {{CAST_RINT, 0, -2, 2},
                                                                   {CAST_FLOOR, 0, -2, 2},
                                                                   {CAST_CEIL, 0x1p-11, -1, 3},
                                                                   {CAST_ROUND, 0x1p-11, -2, 3},
                                                                   {CAST_TRUNC, 0, -1, 2}};
    for (const auto& [mode, raised, negative, positive] : modes) {
      Cast(ub<half>(0), ub(1), mode, 1);
      EXPECT_THAT(get(ub<half>(0), 1), ElementsAre(0.5 + raised));
      Cast(ub<int32_t>(0), ub(1), mode, 4);
      EXPECT_THAT(get(ub<int32_t>(0)[1], 3), ElementsAre(negative, positive, 0));
    }
    Cast(ub(0), put(ub(1), {-0.0F}), CAST_RINT, 1);
    EXPECT_FALSE(std::signbit(get(ub(0), 1)[0]));
  });
}

// How many of 256 floats an instruction fills that takes its mask from the register.
double lanes_of_register() {
  put(ub(9), std::vector<float>(256));
  Duplicate<float, false>(ub(9), 1, MASK_PLACEHOLDER, 2, 1, 8);
  const std::vector<double> values = get(ub(9), 256);
  return std::accumulate(values.begin(), values.end(), 0.0);
}

TEST(Masks, EachCallLeavesTheRegisterAsDocumented) {
  uint64_t kept = 0;
  const std::pair<Code, int> calls[] = {
      {[] {}, 6},
      {[] { Abs(ub(0), ub(1), 5, 1, {}); }, 10},
      {[] { Abs(ub(0), ub(1), 200, 1, {}); }, 128},
      {[] { Abs(ub(0), ub(1), 5); }, 128},
      {[] {
         SetMaskCount();
         Abs(ub(0), ub(1), 70, 1, {});
       },
       70},
      {[] {
         SetMaskCount();
         Abs(ub(0), ub(1), 70);
       },
       128},
      {[] { Compare(ub<uint8_t>(0), ub(1), ub(2), CMPMODE::LT, 64); }, 6},
      {[] { Select(ub(0), ub<uint8_t>(1), ub(2), 0, SELMODE::VSEL_TENSOR_SCALAR_MODE, 5, 1, {}); }, 10},
      {[] { Brcb(ub(0), ub(1), 1, {}); }, 128},
      {[] { Sort32(ub(0), ub(1), ub<uint32_t>(2), 1); }, 6},
      {[&] {
         SetMaskCount();
         GatherMask(ub(0), ub(1), 7, true, 8, {1, 1, 8, 0}, kept);
       },
       2},
  };
  for (const auto& [call, lanes] : calls) {
    on_vector([&] {
      SetVectorMask<float>(3);
      call();
      EXPECT_EQ(lanes_of_register(), lanes) << "row " << &call - &calls[0].first;
    });
  }
}

TEST(ComparisonMask, SteersSelectInAllThreeModes) {
  on_vector([] {
    const auto x = put(ub(1), tabulate<float>(128, [](int i) { return i % 3; }));
    const auto y = put(ub(2), std::vector<float>(128, 1));
    Compare(x, y, CMPMODE::GT, 64, {});
    GetCmpMask(ub<uint8_t>(3));
    EXPECT_THAT(get(ub<uint8_t>(3), 2), ElementsAre(0b00100100, 0b01001001));
    Select<float, SELMODE::VSEL_CMPMASK_SPR>(ub(0), x, y, 2, {});
    EXPECT_EQ(get(ub(0), 128), tabulate(128, [](int i) { return i % 64 % 3 == 2 ? i % 3 : 1; }));

    Compare(ub<uint8_t>(3), x, y, CMPMODE::LT, 128);
    SetCmpMask(put(ub(4), {7}));
    Select(ub(0), ub<uint8_t>(3), x, 2, {});
    EXPECT_EQ(get(ub(0), 128), tabulate(128, [](int i) { return i % 3 == 0 ? 0 : 7; }));

    SetCmpMask(put(ub<uint32_t>(4), {static_cast<uint32_t>(ub(3).GetPhyAddr())}));
    Select<float, SELMODE::VSEL_TENSOR_TENSOR_MODE>(ub(0), x, y, 2, {});
    EXPECT_EQ(get(ub(0), 128), tabulate(128, [](int i) { return i % 3 != 0; }));
  });
}

template <class T>
void expect_a_stable_sort() {
  constexpr int count = 256;
  constexpr int per_pair = 8 / sizeof(T);
  const std::vector<T> scores = small_numbers<T>(count, 1);
  std::vector<uint32_t> order = tabulate<uint32_t>(count, [](int i) { return i; });
  Sort32(ub<T>(2), put(ub<T>(0), scores), put(ub<uint32_t>(1), order), count / 32);
  const auto lists = [](const LocalTensor<T>& first, int length) {
    return MrgSortSrcList<T>(first, first[length * per_pair], first[2 * length * per_pair],
                             first[3 * length * per_pair]);
  };
  const uint16_t short_lists[] = {32, 32, 32, 32};
  const uint16_t long_lists[] = {128, 128, 9, 9};
  MrgSort(ub<T>(3), lists(ub<T>(2), 32), {short_lists, false, 15, 2});
  MrgSort(ub<T>(4), lists(ub<T>(3), 128), {long_lists, false, 3, 1});
  std::ranges::stable_sort(order, [&](uint32_t a, uint32_t b) { return scores[a] > scores[b]; });
  const std::vector<double> words = get(ub<uint32_t>(4), 2 * count);
  const std::vector<double> values = get(ub<T>(4), per_pair * count);
  EXPECT_EQ(tabulate<uint32_t>(count, [&](int i) { return words[2 * i + 1]; }), order);
  EXPECT_EQ(tabulate(count, [&](int i) { return values[per_pair * i]; }),
            tabulate(count, [&](int i) { return scores[order[i]]; }));
}

TEST(Sorting, IsStableAndFalls) {
  on_vector(expect_a_stable_sort<float>);
  on_vector(expect_a_stable_sort<half>);
}

TEST(Sorting, AMergeMayStopWhenAListRunsOut) {
  const std::string findings = findings_on(CoreKind::Vector, [] {
    const uint16_t lengths[] = {3, 2, 1, 0};
    MrgSort(put(ub(0), std::vector<float>(12, -1)),
            {put(ub(1), {9, 0, 5, 0, 1, 0}), put(ub(2), {8, 0, 4, 0}), put(ub(3), {2, 0}), {}}, {lengths, true, 7, 1});
    uint16_t taken[4];
    GetMrgSortResult(taken[0], taken[1], taken[2], taken[3]);
    EXPECT_THAT(taken, ElementsAre(2, 2, 0, 0));
    EXPECT_THAT(get(ub(0), 9), ElementsAre(9, 0, 8, 0, 5, 0, 4, 0, -1));
  });
  EXPECT_THAT(findings, ::testing::MatchesRegex("warning unmodelled: a MrgSort that may stop early[^\n]*\n"));
}

TEST(Gatherb, MovesWholeBlocks) {
  on_vector([] {
    put(ub<uint32_t>(0), std::vector<uint32_t>(256));
    Gatherb(ub<uint32_t>(0), put(ub<uint32_t>(1), tabulate<uint32_t>(128, [](int i) { return i; })),
            put(ub<uint32_t>(2), tabulate<uint32_t>(16, [](int i) { return (15 - i) * 32; })), 2, {2, 16});
    EXPECT_EQ(get(ub<uint32_t>(0), 256),
              tabulate(256, [](int i) { return i % 16 < 8 ? (15 - i / 16) * 8 + i % 8 : 0; }));
  });
}

TEST(Reductions, FindTheFirstExtremeOfRaggedCounts) {
  for (const int count : {1, 64, 65, 2049, 4001}) {
    on_vector([=] {
      std::vector<float> values = small_numbers<float>(count, count);
      values[count * 3 / 4] = values[count - 1] = 9;
      put(ub(1), values);
      ReduceMax(put(ub(0), {0, 0, 5})[1], ub(1), ub(2), count);
      EXPECT_THAT(get(ub(0), 3), ElementsAre(0, 9, 5));
      ReduceMax(ub(0)[1], ub(1), ub(2), count, true);
      EXPECT_THAT(get(ub(0), 2), ElementsAre(0, 9));
      EXPECT_THAT(get(ub<uint32_t>(0)[2], 1), ElementsAre(count * 3 / 4));
      const int repeats = count / 8;
      ReduceSum(put(ub(0), {0}), ub(1), ub(2), 8, repeats, 1);
      EXPECT_THAT(get(ub(0), 1), ElementsAre(std::accumulate(values.begin(), values.begin() + 8 * repeats, 0.0)));
    });
  }
}

TEST(Reductions, FindAnExtremeInTheWholeRepeatsOrInTheTail) {
  for (const int at : {0, 127, 128, 149}) {
    on_vector([=] {
      put(ub(1), tabulate<float>(160, [=](int i) { return i == at ? -3 : i >= 150 ? -9 : i; }));
      ReduceMin(ub(0), ub(1), ub(2), 150);
      EXPECT_THAT(get(ub(0), 1), ElementsAre(-3));
    });
  }
}

TEST(Reductions, TheRegisterHoldsTheExtremeOfAllRepeats) {
  on_vector([] {
    WholeReduceMin(ub(0), put(ub(1), tabulate<float>(192, [](int i) { return std::abs(i - 77) - 3; })), 64, 3, 1, 1, 8);
    float value = 0;
    float index = 0;
    GetReduceMaxMinCount(value, index);
    EXPECT_EQ(value, -3);
    EXPECT_EQ(api::to_bits(index), 77U);
  });
}

TEST(Dequantisation, FillsHalfOfEachBlock) {
  on_vector([] {
    const auto x = put(ub<int16_t>(1), tabulate<int16_t>(20, [](int i) { return 30 * i - 300; }));
    const auto expected = [](bool upper, auto formula) {
      return tabulate(64, [&](int i) {
        const int lane = i / 32 * 16 + i % 16;
        return (i % 32 >= 16) == upper && lane < 20 ? formula(30 * lane - 300, lane % 16) : 1;
      });
    };
    SetDeqScale(0.5F, -3, true);
    CastDequant<int8_t, int16_t, false, false>(put(ub<int8_t>(0), std::vector<int8_t>(64, 1)), x, 20);
    EXPECT_EQ(get(ub<int8_t>(0), 64),
              expected(false, [](int value, int) { return std::clamp(value / 2 - 3, -128, 127); }));
    VdeqInfo info;
    for (int i = 0; i < 16; ++i) std::tie(info.vdeqScale[i], info.vdeqOffset[i]) = std::pair(-0.5F, i);
    SetDeqScale(ub<uint64_t>(2), info);
    CastDequant(put(ub<uint8_t>(0), std::vector<uint8_t>(64, 1)), x, 20);
    EXPECT_EQ(get(ub<uint8_t>(0), 64),
              expected(true, [](int value, int lane) { return std::max(lane - value / 2, 0); }));
  });
}

TEST(Dequantisation, AddDeqReluTakesMoreThanTheReservedUbHolds) {
  on_vector([] {
    constexpr int count = 2048 + 70;
    const std::vector<int32_t> x = small_numbers<int32_t>(count + 64, 1);
    const auto expected = [&](int i) { return std::max(x[i] + x[i + 8], 0) / 4.0; };
    SetDeqScale(half(0.25));
    AddDeqRelu(ub<half>(0), put(ub<int32_t>(1), x), ub<int32_t>(1)[8], count);
    EXPECT_EQ(get(ub<half>(0), count), tabulate(count, expected));
    AddDeqRelu(put(ub<half>(0), std::vector<half>(33 * 128, -1)), ub<int32_t>(1), ub<int32_t>(1)[8], 50, 33, {});
    EXPECT_EQ(get(ub<half>(0), 33 * 128),
              tabulate(33 * 128, [&](int i) { return i % 128 < 50 ? expected(i / 128 * 64 + i % 128) : -1; }));
  });
}

template <class T>
void expect_layouts_to_swap(int images, int channels, int pixels) {
  on_vector([=] {
    const int count = images * channels * pixels;
    const std::vector<T> planes = tabulate<T>(count, [](int i) { return i * 2654435761U >> 9; });
    const auto scratch = local<uint8_t>(TPosition::VECCALC, 32 * kibibyte, 400 * kibibyte);
    Transpose(ub<T>(1), put(ub<T>(0), planes), scratch,
              {images, channels, 1, pixels, TransposeType::TRANSPOSE_NCHW2NHWC});
    EXPECT_EQ(get(ub<T>(1), count), tabulate(count, [&](int i) {
                return planes[(i / (channels * pixels) * channels + i % channels) * pixels + i / channels % pixels];
              }));
    Transpose(put(ub<T>(0), std::vector<T>(count)), ub<T>(1), scratch,
              {images, channels, 1, pixels, TransposeType::TRANSPOSE_NHWC2NCHW});
    EXPECT_EQ(get(ub<T>(0), count), tabulate(count, [&](int i) { return planes[i]; }));
  });
}

TEST(Transpose, SwapsPlanesAndPixelsOfEachWidth) {
  expect_layouts_to_swap<uint8_t>(2, 5, 17 * 32);
  expect_layouts_to_swap<uint16_t>(2, 3, 35 * 16);
  expect_layouts_to_swap<uint16_t>(1, 1, 16);
  expect_layouts_to_swap<uint32_t>(3, 7, 19 * 8);
  expect_layouts_to_swap<uint32_t>(1, 256, 16);
}

TEST(BilinearInterpolation, SumsWeightedBlocks) {
  for (const bool per_block : {false, true}) {
    on_vector([=] {
      const std::vector<half> x = small_numbers<half>(768, 1);
      const std::vector<half> weights = small_numbers<half>(48, 2);
      const auto offsets = put(ub<uint32_t>(2), tabulate<uint32_t>(48, [](int i) { return (47 - i) * 32; }));
      BilinearInterpolation(ub<half>(0), put(ub<half>(1), x), offsets, put(ub<half>(3), weights), 128, 3, per_block, 1,
                            128, 2, ub<uint8_t>(4));
      EXPECT_EQ(get(ub<half>(0), 256), tabulate(256, [&](int i) {
                  double sum = 0;
                  for (int repeat = i / 128 * 3; repeat < i / 128 * 3 + 3; ++repeat) {
                    const int block = repeat * 8 + i % 128 / 16;
                    sum += static_cast<double>(x[(47 - block) * 16 + i % 16] * weights[per_block ? block : repeat]);
                  }
                  return sum;
                }));
    });
  }
}

TEST(Copies, SlicesAndNzMatricesReachTheirPlaces) {
  on_vector([] {
    const auto counting = tabulate<float>(2048, [](int i) { return i; });
    const SliceInfo dense[] = {{0, 15, 0, 1, 16}, {0, 3, 0, 1, 4}, {0, 0, 0, 1, 1}};
    const SliceInfo spread[] = {{1, 19, 3, 1, 21}, {0, 2, 1, 1, 3}, {1, 4, 2, 1, 5}};
    const auto place = [](int i) { return (1 + i / 32 * 3) * 63 + i / 16 % 2 * 42 + 1 + i / 8 % 2 * 11 + i % 8; };
    DataCopy(ub(0), put(gm(), counting), dense, spread, 3);
    EXPECT_EQ(get(ub(0), 64), tabulate(64, place));
    DataCopy(gm(16384), ub(0), spread, dense, 3);
    const std::vector<double> stored = get(gm(16384), 315);
    EXPECT_EQ(tabulate(64, [&](int i) { return stored[place(i)]; }), tabulate(64, place));
    EXPECT_EQ(std::ranges::count(stored, 0), 315 - 64);

    GlobalTensor<float> shaped = gm();
    LocalTensor<float> packed = ub(1);
    const uint32_t extents[][2] = {{21, 3}, {16, 2}};
    shaped.SetShapeInfo(ShapeInfo(2, extents[0]));
    packed.SetShapeInfo(ShapeInfo(2, extents[1]));
    const SliceInfo to[] = {{0, 15, 0, 1}, {0, 1, 0, 1}};
    const SliceInfo from[] = {{1, 19, 3, 1}, {0, 2, 1, 1}};
    DataCopy(packed, shaped, to, from, 2);
    EXPECT_EQ(get(packed, 32), tabulate(32, [&](int i) { return place(i) - 63; }));

    DataCopy(gm(), put(ub(0), counting), Nz2NdParamsFull{2, 3, 32, 1, 5, 64, 32});
    EXPECT_EQ(get(gm(), 192),
              tabulate(192, [](int i) { return i % 64 / 32 * 256 + i % 32 / 16 * 80 + i / 64 * 16 + i % 16; }));
  });
}

TEST(Scalars, CountBitsAsDocumented) {
  EXPECT_EQ(CountBitsCntSameAsSignBit(0x0100000000000020), 6);
  EXPECT_EQ(CountBitsCntSameAsSignBit(-2), 62);
  EXPECT_EQ(CountBitsCntSameAsSignBit(-1), -1);
}

}  // namespace
}  // namespace npusim::testing::rig
