import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

NODE_TESTS = Path("/usr/share/libonnx-testdata/data/node")
OPERATORS = set("""
    Abs Add And Cast Ceil Celu Clip Constant ConstantOfShape CumSum Div Elu Equal Erf Exp Expand Flatten Floor Gemm
    GlobalAveragePool GlobalMaxPool Greater GreaterOrEqual HardSigmoid HardSwish Identity LayerNormalization LeakyRelu
    Less LessOrEqual Log LogSoftmax MatMul Max Mean Min Mul Neg Not Or Pow PRelu Reciprocal ReduceL1 ReduceL2
    ReduceLogSum ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare Relu Reshape Round Selu Shape
    Sigmoid Sign Size Softmax Softplus Softsign Sqrt Squeeze Sub Sum Tanh Transpose Unsqueeze Where Xor
    ArgMax ArgMin Concat Cos Gather GatherElements GatherND IsInf IsNaN Mod Pad Range ScatterND Sin Slice Split Tile
    Trilu""".split())
# Strings, optionals, sequences, powers of integers and remainders of reals; batched or reducing indices; ranges of
# computed reals; and tests whose data contradicts their model.
OUT_OF_SCOPE = ("STRING", "identity_opt", "identity_sequence", "pow_types_int64", "pow_types_int32", "castlike",
                "mod_mixed_sign_float", "batch_dim1", "scatternd_", "window")


def node_tests():
    for folder in sorted(NODE_TESTS.iterdir()):
        operators = {node.op_type for node in onnx.load(folder / "model.onnx").graph.node}
        if operators <= OPERATORS and folder.name != "test_pow_types_float":
            if not any(word in folder.name for word in OUT_OF_SCOPE):
                yield folder.name


def save(folder, nodes, inputs, outputs, constants=None, opset=14):
    """Writes a model and its data set; returns the arguments that run both."""
    def infos(tensors):
        return [helper.make_tensor_value_info(name, onnx.mapping.NP_TYPE_TO_TENSOR_TYPE[value.dtype], value.shape)
                for name, value in tensors.items()]

    initializers = [numpy_helper.from_array(np.asarray(value), name) for name, value in (constants or {}).items()]
    graph = helper.make_graph(nodes, "test", infos(inputs), infos(outputs), initializers)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)]), folder / "model.onnx")
    (folder / "data").mkdir(exist_ok=True)
    for stem, tensors in (("input", inputs), ("output", outputs)):
        for index, (name, value) in enumerate(tensors.items()):
            onnx.save_tensor(numpy_helper.from_array(value, name), folder / "data" / f"{stem}_{index}.pb")
    return ["onnx", "model.onnx", "--data", "data"]


@pytest.mark.parametrize("name", node_tests())
def test_the_standards_node_tests_pass(npusim, name):
    done = npusim("onnx", NODE_TESTS / name / "model.onnx", "--data", NODE_TESTS / name / "test_data_set_0")
    assert "check passed" in done.stdout


X = np.arange(1, 7, dtype=np.float32).reshape(2, 3)


@pytest.mark.parametrize("opset", [8, 10, 11, 14, 18, 21])
def test_cumsum_runs_in_every_opset(npusim, tmp_path, opset):
    node = helper.make_node("CumSum", ["x", "axis"], ["y"], exclusive=1, reverse=1)
    expected = np.array([[5, 3, 0], [11, 6, 0]], np.float32)
    npusim(*save(tmp_path, [node], {"x": X}, {"y": expected}, {"axis": np.int32(-1)}, opset))


@pytest.mark.parametrize("value", [0, 2, -1, 1.0, "1", [1]])
def test_a_cumsum_flag_is_true_only_for_the_integer_one(npusim, tmp_path, value):
    node = helper.make_node("CumSum", ["x", "axis"], ["y"], exclusive=value, reverse=value)
    npusim(*save(tmp_path, [node], {"x": X, "axis": np.array(0, np.int64)}, {"y": X.cumsum(0)}))


