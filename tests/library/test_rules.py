"""What the library refuses, warns of and accepts: overlaps, scratch, alignment and ranges."""

import re

import numpy as np
import pytest
from conftest import Program
from rig import A950, Case, Result, run, uniform

SHAPE = "plan.softmax, {2, 64, 2, 64}"
BYTES = "ReinterpretCast<uint8_t>()"
FILL_UB = ("TBuf<> rest; LocalTensor<uint8_t> left; PopStackBuffer<uint8_t, TPosition::LCM>(left); "
           "rig.pipe.InitBuffer(rest, left.GetSize());")

# x, y and z are 256 floats each. call: severity, kind, and a part of the message
FINDINGS = {
    "Silu(x, x, 64)": ("error", "overlap", "Silu: the destination .* overlaps the source"),
    "SwiGLU(x, x, y, 1.0f, 64)": ("error", "overlap", "SwiGLU: the destination .* overlaps the source"),
    "Floor(x[8], x, 64)": ("error", "overlap", "Floor: the destination .* overlaps the source"),
    "Sigmoid(x, x, 64)": ("warning", "overlap", "Sigmoid: the destination is also the source"),
    f"Tanh(z, x, x.{BYTES}, 64)": ("error", "overlap", "Tanh: the source .* overlaps its working space"),
    f"Sin(z[192], x, z.{BYTES}, 64)": None,
    f"Tanh(z[128], x, z[56].{BYTES}, 128)": ("warning", "overlap", "Tanh: its working space reaches the destination"),
    f"SoftMax<float>(z, y, y, x, {SHAPE})":
        ("error", "overlap", "SoftMax: the tensor of maxima .* overlaps the tensor of sums"),
    "SoftMax<float>(z, x, plan.softmax, {2, 60, 2, 60})":
        ("error", "alignment", "SoftMax: srcK is 60, which is not a multiple of 8"),
    "SoftMax<float>(z, x, plan.softmax, {2, 64, 2, 65})":
        ("error", "range", "SoftMax: oriSrcK is 65, but must be 1 to 64"),
    "SoftMax<float>(z, x, plan.softmax, {4096, 64, 4096, 64})":
        ("error", "bounds", "SoftMax: the source has 262144 fp32 elements"),
    "uint32_t to[] = {16, 4}, from[] = {1, 4}; Broadcast<float, 2, 0>(z, x, to, from)":
        ("error", "alignment", r"Broadcast: srcShape\[1\] is 4"),
    "uint32_t to[] = {4, 8}, from[] = {2, 1}; Broadcast<float, 2, 1>(z, x, to, from)":
        ("error", "range", r"Broadcast: srcShape\[0\] is 2"),
    "uint32_t dims[] = {4, 5}; ReduceSum<float, Pattern::Reduce::AR>(z, x, dims, false)":
        ("error", "range", "srcInnerPad must be true"),
    "Sum(z, x, {2, 12, 12})": ("error", "alignment", "Sum: inner is 12"),
    "Mean(z, x, {2, 8, 9})": ("error", "range", "Mean: n is 9"),
    "RmsNorm(z, x, y, 1.0f, plan.rms)": ("error", "range", "RmsNorm: the number of rows in its tiling is 0"),
    "TopK(z, y.ReinterpretCast<int32_t>(), x, {}, {}, 31, plan.top, {1, 32, 30})": ("error", "range", "TopK: k is 31"),
    "AscendQuant(z.ReinterpretCast<int8_t>(), x, y, 0, 16, 64)":
        ("error", "alignment", "AscendQuant: scaleCount is 16"),
    "Arange(z, 0, -1, 8)": ("warning", "range", "Arange: the reference allows no negative step"),
    "Rint(z, x, 64)": ("error", "range", "Rint: Atlas A2 does not have this call"),
    f"{FILL_UB} Silu(z, x, 64); Floor(z, x, 64); Log(z, y); Sum(z, x, {{2, 64, 64}})": None,
    "SetMaskCount(); Sum(z, x, {2, 64, 64}); Add<float, false>(z, x, x, MASK_PLACEHOLDER, 1, {})": None,
    "tmp.SetSize(0); Sigmoid(z, x, tmp, 64)":
        ("error", "overflow", "Sigmoid needs 256 B of working space, but its tmp tensor has 0 B"),
    f"{FILL_UB} SoftMax<float>(z, x, {SHAPE})":
        ("error", "overflow", "SoftMax needs 352 B of working space, but the buffers leave 0 B"),
}


def case(call):
    return Case(call, {"x": uniform(256), "y": uniform(256, "f4", 1, 2), "z": uniform(256)})


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    """Each call's findings."""
    program = Program(tmp_path_factory.mktemp("rules"))
    calls = list(FINDINGS)
    report, _ = run(program, [case(call) for call in calls], rounds=1, status=1)
    lines = (program.folder / "calls.asc").read_text().splitlines()
    return {call: [found for found in report["diagnostics"] if f" {call};" in lines[found["locations"][0]["line"] - 1]]
            for call in calls}


@pytest.mark.parametrize("call", FINDINGS)
def test_a_call_gets_the_finding_that_its_page_asks_for(findings, call):
    if FINDINGS[call] is None:
        assert findings[call] == []
        return
    severity, kind, message = FINDINGS[call]
    named = [found for found in findings[call] if re.search(message, found["message"])]
    assert [(found["severity"], found["kind"]) for found in named] == [(severity, kind)]


def test_what_is_only_warned_of_gives_the_right_result(npusim):
    x = uniform(203, "f4", 0.5, 3)
    column = np.pad(x[:19], (0, 19 * 23))
    cases = [Case(f"{call}(x, x, 203)", {"x": x}, {"x": Result(reference(x))}) for call, reference in [
        ("Sigmoid", lambda x: 1 / (1 + np.exp(-x))), ("Tanh", np.tanh), ("Sin", np.sin), ("Cos", np.cos),
        ("Atan", np.arctan)]]
    cases += [Case("Power(x, x, x)", {"x": x}, {"x": Result(x ** x)}),
              Case("uint32_t to[] = {19, 24}, from[] = {19, 1}; Broadcast<float, 2, 1>(x, x, to, from, tmp)",
                   {"x": column},
                   {"x": Result(x[:19].repeat(24))}, "most = least = 256")]
    report, memories = run(npusim, cases, rounds=1)
    assert {(found["severity"], found["kind"]) for found in report["diagnostics"]} == {("warning", "overlap")}
    for each, memory in zip(cases, memories):
        each.check(memory[0])


def test_sines_may_take_the_place_of_their_angles(npusim):
    x = uniform(203)
    case = Case("SinCos(x, c, x, 203)", {"x": x}, {"x": Result(np.sin(x)), "c": Result(np.cos(x))})
    report, [memory] = run(npusim, [case], rounds=1, chip=A950)
    assert [(found["severity"], found["kind"]) for found in report["diagnostics"]] == [("warning", "overlap")]
    case.check(memory[0])


def test_the_toolkits_header_names_resolve(npusim):
    names = ["lib/math/kernel_operator_erf_intf.h", "adv_api/reduce/reduce.h", "lib/math/sin_tiling.h", "lib/pad/pad.h"]
    (npusim.folder / "names.asc").write_text("".join(f'#include "{name}"\n' for name in names) + """
int main() {
  uint32_t most = 0, least = 0;
  AscendC::GetSinMaxMinTmpSize(ge::Shape({10, 64}), 4, false, most, least);
  return least == 3 * 256 && most == 3 * 2560 ? 0 : 1;
}""")
    npusim("exec", "names.asc")
