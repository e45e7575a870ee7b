"""What Ascend 950 adds to the memory vector API and the library, against NumPy, on counts that end within a block."""

import numpy as np
from rig import A950, BF16, RANDOM, Case, Result, bf16, fixture_and_test, uniform, wide

N = 333
INF, NAN = np.inf, np.nan
DECLARATIONS = """
constexpr BinaryConfig left_is_scalar{0};
constexpr ExpConfig subnormal_exp{ExpAlgo::PRECISION_1ULP_FTZ_FALSE};
constexpr DivConfig subnormal_div{DivAlgo::PRECISION_0ULP_FTZ_FALSE};
constexpr FmodConfig exact{FmodAlgo::ITERATION_COMPENSATION};
using Policy = QuantizePolicy;
constexpr QuantizeConfig by_row{Policy::PER_TOKEN, true, RoundMode::CAST_FLOOR}, by_column{Policy::PER_CHANNEL, true};
constexpr QuantizeConfig by_group{Policy::PER_GROUP, false}, whole{Policy::PER_TENSOR, false};
constexpr AntiQuantizeConfig back_by_group{Policy::PER_GROUP, true, 0}, back_by_column{Policy::PER_CHANNEL};
constexpr SortConfig falling{SortType::RADIX_SORT, true}, merged{SortType::MERGE_SORT, false};
constexpr AntiQuantizeConfig back_along_rows{Policy::PER_GROUP};
"""
FP4 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])


def any_of(dtype, shape=N):
    if np.dtype(dtype).kind == "f":
        return uniform(shape, dtype)
    return RANDOM.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def gives(call, expected, dtype=None, **inputs):
    return Case(call, inputs, {"z": Result(expected, dtype or expected.dtype)}, atol=1e-45)


def bits(truths):
    return np.packbits(truths, bitorder="little")