@pytest.mark.parametrize("dtype", [np.int8, np.uint32, np.int64, np.float16])
@pytest.mark.parametrize("op, function", [("Equal", np.equal), ("Less", np.less), ("GreaterOrEqual", np.greater_equal)])
def test_comparisons_hold_at_the_ends_of_a_type(npusim, tmp_path, dtype, op, function):
    ends = [-np.inf, np.inf, np.nan] if dtype == np.float16 else [np.iinfo(dtype).min, np.iinfo(dtype).max]
    x = np.array(ends + [0, 1], dtype)
    inputs = {"x": x, "y": x.reshape(-1, 1)}
    npusim(*save(tmp_path, [helper.make_node(op, ["x", "y"], ["z"])], inputs, {"z": function(*inputs.values())}))


def test_a_wrong_output_fails(npusim, tmp_path):
    arguments = save(tmp_path, [helper.make_node("Neg", ["x"], ["y"])], {"x": X}, {"y": np.where(X == 5, X, -X)})
    assert "1 of the 6 elements of output 'y' differ" in npusim(*arguments, status=1).stderr


def test_a_tolerance_without_data_is_refused(npusim, tmp_path):
    arguments = save(tmp_path, [helper.make_node("Neg", ["x"], ["y"])], {"x": X}, {"y": -X})
    assert "need --data" in npusim(*arguments[:2], "--rtol", 0, status=2).stderr


def test_doubles_run_as_fp32_with_a_note(npusim, tmp_path):
    x = X.astype(np.float64)
    assert "fp32" in npusim(*save(tmp_path, [helper.make_node("Exp", ["x"], ["y"])], {"x": x}, {"y": np.exp(x)})).stderr


def test_unsupported_operators_are_listed_together_and_can_be_skipped(npusim, tmp_path):
    nodes = [helper.make_node(op, [a], [b]) for op, a, b in [("Acos", "x", "a"), ("Relu", "a", "b"), ("Tan", "b", "y")]]
    arguments = save(tmp_path, nodes, {"x": X}, {"y": X})[:2]
    message = npusim(*arguments, status=2).stderr
    assert "Acos" in message and "Tan" in message and "--skip-unsupported" in message
    result = npusim.json(*arguments, "--skip-unsupported")
    assert len(result["unsupported"]) == 2 and result["launch_count"] == 1 and result["cycles"] > 0


def test_l2_carries_over_and_equal_launches_are_simulated_once(npusim, tmp_path):
    x = np.zeros((1024, 1024), np.float32)
    nodes = [helper.make_node("Relu", [f"t{i}"], [f"t{i + 1}"]) for i in range(6)]
    result = npusim.json(*save(tmp_path, nodes, {"t0": x}, {"t6": x})[:2])
    cycles = [node["cycles"] for node in result["nodes"]]
    alone = npusim.json("--kernel", "elementwise", "--dtype", "fp32", "--params", "op=relu,shape=1048576")
    # From the third on, a node also writes over a tensor that L2 holds.
    assert cycles[0] == alone["cycles"] > cycles[1] > cycles[2] == cycles[5]
    assert result["cycles"] == sum(cycles) and result["simulations"] <= 3


@pytest.mark.parametrize("damage", [lambda data: data[:len(data) // 2], lambda data: b"", lambda data: b"a,b\n1,2\n"])
def test_truncated_and_foreign_files_are_refused(npusim, tmp_path, damage):
    save(tmp_path, [helper.make_node("Relu", ["x"], ["y"])], {"x": X}, {"y": X})
    (tmp_path / "bad.onnx").write_bytes(damage((tmp_path / "model.onnx").read_bytes()))
    assert npusim("onnx", "bad.onnx", status=2).stderr.startswith("error: bad.onnx: ")


def test_an_absurd_size_is_refused(npusim, tmp_path):
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1 << 40, 1 << 40]) for name in "xy")
    onnx.save(helper.make_model(helper.make_graph([helper.make_node("Relu", ["x"], ["y"])], "g", [x], [y])),
              tmp_path / "huge.onnx")
    assert "limit" in npusim("onnx", "huge.onnx", status=2, timeout=10).stderr


