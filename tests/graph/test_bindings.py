"""An operator type that is bound to the user's own kernel, in a model and in a profile."""

import numpy as np
import pytest
from onnx import helper
from test_onnx import save
from test_replay import HEADER, write

CASE = """
operator: {root}/examples/scale_rows
params: {{rows: 1, columns: 8, factor: 1.0}}
inputs: [{{name: x, dtype: fp32, shape: [rows, columns]}}]
attrs: {{factor: factor}}
"""


@pytest.fixture(params=["folder", "case"])
def target(request, root, tmp_path):
    (tmp_path / "mine.yaml").write_text(CASE.format(root=root))
    return root / "examples/scale_rows" if request.param == "folder" else "mine.yaml"


def test_a_model_computes_through_the_bound_kernel(npusim, tmp_path, target):
    x = np.arange(6 * 24, dtype=np.float32).reshape(6, 24)
    nodes = [helper.make_node("Mine", ["x"], ["scaled"], domain="my", factor=2.5),
             helper.make_node("Neg", ["scaled"], ["y"])]
    arguments = save(tmp_path, nodes, {"x": x}, {"y": -2.5 * x})
    assert "Mine" in npusim(*arguments, status=2).stderr
    result = npusim.json(*arguments, "--bind", f"Mine={target}")
    assert result["check"]["passed"] and result["nodes"][0]["cycles"] > 0
    assert "no operator of this type" in npusim(*arguments, "--bind", f"Mine={target}", "--bind", f"Exp={target}",
                                                status=2).stderr


def test_a_profile_runs_the_bound_kernel_where_it_fits(npusim, tmp_path, target):
    rows = [[1, "it", "Abs", "AI_VECTOR_CORE", 0, 10, '"6,24"', dtype, "ND", '"6,24"', dtype, "ND"]
            for dtype in ("FLOAT", "INT32")]
    result = npusim.json("replay", write(tmp_path / "two.csv", [HEADER, *rows]), "--bind", f"abs={target}")
    runs = {group["line"]: group["run"] for group in result["groups"]}
    alone = npusim.json("--case", "mine.yaml", "--params", "rows=6,columns=24")
    assert runs[2]["cycles"] == alone["cycles"] and runs[3]["kernel"] == "elementwise"
    assert {each["message"] for each in result["limits"]} == {each["message"] for each in alone["limits"]} != set()
    assert "fits 1 of 2 uses" in result["notes"][0]


def test_a_projection_compares_the_bound_kernel_with_the_one_that_was_measured(npusim, tmp_path, target):
    rows = [[1, "it", kind, "AI_VECTOR_CORE", 0, 10, '"6,24"', "FLOAT", "ND", '"6,24"', "FLOAT", "ND"]
            for kind in ("Abs", "Mine")]
    replay = ["replay", write(tmp_path / "two.csv", [HEADER, *rows])]
    built_in = npusim.json(*replay)["covered"]["simulated_us"]
    result = npusim.json(*replay, "--measured-on", "ascend", "--bind", f"Abs={target}", "--bind", f"Mine={target}")
    groups = {group["type"]: group for group in result["groups"]}
    assert groups["Abs"]["projected_us"] == pytest.approx(10 * groups["Abs"]["simulated_us"] / built_in)
    assert groups["Abs"]["projected_us"] != 10 and groups["Mine"]["projected_us"] == pytest.approx(10)


def test_the_arithmetic_of_shapes_is_not_bound(npusim, tmp_path, root):
    x = np.arange(24, dtype=np.float32).reshape(4, 6)
    nodes = [helper.make_node("Identity", ["sizes"], ["same"]), helper.make_node("Cast", ["same"], ["pair"], to=7),
             helper.make_node("Squeeze", ["pair"], ["shape"]), helper.make_node("Identity", ["x"], ["copy"]),
             helper.make_node("Reshape", ["copy", "shape"], ["y"])]
    arguments = save(tmp_path, nodes, {"x": x}, {"y": x.reshape(3, 8)}, {"sizes": np.float32([[3, 8]])})
    result = npusim.json(*arguments, "--bind", f"Identity={root}/examples/scale_rows", "--config", "ascend950pr")
    assert result["check"]["passed"] and result["launch_count"] == 1 and result["notes"] == []
