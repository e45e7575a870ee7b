"""Plain C++ in a kernel: its time, its pointers and its globals."""

import pytest

BEFORE = """
    int calls = 7;
    __attribute__((noinline)) __aicore__ void fetch(LocalTensor<int32_t> to, GlobalTensor<int32_t> from) {
      DataCopy(to[1], from, 8); }
    template <class T> __aicore__ void flush(GlobalTensor<T> all) {
      DataCacheCleanAndInvalid<T, CacheLine::ENTIRE_DATA_CACHE>(all); }"""
BODIES = {
    "divides": "uint32_t v = ~0u; for (int i = 0; i < n; ++i) v = v / x.GetValue(0) + ~7u; t.SetValue(0, v);",
    "multiplies": "uint32_t v = ~0u; for (int i = 0; i < n; ++i) v = v * x.GetValue(0) + ~7u; t.SetValue(0, v);",
    "float chain": "float v = 1; for (int i = 0; i < n; ++i) v = (v + x.GetValue(0)) * 0.5f; t.SetValue(0, v);",
    "two reads": "float v = 1; for (int i = 0; i < n; ++i) v = float(x.GetValue(0)) * x.GetValue(1); t.SetValue(0, v);",
    "maxima": "auto f = t.ReinterpretCast<float>(); Duplicate(f, 1.0f, 512); ReduceMax(f[512], f, f[576], n);",
    "collatz": "uint32_t v = n; for (int i = 1; i < n; ++i) v = v * v / (v % i + 1); t.SetValue(0, v);",
    "strided": "int v = 0; for (int i = 0; i < 2048; ++i) v += x.GetValue(i % 256 * n); t.SetValue(0, v);",
    "by value": "for (int i = 0; i < 64; ++i) z.SetValue(i, x.GetValue(i * 16) + i); flush(z);",
    "by pointer": "for (int i = 0; i < 64; ++i) ((__gm__ int*)zp)[i] = ((__gm__ int*)xp)[i * 16] + i; flush(z);",
    "past the end": "((__gm__ int*)zp)[n] = 1; flush(z);",
    "unordered": "DataCopy(t, x, 8); z.SetValue(0, *(__ubuf__ int*)t.GetPhyAddr()); flush(z);",
    "globals": "for (int i = 0; i <= block; ++i) { calls += x.GetValue(i * 16); }"
               "z.SetValue(block * 16, calls); flush(z);",
    "callers": "fetch(t, x);",
    "library": "auto f = t.ReinterpretCast<float>(); Duplicate(f, 1.0f, 512); Tanh(f[512], f, 512);",
}


@pytest.fixture
def run(scenarios):
    return lambda name, *options, **keys: scenarios(BODIES, name, *options, before=BEFORE, **keys)


def test_a_divide_costs_what_the_config_says(run):
    prices = ["--set", "scalar.op_cycles.divide=31", "--set", "scalar.op_cycles.multiply=1"]
    cycles = [run(name, *prices, n=1000)["cycles"] for name in ("divides", "multiplies")]
    assert cycles[0] - cycles[1] == pytest.approx(30 * 1000, abs=2)


@pytest.mark.parametrize("name, waits", [("float chain", 2), ("two reads", 0)])
def test_floats_wait_for_each_other_unless_a_second_read_fills_the_gaps(run, name, waits):
    cycles = [run(name, "--set", f"scalar.op_cycles.float_wait={price}", n=1000)["cycles"] for price in (0, 4)]
    assert cycles[1] - cycles[0] == pytest.approx(4 * waits * 1000, abs=8)


@pytest.mark.parametrize("count, results", [(64, 1), (512, 1), (500, 3)])
def test_the_scalar_unit_fetches_each_result_of_a_reduce_max(run, count, results):
    cycles = [run("maxima", "--set", f"scalar.ub_read_cycles={price}", n=count)["cycles"] for price in (10, 110)]
    assert cycles[1] - cycles[0] == 100 * results


def test_a_kernel_bound_by_its_own_code_is_called_so_at_its_line(run):
    result = run("collatz", "--explain", n=20000)
    assert "scalar" in result["bottleneck"]
    worst = result["critical_path"][0]
    assert worst["line"] == result["line"] and worst["cycles"] > 0.9 * result["cycles"]
    assert any("divide" in finding["message"] for finding in result["findings"])


