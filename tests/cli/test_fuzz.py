"""Damaged and absurd input gets an answer or a message, never a crash or a hang.

NPUSIM_FUZZ_ROUNDS and NPUSIM_FUZZ_SEED make a longer or another run.
"""

import os
import random
import re
import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

ROUNDS = int(os.environ.get("NPUSIM_FUZZ_ROUNDS", 40))
SEED = os.environ.get("NPUSIM_FUZZ_SEED", "1")
ODD_WORDS = [b"", b"0", b"1", b"-1", b"3", b"0.5", b"1e308", b"nan", b"4294967296", b"9223372036854775807",
             b"-9223372036854775808", b"[]", b"{}", b"~", b"*a", b'"', b"x", b"0x0", b"\x00", b"\xff", b"a,b", b"\n"]

CONFIG = """version: 1
extends: ascend910b4
chip: {clock_mhz: 1700, cube_cores: 2, vector_cores: 4}
memory:
  ub: {size_bytes: 196608, bank_groups: 16, bank_span_bytes: 65536}
  l2: {size_bytes: 1048576, line_bytes: 512, sector_bytes: 128, core_groups: 2, efficiency: 0.8}
  l0c.size_bytes: 131072
queue_depth: {vector: 8, mte1: 4}
dma: {outstanding_requests: 90, nd2nz_request_bytes: 256}
"""
BASELINE = """version: 1
tolerance_percent: 1
cases:
  - name: a  # note
    kernel: matmul
    params: {m: 32, n: 48, k: 64}
    tiling: l1_m=16
recorded:
  a:
    cycles: 5000
    busy_cycles: {aic_cube: 10}
"""
GRAPH = """inputs:
  - {name: x, dtype: fp16, shape: [64], rate_per_s: 1000, count: 20, span: 5, eos: true, device: host}
  - {name: y, dtype: fp16, shape: [64], arrivals_ms: [0, 4, 15]}
inputs_align: {max_cache_num: 4, timeout: 5, dropout: true}
queue_depth: 4
nodes:
  - {name: a, kernel: elementwise, params: {op: relu}, replicas: 2,
     inputs: [{from: x, count_batch: {batch_size: 3, slide_stride: 1, timeout: 10, padding: true}}]}
  - {name: b, service_ms: 2, emit: 2, collect: 1, inputs: [{from: x, time_batch: {window: 10, dim: 0}}, y]}
outputs: [a, b]
"""
TABLE = """id,config,kernel,dtype,params,tiling,time_us,mte2_us,group,schedule
a,ascend910b2,matmul,bf16,"m=32,n=32,k=64",l1_m=16,4.5,1.0,g,known
b,,reduce,fp32,"shape=8x100,axes=1",,3,,g,rank
"""
PROFILE = '''Name,Type,Accelerator Core,Duration(us),Input Shapes,Input Data Types,Output Shapes,Output Data Types
m,MatMulV2,AI_CORE,12.5,"""32,64;64,16""",FLOAT16;FLOAT16,"""32,16""",FLOAT16
r,ReduceSum,AI_VECTOR_CORE,3,"""8,4,16;1""",FLOAT;INT64,"""8,16""",FLOAT
t,Transpose,AI_VECTOR_CORE,3,"""8,4,16;3""",FLOAT;INT64,"""16,8,4""",FLOAT
'''


def model():
    nodes = [helper.make_node("MatMul", ["x", "w"], ["p"]), helper.make_node("CumSum", ["p", "axis"], ["c"], reverse=1),
             helper.make_node("Transpose", ["c"], ["t"], perm=[1, 0]),
             helper.make_node("Softmax", ["t"], ["y"], axis=0)]
    constants = [numpy_helper.from_array(np.ones((3, 2), np.float32), "w"),
                 numpy_helper.from_array(np.array(1), "axis")]
    graph = helper.make_graph(nodes, "g", [helper.make_tensor_value_info("x", TensorProto.FLOAT, [4, 3])],
                              [helper.make_tensor_value_info("y", TensorProto.FLOAT, [2, 4])], constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)]).SerializeToString()


