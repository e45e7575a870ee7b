"""docs/walkthrough.md: each of its edits is what the report advises, and gains what the report says."""

import re
import shutil

import numpy as np
import pytest


def test_the_advice_alone_tunes_the_example(npusim, root):
    for name in ["gelu.asc", "gelu.yaml"]:
        shutil.copy(root / "examples" / name, npusim.folder)
    edits = iter(re.findall(r"```diff\n(.*?)```", (root / "docs/walkthrough.md").read_text(), re.DOTALL))

    def edit(name):
        text = (npusim.folder / name).read_text()
        lines = next(edits).splitlines()
        old, new = ("".join(line[1:] + "\n" for line in lines if line[0] in (" ", sign)) for sign in "-+")
        assert text.count(old) == 1
        (npusim.folder / name).write_text(text.replace(old, new))

    def explain(*options):
        run = npusim.json("--case", "gelu.yaml", "--explain", *options)
        return run, {each["kind"]: each for each in run["findings"]}

    naive, findings = explain("--output", "y=naive.npy")
    assert "only 8 of the 48" in findings["imbalance"]["message"] and findings["barrier"]["cure"]
    edit("gelu.asc"), edit("gelu.asc")
    assert npusim.json("--case", "gelu.yaml")["cycles"] == pytest.approx(naive["all_cures"]["cycles"], rel=0.01)
    edit("gelu.yaml")
    assert "tile" in explain("--trials", 6)[0]["fastest_trial"]["changes"]
    edit("gelu.yaml")
    repeated = explain()[1]["repeated_loads"]
    assert "bias_[column]" in (npusim.folder / "gelu.asc").read_text().splitlines()[repeated["callers"][0]["line"] - 1]
    edit("gelu.asc")
    cure = explain()[1]["single_buffer"]["cure"]
    assert cure["change"] == "with two buffers in yQueue_"
    edit("gelu.asc")
    tuned = npusim.json("--case", "gelu.yaml", "--check", "--output", "y=tuned.npy")
    assert tuned["cycles"] == pytest.approx(cure["cycles"], rel=0.01)
    assert tuned["cycles"] < naive["cycles"] / 25 and next(edits, None) is None
    assert np.array_equal(np.load(npusim.folder / "naive.npy"), np.load(npusim.folder / "tuned.npy"))
