#!/usr/bin/python3
"""Writes one pre-norm transformer block as an ONNX model, with a test data set that NumPy computes.

    examples/transformer_block.py block && npusim onnx block/model.onnx --data block/test_data_set_0
    npusim onnx block/model.onnx --dim batch=8 --dim tokens=512
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Array = NDArray[Any]


def random_weights(width: int, random: np.random.Generator) -> dict[str, Array]:
    shapes = {"wq": (width, width), "wk": (width, width), "wv": (width, width), "wo": (width, width),
              "up": (width, 4 * width), "down": (4 * width, width)}
    weights = {name: random.normal(size=shape) / np.sqrt(shape[0]) for name, shape in shapes.items()}
    weights.update({name: random.uniform(0.5, 1.5, width) for name in ("gain1", "gain2")})
    return {name: value.astype(np.float16) for name, value in weights.items()}


def build_model(weights: dict[str, Array], heads: int) -> onnx.ModelProto:
    width = len(weights["wq"])
    constants = dict(weights, split=np.array([0, 0, heads, -1]), joined=np.array([0, 0, width]),
                     scale=np.array((width // heads) ** -0.5, np.float16))
    nodes: list[onnx.NodeProto] = []

    def node(op: str, name: str, *inputs: str, **attributes: Any) -> str:
        nodes.append(helper.make_node(op, inputs, [name], name=name, **attributes))
        return name

    def project(name: str, perm: list[int]) -> str:
        rows = node("MatMul", f"{name}_rows", "norm1", f"w{name}")
        return node("Transpose", name, node("Reshape", f"{name}_heads", rows, "split"), perm=perm)

    node("LayerNormalization", "norm1", "x", "gain1")
    scores = node("MatMul", "scores", project("q", [0, 2, 1, 3]), project("k", [0, 2, 3, 1]))
    shares = node("Softmax", "shares", node("Mul", "scaled", scores, "scale"))
    mixed = node("MatMul", "mixed", shares, project("v", [0, 2, 1, 3]))
    merged = node("Reshape", "merged", node("Transpose", "by_token", mixed, perm=[0, 2, 1, 3]), "joined")
    middle = node("Add", "middle", "x", node("MatMul", "attended", merged, "wo"))
    hidden = node("MatMul", "hidden", node("LayerNormalization", "norm2", middle, "gain2"), "up")
    node("Add", "y", middle, node("MatMul", "fed", node("Relu", "active", hidden), "down"))

    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT16, ["batch", "tokens", width]) for name in "xy")
    initializers = [numpy_helper.from_array(value, name) for name, value in constants.items()]
    graph = helper.make_graph(nodes, "transformer_block", [x], [y], initializers)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])


def reference(x: Array, weights: dict[str, Array], heads: int) -> Array:
    def norm(values: Array, gain: Array) -> Array:
        centred = values - values.mean(-1, keepdims=True)
        return np.asarray(centred / np.sqrt(values.var(-1, keepdims=True) + 1e-5) * gain)

    x = x.astype(np.float64)
    q, k, v = ((norm(x, weights["gain1"]) @ weights[name]).reshape(*x.shape[:2], heads, -1).swapaxes(1, 2)
               for name in ("wq", "wk", "wv"))
    shares = np.exp(q @ k.swapaxes(2, 3) / np.sqrt(q.shape[-1]))
    middle = x + (shares / shares.sum(-1, keepdims=True) @ v).swapaxes(1, 2).reshape(x.shape) @ weights["wo"]
    return np.asarray(middle + np.maximum(norm(middle, weights["gain2"]) @ weights["up"], 0) @ weights["down"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--width", type=int, default=256)
    parser.add_argument("--heads", type=int, default=4)
    options = parser.parse_args()

    random = np.random.default_rng(1)
    weights = random_weights(options.width, random)
    x = random.normal(size=(2, 50, options.width)).astype(np.float16)
    data = options.folder / "test_data_set_0"
    data.mkdir(parents=True, exist_ok=True)
    onnx.save(build_model(weights, options.heads), options.folder / "model.onnx")
    onnx.save_tensor(numpy_helper.from_array(x, "x"), data / "input_0.pb")
    y = reference(x, weights, options.heads).astype(np.float16)
    onnx.save_tensor(numpy_helper.from_array(y, "y"), data / "output_0.pb")


if __name__ == "__main__":
    main()
