"""Ascend C's vector calls, compiled from source and compared with NumPy."""

import numpy as np
import pytest
from conftest import Program

N = 256
RANDOM = np.random.default_rng(1)
X, Y = (RANDOM.uniform(-3, 3, N).astype(np.float32) for _ in range(2))
BITS, LANES = X.view(np.int32), np.arange(N)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def start(values):
    """`z` is a copy of `y` before each call."""
    return np.concatenate([np.ravel(values), Y[np.size(values):]])


# x, y, z and t are float tensors of N elements; `as<T>` reinterprets one.
CALLS = {
    "Sub(z, x, y, 201)": start((X - Y)[:201]),
    "Div(z, x, y, N)": X / Y,
    "z = x * y": X * Y,
    "Min(z, x, y, 10, 4, {})": np.where(LANES % 64 < 10, np.minimum(X, Y), Y),
    "uint64_t odd[] = {0xAAAAAAAAAAAAAAAA, 0}; Adds(z, x, 1, odd, 4, {})": np.where(LANES % 2, X + 1, Y),
    "Add(z, x, y, 64, 4, {1, 1, 0, 8, 8, 1})": X + np.tile(Y[:32].reshape(4, 8), 8).ravel(),
    "SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(70); Abs<float, false>(z, x, MASK_PLACEHOLDER, 1, {});"
    " SetMaskNorm(); ResetMask()": start(abs(X[:70])),
    "Abs(t, x, N); Ln(z, t, N)": np.log(abs(X)),
    "Abs(t, x, N); Rsqrt(z, t, N)": abs(X) ** -0.5,
    "Axpy(z, x, 2.0f, N)": Y + 2 * X,
    "MulAddDst(z, x, x, N)": Y + X * X,
    "FusedMulAdd(z, x, x, N)": X * Y + X,
    "LeakyRelu(z, x, 0.25f, N)": np.maximum(X, X / 4),
    "AddRelu(z, x, y, N)": np.maximum(X + Y, 0),
    "ShiftRight(as<int32_t>(t), as<int32_t>(x), 20, N); Cast(z, as<int32_t>(t), RoundMode::CAST_NONE, N)": BITS >> 20,
    "Cast(as<half>(t), x, RoundMode::CAST_NONE, N); Cast(z, as<half>(t), RoundMode::CAST_NONE, N)": np.float16(X),
    "Cast(as<bfloat16_t>(t), x, RoundMode::CAST_TRUNC, N); Cast(z, as<bfloat16_t>(t), RoundMode::CAST_NONE, N)":
        (BITS & -65536).view(np.float32),
    "Cast(as<int32_t>(t), x, RoundMode::CAST_FLOOR, N); Cast(z, as<int32_t>(t), RoundMode::CAST_NONE, N)": np.floor(X),
    "Compare(as<uint8_t>(t), x, y, CMPMODE::GT, N);"
    "Select(z, as<uint8_t>(t), x, 7.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, N)":
        np.where(X > Y, X, 7),
    "WholeReduceSum(z, x, 50, 4, 1, 1, 8)": start(X.reshape(4, 64)[:, :50].sum(1)),
    "WholeReduceMax(z, x, 64, 4, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE)": start(X.reshape(4, 64).max(1)),
    "BlockReduceMin(z, x, 4, 64, 1, 1, 8)": start(X.reshape(32, 8).min(1)),
    "PairReduceSum(z, x, 4, 64, 1, 1, 8)": start(X.reshape(128, 2).sum(1)),
    "ReduceSum(z, x, t, 201)": start(X[:201].sum()),
    "ReduceMax(z, x, t, N, true); z.SetValue(1, as<uint32_t>(z).GetValue(1))": start([X.max(), X.argmax()]),
    "Brcb(z, x, 4, {1, 8})": X[:32].repeat(8),
    "ArithProgression(as<int32_t>(t), 4 * N - 4, -4, N); Gather(z, x, as<uint32_t>(t), 0, N)": X[::-1],
    "uint64_t kept; GatherMask(z, x, 2, false, 0, {1, 4, 8, 0}, kept); z(128) = kept": start([*X[1::2], 128]),
    "Copy(z, x, 8, 4, {1, 1, 1, 8})": start(X.reshape(4, 64)[:, :8]),
    "SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(128); Copy<float, false>(z, x, MASK_PLACEHOLDER, 1, "
    "{1, 2, 8, 8}); SetMaskNorm(); ResetMask()": start(X.reshape(16, 16)[:, :8]),
    "CreateVecIndex(z, 5.0f, N)": LANES + 5,
    "z(3) += x(4); z(0) = block_idx + block_num": start([1, Y[1], Y[2], Y[3] + X[4]]),
    "Sigmoid(z, x, N)": sigmoid(X),
    "Silu(z, x, N)": X * sigmoid(X),
    "Tanh(z, x, as<uint8_t>(t), N)": np.tanh(X),
    "Muls(t, x, 30, N); Sin(z, t, N)": np.sin(X * 30),
    "Cos(z, x)": np.cos(X),
    "Atan(z, x, N)": np.arctan(X),
    "Floor(z, x, N)": np.floor(X),
    "Sign(z, x, N)": np.sign(X),
    "Power(z, x, 3.0f, 201)": start(X[:201] ** 3),
    "Abs(t, x, N); Power(z, t, y, N)": abs(X) ** Y,
    "Sum(z, x, SumParams{2, 128, 100})": start(X.reshape(2, 128)[:, :100].sum(1)),
    "uint32_t to[] = {8, 24}, from[] = {8, 1}; Broadcast<float, 2, 1>(z, x, to, from)": start(X[:8].repeat(24)),
    "uint32_t to[] = {5, 24}, from[] = {1, 24}; Broadcast<float, 2, 0>(z, x, to, from)": start(np.tile(X[:24], 5)),
}

