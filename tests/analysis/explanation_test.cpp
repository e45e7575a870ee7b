#include "analysis/explanation.h"

#include <gmock/gmock.h>

#include <random>

#include "analysis/symptoms.h"
#include "analysis/timeline.h"
#include "tests/support/instructions.h"

namespace npusim::testing {
namespace {

using enum Pipe;

constexpr SourceLine line(std::uint32_t number) { return {"kernel.cpp", number}; }

// An fp32 Add of 64 repeats takes 64 cycles and 22 of latency; a bank conflict adds 64.
constexpr Cycles add_latency = 22;
// The vector pipe idles this long after a barrier, written or implied.
constexpr Cycles barrier_idle = 4;

class Explained {
 public:
  TestChip chip;

  void run(const TestChip::Code& cube, const TestChip::Code& vector, std::int64_t blocks = 1) {
    SiteTable sites;
    Explainer explainer(sites);
    StatisticsObserver statistics;
    chip.options.observers = explainer.observers();
    chip.options.observers.push_back(&statistics);
    timeline = chip.run_mixed(cube, vector, blocks);
    ASSERT_EQ(timeline.messages(), "");
    result = explainer.explain(chip.device.machine(), statistics.last_launch(),
                               imbalance_cycles(chip.device.machine(), statistics.last_launch()));
  }

  Cycles critical(std::uint32_t number, std::string_view pipe) const {
    Cycles cycles = 0;
    for (const CriticalEntry& entry : result.critical_path)
      cycles += entry.location.line == number && entry.pipe == pipe ? entry.cycles : 0;
    return cycles;
  }

  double idle(std::string_view pipe, IdleCause cause) const {
    double cycles = 0;
    for (const PipeIdleTime& each : result.idle) {
      for (const IdleShare& share : each.shares)
        cycles += each.pipe.label() == pipe && share.cause == cause ? share.cycles : 0;
    }
    return cycles;
  }