def wider_types():
    for dtype in ("i1", "u1", "u2", "i8", "u8"):
        x, y = any_of(dtype), any_of(dtype)
        yield gives(f"Add(z, x, y, {N}); Max(z, z, y, {N}); And(z, z, x, {N})", np.maximum(x + y, y) & x, x=x, y=y)
        whole_repeats = 352 if x.itemsize == 8 else 384
        yield gives(f"Compare(z, x, y, CMPMODE::LT, {N})", bits(np.pad(x < y, (0, whole_repeats - N))), x=x, y=y)
        chosen = any_of("u1", 48)
        yield gives(f"Select(z, c, x, y, SELMODE::VSEL_TENSOR_TENSOR_MODE, {N})",
                    np.where(np.unpackbits(chosen, bitorder="little")[:N], x, y), c=chosen, x=x, y=y)
        yield gives(f"ShiftRight(z, x, 3, {N})", x >> 3, x=x)
    x, y = any_of("i8"), any_of("i4").astype("i8")
    yield gives(f"Div(z, x, y, {N}); Muls(z, z, 5000000000, {N})", (x - np.fmod(x, y)) // y * 5000000000, x=x, y=y)
    x, y = bf16(uniform(N)), bf16(uniform(N))
    yield Case(f"Mul(z, x, y, {N})", {"x": x, "y": y}, {"z": Result(wide(x) * wide(y), BF16)})
    x = any_of("i4")
    yield gives(f"Cast(z, x, RoundMode::CAST_NONE, {N})", x.clip(0, 255).astype("u1"), x=x)
    yield gives(f"SetCtrlSpr<59, 59>(1); Cast(z, x, RoundMode::CAST_NONE, {N})", x.astype("u1"), x=x)
    edges = np.float32([INF, -INF, NAN, 2 ** 32 + 512, 2 ** 70])
    yield gives("SetCtrlSpr<59, 59>(1); Cast(z, x, RoundMode::CAST_RINT, 5)",
                np.int32([2 ** 31 - 1, -2 ** 31, 0, 512, 0]), x=edges)
    large = any_of("u4")
    yield gives(f"SetCtrlSpr<53, 53>(1); Mul(z, x, x, {N})", (wide(large) ** 2).clip(0, 2 ** 32 - 1), "u4", x=large)
    yield gives("WholeReduceSum(z, x, 50, 5, 1, 1, 8)", x[:320].reshape(5, 64)[:, :50].sum(1).astype("i4"), x=x)
    yield gives("Brcb(z, x, 2, {1, 8})", x[:4].view("u1").repeat(32), x=x[:4].view("u1"))
    x = np.float32([1, 17, 19, -0.3, 448, 1000, 2 ** -9])
    to_fp8 = "Cast(z.ReinterpretCast<fp8_e4m3fn_t>(), x, RoundMode::CAST_RINT, 7)"
    yield gives(to_fp8, np.uint8([0x38, 0x58, 0x5A, 0xAA, 0x7E, 0x7F, 1]), x=x)
    yield gives(f"SetCtrlSpr<48, 48>(0); {to_fp8}", np.uint8([0x38, 0x58, 0x5A, 0xAA, 0x7E, 0x7E, 1]), x=x)


def other_results():
    x = np.float32([-90, -80, 0])
    yield gives("Exp(z, x, 3)", np.exp(x) * np.float32([0, 1, 1]), x=x)
    yield Case("Exp<float, subnormal_exp>(z, x, 3)", {"x": x}, {"z": Result(np.exp(x))}, atol=3e-45)
    x, y = np.float32([1e-40]), np.float32([1e-3])
    yield gives("Div<float, subnormal_div>(z, x, y, 1)", x / y, x=x, y=y)
    x = np.float32([1 + 2 ** -12])
    yield gives("Duplicate(z, -1.0f, 1); MulAddDst(z, x, x, 1)", np.float32(wide(x) ** 2 - 1), x=x)
    x = uniform(64)
    yield gives("BlockReduceMax(z, x, 1, 16, 1, 1, 8)", np.float32([x[:8].max(), x[8:16].max(), *[-INF] * 6]), x=x)
    for dtype, count in [("f4", N), ("f2", 70), ("i4", 2100), ("u8", 45)]:
        x = any_of(dtype, count)
        x[-1] = x.max()
        index = np.array(x.argmax(), f"u{x.itemsize}").view(dtype)
        yield gives(f"ReduceMax(z, x, x, {count}, true)", np.array([x.max(), index], dtype), x=x)
        yield gives(f"ReduceMin(z, x, x, {count})", x.min(keepdims=True), x=x)
        x = abs(x)
        yield Case(f"ReduceSum(z, x, w, {count})", {"x": x, "w": x},
                   {"z": Result((wide(x) if "f" in dtype else x).sum(keepdims=True), dtype)}, overwrites=("w",))
    x = uniform((5, 80))
    first = np.uint32(np.pad(x[:, :50], [(0, 0), (0, 30)], constant_values=9).argmin()).view("f4")
    yield gives("ReduceMin(z, x, x, 50, 5, 10, true)", np.float32([x[:, :50].min(), first]), x=x)


def scalars_anywhere():
    x, y = uniform(N, "f4", 1, 4), uniform(8)
    yield gives(f"Subs(z, 2, x, {N})", 2 - x, x=x)
    yield gives(f"Divs(z, x, y[3], {N})", x / y[3], x=x, y=y)
    yield gives(f"Adds<BinaryDefaultType, true, left_is_scalar>(z, y[1], x, {N})", y[1] + x, x=x, y=y)
    yield gives(f"MulsCast(z, x, 3.0f, {N})", (x * 3).astype("f2"), x=x)
    yield gives("Compares(z, 2.5f, x, CMPMODE::LT, 320)", bits(2.5 < x[:320]), x=x)
    chosen = any_of("u1", 48)
    yield gives(f"Select(z, c, 7.0f, x, SELMODE::VSEL_TENSOR_SCALAR_MODE, {N})",
                np.where(np.unpackbits(chosen, bitorder="little")[:N], np.float32(7), x), c=chosen, x=x)
    yield gives(f"Duplicate(z, y[2], {N})", y[2].repeat(N), y=y)
    x = any_of("u2", (3, 8, 2, 16))
    masked = np.where(np.arange(128) < 100, x[:, :, 0].reshape(3, 128) & 0xFF0, 9).astype("u2")
    yield gives("Duplicate(z, 9, 384); Ands(z, x, 0xFF0, 100, 3, {1, 2, 8, 16})", masked, x=x)


def new_calls():
    x, y = uniform(N, "f2"), uniform(N, "f2")
    yield gives(f"Neg(z, x, {N})", -x, x=x)
    yield gives(f"Prelu(z, x, y, {N})", np.where(x > 0, x, x * y), x=x, y=y)
    yield gives(f"AbsSub(z, x, y, {N})", abs(x - y), x=x, y=y)
    yield gives(f"ExpSub(z, x, y, {N})", np.exp(wide(x) - wide(y)), "f4", x=x, y=y)
    yield gives(f"Truncate<half, RoundMode::CAST_FLOOR>(z, x, {N})", np.floor(x), x=x)
    yield gives(f"Copy(z, x, {N})", x, x=x)
    yield gives("NumericLimits<half>::Lowest(z, 3)", np.full(3, np.finfo("f2").min))
    x, y = any_of("u4"), any_of("u4")
    product = x.astype("u8") * y
    yield Case(f"Mull(low, high, x, y, {N})", {"x": x, "y": y},
               {"low": Result(product.astype("u4"), "u4"), "high": Result(product >> np.uint64(32), "u4")})
    yield gives(f"ShiftLeft(z, x, y, {N})", x << y % 32, x=x, y=(y % 32).astype("i4"))
    x = any_of("u8")
    yield gives(f"ShiftLeft(z, x, uint64_t(35), {N})", x << np.uint64(35), x=x)
    x, y = uniform(N, "i4", -900, 900), uniform(N, "i4", -900, 900)
    yield gives(f"SetDeqScale(half(0.5)); AddDeqRelu(z, x, y, {N})", np.maximum(x + y, 0) / 2, "f2", x=x, y=y)
    for dtype in ("u1", "f2", "i4", "u8"):
        x, y = any_of(dtype, 302), any_of(dtype, 302)
        a, b = np.stack([x, y], 1).reshape(2, -1)
        yield Case("Interleave(a, b, x, y, 302)", {"x": x, "y": y}, {"a": Result(a, dtype), "b": Result(b, dtype)})
        yield Case("DeInterleave(x, y, a, b, 302)", {"a": a, "b": b}, {"x": Result(x, dtype), "y": Result(y, dtype)})
        places = RANDOM.permutation(302)
        yield gives("Scatter(z, x, at, 0, 302)", x[places.argsort()], x=x, at=(places * x.itemsize).astype("u4"))


def maths():
    for dtype in ("f4", "f2"):
        x, y = uniform(N, dtype), uniform(N, dtype)
        yield gives(f"Fma(z, x, y, x, {N})", wide(x) * y + x, dtype, x=x, y=y)
        yield gives(f"Rint(z, x, {N})", np.rint(x), x=x)
        yield Case(f"SinCos(s, c, x, {N})", {"x": x}, {"s": Result(np.sin(x), dtype), "c": Result(np.cos(x), dtype)})
        x, y = x.copy(), y.copy()
        x[:6], y[:6] = [INF, -INF, NAN, 0, 6e4, NAN], [NAN, 1, 1, 0, 1, INF]
        yield gives("Hypot(z, x, y)", np.hypot(x, y), x=x, y=y)
        yield gives(f"IsNan(z, x, {N})", np.isnan(x), x=x)
        yield gives(f"IsInf(z, x, {N})", np.isinf(x), dtype, x=x)
        yield gives(f"IsFinite(z, x, {N})", np.isfinite(x), x=x)
        yield gives(f"Clamp(z, x, -1, y, {N})", np.minimum(np.maximum(x, -1), y), x=x, y=y)
    x, y = uniform(N) * 10.0 ** uniform(N, "f4", -3, 37), uniform(N) * 10.0 ** uniform(N, "f4", -30, 3)
    yield Case("Fmod<float, false, exact>(z, x, y)", {"x": x, "y": y}, {"z": Result(np.fmod(x, y))}, rtol=1e-12, atol=0)
    for dtype in ("i1", "f2", "f4", "i8"):
        x, y, c = (uniform(N, "i1", -2, 2).astype(each) for each in (dtype, dtype, "?"))
        yield gives(f"Where(z, x, 5, c, {N})", np.where(c, x, 5).astype(dtype), x=x, c=c)
        yield gives(f"LogicalXor(z, x, y, {N})", np.logical_xor(x, y), x=x, y=y)
        yield gives(f"LogicalOrs(z, 0, x, {N})", x != 0, x=x)
    x, y = any_of("i8"), any_of("i8")
    yield gives(f"BitwiseXor(z, x, y, {N}); BitwiseNot(z, z, {N})", ~(x ^ y), x=x, y=y)
    yield gives("Sign(z, x)", np.sign(x), x=x)
    x, y = any_of("u1"), any_of("u1")
    yield gives("Power(z, x, y)", x ** y, x=x, y=y)


def reductions():
    for dtype, shape in [("f4", (37, 5)), ("f4", (41, 8)), ("i4", (19, 1100)), ("i8", (70, 9)), ("i1", (21, 203))]:
        x = any_of(dtype, shape)
        for name, reduce in [("Max", np.max), ("Sum", np.sum)][:1 if dtype == "i1" else 2]:
            for axis, pattern in enumerate(["RA", "AR"]):
                yield Case(f"uint32_t shape[] = {{{shape[0]}, {shape[1]}}}; "
                           f"Reduce{name}<decltype(x)::PrimType, Pattern::Reduce::{pattern}, true>(z, x, shape, false)",
                           {"x": x}, {"z": Result(reduce(x, axis), dtype)})


def philox(counter, key, rounds):
    words = [counter >> 32 * i & 0xFFFFFFFF for i in range(4)]
    for i in range(rounds):
        a, b = 0xD2511F53 * words[0], 0xCD9E8D57 * words[2]
        words = [b >> 32 ^ words[1] ^ key[0] + i * 0x9E3779B9, b, a >> 32 ^ words[3] ^ key[1] + i * 0xBB67AE85, a]
        words = [word & 0xFFFFFFFF for word in words]
    return words


def shapes():
    for dtype, source, result in [
            ("f4", (3, 1, 5), (3, 30, 5)), ("u1", (7, 1), (7, 3)), ("f2", (2, 1, 150), (2, 3, 150)),
            ("i8", (1, 4, 1, 2), (3, 4, 5, 2)), ("i1", (5, 1), (5, 300)), ("f4", (70, 1), (70, 3))]:
        x = any_of(dtype, source)
        yield gives(f"uint32_t to[] = {{{str(result)[1:-1]}}}, from[] = {{{str(source)[1:-1]}}}; "
                    f"BroadcastTiling tiling; GetBroadcastTilingInfo<float>({len(source)}, to, from, false, tiling); "
                    "Broadcast(z, x, to, from, &tiling)", np.broadcast_to(x, result), x=x)
    for dtype, order in [("f4", (0, 2, 1)), ("f2", (1, 0, 2)), ("u1", (2, 1, 0))]:
        x = any_of(dtype, (3, 70, 5))
        yield Case(f"Transpose(z, x, TransposeType::TRANSPOSE_ND2ND_{''.join(map(str, order))}, plan.turn)", {"x": x},
                   {"z": Result(x.transpose(order), dtype)},
                   "GetTransposeTilingInfo(S({3, 70, 5}), 0, 4, 13, plan.turn)")
    yield gives(f"Arange(z, (1LL << 60) + 1, 3, {N})", 2 ** 60 + 1 + 3 * np.arange(N))
    # The first row of Random123's known answers.
    yield gives("PhiloxRandom<10>(z, {0, 0}, {0, 0, 0, 0}, 4)",
                np.uint32([0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]))
    numbers = np.uint32([philox(2 ** 64 - 9 + 5 * row + i, (1, 2), 7) for row in range(30) for i in range(3)])
    yield gives("PhiloxRandom(z, {1, 2}, {0xFFFFFFF7, 0xFFFFFFFF, 0, 0}, {20, 30, 12})",
                numbers % 2 ** 23 / 2 ** 23, "f4")


def sorting():
    def sorts(call, x, falls=False, indices=None):
        keys = wide(x) if x.dtype == BF16 else x
        order = x.size - 1 - np.argsort(keys[::-1], kind="stable")[::-1] if falls else np.argsort(keys, kind="stable")
        results = {"z": Result(wide(x)[order] if x.dtype == BF16 else x[order], x.dtype)}
        if ", at," in call:
            results["at"] = Result(order, "u4") if indices is None else Result(indices[order], indices.dtype)
        sizes = f"GetSortMaxMinTmpSize(S({{{x.size}}}), ge::DT_FLOAT, ge::DT_UINT32, false, {{}}, most, least)"
        return Case(call.replace("T", "decltype(x)::PrimType"), {"x": x} if indices is None else {"x": x, "i": indices},
                    results, sizes, atol=1e-45)

    for dtype in ("i1", "u2", "f2", "i4", "f4", "i8", "u8"):
        x = RANDOM.choice(any_of(dtype, 200), N)  # with ties
        if x.dtype.kind == "f":
            x[:6] = [0, -0.0, 0, INF, -INF, NAN]
        yield sorts(f"Sort(z, at, x, tmp, {N})", x)
    yield sorts("Sort<T, false, falling>(z, x, 7)", bf16(uniform(7)), falls=True)
    yield sorts("Sort<T, int64_t, false, falling>(z, at, x, i, tmp, 2500)", uniform(2500, "u4", 0, 70000), True,
                any_of("i8", 2500))
    yield sorts("Sort<T, false, merged>(z, at, x, tmp, 160)", uniform(160, "f2").round())


def quantisation():
    def eighths(shape, dtype, limit):
        return (uniform(shape, "i4", -8 * limit, 8 * limit) / 8).astype(dtype)

    x, scale, offset = eighths((5, 96), "f4", 90), eighths((5, 1), "f4", 3), eighths((5, 1), "f4", 9)
    yield gives("Quantize<by_row>(z, x, s, o, {5, 96})", np.floor(x * scale + offset).clip(-128, 127), "i1",
                x=x, s=scale, o=offset)
    x, scale = eighths((3, 160), "f2", 4), eighths(160, "f2", 3)
    yield gives("Quantize<by_column>(z, x, s, half(2), {3, 160})", np.rint(x * scale + 2), "i1", x=x, s=scale)
    yield gives("Quantize<whole>(z.ReinterpretCast<fp8_e5m2_t>(), x, 2.0f, 0, {1, 32})",
                (np.float16(FP4.repeat(2) * 2).view("u2") >> 8).astype("u1"), x=np.float32(FP4.repeat(2)))
    codes, powers = any_of("u1", (3, 192)) % 16, uniform((3, 6), "i1", -4, 4)
    packed, values = codes[:, ::2] | codes[:, 1::2] << 4, FP4[codes] * 2.0 ** powers.repeat(32, 1)
    yield gives("Quantize<by_group>(z.ReinterpretCast<fp4x2_e2m1_t>(), x, s, 0, {3, 192, 32})", packed,
                x=np.float32(values), s=np.float32(2.0 ** -powers))
    yield gives("AntiQuantize<back_along_rows>(z, x.ReinterpretCast<fp4x2_e2m1_t>(), "
                "s.ReinterpretCast<fp8_e8m0_t>(), 0, {3, 192, 32})", values, "f2",
                x=packed, s=(powers.astype("i2") + 127).astype("u1"))
    x, scale, offset = any_of("i1", (40, 96)), eighths((2, 96), "f4", 3), eighths((2, 96), "f4", 9)
    yield gives("AntiQuantize<back_by_group>(z, x, s, o, {40, 96, 32})",
                (x + offset.repeat(32, 0)[:40]) * scale.repeat(32, 0)[:40], x=x, s=scale, o=offset)
    x, scale = uniform((3, 80), "i4", -900, 900), uniform(80, "f4", 1, 2)
    yield gives("Dequantize<back_by_column>(z, x, s, 0, {3, 80})", x * scale, "f2",
                x=x, s=scale.view("u4").astype("u8"))


with np.errstate(all="ignore"):
    CASES = [*wider_types(), *other_results(), *scalars_anywhere(), *new_calls(), *maths(), *reductions(), *shapes(),
             *sorting(), *quantisation()]

memories, test_a_call_computes_what_numpy_does = fixture_and_test(CASES, DECLARATIONS, [A950])
