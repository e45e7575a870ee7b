#include <gtest/gtest.h>

#include <random>

#include "sim/config/config.h"
#include "sim/config/timing.h"
#include "sim/memory/gm_transfer.h"
#include "sim/memory/l2_cache.h"
#include "sim/memory/shared_bandwidth.h"
#include "tests/support/instructions.h"

namespace npusim::testing {
namespace {

constexpr Bytes line = 512;

// An L2 of 1 MiB, whose accesses lie far apart in time unless a test says otherwise.
class SmallL2 : public ::testing::Test {
 protected:
  SmallL2() { cache_.cover(16 * mebibyte); }

  L2Outcome access(const isa::Pattern& pattern, bool writes = false, Cycles delay = 10'000) {
    return cache_.access({pattern, writes, !writes, line, time_ += delay});
  }
  L2Outcome read(Bytes offset, Bytes bytes) { return access({gm(0, offset), bytes}); }

 private:
  Machine machine_ = load_machine(default_config, {"memory.l2.size_bytes=1048576"});
  L2Cache cache_{machine_};
  Cycles time_ = 0;
};

TEST_F(SmallL2, APassThatFitsHitsTheSecondTime) {
  EXPECT_EQ(read(0, mebibyte).hbm_read_bytes, mebibyte);
  EXPECT_EQ(read(0, mebibyte).hit_bytes, mebibyte);
}

TEST_F(SmallL2, APassThatIsHalfAgainTooLargeNeverHits) {
  for (int pass = 0; pass < 4; ++pass) EXPECT_EQ(read(0, 3 * mebibyte / 2).hit_bytes, 0);
}

TEST_F(SmallL2, EachNewWorkingSetThatFitsReplacesTheOldOnes) {
  constexpr Bytes part = 600 * kibibyte;
  for (Bytes at = 0; at < 4 * part; at += part) {
    read(at, part);
    for (int pass = 0; pass < 3; ++pass) EXPECT_EQ(read(at, part).hit_bytes, part);
  }
}

TEST_F(SmallL2, AMisalignedBurstPaysForEverySectorThatItTouches) {
  EXPECT_EQ(read(0, 4 * line).hbm_read_bytes, 4 * line);
  EXPECT_EQ(read(8 * line + 2, 4 * line).hbm_read_bytes, 4 * line + 128);
}

TEST_F(SmallL2, AStoreReachesHbmOnlyWhenItIsEvicted) {
  const L2Outcome store = access({gm(0), 64 * kibibyte}, true);
  EXPECT_EQ(store.hbm_read_bytes + store.hbm_write_bytes, 0);
  EXPECT_EQ(read(mebibyte, mebibyte - 64 * kibibyte).hbm_write_bytes, 0);
  EXPECT_EQ(read(2 * mebibyte, mebibyte).hbm_write_bytes, 64 * kibibyte);
}

TEST_F(SmallL2, ABypassingReadLeavesNothingBehind) {
  EXPECT_EQ(access({{.bypass_l2 = true}, 4 * line}).hbm_read_bytes, 4 * line);
  EXPECT_EQ(read(0, 4 * line).hit_bytes, 0);
}

TEST_F(SmallL2, ALineUnderWayCostsItsLatencyButNoBytes) {
  read(0, line);
  const L2Outcome early = access({gm(0), line}, false, 100);
  EXPECT_EQ(early.slow_requests, 1);
  EXPECT_EQ(early.hbm_read_bytes, 0);
  EXPECT_EQ(read(0, line).fast_requests, 1);
}

TEST_F(SmallL2, AStridedPatternCostsWhatItsBurstsCostOneByOne) {
  read(0, mebibyte);
  std::mt19937 random(1);
  const auto below = [&](std::int64_t limit) { return static_cast<std::int64_t>(random() % limit); };
  for (int i = 0; i < 200; ++i) {
    const Bytes burst = 1 + below(2000);
    const isa::Pattern pattern{
        gm(0, below(4096)), burst, {1 + below(40), burst + below(3000)}, {1 + below(3), 200'000}};
    L2Outcome sum;
    pattern.for_each_run([&](Bytes offset) {
      const L2Outcome one = read(offset, burst);
      sum.fast_requests += one.fast_requests;
      sum.partial_pieces += one.partial_pieces;
      sum.sector_bytes += one.sector_bytes;
    });
    const L2Outcome whole = access(pattern);
    EXPECT_EQ(whole.hit_bytes, pattern.bytes());
    EXPECT_EQ(std::tuple(whole.fast_requests, whole.partial_pieces, whole.sector_bytes),
              std::tuple(sum.fast_requests, sum.partial_pieces, sum.sector_bytes));
  }
}

TEST(SharedBandwidth, TransfersUnderWayShareItEqually) {
  SharedBandwidth limit(10);
  limit.add(0, 1000, 0);
  limit.add(50, 100, 1);
  EXPECT_EQ(limit.next_finish(), 70);
  EXPECT_EQ(limit.finish(), 1);
  EXPECT_EQ(limit.next_finish(), 110);
}

// Each of `blocks` cores streams its own `bytes` through UB. Returns the GB/s of all together.
double streaming_rate(TestChip& chip, TensorId tensor, std::int64_t blocks, Bytes bytes) {
  constexpr Bytes tile = 64 * kibibyte;
  const auto stream = [&] {
    const Bytes first = isa::running_core->place.block * bytes;
    for (Bytes at = 0; at < bytes; at += tile) issue(copy(in(Space::Ub), gm(tensor, first + at), tile));
  };
  return chip.device.machine().gb_per_s(blocks * bytes, chip.run_vector(stream, blocks).last_done());
}

TEST(GlobalMemory, AllCoresTogetherReadHbmAtItsMeasuredRate) {
  TestChip chip;
  // Silicon read 302 MB in a launch of 215.8 us, and each further pass took 204 us.
  EXPECT_NEAR(streaming_rate(chip, chip.tensor(192 * mebibyte), 48, 4 * mebibyte), 1480, 30);
}

TEST(GlobalMemory, AllCoresTogetherReadL2AtItsMeasuredRate) {
  TestChip chip;
  const double rate = streaming_rate(chip, chip.cached_tensor(96 * mebibyte), 48, 2 * mebibyte);
  EXPECT_GT(rate, 5000);
  EXPECT_LT(rate, 6200);
}

TEST(GlobalMemory, TheFirstHalfOfTheCoresGetOnlyHalfOfL2sRate) {
  const auto rate_with = [](const char* groups) {
    TestChip chip({groups, "memory.l2.bandwidth_gb_per_s=1000", "memory.l2.efficiency=1"});
    return streaming_rate(chip, chip.cached_tensor(48 * mebibyte), 24, 2 * mebibyte);
  };
  EXPECT_NEAR(rate_with("memory.l2.core_groups=2"), 500, 15);
  EXPECT_NEAR(rate_with("memory.l2.core_groups=1"), 1000, 30);
}

TEST(GlobalMemory, ShortRequestsTakeL2LongerThanTheirBytes) {
  const TestChip chip({"memory.l2.request_overhead_bytes=128"});
  EXPECT_DOUBLE_EQ(l2_claim(1024, 2, chip.device.machine()), 1024);
  EXPECT_DOUBLE_EQ(l2_claim(1024, 4, chip.device.machine()), 1024 * 1.2);
}

TEST(GlobalMemory, AWrittenByteTakesItsShareOfL2sTime) {
  const auto cycles = [](bool stores) {
    TestChip chip({"memory.l2.bandwidth_gb_per_s=10", "memory.l2.write_cost=0.5"});
    const Address global = gm(chip.cached_tensor(mebibyte));
    const isa::BlockCopy move = stores ? copy(global, in(Space::Ub), 65536) : copy(in(Space::Ub), global, 65536);
    return static_cast<double>(chip.run_vector([&] { issue(move); }).last_done());
  };
  EXPECT_NEAR(cycles(true) / cycles(false), 0.5, 0.01);
}

TEST(GlobalMemory, OneCoreReadsL2AtItsPortsRateAndHbmMoreSlowly) {
  constexpr double port_gb_per_s = 128 * 1.85;
  TestChip chip;
  EXPECT_NEAR(streaming_rate(chip, chip.cached_tensor(4 * mebibyte), 1, 4 * mebibyte), port_gb_per_s, 7);
  EXPECT_NEAR(streaming_rate(chip, chip.tensor(4 * mebibyte), 1, 4 * mebibyte), 78 * 1.85, 5);
}

TEST(GlobalMemory, AStoreToLinesThatL2LacksRunsAtHbmsPace) {
  TestChip chip;
  const isa::BlockCopy store = copy(gm(chip.tensor(mebibyte)), in(Space::Ub), 64 * kibibyte);
  const auto stores = chip.run_vector([&] {
                            issue(store);
                            issue(store);
                          })
                          .on(Pipe::Mte3, "DataCopy");
  EXPECT_NEAR(stores[0].done - stores[0].start, 971, 30);
  EXPECT_NEAR(stores[1].end - stores[1].start, 65536.0 / 108, 10);
}

TEST(GlobalMemory, ShortCopiesFollowEachOtherNoFasterThanTheEnginesFloor) {
  TestChip chip;
  const TensorId x = chip.cached_tensor(mebibyte);
  const auto loads = chip.run_vector([&] {
                           for (Bytes at = 0; at < 1024; at += 128) issue(copy(in(Space::Ub, at), gm(x, at), 128));
                         })
                         .on(Pipe::Mte2, "DataCopy");
  EXPECT_NEAR((loads.back().start - loads.front().start) / 7.0, 20.6, 1);
}

TEST(GlobalMemory, CoresTakeTurnsOnOneLine) {
  const auto cycles = [](Bytes apart) {
    TestChip chip;
    const TensorId x = chip.cached_tensor(mebibyte);
    const auto read = [&] {
      for (int i = 0; i < 13; ++i) {
        issue(copy(in(Space::Ub), gm(x, isa::running_core->place.block * apart), block_bytes));
        issue(isa::Barrier{Pipe::Mte2});
      }
    };
    return chip.run_vector(read, 20).last_done();
  };
  // Silicon takes about 9 us at 1650 MHz for 256 such reads.
  EXPECT_NEAR(cycles(0), 14850, 1200);
  EXPECT_LT(cycles(line), 4500);
}

TEST(GlobalMemory, TheFixpipeWritesATileInItsMeasuredTime) {
  TestChip chip;
  const isa::Fixpipe tile{
      .dst = gm(chip.cached_tensor(mebibyte)), .m = 128, .n = 128, .src_strip_pitch = 128, .dst_pitch = 128};
  const Step step = chip.run_cube([&] { issue(tile); }).on(Pipe::Fixpipe, "Fixpipe").at(0);
  EXPECT_NEAR(step.end - step.start, 817, 16);
}

TEST(GlobalMemory, AnIsolatedLoadFromL2FollowsTheMeasuredCurve) {
  for (const auto& [kib, measured] : {std::pair{1, 216}, {4, 238}, {32, 485}, {64, 747}, {128, 1229}}) {
    TestChip chip({"chip.clock_mhz=1800"});
    const isa::BlockCopy load = copy(in(Space::Ub), gm(chip.cached_tensor(mebibyte)), kib * kibibyte);
    const Step step = chip.run_vector([&] { issue(load); }).on(Pipe::Mte2, "DataCopy").at(0);
    EXPECT_NEAR(step.done - step.start, measured, 0.1 * measured) << kib << " KiB";
  }
}

TEST(GlobalMemory, AnIsolatedShortStoreTakesItsMeasuredTime) {
  for (const auto& [kib, measured] : {std::pair{1, 155}, {4, 186}}) {
    TestChip chip;
    const isa::BlockCopy store = copy(gm(chip.tensor(mebibyte)), in(Space::Ub), kib * kibibyte);
    const Step step = chip.run_vector([&] { issue(store); }).on(Pipe::Mte3, "DataCopy").at(0);
    EXPECT_NEAR(step.done - step.start, measured, 0.1 * measured) << kib << " KiB";
  }
}

TEST(GlobalMemory, APipeStartsItsNextTransferBeforeTheLastOnesLatencyEnds) {
  TestChip chip;
  const TensorId x = chip.cached_tensor(mebibyte);
  const auto loads = chip.run_vector([&] {
                           issue(copy(in(Space::Ub), gm(x), 16 * kibibyte));
                           issue(copy(in(Space::Ub, 16 * kibibyte), gm(x, 16 * kibibyte), 16 * kibibyte));
                         })
                         .on(Pipe::Mte2, "DataCopy");
  EXPECT_EQ(loads[1].start, loads[0].end);
  EXPECT_GT(loads[0].done, loads[1].start + 150);
}

// Rows of fp16 into L1, far apart in GM.
isa::Nd2NzCopy rows_of(Address src, std::uint32_t rows, std::uint32_t columns, std::uint32_t pitch = 4096) {
  return {.dst = in(Space::L1),
          .src = src,
          .rows = rows,
          .columns = columns,
          .src_row_pitch = pitch,
          .dst_strip_pitch_blocks = rows};
}

TEST(GlobalMemory, EachWindowOfRequestsTakesOneRoundTrip) {
  const auto cycles = [](std::uint32_t rows) {
    TestChip chip({"dma.outstanding_requests=64", "memory.l2.read_latency_cycles=200", "memory.saturation_sharpness=64",
                   "paths.gm_to_l1.bytes_per_cycle=128", "paths.gm_to_l1.issue_cycles=0"});
    const isa::Nd2NzCopy load = rows_of(gm(chip.cached_tensor(4 * mebibyte)), rows, 64);
    const Step step = chip.run_cube([&] { issue(load); }).on(Pipe::Mte2, "DataCopyNd2Nz").at(0);
    return step.done - step.start;
  };
  // The last window's sectors then cross the port, one in each cycle.
  EXPECT_EQ(cycles(64), 200 + 64);
  EXPECT_EQ(cycles(256), 4 * 200 + 64);
}

TEST(GlobalMemory, NdToNzCrawlsOnceItsRowsLeaveTheSectorsEdges) {
  const auto held = [](std::uint32_t pitch) {
    TestChip chip;
    const isa::Nd2NzCopy load = rows_of(gm(chip.tensor(2 * mebibyte)), 64, 256, pitch);
    const Step step = chip.run_cube([&] { issue(load); }).on(Pipe::Mte2, "DataCopyNd2Nz").at(0);
    return step.end - step.start;
  };
  // Silicon takes 2,034 cycles for such a copy beside 23 others, and half of that if the rows are aligned.
  EXPECT_NEAR(held(12287), 2034, 300);
  EXPECT_LT(held(12288), 1033);
}

TEST(GlobalMemory, AStoreToNewLinesWaitsBehindOtherCoresMisses) {
  constexpr Bytes tile = 64 * kibibyte;
  const auto store_cycles = [](std::int64_t blocks, bool is_cached) {
    TestChip chip;
    const TensorId x = chip.tensor(48 * mebibyte);
    const TensorId z = is_cached ? chip.cached_tensor(tile) : chip.tensor(tile);
    const auto code = [&] {
      const std::int64_t block = isa::running_core->place.block;
      for (Bytes at = 0; at < (block == 0 ? 2 : 8) * tile; at += tile)
        issue(copy(in(Space::Ub), gm(x, block * mebibyte + at), tile));
      order(Pipe::Mte2, Pipe::Mte3);
      if (block == 0) issue(copy(gm(z), in(Space::Ub), tile));
    };
    const Step store = chip.run_vector(code, blocks).on(Pipe::Mte3, "DataCopy").at(0);
    return store.end - store.start;
  };
  // Beside loads that saturate HBM, silicon's stores take about two thirds as long for each byte as they do: 2,600.
  EXPECT_NEAR(store_cycles(48, false), 2600, 700);
  EXPECT_LT(store_cycles(1, false), 1000);
  EXPECT_LT(store_cycles(48, true), 1000);
}

TEST(L1, LoadsLoseTheShareOfItsCyclesThatAFillTakes) {
  const auto load_cycles = [](int fills) {
    TestChip chip({"paths.gm_to_l1.bytes_per_cycle=128", "memory.saturation_sharpness=64"});
    const TensorId x = chip.cached_tensor(mebibyte);
    const auto code = [&] {
      for (int i = 0; i < fills; ++i) {
        issue(copy(in(Space::L1, Bytes{i} * 128 * kibibyte), gm(x), 128 * kibibyte));
        if (i == 0) order(Pipe::Mte2, Pipe::Mte1);
      }
      issue(isa::Load2d{.dst = in(Space::L0a), .src = in(Space::L1), .repeats = 120});
    };
    const Step load = chip.run_cube(code).on(Pipe::Mte1, "LoadData").at(0);
    return load.end - load.start;
  };
  EXPECT_EQ(load_cycles(1), 242);
  // The second fill takes 128 of the 512 B that the banks serve in a cycle.
  EXPECT_NEAR(load_cycles(2), 242 / 0.75, 2);
}

TEST(GlobalMemory, BurstsThatEndInsideASectorAreChargedAsLost) {
  const auto lost = [](std::uint32_t burst_bytes) {
    TestChip chip;
    const isa::PaddedCopy rows{.dst = in(Space::Ub),
                               .src = gm(chip.cached_tensor(mebibyte)),
                               .bursts = 100,
                               .burst_bytes = burst_bytes,
                               .gm_gap_bytes = 1024 - burst_bytes};
    return chip.run_vector([&] { issue(rows); }).on(Pipe::Mte2, "DataCopyPad").at(0).losses.short_bursts;
  };
  EXPECT_EQ(lost(512), 0);
  EXPECT_GT(lost(514), 100);
}

}  // namespace
}  // namespace npusim::testing
