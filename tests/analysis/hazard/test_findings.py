"""What the checker finds only in compiled source: polling, origins of tensors, and state at exit."""

import pytest

BEFORE = """
    template <HardEvent event> __aicore__ void sync() { SetFlag<event>(7); WaitFlag<event>(7); }
    __aicore__ void flush(GlobalTensor<int32_t> line) {
      DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(line); }
    __aicore__ void store(GlobalTensor<int32_t> to, LocalTensor<int32_t> t, int value) {
      Duplicate(t, value, 8); sync<HardEvent::V_MTE3>(); DataCopy(to, t, 8); }
    __aicore__ void relay(GlobalTensor<int32_t> to, GlobalTensor<int32_t> from, LocalTensor<int32_t> t) {
      DataCopy(t, from, 8); sync<HardEvent::MTE2_MTE3>(); DataCopy(to, t, 8); }
    __aicore__ void dawdle(LocalTensor<int32_t> t, int n) {
      for (int i = 0; i < n; ++i) Duplicate(t[512], 0, 512); PipeBarrier<PIPE_ALL>(); }
    struct Steered { __aicore__ Steered() {} bool doubles; int unused; };"""


def hand_over(signal, wait, fence="PipeBarrier<PIPE_ALL>();"):
    """Block 0 stores 5 in u, and block 1 copies it to z. `n` says which of them comes late."""
    return (f"dawdle(t, block == n ? 400 : 0); if (block == 0) {{ store(u, t, 5); {fence} {signal} }}"
            f"else {{ {wait} relay(z, u, t[16]); }}")


