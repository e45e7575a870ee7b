// What the cube core's loads, products and stores compute, against plain loops.

#include "tests/ascendc/rig.h"

namespace npusim::testing::rig {
namespace {

using enum TPosition;

template <class T>
LocalTensor<T> l1(Bytes offset = 0) {
  return local<T>(A1, offset);
}

// Element (row, column) of an fp16 matrix of `columns` in L0A.
int in_zz(int row, int column, int columns) {
  return (row / 16 * ((columns + 15) / 16) + column / 16) * 256 + row % 16 * 16 + column % 16;
}

void expect_in_l0a(int rows, int columns, const std::function<double(int, int)>& element) {
  const std::vector<double> loaded = get(local<half>(A2), in_zz(rows - 1, columns - 1, columns) + 1);
  EXPECT_EQ(tabulate(rows * columns, [&](int i) { return loaded[in_zz(i / columns, i % columns, columns)]; }),
            tabulate(rows * columns, [&](int i) { return element(i / columns, i % columns); }));
}

TEST(LoadData3D, UnrollsAPaddedStridedAndDilatedFilterOverWholeAndNarrowStrips) {
  for (const int channels : {32, 20, 8}) {
    on_cube([=] {
      constexpr int height = 5;
      constexpr int width = 7;
      const int whole = channels / 16 * 16;
      const int narrow = channels - whole;
      put(l1<half>(), tabulate<half>(height * width * channels, [](int i) { return i; }));
      // A 2 x 3 filter, dilated by 2 across, takes 3 steps of 2 across and 5 of 1 down.
      LoadData(local<half>(A2), l1<half>(),
               LoadData3DParamsV2<half>({1, 1, 1, 0}, height, width, channels, 6 * channels, 14, 0, 1, 2, 1, 3, 2, 2, 1,
                                        false, false, -1));
      expect_in_l0a(14, 6 * channels, [=](int row, int column) {
        const bool is_narrow = column >= 6 * whole;
        const int lanes = is_narrow ? narrow : 16;
        const int tap = (is_narrow ? column - 6 * whole : column % 96) / lanes;
        const int y = (row + 1) / 3 + tap / 3 - 1;
        const int x = (row + 1) % 3 * 2 + tap % 3 * 2 - 1;
        const int strip_start = (is_narrow ? whole : column / 96 * 16) * height * width;
        return y < 0 || x < 0 || x >= width ? -1 : strip_start + (y * width + x) * lanes + column % lanes;
      });
    });
  }
}

TEST(LoadData3D, RepeatsAlongEitherAxisAndWrapsAtTheBoundary) {
  on_cube([] {
    put(l1<half>(), tabulate<half>(2048, [](int i) { return i; }));
    const auto load = [](int rows, int channels, uint64_t m, uint64_t k) {
      SetFmatrix(1, rows, {0, 0, 0, 0}, FmatrixMode::FMATRIX_LEFT);
      LoadData(local<half>(A2), l1<half>(),
               LoadData3DParamsV2Pro(channels, false, false, false, false, false, m << 16 | k, 0x010101010101));
    };
    SetLoadDataRepeat({2, 2, 0});
    load(64, 32, 16, 32);
    expect_in_l0a(
        32, 32, [](int row, int column) { return column / 16 * 1024 + (row / 16 * 32 + row % 16) * 16 + column % 16; });
    SetLoadDataRepeat({3, 2, 1});
    load(32, 64, 32, 16);
    expect_in_l0a(32, 32, [](int row, int column) { return column / 16 * 1536 + row * 16 + column % 16; });
    SetLoadDataRepeat({});
    SetLoadDataBoundary(1536);
    load(32, 32, 32, 32);
    expect_in_l0a(32, 32, [](int row, int column) { return (column / 16 * 512 + row * 16 + column % 16) % 768; });
  });
}

TEST(LoadDataWithTranspose, MayStepBackwards) {
  on_cube([] {
    LoadDataWithTranspose(local<half>(A2), put(l1<half>(), tabulate<half>(768, [](int i) { return i; })),
                          {2, 2, 2, 0, 0, 1});
    expect_in_l0a(16, 32, [](int row, int column) { return (column < 16 ? 512 : 0) + column % 16 * 16 + row; });
  });
}

TEST(Mmad, ASparseProductPicksTwoOfEachFourColumns) {
  on_cube([] {
    constexpr int k = 128;
    constexpr int n = 32;
    const std::vector<int8_t> a = small_numbers<int8_t>(16 * k, 1);
    const std::vector<int8_t> b = small_numbers<int8_t>(k / 2 * n, 2);
    const auto first = [](int pair) { return pair * 7 % 3; };
    const auto second = [&](int pair) { return first(pair) + pair % 5 % (3 - first(pair)); };
    const auto indices = tabulate<uint8_t>(k / 8 * n, [&](int i) {
      return first(2 * i) | second(2 * i) << 2 | first(2 * i + 1) << 4 | second(2 * i + 1) << 6;
    });
    LoadDataWithSparse(local<int8_t>(B2, 512), put(l1<int8_t>(), b), put(l1<uint8_t>(4096), indices),
                       {0, 4, 0, 0, 0, false, 0});
    MmadWithSparse(local<int32_t>(CO1), put(local<int8_t>(A2), a), local<int8_t>(B2, 512), {16, n, k, 0, false, true});
    EXPECT_EQ(get(local<int32_t>(CO1), 16 * n), tabulate(16 * n, [&](int i) {
                const int row = i % 256 / 16;
                const int column = i / 256 * 16 + i % 16;
                const auto a_at = [&](int depth) { return a[depth / 32 * 512 + row * 32 + depth % 32]; };
                int sum = 0;
                for (int group = 0; group < k / 4; ++group) {
                  const int at = (group / 16 * n + column) * 32 + group % 16 * 2;
                  sum += a_at(4 * group + first(at / 2)) * b[at] + a_at(4 * group + 1 + second(at / 2)) * b[at + 1];
                }
                return sum;
              }));
  });
}

TEST(Mmad, Hf32KeepsElevenFractionBits) {
  on_cube([] {
    const auto rounded = [](float value) {
      Mmad(local<float>(CO1), put(local<float>(A2), {value}), put(local<float>(B2), {1}), {1, 1, 1, 0, false, true});
      return get(local<float>(CO1), 1)[0];
    };
    EXPECT_EQ(rounded(1 + 0x1p-12F), 1 + 0x1p-12);
    SetHF32Mode(true);
    EXPECT_EQ(rounded(1 + 0x1p-11F), 1 + 0x1p-11);
    EXPECT_EQ(rounded(1 + 0x1p-12F), 1);
    EXPECT_EQ(rounded(1 + 0x3p-12F), 1 + 0x1p-10);
    SetHF32TransMode(HF32TransMode::NEAREST_ZERO);
    EXPECT_EQ(rounded(1 + 0x3p-12F), 1 + 0x1p-11);
  });
}

TEST(Mmad, StartsFromAWidenedBiasAndSaturatesIntegers) {
  on_cube([] {
    const std::vector<half> bias = small_numbers<half>(64, 1);
    DataCopy(local<float>(C2), put(l1<half>(), bias), DataCopyParams{1, 2, 0, 0});
    Mmad(local<float>(CO1), put(local<half>(A2), {half(0)}), put(local<half>(B2), std::vector<half>(1024)),
         local<float>(C2), {1, 64, 1, 0, true, false});
    const std::vector<double> sums = get(local<float>(CO1), 1024);
    EXPECT_EQ(tabulate(64, [&](int i) { return sums[i / 16 * 256 + i % 16]; }),
              tabulate(64, [&](int i) { return bias[i]; }));

    Mmad(put(local<int32_t>(CO1), {INT32_MAX - 5}), put(local<int8_t>(A2), {3}), put(local<int8_t>(B2), {3}),
         {1, 1, 1, 0, false, false});
    EXPECT_THAT(get(local<int32_t>(CO1), 1), ElementsAre(INT32_MAX));
  });
}

TEST(Fixpipe, TheScalesWordChoosesSignAndShift) {
  on_cube([] {
    const auto stored = [](uint64_t word) {
      Fixpipe(gm<int8_t>(), put(local<int32_t>(CO1), {-32, 100, 1 << 20}),
              FixpipeParamsV220(3, 1, 16, 16, false, REQ8, word));
      return get(gm<int8_t>(), 3);
    };
    constexpr uint64_t is_signed = uint64_t{1} << 46;
    EXPECT_THAT(stored(api::to_bits(1.0F) | is_signed), ElementsAre(-32, 100, 127));
    EXPECT_THAT(stored(api::to_bits(1.0F)), ElementsAre(0, 100, -1));
    EXPECT_THAT(stored(api::to_bits(0x1p-9F) | is_signed | uint64_t{0x11} << 32),
                ElementsAre(0, 0, 64));  // by 2, to 16 bits
  });
}

TEST(Fixpipe, TakesMoreScalesThanItsBufferHolds) {
  on_cube([] {
    constexpr int n = 592;
    const auto sums = put(local<int32_t>(CO1), tabulate<int32_t>(16 * n, [](int i) { return i % 256 / 16 + 1; }));
    const auto scales =
        put(l1<uint64_t>(), tabulate<uint64_t>(n, [](int i) { return api::to_bits(static_cast<float>(i)); }));
    Fixpipe(gm<half>(), sums, scales, FixpipeParamsV220(n - 3, 2, 16, n, false, VDEQF16));
    EXPECT_EQ(get(gm<half>(), 2 * n), tabulate(2 * n, [](int i) { return i % n < n - 3 ? i % n * (i / n + 1) : 0; }));
    Fixpipe<half, int32_t, CFG_NZ>(gm<half>(), sums, scales, FixpipeParamsV220(n, 2, 16, 2, false, VDEQF16));
    EXPECT_EQ(get(gm<half>(), 2 * n),
              tabulate(2 * n, [](int i) { return (i / 32 * 16 + i % 16) * (i % 32 / 16 + 1); }));
  });
}

TEST(Fixpipe, ClearingTheUnitFlagsFreesWhatWasNotStored) {
  const auto store_half_twice = [](bool clears) {
    return findings_on(CoreKind::Cube, [=] {
      for (int round = 0; round < 2; ++round) {
        Mmad(local<float>(CO1), local<half>(A2), local<half>(B2), {16, 32, 16, 3, false, true});
        Fixpipe(gm(), local<float>(CO1), FixpipeParamsV220(16, 16, 16, 16, false, NoQuant, 0, 1, 0, 0, 3));
        if (clears) SetFixPipeConfig(local<float>(CO1), true);
      }
    });
  };
  EXPECT_EQ(store_half_twice(true), "");
  EXPECT_THAT(store_half_twice(false), StartsWith("error deadlock"));
}

}  // namespace
}  // namespace npusim::testing::rig
