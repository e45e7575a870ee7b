"""Operators and kernels on arrays, with no case file."""

import numpy as np
import pytest

import npusim


def test_an_operator_infers_its_output(root):
    random = np.random.default_rng(2)
    x, bias = (random.standard_normal(shape).astype(np.float16) for shape in [(77, 203), 203])
    folder = root / "examples/scale_rows"
    result = npusim.run_operator(folder, {"x": x, "bias": bias}, attrs={"factor": np.float32(0.5)})
    assert np.array_equal(result.outputs["y"], x * np.float16(0.5) + bias)
    assert result.tiling["tiling_key"] == 2 and result.cycles > 0 and result.diagnostics == []

    in_place = npusim.run_operator(folder, {"x": x, "bias": bias}, outputs={"y": npusim.Output(overwrites="x")},
                                   tiling={"blocks": 2})
    assert np.array_equal(in_place.outputs["x"], x + bias)
    with pytest.raises(npusim.InputError, match="(?s)^ScaleRows refuses.*bias must have 203 elements"):
        npusim.run_operator(folder, {"x": x, "bias": bias[1:]})
    with pytest.raises(npusim.InputError, match="'x' is bf16, but there ScaleRows takes fp16, fp32"):
        npusim.run_operator(folder, {"x": npusim.Input(x, "bf16")})
    with pytest.raises(npusim.InputError, match="float64"):
        npusim.run_operator(folder, {"x": np.zeros((2, 2))})


def test_a_source_gives_its_outputs_and_findings(root):
    x, y = np.random.default_rng(3).integers(-9, 9, (2, 4096)).astype(np.float16)

    def add(total):
        return npusim.run_source(root / "examples/add.asc", "add_custom", blocks=2, args={
            "x": x, "y": y, "z": npusim.Output(4096, np.float16, initial=0), "workspace": npusim.Workspace(),
            "tiling": npusim.Struct("AddTiling", {"total": total, "tile": 512, "buffers": 2}), "alpha": 1.0})

    assert np.array_equal(add(4096).outputs["z"], x + y)
    with pytest.raises(npusim.KernelError) as failure:
        add(8192)
    assert failure.value.diagnostics[0]["locations"] and failure.value.outputs["z"].shape == (4096,)


@pytest.mark.parametrize("dtype, bits, size", [
    ("fp8_e4m3", np.arange(192, 256), 64), ("fp4_e2m1", np.arange(64) % 16, 32)])
def test_narrow_floats_go_in_and_come_out_as_their_bits(tmp_path, dtype, bits, size):
    source = tmp_path.parent / "copy_bytes.asc"
    source.write_text("""#include "kernel_operator.h"
        __global__ __vector__ void copy(GM_ADDR x, GM_ADDR y, int size) {
          for (int i = 0; i < size; ++i) y[i] = x[i];
        }""")
    result = npusim.run_source(source, "copy", blocks=1, config="ascend950pr", check=False,
                               args={"x": npusim.Input(bits, dtype), "y": npusim.Output(64, dtype), "size": size})
    assert np.array_equal(result.outputs["y"], bits) and result.outputs["y"].dtype == np.uint8
