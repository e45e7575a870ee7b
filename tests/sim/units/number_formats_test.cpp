#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <vector>

#include "sim/units/numbers/arithmetic.h"
#include "sim/units/numbers/elements.h"

namespace npusim::effects {
namespace {

using enum DType;
using isa::Rounding;

float value_of(DType type, int code) {
  const auto byte = static_cast<Byte>(code);
  float value = 0;
  read_floats(type, &byte, &value, 1);
  return value;
}

int code_of(DType type, float value) {
  Byte byte = 0;
  write_floats(type, &value, &byte, 1);
  return byte;
}

TEST(NumberFormats, CodesStandForTheDocumentedNumbers) {
  EXPECT_EQ(value_of(Fp8E4m3, 0x7E), 448);
  EXPECT_EQ(value_of(Fp8E4m3, 0x81), -0x1p-9);
  EXPECT_TRUE(std::isnan(value_of(Fp8E4m3, 0x7F)));
  EXPECT_EQ(value_of(Fp8E5m2, 0x7B), 57344);
  EXPECT_EQ(value_of(Fp8E5m2, 0xFC), -HUGE_VALF);
  EXPECT_EQ(value_of(Fp8E8m0, 0), 0x1p-127);
  EXPECT_EQ(value_of(Fp8E8m0, 254), 0x1p127);
  EXPECT_EQ(value_of(HiFloat8, 0b0'01'01'110), 14);
  EXPECT_EQ(value_of(HiFloat8, 0b0'0001'000), 1);
  EXPECT_EQ(value_of(HiFloat8, 0b0'001'1'100), 0.75);
  EXPECT_EQ(value_of(HiFloat8, 0b0'11'1111'0), 0x1p-15);
  EXPECT_EQ(value_of(HiFloat8, 1), 0x1p-22);
  EXPECT_EQ(value_of(HiFloat8, 0xEF), -HUGE_VALF);
  EXPECT_TRUE(std::isnan(value_of(HiFloat8, 0x80)));
  EXPECT_EQ(value_of(Fp4E2m1, 0xF), -6);
  EXPECT_EQ(value_of(Fp4E1m2, 0x1), 0.25);
  EXPECT_EQ(value_of(Fp4E1m2, 0x7), 1.75);
}

TEST(NumberFormats, EveryNumberRoundsToANeighbourAmongTheCodes) {
  for (const DType type : {Fp8E4m3, Fp8E5m2, Fp8E8m0, HiFloat8, Fp4E2m1, Fp4E1m2}) {
    SCOPED_TRACE(name_of(type));
    std::vector<double> held;
    for (int code = 0; code < 1 << bits_of(type); ++code) {
      const float value = value_of(type, code);
      if (!std::isnan(value)) {
        EXPECT_EQ(code_of(type, value), code);
      }
      if (std::isfinite(value) && !std::signbit(value)) held.push_back(value);
    }
    std::ranges::sort(held);
    for (std::size_t i = 1; i < held.size(); ++i) {
      const double middle = (held[i - 1] + held[i]) / 2;
      EXPECT_EQ(round_to_type(middle, type, Rounding::Floor), held[i - 1]);
      EXPECT_EQ(round_to_type(middle, type, Rounding::Ceil), held[i]);
      EXPECT_EQ(round_to_type(middle, type, Rounding::NearestAway), held[i]);
      EXPECT_EQ(round_to_type(middle * 0.999, type, Rounding::NearestEven), held[i - 1]);
    }
  }
}

TEST(NumberFormats, EachHasItsOwnEdges) {
  EXPECT_EQ(code_of(Fp8E4m3, 464), 0x7E);  // a tie
  EXPECT_EQ(code_of(Fp8E4m3, 465), 0x7F);
  EXPECT_EQ(code_of(Fp8E5m2, 1e6F), 0x7C);
  EXPECT_EQ(code_of(HiFloat8, 40960), 0x6F);
  EXPECT_EQ(code_of(HiFloat8, -1e-30F), 0);
  EXPECT_EQ(code_of(HiFloat8, NAN), 0x80);
  EXPECT_EQ(code_of(Fp4E2m1, -HUGE_VALF), 0xF);
  EXPECT_EQ(code_of(Fp4E2m1, NAN), 0);
  EXPECT_EQ(code_of(Fp8E8m0, -3.9F), 128);
  EXPECT_EQ(code_of(Fp8E8m0, HUGE_VALF), 254);
  EXPECT_EQ(code_of(Fp8E8m0, NAN), 255);
}

TEST(NumberFormats, IntegersStopAtTheEndsOfTheirOwnType) {
  EXPECT_EQ(range_of(Int4).lowest, -8);
  EXPECT_EQ(range_of(Int4).highest, 7);
  EXPECT_EQ(range_of(Int64).lowest, INT64_MIN);
  EXPECT_EQ(range_of(Uint64).lowest, 0);
  EXPECT_EQ(range_of(Uint64).highest, UINT64_MAX);
  const auto to_uint64 = [](double whole) { return static_cast<std::uint64_t>(to_integer(whole, range_of(Uint64))); };
  EXPECT_EQ(to_uint64(-1), 0);
  EXPECT_EQ(to_uint64(0x1.8p63), std::uint64_t{3} << 62);
  EXPECT_EQ(to_uint64(0x1p64), UINT64_MAX);
  EXPECT_EQ(to_integer(0x1p63, range_of(Int64)), INT64_MAX);
  EXPECT_EQ(to_integer(NAN, range_of(Int8)), 0);
}

// Between 16 and 20, 17 is a quarter of the way, which is 0x1000 in the threshold's 14 bits.
TEST(NumberFormats, HybridRoundingTakesItsThresholdFromTheLastBits) {
  const auto near_17 = [](std::uint32_t last) {
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(17.0F) | last);
  };
  EXPECT_EQ(round_hybrid(near_17(0x0FFF), Fp32), 20);
  EXPECT_EQ(round_hybrid(near_17(0x2000), Fp32), 16);
  EXPECT_EQ(round_hybrid(17, Fp16), 20);
  EXPECT_EQ(round_hybrid(17 + 0x1p-6F, Fp16), 16);
  EXPECT_EQ(round_hybrid(1.05F, Fp32), 1);
}

}  // namespace
}  // namespace npusim::effects
