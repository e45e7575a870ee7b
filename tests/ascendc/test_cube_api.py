"""The routes from GM to the cube, in each type, compiled from source and compared with NumPy."""

import numpy as np
import pytest

# c = a * b, for a of 32 x K and b stored as 48 x K. A row is two blocks long.
SOURCE = """
#include "kernel_operator.h"
using namespace AscendC;
template <HardEvent event> __aicore__ void hand_over() { SetFlag<event>(0); WaitFlag<event>(0); }

__global__ __cube__ void product(GM_ADDR a, GM_ADDR b, GM_ADDR c, bool as_image, uint64_t scale) {
  GlobalTensor<IN> left, right;
  GlobalTensor<DTYPE_C> result;
  left.SetGlobalBuffer((__gm__ IN*)a);
  right.SetGlobalBuffer((__gm__ IN*)b);
  result.SetGlobalBuffer((__gm__ DTYPE_C*)c);
  LocalTensor<IN> a1(TPosition::A1, 0, 32 * K), b1(TPosition::B1, 4096, 48 * K);
  LocalTensor<IN> a2(TPosition::A2, 0, 32 * K), b2(TPosition::B2, 0, 48 * K);
  LocalTensor<SUM> sums;  // never placed, which stands for the start of L0C
  if (as_image) sums = LocalTensor<SUM>(TPosition::CO1, 1024, 32 * 48);
  constexpr int row = 64 / sizeof(IN);  // int4 is copied in pairs
  DataCopy(a1, left, Nd2NzParams{1, 32, row, 0, row, 32, 1, 0});
  DataCopy(b1, right, Nd2NzParams{1, 48, row, 0, row, 48, 1, 0});
  hand_over<HardEvent::MTE2_MTE1>();
  if (as_image) {
    LoadData3DParamsV2<IN> image;
    image.l1H = 1;
    image.l1W = image.mExtension = 32;
    image.channelSize = image.kExtension = K;
    LoadData(a2, a1, image);
  } else {
    for (int i = 0; i < 2; ++i) LoadData(a2[i * 16 * K], a1, LoadData2DParams{i, 2, 2, 0, 0, false, 0});
  }
  LoadData(b2, b1, LoadData2DParams{0, 6, 1, 0, 0, false, 0});
  hand_over<HardEvent::MTE1_M>();
  Mmad(sums, a2, b2, MmadParams{32, 48, K, 0, false, true});
  hand_over<HardEvent::M_FIX>();
  Fixpipe(result, sums, FixpipeParamsV220{48, 32, 32, 48, false, QuantMode_t::QUANT, scale});
}
"""

INPUTS = {"half": (32, np.float16, "float"), "float": (16, np.float32, "float"), "int8_t": (64, np.int8, "int32_t"),
          "int4b_t": (128, np.int8, "int32_t")}
OUTPUTS = {"fp32": np.float32, "fp16": np.float16, "int32": np.int32, "int8": np.int8, "uint8": np.uint8}


@pytest.fixture
def check_product(npusim, tmp_path):
    def check(name, out, finish=lambda sums: sums, quant="NoQuant", tiling="as_image=0"):
        depth, stored, sum_type = INPUTS[name]
        random = np.random.default_rng(depth)
        a, b = random.integers(-8, 8, (32, depth)), random.integers(-8, 8, (48, depth))
        for file, values in (("a.bin", a), ("b.bin", b)):
            packed = values[:, ::2] & 15 | values[:, 1::2] << 4 if name == "int4b_t" else values
            packed.astype(stored).tofile(tmp_path / file)
        (tmp_path / "product.cpp").write_text(SOURCE)
        (tmp_path / "case.yaml").write_text(
            f"{{source: product.cpp, entry: product, blocks: 1,"
            f" defines: {{IN: {name}, SUM: {sum_type}, K: {depth}, QUANT: {quant}}},"
            f" args: [{{name: a, file: a.bin}}, {{name: b, file: b.bin}},"
            f" {{name: c, dtype: {out}, shape: [32, 48], output: true}},"
            " {name: as_image, value: 0}, {name: scale, value: 0}]}")
        npusim("--case", "case.yaml", "--check", "--tiling", tiling, "--output", "c=c.bin")
        np.testing.assert_array_equal(np.fromfile(tmp_path / "c.bin", OUTPUTS[out]),
                                      finish(a @ b.T).astype(OUTPUTS[out]).ravel())
    return check


@pytest.mark.parametrize("name, out", [("half", "fp32"), ("float", "fp32"), ("int8_t", "int32"), ("int4b_t", "int32")])
def test_both_loads_feed_a_product(check_product, name, out):
    for as_image in (0, 1):
        check_product(name, out, tiling=f"as_image={as_image}")


# 0.7 with the 10 fraction bits that the fixpipe keeps.
KEPT_SCALE = 1433 / 2048


@pytest.mark.parametrize("name, quant, out, offset, finish", [
    ("int8_t", "DEQF16", "fp16", 0, lambda sums: sums * KEPT_SCALE),
    ("int8_t", "REQ8", "int8", -5, lambda sums: np.clip(np.rint(sums * KEPT_SCALE) - 5, -128, 127)),
    ("half", "QF322B8_PRE", "uint8", 100, lambda sums: np.clip(np.rint(sums * KEPT_SCALE) + 100, 0, 255)),
])
def test_the_fixpipe_scales_rounds_and_saturates(check_product, name, quant, out, offset, finish):
    word = int(np.float32(0.7).view(np.uint32)) | (offset & 0x1FF) << 37 | (out == "int8") << 46
    check_product(name, out, finish, quant, f"scale={word}")
