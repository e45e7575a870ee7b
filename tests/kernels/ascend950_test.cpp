#include <gmock/gmock.h>

#include "base/error.h"
#include "sim/config/config.h"
#include "tests/support/kernel_check.h"

namespace npusim::testing {
namespace {

const Machine& chip() {
  static const Machine machine = load_machine("ascend950pr.yaml");
  return machine;
}

Bytes bytes_on(Path path, const RunRequest& request) {
  return run(chip(), request).statistics.total().paths[index_of(path)].bytes;
}

TEST(DirectAttention, AStepMovesOnlyKAndVThroughGlobalMemory) {
  const auto of_one_step = [](Path path) {
    const char* tiling = "block_q=128,block_kv=128,split_kv=0";
    return bytes_on(path, request_for("fa", DType::Fp16, "heads=1,sq=128,skv=256", tiling)) -
           bytes_on(path, request_for("fa", DType::Fp16, "heads=1,sq=128,skv=128", tiling));
  };
  EXPECT_EQ(of_one_step(Path::GmToL1), 64 * kibibyte);
  EXPECT_EQ(of_one_step(Path::L0cToUb), (64 + 64) * kibibyte);
  EXPECT_EQ(of_one_step(Path::UbToL1), 32 * kibibyte);
  for (const Path path : {Path::L0cToGm, Path::GmToUb, Path::UbToGm}) EXPECT_EQ(of_one_step(path), 0);
}

TEST(DirectAttention, BeatsTheWayThroughGlobalMemory) {
  const auto cycles = [](const char* tiling) {
    return run(chip(), request_for("fa", DType::Fp16, "heads=8,sq=1024,skv=1024", tiling)).statistics.cycles;
  };
  EXPECT_LT(cycles(""), 0.7 * cycles("direct=0"));
}

TEST(DirectAttention, GivesWayWhereItCannotServe) {
  for (const auto& [params, tiling] :
       {std::pair{"scale=-0.1", ""}, {"scale=0.1", "block_q=192"}, {"scale=0.1", "block_q=128,block_kv=512"}}) {
    RunRequest request =
        request_for("fa", DType::Fp16, std::string("heads=1,sq=200,skv=600,mask=causal,") + params, tiling);
    EXPECT_TRUE(passes_check(request, chip()));
    request.tiling.emplace_back("direct", "1");
    if (*tiling != '\0') EXPECT_THROW(plan_of(chip(), request), TilingError);
  }
}

TEST(DirectMatmul, ScalesItsTilesWithoutAWorkspace) {
  const RunRequest request = request_for("matmul", DType::Int8, "m=333,n=301,k=200,dequant=1");
  EXPECT_TRUE(passes_check(request, chip()));
  EXPECT_EQ(bytes_on(Path::L0cToGm, request), 0);
  EXPECT_GE(bytes_on(Path::L0cToUb, request), 333 * 301 * 4);
}

}  // namespace
}  // namespace npusim::testing
