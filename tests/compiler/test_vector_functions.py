"""Vector functions from source: their loops, their bounds, and what is remembered of a call."""

import re

import numpy as np
import pytest

CHIP = ("--config", "ascend950pr.yaml")
ARRAY_BYTES = 544  # those of the body "arrays" lie before the buffers of every body

FUNCTIONS = """
    using Ub = __ubuf__ int32_t*;
    __simd_callee__ inline void step(Ub p, int32_t added) {
      Reg::RegTensor<int32_t> v; Reg::MaskReg all = Reg::CreateMask<int32_t>();
      Reg::Duplicate(v, added); Reg::Muls(v, v, 2, all); Reg::StoreAlign(p, v, all); }
    template <class Counter, int first> __simd_vf__ void count(Ub p, uint16_t n) {
      for (Counter i = first; i < n; ++i) step(p + 64 * (i & 7), i); }
    __simd_vf__ void branch(Ub p, uint16_t n, uint16_t skipped) {
      for (uint16_t i = 0; i < n; ++i) { if (i != skipped) step(p, i); } }
    __simd_vf__ void steady(Ub p, uint16_t n, bool twice) {
      for (uint16_t i = 0; i < n; ++i) { step(p, i); if (twice) step(p + 64, i); } }
    __simd_vf__ void fill(Ub p, int32_t value) { step(p, value); }
    __simd_vf__ void fill_from(Ub p, const int32_t& value) { step(p, value); }
    __simd_vf__ void fill_from_ub(Ub p, Ub value) { step(p, *value); }
    __BLOCK_LOCAL__ int32_t global;
    __simd_vf__ void fill_from_global(Ub p) { step(p, global); }
    __simd_vf__ void crowd(Ub p) {
      Reg::RegTensor<int32_t> v[40]; Reg::MaskReg all = Reg::CreateMask<int32_t>();
      for (uint16_t i = 0; i < 40; ++i) Reg::Duplicate(v[i], int32_t(i));
      for (uint16_t i = 1; i < 40; ++i) Reg::Add(v[0], v[0], v[i], all);
      Reg::StoreAlign(p, v[0], all); }
    __simd_vf__ void show(Ub p) {
      Reg::RegTensor<int32_t> v; Reg::Arange(v, 5); asc_dump_reg<int32_t>(v, 1, 3); printf("between");
      step(p, 4); asc_dump<int32_t>(p, 2, 2); }
    __aicore__ inline void send(GlobalTensor<int32_t> z, LocalTensor<int32_t> t) {
      PipeBarrier<PIPE_ALL>(); DataCopy(z, t, 64); }
    __aicore__ inline Ub at(LocalTensor<int32_t> t) { return (Ub)t.GetPhyAddr(); }
"""

BODIES = {
    "hardware": "asc_vf_call<count<uint16_t, 0>>(at(t), n);",
    "wide_counter": "asc_vf_call<count<uint32_t, 0>>(at(t), n);",
    "late_start": "asc_vf_call<count<uint16_t, 1>>(at(t), n);",
    "branch": "branch(at(t), n, 7);",
    "steady_branch": "steady(at(t), n, n == 1);",
    "scope": "Ub p = at(t); __VEC_SCOPE__ { for (uint16_t i = 0; i < uint16_t(n); ++i) step(p, i); }",
    "by_value": "for (int i : {1, 5, 1, 5}) fill(at(t), i); send(z, t);",
    "by_reference": "for (int i = 1; i <= n; ++i) fill_from(at(t), i); send(z, t);",
    "by_global": "for (global = 1; global <= n; ++global) fill_from_global(at(t)); send(z, t);",
    "from_ub": "for (int i = 1; i <= n; ++i) { Duplicate(t[64], i, 8); fill_from_ub(at(t), at(t[64])); } send(z, t);",
    "crowd": "crowd(at(t)); send(z, t);",
    "allocator": "LocalMemAllocator<Hardware::UB> ub; fill(at(ub.Alloc<int32_t>(n)), 1);",
    "pipe": "TBuf<> all; pipe.InitBuffer(all, n);",
    "arrays": """__ubuf__ int32_t small[5], wide[2][64]; extern __ubuf__ int32_t rest[]; TBuf<> buffer;
        pipe.InitBuffer(buffer, 32); auto after = buffer.Get<int32_t>(); fill(wide[1], 2); PipeBarrier<PIPE_ALL>();
        small[n] = 9; rest[0] = 6; LocalMemAllocator<> allocator; t.SetValue(0, wide[1][63] + small[4]);
        t.SetValue(1, after.GetValue(0)); t.SetValue(2, allocator.Alloc<int32_t>(8).GetValue(0));
        t.SetValue(3, allocator.GetCurAddr()); PipeBarrier<PIPE_ALL>(); DataCopyPad(z, t, {1, 16, 0, 0});""",
    "dumps": """for (int i = 0; i < 2; ++i) show(at(t)); Duplicate(t, 0x3808, 8);
        DumpTensor(t.ReinterpretCast<hifloat8_t>(), 3, 1);""",
    "loop mode": "SetLoopModePara({2, 1, 64, 64, 0, 0}, DataCopyMVType::OUT_TO_UB);",
    "axes": "DataCopy<int32_t, 1>(t, x, NdDmaParams<int32_t, 1>{{{1}, {1}, {8}}, 0});",
    "atomic": "AtomicAdd((__gm__ int32_t*)wp, 1);",
    "outside": "step(at(t), 1);",
    "endless": "Ub p = at(t); __VEC_SCOPE__ { while (n == 0) step(p, 1); }",
}


