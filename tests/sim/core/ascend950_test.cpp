#include <gmock/gmock.h>

#include "tests/support/instructions.h"

namespace npusim::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using enum Pipe;

constexpr isa::Mmad big_mmad{.m = 128, .n = 128, .k = 128};
constexpr isa::CrossCoreMode paired = isa::CrossCoreMode::Pair;

TestChip ascend950() { return TestChip({}, "ascend950pr.yaml"); }

void holding(Pipe pipe, int id, const isa::Operation& operation) {
  issue(isa::Mutex{pipe, id});
  issue(operation);
  issue(isa::Mutex{pipe, id, false});
}

TEST(Ascend950, VectorCallsRunOneAtATime) {
  const auto adds = ascend950()
                        .run_vector([] {
                          issue(add());
                          issue(add({.dst = 0x24000}));
                        })
                        .on(Vector, "Add");
  EXPECT_EQ(adds[1].start, adds[0].done);
}

TEST(Ascend950, FixedAddressesReachTheToolkitsPartOfUb) {
  const auto messages = [](std::uint32_t dst) {
    return ascend950().run_vector([&] { issue(add({.dst = dst, .repeats = 1})); }).messages();
  };
  EXPECT_EQ(messages(256 * kibibyte - 256), "");
  EXPECT_THAT(messages(256 * kibibyte - 224), HasSubstr("which has 262144 B"));
}

TEST(Mutexes, PassFromPipeToPipeInProgramOrder) {
  TestChip chip = ascend950();
  const TensorId tensor = chip.tensor(mebibyte);
  const Timeline timeline = chip.run_vector([&] {
    holding(Mte2, 3, copy(in(Space::Ub), gm(tensor), 16384));
    holding(Vector, 3, add());
    holding(Mte3, 3, copy(gm(tensor), in(Space::Ub, 0x20000), 16384));
    holding(Mte2, 4, copy(in(Space::Ub, 0x8000), gm(tensor, 65536), 16384));
  });
  const auto loads = timeline.on(Mte2, "DataCopy");
  const Step sum = timeline.on(Vector, "Add").at(0);
  EXPECT_EQ(sum.start, loads[0].done + 1);
  EXPECT_EQ(timeline.on(Mte3, "DataCopy").at(0).start, sum.done + 1);
  EXPECT_LT(loads[1].start, loads[0].done);
  EXPECT_EQ(timeline.messages(), "");
}

TEST(Mutexes, DoNotOrderAPipeAgainstItself) {
  const auto mmads = ascend950()
                         .run_cube([] {
                           holding(Cube, 0, big_mmad);
                           holding(Cube, 0, big_mmad);
                         })
                         .on(Cube, "Mmad");
  EXPECT_EQ(mmads[1].start, mmads[0].end);
}

TEST(Mutexes, HoldTheScalarUnitToo) {
  const Timeline timeline = ascend950().run_vector([] {
    holding(Vector, 0, add());
    holding(Scalar, 0, isa::SetRegisters{});
  });
  EXPECT_EQ(timeline.on(Scalar, "SetRegister").at(0).start, timeline.on(Vector, "Add").at(0).done + 2);
}

TEST(Mutexes, MisuseIsNamed) {
  const auto messages = [](const std::vector<isa::Mutex>& calls) {
    return ascend950()
        .run_vector([&] {
          for (const isa::Mutex& call : calls) issue(call);
        })
        .messages();
  };
  EXPECT_THAT(messages({{Vector, 1}, {Vector, 1}}), HasSubstr("pipe V locks mutex 1 again"));
  EXPECT_THAT(messages({{Vector, 1}, {Mte3, 1, false}}),
              HasSubstr("pipe MTE3 unlocks mutex 1, which it has not locked"));
  EXPECT_THAT(messages({{Vector, 1}}), HasSubstr("mutex 1 is still locked at exit"));
  EXPECT_THAT(messages({{Vector, 1}, {Mte3, 1}}), HasSubstr("pipe MTE3 waits for mutex 1"));
  EXPECT_THAT(messages({{Vector, 31}, {Vector, 31, false}, {Vector, 32}}),
              HasSubstr("id 32 is outside its range of 0 to 31"));
}

TEST(PairedFlags, ReleaseOneVectorCoreAndHoldOnlyTheirPipe) {
  TestChip chip = ascend950();
  const TensorId tensor = chip.tensor(mebibyte);
  const Timeline timeline = chip.run_mixed(
      [] {
        issue(big_mmad);
        issue(isa::CrossCoreSet{paired, Cube, 2});
        issue(big_mmad);
        issue(isa::CrossCoreSet{paired, Cube, 16 + 2});
      },
      [&] {
        issue(isa::CrossCoreWait{2, Vector, true});
        issue(add());
        issue(copy(in(Space::Ub, 0x8000), gm(tensor), 64));
      });
  const auto mmads = timeline.on(Cube, "Mmad");
  ASSERT_EQ(timeline.on(Vector, "Add").size(), 2);
  for (const Step& sum : timeline.on(Vector, "Add")) EXPECT_EQ(sum.start, mmads.at(sum.core.index).done + 50);
  for (const Step& load : timeline.on(Mte2, "DataCopy")) EXPECT_LT(load.start, mmads[0].done);
}

TEST(PairedFlags, HaveCountersOfTheirOwn) {
  const Timeline timeline =
      ascend950().run_mixed([] { issue(isa::CrossCoreSet{isa::CrossCoreMode::CubeVectors, Fixpipe, 2}); },
                            [] { issue(isa::CrossCoreWait{2, Vector, true}); });
  EXPECT_THAT(timeline.messages(), HasSubstr("pipe V waits for cross-core flag 2, never set by cube core 0"));
}

TEST(PairedFlags, GoBackAndForthBetweenPipes) {
  const Timeline timeline = ascend950().run_mixed(
      [] {
        for (int i = 0; i < 100; ++i) {
          for (const int id : {0, 16}) issue(isa::CrossCoreSet{paired, Fixpipe, id});
          for (const int id : {1, 17}) issue(isa::CrossCoreWait{id, Fixpipe, true});
        }
      },
      [] {
        for (int i = 0; i < 100; ++i) {
          issue(isa::CrossCoreWait{0, Vector, true});
          issue(isa::CrossCoreSet{paired, Vector, 1});
        }
      });
  EXPECT_EQ(timeline.messages(), "");
  EXPECT_NEAR(timeline.last_done(), 100 * 2 * 50, 10);
}

TEST(Architectures, WhatOneLacksIsRefusedWithTheOthersConfig) {
  EXPECT_THAT(TestChip().run_vector([] { issue(isa::Mutex{Vector, 0}); }).messages(),
              AllOf(HasSubstr("Atlas A2 has no mutexes"), HasSubstr("--config ascend950pr.yaml")));
  TestChip chip = ascend950();
  const TensorId tensor = chip.tensor(mebibyte);
  EXPECT_THAT(chip.run_cube([&] { issue(copy(gm(tensor), in(Space::L1), 64)); }).messages(),
              AllOf(HasSubstr("Ascend 950 has no path from L1 to GM"), HasSubstr("--config ascend.yaml")));
}

}  // namespace
}  // namespace npusim::testing
