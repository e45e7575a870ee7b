#include "tests/analysis/hazard/sample.h"

namespace npusim::testing {
namespace {

using namespace AscendC;
using Compute = std::function<void(Core&, const Local& out, const Local& in)>;

// `in` has 64 floats, of which the first 40 are loaded. The first `stored` of `out` go to the output.
Report check_half_loaded(int stored, const Compute& compute) {
  return check_vector([&](Core& core) {
    const Local in = core.buffer();
    const Local out = core.buffer();
    DataCopy(in, core.x, 40);
    PipeBarrier<PIPE_ALL>();
    compute(core, out, in);
    PipeBarrier<PIPE_ALL>();
    DataCopyPad(core.z, out, DataCopyExtParams{1, 4 * stored, 0, 0, 0});
  });
}

// That exactly the first `defined` results are.
::testing::AssertionResult defines(int defined, const Compute& compute) {
  if (::testing::AssertionResult clean = is_clean(check_half_loaded(defined, compute)); !clean) return clean;
  return finds(check_half_loaded(defined + 1, compute), "uninitialized", {"decide 4 B of tensor 'z'"});
}

TEST(Definedness, AReportNamesTheFirstReadAndTheStore) {
  const std::uint32_t read = __LINE__ + 2;
  const Report report = check_half_loaded(64, [](Core&, const Local& out, const Local& in) {
    Exp(out, in, 64);
    Adds(out, out, 1.0F, 64);
  });
  ASSERT_TRUE(finds(report, "uninitialized",
                    {"Exp on vector core 0", "VECCALC TBuf at UB offset 0", "that nothing wrote", "96 B of tensor 'z'",
                     "the first being byte 160"}));
  ASSERT_EQ(report[0].locations.size(), 2U);
  EXPECT_EQ(report[0].locations[0].line, read);
}

TEST(Definedness, LanesAreFollowedThroughArithmeticAndCasts) {
  EXPECT_TRUE(defines(40, [](Core&, const Local& out, const Local& in) { Mul(out, in, in, 64); }));
  EXPECT_TRUE(defines(40, [](Core&, const Local& out, const Local& in) { Muls(out, in, 0.0F, 64); }));
  EXPECT_TRUE(defines(40, [](Core&, const Local& out, const Local& in) { DataCopy(out, in, 64); }));
  EXPECT_TRUE(defines(40, [](Core& core, const Local& out, const Local& in) {
    const LocalTensor<half> narrow = core.buffer().ReinterpretCast<half>();
    Cast(narrow, in, RoundMode::CAST_RINT, 64);
    Cast(out, narrow, RoundMode::CAST_NONE, 64);
  }));
  EXPECT_TRUE(defines(8, [](Core&, const Local& out, const Local& in) {
    Duplicate(out, 0.0F, 8);
    Axpy(out, in, 2.0F, 40);
  }));
}

TEST(Definedness, LanesAreFollowedThroughReductionsAndMoves) {
  EXPECT_TRUE(defines(5, [](Core&, const Local& out, const Local& in) { BlockReduceSum(out, in, 1, 64, 1, 1, 8); }));
  EXPECT_TRUE(defines(20, [](Core&, const Local& out, const Local& in) { PairReduceSum(out, in, 1, 64, 1, 1, 8); }));
  EXPECT_TRUE(defines(1, [](Core&, const Local& out, const Local& in) {
    WholeReduceSum(out, in, 40, 1, 1, 1, 8);
    WholeReduceSum(out[1], in, 41, 1, 1, 1, 8);
  }));
  EXPECT_TRUE(defines(24, [](Core&, const Local& out, const Local& in) {
    Adds(in[40], in, 1.0F, 3);
    Brcb(out, in[40], 1, {});
  }));
  EXPECT_TRUE(defines(20, [](Core&, const Local& out, const Local& in) {
    uint64_t kept = 0;
    GatherMask(out, in, uint8_t{2}, false, 0, {1, 1, 8, 0}, kept);
  }));
  EXPECT_TRUE(defines(14, [](Core& core, const Local& out, const Local& in) {
    const LocalTensor<uint32_t> offsets = core.buffer().ReinterpretCast<uint32_t>();
    for (uint32_t i = 0; i < 16; ++i) offsets.SetValue(i, 3 * 4 * i);
    Gather(out, in, offsets, 0, 16);
  }));
}

TEST(Definedness, ASelectTakesOnlyTheChosenLane) {
  const auto keeping = [](int lanes) {
    return check_half_loaded(64, [=](Core& core, const Local& out, const Local& in) {
      const LocalTensor<uint64_t> bits = core.buffer().ReinterpretCast<uint64_t>();
      bits.SetValue(0, (uint64_t{1} << lanes) - 1);
      Select(out, bits, in, 0.0F, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);
    });
  };
  EXPECT_TRUE(is_clean(keeping(40)));
  EXPECT_TRUE(finds(keeping(41), "uninitialized"));
}

TEST(Definedness, AComparisonPassesItOnToTheSelect) {
  EXPECT_TRUE(defines(40, [](Core& core, const Local& out, const Local& in) {
    const LocalTensor<uint8_t> bits = core.buffer().ReinterpretCast<uint8_t>();
    CompareScalar(bits, in, 0.0F, CMPMODE::GT, 64);
    Duplicate(out, 1.0F, 64);
    Select(out, bits, out, 0.0F, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);
  }));
}

TEST(Definedness, TheScalarUnitMayNotReadIt) {
  const auto reading = [](int element) {
    return check_half_loaded(0, [=](Core&, const Local&, const Local& in) { in.GetValue(element); });
  };
  EXPECT_TRUE(is_clean(reading(39)));
  EXPECT_TRUE(finds(reading(40), "uninitialized", {"scalar unit"}));
  const Report sum = check_half_loaded(0, [](Core&, const Local& out, const Local& in) {
    WholeReduceSum(out, in, 64, 1, 1, 1, 8);
    GetAccVal<float>();
  });
  EXPECT_TRUE(finds(sum, "uninitialized", {"GetAccVal"}));
}

// Reduces a row of 5 floats as if it had 8.
Report check_padded_row(bool sums, const DataCopyPadExtParams<float>& padding) {
  return check_half_loaded(1, [&](Core& core, const Local& out, const Local& in) {
    DataCopyPad(in, core.x, {1, 20, 0, 0, 0}, padding);
    sync<HardEvent::MTE2_V>();
    if (sums) WholeReduceSum(out, in, 8, 1, 1, 1, 8);
    if (!sums) WholeReduceMax(out, in, 8, 1, 1, 1, 8);
  });
}

TEST(Definedness, FillerCountsUnlessItWasChosenOrCannotMatter) {
  EXPECT_TRUE(is_clean(check_padded_row(true, {true, 0, 3, 0.0F})));
  EXPECT_TRUE(finds(check_padded_row(true, {}), "uninitialized", {"DataCopyPad", "copies of its first element"}));
  EXPECT_TRUE(finds(check_padded_row(true, {true, 0, 0, 0.0F}), "uninitialized", {"rightPadding above 0"}));
  EXPECT_TRUE(is_clean(check_padded_row(false, {})));
  EXPECT_TRUE(finds(check_padded_row(false, {false, 0, 3, 0.0F}), "uninitialized", {"undefined bytes"}));
}

TEST(Definedness, ALoadMayRoundUpPastTheEndOfATensorIfTheExcessIsDropped) {
  const auto copy_last = [](int first, std::uint32_t stored) {
    return check_vector([=](Core& core) {
      const Local row = core.buffer();
      DataCopy(row, core.x[first], 16);
      sync<HardEvent::MTE2_MTE3>();
      DataCopyPad(core.z, row, DataCopyExtParams{1, 4 * stored, 0, 0, 0});
    });
  };
  EXPECT_TRUE(is_clean(copy_last(4087, 9)));
  EXPECT_TRUE(finds(copy_last(4087, 10), "uninitialized", {"tensor 'x'", "byte 16384"}));
  EXPECT_TRUE(finds(copy_last(4088, 8), "bounds"));
}

TEST(Definedness, BytesThatAreStoredAndThenOverwrittenDoNotCount) {
  const Report report = check_half_loaded(64, [](Core& core, const Local& out, const Local& in) {
    DataCopy(core.z, in, 64);
    DataCopy(core.w, in, 64);
    Duplicate(out, 0.0F, 64);
  });
  EXPECT_TRUE(is_clean(report));
}

Launch copying(Global Core::* to, Global Core::* from, int loaded, int stored) {
  return launch_of(nullptr, [=](Core& core) {
    const Local row = core.buffer();
    DataCopy(row, core.*from, loaded);
    sync<HardEvent::MTE2_MTE3>();
    DataCopy(core.*to, row, stored);
  });
}

TEST(Definedness, GmKeepsItsStateBetweenLaunchesAndUbDoesNot) {
  const Launch first = copying(&Core::w, &Core::x, 32, 32);
  EXPECT_TRUE(is_clean(check({first, copying(&Core::z, &Core::w, 64, 32)})));
  EXPECT_TRUE(finds(check({first, copying(&Core::z, &Core::w, 64, 40)}), "uninitialized", {"of tensor 'w'"}));
  EXPECT_TRUE(finds(check({first, copying(&Core::z, &Core::w, 8, 16)}), "uninitialized", {"at UB offset 0"}));
}

TEST(Definedness, AnAtomicNeedsAClearedDestination) {
  const Report report = check_half_loaded(0, [](Core& core, const Local&, const Local& in) {
    SetAtomicAdd<float>();
    DataCopy(core.z, in, 8);
    SetAtomicNone();
  });
  EXPECT_TRUE(finds(report, "uninitialized", {"atomically updates bytes of tensor 'z'", "clear the tensor"}));
}

TEST(Definedness, WhatRawPointersWriteIsTakenAsDefined) {
  EXPECT_TRUE(is_clean(check_half_loaded(2, [](Core&, const Local& out, const Local&) {
    std::fill_n(std::bit_cast<float*>(out.GetPhyAddr()), 2, 1.0F);
  })));
  const Launch raw = launch_of(nullptr, [](Core& core) {
    for (int i = 0; i < 8; ++i) core.w.GetPhyAddr()[i] = static_cast<float>(i);
  });
  EXPECT_TRUE(is_clean(check({raw, copying(&Core::z, &Core::w, 8, 8)})));
}

// A and B each have 5 rows of 8 floats, in fractals of 16 rows.
Report check_product(int m, int n, int k, bool accumulates = false) {
  return check_cube([=](Core& core) {
    const Local l1(TPosition::A1, 0, 1024);
    const Local a(TPosition::A2, 0, 1024);
    const Local b(TPosition::B2, 0, 1024);
    const Local c(TPosition::CO1, 0, 1024);
    DataCopy(l1, core.x, Nd2NzParams{1, 5, 8, 0, 8, 16, 1, 0});
    PipeBarrier<PIPE_ALL>();
    LoadData(a, l1, {0, 2, 1, 0, 0, false, 0});
    LoadData(b, l1, {0, 2, 1, 0, 0, false, 0});
    PipeBarrier<PIPE_ALL>();
    Mmad(c, a, b, {16, 16, k, 0, false, !accumulates});
    PipeBarrier<PIPE_ALL>();
    Fixpipe(core.z, c, {n, m, 16, n, false});
  });
}

TEST(Definedness, AProductSpoilsTheRowsAndColumnsThatItsPaddingFeeds) {
  EXPECT_TRUE(is_clean(check_product(5, 5, 8)));
  EXPECT_TRUE(finds(check_product(6, 5, 8), "uninitialized", {"LoadData", "20 B of tensor 'z'", "byte 100"}));
  EXPECT_TRUE(finds(check_product(5, 6, 8), "uninitialized", {"20 B of tensor 'z'", "byte 20"}));
  EXPECT_TRUE(finds(check_product(5, 5, 9), "uninitialized", {"100 B of tensor 'z'"}));
  EXPECT_TRUE(finds(check_product(5, 5, 8, true), "uninitialized", {"Mmad", "L0C"}));
}

TEST(Definedness, ATileThatWasSeenDefinedCanBeSpoiledLater) {
  const auto check_second_product = [](int second_fractal) {
    return check_cube([=](Core& core) {
      const Local l1(TPosition::A1, 0, 1024);
      const Local a(TPosition::A2, 0, 1024);
      const Local b(TPosition::B2, 0, 1024);
      const Local c(TPosition::CO1, 0, 1024);
      DataCopy(l1, core.x, Nd2NzParams{1, 16, 8, 0, 8, 16, 1, 0});
      for (const int fractal : {0, second_fractal}) {
        PipeBarrier<PIPE_ALL>();
        LoadData(a, l1[fractal * 128], {0, 1, 1, 0, 0, false, 0});
        LoadData(b, l1, {0, 1, 1, 0, 0, false, 0});
        PipeBarrier<PIPE_ALL>();
        Mmad(c, a, b, {16, 16, 8, 0, false, fractal == 0});
      }
      PipeBarrier<PIPE_ALL>();
      Fixpipe(core.z, c, {5, 5, 16, 5, false});
    });
  };
  EXPECT_TRUE(is_clean(check_second_product(0)));
  EXPECT_TRUE(finds(check_second_product(1), "uninitialized", {"LoadData", "100 B of tensor 'z'"}));
}

}  // namespace
}  // namespace npusim::testing
