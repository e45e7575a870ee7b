#include <gmock/gmock.h>

#include <cstring>

#include "base/error.h"
#include "sim/config/timing.h"
#include "tests/support/instructions.h"

namespace npusim::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using enum Pipe;

constexpr isa::Mmad big_mmad{.m = 128, .n = 128, .k = 128};

std::int64_t block() { return isa::running_core->place.block; }

TEST(Pipes, IndependentInstructionsOverlapTheirLatency) {
  const auto adds = TestChip()
                        .run_vector([] {
                          issue(add());
                          issue(add({.dst = 0x24000}));
                        })
                        .on(Vector, "Add");
  EXPECT_EQ(adds[0].done - adds[0].start, 86);
  EXPECT_EQ(adds[1].start, adds[0].start + 64);
}

TEST(Pipes, TheCompilersBarrierSeparatesDependentVectorInstructions) {
  const auto gap = [](std::uint32_t second_source) {
    const auto adds = TestChip()
                          .run_vector([&] {
                            issue(add());
                            issue(add({.dst = 0x2C000, .src0 = second_source}));
                          })
                          .on(Vector, "Add");
    return adds[1].start - adds[0].start;
  };
  // The first one writes up to 0x24000.
  EXPECT_EQ(gap(0x23FE0), 86 + 4);  // the pipe idles after a barrier
  EXPECT_EQ(gap(0x24000), 64);
}

TEST(Pipes, NothingIsImpliedOnTheCubeButABarrierDrainsIt) {
  const auto mmads = TestChip()
                         .run_cube([] {
                           issue(big_mmad);
                           issue(big_mmad);
                           issue(isa::Barrier{Cube});
                           issue(big_mmad);
                         })
                         .on(Cube, "Mmad");
  EXPECT_EQ(mmads[1].start - mmads[0].start, 514);
  EXPECT_EQ(mmads[2].start - mmads[1].start, 575);
}

TEST(Flags, AWaitEndsOneCycleAfterTheSourceDrainsAndTheSetHoldsNothing) {
  const Timeline timeline = TestChip().run_cube([] {
    issue(big_mmad);
    order(Cube, Mte1);
    issue(big_mmad);
    issue(isa::Load2d{.dst = in(Space::L0a), .src = in(Space::L1), .repeats = 1});
  });
  const auto mmads = timeline.on(Cube, "Mmad");
  EXPECT_EQ(timeline.on(Mte1, "LoadData").at(0).start, mmads[0].done + 1);
  EXPECT_EQ(mmads[1].start, mmads[0].end);
}

TEST(Flags, AWaitMayComeBeforeItsSet) {
  const Timeline timeline = TestChip().run_vector([] {
    issue(isa::WaitFlag{Vector, Mte3, 3});
    issue(add());
    issue(isa::SetFlag{Vector, Mte3, 3});
  });
  EXPECT_TRUE(timeline.outcome.completed);
  EXPECT_EQ(timeline.on(Mte3, "WaitFlag").at(0).start, timeline.on(Vector, "Add")[0].done + 1);
}

TEST(Queues, TheThirtyThirdWaitingMmadStallsTheScalarUnit) {
  const Timeline timeline = TestChip().run_cube([] {
    for (int i = 0; i < 34; ++i) issue(big_mmad);
  });
  // The first has left the queue by the time that the others are issued.
  const auto issues = timeline.on(Scalar, "Mmad");
  EXPECT_EQ(issues[32].cause, Cause::InOrder);
  EXPECT_EQ(issues[33].cause, Cause::QueueFull);
  EXPECT_EQ(issues[33].start, timeline.on(Cube, "Mmad")[1].start);
}

TEST(Scalar, AReadOfUbWaitsOnlyForAnInstructionThatWritesIt) {
  const auto waits = [](Bytes offset) {
    const Timeline timeline = TestChip().run_vector([&] {
      issue(add());
      issue(isa::ScalarAccess{.address = in(Space::Ub, offset), .bytes = 4});
    });
    return timeline.on(Scalar, "GetValue").at(0).start >= timeline.on(Vector, "Add")[0].done;
  };
  EXPECT_TRUE(waits(0x23FFC));
  EXPECT_FALSE(waits(0x24000));
}

TEST(Scalar, ControlTensorsAreFollowedThroughUbWithoutData) {
  TestChip chip;
  chip.options.data = DataMode::StrictControl;
  const TensorId lengths = chip.tensor(32, Storage::Control);
  const TensorId values = chip.tensor(32);
  const std::int32_t length = 1234;
  std::memcpy(chip.device.memory().bytes(lengths).data() + 4, &length, sizeof(length));
  std::uint64_t seen = 0;
  const auto read_through_ub = [&](TensorId tensor) {
    return chip.run_vector([&] {
      issue(copy(in(Space::Ub), gm(tensor), 32));
      seen = isa::running_core->fetch({isa::ScalarAccess{.address = in(Space::Ub, 4), .bytes = 4}});
    });
  };
  EXPECT_EQ(read_through_ub(lengths).messages(), "");
  EXPECT_EQ(seen, 1234);
  EXPECT_THAT(read_through_ub(values).messages(), HasSubstr("derives from no control tensor"));
}

