#include <gmock/gmock.h>

#include "sim/isa/footprint.h"
#include "sim/isa/legality.h"
#include "tests/support/instructions.h"

namespace npusim::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string verdict(const isa::Operation& operation, CoreKind kind = CoreKind::Vector) {
  const auto fault = isa::check_fields(operation, kind, architectures[0]);
  return fault ? std::string(name_of(fault->kind)) + ": " + fault->message : "legal";
}

std::vector<Bytes> runs_of(const isa::Access& access) {
  std::vector<Bytes> offsets;
  access.pattern.for_each_run([&](Bytes offset) { offsets.push_back(offset); });
  return offsets;
}

TEST(Legality, FieldsHoldTheirDocumentedRanges) {
  isa::BlockCopy bursts = copy(in(Space::Ub), gm(0), 32);
  bursts.bursts = 4095;
  EXPECT_EQ(verdict(bursts), "legal");
  bursts.bursts = 4096;
  EXPECT_EQ(verdict(bursts), "range: DataCopy: blockCount is 4096, outside its range of 0 to 4095");
  EXPECT_EQ(verdict(add({.repeats = 255})), "legal");
  EXPECT_THAT(verdict(add({.repeats = 256})), HasSubstr("repeatTimes is 256"));
  EXPECT_EQ(verdict(isa::Mmad{.m = 4095}, CoreKind::Cube), "legal");
  EXPECT_THAT(verdict(isa::Mmad{.m = 4096}, CoreKind::Cube), HasSubstr("m is 4096"));
  EXPECT_EQ(verdict(isa::SetFlag{Pipe::Mte2, Pipe::Vector, 7}), "legal");
  EXPECT_THAT(verdict(isa::SetFlag{Pipe::Mte2, Pipe::Vector, 8}), StartsWith("flag:"));
}

TEST(Legality, PaddingIsAtMostOneBlockOnEachSide) {
  isa::PaddedCopy load{.dst = in(Space::Ub), .src = gm(0), .burst_bytes = 6, .left_padding = 16, .type = DType::Fp16};
  EXPECT_EQ(verdict(load), "legal");
  load.left_padding = 17;
  EXPECT_THAT(verdict(load), HasSubstr("leftPadding is 17, outside its range of 0 to 16"));
}

TEST(Legality, EachMemoryHasItsAlignment) {
  EXPECT_THAT(verdict(add({.src0 = 16})), HasSubstr("alignment: Add: the source starts at byte 16 of UB"));
  const auto load_to = [](Bytes offset) {
    return verdict(isa::Load2d{.dst = in(Space::L0a, offset), .src = in(Space::L1, 32)}, CoreKind::Cube);
  };
  EXPECT_EQ(load_to(512), "legal");
  EXPECT_THAT(load_to(256), StartsWith("alignment:"));
  EXPECT_EQ(verdict(isa::Mmad{.c = 1024}, CoreKind::Cube), "legal");
  EXPECT_THAT(verdict(isa::Mmad{.c = 512}, CoreKind::Cube), StartsWith("alignment:"));
}

TEST(Legality, ACoreUsesOnlyItsOwnPipesMemoriesAndTypes) {
  EXPECT_THAT(verdict(add(), CoreKind::Cube), HasSubstr("a cube core has no V pipe"));
  EXPECT_THAT(verdict(copy(in(Space::L1), gm(0), 32)), HasSubstr("a vector core has no L1"));
  isa::VectorOp op = add();
  op.src_type = op.dst_type = DType::Bf16;
  EXPECT_THAT(verdict(op), HasSubstr("Atlas A2 has no bf16 form"));
}

TEST(Footprint, ABlockCopysGapsRunFromEndToStartInBlocks) {
  const auto footprint = isa::footprint_of(isa::BlockCopy{.dst = in(Space::Ub),
                                                          .src = gm(0, 10),
                                                          .bursts = 3,
                                                          .burst_blocks = 2,
                                                          .src_gap_blocks = 5,
                                                          .dst_gap_blocks = 1});
  EXPECT_EQ(runs_of(footprint[0]), (std::vector<Bytes>{0, 96, 192}));
  EXPECT_EQ(runs_of(footprint[1]), (std::vector<Bytes>{10, 234, 458}));
  EXPECT_EQ(footprint[1].pattern.run_bytes, 64);
}

TEST(Footprint, APaddedBurstFillsWholeBlocksOfUbButOnlyItsBytesOfGm) {
  const auto footprint = isa::footprint_of(isa::PaddedCopy{.dst = in(Space::Ub),
                                                           .src = gm(0),
                                                           .bursts = 2,
                                                           .burst_bytes = 28,
                                                           .gm_gap_bytes = 2,
                                                           .ub_gap_blocks = 1,
                                                           .left_padding = 1,
                                                           .right_padding = 2,
                                                           .type = DType::Fp16});
  EXPECT_EQ(footprint[0].pattern.run_bytes, 64);
  EXPECT_EQ(runs_of(footprint[0]), (std::vector<Bytes>{0, 96}));
  EXPECT_EQ(runs_of(footprint[1]), (std::vector<Bytes>{0, 30}));
}

TEST(Footprint, AZeroCountTouchesNothing) {
  EXPECT_TRUE(isa::footprint_of(copy(in(Space::Ub), gm(0), 0)).empty());
  EXPECT_TRUE(isa::footprint_of(add({.repeats = 0})).empty());
  EXPECT_TRUE(isa::footprint_of(isa::Mmad{.m = 16, .n = 0, .k = 16}).empty());
}

TEST(Footprint, AnMmadReadsAndWritesWholeFractals) {
  const auto footprint = isa::footprint_of(isa::Mmad{.m = 17, .n = 16, .k = 33});
  EXPECT_EQ(footprint[0].pattern.bytes(), 2 * 1024);
  EXPECT_EQ(footprint[1].pattern.bytes(), 2 * 3 * 512);
  EXPECT_EQ(footprint[2].pattern.bytes(), 3 * 512);
}

}  // namespace
}  // namespace npusim::testing
