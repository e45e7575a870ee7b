#include "sim/core/decoder.h"

#include <gmock/gmock.h>

#include "sim/config/config.h"
#include "tests/support/instructions.h"

namespace npusim::testing {
namespace {

Decoded& decode(Decoder& decoder, const isa::Instruction& instruction) {
  return decoder.decode(instruction, isa::footprint_of(instruction.operation));
}

TEST(Decoder, KnowsAnInstructionOnlyByAllItsFieldsAndItsLine) {
  const Machine machine = load_machine("ascend.yaml");
  Decoder decoder(machine);
  const SourceLine line{"a.cpp", 7};
  const Decoded& decoded = decode(decoder, {add(), line});
  EXPECT_EQ(decoder.find({add(), line}), &decoded);

  // Neither a stride nor the file is hashed.
  isa::VectorOp strided = add();
  strided.src1.block_stride = 2;
  EXPECT_EQ(decoder.find({strided, line}), nullptr);
  EXPECT_EQ(decoder.find({add(), {"b.cpp", 7}}), nullptr);
}

TEST(Decoder, AQueuedInstructionOutlastsTheOneThatTakesItsPlace) {
  // All have one hash, and the pipe starts none before the last is issued.
  const auto adds = TestChip()
                        .run_vector([] {
                          issue(isa::WaitFlag{Pipe::Scalar, Pipe::Vector});
                          for (const std::uint32_t block_stride : {1, 16, 1, 16}) {
                            isa::VectorOp op = add();
                            op.src0.block_stride = block_stride;
                            issue(op);
                          }
                          issue(isa::SetFlag{Pipe::Scalar, Pipe::Vector});
                        })
                        .on(Pipe::Vector, "Add");
  // With a stride of 16 all eight blocks of a repeat lie in one bank group.
  std::vector<bool> conflicts;
  for (const Step& step : adds) conflicts.push_back(step.end - step.start >= 8 * 64);
  EXPECT_THAT(conflicts, ::testing::ElementsAre(false, true, false, true));
}

TEST(Decoder, WhatOneKindOfCoreMayRunIsStillRefusedOnTheOther) {
  const auto code = [] { issue(add()); };
  const auto later = [&] {
    issue(isa::CrossCoreWait{});
    code();
  };
  const auto first = [&] {
    code();
    issue(isa::CrossCoreSet{});
  };
  EXPECT_THAT(TestChip().run_mixed(later, first).messages(), ::testing::HasSubstr("a cube core has no V pipe"));
}

}  // namespace
}  // namespace npusim::testing