BY_SCALAR = "w.SetValue(0, 1); flush(w);", "do flush(w); while (w.GetValue(0) == 0);"
BY_COPY = "store(w, t[8], 1);", "do { DataCopy(t, w, 8); sync<HardEvent::MTE2_S>(); } while (t.GetValue(0) == 0);"
HAND_OVERS = {
    "scalar poll": hand_over(*BY_SCALAR),
    "copying poll": hand_over(*BY_COPY),
    "pointer poll": hand_over("*(__gm__ int*)wp = 1; flush(w);",
                              "do flush(w); while (*(volatile __gm__ int*)wp == 0);"),
    "uncached poll": hand_over("WriteGmByPassDCache((__gm__ int*)wp, 1);",
                               "while (ReadGmByPassDCache((__gm__ int*)wp) == 0) {}"),
    "poll of each core's flag": hand_over(BY_COPY[0], "for (int i = 0; i < GetBlockNum() - 1; ++i)"
                                          " do flush(w[16 * i]); while (w.GetValue(16 * i) == 0);"),
    "poll that looks first": hand_over(BY_SCALAR[0], "flush(w); while (w.GetValue(0) == 0) flush(w);"),
    "IBSet": hand_over("IBSet(w, t[8], 0, 1);", "IBWait(w, t[8], 0, 1);", fence=""),
    "GroupBarrier": "GroupBarrier<PipeMode::MTE3_MODE> group(wp, 1, 1);"
                    + hand_over("group.Arrive(0);", "group.Wait(0);", fence=""),
    "turns": "auto flags = u[64]; auto s = t[64]; InitDetermineComputeWorkspace(flags, s); WaitPreBlock(flags, s);"
             + hand_over("", "", fence="") + "NotifyNextBlock(flags, s);",
    "software SyncAll": "store(u[64], t[32], 0); store(u[72], t[40], 0);"
                        + hand_over("SyncAll(u[64], t[64]);", "SyncAll(u[64], t[64]);", fence=""),
}
TWO_BUFFERS = "TBuf<> a, b; pipe.InitBuffer(a, 32); pipe.InitBuffer(b, 64); auto small = a.Get<int32_t>();"
QUEUE = "TQue<TPosition::VECIN, 1> q; pipe.InitBuffer(q, 1, 32);"
BITS = "auto s = t.ReinterpretCast<int16_t>(); Duplicate(s, int16_t(n), 16);"
SEND_BITS = "sync<HardEvent::V_MTE3>(); DataCopy(z, t[128], 8);"
BODIES = {
    **HAND_OVERS,
    "flag before data": hand_over(*BY_COPY, fence=""),
    "one look": hand_over(BY_SCALAR[0], "flush(w); if (w.GetValue(0) == 0) return;"),
    "search": hand_over(BY_SCALAR[0], "int i = 0; while (i < 9 && w.GetValue(i) == 0) ++i; if (i > 0) return;"),
    "stale poll": hand_over(BY_SCALAR[0], "while (w.GetValue(0) == 0) {}"),
    "some cores meet": "if (block < 2) SyncAll(w, t, 2);",
    "workspace not cleared": "SyncAll(u, t);",
    "starved poll": BY_SCALAR[1],
    "core leaves early": "if (block > 0) SyncAll();",
    "scalar beyond": TWO_BUFFERS + "small.SetValue(n, 1);",
    "vector beyond": TWO_BUFFERS + "Duplicate(small[8], 1, n);",
    "copy beyond": TWO_BUFFERS + "DataCopy(small[8], x, 8);",
    "pointer beyond": TWO_BUFFERS + "((__ubuf__ int32_t*)small.GetPhyAddr())[n] = 1;",
    "gather beyond": TWO_BUFFERS + "Duplicate(t, 4 * n, 8); Gather(t[8], small, t.ReinterpretCast<uint32_t>(), 0, 8);",
    "beyond in a pool": "TBufPool<TPosition::VECCALC> pool; pipe.InitBufPool(pool, 4096); TBuf<> all, a, b;"
                        "pool.InitBuffer(all, 4096); pool.Reset(); pool.InitBuffer(a, 32); pool.InitBuffer(b, 32);"
                        "Duplicate(a.Get<int32_t>(), 1, n);",
    "and": BITS + "And(s[256], s, s[128], 16);" + SEND_BITS,
    "or in place": BITS + "Or(s[256], s[128], s[128], 16); Or(s, s, s[256], 16); Or(s[256], s, s, 16);" + SEND_BITS,
    "held at a reset": QUEUE + "q.AllocTensor<int32_t>(); pipe.Reset();",
    "atomic left on": "SetAtomicAdd<int32_t>(); store(z, t, 1); if (n) SetAtomicNone();",
    "counter left on": "SetMaskCount();",
    "never freed": QUEUE + "auto held = q.AllocTensor<int32_t>(); if (n) q.FreeTensor(held);",
    "two pipes": "if (n) pipe.Destroy(); TPipe second;",
    "dependent": "Duplicate(t, 1, 64); if (n) PipeBarrier<PIPE_V>(); Adds(t, t, 1, 64);",
    "read back": "Duplicate(t, 1, 64); if (n) sync<HardEvent::V_S>(); t.GetValue(0);",
    "member never set": "Steered s; if (n) s.doubles = true; Duplicate(t, 1, 8); if (s.doubles) Adds(t, t, 1, 8);",
}
MIXED = {
    "unthrottled": "for (int i = 0; i < n; ++i) {"
                   " if ASCEND_IS_AIV { dawdle(t, 9); CrossCoreSetFlag<2, PIPE_MTE3>(0); }"
                   " else CrossCoreWaitFlag(0); }",
    "throttled": "for (int i = 1; i <= 60; ++i) { if ASCEND_IS_AIV { CrossCoreSetFlag<2, PIPE_MTE3>(0);"
                 " if (i % 15 == 0) CrossCoreWaitFlag(1); }"
                 " else { CrossCoreWaitFlag(0); if (i % 15 == 0) CrossCoreSetFlag<2, PIPE_FIX>(1); } }",
    "feed beyond": """if ASCEND_IS_AIC { LocalTensor<half> near(TPosition::A1, 0, 256), next(TPosition::A1, 512, 256),
        a(TPosition::A2, 0, 256), b(TPosition::B2, 0, 512); LocalTensor<float> c(TPosition::CO1, 0, 512);
        DataCopy(near, x.ReinterpretCast<half>(), 256); DataCopy(next, x.ReinterpretCast<half>(), 256);
        sync<HardEvent::MTE2_MTE1>(); LoadData(a, near, LoadData2DParams(0, 1, 1, 0, 0, false, 0));
        LoadData(b, near, LoadData2DParams(0, 2, 1, 0, 0, false, 0)); sync<HardEvent::MTE1_M>();
        Mmad(c, a, b, MmadParams(16, 32, 16, 0, false, true)); sync<HardEvent::M_FIX>();
        Fixpipe(z.ReinterpretCast<float>(), c, FixpipeParamsV220(n, 1, 16, 32, false)); }""",
    "left set": "if ASCEND_IS_AIC CrossCoreSetFlag<2, PIPE_FIX>(3);",
    "half set": "if ASCEND_IS_AIV if (block == 0) CrossCoreSetFlag<2, PIPE_MTE3>(3);",
    "wrong pipe": "if ASCEND_IS_AIV { if (block == 0) store(w, t, 1); CrossCoreSetFlag<2, PIPE_MTE2>(0); }"
                  " else { CrossCoreWaitFlag(0); DataCopy(LocalTensor<int32_t>(TPosition::A1, 0, 8), w, 8); }",
}
# Both kinds of core run these, on Ascend 950.
ATOMIC = "auto flag = (__gm__ uint32_t*)wp; if ASCEND_IS_AIV { dawdle(t, block == n ? 400 : 0);"
LATER_CHIP = {
    "atomic poll": ATOMIC + "if (block == 0) { store(u, t, 5); PipeBarrier<PIPE_ALL>(); AtomicAdd(flag, 1u); }"
                            "else { while (AtomicAdd(flag, 0u) == 0) {} relay(z, u, t[16]); } }",
    "lock": ATOMIC + "while (AtomicCas(flag, 0u, 1u) != 0) {} store(z, t, 5); PipeBarrier<PIPE_ALL>();"
                     "AtomicExch(flag, 0u); }",
    "last to finish": ATOMIC + "store(u[8 * block], t, 5); PipeBarrier<PIPE_ALL>();"
                               "if (AtomicAdd(flag, 1u) == 1) relay(z, u[8 - 8 * block], t[16]); }",
    "atomic before data": ATOMIC + "store(u[8 * block], t, 5);"
                                   "if (AtomicAdd(flag, 1u) == 1) relay(z, u[8 - 8 * block], t[16]); }",
    "pair": "for (int i = 1; i <= 64; ++i) { if ASCEND_IS_AIV { if (block == 0) { dawdle(t, 9);"
            " CrossCoreSetFlag<4, PIPE_MTE3>(0); if (i % n == 0) CrossCoreWaitFlag<4, PIPE_MTE3>(1); } }"
            " else { CrossCoreWaitFlag<4, PIPE_MTE2>(0); if (i % n == 0) CrossCoreSetFlag<4, PIPE_MTE2>(1); } }",
}


