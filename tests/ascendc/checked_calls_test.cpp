// What the checker sees of the calls that use scratch, or whose data steers them.

#include "ascendc/api/debug.h"
#include "tests/analysis/hazard/sample.h"

namespace npusim::testing {
namespace {

using namespace AscendC;

Local filled(Core& core, int floats, float value) {
  const Local buffer = core.buffer(floats);
  Duplicate(buffer, value, floats);
  return buffer;
}

// Stores all of z, so that only what `from` holds can be at fault.
void store(Core& core, const Local& from, int floats) {
  const Local zeros = filled(core, 4096, 0);
  PipeBarrier<PIPE_ALL>();
  DataCopy(core.z, zeros, 4096);
  PipeBarrier<PIPE_ALL>();
  DataCopy(core.z, from, floats);
  PipeBarrier<PIPE_ALL>();
}

TEST(CheckedCalls, SelectSpoilsWhatTheKernelKeepsInTheReservedUb) {
  const auto keep_from = [](int first) {
    return check_vector([=](Core& core) {
      const Local kept(TPosition::VECCALC, 184 * kibibyte, 64);
      const Local other = filled(core, 128, 0);
      Duplicate(kept, 7, 64);
      Select(other, other[64].ReinterpretCast<uint8_t>(), other, 1, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);
      store(core, kept[first], 8);
    });
  };
  EXPECT_TRUE(finds(keep_from(32), "overlap"));
  EXPECT_FALSE(has_error(keep_from(32)));
  EXPECT_TRUE(finds(keep_from(24), "uninitialized overlap"));
}

TEST(CheckedCalls, ReduceMaxNeedsTwoElementsOfWorkForEachRepeat) {
  const auto with_work = [](int floats) {
    return check_vector([=](Core& core) {
      const Local source = filled(core, 512, 1);
      ReduceMax(source, source, core.buffer(floats), 512);
      store(core, source, 8);
    });
  };
  EXPECT_TRUE(is_clean(with_work(16)));
  EXPECT_EQ(with_work(8).at(0).kind, FaultKind::Bounds);
}

TEST(CheckedCalls, UndefinedIndicesFollowTheirScoresThroughASort) {
  const auto keep = [](int pairs) {
    return check_vector([=](Core& core) {
      const Local scores = filled(core, 64, -1);
      const Local indices = core.buffer();
      const Local sorted = core.buffer(128);
      const Local merged = core.buffer(128);
      Duplicate(scores[40], 5, 8);
      Duplicate(indices[40], 1, 8);
      Sort32(sorted, scores, indices.ReinterpretCast<uint32_t>(), 2);
      const uint16_t lengths[] = {32, 32, 0, 0};
      MrgSort(merged, {sorted, sorted[64], {}, {}}, {lengths, false, 3, 1});
      store(core, merged, 2 * pairs);
    });
  };
  EXPECT_TRUE(is_clean(keep(8)));
  EXPECT_TRUE(finds(keep(12), "uninitialized", {"decide 16 B"}));
}

TEST(CheckedCalls, GatherbReadsOnlyTheBlocksThatItIsSentTo) {
  const auto gather = [](uint32_t offset) {
    return check_vector([=](Core& core) {
      const auto source = core.buffer().ReinterpretCast<uint32_t>();
      const auto offsets = core.buffer().ReinterpretCast<uint32_t>();
      const Local result = core.buffer();
      Duplicate(source[8], 1, 8);
      Duplicate(offsets, offset, 8);
      Gatherb(result.ReinterpretCast<uint32_t>(), source, offsets, 1, {});
      store(core, result, 64);
    });
  };
  EXPECT_TRUE(is_clean(gather(32)));
  EXPECT_TRUE(finds(gather(64), "uninitialized", {"Gatherb"}));
}

TEST(CheckedCalls, UndefinedBitsPassThroughTheComparisonMask) {
  const auto select = [](int written, bool through_ub) {
    return check_vector([=](Core& core) {
      const Local ones = filled(core, 64, 1);
      const Local compared = core.buffer();
      const Local bits = core.buffer();
      Duplicate(compared, 2, written);
      Compare(compared, ones, CMPMODE::LT, 64, {});
      if (through_ub) {
        GetCmpMask(bits);
        SetCmpMask(ones);
        SetCmpMask(bits);
      }
      Select<float, SELMODE::VSEL_CMPMASK_SPR>(ones, ones, ones, 1, {});
      store(core, ones, 64);
    });
  };
  for (const bool through_ub : {false, true}) {
    EXPECT_TRUE(is_clean(select(64, through_ub)));
    EXPECT_TRUE(finds(select(56, through_ub), "uninitialized", {"Compare", "decide 32 B"}));
  }
}

TEST(CheckedCalls, AWidenedBiasMayOverrunOnlyTheShortestCopy) {
  const auto widen = [](int blocks) {
    return check_cube([=](Core& /*core*/) {
      DataCopy(Local(TPosition::C2, 0, 16), LocalTensor<half>(TPosition::C1, 0, 64), DataCopyParams(1, blocks, 0, 0));
    });
  };
  EXPECT_EQ(std::ranges::count(widen(1), FaultKind::Bounds, &Diagnostic::kind), 0);
  EXPECT_EQ(std::ranges::count(widen(2), FaultKind::Bounds, &Diagnostic::kind), 1);
}

TEST(CheckedCalls, ScalesThatNoBarrierAwaitsAreOnlyAWarning) {
  const Report report = check_cube([](Core& core) {
    const LocalTensor<uint64_t> scales(TPosition::C2PIPE2GM, 0, 16);
    DataCopy(scales, LocalTensor<uint64_t>(TPosition::C1, 0, 16), 16);
    SetFixPipeConfig(scales);
    DataCopyCO12DstParams params(16, 16, 16, 16, VDEQF16, 0, false, false);
    GlobalTensor<half> to;
    to.SetGlobalBuffer(reinterpret_cast<half*>(core.w.GetPhyAddr()));
    DataCopy(to, LocalTensor<int32_t>(TPosition::CO1, 0, 256), params);
  });
  const auto race = std::ranges::find(report, FaultKind::Race, &Diagnostic::kind);
  ASSERT_NE(race, report.end());
  EXPECT_FALSE(race->is_error());
}

TEST(CheckedCalls, ADumpDecidesNoResultButMustStayInItsMemory) {
  const auto dump = [](uint32_t first) {
    return check_vector([=](Core& core) {
      DumpTensor(core.buffer(), 1, 8);
      DumpTensor(core.w[first], 2, 8);
      store(core, filled(core, 8, 0), 8);
    });
  };
  EXPECT_TRUE(is_clean(dump(4088)));
  EXPECT_TRUE(finds(dump(4089), "bounds", {"DumpTensor reads bytes 16356 to 16387"}));
}

}  // namespace
}  // namespace npusim::testing
