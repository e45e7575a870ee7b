"""Params, macros as tiling keys, and chains of kernels."""

import textwrap

import numpy as np
import pytest

SOURCE = """
#include "kernel_operator.h"
struct Sizes { int32_t count; float scale; };
extern "C" __global__ __aicore__ void shift(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling, int32_t more) {
  GET_TILING_DATA(sizes, tiling);
  AscendC::GlobalTensor<int32_t> in, out;
  in.SetGlobalBuffer((__gm__ int32_t*)x);
  out.SetGlobalBuffer((__gm__ int32_t*)y);
  for (int i = 0; i < sizes.count; ++i) out.SetValue(i, in.GetValue(i) * sizes.scale + more + STEP + TILING_KEY_VAR);
  AscendC::DataCacheCleanAndInvalid<int32_t, AscendC::CacheLine::ENTIRE_DATA_CACHE>(out);
}
"""
LAUNCH = """\
source: shift.cpp
entry: shift
blocks: rows / rows
core: vector
defines: {STEP: 100}
args:
  - {name: x, dtype: int32, shape: [rows, 3], fill: rows - 1}
  - {name: y, dtype: int32, shape: [rows, 3], output: true}
  - {name: workspace, bytes: 8 * rows}
  - {name: tiling, struct: Sizes, fields: {count: rows * 3, scale: scale}}
  - {name: more, value: (rows + 4) / 5 % 7}
"""
PARAMS = "params: {rows: 2, scale: 2.0}\n"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("params")
    (folder / "shift.cpp").write_text(SOURCE)
    return folder


@pytest.fixture
def case(home):
    def make(text):
        (home / "case.yaml").write_text(text)
        return home / "case.yaml"
    return make


def test_params_reach_shapes_fields_and_values(npusim, case):
    result = npusim.json("run", "--case", case(PARAMS + LAUNCH), "--params", "rows=11,scale=0.5", "--output", "y=y.npy")
    assert np.array_equal(np.load(npusim.folder / "y.npy"), np.full((11, 3), 5 + 3 + 100))
    assert result["params"] == {"rows": 11, "scale": 0.5}
    assert result["tiling"] == {"blocks": 1, "count": 33, "scale": 0.5, "more": 3}


def test_macros_and_the_key_are_set_from_the_command_line(npusim, case):
    run = ["run", "--case", case(PARAMS + LAUNCH), "--output", "y=y.npy"]
    npusim(*run, "--define", "STEP=(1<<9)")
    assert np.load(npusim.folder / "y.npy")[0, 0] == 2 + 1 + 512
    result = npusim.json(*run, "--tiling", "STEP=20,tiling_key=7000")
    assert np.load(npusim.folder / "y.npy")[0, 0] == 2 + 1 + 20 + 7000
    assert result["tiling"]["STEP"] == 20 and result["tiling"]["tiling_key"] == 7000


def chain(second_arguments):
    second = LAUNCH.replace("{name: x, dtype: int32, shape: [rows, 3], fill: rows - 1}", second_arguments[0])
    second = second.replace("{name: y, dtype: int32, shape: [rows, 3], output: true}", second_arguments[1])
    return PARAMS + "steps:\n" + "".join(f"  - name: {name}\n" + textwrap.indent(text, "    ")
                                         for name, text in [("one", LAUNCH), ("two", second)])


def test_a_kernel_reads_what_the_last_one_wrote(npusim, case):
    expected = [(2 + 101) * 2 + 101] * 6
    text = chain(["{name: x, tensor: y}", f"{{name: y, tensor: x, expect: {expected}}}"])
    result = npusim.json("run", "--case", case(text), "--check")
    assert len(result["launches"]) == 2 and len(result["check"]["tensors"]) == 1


@pytest.mark.parametrize("text, message", [
    (PARAMS + LAUNCH.replace("rows * 3", "rows * columns"), ":11: 'count' is 'rows * columns', which has no value"),
    (PARAMS + LAUNCH.replace("rows * 3", "rows / (rows - 2)"), "has no value with rows=2"),
    (PARAMS + LAUNCH.replace("rows * 3", "rows" + " * 4000000000" * 9), "has no value"),
    (PARAMS + LAUNCH.replace("rows * 3", "(" * 999 + "rows" + ")" * 999), "has no value"),
    (PARAMS + LAUNCH.replace("[rows, 3], fill", "[rows - 3], fill"), "'shape' is '-1'"),
    ("params: {rows: many}\n" + LAUNCH, "param 'rows' is 'many'; expected a number"),
    (chain(["{name: x, tensor: z}", "{name: y}"]), "there is no tensor 'z' so far"),
    (chain(["{name: x}", "{name: y, dtype: int32, shape: [6], output: true}"]), "there already is a tensor 'y'"),
    (chain(["{name: x, tensor: y, dtype: fp32}", "{name: y}"]), "'x' is fp32[2x3], but tensor 'y' is int32[2x3]"),
    (chain(["{name: x}", "{name: y}"]).replace("two", "one"), "two steps are named 'one'"),
], ids=lambda value: value[:20])
def test_bad_params_and_chains(npusim, case, text, message):
    assert message in npusim("plan", "--case", case(text), status=2).stderr