def test_the_scalar_cache_misses_once_a_line_until_it_is_outgrown(run):
    def cycles(words, cache_bytes):
        return run("strided", "--l2", "warm", "--set", f"scalar.cache_size_bytes={cache_bytes}", "--set",
                   "memory.l2.read_latency_cycles=100", n=words)["cycles"]

    one_line = cycles(0, 16384)
    assert cycles(16, 16384) - one_line == 255 * 100
    assert cycles(16, 8192) - one_line == 2047 * 100


def test_a_raw_pointer_takes_as_long_as_the_calls(run):
    by_value, by_pointer = run("by value", "--check"), run("by pointer", "--check")
    assert by_pointer["z"] == by_value["z"] == [3 + i for i in range(64)]
    assert by_pointer["cycles"] == pytest.approx(by_value["cycles"], rel=0.02)


@pytest.mark.parametrize("name, kind", [("past the end", "bounds"), ("unordered", "race")])
def test_a_raw_pointer_is_checked(run, name, kind):
    result = run(name, "--check", n=64, status=1)
    found = result["diagnostics"][0]
    assert (found["kind"], found["locations"][0]["line"]) == (kind, result["line"])


def test_each_core_has_its_own_globals_anew_in_each_launch(run):
    assert run("globals", "--l2", "warm", blocks=4)["z"][::16] == [10, 13, 16, 19]


def test_a_finding_lists_the_callers_of_its_line(run):
    result = run("callers", status=1)
    places = [(each["line"], each.get("call"), each.get("caller_of")) for each in result["diagnostics"][0]["locations"]]
    assert places == [(3, "DataCopy", None), (result["line"], None, 0)]


def test_the_library_works_at_the_line_that_calls_it(run):
    result = run("library", "--explain")
    entries = [each for each in result["critical_path"] if each.get("file")]
    assert all(each["file"].endswith("k.cpp") for each in entries)
    assert sum(each["line"] == result["line"] for each in entries) > 2


def test_a_long_run_that_makes_progress_is_not_taken_for_endless(kernel):
    stream = ("GlobalTensor<int32_t> big; big.SetGlobalBuffer((__gm__ int32_t*)more);"
              "for (int i = 0; i < 400000; ++i) DataCopy(t, big[STEP * i], 8);")
    options = dict(parameters=", GM_ADDR more", more_args="- {name: more, dtype: int32, shape: [51200000], fill: 0}")
    keys = "core: vector\ntimeout_s: 0.1\ndefines: {STEP: %d}"
    kernel(stream, keys=keys % 128, **options)
    assert "timeout_s" in kernel(stream, keys=keys % 0, status=1, **options).stderr


def test_a_scalar_store_makes_only_its_own_bytes_known_without_data(kernel):
    body = "DataCopy(t, x, 64); t.SetValue(0, 5); for (int i = 0; i < t.GetValue(n.GetValue(0)); ++i) Abs(f, f, 64);"
    start = "LocalTensor<float> f(TPosition::VECCALC, 512, 64); GlobalTensor<int> n; n.SetGlobalBuffer((__gm__ int*)p);"
    argument = "- {name: p, dtype: int32, shape: [1], fill: %d, control: true}"
    kernel(start + body, parameters=", GM_ADDR p", more_args=argument % 0)
    assert "control" in kernel(start + body, parameters=", GM_ADDR p", more_args=argument % 1, status=1).stderr


def test_sides_that_both_only_copy_both_run(kernel, tmp_path):
    kernel("if ASCEND_IS_AIC { LocalTensor<int32_t> a(TPosition::A1, 0, 32); DataCopy(a, x, 32);"
           " PipeBarrier<PIPE_ALL>(); DataCopy(z, a, 32); }"
           "if ASCEND_IS_AIV { DataCopy(t, x, 32); PipeBarrier<PIPE_ALL>(); DataCopy(z[32], t, 32); }",
           "--output", "z=z")
    assert (tmp_path / "z").read_bytes() == (3).to_bytes(4, "little") * 64
