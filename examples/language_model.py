#!/usr/bin/python3
"""Writes a BERT-like, GPT-2-like or Llama-like model in the form that PyTorch's ONNX exporter gives it.

    examples/language_model.py llama small && npusim onnx small/model.onnx --data small/test_data_set_0
    examples/language_model.py llama 7b --size 7b
    npusim onnx 7b/model.onnx --dim batch=1 --dim tokens=512 --dim past=0

The small size comes with data sets that NumPy computes: 0 is a prefill, and 1 a step of decoding with a KV cache.
The large one has no weight data, which timing does not need.
"""

import argparse
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Array = NDArray[Any]
HALF, FLOAT, INT64 = TensorProto.FLOAT16, TensorProto.FLOAT, TensorProto.INT64
LOWEST = np.finfo(np.float16).min
END = np.iinfo(np.int64).max


@dataclass
class Size:
    layers: int
    width: int
    heads: int
    kv_heads: int  # Llama's; the others have one for each head
    hidden: int
    words: int
    positions: int


SIZES = {"small": Size(2, 64, 4, 2, 96, 50, 32), "7b": Size(32, 4096, 32, 32, 11008, 32000, 4096)}


class Graph:
    """Each method spells what the exporter makes of one PyTorch call."""

    def __init__(self, has_data: bool) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.initializers: list[TensorProto] = []
        self.weights: dict[str, Array] = {}
        self.random = np.random.default_rng(1) if has_data else None

    def __call__(self, op: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
        names = [x if isinstance(x, str) else self("Constant", value=numpy_helper.from_array(np.asarray(x)))
                 for x in inputs]
        name = f"/{op}_{len(self.nodes)}"
        results = [f"{name}_output_{i}" for i in range(outputs)]
        self.nodes.append(helper.make_node(op, names, results, name, **attributes))
        return results if outputs > 1 else results[0]

    def weight(self, name: str, *shape: int, mean: float = 0) -> str:
        if self.random is None:
            tensor = TensorProto(name=name, data_type=HALF, dims=shape, data_location=TensorProto.EXTERNAL)
            tensor.external_data.add(key="location", value="weights.bin")
        else:
            values = self.random.normal(mean, shape[0] ** -0.5, shape).astype(np.float16)
            self.weights[name] = values.astype(np.float64)
            tensor = numpy_helper.from_array(values, name)
        self.initializers.append(tensor)
        return name

    def length(self, x: str, axis: int) -> Any:
        return self("Gather", self("Shape", x), axis, axis=0)

    def shape(self, *lengths: Any) -> Any:
        return self("Concat", *[self("Unsqueeze", n, [0]) if isinstance(n, str) else [n] for n in lengths], axis=0)

    def expand(self, x: str, *lengths: Any) -> Any:
        shape = self("Reshape", self.shape(*lengths), [-1])
        ones = self("ConstantOfShape", self("Shape", shape), value=numpy_helper.from_array(np.array([1])))
        return self("Expand", x, self("Where", self("Equal", shape, self("Mul", ones, -1)), ones, shape))

    def linear(self, name: str, x: str, inputs: int, outputs: int, form: str) -> Any:
        w = self.weight(name, inputs, outputs)
        if form == "gpt2":
            y = self("Gemm", self("Reshape", x, [-1, inputs]), w, self.weight(name + ".b", outputs))
            return self("Reshape", y, self.shape(self.length(x, 0), self.length(x, 1), outputs))
        y = self("MatMul", x, w)
        return self("Add", self.weight(name + ".b", outputs), y) if form == "bert" else y

    def norm(self, name: str, x: str, width: int, form: str) -> Any:
        gain = self.weight(name, width, mean=1)
        if form != "llama":
            return self("LayerNormalization", x, gain, self.weight(name + ".b", width), axis=-1, epsilon=1e-5)
        wide = self("Cast", x, to=FLOAT)
        mean_square = self("ReduceMean", self("Pow", wide, np.float32(2)), axes=[-1])
        scale = self("Div", np.float32(1), self("Sqrt", self("Add", mean_square, np.float32(1e-5))))
        return self("Mul", gain, self("Cast", self("Mul", wide, scale), to=HALF))


class Model:
    def __init__(self, form: str, size: Size, has_data: bool) -> None:
        self.form, self.size, self.g = form, size, Graph(has_data)
        self.kv_heads = size.kv_heads if form == "llama" else size.heads
        self.head = size.width // size.heads
        self.caches = [] if form == "bert" else [f"{i}.{kind}" for i in range(size.layers) for kind in ("key", "value")]

    def build(self) -> onnx.ModelProto:
        g, size = self.g, self.size
        tokens = g.length("input_ids", 1)
        past = g.length("past.0.key", 2) if self.caches else 0
        positions = g("Range", past, g("Add", tokens, past), 1)
        x = g("Gather", g.weight("words", size.words, size.width), "input_ids")
        if self.form == "llama":
            rates = (1e4 ** -(np.arange(0, self.head, 2) / self.head)).astype(np.float32).reshape(1, -1, 1)
            angles = g("Transpose", g("MatMul", rates, g("Cast", g("Unsqueeze", positions, [0, 1]), to=FLOAT)),
                       perm=[0, 2, 1])
            angles = g("Concat", angles, angles, axis=-1)
            self.cos, self.sin = (g("Unsqueeze", g("Cast", g(op, angles), to=HALF), [1]) for op in ("Cos", "Sin"))
        else:
            x = g("Add", x, g("Gather", g.weight("places", size.positions, size.width), g("Unsqueeze", positions, [0])))
        mask = self.mask(tokens, positions)
        results: dict[str, str] = {}
        for i in range(size.layers):
            for name, part in ((f"{i}.attention", self.attention), (f"{i}.mlp", self.mlp)):
                if self.form == "bert":
                    x = g.norm(name + ".norm", g("Add", part(i, x, mask)[0], x), size.width, self.form)
                    continue
                y, *cache = part(i, g.norm(name + ".norm", x, size.width, self.form), mask)
                x = g("Add", x, y)
                results.update(zip((f"present.{i}.key", f"present.{i}.value"), cache))
        if self.form == "bert":
            logits = g("Tanh", g("Gemm", g("Gather", x, 0, axis=1), g.weight("head", size.words, size.width), transB=1))
        else:
            logits = g.linear("head", g.norm("norm", x, size.width, self.form), size.width, size.words, "llama")
        results = {"logits": logits, **results}
        g.nodes += [helper.make_node("Identity", [value], [name]) for name, value in results.items()]

        info = helper.make_tensor_value_info
        inputs = [info("input_ids", INT64, ["batch", "tokens"])]
        inputs += [info("past." + name, HALF, ["batch", self.kv_heads, "past", self.head]) for name in self.caches]
        inputs += [] if self.caches else [info("attention_mask", INT64, ["batch", "tokens"])]
        graph = helper.make_graph(g.nodes, self.form, inputs, [info(name, HALF, None) for name in results],
                                  g.initializers)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])

    def mask(self, tokens: str, positions: str) -> Any:
        g = self.g
        if self.form == "bert":
            seen = g.expand(g("Unsqueeze", "attention_mask", [1, 2]), g.length("input_ids", 0), 1, tokens, tokens)
            hidden = g("Sub", np.float16(1), g("Cast", seen, to=HALF))
            return g("Where", g("Cast", hidden, to=TensorProto.BOOL), LOWEST, hidden)
        past = g.length("past.0.key", 2)
        keys = g("Add", tokens, past)
        if self.form == "gpt2":
            ones = g("ConstantOfShape", g.shape(keys, keys), value=numpy_helper.from_array(np.array([True])))
            return g("Slice", g("Trilu", ones, upper=0), g.shape(past), g.shape(keys), [0], [1])
        lowest = g("ConstantOfShape", g.shape(tokens, keys), value=numpy_helper.from_array(np.array([LOWEST])))
        later = g("Greater", g("Range", 0, keys, 1), g("Reshape", positions, [-1, 1]))
        return g("Mul", g("Trilu", lowest, 1, upper=1), g("Cast", later, to=HALF))

    def rotate(self, x: str) -> Any:
        g = self.g
        middle = g("Unsqueeze", g("Cast", g("Div", g.length(x, 3), 2), to=INT64), [0])
        turned = g("Concat", g("Neg", g("Slice", x, middle, [END], [3], [1])), g("Slice", x, [0], middle, [3], [1]),
                   axis=-1)
        return g("Add", g("Mul", x, self.cos), g("Mul", turned, self.sin))

    def attention(self, i: int, x: str, mask: str) -> list[Any]:
        g, size, form = self.g, self.size, self.form
        batch, tokens = g.length(x, 0), g.length(x, 1)
        widths = [size.width] + 2 * [self.kv_heads * self.head]
        if form == "gpt2":
            rows = g("Split", g.linear(f"{i}.qkv", x, size.width, sum(widths), form), widths, axis=2, outputs=3)
        else:
            rows = [g.linear(f"{i}.{name}", x, size.width, width, form) for name, width in zip("qkv", widths)]
        q, k, v = (g("Transpose", g("Reshape", each, g.shape(batch, tokens, -1, self.head)), perm=[0, 2, 1, 3])
                   for each in rows)
        if form == "llama":
            q, k = self.rotate(q), self.rotate(k)
        if self.caches:
            k, v = g("Concat", f"past.{i}.key", k, axis=-2), g("Concat", f"past.{i}.value", v, axis=-2)
        cache = [k, v]
        if self.kv_heads < size.heads:
            keys, group = g.length(k, 2), size.heads // self.kv_heads
            k, v = (g("Reshape", g.expand(g("Unsqueeze", each, [2]), batch, self.kv_heads, group, keys, self.head),
                      g.shape(batch, size.heads, keys, self.head)) for each in cache)
        scores = g("Div", g("MatMul", q, g("Transpose", k, perm=[0, 1, 3, 2])), np.float16(self.head ** 0.5))
        scores = g("Where", mask, scores, LOWEST) if form == "gpt2" else g("Add", scores, mask)
        mixed = g("Transpose", g("MatMul", g("Softmax", scores, axis=-1), v), perm=[0, 2, 1, 3])
        return [g.linear(f"{i}.o", g("Reshape", mixed, g.shape(batch, tokens, -1)), size.width, size.width, form),
                *cache]

    def mlp(self, i: int, x: str, _mask: str) -> list[Any]:
        g, size, form, half = self.g, self.size, self.form, np.float16
        up = g.linear(f"{i}.up", x, size.width, size.hidden, form)
        if form == "llama":
            gate = g.linear(f"{i}.gate", x, size.width, size.hidden, form)
            factor = g("Mul", gate, g("Sigmoid", gate))
        elif form == "gpt2":
            inner = g("Add", up, g("Mul", g("Pow", up, half(3)), half(0.044715)))
            factor = g("Mul", g("Add", g("Tanh", g("Mul", inner, half((2 / np.pi) ** 0.5))), half(1)), half(0.5))
        else:
            factor = g("Mul", g("Add", g("Erf", g("Div", up, half(2 ** 0.5))), half(1)), half(0.5))
        return [g.linear(f"{i}.down", g("Mul", up, factor), size.hidden, size.width, form)]

    def reference(self, inputs: dict[str, Array]) -> dict[str, Array]:
        """From the definitions, in double precision."""
        w, form, ids = self.g.weights, self.form, inputs["input_ids"]
        past = inputs["past.0.key"].shape[2] if self.caches else 0
        positions = past + np.arange(ids.shape[1])
        turn = np.exp(1j * np.outer(positions, 1e4 ** -(np.arange(0, self.head, 2) / self.head)))
        seen = np.arange(positions[-1] + 1) <= positions[:, None] if self.caches else \
            inputs["attention_mask"][:, None, None] > 0
        results = {}

        def linear(name: str, x: Array) -> Any:
            return x @ w[name] + w.get(name + ".b", 0)

        def norm(name: str, x: Array) -> Any:
            x = x if form == "llama" else x - x.mean(-1, keepdims=True)
            return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * w[name] + w.get(name + ".b", 0)

        def rotate(x: Array) -> Any:
            pairs = (x[..., :self.head // 2] + 1j * x[..., self.head // 2:]) * turn
            return np.concatenate([pairs.real, pairs.imag], -1) if form == "llama" else x

        def attention(i: int, x: Array) -> Any:
            rows = np.split(linear(f"{i}.qkv", x), 3, -1) if form == "gpt2" else [linear(f"{i}.{n}", x) for n in "qkv"]
            q, k, v = (each.reshape(*ids.shape, -1, self.head).swapaxes(1, 2) for each in rows)
            q, k = rotate(q), rotate(k)
            if self.caches:
                k = results[f"present.{i}.key"] = np.concatenate([inputs[f"past.{i}.key"], k], 2)
                v = results[f"present.{i}.value"] = np.concatenate([inputs[f"past.{i}.value"], v], 2)
            k, v = (each.repeat(self.size.heads // self.kv_heads, 1) for each in (k, v))
            shares = np.exp(q @ k.swapaxes(2, 3) / self.head ** 0.5) * seen
            return linear(f"{i}.o", (shares / shares.sum(-1, keepdims=True) @ v).swapaxes(1, 2).reshape(x.shape))

        def mlp(i: int, x: Array) -> Any:
            up = linear(f"{i}.up", x)
            if form == "llama":
                factor = linear(f"{i}.gate", x) / (1 + np.exp(-linear(f"{i}.gate", x)))
            elif form == "gpt2":
                factor = (1 + np.tanh((2 / np.pi) ** 0.5 * (up + 0.044715 * up ** 3))) / 2
            else:
                factor = (1 + np.vectorize(math.erf)(up / 2 ** 0.5)) / 2
            return linear(f"{i}.down", up * factor)

        x = w["words"][ids] + (0 if form == "llama" else w["places"][positions])
        for i in range(self.size.layers):
            for part in (attention, mlp):
                name = f"{i}.{part.__name__}.norm"
                x = norm(name, x + part(i, x)) if form == "bert" else x + part(i, norm(name, x))
        logits = np.tanh(x[:, 0] @ w["head"].T) if form == "bert" else norm("norm", x) @ w["head"]
        return {name: value.astype(np.float16) for name, value in {"logits": logits, **results}.items()}


def save_data_sets(model: Model, folder: Path) -> None:
    random = np.random.default_rng(2)
    outputs = {"present." + name: np.zeros((2, model.kv_heads, 0, model.head), np.float16) for name in model.caches}
    for index, tokens in enumerate((11, 1)):
        inputs: dict[str, Array] = {"input_ids": random.integers(model.size.words, size=(2, tokens))}
        inputs.update({"past." + name: outputs["present." + name] for name in model.caches})
        if not model.caches:
            inputs["attention_mask"] = (np.arange(tokens) < np.array([[tokens], [7]])).astype(np.int64)
        outputs = model.reference(inputs)
        data = folder / f"test_data_set_{index}"
        data.mkdir(exist_ok=True)
        for stem, tensors in (("input", inputs), ("output", outputs)):
            for number, (name, value) in enumerate(tensors.items()):
                onnx.save_tensor(numpy_helper.from_array(value, name), data / f"{stem}_{number}.pb")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("form", choices=["bert", "gpt2", "llama"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", choices=SIZES, default="small")
    options = parser.parse_args()

    model = Model(options.form, SIZES[options.size], has_data=options.size == "small")
    options.folder.mkdir(parents=True, exist_ok=True)
    (options.folder / "model.onnx").write_bytes(model.build().SerializeToString())
    if options.size == "small":
        save_data_sets(model, options.folder)


if __name__ == "__main__":
    main()
