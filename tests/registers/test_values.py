"""The register API against NumPy. All cases share one checked program, in which each is a vector function."""

from dataclasses import dataclass

import numpy as np
import pytest
from conftest import Program

BYTES = 4096  # of each of x, y and z
UNTOUCHED = 0x4B
N = 301  # ragged for every lane width
RANDOM = np.random.default_rng(3)
NAMES = {"f2": "half", "f4": "float", "c8": "complex64",
         **{f"{kind}{size}": f"{np.dtype(f'{kind}{size}')}_t" for kind in "iu" for size in (1, 2, 4, 8)}}

SOURCE = """
#include <cstdio>
#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;
using namespace AscendC::MicroAPI;
using enum LoadDist;
using enum MaskPattern;
constexpr auto MERGING = MaskMergeMode::MERGING;
constexpr auto UPDATE = PostLiteral::POST_MODE_UPDATE;
constexpr auto BLOCKS = DataCopyMode::DATA_BLOCK_COPY;
template <int layout, RoundMode mode, SatMode sat = SatMode::SAT>
constexpr CastTrait by = {RegLayout(layout), sat, MaskMergeMode::ZEROING, mode};
constexpr DivSpecificMode exact = {MaskMergeMode::ZEROING, false, DivAlgo::PRECISION_0ULP_FTZ_FALSE};
%(functions)s

__global__ __vector__ void run(GM_ADDR data) {
  GlobalTensor<uint8_t> memory;
  memory.SetGlobalBuffer(data);
  LocalTensor<uint8_t> ub(TPosition::VECCALC, 0, 3 * 4096);
  const auto x = ub.GetPhyAddr(), y = x + 4096, z = y + 4096;
  for (int which = 0; which < %(count)d; ++which) {
    DataCopy(ub, memory[which * 3 * 4096], 3 * 4096);
    PipeBarrier<PIPE_ALL>();
    const int64_t control = GetCtrlSpr<60, 60>();
    switch (which) { %(calls)s }
    SetCtrlSpr<60, 60>(control);
    PipeBarrier<PIPE_ALL>();
    DataCopy(memory[which * 3 * 4096], ub, 3 * 4096);
    PipeBarrier<PIPE_ALL>();
  }
}

char image[%(count)d * 3 * 4096];
int main() {
  aclrtSetDevice(0);
  fread(image, 1, sizeof(image), fopen("in.bin", "rb"));
  uint8_t* data = nullptr;
  aclrtMalloc(reinterpret_cast<void**>(&data), sizeof(image), ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(data, sizeof(image), image, sizeof(image), ACL_MEMCPY_HOST_TO_DEVICE);
  run<<<1, nullptr, nullptr>>>(data);
  aclrtSynchronizeStream(nullptr);
  aclrtMemcpy(image, sizeof(image), data, sizeof(image), ACL_MEMCPY_DEVICE_TO_HOST);
  FILE* out = fopen("out.bin", "wb");
  fwrite(image, 1, sizeof(image), out);
  fclose(out);
}
"""


@dataclass
class Case:
    """`body` has the pointers x, y and z, registers a, b and c of their types, and the mask `all`. It leaves `z`."""

    body: str
    x: np.ndarray
    y: np.ndarray
    z: np.ndarray
    trait: str = "RegTraitNumOne"
    rtol: float = 0
    before: str = ""
    after: str = ""

    def types(self):
        return [NAMES[array.dtype.str[1:]] for array in (self.x, self.y, self.z)]

    def function(self, name):
        registers = " ".join(f"RegTensor<{each}, {self.trait if array.itemsize == 8 else 'RegTraitNumOne'}> {register};"
                             for each, array, register in zip(self.types(), (self.x, self.y, self.z), "abc"))
        return ("__simd_vf__ void {}({}* x, {}* y, {}* z) {{ ".format(name, *self.types()) +
                f"{registers} MaskReg m, k, all = CreateMask<uint8_t>(); UnalignReg u, v; {self.body}; }}")

    def call(self, name):
        return "{}; asc_vf_call<{}>(({}*)x, ({}*)y, ({}*)z); {};".format(self.before, name, *self.types(), self.after)


