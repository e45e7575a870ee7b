import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parent.parent


class Program:
    """Runs the built npusim in a scratch folder."""

    def __init__(self, folder):
        self.path = os.environ.get("NPUSIM", str(ROOT / "build" / "npusim"))
        self.folder = folder

    def __call__(self, *args, status=0, timeout=300, **options):
        command = [self.path, *map(str, args)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=timeout, **options)
        assert done.returncode == status, done.stderr + done.stdout[:300]
        return done

    def json(self, *args, **options):
        end = args.index("--") if "--" in args else len(args)
        return json.loads(self(*args[:end], "--json", "-", *args[end:], **options).stdout)


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory):
    """Keeps compiled kernels out of the user's cache, and the user's out of the tests."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def npusim(tmp_path):
    return Program(tmp_path)


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def kernel(npusim, tmp_path):
    """Runs `body`, which starts on line 7 and has the tensors x and z in GM and t in UB."""
    def run(body, *options, status=0, before="", keys="", more_args="", parameters=""):
        (tmp_path / "k.cpp").write_text(f"""#include "kernel_operator.h"
            using namespace AscendC; {before}
            extern "C" __global__ __aicore__ void k(GM_ADDR in, GM_ADDR out{parameters}) {{
              GlobalTensor<int32_t> x, z;
              x.SetGlobalBuffer((__gm__ int32_t*)in); z.SetGlobalBuffer((__gm__ int32_t*)out);
              LocalTensor<int32_t> t(TPosition::VECCALC, 0, 64);
              {body}
            }}""")
        (tmp_path / "k.yaml").write_text(f"""source: k.cpp\nentry: k\nblocks: 1\n{keys}\nargs:
            - {{name: x, dtype: int32, shape: [64], fill: 3}}
            - {{name: z, dtype: int32, shape: [64], output: true}}
            {more_args}""")
        return npusim("--case", "k.yaml", *options, status=status)
    return run


@pytest.fixture
def scenarios(npusim, tmp_path):
    """Runs one of several bodies, which share one compile. The first is on line 11, and each takes one line.

    They have x (all 3), z (an output), w (zeros) and u (undefined) in GM, t in UB, a TPipe, `block` and `n`.
    """
    def run(bodies, name, *options, status=0, before="", keys="", blocks=1, core="vector", n=0):
        cases = "\n".join(f"case {i}: {{ {' '.join(body.split())} }} break;" for i, body in enumerate(bodies.values()))
        # The cache knows a source by its path too.
        source = tmp_path.parent / "k.cpp"
        source.write_text(f"""#include "kernel_operator.h"
            using namespace AscendC;
            {' '.join(before.split())}
            extern "C" __global__ __aicore__ void k(GM_ADDR xp, GM_ADDR zp, GM_ADDR wp, GM_ADDR up, int which, int n) {{
              GlobalTensor<int32_t> x, z, w, u;
              x.SetGlobalBuffer((__gm__ int32_t*)xp); z.SetGlobalBuffer((__gm__ int32_t*)zp);
              w.SetGlobalBuffer((__gm__ int32_t*)wp); u.SetGlobalBuffer((__gm__ int32_t*)up);
              LocalTensor<int32_t> t(TPosition::VECCALC, 65536, 1024);
              TPipe pipe; const int block = GetBlockIdx();
              switch (which) {{
              {cases}
            }} }}""")
        (tmp_path / "k.yaml").write_text(f"""source: {source}\nentry: k\nblocks: {blocks}\ncore: {core}\n{keys}\nargs:
            - {{name: x, dtype: int32, shape: [65536], fill: 3}}
            - {{name: z, dtype: int32, shape: [64], output: true, fill: 0}}
            - {{name: w, dtype: int32, shape: [1024], fill: 0}}
            - {{name: u, bytes: 4096}}
            - {{name: which, dtype: int32, value: {list(bodies).index(name)}}}
            - {{name: n, dtype: int32, value: {n}}}""")
        result = npusim.json("--case", "k.yaml", "--output", "z=z.bin", *options, status=status)
        result["line"] = 11 + list(bodies).index(name)
        result["z"] = np.fromfile(tmp_path / "z.bin", np.int32).tolist() if (tmp_path / "z.bin").exists() else None
        return result
    return run
