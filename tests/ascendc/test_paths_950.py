"""Ascend 950's copies, loads and fixpipe on ragged shapes, under the checker, against NumPy."""

import numpy as np
import pytest

BODIES = {
    "loops_in": """
        SetLoopModePara({2, 3, 100, 64, 1000, 160}, DataCopyMVType::OUT_TO_UB);
        DataCopyPad<int16_t, PaddingMode::Compact>(t, x, {3, 14, 6, 0, 0}, {true, 0, 0, -1});
        ResetLoopModePara(DataCopyMVType::OUT_TO_UB); out(t, z, 240);""",
    "loops_out": """
        DataCopy(t, x, 1024); PipeBarrier<PIPE_ALL>();
        SetLoopModePara({2, 3, 96, 70, 512, 200}, DataCopyMVType::UB_TO_OUT);
        DataCopyPad<int16_t, PaddingMode::Compact>(z, t, DataCopyExtParams{3, 10, 0, 4, 0});
        DataCopy(z[512], t, 16); ResetLoopModePara(DataCopyMVType::UB_TO_OUT);""",
    "same_row": "DataCopyPad(t, x[5], {3, 10, -10, 0, 0}, {true, 1, 2, 9}); out(t, z, 48);",
    "five_axes": """
        DataCopy<int16_t, 5>(t, x, {{{40, 1, 0, 500, 7}, {1, 3, 15, 30, 90}, {3, 5, 2, 3, 2}}, 0}); out(t, z, 192);""",
    "constant": "DataCopy<int16_t, 2>(t, x, {{{1, 20}, {1, 10}, {7, 3}, {1, 2}, {2, 1}}, -4}); out(t, z, 64);",
    "nearest": "DataCopy<int16_t, 2, nearest>(t, x, {{{2, 20}, {1, 10}, {7, 3}, {1, 2}, {2, 1}}, 0}); out(t, z, 64);",
    "axes_race": """
        PipeBarrier<PIPE_ALL>();
        DataCopy<int16_t, 4>(t, x, {{{1, 16, 32, 64}, {1, 32, 80, 208}, {16, 2, 2, 2}}, 0}); DataCopy(z, t[n], 16);""",
    "atomics": """
        auto* words = (__gm__ uint32_t*)zp;
        AtomicAdd(words, 5); AtomicMax((__gm__ int32_t*)words + 1, 3 - block);
        AtomicMin((__gm__ int32_t*)words + 2, -block);
        if (AtomicCas(words + 3, 0, 7) == 0) AtomicAdd(words + 4, 1);
        AtomicAdd(words + 6, AtomicExch(words + 5, 2)); AtomicAdd((__gm__ float*)words + 7, 0.5f);""",
}
VECTOR = """
#include "kernel_operator.h"
using namespace AscendC;
constexpr NdDmaConfig nearest{true};
__aicore__ void out(LocalTensor<int16_t> t, GlobalTensor<int16_t> z, int count) {
  PipeBarrier<PIPE_ALL>();
  DataCopy(z, t, count);
}
__global__ __vector__ void k(GM_ADDR xp, GM_ADDR zp, int which, int n) {
  GlobalTensor<int16_t> x, z;
  x.SetGlobalBuffer((__gm__ int16_t*)xp);
  z.SetGlobalBuffer((__gm__ int16_t*)zp);
  LocalTensor<int16_t> t(TPosition::VECCALC, 0, 1024);
  const int block = GetBlockIdx();
  DataCopy(t, x[4096], 1024);
  PipeBarrier<PIPE_ALL>();
  switch (which) {
""" + "".join(f"case {i}: {{ {body} }} break;\n" for i, body in enumerate(BODIES.values())) + "}}"