  Timeline timeline;
  Explanation result;
};

TEST(CriticalPath, FollowsFlagsAndSkipsWorkThatIsHidden) {
  Explained run;
  const TensorId x = run.chip.tensor(mebibyte);
  run.run(nullptr, [&] {
    issue(copy(in(Space::Ub), gm(x), 16 * kibibyte), line(1));
    issue(add({.dst = 0x28000, .src0 = 0x8000, .repeats = 8}), line(2));
    order(Mte2, Vector, line(3));
    issue(add(), line(4));
  });
  const Step load = run.timeline.on(Mte2, "DataCopy").at(0);
  EXPECT_EQ(run.critical(1, "aiv_mte2"), load.done - load.start);
  EXPECT_EQ(run.critical(2, "aiv_vector"), 0);
  EXPECT_EQ(run.critical(4, "aiv_vector"), 64 + add_latency);
  EXPECT_EQ(run.idle("aiv_vector", IdleCause::Flag), load.done + 1 - run.timeline.on(Vector, "Add").at(0).done);
}

TEST(CriticalPath, ChargesLatencyOnlyWhereItIsAwaitedHoweverLongTheChain) {
  Explained run;
  run.run(nullptr, [] {
    for (int i = 0; i < 1000; ++i) {
      issue(add({.dst = 0x20000}), line(1));
      issue(add({.dst = 0x24000}), line(2));
      issue(isa::Barrier{Vector}, line(3));
    }
  });
  EXPECT_EQ(run.critical(1, "aiv_vector"), 1000 * 64);
  EXPECT_EQ(run.critical(2, "aiv_vector"), 1000 * (64 + add_latency + barrier_idle));
  EXPECT_GT(run.idle("aiv_scalar", IdleCause::QueueFull), 1000 * 64);
}

TEST(CriticalPath, CrossesToTheSlowerOfTheOtherCores) {
  Explained run;
  run.run(
      [] {
        issue(isa::CrossCoreWait{1}, line(1));
        issue(isa::Mmad{.m = 128, .n = 128, .k = 128}, line(2));
      },
      [] {
        const bool is_slow = isa::running_core->place.sub_block == 1;
        issue(add({.repeats = is_slow ? 200U : 10U}), line(is_slow ? 3 : 4));
        issue(isa::CrossCoreSet{isa::CrossCoreMode::CubeVectors, Vector, 1}, line(5));
      });
  EXPECT_EQ(run.critical(3, "aiv_vector"), 200 + add_latency);
  EXPECT_EQ(run.critical(4, "aiv_vector"), 0);
  EXPECT_GE(run.critical(2, "aic_cube"), 512);
  EXPECT_EQ(run.idle("aic_cube", IdleCause::OtherCore), run.timeline.on(Scalar, "CrossCoreWaitFlag").at(0).start);
}

TEST(CriticalPath, RunsThroughEveryWaveOfBlocks) {
  Explained run;
  run.run(nullptr, [] { issue(add({.repeats = 200}), line(1)); }, 1);
  EXPECT_EQ(run.critical(1, "aiv_vector"), 200 + add_latency);
  run.run(
      nullptr,
      [] {
        for (int i = 0; i < 100; ++i) issue(add({.repeats = 200}), line(1));
      },
      3 * run.chip.device.machine().vector_cores);
  EXPECT_EQ(run.critical(1, "aiv_vector"), 3 * (100 * (200 + add_latency) + 99 * barrier_idle));
}

void random_program(std::uint32_t seed, TensorId tensor) {
  std::mt19937 random(seed + static_cast<std::uint32_t>(isa::running_core->place.block));
  const auto pick = [&](std::uint32_t count) { return static_cast<std::uint32_t>(random() % count); };
  constexpr std::array pipes = {Mte2, Vector, Mte3, Scalar};
  for (std::uint32_t left = pick(120); left > 0; --left) {
    const std::uint32_t choice = pick(8);
    const Bytes bytes = block_bytes * (1 + pick(200));
    const std::uint32_t from = pick(4);
    if (choice == 0) issue(copy(in(Space::Ub), gm(tensor, 512 * pick(1000)), bytes), line(1));
    if (choice == 1) issue(copy(gm(tensor, 512 * pick(1000)), in(Space::Ub, 0x20000), bytes), line(2));
    if (choice == 2 || choice == 3) issue(add({.dst = 0x20000 + 0x4000 * pick(2), .repeats = 1 + pick(64)}), line(3));
    if (choice == 4) issue(isa::Barrier{from == 3 ? All : pipes[from]}, line(4));
    if (choice == 5) issue(isa::ScalarAccess{in(Space::Ub, 0x20000), 4}, line(5));
    if (choice >= 6) order(pipes[from], pipes[(from + 1 + pick(3)) % 4], line(6));
  }
}

TEST(Explanation, AccountsForEveryCycleOfRandomPrograms) {
  for (std::uint32_t seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    Explained run;
    const TensorId tensor = run.chip.tensor(mebibyte);
    run.run(nullptr, [&] { random_program(1000 * seed, tensor); }, 1 + 5 * seed);
    Cycles critical = 0;
    for (const CriticalEntry& entry : run.result.critical_path) {
      EXPECT_GT(entry.cycles, 0);
      critical += entry.cycles;
    }
    EXPECT_EQ(critical, run.timeline.outcome.cycles);
    for (const PipeIdleTime& pipe : run.result.idle) {
      double cycles = pipe.busy_cycles;
      for (const IdleShare& share : pipe.shares) cycles += share.cycles;
      EXPECT_NEAR(cycles, run.timeline.outcome.cycles, 1e-6) << pipe.pipe.label();
    }
  }
}

// The leading finding when every vector core runs `step` many times.
Finding first_finding(const std::function<void(TensorId, int)>& step) {
  Explained run;
  const TensorId tensor = run.chip.cached_tensor(16 * mebibyte);
  run.run(
      nullptr,
      [&] {
        for (int i = 0; i < 400; ++i) step(tensor, i);
      },
      run.chip.device.machine().vector_cores);
  return run.result.findings.at(0);
}

TEST(Findings, NameABankConflictAndItsCost) {
  const Finding found = first_finding(
      [](TensorId, int i) { issue(add({.dst = i % 2 == 0 ? 0x20000U : 0x24000U, .src1 = 0x4000}), line(7)); });
  EXPECT_EQ(found.kind, "bank_conflicts");
  EXPECT_EQ(found.location.line, 7);
  EXPECT_NEAR(found.cycles, 400 * 64, 200 * add_latency);
}

TEST(Findings, NameInstructionsThatAreShortNextToTheirLatency) {
  const Finding found = first_finding([](TensorId, int) {
    for (int i = 0; i < 10; ++i) issue(add({.repeats = 4}), line(8));
  });
  EXPECT_EQ(found.kind, "exposed_latency");
  EXPECT_EQ(found.location.line, 8);
}

TEST(Findings, NameShortBursts) {
  const Finding found = first_finding([](TensorId x, int i) {
    const Address source = gm(x, (isa::running_core->place.block * 400 + i) * 32);
    issue(isa::BlockCopy{.dst = in(Space::Ub), .src = source, .bursts = 64, .burst_blocks = 1, .src_gap_blocks = 4095},
          line(9));
  });
  EXPECT_EQ(found.kind, "short_bursts");
  EXPECT_EQ(found.location.line, 9);
}

TEST(Findings, NameIdleCores) {
  Explained run;
  run.run(nullptr, [] {
    for (int i = 0; i < 1000; ++i) issue(add({.repeats = 200}));
  });
  EXPECT_EQ(run.result.findings.at(0).kind, "imbalance");
  EXPECT_THAT(run.result.findings.at(0).message, ::testing::HasSubstr("only 1 of the 48 vector cores"));
}

TEST(PageTimeline, KeepsTheFirstCoresWholeWhenItIsFull) {
  TestChip chip;
  SiteTable sites;
  npusim::Timeline timeline(chip.device.machine(), sites, {}, 450);
  chip.options.observers = {&timeline};
  chip.run_vector(
      [] {
        for (int i = 0; i < 100; ++i) issue(add());
      },
      48);
  for (const auto& core : timeline.cores()) {
    if (!core.used) continue;
    const auto& lane = core.lanes[index_of(Vector)];
    EXPECT_EQ(lane.slices.size(), core.id.index < 4 ? 100 : 0) << name_of(core.id);
    double busy = 0;
    for (const double sum : lane.busy.sums()) busy += sum;
    EXPECT_NEAR(busy, 100 * (64 + add_latency), 1e-6);
  }
}

}  // namespace
}  // namespace npusim::testing