def test_the_example_block_runs_end_to_end(npusim, root, tmp_path):
    subprocess.run([sys.executable, root / "examples" / "transformer_block.py", tmp_path], check=True)
    assert "check passed" in npusim("onnx", "model.onnx", "--data", "test_data_set_0").stdout
    assert "--dim batch=N --dim tokens=N" in npusim("onnx", "model.onnx", status=2).stderr

    result = npusim.json("onnx", "model.onnx", "--dim", "batch=4", "--dim", "tokens=128", "--trace", "trace.json")
    assert result["outputs"][0]["shape"] == [4, 128, 256]
    assert all((node["cycles"] == 0) == (node["op"] == "Reshape") for node in result["nodes"])
    slices = [event for event in json.loads((tmp_path / "trace.json").read_text())["traceEvents"] if event["ph"] == "X"]
    assert max(event["ts"] + event["dur"] for event in slices) == pytest.approx(result["time_us"], abs=0.01)


def normal(*shape, scale=1):
    return (np.random.RandomState(sum(shape)).randn(*shape) * scale).astype(np.float16)


def test_a_result_that_fits_fp16_does_not_overflow_on_the_way(npusim, tmp_path):
    a, b, long = normal(16, 512, scale=60), normal(512, 24, scale=60), normal(2, 70000, scale=0.01)
    wide_a, wide_long = a.astype(np.float64), long.astype(np.float64)
    nodes = [helper.make_node("Gemm", ["a", "b"], ["product"], alpha=0.01),
             helper.make_node("ReduceL2", ["a"], ["norm"], axes=[1]), helper.make_node("LogSoftmax", ["long"], ["log"])]
    outputs = {"product": 0.01 * wide_a @ b, "norm": np.linalg.norm(wide_a, axis=1, keepdims=True),
               "log": wide_long - np.log(np.exp(wide_long).sum(1, keepdims=True))}
    npusim(*save(tmp_path, nodes, {"a": a, "b": b, "long": long},
                 {name: value.astype(np.float16) for name, value in outputs.items()}))


def test_attention_and_rms_normalization_compute_their_definitions(npusim, tmp_path):
    q, k, scale = normal(1, 2, 16, 64), normal(1, 2, 32, 64), normal(64).astype(np.float32)
    weights = np.exp(q.astype(np.float32) @ k.transpose(0, 1, 3, 2) / 8)
    o = weights / weights.sum(-1, keepdims=True) @ k
    y = o / np.sqrt((o ** 2).mean(-1, keepdims=True) + 1e-5) * scale
    nodes = [helper.make_node("Attention", ["q", "k", "k"], ["o"]),
             helper.make_node("RMSNormalization", ["o", "scale"], ["y"])]
    npusim(*save(tmp_path, nodes, {"q": q, "k": k}, {"y": y}, {"scale": scale}, 23))


def test_shapes_are_worked_out_exactly_and_at_no_cost(npusim, tmp_path):
    make = helper.make_node
    nodes = [make("Shape", ["x"], ["shape"]), make("Gather", ["shape", "one"], ["columns"]),
             make("Cast", ["columns"], ["real"], to=TensorProto.FLOAT), make("Floor", ["real"], ["whole"]),
             make("Cast", ["whole"], ["again"], to=TensorProto.INT64),
             make("Concat", ["again", "huge"], ["all"], axis=0), make("Slice", ["all", "zero", "two"], ["y"])]
    constants = {"zero": [0], "one": [1], "two": [2], "huge": [2**53 + 1, 7]}
    assert npusim.json(*save(tmp_path, nodes, {"x": X}, {"y": np.array([3, 2**53 + 1])}, constants))["cycles"] == 0


def test_a_misspelt_attribute_is_refused(npusim, tmp_path):
    node = helper.make_node("Softmax", ["x"], ["y"], axes=0)
    assert "axes" in npusim(*save(tmp_path, [node], {"x": X}, {"y": X}), status=2).stderr


@pytest.mark.parametrize("values, words", [(["axis=0", "axis=1"], "twice"), (["axis=4294967296"], "cannot hold")])
def test_a_value_is_given_once_and_fits_its_input(npusim, tmp_path, values, words):
    node = helper.make_node("CumSum", ["x", "axis"], ["y"])
    save(tmp_path, [node], {"x": X, "axis": np.array(0, np.int32)}, {"y": X})
    npusim("onnx", "model.onnx", "--value", "axis=1")
    assert words in npusim("onnx", "model.onnx", *[f"--value={value}" for value in values], status=2).stderr


