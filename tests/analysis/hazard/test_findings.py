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
BODIES = {
    **HAND_OVERS,
    "flag before data": hand_over(*BY_COPY, fence=""),
    "one look": hand_over(BY_SCALAR[0], "flush(w); if (w.GetValue(0) == 0) return;"),
    "search": hand_over(BY_SCALAR[0], "int i = 0; while (i < 9 && w.GetValue(i) == 0) ++i; if (i > 0) return;"),
    "stale poll": hand_over(BY_SCALAR[0], "while (w.GetValue(0) == 0) {}"),
    "some cores meet": "if (block < 2) SyncAll(w, t, 2);",
    "workspace not cleared": "SyncAll(u, t);",
    "core leaves early": "if (block > 0) SyncAll();",
    "scalar beyond": TWO_BUFFERS + "small.SetValue(n, 1);",
    "vector beyond": TWO_BUFFERS + "Duplicate(small[8], 1, n);",
    "copy beyond": TWO_BUFFERS + "DataCopy(small[8], x, 8);",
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
    "left set": "if ASCEND_IS_AIC CrossCoreSetFlag<2, PIPE_FIX>(3);",
    "half set": "if ASCEND_IS_AIV if (block == 0) CrossCoreSetFlag<2, PIPE_MTE3>(3);",
    "wrong pipe": "if ASCEND_IS_AIV { if (block == 0) store(w, t, 1); CrossCoreSetFlag<2, PIPE_MTE2>(0); }"
                  " else { CrossCoreWaitFlag(0); DataCopy(LocalTensor<int32_t>(TPosition::A1, 0, 8), w, 8); }",
}


@pytest.fixture
def check(scenarios):
    def run(name, **keys):
        if name in MIXED:
            return scenarios(MIXED, name, "--check", before=BEFORE, core="mix", **keys)
        return scenarios(BODIES, name, "--check", before=BEFORE, **keys)
    return run


@pytest.mark.parametrize("late", [0, 1])
@pytest.mark.parametrize("name", HAND_OVERS)
def test_cores_that_meet_through_memory_are_ordered_whichever_comes_first(check, name, late):
    result = check(name, blocks=2, n=late)
    assert result["diagnostics"] == [] and result["z"][:8] == [5] * 8


@pytest.mark.parametrize("name, keys, severity, kind, words", [
    ("flag before data", dict(blocks=2, n=1), "error", "race", "tensor 'u'"),
    ("one look", dict(blocks=2, n=1), "error", "race", "tensor 'w'"),
    ("search", dict(blocks=2, n=1), "error", "race", "tensor 'w'"),
    ("stale poll", dict(blocks=2, n=0), "error", "race", "DataCacheCleanAndInvalid before this read"),
    ("workspace not cleared", dict(blocks=2), "error", "uninitialized", "must start as 0"),
    ("core leaves early", dict(blocks=2), "error", "deadlock",
     "SyncAll waits for a signal, never set by vector core 0, which has ended"),
    ("scalar beyond", dict(n=8), "error", "bounds",
     "starts at byte 32 of the buffer that it came from, which has 32 B"),
    ("vector beyond", dict(n=8), "error", "bounds", "the buffer that it came from"),
    ("copy beyond", {}, "error", "bounds", "the buffer that it came from"),
    ("atomic left on", {}, "error", "state", "SetAtomicNone"),
    ("counter left on", {}, "warning", "state", "SetMaskNorm"),
    ("never freed", {}, "warning", "state", "FreeTensor"),
    ("two pipes", {}, "warning", "state", "a second TPipe"),
    ("dependent", dict(keys="auto_sync: false"), "error", "race", "PipeBarrier<PIPE_V>"),
    ("read back", dict(keys="auto_sync: false"), "error", "race", "V_S"),
    ("member never set", {}, "error", "uninitialized", "never set"),
    ("unthrottled", dict(n=16), "error", "flag", "more than 15 times"),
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
