#include <bitset>
#include <optional>
#include <random>

#include "tests/analysis/hazard/sample.h"

namespace npusim::testing {
namespace {

using namespace AscendC;
using enum HardEvent;

// Doubles three tiles through one pair of buffers, with every flag but `dropped`.
Report doubling_without(std::optional<HardEvent> dropped) {
  return check_vector([=](Core& core) {
    const Local in = core.buffer();
    const Local out = core.buffer();
    for (int tile = 0; tile < 3; ++tile) {
      DataCopy(in, core.x[64 * tile], 64);
      if (dropped != MTE2_V) sync<MTE2_V>();
      Add(out, in, in, 64);
      if (dropped != V_MTE2) sync<V_MTE2>();
      if (dropped != V_MTE3) sync<V_MTE3>();
      DataCopy(core.z[64 * tile], out, 64);
      if (dropped != MTE3_V) sync<MTE3_V>();
    }
  });
}

TEST(PipeRaces, EachOfALoopsFourFlagsIsNamedWhenDropped) {
  EXPECT_TRUE(is_clean(doubling_without(std::nullopt)));
  EXPECT_TRUE(finds(doubling_without(MTE2_V), "race", {"Add on pipe V reads", "SetFlag<HardEvent::MTE2_V>"}));
  EXPECT_TRUE(finds(doubling_without(V_MTE2), "race", {"may still be reading", "SetFlag<HardEvent::V_MTE2>"}));
  EXPECT_TRUE(finds(doubling_without(V_MTE3), "race", {"may still be writing", "SetFlag<HardEvent::V_MTE3>"}));
  EXPECT_TRUE(finds(doubling_without(MTE3_V), "race", {"Add on pipe V writes", "SetFlag<HardEvent::MTE3_V>"}));
}

TEST(PipeRaces, AReportNamesBothLinesTheBufferAndTheBytes) {
  const std::uint32_t first = __LINE__ + 3;
  const Report report = check_vector([](Core& core) {
    core.buffer(8);
    const Local in = core.buffer();
    DataCopy(in[16], core.x, 16);
    Abs(in, in, 64);
  });
  ASSERT_TRUE(finds(
      report, "race",
      {"bytes 64 to 127 of the VECCALC TBuf at UB offset 32", "declared at races_test.cpp:" + std::to_string(first)}));
  EXPECT_EQ(report[0].locations, (std::vector<Location>{{__FILE__, first + 2}, {__FILE__, first + 1}}));
}

TEST(PipeRaces, ARaceThatTimingHidesIsFound) {
  const Report report = check_vector([](Core& core) {
    const Local in = core.buffer();
    const Local other = core.buffer(16384);
    DataCopy(in, core.x, 64);
    for (int i = 0; i < 100; ++i) Duplicate(other, 1.0F, 16384);  // far longer than the load
    Abs(in, in, 64);
  });
  EXPECT_TRUE(finds(report, "race", {"MTE2_V"}));
}

TEST(PipeRaces, AWaitInALoopThatRanZeroTimes) {
  const auto with_rounds = [](int rounds) {
    return check_vector([=](Core& core) {
      const Local in = core.buffer();
      DataCopy(in, core.x, 64);
      SetFlag<MTE2_V>(0);
      for (int round = 0; round < rounds; ++round) WaitFlag<MTE2_V>(0);
      Abs(in, in, 64);
    });
  };
  EXPECT_TRUE(is_clean(with_rounds(1)));
  EXPECT_TRUE(finds(with_rounds(0), "race flag", {"no WaitFlag<HardEvent::MTE2_V> runs between", "left set"}));
}

TEST(PipeRaces, AFlagSetBeforeTheWorkOrdersNothing) {
  const Report report = check_vector([](Core& core) {
    const Local in = core.buffer();
    SetFlag<MTE2_V>(0);
    DataCopy(in, core.x, 64);
    WaitFlag<MTE2_V>(0);
    Abs(in, in, 64);
  });
  EXPECT_TRUE(finds(report, "race"));
}

TEST(PipeRaces, OnlySharedBytesCount) {
  const auto with_mask = [](int lanes) {
    return check_vector([=](Core& core) {
      const Local rows = core.buffer(256);
      DataCopy(rows[32], core.x, {4, 4, 0, 4});  // the right half of each row
      Duplicate(rows, 0.0F, lanes, 4, 1, 8);
      Abs(rows, rows, lanes, 4, {});
    });
  };
  EXPECT_TRUE(is_clean(with_mask(32)));
  EXPECT_TRUE(finds(with_mask(33), "race", {"bytes 128 to 131"}));
}

TEST(PipeRaces, TwoWritesRaceOnlyIfSomethingReadsThem) {
  const auto storing = [](int floats) {
    return check_vector([=](Core& core) {
      const Local row = core.buffer();
      Duplicate(row[32], 0.0F, 32);
      DataCopy(row, core.x, 64);
      PipeBarrier<PIPE_ALL>();
      DataCopy(core.z, row, floats);
    });
  };
  EXPECT_TRUE(is_clean(storing(32)));
  EXPECT_TRUE(finds(storing(40), "race", {"V_MTE2"}));
}

TEST(PipeRaces, OverlappingCopiesOfOnePipeNeedABarrier) {
  const auto with_barrier = [](bool has_barrier) {
    return check_vector([=](Core& core) {
      const Local row = core.buffer();
      DataCopy(row, core.x, 64);
      sync<MTE2_MTE3>();
      DataCopy(core.z, row, 64);
      if (has_barrier) PipeBarrier<PIPE_MTE3>();
      DataCopy(core.z[60], row, 64);
    });
  };
  EXPECT_TRUE(is_clean(with_barrier(true)));
  EXPECT_TRUE(finds(with_barrier(false), "race", {"bytes 240 to 255 of tensor 'z'", "PipeBarrier<PIPE_MTE3>"}));
}

TEST(PipeRaces, ACoreMustAwaitItsOwnStoreBeforeLoadingIt) {
  const auto with_flag = [](bool has_flag) {
    return check_vector([=](Core& core) {
      const Local row = core.buffer();
      Duplicate(row, 1.0F, 64);
      sync<V_MTE3>();
      DataCopy(core.w, row, 64);
      if (has_flag) sync<MTE3_MTE2>();
      DataCopy(core.buffer(), core.w, 64);
    });
  };
  EXPECT_TRUE(is_clean(with_flag(true)));
  EXPECT_TRUE(finds(with_flag(false), "race", {"tensor 'w'", "MTE3_MTE2"}));
}

TEST(PipeRaces, TheCompilerOrdersVectorAndScalarWork) {
  const Report report = check_vector([](Core& core) {
    const Local row = core.buffer();
    DataCopy(row, core.x, 64);
    const float first = row.GetValue(0);
    Adds(row, row, first, 64);  // after the load, as the scalar unit has waited for that
    Mul(row, row, row, 64);
    row.SetValue(1, row.GetValue(2));
    DataCopy(core.z, row, 64);
    row.SetValue(0, 0.0F);
  });
  EXPECT_TRUE(is_clean(report));
}

TEST(PipeRaces, QueuesOrderTheirOwnPairOfPipesAndNoOther) {
  const auto through_vector = [](bool computes) {
    return check_vector([=](Core& core) {
      TQue<TPosition::VECIN, 2> inputs;
      TQue<TPosition::VECOUT, 2> outputs;
      core.pipe.InitBuffer(inputs, 2, 256);
      core.pipe.InitBuffer(outputs, 2, 256);
      for (int tile = 0; tile < (computes ? 9 : 1); ++tile) {
        const Local in = inputs.AllocTensor<float>();
        DataCopy(in, core.x[64 * tile], 64);
        inputs.EnQue(in);
        inputs.DeQue<float>();
        const Local out = outputs.AllocTensor<float>();
        if (computes) Abs(out, in, 64);
        if (!computes) DataCopy(core.z, in, 64);
        outputs.EnQue(out);
        inputs.FreeTensor(in);
        outputs.DeQue<float>();
        if (computes) DataCopy(core.z[64 * tile], out, 64);
        outputs.FreeTensor(out);
      }
    });
  };
  EXPECT_TRUE(is_clean(through_vector(true)));
  EXPECT_TRUE(finds(through_vector(false), "race", {"VECIN queue", "MTE2_MTE3"}));
}

// One instruction of a random program over four blocks of UB.
struct Action {
  Pipe pipe = Pipe::Vector;
  std::bitset<4> reads;
  std::bitset<4> writes;
  std::bitset<32> follows;  // the actions that are sure to be complete when it starts
};

// Issues the program, and works its order out by brute force.
std::vector<Action> issue_random_program(Core& core, std::mt19937& random) {
  constexpr std::array pipes = {PIPE_MTE2, PIPE_V, PIPE_MTE3};
  const Local ub = core.buffer(32);
  Duplicate(ub, 0.0F, 32);
  PipeBarrier<PIPE_ALL>();
  std::vector<Action> actions;
  std::array<std::bitset<32>, 3> issued;
  std::array<std::bitset<32>, 3> known;
  while (actions.size() < 6) {
    const std::size_t from = random() % 3;
    if (const std::size_t to = random() % 3; random() % 8 != 0) {
      if (from == to) pipe_barrier(pipes[from]);
      if (from != to) set_flag(pipes[from], pipes[to], 0);
      if (from != to) wait_flag(pipes[from], pipes[to], 0);
      known[to] |= known[from] | issued[from];
      continue;
    }
    const std::size_t first = random() % 3;
    const std::size_t other = random() % 4;
    Action& action = actions.emplace_back(Action{.pipe = static_cast<Pipe>(pipes[from]), .follows = known[from]});
    issued[from].set(actions.size() - 1);
    if (action.pipe == Pipe::Mte2) {
      DataCopy(ub[8 * first], core.x, 16);
      action.writes = 3U << first;
    } else if (action.pipe == Pipe::Mte3) {
      DataCopy(core.z[16 * actions.size()], ub[8 * first], 16);
      action.reads = 3U << first;
    } else {
      Abs(ub[8 * other], ub[8 * first], 8);
      action.reads.set(first);
      action.writes.set(other);
    }
  }
  return actions;
}

TEST(PipeRaces, RandomProgramsAgreeWithABruteForceOrder) {
  std::array<int, 2> verdicts{};
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    std::vector<Action> actions;
    const Report report = check_vector([&](Core& core) { actions = issue_random_program(core, random); });
    bool must_report = false;
    bool may_report = false;
    for (std::size_t j = 0; j < actions.size(); ++j) {
      for (std::size_t i = 0; i < j; ++i) {
        const Action& a = actions[i];
        const Action& b = actions[j];
        if (b.follows[i] || (a.pipe == Pipe::Vector && b.pipe == Pipe::Vector)) continue;
        must_report = must_report || ((a.reads & b.writes) | (a.writes & b.reads)).any();
        may_report = may_report || (a.writes & b.writes).any();
      }
    }
    if (!must_report && may_report) continue;
    EXPECT_EQ(!report.empty(), must_report) << "seed " << seed;
    ++verdicts[must_report ? 1 : 0];
  }
  EXPECT_GT(std::min(verdicts[0], verdicts[1]), 50);
}

struct Product {
  std::optional<HardEvent> dropped;
  bool unit_flag = false;
  int side = 64;  // of C
  bool separates_mmads = false;
};

// Two tiles of C, each the sum of two products, all through the same buffers.
void multiply(Core& core, const Product& p) {
  const LocalTensor<float> l1(TPosition::A1, 0, 1024);
  const LocalTensor<float> a(TPosition::A2, 0, 1024);
  const LocalTensor<float> b(TPosition::B2, 0, 1024);
  const LocalTensor<float> c(TPosition::CO1, 0, 4096);
  for (int tile = 0; tile < 2; ++tile) {
    DataCopy(l1, core.x, 1024);
    if (p.dropped != MTE2_MTE1) sync<MTE2_MTE1>();
    LoadData(a, l1, {0, 4, 1, 0, 0, false, 0});
    LoadData(b, l1, {0, 4, 1, 0, 0, false, 0});
    if (p.dropped != MTE1_MTE2) sync<MTE1_MTE2>();
    if (p.dropped != MTE1_M) sync<MTE1_M>();
    Mmad(c, a, b, {p.side, p.side, 8, p.unit_flag ? 2 : 0, false, true});
    if (p.separates_mmads) PipeBarrier<PIPE_M>();
    Mmad(c, a, b, {p.side, p.side, 8, p.unit_flag ? 3 : 0, false, false});
    if (p.dropped != M_MTE1) sync<M_MTE1>();
    if (p.dropped != M_FIX && !p.unit_flag) sync<M_FIX>();
    Fixpipe(tile == 0 ? core.w : core.z, c,
            {p.side, p.side, p.side, p.side, false, NoQuant, 0, 1, 0, 0, p.unit_flag ? 3 : 0});
    if (p.dropped != FIX_M && !p.unit_flag) sync<FIX_M>();
  }
}

Report check_product(const Product& product) {
  return check_cube([&](Core& core) { multiply(core, product); });
}

TEST(CubeRaces, NothingIsImpliedOnTheCube) {
  EXPECT_TRUE(is_clean(check_product({})));
  for (const auto& [event, name] :
       {std::pair(MTE2_MTE1, "MTE2_MTE1>"), std::pair(MTE1_MTE2, "MTE1_MTE2>"), std::pair(MTE1_M, "MTE1_M>"),
        std::pair(M_MTE1, "M_MTE1>"), std::pair(M_FIX, "M_FIX>"), std::pair(FIX_M, "FIX_M>")}) {
    const Report report = check_product({.dropped = event});
    ASSERT_FALSE(report.empty()) << name;
    EXPECT_TRUE(finds({report.front()}, "race", {name}));
  }
}

TEST(CubeRaces, TheUnitFlagStandsForBothFlagsOfL0c) { EXPECT_TRUE(is_clean(check_product({.unit_flag = true}))); }

TEST(CubeRaces, MmadsOfUnderTenFractalsNeedABarrier) {
  EXPECT_TRUE(finds(check_product({.side = 48}), "race", {"PipeBarrier<PIPE_M>"}));
  EXPECT_TRUE(is_clean(check_product({.side = 48, .separates_mmads = true})));
}

void store_ones(Core& core, const Global& to, int floats, NPUSIM_CALLER) {
  const Local ones = core.buffer();
  Duplicate(ones, 1.0F, 64);
  sync<V_MTE3>();
  DataCopy(to, ones, floats, line);
}

TEST(CoreRaces, ABlockCopySpillsIntoTheNextCoresShare) {
  const auto with_share = [](int floats) {
    return check_vector([=](Core& core) { store_ones(core, core.z[floats * GetBlockIdx()], 16); }, 4);
  };
  EXPECT_TRUE(is_clean(with_share(16)));
  EXPECT_TRUE(finds(with_share(15), "race", {"bytes 60 to 63 of tensor 'z'", "core 0", "core 1", "DataCopyPad"}));
}

TEST(CoreRaces, BlocksThatShareACoreAreInNoOrder) {
  const auto first_and_last = [](Core& core) {
    if (GetBlockIdx() % 48 == 0) store_ones(core, core.z, 8);
  };
  EXPECT_TRUE(finds(check_vector(first_and_last, 49), "race", {"block 0", "block 48"}));
}

TEST(CoreRaces, ReadingANeighboursResultNeedsABarrierOrANewLaunch) {
  const Code write = [](Core& core) { store_ones(core, core.w[64 * GetBlockIdx()], 64); };
  const Code read = [](Core& core) { DataCopy(core.buffer(), core.w[64 * ((GetBlockIdx() + 1) % 4)], 64); };
  const auto with_barrier = [&](void (*barrier)()) {
    const Code both = [&](Core& core) {
      write(core);
      barrier();
      read(core);
    };
    return check_vector(both, 4);
  };
  EXPECT_TRUE(finds(with_barrier([] { PipeBarrier<PIPE_ALL>(); }), "race", {"tensor 'w'", "SyncAll"}));
  EXPECT_TRUE(is_clean(with_barrier([] { SyncAll(); })));
  EXPECT_TRUE(is_clean(check({launch_of(nullptr, write, 4), launch_of(nullptr, read, 4)})));
}

TEST(CoreRaces, OverwritingAnInputThatAnotherCoreReads) {
  const Code code = [](Core& core) {
    if (GetBlockIdx() == 0) DataCopy(core.buffer(), core.x, 64);
    if (GetBlockIdx() == 1) store_ones(core, core.x[56], 8);
  };
  EXPECT_TRUE(finds(check_vector(code, 2), "race", {"bytes 224 to 255 of tensor 'x'"}));
}

TEST(CoreRaces, AtomicsRaceOnlyWithPlainAccesses) {
  const auto with_barrier = [](bool has_barrier) {
    const Code code = [=](Core& core) {
      if (GetBlockIdx() == 0) store_ones(core, core.z, 64);
      PipeBarrier<PIPE_ALL>();
      if (has_barrier) SyncAll();
      SetAtomicAdd<float>();
      store_ones(core, core.z, 64);
      SetAtomicNone();
    };
    return check_vector(code, 4);
  };
  EXPECT_TRUE(is_clean(with_barrier(true)));
  EXPECT_TRUE(finds(with_barrier(false), "race", {"tensor 'z'"}));
}

template <pipe_t signalling_pipe>
Report check_handover() {
  const Code cube = [](Core& core) {
    multiply(core, {});
    CrossCoreSetFlag<2, signalling_pipe>(3);
  };
  const Code vector = [](Core& core) {
    CrossCoreWaitFlag(3);
    DataCopy(core.buffer(), core.z[64 * GetSubBlockIdx()], 64);
  };
  return check({launch_of(cube, vector)});
}

TEST(CoreRaces, ACrossCoreFlagVouchesOnlyForItsPipe) {
  EXPECT_TRUE(is_clean(check_handover<PIPE_FIX>()));
  EXPECT_TRUE(finds(check_handover<PIPE_MTE2>(), "race", {"cube core 0", "Fixpipe"}));
}

void flush(const Global& tensor) { DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE>(tensor); }

TEST(ScalarCache, AStoreMustBeFlushed) {
  const auto flushing = [](int element) {
    return check_vector([=](Core& core) {
      core.z.SetValue(17, 1.0F);
      flush(core.z[element]);
    });
  };
  EXPECT_TRUE(is_clean(flushing(16)));
  EXPECT_TRUE(finds(flushing(15), "race", {"bytes 64 to 127 of tensor 'z'", "DataCacheCleanAndInvalid"}));
}

TEST(ScalarCache, ACopyDoesNotSeeAStoreUntilItIsFlushed) {
  const Report report = check_vector([](Core& core) {
    core.x.SetValue(0, 1.0F);
    DataCopy(core.buffer(), core.x, 8);
    flush(core.x);
  });
  EXPECT_TRUE(finds(report, "race", {"still in the scalar cache"}));
}

TEST(ScalarCache, CoresMayNotShareALine) {
  const auto apart = [](int floats) {
    const Code code = [=](Core& core) {
      core.z.SetValue(floats * GetBlockIdx(), 1.0F);
      flush(core.z[floats * GetBlockIdx()]);
    };
    return check_vector(code, 2);
  };
  EXPECT_TRUE(is_clean(apart(16)));
  EXPECT_TRUE(finds(apart(15), "race", {"same 64 B cache line"}));
}

// Core 0 stores one element, and core 1 copies the first half of z's first line. The late one is met second.
Report store_beside_copy(int element, int late_core, bool has_barrier) {
  const Code code = [=](Core& core) {
    const bool is_late = GetBlockIdx() == late_core;
    for (int i = 0; is_late && i < 50; ++i) {
      DataCopy(core.buffer(), core.x, 64);
      PipeBarrier<PIPE_ALL>();
    }
    if (has_barrier && is_late) SyncAll();
    if (GetBlockIdx() == 1) {
      store_ones(core, core.z, 8);
    } else {
      core.z.SetValue(element, 2.0F);
      flush(core.z[element]);
    }
    if (has_barrier && !is_late) SyncAll();
  };
  return check_vector(code, 2);
}

TEST(ScalarCache, AWriteBackMayUndoACopyIntoTheSameLine) {
  for (const int late_core : {0, 1}) {
    EXPECT_TRUE(finds(store_beside_copy(15, late_core, false), "race", {"byte 60 of tensor 'z'", "may undo"}));
    EXPECT_TRUE(is_clean(store_beside_copy(16, late_core, false)));
    EXPECT_TRUE(is_clean(store_beside_copy(15, late_core, true)));
  }
}

TEST(ScalarCache, ACoresOwnCopyIsUndoneIfTheLineWasFetchedBeforeIt) {
  const auto fetching_first = [](bool fetches) {
    return check_vector([=](Core& core) {
      if (fetches) core.x.GetValue(8);
      store_ones(core, core.x, 8);
      core.x.SetValue(8, 2.0F);
      flush(core.x);
    });
  };
  EXPECT_TRUE(is_clean(fetching_first(false)));
  EXPECT_TRUE(finds(fetching_first(true), "race", {"may undo"}));
}

TEST(ScalarCache, ALineCachedBeforeAnotherCoresStoreIsStale) {
  const auto with_flush = [](bool flushes) {
    const Code code = [=](Core& core) {
      if (GetBlockIdx() == 0) core.x.GetValue(0);
      SyncAll();
      if (GetBlockIdx() == 1) store_ones(core, core.x, 8);
      SyncAll();
      if (flushes) flush(core.x);
      if (GetBlockIdx() == 0) core.x.GetValue(0);
    };
    return check_vector(code, 2);
  };
  EXPECT_TRUE(is_clean(with_flush(true)));
  EXPECT_TRUE(finds(with_flush(false), "race", {"may have cached"}));
}

TEST(CoreRaces, LaterStoresOfOneCoreDoNotHideAnothersStore) {
  const Report report = check_vector(
      [](Core& core) {
        const Local row = core.buffer();
        for (int i = 0; i <= 100 * GetBlockIdx(); ++i) Duplicate(row, 1.0F, 64);
        PipeBarrier<PIPE_ALL>();
        DataCopy(core.z, row, 64);
        if (GetBlockIdx() == 0) return;
        DataCopy(core.z, row, 64);
        PipeBarrier<PIPE_ALL>();
        DataCopy(core.z, row, 64);
      },
      2);
  EXPECT_TRUE(finds(report, "race", {"vector core 0", "vector core 1"}));
}

TEST(CoreRaces, OnlyAtomicsOfOneKindCommute) {
  const auto second_core = [](bool adds) {
    return check_vector(
        [=](Core& core) {
          const Local row = core.buffer();
          Duplicate(row, 1.0F, 64);
          sync<V_MTE3>();
          GetBlockIdx() == 0 || adds ? SetAtomicAdd<float>() : SetAtomicMax<float>();
          DataCopy(core.x, row, 64);
          SetAtomicNone();
        },
        2);
  };
  EXPECT_TRUE(is_clean(second_core(true)));
  EXPECT_TRUE(finds(second_core(false), "race", {"atomically updates"}));
}

}  // namespace
}  // namespace npusim::testing