Timeline multiply_and_store_twice(isa::UnitFlag flag) {
  TestChip chip;
  const TensorId c = chip.cached_tensor(128 * 128 * 2);
  return chip.run_cube([&] {
    for (int i = 0; i < 2; ++i) {
      issue(isa::Mmad{.m = 128, .n = 128, .k = 128, .unit_flag = flag});
      if (flag == isa::UnitFlag::Off) order(Cube, Fixpipe);
      issue(isa::Fixpipe{.dst = gm(c),
                         .m = 128,
                         .n = 128,
                         .src_strip_pitch = 128,
                         .dst_pitch = 128,
                         .dst_type = DType::Fp16,
                         .unit_flag = flag});
      if (flag == isa::UnitFlag::Off) order(Fixpipe, Cube);
    }
  });
}

TEST(UnitFlag, TheFixpipeDrainsL0cWhileTheMmadRuns) {
  const Timeline flagged = multiply_and_store_twice(isa::UnitFlag::Last);
  const auto mmads = flagged.on(Cube, "Mmad");
  const auto stores = flagged.on(Fixpipe, "Fixpipe");
  EXPECT_GT(stores[0].start, mmads[0].start);
  EXPECT_LT(stores[0].start, mmads[0].end);
  EXPECT_GE(stores[0].end, mmads[0].done);
  EXPECT_GE(mmads[1].end, stores[0].end);
  EXPECT_LT(flagged.last_done(), multiply_and_store_twice(isa::UnitFlag::Off).last_done() - 500);
}

TEST(CrossCore, TheCubeWaitsForBothOfItsVectorCores) {
  TestChip chip({"sync.cross_core_cycles=300"});
  const Timeline timeline =
      chip.run_mixed([] { issue(isa::CrossCoreWait{1}); },
                     [] {
                       issue(add({.repeats = isa::running_core->place.sub_block == 1 ? 200U : 10U}));
                       issue(isa::CrossCoreSet{isa::CrossCoreMode::CubeVectors, Vector, 1});
                     });
  const auto adds = timeline.on(Vector, "Add");
  EXPECT_EQ(timeline.on(Scalar, "CrossCoreWaitFlag").at(0).start, std::max(adds[0].done, adds[1].done) + 300);
}

void meet_all_cores() {
  issue(isa::CrossCoreSet{isa::CrossCoreMode::AllOfKind, Vector, 0});
  issue(isa::CrossCoreWait{0});
}

TEST(CrossCore, ABarrierReleasesAllCoresTogether) {
  const auto waits = TestChip().run_vector(meet_all_cores, 48).on(Scalar, "CrossCoreWaitFlag");
  ASSERT_EQ(waits.size(), 48);
  for (const Step& wait : waits) EXPECT_EQ(wait.start, waits[0].start);
}

TEST(CrossCore, ABarrierOverMoreBlocksThanCoresIsRefused) {
  EXPECT_THAT(TestChip().run_vector(meet_all_cores, 49).messages(), HasSubstr("only 48 of the launch's 49 blocks"));
}

TEST(CrossCore, ACounterHoldsFifteen) {
  const auto messages = [](int sets) {
    const auto set_all = [&] {
      for (int i = 0; i < sets; ++i) issue(isa::CrossCoreSet{isa::CrossCoreMode::CubeVectors, Fixpipe, 2});
    };
    return TestChip().run_mixed(set_all, [] {}).messages();
  };
  EXPECT_EQ(messages(15), "");
  EXPECT_THAT(messages(16), HasSubstr("overflows its counter"));
}

TEST(Deadlock, NamesThePipeTheFlagAndTheLine) {
  const SourceLine wait{"kernel.cpp", 42};
  const Timeline timeline = TestChip().run_vector([&] { issue(isa::WaitFlag{Mte2, Vector, 5}, wait); }, 3);
  EXPECT_FALSE(timeline.outcome.completed);
  EXPECT_THAT(timeline.messages(), AllOf(HasSubstr("deadlock"), HasSubstr("vector core 0 and 2 more"),
                                         HasSubstr("pipe V waits for flag MTE2_V id 5"), HasSubstr("kernel.cpp:42")));
}

TEST(Deadlock, NamesTheCoreThatMissesABarrier) {
  const auto all_but_one = [] {
    if (block() != 2) meet_all_cores();
  };
  EXPECT_THAT(TestChip().run_vector(all_but_one, 4).messages(), HasSubstr("never set by vector core 2"));
}

