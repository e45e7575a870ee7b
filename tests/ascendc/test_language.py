"""Forms that production operators use beyond the common ones, unset variables, and the limits that a run states."""

import numpy as np
import pytest

BEFORE = """
    __BLOCK_LOCAL__ __inline__ int counter;
    constexpr __gm__ int32_t table[16] = {0, 1, 4, 9, 16, 25, 36, 49, 64, 81};
    __aicore__ void put(GlobalTensor<int32_t> z, std::initializer_list<int64_t> values) {
      for (int i = 0; int64_t value : values) z.SetValue(i++, value);
      DataCacheCleanAndInvalid<int32_t, CacheLine::ENTIRE_DATA_CACHE>(z); }
    namespace own { template <class T> __aicore__ T CeilAlign(T, T) { return 77; } }
    static_assert(Std::IsSame<int, int>::value && Std::is_tuple_v<Shape<int>> && !Std::is_tuple_v<int>);
    struct Pair { int32_t first, rest[3]; };"""
BODIES = {
    "constants": """GlobalTensor<int32_t> g; g.SetGlobalBuffer((__gm__ int32_t*)table);
        DataCopy(t, g, 16); PipeBarrier<PIPE_ALL>(); DataCopy(z, t, 16);""",
    "traits": """using Trait = TensorTrait<int32_t>; GlobalTensor<Trait> from, to;
        from.SetGlobalBuffer((__gm__ int32_t*)xp); to.SetGlobalBuffer((__gm__ int32_t*)zp);
        TQue<TPosition::VECIN, 1> queue; pipe.InitBuffer(queue, 1, 64);
        auto a = queue.AllocTensor<Trait>(); DataCopy(a, from, 16); queue.EnQue(a); a = queue.DeQue<Trait>();
        Adds(a[8], a[8], a.GetSize(), 8); PipeBarrier<PIPE_ALL>(); DataCopy(to[8], a, 16); queue.FreeTensor(a);""",
    "layouts": """auto flat = MakeLayout(MakeShape(3, 4, 5), MakeStride(20, 5, 1));
        auto nested = MakeLayout(MakeShape(MakeShape(2, 4), MakeShape(3, Std::Int<5>{})),
                                 MakeStride(MakeStride(3, 6), MakeStride(1, 24)));
        put(z, {flat(MakeCoord(1, 2, 3)), Crd2Idx(MakeCoord(11, 12), nested),
                MakeTensorTrait<half, TPosition::GM>(flat).GetLayout()(Coord<int, int, int>(2, 3, 4))});""",
    "spill": """pipe.InitSpmBuffer(u, 128); CreateVecIndex(t, 5, 16); pipe.WriteSpmBuffer(t, 16, n);
        Duplicate(t, 0, 16); pipe.ReadSpmBuffer(t, DataCopyParams(1, 1, 0, 0), n + 8); DataCopy(z, t, 16);""",
    "helpers": """using namespace own; DataCopyPadExtParams padding{true, 0, 7, -2};
        DataCopyPad(t, x, DataCopyExtParams(1, 4, 0, 0, 0), padding); PipeBarrier<PIPE_ALL>();
        TBuf<> skipped, buffer; pipe.InitBuffer(skipped, 96); pipe.InitBuffer(buffer, 32);
        LocalTensor<int32_t> again(TPosition::VECCALC, uint32_t(t.GetPhyAddr() + 4 * 7), 1);
        GET_TILING_DATA_PTR_WITH_STRUCT(Pair, whole, xp); COPY_TILING_WITH_STRUCT(Pair, whole, copy);
        COPY_TILING_WITH_ARRAY(int32_t, 3, whole->rest, rest);
        put(z, {CeilDiv(n, 4), CeilAlign(n, 4), AscendC::CeilAlign(n, 4), ++counter, again.GetValue(0),
                buffer.GetBufferAddr(buffer.Get<float>().GetBufferHandle()).bufferAddr, copy->first + (*rest)[2]});""",
    "array": "int counts[64]; counts[n] = 8; put(z, {counts[x.GetValue(0)], counts[x.GetValue(0) - 1]});",
    "float": "float scale; if (n) scale = 2; Duplicate(t.ReinterpretCast<float>(), scale * 2, 8);",
    "instruction preload": "for (int i = 0; i < 3; ++i) PRELOAD(2);",
    "data preload": "DataCachePreload(x.ReinterpretCast<uint64_t>(), 0);",
    "early merge": """auto f = t.ReinterpretCast<float>(); Duplicate(f, 1.0f, 256); uint16_t lengths[4] = {32, 32};
        MrgSort(f[512], MrgSortSrcList<float>(f, f[64], f, f), MrgSort4Info(lengths, n, 3, 1));""",
}