@pytest.fixture
def run(scenarios):
    return lambda name, *options, **keys: scenarios(BODIES, name, *CHIP, *options, before=FUNCTIONS, **keys)


@pytest.mark.parametrize("name, overlaps", [("hardware", True), ("steady_branch", True), ("scope", True),
                                            ("wide_counter", False), ("late_start", False), ("branch", False)])
def test_only_hardware_loops_overlap_their_passes(run, name, overlaps):
    short, long = (run(name, "--explain", n=n) for n in (100, 300))
    per_pass = (long["cycles"] - short["cycles"]) / 200
    # A mask, a Duplicate and an integer multiply, which holds its port for two cycles, share two ports.
    assert per_pass == pytest.approx(2, abs=0.5) if overlaps else per_pass > 10
    assert long["vector_functions"][0]["bound"] == ("port" if overlaps else "software_loop")


@pytest.mark.parametrize("name", ["by_value", "by_reference", "by_global", "from_ub"])
def test_a_call_with_the_same_arguments_sees_what_has_changed(run, name):
    assert run(name, n=5)["z"] == [10] * 64


def test_an_allocator_may_use_the_toolkits_part_of_ub(run):
    assert run("allocator", n=65536 - ARRAY_BYTES // 4)["diagnostics"] == []
    assert "which has 262144 B" in run("allocator", n=65544 - ARRAY_BYTES // 4, status=1)["diagnostics"][0]["message"]


def test_a_pipe_that_takes_the_toolkits_part_of_ub_is_warned(run):
    assert run("pipe", n=248 * 1024 - ARRAY_BYTES)["diagnostics"] == []
    [found] = run("pipe", n=256 * 1024 - ARRAY_BYTES)["diagnostics"]
    assert (found["severity"], found["kind"]) == ("warning", "overflow")
    assert "512 B at 32: array" in run("pipe", n=256 * 1024 - ARRAY_BYTES + 1, status=1)["diagnostics"][0]["message"]


def test_arrays_lie_in_ub_before_the_buffers(run):
    result = run("arrays", "--check", n=4)
    assert result["z"][:4] == [13, 6, 6, ARRAY_BYTES + 32] and result["diagnostics"] == []
    assert "the buffer that it came from" in run("arrays", "--check", n=8, status=1)["diagnostics"][0]["message"]


def test_dumps_show_what_a_function_has_computed_in_their_order(run, npusim):
    assert run("dumps", "--check")["diagnostics"] == []
    text = npusim("--case", "k.yaml", *CHIP).stderr
    assert re.findall(r"\[[-\d., ]+\]|between", text) == ["[5, 6, 7]", "between", "[8, 8]"] * 2 + ["[1.000000]"]


def test_a_loop_mode_that_is_left_on_is_a_warning(run):
    assert "ResetLoopModePara" in run("loop mode", "--check")["diagnostics"][0]["message"]


@pytest.mark.parametrize("name, words", [
    ("by_value", "as they are written"), ("by_value", "in which it starts"), ("from_ub", "scalar accesses to UB"),
    ("axes", "NdDmaDci"), ("atomic", "scalar atomic"), ("dumps", "as the function leaves it"),
])
def test_a_limit_of_the_model_is_stated(run, name, words):
    assert words in str(run(name, "--check", n=1)["limits"])


def test_spills_are_a_limit_of_the_model(run):
    result = run("crowd")
    assert result["z"] == [780] * 64
    assert "spills" in str(result["limits"]) and result["diagnostics"] == []


@pytest.mark.parametrize("name, words", [("outside", "outside any vector function"), ("endless", "endless loop")])
def test_a_misplaced_or_endless_function_ends_the_launch(run, name, words):
    assert words in run(name, status=1)["diagnostics"][0]["message"]


def test_the_example_matches_numpy_and_is_explained_by_line(npusim, root, tmp_path):
    x = np.random.default_rng(1).uniform(-9, 9, (37, 203)).astype(np.float32)
    np.save(tmp_path / "x.npy", x)
    case = root / "examples" / "softmax_950.yaml"
    result = npusim.json(*CHIP, "--case", case, "--params", "rows=37,columns=203", "--input", "x=x.npy",
                         "--output", "y=y.npy", "--check", "--explain")
    weights = np.exp(x.astype(np.float64))
    np.testing.assert_allclose(np.load(tmp_path / "y.npy"), weights / weights.sum(1, keepdims=True), rtol=1e-5)
    assert result["diagnostics"] == []
    function = result["vector_functions"][0]
    lines = case.with_suffix(".asc").read_text().splitlines()
    assert "Reg::" in lines[function["culprit"]["line"] - 1]
    assert "--config ascend950pr" in npusim("--case", case, status=2).stderr


def test_a_program_runs_on_the_chip_that_it_was_compiled_for(npusim, root, tmp_path):
    npusim("cc", "--npu-arch=dav-3510", root / "examples" / "program" / "norm.asc", "-o", "norm")
    assert npusim.json("exec", *CHIP, "--check", "./norm")["exit_status"] == 0
    assert "--config ascend950pr.yaml" in npusim("exec", "--config", "ascend.yaml", "./norm", status=1).stderr
