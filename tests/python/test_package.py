import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
import pytest

import npusim as sim
from npusim import _tensors

RANDOM = np.random.default_rng(0)


def test_run_gives_what_the_program_does(npusim):
    result = sim.run("elementwise", params={"op": "mul", "shape": (8, 1000)}, dtype=np.float32, l2="warm", check=True,
                     tiling={"blocks": np.int64(3), "ub_skew": False}, config="ascend910b4",
                     overrides={"launch.start_ns": 500})
    assert result.data == npusim.json(
        "--kernel", "elementwise", "--params", "op=mul,shape=8x1000", "--dtype", "fp32", "--l2", "warm", "--check",
        "--tiling", "blocks=3,ub_skew=0", "--config", "ascend910b4", "--set", "launch.start_ns=500")
    assert (result.cycles, result.tiling["blocks"], result.row()["check.passed"]) == (result["cycles"], 3, True)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int32])
def test_arrays_go_in_and_come_out(dtype):
    x = (RANDOM.standard_normal((33, 7)) * 50).astype(dtype).T
    y = (RANDOM.standard_normal(33) * 50).astype(dtype)
    z = sim.run("elementwise", dtype=dtype, params={"shape": x.shape, "shape2": y.shape},
                inputs={"x": x, "y": y.astype(y.dtype.newbyteorder(">"))}).outputs["z"]
    assert z.dtype == dtype
    np.testing.assert_array_equal(z, x + y)


def test_bf16_rounds_to_nearest_even_and_comes_back_as_float32():
    step = 2.0 ** -7
    x = np.array([1 + step / 2, 1 + 1.5 * step, 1 + 0.6 * step, -np.inf, np.nan])
    z = sim.run("elementwise", dtype="bf16", params={"op": "copy", "shape": x.shape}, inputs={"x": x}).outputs["z"]
    assert z.dtype == np.float32
    np.testing.assert_array_equal(z, [1, 1 + 2 * step, 1 + step, -np.inf, np.nan])


def test_int4_is_packed_low_half_first(tmp_path):
    _tensors.encode("x", np.array([1, -2, -8]), "int4").tofile(tmp_path / "x")
    assert (tmp_path / "x").read_bytes() == b"\xe1\x08"
    assert _tensors.decode(tmp_path / "x", "int4", (3,)).tolist() == [1, -2, -8]


def test_plan_names_the_tensors():
    plan = sim.plan("elementwise", params={"op": "cast", "shape": (3, 5)})
    assert plan["tensors"] == {"x": {"role": "input", "dtype": "fp16", "shape": [3, 5], "bytes": 30},
                               "z": {"role": "output", "dtype": "fp32", "shape": [3, 5], "bytes": 60}}
    assert plan["tiling"] == sim.run("elementwise", params=plan["params"]).tiling


@pytest.mark.parametrize("arguments, message", [
    ({"inputs": {"x": np.zeros((4, 8), np.float32)}}, "is float32, but the tensor is fp16"),
    ({"inputs": {"x": np.zeros((8, 4), np.float16)}}, r"shape \(8, 4\), but the tensor has \(4, 8\)"),
    ({"inputs": {"x": np.full((4, 8), 200)}, "dtype": "int8"}, "int8 holds -128 to 127"),
    ({"inputs": {"w": np.zeros((4, 8), np.float16)}}, "unknown input tensor 'w'"),
    ({"outputs": ["w"]}, "unknown output tensor 'w'"),
    ({"tiling": {"tiles": 1}}, "did you mean 'tile'"),
    ({"tiling": {"tile": "128,blocks=2"}}, "without commas"),
])
def test_bad_input_is_an_exception(arguments, message):
    with pytest.raises(sim.InputError, match=message):
        sim.run("elementwise", params={"shape": (4, 8)}, **arguments)


def test_a_missing_or_slow_program_is_an_exception(monkeypatch, tmp_path):
    with pytest.raises(sim.ProgramError, match="timeout"):
        sim.run("elementwise", params={"shape": 1 << 30}, tiling={"tile": 512}, timeout=0.5,
                trace=tmp_path / "trace.json")
    assert not list(tmp_path.iterdir())
    monkeypatch.setenv("NPUSIM", str(tmp_path / "absent"))
    with pytest.raises(sim.ProgramNotFoundError, match="absent"):
        sim.sweep([{"kernel": "load"}])


def test_a_kernel_error_keeps_its_diagnostics_between_processes():
    error = pickle.loads(pickle.dumps(sim.KernelError("stuck", {"diagnostics": [{"kind": "deadlock"}]})))
    assert (str(error), error.diagnostics) == ("stuck", [{"kind": "deadlock"}])


def test_tune_gives_rows_and_a_tiling_that_run_takes():
    problem = {"kernel": "elementwise", "params": {"shape": (256, 1024)}}
    tuning = sim.tune(**problem, sweep={"tile": [512, 4096, 65536], "buffers": range(1, 3)})
    frame = pd.DataFrame(tuning.rows())
    assert frame["tiling.tile"].tolist() == [512, 512, 4096, 4096, 65536, 65536]
    assert frame.rejected.notna().tolist() == [False] * 4 + [True] * 2
    assert frame.cycles.min() == tuning.best.cycles == sim.run(**problem, tiling=tuning.best.tiling).cycles
    assert len(sim.tune(**problem, budget=3).rows()) == 3


def test_a_grid_expands_lists_at_any_depth_but_not_tuples():
    assert sim.grid(kernel="k", params=[{"shape": (1, 2)}, {"m": [3, 4]}], tiling={"tile": range(5, 7)}) == [
        {"kernel": "k", "params": params, "tiling": {"tile": tile}}
        for params in ({"shape": (1, 2)}, {"m": 3}, {"m": 4}) for tile in (5, 6)]
    with pytest.raises(sim.InputError, match="limit"):
        sim.grid(params={"m": range(10 ** 12)})


def test_a_sweep_keeps_its_order_and_its_failures_on_any_executor():
    points = sim.grid(kernel="elementwise", config=["ascend910b1", "ascend910b4"], params={"shape": (256, 1024)},
                      tiling={"tile": [1024, 65536]})
    rows = sim.sweep(points)
    frame = pd.DataFrame(rows)
    assert frame[["config", "tiling.tile"]].values.tolist() == [[p["config"], p["tiling"]["tile"]] for p in points]
    assert frame.error.notna().tolist() == [False, True, False, True]
    assert frame.cycles[2] == sim.run(**points[2]).cycles
    with ProcessPoolExecutor(2) as processes:
        assert sim.sweep(points, executor=processes) == rows
        with pytest.raises(sim.InputError, match="UB"):
            sim.sweep(points, executor=processes, keep_going=False)
    with pytest.raises(sim.InputError, match="unknown key 'tile'"):
        sim.sweep([{"kernel": "elementwise", "tile": 128}])


def test_pip_installs_it_offline_with_the_programs_version(npusim, root, tmp_path):
    source = shutil.copytree(root / "python", tmp_path / "source")
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-build-isolation",
                    "--no-deps", "--target", tmp_path / "site", source], check=True)
    assert (tmp_path / "site" / "npusim" / "py.typed").exists()
    assert (tmp_path / "site" / f"npusim-{npusim('--version').stdout.split()[1]}.dist-info").exists()
    script = "import npusim; print(npusim.__file__, npusim.run('load', params={'shape': (8, 64)})['kernel'])"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True,
                                      env={**os.environ, "PYTHONPATH": str(tmp_path / "site")})
    assert printed.split() == [str(tmp_path / "site" / "npusim" / "__init__.py"), "load"]