@pytest.fixture
def run(scenarios):
    return lambda name, **keys: scenarios(BODIES, name, "--check", before=BEFORE, **keys)


@pytest.mark.parametrize("name, n, expected", [
    ("constants", 0, [i * i for i in range(10)] + [0] * 6),
    ("traits", 0, [0] * 8 + [3] * 8 + [19] * 8),
    ("layouts", 0, [33, 129, 59]),
    ("spill", 16, list(range(13, 21)) + [0] * 8),
    ("helpers", 9, [3, 77, 12, 1, -2, 96, 6]),
])
def test_a_form_computes_what_the_reference_says(run, name, n, expected):
    result = run(name, n=n)
    assert result["diagnostics"] == [] and result["z"][:len(expected)] == expected


def test_a_spill_must_fit_its_buffer(run):
    assert "64 B from byte 96 do not fit in the 128 B" in run("spill", n=24, status=1)["diagnostics"][0]["message"]


def test_an_unset_float_is_found(run):
    assert "never set" in run("float", n=0, status=1)["diagnostics"][0]["message"]
    assert run("float", n=1)["diagnostics"] == []


def test_an_unset_variable_in_memory_counts_as_zero(run):
    assert run("array", n=2)["z"][:2] == [0, 8]


@pytest.mark.parametrize("name, words", [
    ("instruction preload", "instruction cache"), ("data preload", "prefetching"), ("early merge", "MrgSort"),
])
def test_a_run_states_a_limit_of_the_model_where_it_meets_it(run, name, words):
    result = run(name, n=1)
    [found] = result["diagnostics"]
    assert (found["severity"], found["kind"]) == ("warning", "unmodelled") and words in found["message"]
    assert found["locations"][0]["line"] == result["line"]


def test_a_merge_to_the_end_meets_no_limit(run):
    assert run("early merge", n=0)["diagnostics"] == []


@pytest.mark.parametrize("to_nd", [0, 1])
def test_the_older_fixpipe_counts_strips_and_gaps(npusim, tmp_path, to_nd):
    source = tmp_path.parent / "older.cpp"
    source.write_text("""#include "kernel_operator.h"
        using namespace AscendC;
        __global__ __cube__ void older(__gm__ half* in, __gm__ half* out, int to_nd) {
          GlobalTensor<half> x, z; x.SetGlobalBuffer(in); z.SetGlobalBuffer(out);
          LocalTensor<half> l1(TPosition::A1, 0, 512), a(TPosition::A2, 0, 256), b(TPosition::B2, 0, 512);
          LocalTensor<float> c(TPosition::CO1, 0, 512);
          DataCopy(l1, x, 512); PipeBarrier<PIPE_ALL>();
          LoadData(a, l1, LoadData2DParams(0, 1, 1, 0, 0, false, 0));
          LoadData(b, l1, LoadData2DParams(0, 2, 1, 0, 0, false, 0)); PipeBarrier<PIPE_ALL>();
          MmadParams sizes; sizes.m = sizes.k = 16; sizes.n = 32; MmadImpl(c, a, b, sizes); PipeBarrier<PIPE_ALL>();
          FixpipeParams<float> params(2, 13 * 2, 0, to_nd ? 32 : 3);
          params.quantParams = {QuantMode_t::F322F16};
          params.nz2ndParams = {to_nd != 0, 1, 0, 0, 29};
          Fixpipe(z, c, params);
        }""")
    x = np.random.default_rng(0).integers(-4, 5, (32, 16)).astype(np.float16)
    np.save(tmp_path / "x.npy", x)
    (tmp_path / "k.yaml").write_text(f"""{{source: {source}, entry: older, blocks: 1, args: [{{name: x, file: x.npy}},
        {{name: z, dtype: fp16, shape: [512], output: true, fill: 0}}, {{name: to_nd, value: {to_nd}}}]}}""")
    npusim("--case", "k.yaml", "--check", "--output", "z=z.npy")
    expected = np.zeros((16, 32), np.float16)
    expected[:13, :29 if to_nd else 32] = (x[:13] @ x.T)[:, :29 if to_nd else 32]
    stored = expected if to_nd else expected.reshape(16, 2, 16).swapaxes(0, 1)
    np.testing.assert_array_equal(np.load(tmp_path / "z.npy"), stored.ravel())