# A is 38 x 48. The first vector core sends it to L1, and the cube core multiplies it by B, which GM holds as 48 x 64.
MIXED = """
#include "kernel_operator.h"
using namespace AscendC;
template <HardEvent event> __aicore__ void hand_over() { SetFlag<event>(0); WaitFlag<event>(0); }
constexpr FixpipeConfig rows{CO2Layout::ROW_MAJOR, true}, columns{CO2Layout::COLUMN_MAJOR, true};
enum { ByRows, ByColumns, ToSecond, Transposed, FromL1, Scaled };

__global__ __mix__(1, 2) void k(GM_ADDR xp, GM_ADDR zp, int which, int n) {
  GlobalTensor<half> x;
  GlobalTensor<float> z;
  x.SetGlobalBuffer((__gm__ half*)xp);
  z.SetGlobalBuffer((__gm__ float*)zp);
  TPipe pipe;
  LocalTensor<float> c(TPosition::VECIN, 0, 4096), sums(TPosition::CO1, 0, 48 * 64);
  LocalTensor<half> a(TPosition::VECIN, 16384, 38 * 48);
  LocalTensor<half> a1(TPosition::A1, 0, 48 * 48), b1(TPosition::B1, 8192, 64 * 48);
  LocalTensor<half> a2(TPosition::A2, 0, 48 * 48), b2(TPosition::B2, 0, 64 * 48);
  if ASCEND_IS_AIV {
    DataCopy(c, z, 4096);
    DataCopy(a, x, 38 * 48);
    PipeBarrier<PIPE_ALL>();
    if (GetSubBlockIdx() == 0) DataCopy(a1, a, Nd2NzParams{1, 38, 48, 0, 48, 48, 1, 0});
    CrossCoreSetFlag<2, PIPE_MTE3>(0);
    if (n == 2) DataCopy(z[8192 + GetSubBlockIdx() * 8], c, 8);
    CrossCoreWaitFlag(1);
    DataCopy(z[GetSubBlockIdx() * 4096], c, 4096);
  } else {
    DataCopy(b1, x[2048], Dn2NzParams{1, 64, 48, 0, 64, 64, 1, 0});
    hand_over<HardEvent::MTE2_MTE1>();
    if (n != 1) CrossCoreWaitFlag(0);
    LoadData(a2, a1, LoadData2DParamsV2{0, 0, 3, 3, 3, 3, false, 0});
    LoadData(b2, b1, LoadData2DParamsV2{0, 0, 4, 3, 4, 4, false, 0});
    if (n == 1) CrossCoreWaitFlag(0);
    if (which == FromL1) DataCopyL1ToUB<half, 1>(c.ReinterpretCast<half>(), b1, DataCopyParams{3, 2, 62, 0});
    hand_over<HardEvent::MTE1_M>();
    Mmad(sums, a2, b2, MmadParams{38, 64, 48, 0, false, true});
    hand_over<HardEvent::M_FIX>();
    FixpipeParamsArch3510 params(64, 38, 48, which == ByColumns ? 32 : 64);
    params.dualDstCtl = which == ByRows ? 1 : which == ByColumns ? 2 : 0;
    params.subBlockId = which == ToSecond;
    params.quantPre = which == Scaled ? QF322F32_PRE : NoQuant;
    params.deqScalar = 0x3E800000;
    params.reluEn = which == Scaled;
    FixpipeParamsC310<CO2Layout::COLUMN_MAJOR> turned(50, 16, 48, 24);
    turned.params.srcNzC0Stride = 2;
    if (which == Transposed) Fixpipe<float, float, columns>(c, sums, turned);
    if (which != Transposed && which != FromL1) Fixpipe<float, float, rows>(c, sums, params);
    CrossCoreSetFlag<2, PIPE_FIX>(1);
  }
}
"""


@pytest.fixture
def run(npusim, tmp_path):
    def run(name, source, x, dtype, count, which, n=0, blocks=1, status=0):
        path = tmp_path.parent / name  # the cache knows a source by its path too
        path.write_text(source)
        x.tofile(tmp_path / "x.bin")
        (tmp_path / "k.yaml").write_text(
            f"{{source: {path}, entry: k, blocks: {blocks}, args: [{{name: x, file: x.bin}},"
            f" {{name: z, dtype: {dtype}, shape: [{count}], output: true, fill: 0}},"
            f" {{name: which, dtype: int32, value: {which}}}, {{name: n, dtype: int32, value: {n}}}]}}")
        report = npusim.json("--config", "ascend950pr.yaml", "--case", "k.yaml", "--check", "--output", "z=z.bin",
                             status=status)
        return report["diagnostics"] if status else np.fromfile(tmp_path / "z.bin", dtype)
    return run