@pytest.fixture
def check(scenarios):
    def run(name, **keys):
        if name in LATER_CHIP:
            return scenarios(LATER_CHIP, name, "--check", "--config", "ascend950pr.yaml", before=BEFORE, core="mix",
                             **keys)
        if name in MIXED:
            return scenarios(MIXED, name, "--check", before=BEFORE, core="mix", **keys)
        return scenarios(BODIES, name, "--check", before=BEFORE, **keys)
    return run


@pytest.mark.parametrize("late", [0, 1])
@pytest.mark.parametrize("name", HAND_OVERS)
def test_cores_that_meet_through_memory_are_ordered_whichever_comes_first(check, name, late):
    result = check(name, blocks=2, n=late)
    assert result["diagnostics"] == [] and result["z"][:8] == [5] * 8


@pytest.mark.parametrize("late", [0, 1])
@pytest.mark.parametrize("name", ["atomic poll", "lock", "last to finish"])
def test_scalar_atomics_order_cores_as_they_took_their_turns(check, name, late):
    result = check(name, n=late)
    assert result["diagnostics"] == [] and result["z"][:8] == [5] * 8 and "took their turns" in str(result["limits"])


@pytest.mark.parametrize("name, keys, severity, kind, words", [
    ("flag before data", dict(blocks=2, n=1), "error", "race", "tensor 'u'"),
    ("one look", dict(blocks=2, n=1), "error", "race", "tensor 'w'"),
    ("search", dict(blocks=2, n=1), "error", "race", "tensor 'w'"),
    ("stale poll", dict(blocks=2, n=0), "error", "race", "DataCacheCleanAndInvalid before this read"),
    ("workspace not cleared", dict(blocks=2), "error", "uninitialized", "must start as 0"),
    ("starved poll", dict(keys="timeout_s: 0.1"), "error", "deadlock", "a value in GM that no core stores"),
    ("core leaves early", dict(blocks=2), "error", "deadlock",
     "SyncAll waits for a signal, never set by vector core 0, which has ended"),
    ("scalar beyond", dict(n=8), "error", "bounds",
     "starts at byte 32 of the buffer that it came from, which has 32 B"),
    ("vector beyond", dict(n=8), "error", "bounds", "the buffer that it came from"),
    ("copy beyond", {}, "error", "bounds", "the buffer that it came from"),
    ("pointer beyond", dict(n=8), "error", "bounds", "the buffer that it came from"),
    ("gather beyond", dict(n=8), "error", "bounds", "Gather reads bytes 32 to 35"),
    ("beyond in a pool", dict(n=9), "error", "bounds", "which has 32 B"),
    ("and", dict(n=0x100), "error", "uninitialized", "they decide 16 B"),
    ("or in place", dict(n=0), "error", "uninitialized", "they decide 32 B"),
    ("held at a reset", {}, "warning", "state", "FreeTensor"),
    ("atomic left on", {}, "error", "state", "SetAtomicNone"),
    ("counter left on", {}, "warning", "state", "SetMaskNorm"),
    ("never freed", {}, "warning", "state", "FreeTensor"),
    ("two pipes", {}, "warning", "state", "a second TPipe"),
    ("dependent", dict(keys="auto_sync: false"), "error", "race", "PipeBarrier<PIPE_V>"),
    ("read back", dict(keys="auto_sync: false"), "error", "race", "V_S"),
    ("member never set", {}, "error", "uninitialized", "never set"),
    ("unthrottled", dict(n=16), "error", "flag", "more than 15 times"),
    ("pair", dict(n=16), "error", "flag", "more than 15 times"),
    ("atomic before data", {}, "error", "race", "tensor 'u'"),
    ("feed beyond", dict(n=17), "error", "bounds", "reads past the end of the A1 tensor at L1 offset 0"),
    ("left set", {}, "error", "state", "CrossCoreWaitFlag(3)"),
    ("half set", {}, "error", "state", "CrossCoreWaitFlag(3)"),
    ("wrong pipe", {}, "error", "race", "use CrossCoreSetFlag with PIPE_MTE3"),
])
def test_a_mistake_is_found(check, name, keys, severity, kind, words):
    found = check(name, status=int(severity == "error"), **keys)["diagnostics"]
    assert (found[0]["severity"], found[0]["kind"]) == (severity, kind) and words in found[0]["message"]