def image(array):
    return np.frombuffer(array.tobytes().ljust(BYTES, bytes([UNTOUCHED])), np.uint8)


def numbers(dtype, count=N, low=-4, high=4):
    dtype = np.dtype(dtype)
    if dtype.kind == "c":
        return numbers("f4", 2 * count).view(dtype)
    if dtype.kind == "f":
        return RANDOM.uniform(low, high, count).astype(dtype)
    return np.frombuffer(RANDOM.bytes(count * dtype.itemsize), dtype)


def wide(x):
    return x.astype(np.complex128 if x.dtype.kind == "c" else np.float64) if x.dtype.kind in "fc" else x


def lanewise(call, formula, x, y=None, pair=False, **options):
    y = numbers(x.dtype) if y is None else y
    lanes, trait = (64, "RegTraitNumTwo") if pair else (256 // x.itemsize, "RegTraitNumOne")
    body = f"""uint32_t left = {N};
        for (uint16_t i = 0; i < {-(-N // lanes)}; ++i) {{
          m = UpdateMask<{NAMES[x.dtype.str[1:]]}, {trait}>(left);
          LoadAlign(a, x + i * {lanes}); DataCopy(b, y + i * {lanes}); {call}; StoreAlign(z + i * {lanes}, c, m);
        }}"""
    with np.errstate(all="ignore"):
        return Case(body, x, y, formula(wide(x), wide(y)).astype(x.dtype), trait, **options)


def arithmetic():
    binary = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Max": np.maximum, "Min": np.minimum}
    for (name, formula), dtypes in zip(binary.items(), ("f4 f2 u1 i8", "f4 i2", "f2 i4 u8", "f4 i1 u8", "f2 u4 i8")):
        for dtype in dtypes.split():
            yield f"{name} {dtype}", lanewise(f"{name}(c, a, b, m)", formula, numbers(dtype), pair=dtype[1] == "8")
    yield "Add of one 64-bit register", lanewise("Add(c, a, b, m)", np.add, numbers("i8"))
    for name, formula in {"And": np.bitwise_and, "Or": np.bitwise_or, "Xor": np.bitwise_xor}.items():
        yield name, lanewise(f"{name}(c, a, b, m)", formula, numbers("u2"))
    unary = {"Exp": np.exp, "Ln": np.log, "Log2": np.log2, "Log10": np.log10, "Sqrt": np.sqrt, "Neg": np.negative}
    for name, formula in unary.items():
        yield name, lanewise(f"{name}(c, a, m)", lambda a, b: formula(a), numbers("f4", low=0.1), rtol=2e-7)
    for call, formula, dtype in [
            ("Div(c, a, b, m)", np.divide, "f4"),
            ("Abs(c, a, m)", lambda a, b: abs(a), "i2"),
            ("Not(c, a, m)", lambda a, b: ~a, "i4"),
            ("Relu(c, a, m)", lambda a, b: np.maximum(a, 0), "f2"),
            ("LeakyRelu(c, a, 0.25f, m)", lambda a, b: np.where(a > 0, a, a / 4), "f4"),
            ("AbsSub(c, a, b, m)", lambda a, b: abs(a - b), "f2"),
            ("Adds(c, a, 3, m)", lambda a, b: a + 3, "f2"),
            ("Maxs(c, a, -7, m)", lambda a, b: np.maximum(a, -7), "i8"),
            ("Move(c, b); MulAddDst(c, a, a, m)", lambda a, b: a * a + b, "f4"),
            ("c = a; MulDstAdd(c, a, b, m)", lambda a, b: a * a + b, "f2"),
            ("Copy(c, b); Axpy(c, a, 1.5f, m)", lambda a, b: 1.5 * a + b, "f4"),
            ("ShiftRights(c, a, 3, m)", lambda a, b: a >> 3, "i2"),
            ("ShiftLefts(c, a, 3, m)", lambda a, b: (a & -0x8000) | (a << 3 & 0x7fff), "i2"),
            ("ShiftLefts(c, a, 35, m)", lambda a, b: a << np.uint64(35), "u8"),
            ("Truncate<float, RoundMode::CAST_CEIL>(c, a, m)", lambda a, b: np.ceil(a), "f4"),
            ("Compare<half, CMPMODE::LT>(k, a, b, m); Select(c, a, b, k)", np.minimum, "f2"),
            ("CompareScalar<int32_t, CMPMODE::GE>(k, a, 0, m); MaskNot(k, k, m);"
             "c = b; Add<int32_t, MERGING>(c, a, a, k)",
             lambda a, b: np.where(a < 0, a + a, b), "i4"),
            ("Compares<float, CMPMODE::GT>(k, a, 0, m); c = b; Duplicate<float, MERGING>(c, 9, k)",
             lambda a, b: np.where(a > 0, 9, b), "f4"),
            ("Mull(b, c, a, b, m)", lambda a, b: a.astype("i8") * b >> 32, "i4"),
            ("Add(k, c, a, b, m); AddC(k, c, a, a, k, m)", lambda a, b: a + a + (a + b < a), "u4"),
            ("Sub(k, c, a, b, m); SubC(k, c, b, a, k, m)", lambda a, b: b - a - (a < b), "u4")]:
        yield call, lanewise(call, formula, numbers(dtype))
    yield "ExpSub", lanewise("ExpSub(c, a, b, m)", lambda a, b: np.exp(a - b), numbers("f4"), rtol=1e-6)
    yield "Compare pairs", lanewise("Compare<uint64_t, CMPMODE::GT>(k, a, b, m); Select(c, a, b, k)", np.maximum,
                                    numbers("u8"), pair=True)
    yield "Div of integers", lanewise("Div(c, a, b, m)", lambda a, b: (a - np.fmod(a, b)) // b, numbers("i8"),
                                      numbers("i8") >> 40 | 1, pair=True)
    tiny, two = np.full(N, 2e-38, "f4"), np.full(N, 2, "f4")
    yield "Div flushes", lanewise("Div(c, a, b, m)", lambda a, b: 0 * a, tiny, two)
    yield "Div keeps", lanewise("Div<float, &exact>(c, a, b, m)", np.divide, tiny, two)
    yield "Div keeps what rounds to a normal number", lanewise(
        "Div(c, a, b, m)", np.divide, np.full(N, 2 ** -13 - 2 ** -24, "f2"), two.astype("f2"))
    saturating = {"before": "SetCtrlSpr<53, 53>(1)", "after": "SetCtrlSpr<53, 53>(0)"}
    for name, formula in {"Mul": np.multiply, "Sub": np.subtract}.items():
        yield f"{name} saturates", lanewise(
            f"{name}(c, a, b, m)", lambda a, b: formula(1.0 * a, b).clip(0, 2 ** 32 - 1), numbers("u4"), **saturating)
    yield "64 bits wrap even so", lanewise("Add(c, a, b, m)", np.add, numbers("u8"), **saturating)
    for name, formula, pair in [("Mul", np.multiply, False), ("Div", np.divide, True)]:
        yield f"complex {name}", lanewise(f"{name}(c, a, b, m)", formula, numbers("c8"), pair=pair, rtol=1e-6)


def cast(x, z, mode="CAST_RINT", sat="SAT", to="", **options):
    """Takes a register's worth of the wider type from x to z."""
    ratio, narrow = max(x.itemsize, z.itemsize) // min(x.itemsize, z.itemsize), 8 * min(x.itemsize, z.itemsize)
    load = "DIST_NORM" if x.itemsize >= z.itemsize else f"DIST_UNPACK{'4' * (ratio == 4)}_B{narrow}"
    store = "DIST_NORM" if z.itemsize >= x.itemsize else f"DIST_PACK{'4' * (ratio == 4)}_B{narrow * ratio}"
    source, result = (NAMES[array.dtype.str[1:]] for array in (x, z))
    body = f"""m = CreateMask<uint{narrow * ratio}_t, VL32>(); LoadAlign<{source}, {load}>(a, x);
        Cast<{to or result}, {source}, by<0, RoundMode::{mode}, SatMode::{sat}>>((RegTensor<{to or result}>&)c, a, all);
        StoreAlign<{result}, StoreDist::{store}>(z, c, m)"""
    return Case(body, x, x, z, **options)


def away(x):
    return np.trunc(x + np.copysign(0.5, x))


def casts():
    ties = (np.arange(32, dtype="f4") - 16) * 0.75
    formulas = {"RINT": np.rint, "FLOOR": np.floor, "CEIL": np.ceil, "TRUNC": np.trunc, "ROUND": away}
    for mode, formula in formulas.items():
        yield f"{mode} to int32", cast(ties, formula(ties).astype("i4"), f"CAST_{mode}")
        spaced = np.copysign(1024, ties) + ties  # where fp16 has whole numbers
        yield f"{mode} to half", cast(spaced, formula(spaced).astype("f2"), f"CAST_{mode}")
    for source, result in ["f2 f4".split(), "i1 i4".split(), "u1 f2".split(), "i8 f4".split(), "i4 i8".split()]:
        x = numbers(source, 32)
        yield f"{source} to {result}", cast(x, x.astype(result))
    x = numbers("i4", 32) >> 22
    yield "CTRL saturates", cast(x, x.clip(0, 255).astype("u1"), sat="NO_SAT")
    yield "the trait wraps", cast(x, x.astype("u1"), sat="NO_SAT", before="SetCtrlSpr<60, 60>(0)")
    x = np.resize(np.array([1, -448, 1000, 0.0625, np.nan, 17], "f4"), 32)
    yield "fp8", cast(x, np.resize(np.array([0x38, 0xFE, 0x7E, 0x18, 0, 0x58], "u1"), 32), to="fp8_e4m3fn_t",
                      before="SetCtrlSpr<60, 60>(0)")
    x = np.resize(np.array([14, 0.75, 1.0625, -1e9], "f4"), 32)
    yield "HiF8", cast(x, np.resize(np.array([0x2E, 0x1C, 0x09, 0xEF], "u1"), 32), "CAST_ROUND", to="hifloat8_t")
    x = np.resize(np.array([0.5, -6, 2.5, 100], "f4").view("u2")[1::2], 128)
    yield "fp4", Case("""LoadAlign(a, x); using Four = fp4x2_e2m1_t;
        Cast<Four, bfloat16_t, by<1, RoundMode::CAST_RINT>>((RegTensor<Four>&)c, (RegTensor<bfloat16_t>&)a, all);
        StoreAlign(z, c, all)""", x, x, np.resize(np.array([0, 0xF1, 0, 0, 0, 0x74, 0, 0], "u1"), 256))
    x, y = numbers("f4", 64), numbers("f4", 64)
    yield "MulsCast", once("MulsCast(c, a, 2.0f, pset_b32(PAT_ALL))", x, x, woven(2 * x, 0 * x).astype("f2"))
    yield "even and odd lanes", Case(
        """RegTensor<half> d; LoadAlign(a, x); LoadAlign(b, y);
        Cast<half, float, layoutZMrgZRndR>(c, a, all);
        Cast<half, float, by<1, RoundMode::CAST_RINT>>(d, b, all);
        Or((RegTensor<uint16_t>&)c, (RegTensor<uint16_t>&)c, (RegTensor<uint16_t>&)d, all); StoreAlign(z, c, all)""",
        x, y, woven(x, y).astype("f2"))
    x, y = numbers("f2", 128), numbers("f2", 128)
    yield "ExpSub of odd halves", once("ExpSub<float, half, RegLayout::ONE>(c, a, b, all)", x, y,
                                       np.exp(wide(x) - y)[1::2].astype("f4"), rtol=2e-7)
    x = numbers("u1", 64)
    yield "int4", Case("""LoadAlign<uint8_t, DIST_UNPACK4_B8>(a, x);
        Cast<half, int4x2_t, by<0, RoundMode::UNKNOWN>>(c, (RegTensor<int4x2_t>&)a, all); StoreAlign(z, c, all)""",
                       x, x, ((woven(x & 15, x >> 4) ^ 8).astype("i1") - 8).astype("f2"))
    x = numbers("i4", 64)
    yield "to a pair", once("Cast<int64_t, int32_t>(c, a, all)", x, x, x.astype("i8"), trait="RegTraitNumTwo")


def woven(even, odd):
    return np.stack([even, odd], 1).ravel()


def once(call, x, y, z, **options):
    return Case(f"LoadAlign(a, x); LoadAlign(b, y); {call}; StoreAlign(z, c, all)", x, y, z, **options)


def filled(values, dtype, total=256):
    values = np.asarray(values, dtype).ravel()
    return np.pad(values, (0, total // values.itemsize - values.size))


def tree_sum(x):
    return x[..., 0] if x.shape[-1] == 1 else tree_sum(x[..., ::2] + x[..., 1::2])


def first_37(x):
    return np.pad(x[:37], (0, x.size - 37))


def across_lanes():
    x, h, w, p = numbers("f4", 64), numbers("f2", 128), numbers("i2", 128), numbers("i8", 64)
    some = "uint32_t n = 37; m = UpdateMask<%s>(n); "
    yield "sum", once(some % "half" + "Reduce(c, a, m)", h, h, filled(tree_sum(first_37(h)), "f2"))
    yield "widening sum", once(some % "half" + "ReduceSum(c, a, m)", w, w, filled(w[:37].sum(), "i4"))
    yield "maximum and index", once(some % "float" + "Reduce<ReduceType::MAX>(c, a, m)", x, x,
                                    filled([x[:37].max().view("u4"), x[:37].argmax()], "u4").view("f4"))
    yield "minimum of blocks", once("ReduceDataBlock<ReduceType::MIN>(c, a, all)", w, w,
                                    filled(w.reshape(8, 16).min(1), "i2"))
    yield "sums of pairs", once(some % "float" + "PairReduceElem(c, a, m)", x, x,
                                filled(tree_sum(first_37(x).reshape(32, 2)), "f4"))
    pairs = {"trait": "RegTraitNumTwo"}
    yield "maximum of a pair", once("ReduceMax(c, a, all)", p, p, filled(p.max(), "i8", 512), **pairs)
    u = p.view("u8") | np.uint64(2 ** 63)
    yield "minimum beyond int64", once("ReduceMin(c, a, CreateMask<uint32_t, VL16>())", u, u,
                                       filled(u[:16].min(), "u8", 512), **pairs)
    yield "Arange of a pair", once("Arange<int64_t, IndexOrder::DECREASE_ORDER>(c, -5)", p, p, np.arange(58, -6, -1),
                                   **pairs)
    yield "Arange", once("Arange(c, 2.5f)", x, x, np.arange(64, dtype="f4") + 2.5)
    yield "first lane", once("Duplicate(c, a, CreateMask<float, M3>())", x, x, np.resize([x[0], 0, 0], 64).astype("f4"))
    y = numbers("i2", 128)
    yield "Interleave", once("Interleave(a, c, a, b)", w, y, woven(w, y)[128:])
    yield "DeInterleave", once("DeInterleave(a, c, a, b)", w, y, np.concatenate([w, y])[1::2])
    yield "Pack", once("Pack<uint8_t, int16_t, HighLowPart::HIGHEST>(c, a)", w, w, np.pad(w.astype("u1"), (128, 0)))
    yield "UnPack", once("UnPack<int32_t, int16_t, HighLowPart::HIGHEST>(c, a)", w, w, w[64:].astype("i4"))
    yield "Gather", once("Gather(c, a, b)", w, y.view("u2"), w[y.view("u2") % 128])
    positive = "Compares<int16_t, CMPMODE::GT>(m, a, 0, all); "
    yield "Unsqueeze", once(positive + "Unsqueeze(c, m)", w, w, (np.cumsum(w > 0) - (w > 0)).astype("i2"))
    b = w.view("u1")
    yield "Histograms", once("""Duplicate(c, 1);
        Histograms<uint8_t, uint16_t, HistogramsBinType::BIN1, HistogramsType::ACCUMULATE>(c, a, all)""",
                             b, b, (np.bincount(b, minlength=256).cumsum()[128:] + 1).astype("u2"))
    bits = np.unpackbits(b, bitorder="little")
    ones = "Duplicate(c, 1, m)"
    for call, lanes in [("LoadAlign(m, x)", bits[:256]),
                        ("LoadAlign<uint8_t, MaskDist::DIST_US>(m, x + 16)", bits[128:256].repeat(2)),
                        ("LoadAlign<uint8_t, MaskDist::DIST_DS>(m, x)", bits[:512:2]),
                        ("MaskGenWithRegTensor<uint32_t, 3>(m, (RegTensor<uint32_t>&)a)", bits[192:256].repeat(4)),
                        ("LoadAlign(k, x); UnPack<HighLowPart::HIGHEST>(m, k)", woven(bits[128:256], 0 * bits[:128])),
                        ("LoadAlign(k, x); Pack(m, k)", filled(bits[:256:2], "u1")),
                        ("LoadAlign(k, x); Interleave<half>(m, k, k, all)",
                         woven(bits[:128].view("u2"), np.full(64, 0x101, "u2")).view("u1"))]:
        yield call, once(f"{call}; {ones}", b, b, lanes)
    yield "MoveMask", once(f"m = MoveMask<half>(); {ones}", h, h, np.isin(np.arange(128), [0, 2, 65]).astype("f2"),
                           before="SetVectorMask<half>(2, 5)", after="ResetMask()")


def moves():
    w, x, p = numbers("u2", 1024), numbers("u4", 1024), numbers("i8", 512)
    for dist, lanes in {"BRC_B16": np.full(128, w[0]), "US_B16": w[:64].repeat(2), "DS_B16": w[:256:2],
                        "BLK": np.tile(w[:16], 8), "E2B_B16": w[:8].repeat(16)}.items():
        yield dist, Case(f"LoadAlign<uint16_t, DIST_{dist}>(c, x); StoreAlign(z, c, all)", w, w, lanes)
    yield "two registers", Case("""LoadAlign<uint32_t, DIST_DINTLV_B32>(a, b, x, CreateAddrReg<uint32_t>(2, 8, 1, 16));
        StoreAlign<uint32_t, StoreDist::DIST_INTLV_B32>(z, b, a, all)""", x, x, woven(x[33:160:2], x[32:160:2]))
    yield "first elements", Case("""for (uint16_t i = 0; i < 5; ++i) { DataCopy<uint32_t, UPDATE>(a, x, 8);
        DataCopy<uint32_t, UPDATE, StoreDist::DIST_FIRST_ELEMENT_B32>(z, a, 1, all); }""", x, x, x[:40:8])
    blocks = np.full((8, 3, 8), UNTOUCHED * 0x01010101, "u4")
    blocks[:, 0].flat[:45] = x.reshape(-1, 8)[1:17:2].flat[:45]
    yield "strided blocks", Case("""uint32_t n = 45; m = UpdateMask<float>(n);
        LoadAlign<uint32_t, BLOCKS, PostLiteral::POST_MODE_NORMAL>(a, x, 2, 1, m);
        StoreAlign<uint32_t, BLOCKS>(z, a, 3, m)""", x, x, blocks)
    for count in (3, 37, 64):
        yield f"streams of {count}", Case(f"""x += 5; LoadUnAlignPre(u, x);
            for (uint16_t i = 0; i < 7; ++i) {{ LoadUnAlign(a, u, x, {count}); StoreUnAlign(z, a, v, {count}); }}
            StoreUnAlignPost(z, v, 0)""", x, x, x[5:5 + 7 * count])
    yield "a tail stays behind", Case("Load(a, x + 1); StoreUnAlign(z, a, v, 11)", x, x, x[1:9])
    yield "a pair, unaligned", Case("LoadAlign(a, x); Store(z + 1, a, 41)", p, p,
                                    np.insert(p[:41], 0, UNTOUCHED * 0x0101010101010101), "RegTraitNumTwo")
    kept = x[:192][x[:192] > 2**31]
    yield "Squeeze", Case("""ClearSpr<SpecialPurposeReg::AR>();
        for (uint16_t i = 0; i < 3; ++i) {
          LoadAlign(a, x + 64 * i); Compares<uint32_t, CMPMODE::GT>(m, a, 1u << 31, all);
          Squeeze<uint32_t, Reg::GatherMaskMode::STORE_REG>(c, a, m); StoreUnAlign(z, c, v);
        }
        StoreUnAlignPost(z, v)""", x, x, np.append(kept, kept.nbytes).astype("u4"),
                          after="auto n = GetSpr<SpecialPurposeReg::AR>(); *(uint32_t*)(z + n) = n")
    packed = np.packbits(np.unpackbits(w.view("u1"), bitorder="little")[:256:2], bitorder="little")
    yield "masks to UB", Case("""LoadAlign(m, x); StoreAlign<uint16_t, MaskDist::DIST_PACK>(z, m); z += 8;
        StoreUnAlign(z, m, v); StoreUnAlignPost(z, v, 0)""", w, w, np.tile(packed, 2).view("u2"))
    order = RANDOM.permutation(128).astype("u2")
    b = w.view("u1")
    yield "Gather of bytes", Case("LoadAlign(b, y); Gather(c, x, b, all); StoreAlign(z, c, all)", b, order * 9,
                                  b[order * 9].astype("u2"))
    yield "Scatter", Case("LoadAlign(a, x); LoadAlign(b, y); Scatter(z, a, b, all)", w, order, w[np.argsort(order)])
    order = RANDOM.permutation(64).astype("u4")
    for trait, lanes in (("RegTraitNumOne", 32), ("RegTraitNumTwo", 64)):
        yield f"Gather, {trait}", Case("LoadAlign(b, y); DataCopyGather(c, x, b, all); StoreAlign(z, c, all)", p,
                                       order, p[order[:lanes]], trait)
    yield "GatherB", Case("LoadAlign(b, y); GatherB(c, x, b, all); StoreAlign(z, c, all)", x, order * 32,
                          x.reshape(-1, 8)[order[:8]])


CASES = {name: case for group in (arithmetic, casts, across_lanes, moves) for name, case in group()}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    program = Program(tmp_path_factory.mktemp("registers"))
    cases = list(CASES.values())
    np.array([[image(case.x), image(case.y), image(case.z[:0])] for case in cases]).tofile(program.folder / "in.bin")
    (program.folder / "all.asc").write_text(SOURCE % {
        "count": len(cases),
        "functions": "\n".join(case.function(f"f{i}") for i, case in enumerate(cases)),
        "calls": "\n".join(f"case {i}: {{ {case.call(f'f{i}')} }} break;" for i, case in enumerate(cases))})
    program("cc", "--npu-arch=dav-3510", "all.asc", "-o", "all")
    program("exec", "--check", "--config", "ascend950pr.yaml", "all")
    return dict(zip(CASES, np.fromfile(program.folder / "out.bin", np.uint8).reshape(-1, 3, BYTES)[:, 2]))


@pytest.mark.parametrize("name", CASES)
def test_matches_numpy(results, name):
    case, found = CASES[name], results[name]
    actual = found[:case.z.nbytes].view(case.z.dtype).reshape(case.z.shape)
    if case.rtol:
        np.testing.assert_allclose(actual, case.z, case.rtol)
    else:
        np.testing.assert_array_equal(actual, case.z)
    assert (found[case.z.nbytes:] == UNTOUCHED).all()