@pytest.mark.parametrize("form", ["bert", "gpt2", "llama"])
def test_a_language_model_runs_whole_and_matches_numpy(npusim, root, tmp_path, form):
    subprocess.run([sys.executable, root / "examples" / "language_model.py", form, tmp_path], check=True)
    for data in ("test_data_set_0", "test_data_set_1"):
        done = npusim("onnx", "model.onnx", "--data", data, "--json", "result.json")
        assert "check passed" in done.stdout and not done.stderr
    result = json.loads((tmp_path / "result.json").read_text())
    cycles = {op: [node["cycles"] for node in result["nodes"] if node["op"] == op]
              for op in ("Shape", "Range", "MatMul")}
    assert "scattered indices" in result["limits"][-1]["message"] and "scattered indices" in done.stdout
    assert not any(cycles["Shape"] + cycles["Range"]) and all(cycles["MatMul"][1:])


def half(*values):
    return np.array(values, np.float16)


def single(*values):
    return np.array(values, np.float32)


WIDE = normal(2, 64, scale=100).astype(np.float64) + 1000
FAR = WIDE.astype(np.float16).astype(np.float64)
CHANNELS = normal(2, 3, 3).astype(np.float32)
LARGEST = np.finfo(np.float32).max


@pytest.mark.parametrize("op, opset, attributes, inputs, expected", [
    ("Clip", 6, {"min": 0.0}, [single(np.inf, -1)], single(LARGEST, 0)),
    ("Clip", 13, {}, [half(np.inf, -np.inf)], half(65504, -65504)),
    ("Elu", 14, {}, [half(-1e-3, -1e-4, -1e-6)], np.expm1(half(-1e-3, -1e-4, -1e-6))),
    ("Selu", 14, {"alpha": 2.0, "gamma": 3.0}, [single(-1e-5, -3e-5)], 6 * np.expm1(single(-1e-5, -3e-5))),
    ("Softplus", 14, {}, [half(-9, -8, -7)], np.log1p(np.exp(single(-9, -8, -7))).astype(np.float16)),
    ("LeakyRelu", 14, {"alpha": 1e5}, [half(-0.5, 0, 1)], half(-5e4, 0, 1)),
    ("PRelu", 14, {}, [single(1, -1), single(np.inf, np.inf)], single(1, -np.inf)),
    ("PRelu", 6, {}, [CHANNELS, single(1, 2, 3)], np.where(CHANNELS < 0, CHANNELS * single([1], [2], [3]), CHANNELS)),
    ("Mean", 13, {}, [half(4e4), half(4e4)], half(4e4)),
    ("Sum", 13, {}, [half(4e4), half(4e4), half(-6e4)], half(2e4)),
    ("Pow", 14, {}, [half(-1, -1), np.array([2049, 2 ** 40 + 1])], half(-1, -1)),
    ("Pow", 14, {}, [single(np.nan, 1, -0.0), single(0, np.nan, -1)], single(1, 1, -np.inf)),
    ("ReduceSumSquare", 13, {}, [np.full(10000, 2 ** -13, np.float16)], half(10000 * 2 ** -26)),
    ("ReduceMean", 13, {}, [np.full(4, 10 ** 9, np.int32)], np.array([10 ** 9], np.int32)),
    ("Gemm", 13, {"beta": 2.0}, [half([300]), half([300]), half([-4e4])], half([1e4])),
    ("LayerNormalization", 17, {}, [FAR.astype(np.float16), np.ones(64, np.float16)],
     ((FAR - FAR.mean(1, keepdims=True)) / FAR.std(1, keepdims=True)).astype(np.float16)),
    ("Pad", 13, {"mode": "wrap"}, [X, np.array([0, 4, -1, 5])], np.pad(X[:1], [(0, 0), (4, 5)], "wrap")),
    ("Pad", 13, {"mode": "reflect"}, [X, np.array([3, 7, 0, 6])], np.pad(X, [(3, 0), (7, 6)], "reflect")),
    ("ArgMax", 13, {}, [single(1, np.nan, 7, np.nan)], np.array([1])),
], ids=lambda value: value if isinstance(value, str) else "")
def test_operators_are_right_at_the_edges(npusim, tmp_path, op, opset, attributes, inputs, expected):
    named = {f"x{i}": value for i, value in enumerate(inputs)}
    node = helper.make_node(op, list(named), ["y"], **attributes)
    npusim(*save(tmp_path, [node], named, {"y": expected}, opset=opset), "--rtol", 2e-3, "--atol", 0)