def damaged(data, rng):
    for _ in range(rng.choice([1, 1, 2, 3])):
        numbers = [match.span() for match in re.finditer(rb"\b\d[\d.]*", data)]
        words = [match.span() for match in re.finditer(rb"[\w.]+|.", data, re.DOTALL)] or [(0, 0)]
        begin, end = rng.choice(numbers if numbers and rng.random() < 0.6 else words)
        other = data[slice(*rng.choice(words))]
        data = data[:begin] + rng.choice([*ODD_WORDS, other, other, bytes([rng.randrange(256)])]) + data[end:]
    return data


def with_bytes_changed(data, rng):
    changed = bytearray(data)
    for _ in range(rng.choice([1, 2])):
        changed[rng.randrange(len(changed))] = rng.choice([0, 1, 2, 7, 127, 255, rng.randrange(256)])
    return bytes(changed)


def assert_survives(npusim, arguments, shown, may_be_wrong=False):
    done = subprocess.run([npusim.path, *arguments], cwd=npusim.folder, capture_output=True, timeout=60)
    said = done.stderr.decode(errors="replace")
    assert done.returncode in (0, 1, 2), (shown, said)
    assert not re.search("worker process", said), (shown, said)
    if may_be_wrong:  # a damaged kernel may fail, but only with a finding at a line of its own
        assert done.returncode != 1 or re.search(r"error: \w+: .*add\.asc:\d+", said, re.DOTALL), (shown, said)
    else:  # the built-in kernels are right, so only a comparison with a baseline may fail
        assert done.returncode != 1 or re.search(rb"slower|faster", done.stdout), (shown, said)
        assert not re.search(r"\b(crash|bounds|alignment|deadlock)( at \S+)?:", said), (shown, said)
    assert not re.search("internal error|Sanitizer|runtime error|signal", said), (shown, said)
    assert done.returncode != 2 or "error" in said, (shown, said)


@pytest.mark.parametrize("sample, damage, command", [
    pytest.param(CONFIG.encode(), damaged, "--kernel fa --params heads=1,sq=40 --config input", id="config"),
    pytest.param(BASELINE.encode(), damaged, "regress input --update", id="baseline"),
    pytest.param(GRAPH.encode(), damaged, "flow input", id="graph"),
    pytest.param(TABLE.encode(), damaged, "validate input", id="table"),
    pytest.param(PROFILE.encode(), damaged, "replay input", id="profile"),
    pytest.param(model(), with_bytes_changed, "onnx input", id="onnx"),
])
def test_a_damaged_file(npusim, sample, damage, command):
    path = npusim.folder / "input"
    path.write_bytes(sample)
    npusim(*command.split())
    rng = random.Random(SEED)
    for _ in range(ROUNDS):
        data = damage(sample, rng)
        path.write_bytes(data)
        assert_survives(npusim, command.split(), data)


