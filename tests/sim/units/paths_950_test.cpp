// Expected figures are the documented rates, as docs/data-paths-950.md lists them.

#include <gmock/gmock.h>

#include "sim/config/config.h"
#include "sim/isa/grid.h"
#include "sim/isa/legality.h"
#include "sim/units/cost.h"

namespace npusim::testing {
namespace {

using ::testing::HasSubstr;

const Machine& ascend950() {
  static const Machine machine = load_machine("ascend950pr.yaml");
  return machine;
}

Address in(Space space) { return {.space = space}; }

// Without what issuing it adds.
Cycles streaming(const isa::Operation& op, Path path) {
  return transfer_cost(op, isa::footprint_of(op), ascend950()).occupancy - ascend950().path(path).issue_cycles;
}

std::string fault(const isa::Operation& op, Generation generation, CoreKind kind = CoreKind::Cube) {
  return isa::check_fields(op, kind, architecture_of(generation)).value_or(Diagnostic{}).message;
}

isa::Fixpipe to_ub() { return {.dst = in(Space::Ub), .m = 64, .n = 128, .src_strip_pitch = 64, .dst_pitch = 128}; }

TEST(Paths950, TheFixpipeGivesEachUb128BytesACycle) {
  isa::Fixpipe op = to_ub();
  EXPECT_EQ(streaming(op, Path::L0cToUb), 256);
  for (const isa::FixpipeSplit split : {isa::FixpipeSplit::Rows, isa::FixpipeSplit::Columns}) {
    op.split = split;
    EXPECT_EQ(streaming(op, Path::L0cToUb), 128);
    EXPECT_EQ(local_traffic_of(op, isa::footprint_of(op)).value_or(Traffic{}).bytes, 64 * 128 * 4);
  }
  op = to_ub();
  op.dst_type = DType::Fp16;
  EXPECT_EQ(streaming(op, Path::L0cToUb), 128);
}

TEST(Paths950, TransposingSpreadRowsTakesFourTimesAsLong) {
  isa::Fixpipe op = to_ub();
  op.transposes = true;
  EXPECT_EQ(streaming(op, Path::L0cToUb), 256);
  op.src_row_pitch = 2;
  EXPECT_EQ(streaming(op, Path::L0cToUb), 1024);
}

TEST(Paths950, LoadsTake256BytesACycleAndScales32) {
  EXPECT_EQ(streaming(isa::LoadMatrix{in(Space::L0b), in(Space::L1), 8, 4, 8, 8}, Path::L1ToL0b), 64);
  EXPECT_EQ(streaming(isa::LoadMatrix{in(Space::L0a), in(Space::L1), 8, 4, 8, 4, true}, Path::L1ToL0a), 64);
  EXPECT_EQ(streaming(isa::LoadMatrix{in(Space::L0aMx), in(Space::L1), 4, 8, 4, 4}, Path::L1ToL0aMx), 32);
  EXPECT_EQ(streaming(isa::BlockCopy{in(Space::L1), in(Space::Ub), 1, 400}, Path::UbToL1), 100);
  EXPECT_EQ(streaming(isa::BlockCopy{in(Space::Ub), in(Space::L1), 1, 401}, Path::L1ToUb), 101);
}

TEST(Paths950, AStepIsAsDeepAsItsTypeAllows) {
  const auto cycles = [](DType type, std::uint32_t k) {
    return cost_of(isa::Mmad{.m = 16, .n = 16, .k = k, .type = type}, ascend950()).occupancy;
  };
  EXPECT_EQ(cycles(DType::Fp8E4m3, 32), 1);
  EXPECT_EQ(cycles(DType::HiFloat8, 33), 2);
  EXPECT_EQ(cycles(DType::Fp4E2m1, 128), 2);
  EXPECT_EQ(cycles(DType::Fp32, 8), 8);
}

TEST(Paths950, AGridMergesOnlyGapsNarrowerThanAsked) {
  const isa::Grid grid{{}, 4, {{{8, 131}, {3, 0}, {5, 4096}}}};
  EXPECT_EQ(grid.merged(127).runs(), 40);
  EXPECT_EQ(grid.merged(128).runs(), 5);
  EXPECT_EQ(grid.merged(128).run_bytes, 7 * 131 + 4);
}

TEST(Paths950, AtlasA2RefusesWhatItLacksAndNamesTheRightConfig) {
  const isa::Operation on_cube[] = {to_ub(), isa::LoadMatrix{in(Space::L0a), in(Space::L1), 1, 1},
                                    isa::Mmad{.m = 16, .n = 16, .k = 64, .type = DType::Fp8E5m2, .is_mx = true},
                                    isa::Nd2NzCopy{.dst = in(Space::L1), .is_column_major = true},
                                    isa::PaddedCopy{.dst = in(Space::L1)}};
  for (const isa::Operation& op : on_cube) EXPECT_THAT(fault(op, Generation::A2), HasSubstr("ascend950pr.yaml"));
  const isa::Operation on_vector[] = {isa::NdCopy{in(Space::Ub)},
                                      isa::PaddedCopy{.dst = in(Space::Ub), .is_compact = true},
                                      isa::PaddedCopy{.dst = in(Space::Ub), .loops = {{{0, 32, 2}}}}};
  for (const isa::Operation& op : on_vector)
    EXPECT_THAT(fault(op, Generation::A2, CoreKind::Vector), HasSubstr("ascend950pr.yaml"));
}

TEST(Paths950, Ascend950RefusesWhatItDropped) {
  const isa::Operation dropped[] = {isa::Load2d{in(Space::L0a), in(Space::Gm)},
                                    isa::BlockCopy{in(Space::Gm), in(Space::L1)},
                                    isa::FillLocal{in(Space::L0b)},
                                    isa::LoadTransposed{in(Space::L0a), in(Space::L1)},
                                    isa::Mmad{.type = DType::Int4},
                                    isa::Mmad{.type = DType::Int8, .is_sparse = true}};
  for (const isa::Operation& op : dropped) EXPECT_THAT(fault(op, Generation::A950), HasSubstr("--config ascend.yaml"));
}

TEST(Paths950, FieldsAreJudgedAtTheirLimits) {
  isa::Fixpipe split = to_ub();
  split.split = isa::FixpipeSplit::Columns;
  split.n = 96;
  EXPECT_EQ(fault(split, Generation::A950), "");
  split.n = 80;
  EXPECT_THAT(fault(split, Generation::A950), HasSubstr("nSize is 80"));
  split.dst_type = DType::Fp16;
  EXPECT_THAT(fault(split, Generation::A950), HasSubstr("no quantPre"));
  EXPECT_THAT(fault(isa::Mmad{.k = 96, .type = DType::Fp8E4m3, .is_mx = true}, Generation::A950), HasSubstr("k is 96"));
  EXPECT_THAT(fault(isa::LoadMatrix{in(Space::L0a), in(Space::L1), 3, 1, 3, 2, true, DType::Int8}, Generation::A950),
              HasSubstr("mStep is 3"));
  isa::PaddedCopy back{.dst = in(Space::Ub), .bursts = 2, .burst_bytes = 10, .gm_gap_bytes = -10};
  EXPECT_EQ(fault(back, Generation::A950, CoreKind::Vector), "");
  back.gm_gap_bytes = -11;
  EXPECT_THAT(fault(back, Generation::A950, CoreKind::Vector), HasSubstr("is -11"));
}

}  // namespace
}  // namespace npusim::testing
