"""The vendor's signatures, header names and helper names, and the messages for what is left out."""

import numpy as np
import pytest

SOURCE = """
#include "basic_api/kernel_operator_vec_binary_intf.h"
#include "kernel_tpipe.h"
#include "utils/debug/asc_dump.h"
using namespace AscendC;
template <class T> using In = const LocalTensor<T>&;
template <class T> using Unary = void(In<T>, In<T>, const int32_t&);
template <class T> using Binary = void(In<T>, In<T>, In<T>, const int32_t&);
template <class T> using Scaled = void(In<T>, In<T>, const T&, const int32_t&);
template <class T, class Mask> using Masked = void(In<T>, In<T>, In<T>, Mask, const uint8_t, const BinaryRepeatParams&);

template <Unary<float>* first, Binary<float>* second, Scaled<float>* third>
__aicore__ void chain(In<float> z, In<float> x) {
  first(z, x, 64);
  PipeBarrier<PIPE_V>();
  second(z, z, x, 64);
  PipeBarrier<PIPE_V>();
  third(z, z, 0.5f, 64);
  PipeBarrier<PIPE_V>();
}

__global__ __vector__ void names(__gm__ float* in, __gm__ float* out, int extra) {
  icache_preload(2);
  LocalMemAllocator<Hardware::UB> ub;
  auto x = ub.Alloc<float, 64>(), z = ub.Alloc<float, 64>();
  DataCopyPadGm2UBImpl((__ubuf__ float*)x.GetPhyAddr(), in, DataCopyExtParams(1, 256, 0, 0, 0), {});
  PipeBarrier<PIPE_ALL>();
  chain<Abs<float>, Add, Muls>(z, x);
  Masked<float, uint64_t>* leading = Sub<float>;
  leading(z, z, x, min(extra + 8, 64), 1, {});
  PipeBarrier<PIPE_V>();
  Masked<float, uint64_t[]>* bitwise = Mul<float, true>;
  uint64_t last[] = {1ULL << 63, 0};
  bitwise(z, z, x, last, 1, {});
  PipeBarrier<PIPE_V>();
  Adds<float, float, true>(z, z, max(1, 2), 64);
  void (*fill)(In<float>, const float&, const int32_t&) = Duplicate;
  void (*narrow)(In<half>, In<float>, const RoundMode&, const uint32_t) = Cast;
  if (extra == 1) fill(z[1], 0, 8);
  if (extra == 2) narrow(x.ReinterpretCast<half>(), z, RoundMode::CAST_NONE, sizeof(fp8_e5m2_t));
  if (extra == 3) Abs(z, x, 64, 256, {});
  PipeBarrier<PIPE_ALL>();
  asc_dump_gm<float>(in, 7, 2);
  DataCopyUB2GMImpl(out, (__ubuf__ float*)z.GetPhyAddr(), {1, 7, 0, 0});
  SetVectorMask<float>(64);
  BlockReduceMaxIntrinsicsImpl((__ubuf__ float*)x.GetPhyAddr(), (__ubuf__ float*)z.GetPhyAddr(), 1, 1, 1, 8);
  PipeBarrier<PIPE_ALL>();
  DataCopyPadUB2GMImpl(out + 56, (__ubuf__ float*)x.GetPhyAddr(), DataCopyParams(1, ONE_BLK_SIZE, 0, 0));
}
"""
X = np.arange(64, dtype=np.float32) - 20


def write_case(folder, source):
    (folder / "names.cpp").write_text(source)
    X.tofile(folder / "in.bin")
    (folder / "names.yaml").write_text(
        "{source: names.cpp, entry: names, blocks: 1, args: [{name: in, dtype: fp32, file: in.bin},"
        " {name: out, dtype: fp32, shape: [64], output: true}, {name: extra, value: 0}]}")


def test_calls_through_pointers_compute_and_name_the_kernels_line(npusim):
    write_case(npusim.folder, SOURCE)
    done = npusim("--case", "names.yaml", "--check", "--output", "out=out.bin")
    expected = np.maximum(X, 0)
    expected[:8] -= X[:8]
    expected[63] *= X[63]
    expected[56:] = expected.reshape(8, 8).max(1)
    np.testing.assert_array_equal(np.fromfile(npusim.folder / "out.bin", np.float32), expected + 2)
    assert "-20" in done.stdout + done.stderr

    for extra, call, words in [(1, "fill(z[1]", "alignment"), (3, "Abs(z, x, 64, 256", "256")]:
        done = npusim("--case", "names.yaml", "--check", "--tiling", f"extra={extra}", status=1)
        line = SOURCE[:SOURCE.index(call)].count("\n") + 1
        finding = next(text for text in (done.stdout + done.stderr).splitlines() if f"names.cpp:{line}:" in text)
        assert words in finding


@pytest.mark.parametrize("source, families", [
    ('#include "kernel_operator.h"\n__global__ __vector__ void names(__gm__ float*, __gm__ float*, int) {\n'
     "AscendC::Hccl<> hccl;\nAscendC::Conv3dApi::Conv3D<> convolution;\nvadd(0, 0, 0, 1, 1, 1, 1, 8, 8, 8);\n}",
     ["HCCL", "convolution", "PTO"]),
    ('#include "lib/hccl/hccl.h"', ["HCCL"]),
    ('#include "adv_api/conv/conv3d/conv3d_api.h"', ["convolution"]),
    ("#include <pto/pto-inst.hpp>", ["PTO"]),
])
def test_what_is_out_of_scope_says_so(npusim, source, families):
    write_case(npusim.folder, source)
    lines = npusim("--case", "names.yaml", status=2).stderr.splitlines()
    for family in families:
        assert any(family in line and "out of scope" in line for line in lines), lines


@pytest.mark.parametrize("source, words", [
    ('#include "simt_api/asc_simt.h"', "SIMT, which is not modelled"),
    ('#include "tensor_api/tensor.h"', "the tensor API, which is not modelled"),
    ('#include "c_api/asc_simd.h"', "the C API (asc_*), which is not modelled"),
    ("struct Own { MATMUL_USE_MODULE(Context); };\n"
     "__global__ __vector__ void names(__gm__ float*, __gm__ float*, int) {}",
     "the inner modules of the Matmul class"),
    ("__global__ __vector__ void names(__gm__ float*, __gm__ float*, int) { AscendC::Reg::MaskReg mask; }",
     "belongs to Ascend 950, which --config ascend950pr selects"),
])
def test_a_missing_part_of_the_toolkit_is_named(npusim, source, words):
    write_case(npusim.folder, source)
    assert words in npusim("--case", "names.yaml", status=2).stderr