@pytest.mark.parametrize("name, keys", [
    ("some cores meet", dict(blocks=3)), ("scalar beyond", dict(n=7)), ("vector beyond", dict(n=0)),
    ("atomic left on", dict(n=1)), ("never freed", dict(n=1)), ("two pipes", dict(n=1)), ("dependent", {}),
    ("dependent", dict(keys="auto_sync: false", n=1)), ("read back", dict(keys="auto_sync: false", n=1)),
    ("member never set", dict(n=1)), ("unthrottled", dict(n=15)), ("throttled", {}),
    ("pointer beyond", dict(n=7)), ("gather beyond", dict(n=7)), ("beyond in a pool", dict(n=8)), ("and", dict(n=0)),
    ("or in place", dict(n=-1)), ("pair", dict(n=15)), ("feed beyond", dict(n=16)),
])
def test_its_cure_is_silent(check, name, keys):
    assert check(name, **keys)["diagnostics"] == []


def test_output_that_was_never_stored_equals_no_reference(kernel):
    def run(expectation, **keys):
        return kernel("Duplicate(t, 0, 64); PipeBarrier<PIPE_ALL>(); DataCopy(z, t, 64);"
                      "z.SetGlobalBuffer((__gm__ int32_t*)more); DataCopy(z, t, 8);", "--check",
                      parameters=", GM_ADDR more",
                      more_args=f"- {{name: more, dtype: fp16, {expectation}, output: true}}", **keys).stderr

    assert "warning: uninitialized: 2 of the 34 B" in run("shape: [17]")
    assert "[16] was never stored, expected 0" in run(f"shape: [17], expect: {[0] * 17}", status=1)
    assert run(f"shape: [16], expect: {[0] * 16}") == ""
    assert "[0] is 0, expected 0.000244" in run(f"shape: [16], expect: {[1 / 4096] * 16}", status=1)
