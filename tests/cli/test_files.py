"""Files that users bring are read right or refused, and none of theirs is lost."""

import signal
import subprocess
import time

import numpy as np
import pytest

COPY = "--kernel elementwise --params op=copy,shape=3x5".split()


@pytest.mark.parametrize("dtype, saved", [("fp16", "<f2"), ("fp32", ">f4"), ("int64", "<i8"), ("bool", "?")])
@pytest.mark.parametrize("order", "CF")
def test_npy_goes_in_and_comes_out(npusim, dtype, saved, order):
    x = np.asarray((np.arange(15).reshape(3, 5) % 4).astype(saved), order=order)
    np.save(npusim.folder / "x.npy", x)
    npusim(*COPY, "--dtype", dtype, "--input", "x=x.npy", "--output", "z=z.NPY")
    z = np.load(npusim.folder / "z.NPY")
    assert z.dtype.name == x.dtype.name and np.array_equal(z, x)


def test_bf16_in_npy_is_its_bits(npusim):
    bits = np.arange(0x3F80, 0x3F8F, dtype=np.uint16).reshape(1, 3, 5)
    np.save(npusim.folder / "x.npy", bits)
    npusim(*COPY, "--dtype", "bf16", "--input", "x=x.npy", "--output", "z=z.npy")
    npusim(*COPY, "--dtype", "bf16", "--input", "x=z.npy", "--output", "z=z.bin")
    assert (npusim.folder / "z.bin").read_bytes() == bits.tobytes()


@pytest.mark.parametrize("array, cut, said", [
    (np.zeros((5, 3), np.float16), 0, "is fp16[5x3] in its .npy file, but the tensor is fp16[3x5]"),
    (np.zeros((3, 5), np.int16), 0, "is int16[3x5]"),
    (np.zeros((3, 5)), 0, "float64"),
    (np.zeros(3, [("a", "f2")]), 0, "record"),
    (np.zeros((3, 5), np.float16), 2, "28 B of elements"),
    (np.zeros((3, 5), np.float16), 100, "cut short"),
])
def test_the_wrong_npy_is_refused(npusim, array, cut, said):
    path = npusim.folder / "x.npy"
    np.save(path, array)
    path.write_bytes(path.read_bytes()[:-cut or None])
    assert said in npusim(*COPY, "--input", "x=x.npy", status=2).stderr


def test_a_case_takes_types_from_npy_and_may_merge_keys(npusim, root):
    x = np.arange(8 * 2048).reshape(8, 2048).astype(np.float16) % 7
    for name, array in {"x": x, "z": x + x, "wrong": x.T}.items():
        np.save(npusim.folder / f"{name}.npy", array)
    case = f"""
source: {root}/examples/add.asc
entry: add_custom
blocks: 8
args:
  - &x {{name: x, file: x.npy}}
  - {{<<: [*x, {{file: wrong.npy}}], name: y}}
  - {{name: z, expect: z.npy}}
  - {{name: workspace, bytes: 32}}
  - {{name: tiling, struct: AddTiling, fields: {{total: 16384, tile: 256, buffers: 2}}}}
  - {{name: alpha, value: 1}}
"""
    (npusim.folder / "case.yaml").write_text(case)
    assert npusim.json("--case", "case.yaml", "--check")["check"]["passed"]
    (npusim.folder / "case.yaml").write_text(case.replace("expect: z.npy", "shape: [8, 2048], expect: wrong.npy"))
    assert "case.yaml:8: 'wrong.npy' holds fp16[2048x8]" in npusim("--case", "case.yaml", status=2).stderr


def test_a_source_is_not_taken_for_a_case(npusim, root):
    assert "npusim exec" in npusim("--case", root / "examples/add.asc", status=2).stderr


@pytest.mark.parametrize("how, status", [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_a_run_that_is_stopped_in_its_reference_leaves_nothing(npusim, how, status):
    arguments = "--kernel matmul --params m=4096,n=4096,k=8192 --check --json r.json --output c=c.npy".split()
    with subprocess.Popen([npusim.path, *arguments], cwd=npusim.folder) as run:
        time.sleep(1)
        run.send_signal(how)
        try:
            assert run.wait(timeout=5) == status
        finally:
            run.kill()
    assert not list(npusim.folder.iterdir())


def test_csv_replaces_only_its_own_tables(npusim):
    run = "--kernel elementwise --params shape=4096 --csv out --tiling".split()
    out = npusim.folder / "out"
    npusim(*run, "blocks=8")
    theirs = [out / "core2.veccore0/core2.veccore0_instr_exe.csv", out / "core9.veccore0/core9.veccore0_code_exe.csv"]
    for path in theirs:
        path.parent.mkdir(exist_ok=True)
        path.write_text("measured")
    npusim(*run, "blocks=1")
    assert sorted(path.name for path in out.glob("core*")) == ["core0.veccore0", "core2.veccore0", "core9.veccore0"]
    assert "not as npusim wrote it" in npusim(*run, "blocks=8", status=2).stderr
    assert [path.read_text() for path in theirs] == ["measured"] * 2


def test_a_struct_file_of_the_wrong_length_is_not_taken_in_silence(npusim):
    (npusim.folder / "k.cpp").write_text("""
#include "kernel_operator.h"
struct Pair { uint32_t count, value; };
extern "C" __global__ __aicore__ void k(Pair a, GM_ADDR b) { AscendC::PipeBarrier<PIPE_ALL>(); }""")
    (npusim.folder / "case.yaml").write_text(
        "{source: k.cpp, entry: k, blocks: 1, args: [{name: a, struct: Pair, file: a.npy}, "
        "{name: b, struct: Pair, file: b.npy}]}")
    right, wide, short = np.array([8, 3], np.uint32), np.array([8, 3]), np.array([8], np.uint32)
    for a, b, status, said in [(right, right, 0, False), (wide, right, 2, True), (right, wide, 0, True),
                               (right, short, 2, True)]:
        np.save(npusim.folder / "a.npy", a)
        np.save(npusim.folder / "b.npy", b)
        assert ("but struct Pair has 8 B" in npusim("--case", "case.yaml", status=status).stderr) == said


def test_a_bad_row_or_a_column_that_is_not_read_costs_only_its_row(npusim):
    (npusim.folder / "m.csv").write_text("""kernel,params,dtype,config,time_us,m,chip,note
softmax,shape=8x8,,,3,,,fine
conv2d,,,,5
softmax,shape=8x8,fp17,,5
softmax,shape=8x8,,no_such_chip,5
softmax,shape=8x8,,,soon
matmul,,,,3,64
softmax,shape=8x8,,,3,,ascend910b4
matmul,"m=16,n=16,k=16",,ascend910b4,3,16,910B4
""")
    for command in ("validate", "calibrate --fit launch.block_dispatch_ns"):
        done = npusim(*command.split(), "m.csv", "--jobs", 1, "--json", "result.json", status=2)
        assert [line for line in range(2, 10) if f"m.csv:{line}:" in done.stderr] == [3, 4, 5, 6, 7, 8]
        assert "not read: 'm', 'chip', 'note'" in done.stderr
        (npusim.folder / "result.json").unlink()