X = np.concatenate([np.arange(1, 4097), np.zeros(1024)]).astype(np.int16)


@pytest.fixture
def copy(run):
    return lambda name, **options: run("copies.cpp", VECTOR, X, "int16", 1024, list(BODIES).index(name), **options)


def strided(array, shape, pitches):
    return np.lib.stride_tricks.as_strided(array, shape, [pitch * array.itemsize for pitch in pitches])


def test_loop_mode_wraps_compact_copies_both_ways(copy):
    want = np.zeros(1024, np.int16)
    strided(want, (3, 2, 32), (80, 32, 1))[...] = -1
    strided(want, (3, 2, 3, 7), (80, 32, 7, 1))[...] = strided(X, (3, 2, 3, 7), (500, 50, 10, 1))
    np.testing.assert_array_equal(copy("loops_in"), want)
    want = np.zeros(1024, np.int16)
    strided(want, (3, 2, 3, 5), (100, 35, 7, 1))[...] = strided(X, (3, 2, 3, 5), (256, 48, 5, 1))
    strided(want[512:], (3, 2, 16), (100, 35, 1))[...] = strided(X, (3, 2, 16), (256, 48, 1))
    np.testing.assert_array_equal(copy("loops_out"), want)


def test_a_negative_gap_loads_a_row_again(copy):
    np.testing.assert_array_equal(copy("same_row")[:48], np.tile(np.pad(X[5:10], (1, 10), constant_values=9), 3))


def test_n_dimensional_copies_transpose_broadcast_and_pad(copy):
    np.testing.assert_array_equal(copy("five_axes")[:180], strided(X, (2, 3, 2, 5, 3), (7, 500, 0, 1, 40)).ravel())
    pads = ((2, 1), (1, 2))
    np.testing.assert_array_equal(copy("constant")[:60],
                                  np.pad(strided(X, (3, 7), (20, 1)), pads, constant_values=-4).ravel())
    np.testing.assert_array_equal(copy("nearest")[:60], np.pad(strided(X, (3, 7), (20, 2)), pads, "edge").ravel())


def test_the_checker_knows_the_gaps_of_an_n_dimensional_copy(copy):
    assert not copy("axes_race", n=304).any()
    assert [found["kind"] for found in copy("axes_race", n=320, status=1)] == ["race"]


def test_scalar_atomics_of_many_cores_lose_nothing(copy):
    words = copy("atomics", blocks=8).view(np.int32)
    assert words[:7].tolist() == [40, 3, -7, 7, 1, 2, 14] and words.view(np.float32)[7] == 4


def test_a_product_passes_between_the_cores_without_gm(run):
    x = np.random.default_rng(1).integers(-4, 5, 2048 + 48 * 64).astype(np.float16)
    a, b = x[:38 * 48].reshape(38, 48), x[2048:].reshape(48, 64)
    c, nothing = a.astype(float) @ b.astype(float), np.zeros(0)
    first_columns = np.ascontiguousarray(b.T[:2].reshape(2, 3, 16).swapaxes(0, 1)).view(np.float32)
    for which, halves in enumerate([np.split(c, 2, 0), np.split(c, 2, 1), (nothing, c),
                                    (np.pad(c[:32:2, :50].T, ((0, 0), (0, 8))), nothing), (nothing, first_columns),
                                    (np.maximum(c, 0) / 4, nothing)]):
        want = [np.pad(half.ravel(), (0, 4096 - half.size)) for half in halves]
        np.testing.assert_array_equal(run("mixed.cpp", MIXED, x, "float32", 8208, which)[:8192], np.concatenate(want))


@pytest.mark.parametrize("n, memory", [(1, "L1"), (2, "UB")])
def test_the_checker_finds_a_race_over_a_direct_path(run, n, memory):
    found = run("mixed.cpp", MIXED, np.ones(2048 + 48 * 64, np.float16), "float32", 8208, 2, n=n, status=1)
    assert any(each["kind"] == "race" and memory in each["message"] for each in found), found
