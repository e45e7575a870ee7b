#include <gtest/gtest.h>

#include <tuple>

#include "sim/units/numbers/host.h"
#include "tests/support/kernel_check.h"

namespace npusim::testing {
namespace {

TEST(Host, ItsVectorInstructionsChangeNoBitOfAResult) {
  if (!effects::use_avx2) GTEST_SKIP() << "this host has only the portable path";
  for (const auto& [kernel, dtype, params, output] : {std::tuple{"matmul", DType::Fp16, "m=37,n=50,k=300", "c"},
                                                      {"matmul", DType::Fp32, "m=37,n=50,k=300", "c"},
                                                      {"matmul", DType::Int8, "m=37,n=50,k=2000", "c"},
                                                      {"fa", DType::Bf16, "heads=2,sq=40,skv=200", "o"},
                                                      {"softmax", DType::Fp16, "shape=9x333", "y"}}) {
    const RunRequest request = request_for(kernel, dtype, params);
    const std::vector<double> fast = output_of(request, output);
    effects::use_avx2 = false;
    const std::vector<double> portable = output_of(request, output);
    effects::use_avx2 = true;
    EXPECT_EQ(fast, portable) << kernel << " " << params;
  }
}

}  // namespace
}  // namespace npusim::testing
