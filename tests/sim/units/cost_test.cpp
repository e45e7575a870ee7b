// Expected figures are the vendor's documented rates and published measurements, as docs/timing-model.md lists them.

#include "sim/units/cost.h"

#include <gtest/gtest.h>

#include "sim/config/config.h"
#include "tests/support/instructions.h"

namespace npusim::testing {
namespace {

const Machine& a2() {
  static const Machine machine = load_machine();
  return machine;
}

Cycles drained(const Cost& cost) { return cost.occupancy + cost.latency; }
Cycles occupancy(const isa::VectorOp& op) { return cost_of(op, a2()).occupancy; }
Cost transfer(const isa::Operation& op) { return transfer_cost(op, isa::footprint_of(op), a2()); }

isa::VectorOp vector_op(isa::VectorCode code, DType type, std::uint32_t repeats) {
  isa::VectorOp op = add({.repeats = repeats});
  op.code = code;
  op.dst_type = op.src_type = type;
  return op;
}

TEST(UbBanks, AddTakes86CyclesWithoutAConflictAnd150WithOne) {
  EXPECT_EQ(drained(cost_of(add({.src1 = 0x10100}), a2())), 86);
  EXPECT_EQ(drained(cost_of(add({.src1 = 0x04000}), a2())), 150);
  EXPECT_EQ(drained(cost_of(add({.src1 = 0x10000}), a2())), 150);
  EXPECT_EQ(cost_of(add({.src1 = 0x04000}), a2()).bank_conflicts, 64);
}

TEST(UbBanks, SourcesConflictUnlessExactlyHalfARowApart) {
  EXPECT_EQ(occupancy(add({.src1 = 0x100E0})), 128);
  EXPECT_EQ(occupancy(add({.src1 = 0x10100})), 64);
  EXPECT_EQ(occupancy(add({.src1 = 0x10120})), 128);
}

TEST(UbBanks, ADestinationOnASourcesOwnBanksIsFree) {
  EXPECT_EQ(occupancy(add({.dst = 0x04000})), 64);
  EXPECT_EQ(occupancy(add({.dst = 0x10100})), 64);
}

TEST(UbBanks, ADestinationShiftedByOneBlockConflictsWithTheReads) {
  EXPECT_NEAR(drained(cost_of(add({.dst = 0x04020}), a2())), 135, 16);
}

TEST(UbBanks, ABroadcastSourceConflictsInSomeRepeats) {
  isa::VectorOp op = add({.dst = 0x10100});
  op.src0 = {.offset = 0, .block_stride = 0, .repeat_stride = 1};
  EXPECT_NEAR(drained(cost_of(op, a2())), 129, 16);
}

TEST(UbBanks, BlocksOfOneOperandInOneGroupTakeTurns) {
  isa::VectorOp op = vector_op(isa::VectorCode::Abs, DType::Fp32, 10);
  op.src0.block_stride = 16;
  EXPECT_EQ(occupancy(op), 80);
  op.src0.block_stride = 8;
  EXPECT_EQ(occupancy(op), 40);
  op.src0.block_stride = 17;
  EXPECT_EQ(occupancy(op), 10);
}

TEST(Vector, SortsTakeTwoElementsACycleAndGatherbThreeCyclesARepeat) {
  using enum isa::VectorCode;
  EXPECT_EQ(drained(cost_of(vector_op(Sort32, DType::Fp32, 10), a2())), 16 * 10 + 21);
  EXPECT_EQ(occupancy(vector_op(Sort32, DType::Fp16, 10)), 160);
  EXPECT_EQ(cost_of(isa::MergeSort{.lengths = {100, 50, 49, 0}, .repeats = 2}, a2()).occupancy, 200);
  EXPECT_EQ(occupancy(vector_op(Gatherb, DType::Uint16, 100)), 300);
  EXPECT_EQ(occupancy(vector_op(AddRelu, DType::Fp32, 100)), 100);
}

TEST(Vector, RatesFollowTheOperationAndTheType) {
  using enum isa::VectorCode;
  EXPECT_EQ(occupancy(vector_op(Exp, DType::Fp16, 100)), 400);
  EXPECT_EQ(occupancy(vector_op(Exp, DType::Fp32, 100)), 200);
  EXPECT_EQ(occupancy(vector_op(Div, DType::Fp16, 100)), 400);
  EXPECT_EQ(occupancy(vector_op(Muls, DType::Fp32, 100)), 100);
  EXPECT_EQ(occupancy(vector_op(WholeMax, DType::Fp32, 100)), 700);
  EXPECT_EQ(occupancy(vector_op(BlockSum, DType::Fp16, 100)), 700);
  EXPECT_EQ(occupancy(vector_op(BlockSum, DType::Fp32, 100)), 100);
}

TEST(Vector, NoInstructionTakesLessThanThreeCycles) {
  EXPECT_EQ(occupancy(add({.repeats = 1})), 3);
  EXPECT_EQ(occupancy(add({.repeats = 3})), 3);
  EXPECT_EQ(occupancy(add({.repeats = 4})), 4);
}

TEST(Vector, OneMoreLaneCostsAWholeRepeat) {
  isa::VectorOp op = add();
  op.mask = isa::VectorMask::counter(640);
  EXPECT_EQ(occupancy(op), 10);
  op.mask = isa::VectorMask::counter(641);
  EXPECT_EQ(occupancy(op), 11);
}

TEST(Vector, MaskedLanesCountAsPadding) {
  isa::VectorOp op = add();
  op.mask = isa::VectorMask::leading(16);
  EXPECT_EQ(occupancy(op), 64);
  EXPECT_EQ(cost_of(op, a2()).padding, 48);
}

TEST(Cube, AnIsolatedCubeOf128Takes575Cycles) {
  EXPECT_EQ(drained(cost_of(isa::Mmad{.m = 128, .n = 128, .k = 128}, a2())), 575);
}

TEST(Cube, APartialFractalCostsAWholeOne) {
  EXPECT_EQ(steps_of({.m = 16, .n = 16, .k = 16}), 1);
  EXPECT_EQ(steps_of({.m = 17, .n = 16, .k = 16}), 2);
  EXPECT_EQ(steps_of({.m = 17, .n = 17, .k = 17}), 8);
  EXPECT_EQ(cost_of(isa::Mmad{.m = 8, .n = 128, .k = 128}, a2()).padding, 32);
}

TEST(Cube, TypesHaveTheirDocumentedRates) {
  const auto busy = [](DType type, bool hf32 = false) {
    return cost_of(isa::Mmad{.m = 64, .n = 64, .k = 64, .type = type, .hf32 = hf32}, a2()).occupancy - 2;
  };
  constexpr Cycles products = 64 * 64 * 64;
  EXPECT_EQ(busy(DType::Bf16), products / 4096);
  EXPECT_EQ(busy(DType::Int8), products / 8192);
  EXPECT_EQ(busy(DType::Int4), products / 16384);
  EXPECT_EQ(busy(DType::Fp32), products / 1024);
  EXPECT_EQ(busy(DType::Fp32, true), products / 2048);
}

TEST(Mte1, AFractalTakesTwoCyclesToL0aAndFourToL0b) {
  EXPECT_EQ(drained(transfer(isa::Load2d{.dst = in(Space::L0a), .src = in(Space::L1), .repeats = 32})), 64 + 28);
  EXPECT_EQ(drained(transfer(isa::Load2d{.dst = in(Space::L0b), .src = in(Space::L1), .repeats = 32})), 128 + 28);
}

TEST(Mte1, ImageToColumnSlowsWithTheStride) {
  isa::Load3d op{.dst = in(Space::L0a), .src = in(Space::L1), .width = 1024, .channels = 16, .m = 160, .k = 16};
  const auto per_fractal = [&](std::uint8_t stride) {
    op.stride_width = stride;
    return (transfer(op).occupancy - 2) / 10;
  };
  EXPECT_EQ(per_fractal(1), 2);
  EXPECT_EQ(per_fractal(3), 16);
  EXPECT_EQ(per_fractal(4), 8);
}

TEST(Fixpipe, Moves64ElementsACycleIntoL1) {
  const isa::Fixpipe op{.dst = in(Space::L1),
                        .m = 128,
                        .n = 128,
                        .src_strip_pitch = 128,
                        .dst_pitch = 128,
                        .dst_type = DType::Fp16,
                        .row_major = false};
  EXPECT_NEAR(transfer(op).occupancy, 128 * 128 / 64.0, 2);
  EXPECT_EQ(transfer(op).latency, 20);
}

}  // namespace
}  // namespace npusim::testing
