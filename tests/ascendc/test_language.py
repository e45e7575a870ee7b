"""Forms that production operators use beyond the common ones, and the limits that a run states."""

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
    "software barrier": "for (int i = 0; i < 3; ++i) SyncAll(w, t);",
    "atomics": "SetAtomicAdd<float>(); SetAtomicNone();",
    "profiling": "MetricsProfStart();",
    "printing": 'printf("");',
    "library": "auto f = t.ReinterpretCast<float>(); Duplicate(f, 1.0f, 8); Silu(f[64], f, 8);",
    "scratch": "auto f = t.ReinterpretCast<float>(); Duplicate(f, 1.0f, 8); Tanh(f[64], f, 8);",
    "views": "LocalTensor<int32_t> part(TPosition::VECCALC, 65536, 8);",
    "half a byte": """auto f = t.ReinterpretCast<float>(); Duplicate(f, 1.0f, 4);
        CompareScalar(t[64].ReinterpretCast<uint8_t>(), f, 0.0f, CMPMODE::LT, 64);""",
    "long poll": """LocalTensor<int32_t> wide(TPosition::VECCALC, 0, 2048);
        do { DataCopy(wide, x, 2048); PipeBarrier<PIPE_ALL>(); } while (wide.GetValue(0) == 0);""",
    "nothing": "",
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


@pytest.mark.parametrize("name, words", [
    ("instruction preload", "instruction cache"), ("data preload", "prefetching"), ("early merge", "MrgSort"),
    ("software barrier", "timed as a hardware barrier"), ("atomics", "never measured"), ("profiling", "whole launch"),
    ("printing", "printing"), ("library", "own instructions"), ("scratch", "npusim's need"),
    ("views", "buffers overlap"), ("half a byte", "counts as defined"), ("long poll", "not taken for a poll"),
])
def test_a_limit_of_the_model_is_stated_once_where_it_is_met_and_is_no_finding(run, name, words):
    result = run(name, n=1, blocks=2)
    [limit] = [each for each in result["limits"] if words in each["message"]]
    assert limit["locations"][0]["line"] == result["line"] and result["diagnostics"] == []


def test_a_run_that_meets_no_limit_of_its_own_points_to_those_of_all_runs(run, npusim):
    checking, timing = run("nothing")["limits"]
    assert "docs/checker.md" in checking["message"] and "docs/timing-model.md" in timing["message"]
    summary = npusim("--case", "k.yaml").stdout
    assert "docs/timing-model.md" in summary and "docs/checker.md" not in summary
