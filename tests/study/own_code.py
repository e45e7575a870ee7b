"""Cases for the sources in own_code/."""

import shutil
from pathlib import Path

import numpy as np

TOTAL = 98304  # 48 * 2048
TENSORS = f"""\
  - {{name: x, dtype: fp32, shape: [{TOTAL}], fill: 1}}
  - {{name: z, dtype: fp32, shape: [{TOTAL}], output: true}}
  - {{name: total, value: {TOTAL}}}
"""
TRIPLE = "source: kernels.asc\nentry: triple\nblocks: 4\nargs:\n" + TENSORS + "  - {name: tile, value: 256}\n"


def make_project(folder):
    shutil.copytree(Path(__file__).with_suffix(""), folder, dirs_exist_ok=True)
    np.save(folder / "z.npy", np.full(TOTAL, 3, np.float32))
    (folder / "plain.yaml").write_text(TRIPLE)
    (folder / "expect.yaml").write_text(TRIPLE.replace("output: true", "expect: z.npy"))
    return folder


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def line_of(path, text):
    return next(number for number, line in enumerate(path.read_text().splitlines(), 1) if text in line)