TEST(Deadlock, AFullQueueKeepsTheSetFromBeingIssued) {
  const auto completes = [](int fillers) {
    const auto code = [&] {
      issue(isa::WaitFlag{Mte1, Cube, 0});
      for (int i = 0; i < fillers; ++i) issue(big_mmad);
      issue(isa::SetFlag{Mte1, Cube, 0});
    };
    return TestChip().run_cube(code).outcome.completed;
  };
  EXPECT_TRUE(completes(31));
  EXPECT_FALSE(completes(32));
}

TEST(Launch, ItsOverheadIsTheSumOfItsParts) {
  TestChip chip({"chip.clock_mhz=1000", "launch.start_ns=200", "launch.cold_start_ns=0", "launch.block_dispatch_ns=30",
                 "launch.block_start_ns=600", "launch.completion_ns=400"});
  EXPECT_EQ(chip.run_vector([] {}, 1).outcome.cycles, 200 + 30 + 600 + 400);
  EXPECT_EQ(chip.run_vector([] {}, 48).outcome.cycles, 200 + 48 * 30 + 600 + 400);
}

TEST(Launch, OnlyTheFirstAfterAFlushPaysForIt) {
  TestChip chip({"chip.clock_mhz=1000", "launch.first_start_ns=9000"});
  const Cycles usual = chip.run_vector([] {}).outcome.cycles;
  chip.device.empty_l2();
  EXPECT_EQ(chip.run_vector([] {}).outcome.cycles, usual + 9000);
  EXPECT_EQ(chip.run_vector([] {}).outcome.cycles, usual);
}

TEST(Launch, ItSaysWhichKeysOfTheConfigHaveNoEffect) {
  EXPECT_EQ(TestChip().run_vector([] {}).messages(), "");
  const std::string said = TestChip({"launch.mixed_start_ns=500"}).run_vector([] {}).messages();
  EXPECT_NE(said.find("launch.mixed_start_ns, which has no effect"), std::string::npos);
}

TEST(Launch, OneBlockMoreThanCoresRunsInASecondWave) {
  const auto work = [] {
    for (int i = 0; i < 100; ++i) issue(big_mmad);
  };
  EXPECT_LT(TestChip().run_cube(work, 24).last_done(), 55'000);
  const Timeline waves = TestChip().run_cube(work, 25);
  EXPECT_GT(waves.last_done(), 2 * 51'400);
  EXPECT_EQ(waves.on(Cube, "Mmad").back().core, (CoreId{CoreKind::Cube, 0}));
}

TEST(Launch, BlockCountsOutsideTheFieldAreRefused) {
  EXPECT_THROW(TestChip().run_vector([] {}, 0), TilingError);
  EXPECT_THROW(TestChip().run_vector([] {}, 65536), TilingError);
}

TEST(Faults, AReadOfAWholeBlockPastATensorNamesItAndItsLine) {
  TestChip chip;
  const TensorId x = chip.tensor(64);
  const auto load_from = [&](Bytes offset) {
    return chip.run_vector([&] { issue(copy(in(Space::Ub), gm(x, offset), 32), {"kernel.cpp", 7}); });
  };
  EXPECT_EQ(load_from(63).messages(), "");
  const Timeline past = load_from(64);
  EXPECT_THAT(past.messages(), HasSubstr("bounds: DataCopy reads bytes 64 to 95 of tensor 't0', which has 64 B"));
  EXPECT_EQ(past.outcome.diagnostics.at(0).locations.at(0), (Location{"kernel.cpp", 7}));
}

TEST(Faults, AWriteOneBytePastATensorIsOutOfBounds) {
  TestChip chip;
  const TensorId x = chip.tensor(64);
  EXPECT_THAT(chip.run_vector([&] { issue(copy(gm(x, 33), in(Space::Ub), 32)); }).messages(),
              HasSubstr("writes bytes 33 to 64 of tensor 't0', which has 64 B"));
}

TEST(Faults, ALaunchStopsAtTheFirstUnlessItKeepsGoing) {
  TestChip chip;
  const auto two_faults = [] {
    issue(add({.dst = 4}));
    issue(add({.dst = 196608}));
  };
  EXPECT_EQ(chip.run_vector(two_faults, 2).outcome.diagnostics.size(), 1);
  chip.options.keep_going = true;
  const Timeline timeline = chip.run_vector(two_faults, 2);
  EXPECT_EQ(timeline.outcome.diagnostics.size(), 2);
  EXPECT_TRUE(timeline.outcome.completed);
}

TEST(Faults, AKernelsExceptionReachesTheCallerAndTheChipRunsAgain) {
  TestChip chip;
  EXPECT_THROW(chip.run_vector([] { throw InputError("no"); }, 4), InputError);
  EXPECT_TRUE(chip.run_vector([] { issue(add()); }, 4).outcome.completed);
}

}  // namespace
}  // namespace npusim::testing