SOURCE = """
#include "kernel_operator.h"
using namespace AscendC;
constexpr int N = 256;
template <class T> __aicore__ LocalTensor<T> as(LocalTensor<float> tensor) { return tensor.ReinterpretCast<T>(); }

__global__ __vector__ void calls(__gm__ float* in, __gm__ float* out, int which) {
  GlobalTensor<float> inputs, output;
  inputs.SetGlobalBuffer(in);
  output.SetGlobalBuffer(out);
  LocalMemAllocator<Hardware::UB> ub;
  auto x = ub.Alloc<float, N>(), y = ub.Alloc<float, N>(), z = ub.Alloc<float, N>(), t = ub.Alloc<float, N>();
  DataCopy(x, inputs, N);
  DataCopy(y, inputs[N], N);
  DataCopy(z, inputs[N], N);
  PipeBarrier<PIPE_ALL>();
  switch (which) {
%s
  }
  PipeBarrier<PIPE_ALL>();
  DataCopy(output, z, N);
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calls")
    (folder / "calls.cpp").write_text(SOURCE % "\n".join(f"case {i}: {{ {c}; }} break;" for i, c in enumerate(CALLS)))
    np.concatenate([X, Y]).tofile(folder / "in.bin")
    (folder / "calls.yaml").write_text(
        "{source: calls.cpp, entry: calls, blocks: 1, args: [{name: in, dtype: fp32, file: in.bin},"
        " {name: out, dtype: fp32, shape: [256], output: true}, {name: which, value: 0}]}")
    return Program(folder)


@pytest.mark.parametrize("which, call", enumerate(CALLS))
def test_a_call_computes_what_numpy_does(program, which, call):
    program("--case", "calls.yaml", "--tiling", f"which={which}", "--check", "--output", "out=out.bin")
    np.testing.assert_allclose(np.fromfile(program.folder / "out.bin", np.float32), CALLS[call], rtol=2e-5, atol=2e-5)