@pytest.mark.parametrize("node, words", [
    (helper.make_node("Gather", ["shape", "zero"], ["y"], axis=1), "axis 1"),
    (helper.make_node("Gather", ["shape", "two"], ["y"]), "index 0 is 2"),
    (helper.make_node("Concat", ["shape", "zero"], ["y"], axis=1), "axis 1")])
def test_what_is_worked_out_beforehand_is_checked_like_the_rest(npusim, tmp_path, node, words):
    nodes = [helper.make_node("Shape", ["x"], ["shape"]), node]
    arguments = save(tmp_path, nodes, {"x": X}, {"y": np.array([2])}, {"zero": [0], "two": [2]})
    assert words in npusim(*arguments, status=2).stderr


def test_data_that_is_no_tensor_or_has_no_input_is_refused(npusim, tmp_path):
    folder = NODE_TESTS / "test_identity_sequence"
    assert "sequence" in npusim("onnx", folder / "model.onnx", "--data", folder / "test_data_set_0", status=2).stderr
    arguments = save(tmp_path, [helper.make_node("Neg", ["x"], ["y"])], {"x": X}, {"y": -X})
    (tmp_path / "data/input_0.pb").write_bytes(numpy_helper.from_list([X], "x").SerializeToString())
    assert "sequence" in npusim(*arguments, status=2).stderr
    onnx.save_tensor(numpy_helper.from_array(X), tmp_path / "data/input_1.pb")
    assert "only 1 input" in npusim(*arguments, status=2).stderr


@pytest.mark.parametrize("interleaved", [0, 1])
def test_fused_operators_compute_their_definitions(npusim, tmp_path, interleaved):
    x, residual, gamma = normal(2, 5, 48), normal(2, 5, 48, scale=2), normal(48)
    angles, positions = normal(9, 8).astype(np.float64), np.array([[0, 1, 2, 3, 4], [8, 7, 2, 2, 5]])
    total = x.astype(np.float64) + residual
    normed = total / np.sqrt((total ** 2).mean(-1, keepdims=True) + 1e-6) * gamma
    heads = normed.reshape(2, 5, 2, 24).copy()
    first, second = (np.s_[..., 0:16:2], np.s_[..., 1:16:2]) if interleaved else (np.s_[..., :8], np.s_[..., 8:16])
    turned = (heads[first] + 1j * heads[second]) * np.exp(1j * angles[positions][:, :, None])
    heads[first], heads[second] = turned.real, turned.imag
    gate, value = np.split(heads.reshape(x.shape), 2, -1)
    nodes = [helper.make_node("AddRmsNorm", ["x", "residual", "gamma"], ["normed", "", "total"], domain="npu"),
             helper.make_node("RotaryEmbedding", ["normed", "cos", "sin", "positions"], ["turned"], num_heads=2,
                              rotary_embedding_dim=16, interleaved=interleaved),
             helper.make_node("NPUSwiglu", ["turned"], ["y"], domain="npu")]
    outputs = {"y": (gate / (1 + np.exp(-gate)) * value).astype(np.float16), "total": total.astype(np.float16)}
    constants = {"gamma": gamma, "cos": np.cos(angles).astype(np.float16), "sin": np.sin(angles).astype(np.float16)}
    npusim(*save(tmp_path, nodes, {"x": x, "residual": residual, "positions": positions}, outputs, constants, 23))


@pytest.mark.parametrize("masks", [False, True])
def test_attention_takes_a_cache_and_a_mask(npusim, tmp_path, masks):
    q, k, past, mask = normal(1, 4, 3, 16), normal(1, 2, 3, 16), normal(1, 2, 5, 16), normal(3, 8) < 0.5
    keys = np.concatenate([past, k], 2)
    wide = keys.repeat(2, 1).astype(np.float64)
    weights = np.exp(q @ wide.swapaxes(2, 3) / 4) * np.tri(3, 8, 5) * (mask if masks else 1)
    node = helper.make_node("Attention", ["q", "k", "k", "mask" * masks, "past", "past"], ["y", "keys"], is_causal=1)
    y = (weights / weights.sum(-1, keepdims=True) @ wide).astype(np.float16)
    npusim(*save(tmp_path, [node], {"q": q, "k": k, "past": past, "mask": mask}, {"y": y, "keys": keys}, opset=23))
