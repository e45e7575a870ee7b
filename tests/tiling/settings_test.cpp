#include "tiling/settings.h"

#include <gmock/gmock.h>

#include "tests/support/scratch.h"

namespace npusim::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

Settings resolved(std::string_view text) {
  using enum KeySpec::Type;
  const std::vector<KeySpec> specs = {
      {.name = "l1_m", .default_value = "128", .min = 16, .max = 1024, .step = 16},
      {.name = "shape", .type = Dimensions},
      {.name = "axes", .type = List, .min = -8, .max = 7},
      {.name = "mask", .type = Choice, .choices = {"none", "causal"}},
      {.name = "reverse", .type = Flag},
  };
  return Settings::resolve(specs, parse_assignments(text, "--params"), "parameter");
}

std::string error_of(std::string_view text) {
  return input_error_of([&] { resolved(text); });
}

TEST(Settings, ValuesAreKeptInCanonicalFormWithTheDefaults) {
  EXPECT_EQ(resolved(" Mask = CAUSAL, shape=8X1024,axes=0+-1, reverse=true").text(),
            "l1_m=128,shape=8x1024,axes=0+-1,mask=causal,reverse=1");
  EXPECT_EQ(resolved("shape=8x1024").shape("shape"), (Shape{8, 1024}));
}

TEST(Settings, ErrorsNameTheKeyTheValueAndTheLimit) {
  EXPECT_THAT(error_of("l1_m=100"), AllOf(HasSubstr("l1_m"), HasSubstr("100"), HasSubstr("a multiple of 16")));
  EXPECT_THAT(error_of("l1_n=64"), HasSubstr("did you mean 'l1_m'"));
  EXPECT_THAT(error_of("mask=window"), HasSubstr("causal"));
  EXPECT_THAT(error_of("l1_m"), HasSubstr("--params"));
  EXPECT_THAT(error_of("l1_m=16,l1_m=32"), HasSubstr("l1_m"));
  EXPECT_THAT(error_of("shape=1x1x1x1x1x1x1x1x1"), HasSubstr("8"));
}

TEST(Settings, AShapeTooLargeToCountIsRefused) {
  EXPECT_THAT(input_error_of([] { element_count({1 << 30, 1 << 30, 1 << 30}); }), HasSubstr("elements"));
  EXPECT_EQ(element_count({1 << 30, 1 << 10}), max_elements);
}

}  // namespace
}  // namespace npusim::testing
