"""npusim debug: a kernel's variables and its tensors' contents, in gdb."""

import re

import numpy as np


def test_gdb_shows_variables_and_finished_tensors_of_one_block(npusim, root):
    source = (root / "examples/gelu.asc").read_text().splitlines()
    after_add = 1 + next(i for i, text in enumerate(source) if "Muls(" in text)
    x = (np.arange(8 * 512) % 2000).astype(np.float16).reshape(8, 512)
    np.save(npusim.folder / "x.npy", x)
    np.save(npusim.folder / "bias.npy", np.full(512, 0.25, np.float32))
    commands = [f"break gelu.asc:{after_add} if $block() == 3", "run", "print count", "print tiling_",
                "set print elements 3", "print x", "print sum", "print $at(sum, 500, 2)", "print $at(x_, 5)", "next",
                "print $at(divisor, 0)", "up", "print row", "delete", "continue"]
    text = npusim("debug", "-nx", "-batch", *(word for command in commands for word in ["-ex", command]), "run",
                  "--case", root / "examples/gelu.yaml", "--params", "rows=8,columns=512", "--input", "x=x.npy",
                  "--input", "bias=bias.npy", "--check").stdout
    values = re.findall(r"^\$\d+ = (.*)", text, re.MULTILINE)
    assert values[:2] == ["512", "{rows = 8, columns = 512, tile = 512}"]
    assert values[2].endswith("at VECIN offset 0 = {1536, 1537, 1538...}")
    assert values[3] == "512 float at VECCALC offset 4096 = {1536.25, 1537.25, 1538.25...}"
    assert values[4:6] == ["{36.25, 37.25}", "5"]
    assert np.float32(values[6]) == np.float32(1536.25) * np.float32(-1.702)
    assert values[7:] == ["3"] and "exited normally" in text and "under the debugger" in text