@pytest.mark.parametrize("name", ["add.yaml", "add.asc", "add_tiling.h"])
def test_a_damaged_case(npusim, root, name):
    for each in (root / "examples").glob("add*"):
        shutil.copy(each, npusim.folder)
    sample = (npusim.folder / name).read_bytes()
    rng = random.Random(SEED)
    for _ in range(ROUNDS // 8):
        data = damaged(sample, rng)
        (npusim.folder / name).write_bytes(data)
        assert_survives(npusim, ["run", "--case", "add.yaml"], data, may_be_wrong=True)


@pytest.mark.parametrize("kernel, params, tiling", [
    ("matmul", "batch=2,m=40,n=50,k=70", "l1_m=32,l1_k=32,task_m=40,swizzle=3x1,split_k=2,blocks=3"),
    ("fa", "heads=4,kv_heads=2,q_lens=9+30,kv_lens=40+7,head_dim=64,page_size=16", "block_q=16,block_kv=32,blocks=3"),
    ("elementwise", "op=div,shape=7x33,shape2=7x1", "tile=100,buffers=2,blocks=3"),
    ("reduce", "op=max,shape=5x30x7,axes=0+2", "tile_a=4,tile_r=9,group_r=2,blocks=4"),
    ("cumsum", "shape=5x70x3,axis=1", "tile_r=16,split_r=2,blocks=3"),
    ("scatter_mean", "shape=3x20x4,index_shape=3x20,dim=1,dim_size=6", "taskEachLine=4,blocks=3"),
    ("softmax", "shape=5x70x3,axis=1", "tile_a=2,tile_r=32,blocks=3"),
    ("transpose", "shape=5x70x3,perm=2+0+1", "tile_in=16,tile_out=16,blocks=3"),
    ("move", "op=pad,shape=5x70,before=1+3,after=7+2,mode=reflect", "tile=64,blocks=3"),
    ("move", "op=slice,shape=5x70,starts=4+3,steps=-1+2,sizes=3+9", "tile=64,blocks=3"),
    ("move", "op=gather,shape=5x7x3,axis=0,count=9,depth=2", "tile=64,blocks=3"),
    ("layernorm", "shape=5x70,residual=1", "tile_a=2,tile_r=32,blocks=3"),
    ("load", "shape=50x70,passes=2", "tile_m=8,tile_n=32,col_splits=2,blocks=3"),
])
def test_damaged_parameters(npusim, kernel, params, tiling):
    npusim("--kernel", kernel, "--params", params, "--tiling", tiling)
    rng = random.Random(SEED)
    for _ in range(ROUNDS // 2):
        text = damaged(f"{params} {tiling}".encode(), rng).replace(b"\0", b"")
        first, _, second = text.partition(b" ")
        assert_survives(npusim, ["--kernel", kernel, "--params", first, "--tiling", second], text)


@pytest.mark.parametrize("command, contents", [
    ("--kernel matmul --params m=2000000000,n=2000000000,k=2000000000", ""),
    ("--kernel matmul --params m=100000,n=100000,k=100000 --tiling l1_m=16,l1_n=16,l1_k=16", ""),
    ("--kernel fa --params batch=65536,heads=1024,sq=1048576", ""),
    ("--kernel fa --params heads=8,sq=1000000 --tiling block_q=1,block_kv=1", ""),
    ("--kernel elementwise --params shape=1000000x1000000x1000000", ""),
    ("--kernel elementwise --params shape=8000000000 --tiling tile=1", ""),
    ("--kernel reduce --params shape=8000000000 --tiling tile_r=1", ""),
    ("--kernel softmax --params shape=8000000000 --tiling tile_r=1", ""),
    ("--kernel transpose --params shape=80000x80000 --tiling tile_in=1,tile_out=1", ""),
    ("--kernel load --params shape=80000x80000,passes=1024,shared=1", ""),
    ("--kernel load --params shape=65535x16,shared=1 --tiling blocks=65535,tile_m=4095", ""),
    ("--kernel cumsum --params shape=8000000000 --tiling tile_m=1,tile_r=1", ""),
    ("--kernel scatter_mean --params shape=1000000000000", ""),
    ("tune --kernel matmul --sweep task_m=1:2000000000:1", ""),
    ("--kernel fa --config input", "a: " + "[" * 100000),
    ("--kernel fa --config input",
     "a0: &a0 [1]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 9}]\n" for i in range(20))),
    ("flow input", GRAPH.replace("count: 20", "count: 1000000000000")),
    ("validate input", "kernel,time_us\n" + "," * 1000000),
], ids=lambda value: value[:60])
def test_absurd_input_is_refused_before_it_is_attempted(npusim, command, contents):
    if b"__asan_init" in Path(npusim.path).read_bytes():
        pytest.skip("the sanitizer reserves terabytes")

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    (npusim.folder / "input").write_text(contents)
    message = npusim(*command.split(), status=2, preexec_fn=cap).stderr
    assert "error" in message
    assert "memory" not in message
