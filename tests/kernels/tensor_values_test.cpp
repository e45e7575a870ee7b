#include "kernels/tensor_values.h"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

namespace npusim::testing {
namespace {

using ::testing::ElementsAre;

TEST(RandomValues, AreTheStandardTwistersWhateverTheLength) {
  constexpr std::string_view seed = "x";
  for (const DType type : {DType::Fp16, DType::Bf16, DType::Fp32, DType::Int16}) {
    std::vector<std::uint8_t> bytes(bytes_of(type, 3001));
    fill_random(type, bytes, seed, -3, 5);
    std::seed_seq sequence(seed.begin(), seed.end());
    std::mt19937_64 engine(sequence);
    std::vector<double> values;
    for (std::uint64_t bits = 0; values.size() < 3001; bits >>= 32) {
      if (values.size() % 2 == 0) bits = engine();
      const double unit = static_cast<std::uint32_t>(bits) * 0x1p-32;
      values.push_back(is_floating(type) ? -3 + unit * 8 : std::floor(-3 + unit * 9));
    }
    std::vector<std::uint8_t> expected(bytes.size());
    encode_values(type, values, expected);
    EXPECT_EQ(bytes, expected) << name_of(type);
  }
}

TEST(NarrowValues, AreNumbersAndNotCodes) {
  // In e2m1, 1.5 is 0b0011, -6 is 0b1111 and 0.5 is 0b0001.
  const std::vector<std::uint8_t> bytes = {0xF3, 0x01};
  EXPECT_THAT(decode_values(DType::Fp4E2m1, bytes), ElementsAre(1.5, -6, 0.5, 0));
  const TensorSpec spec{"y", DType::Fp4E2m1, {3}};
  EXPECT_EQ(compare(spec, bytes, {"y", {1.4, -6, 0.5}}).wrong, 0);
  EXPECT_EQ(compare(spec, bytes, {"y", {1.5, -4, 0.5}}).first_mismatch, "[1] is -6, expected -4");
  EXPECT_EQ(compare(spec, bytes, {"y", {1.5, -6, 0.5}}, {false, true}).wrong, 1);

  std::vector<std::uint8_t> random(1000);
  fill_random(DType::Fp8E4m3, random, "x");
  const auto [least, most] = std::ranges::minmax(decode_values(DType::Fp8E4m3, random));
  EXPECT_EQ(std::pair(least, most), std::pair(-1.0, 1.0));
  EXPECT_EQ(epsilon_of(DType::Fp8E4m3), 0.125);
}

}  // namespace
}  // namespace npusim::testing
