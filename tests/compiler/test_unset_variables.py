"""Variables that steer a kernel before anything has set them. Each body sets its variable unless n is 0."""

import pytest

BEFORE = """
    struct Step { int32_t count; bool doubles; };
    struct Stage { __aicore__ Stage() {} int32_t zero = 0, count; };
    struct Worker {
      __aicore__ Worker() {}
      [[gnu::noinline]] __aicore__ void Init(int n) { idle = 0; if (n) count = n - 1; }
      [[gnu::noinline]] __aicore__ void Run(LocalTensor<int32_t> t) { Duplicate(t, idle, 8 + count * 4); }
      [[gnu::noinline]] __aicore__ int Count() const { return count; }
      [[gnu::noinline]] __aicore__ void Choose() { if (count == 1) unused = idle = 7; }
      int32_t idle, count, unused; };
    [[gnu::noinline]] __aicore__ void fill(LocalTensor<int32_t> t, int count, int unused) { Duplicate(t, 1, count); }
    [[gnu::noinline]] __aicore__ void copy(Step& to, const Step& from) { to = from; }
    [[gnu::noinline]] __aicore__ int zero_of(Stage stage) { return stage.zero; }
    [[gnu::noinline]] __aicore__ void scribble(int n) { Worker idle; idle.Init(n); }
    __aicore__ void flush(GlobalTensor<int32_t> z) {
      DataCacheCleanAndInvalid<int32_t, CacheLine::ENTIRE_DATA_CACHE>(z); }
"""
MISTAKES = {
    "float": "float scale; if (n) scale = 2; Duplicate(t.ReinterpretCast<float>(), scale * 2, 8);",
    "aligned up": "uint32_t size; if (n) size = n; Duplicate(t, 1, (size + 31) / 32 * 32 * 4);",
    "member": "Worker worker; worker.Init(n); worker.Run(t);",
    "result": "Worker worker; worker.Init(n); if (worker.Count() > 0) Duplicate(t, 1, 8);",
    "argument": "int count, unused; if (n) count = x.GetValue(0); fill(t, count, unused);",
    "array": "int counts[64]; counts[3 * n] = 0; z.SetValue(0, counts[x.GetValue(0)]); flush(z);",
    "array of structs": """Step steps[4]; steps[3 * n].doubles = false;
        if (steps[x.GetValue(0)].doubles) Duplicate(t, 1, 8);""",
    "copy": "Step a, b; a.doubles = true; if (n) a.count = 0; copy(b, a); Duplicate(t, 1, b.count);",
    "pointer store": "int value; if (n) value = x.GetValue(0); *(__gm__ int*)zp = value; flush(z);",
    "library": """auto f = t.ReinterpretCast<float>(); Duplicate(f, 1.0f, 64); uint32_t count; if (n) count = 8;
        Sigmoid(f[64], f, count + 8);""",
    "library's shape": """auto f = t.ReinterpretCast<float>(); Duplicate(f, 1.0f, 64); uint32_t from[2] = {1, 8}, to[2];
        to[1] = 8; if (n) to[0] = 2; Broadcast<float, 2, 0>(f[64], f, to, from);""",
}
CHOICE = {"choice": "Worker worker; worker.Init(n); worker.Choose(); worker.Init(1); worker.Run(t);"}
HARMLESS = {
    "beside a zero": "Stage stage; if (zero_of(stage) == 0) Duplicate(t, 1, 8);",
    "set by the API": """Duplicate(t, 0, 64); uint64_t kept[2];
        GatherMask(t[64], t, t.ReinterpretCast<uint32_t>(), true, 8, {1, 1, 8, 0}, kept[n]);
        z.SetValue(0, kept[x.GetValue(0) - 3]); flush(z);""",
    "stack used again": """scribble(n); TQue<TPosition::VECIN, 1> queue; pipe.InitBuffer(queue, 1, 32);
        auto a = queue.AllocTensor<int32_t>(); fill(a, 8, 0); queue.FreeTensor(a);""",
    "any value": "int words[64]; words[n + 3] = 0xFBFBFBFB; z.SetValue(0, words[x.GetValue(0)]); flush(z);",
}
BODIES = MISTAKES | CHOICE | HARMLESS


@pytest.fixture
def run(scenarios):
    return lambda name, *options, **keys: scenarios(BODIES, name, *options, before=BEFORE, **keys)


@pytest.mark.parametrize("name", MISTAKES)
def test_it_is_found_and_setting_it_is_the_cure(run, name):
    found = run(name, "--check", n=0, status=1)["diagnostics"][0]
    assert found["kind"] == "uninitialized" and "never set" in found["message"]
    assert run(name, "--check", n=1)["diagnostics"] == []


def test_a_branch_that_only_sets_other_variables_is_a_warning(run):
    [found] = run("choice", "--check")["diagnostics"]
    assert (found["severity"], found["kind"]) == ("warning", "uninitialized")


@pytest.mark.parametrize("name", HARMLESS)
def test_what_is_set_is_not_accused(run, name):
    assert run(name, "--check")["diagnostics"] == []


def test_following_them_changes_neither_a_value_nor_a_cycle(run):
    checked, unchecked = run("any value", "--check"), run("any value")
    assert checked["z"][0] == unchecked["z"][0] == 0xFBFBFBFB - 2 ** 32 and checked["cycles"] == unchecked["cycles"]
    assert run("array", n=0)["z"][0] == 0
