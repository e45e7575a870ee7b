"""Reductions, sorting, quantisation, selection and changes of shape against NumPy, on ragged shapes."""

from itertools import product

import numpy as np
from rig import A2, A950, BF16, RANDOM, TYPES, Case, Result, bf16, fixture_and_test, padded, uniform, wide

DECLARATIONS = """
constexpr CumSumConfig down{false, false, true};
constexpr CumSumConfig down_by_halves{false, false, true, CumSumAlgorithm::CUMSUM_ALGORITHM_SKLANSKY};
constexpr auto plain = DataFormat::NCDHW, fractal = DataFormat::FRACTAL_Z_3D, blocked = DataFormat::NDC1HWC0;
constexpr TransDataConfig to_fractal{plain, fractal}, from_fractal{fractal, plain};
constexpr TransDataConfig to_blocked{plain, blocked}, from_blocked{blocked, plain};
"""
GE_TYPES = {"f4": "ge::DT_FLOAT", "f2": "ge::DT_FLOAT16", "u1": "ge::DT_UINT8"}


def size(dtype):
    return np.dtype(dtype).itemsize


def up(count, step=16):
    return -(-count // step) * step


def pad_to(array, *lengths):
    """Pads the last axes with zeros."""
    shape = array.shape[:array.ndim - len(lengths)] + lengths
    return np.pad(array, [(0, new - old) for new, old in zip(shape, array.shape)])


def reductions():
    for name, reference, dtype, rows, columns, reuses in [
            ("Sum", np.sum, "f4", 13, 203, False), ("Sum", np.sum, "f4", 13, 203, True),
            ("Sum", np.sum, "f4", 300, 5, False), ("Sum", np.sum, "f4", 3, 2101, False),
            ("Sum", np.sum, "f4", 1, 70, False), ("Mean", np.mean, "f4", 7, 99, False),
            ("Max", np.max, "f2", 21, 301, False), ("Min", np.min, "f4", 2, 131, True),
            ("Prod", np.prod, "f4", 11, 70, False), ("Any", np.any, "u1", 9, 141, False),
            ("All", np.all, "u1", 9, 37, False), ("All", np.all, "f4", 9, 37, False)]:
        shape = rows, up(columns, 32 // size(dtype))
        chance = {"Any": 0.01, "All": 0.98}.get(name)
        x = (RANDOM.random(shape) < chance).astype(dtype) if chance else uniform(shape, dtype, 0.5, 1.5)
        # Ascend 950 takes the rows without their padding.
        for (axis, pattern), (chip, given) in product(enumerate(["RA", "AR"]), [(A2, x), (A950, x[:, :columns])]):
            flag = str(reuses).lower()
            yield Case(f"Reduce{name}<{TYPES[x.dtype]}, Pattern::Reduce::{pattern}, {flag}>(y, x, tmp, "
                       f"std::array<uint32_t, 2>{{{rows}, {columns}}}.data(), true)", {"x": given},
                       {"y": Result(reference(wide(x)[:, :columns], axis), dtype)},
                       f"GetReduce{name}MaxMinTmpSize(S({{{rows}, {columns}}}), {GE_TYPES[dtype]}, "
                       f"ReducePattern::{pattern}, "
                       f"true, {flag}, most, least)", overwrites=("x",) * reuses, chips=(chip,))
    for dtype, rows, columns in [("f4", 3, 4501), ("f4", 260, 7), ("f2", 19, 301)]:
        x = uniform((rows, up(columns)), dtype, 0, 2)
        params, a = f"{{{rows}, {up(columns)}, {columns}}}", wide(x)[:, :columns]
        yield Case(f"Sum(y, x, tmp, {params})", {"x": x}, {"y": Result(a.sum(1), dtype)},
                   f"GetSumMaxMinTmpSize({columns}, {size(dtype)}, false, most, least)")
        yield Case(f"Mean<{TYPES[x.dtype]}, float>(y, x, tmp, {params})", {"x": x}, {"y": Result(a.mean(1), dtype)},
                   f"GetMeanMaxMinTmpSize({columns}, {size(dtype)}, 4, false, most, least)")
    for high in (60, 30000):
        x, y = uniform(203, "i2", 0, high), uniform(203, "i2", 0, high)
        yield Case("ReduceXorSum(z, x, y, tmp, 203)", {"x": x, "y": y},
                   {"z": Result(np.minimum((x ^ y).sum(keepdims=True), 32767), "i2")},
                   "GetReduceXorSumMaxMinTmpSize(S({203}), 2, false, most, least)")
    for dtype, columns in [("f4", 40), ("f2", 48)]:
        x = uniform((37, columns), dtype)
        for config, axis in [("defaultCumSumConfig", 1), ("down", 0), ("down_by_halves", 0)]:
            y = wide(x).cumsum(axis)
            yield Case(f"CumSum<{TYPES[x.dtype]}, {config}>(y, last, x, tmp, {{37, {columns}}})", {"x": x},
                       {"y": Result(y, dtype), "last": Result(y[-1], dtype)},
                       f"GetCumSumMaxMinTmpSize(S({{37, {columns}}}), {size(dtype)}, {axis}, false, most, least)")


def sorting():
    for dtype, runs in [("f4", 1), ("f4", 5), ("f2", 23), ("f4", 70)]:
        n, t = 32 * runs, TYPES[np.dtype(dtype)]
        x = np.round(uniform(n, dtype, -90, 90))
        x[:2] = -np.inf, np.inf
        for full, order in [("true", np.argsort(-x, kind="stable")),
                            ("false",
                             (np.argsort(-x.reshape(-1, 32), kind="stable") + np.arange(0, n, 32)[:, None]).ravel())]:
            yield Case(f"LocalTensor<{t}> scores, spare = tmp.ReinterpretCast<{t}>(); "
                       f"Concat(scores, x, spare, {2 * runs}); "
                       f"Sort<{t}, {full}>(pairs, scores, index, spare, {runs}); Extract(y, order, pairs, {runs})",
                       {"x": x, "index": np.arange(n, dtype="u4"), "pairs": np.zeros(n * 8 // size(dtype), dtype)},
                       {"y": Result(x[order], dtype), "order": Result(order, "u4")},
                       f"most = least = GetSortTmpSize(chip, {n}, {size(dtype)})", overwrites=("pairs",))
    lists = np.float32([[9, 0], [5, 0], [1, 0], [0, 0], [8, 0], [7, 0], [6, 0], [0, 0]])
    yield Case("uint16_t lengths[] = {3, 3, 0, 0}; uint32_t taken[4]; auto second = x[GetSortOffset<float>(4)]; "
               "MrgSort<float, true>(y, {x, second, x, x}, lengths, taken, 3, 1); counts(0) = taken[0]; "
               "counts(1) = taken[1]",
               {"x": lists}, {"y": Result(lists[[0, 4, 5, 6, 1, 2]], "f4", np.arange(6)[:, None] < 4),
                              "counts": Result(np.array([1, 3]), "u4")})
    for dtype, rows, inner, k, mode, largest, own in [
            ("f4", 3, 672, 11, "NORMAL", True, False), ("f2", 4, 160, 21, "NORMAL", False, True),
            ("f4", 9, 32, 3, "NSMALL", False, False), ("f2", 70, 32, 5, "NSMALL", True, True)]:
        is_small, n = mode == "NSMALL", inner - 3
        x = np.round(uniform((rows, inner), dtype, -90, 90))
        x[:, n:] = -np.inf if largest else np.inf
        order = np.argsort(-x if largest else x, kind="stable")[:, :k]
        finished = (np.arange(rows) == 1) & (not is_small)
        indices = np.where(finished[:, None], n, order + 100 * own)
        flags = f"{str(own).lower()}, TopKMode::TOPK_{mode}, {str(largest).lower()}"
        yield Case(f"TopK<{TYPES[x.dtype]}, {int(own)} == 1, {int(is_small)} == 0, false, TopKMode::TOPK_{mode}>(y, "
                   "order, x, "
                   f"index, finished, tmp, {k}, plan.top, {{{rows}, {inner}, {n}}}, {int(largest)})",
                   {"x": x, "index": np.tile(np.arange(inner, dtype="i4") + 100, rows if is_small else 1),
                    "finished": finished},
                   {"y": padded(np.take_along_axis(x, order, 1), k if is_small else up(k, 32 // size(dtype)), dtype),
                    "order": padded(indices, k if is_small else up(k, 8), "i4")},
                   f"GetTopKMaxMinTmpSize(chip, {inner}, {rows}, false, {flags}, {size(dtype)}, most, least); "
                   f"TopKTilingFunc(chip, {inner}, {rows}, {k}, {size(dtype)}, {flags}, plan.top)")


def quantisation():
    def quantised(x, scale, offset):
        return Result(np.clip(np.rint(x.astype("f2") * np.float16(scale) + np.float16(offset)), -128, 127), "i1")

    for dtype in ("f4", "f2"):
        x, scale, offset = uniform((5, 96), dtype, -90, 90), uniform(96, dtype), uniform(96, dtype)
        host = f"GetAscendQuantMaxMinTmpSize(S({{5, 96}}), {size(dtype)}, most, least)"
        given = {"x": x, "scale": scale, "offset": offset}
        yield Case("AscendQuant(y, x, tmp, 1.7f, 0.5f, 203)", given, {"y": quantised(x.ravel()[:203], 1.7, 0.5)}, host)
        yield Case("AscendQuant(y, x, tmp, scale, 3, 96, 480)", given, {"y": quantised(x, scale, 3)}, host)
        yield Case("AscendQuant(y, x, tmp, scale, offset)", given, {"y": quantised(x, scale, offset)}, host)
    x, scale = uniform((5, 88), "i4", -9000, 9000), uniform(88)
    host = "GetAscendDequantMaxMinTmpSize(S({5, 88}), 4, most, least)"
    with_flags = scale.view("u4").astype("u8") | np.uint64(1 << 46)
    for dtype, given, factors in [("f4", scale, scale), (BF16, bf16(scale), wide(bf16(scale))),
                                  ("f2", with_flags, scale)]:
        yield Case("AscendDequant(y, x, scale, tmp, {5, 88, 83})", {"x": x, "scale": given},
                   {"y": padded((x * factors)[:, :83], up(88, 32 // size(dtype)), dtype)}, host)
    yield Case("AscendDequant(y, x, 0.5f, {5, 88, 88})", {"x": x}, {"y": Result(x / 2)})
    yield Case("AscendDequant(y, x, scale)", {"x": x, "scale": scale}, {"y": Result(x * scale)})
    x = uniform((6, 192), "i1", -8, 8)
    nibbles = (x[:, ::2] & 15 | x[:, 1::2] << 4).astype("i1")
    for dtype, t, result in [("f2", "half", "FLOAT16"), (BF16, "bfloat16_t", "BF16")]:
        host = (f"GetAscendAntiQuantMaxMinTmpSize(S({{6, 192}}), S({{1}}), false, ge::DT_INT8, ge::DT_{result}, most, "
                "least)")
        yield Case(f"AscendAntiQuant<int8_t, {t}, false>(y, x, 2, 0.5, tmp, 6)", {"x": x},
                   {"y": Result((x + 2) / 2, dtype)}, host)
        for transposes, groups, spread in [("false", (2, 192), (3, 0)), ("true", (6, 3), (64, 1))]:
            scale, offset = (bf16(uniform(groups)) if dtype == BF16 else uniform(groups, dtype) for _ in range(2))
            y = Result(wide(scale).repeat(*spread) * (x + wide(offset).repeat(*spread)), dtype)
            k = 192 if transposes == "true" else 6
            yield Case(f"AscendAntiQuant<int8_t, {t}, {transposes}>(y, x, offset, scale, tmp, {k}, "
                       f"{{0, 0, {groups[0]}, {groups[1]}}})", {"x": x, "scale": scale, "offset": offset}, {"y": y},
                       host)
            yield Case(f"AscendAntiQuant<int4b_t, {t}, {transposes}>(y, x.ReinterpretCast<int4b_t>(), offset, scale, "
                       f"{k})",
                       {"x": nibbles, "scale": scale, "offset": offset}, {"y": y})


def selection():
    for dtype, mask_type, columns, pitch in [("f2", "?", 48, 64), ("f4", "u1", 40, 64), ("f4", "i2", 208, 208),
                                             ("f2", "u4", 144, 160)]:
        x, mask = uniform((7, columns), dtype), (uniform((7, pitch), "i4", -2, 2) * 255).astype(mask_type)
        is_set, info = mask[:, :columns] != 0, f"{{7, {columns}, {pitch}}}"
        host = (f"GetSelectMaxMinTmpSize(S({{7, {columns}}}), S({{1}}), {size(dtype)}, S({{7, {pitch}}}), "
                f"{size(mask_type)}, false, most, least)")
        yield Case(f"Select(y, x, 9, mask, tmp, {info})", {"x": x, "mask": mask},
                   {"y": Result(np.where(is_set, 9, x), dtype)}, host)
        yield Case(f"SelectWithBytesMask(x, 9, x, mask, tmp, {info})", {"x": x, "mask": mask},
                   {"x": Result(np.where(is_set, x, 9), dtype)}, host)
    x, kept = uniform((5, 80), "f2"), uniform((5, 80), "u1", 0, 2)
    bits = np.packbits(kept, 1, "little")
    for mask in (kept, pad_to(kept, 96), bits, pad_to(bits, 32)):
        yield Case(f"DropOut(y, x, mask, tmp, 0.8f, {{5, 80, {mask.shape[1]}}})", {"mask": mask, "x": x},
                   {"y": Result(wide(x) * kept / 0.8, "f2")},
                   "GetDropOutMaxMinTmpSize(S({5, 80}), 2, false, most, least)")


def sequences_and_padding():
    for dtype, count in [("f4", 5), ("f4", 203), ("i4", 700), ("i2", 131), ("f2", 37)]:
        yield Case(f"Arange(y, -7, 3, {count})", {}, {"y": Result(np.arange(count) * 3 - 7, dtype)})
    for dtype, source, target in [("f4", (19, 1), (19, 72)), ("f4", (19, 1), (19, 5)), ("f2", (300, 1), (300, 21)),
                                  ("f4", (1, 24), (7, 24)), ("f2", (1, 1), (3, 50)), ("f4", (3, 5), (3, 5)),
                                  ("i1", (21, 1), (21, 35)), ("u1", (1, 32), (5, 32)), ("f4", (3, 1), (3, 2104))]:
        x, shapes = uniform(source, dtype, 0 if dtype == "u1" else -120,
                            120), [str(shape)[1:-1] for shape in (source, target)]
        yield Case(f"uint32_t from[] = {{{shapes[0]}}}, to[] = {{{shapes[1]}}}; "
                   f"Broadcast<{TYPES[x.dtype]}, 2, {int(source[1] == 1)}>(y, x, to, from, tmp)", {"x": x},
                   {"y": Result(np.broadcast_to(x, target), dtype)},
                   f"GetBroadCastMaxMinTmpSize(chip, S({{{shapes[0]}}}), S({{{shapes[1]}}}), {size(dtype)}, false, "
                   "most, least)")
    for dtype, width, original, left, right in [("f4", 69, 69, 2, 1), ("f2", 139, 139, 0, 5), ("i4", 24, 21, 0, 3)]:
        x, dims = uniform((16, width), dtype, -99, 99), f"S({{16, {width}}})"
        y = np.pad(x[:, :original], [(0, 0), (left, right)], constant_values=-4)
        yield Case(f"Pad(y, x, {{{left}, {right}, -4}}, tmp, plan.pad)", {"x": x}, {"y": Result(y, dtype)},
                   f"GetPadMaxMinTmpSize({dims}, {size(dtype)}, most, least); "
                   f"PadTilingFunc({dims}, S({{16, {original}}}), bytes(), {size(dtype)}, plan.pad)")
        yield Case("UnPad(y, x, {0, 3}, plan.unpad)", {"x": y}, {"y": Result(y[:, :-3], dtype)},
                   f"UnPadTilingFunc(S({{16, {y.shape[1]}}}), 0, {size(dtype)}, plan.unpad)")


def nz(array):
    """The last two axes as strips of 16 columns."""
    full = pad_to(array, up(array.shape[-2]), up(array.shape[-1]))
    return np.moveaxis(full.reshape(*full.shape[:-1], -1, 16), -2, -3)


def layouts():
    for dtype, shape in [("f2", (2, 2, 32, 32)), ("f4", (1, 3, 19, 21))]:
        apart = uniform(shape, dtype, 1, 9)
        by_token = apart.transpose(0, 2, 1, 3)
        merged = by_token.reshape(*by_token.shape[:2], -1)
        dims = f"S({{{str(shape)[1:-1]}}})"
        for number, (name, x, y) in enumerate([
                ("NZ2ND_0213", apart, pad_to(by_token, up(shape[3]))), ("NZ2NZ_0213", apart, nz(by_token)),
                ("NZ2NZ_012_WITH_N", merged, nz(apart)), ("NZ2ND_012_WITH_N", merged, pad_to(apart, up(shape[3]))),
                ("NZ2ND_012_WITHOUT_N", apart, pad_to(merged, up(merged.shape[2]))),
                ("NZ2NZ_012_WITHOUT_N", apart, nz(merged))], 1):
            yield Case(f"Transpose(y, x, tmp, TransposeType::TRANSPOSE_{name}, plan.turn)", {"x": nz(x)},
                       {"y": Result(y, dtype, y != 0)},
                       f"GetTransposeMaxMinTmpSize({dims}, {size(dtype)}, {number}, most, least); "
                       f"GetTransposeTilingInfo({dims}, bytes(), {size(dtype)}, {number}, plan.turn)")
        x = uniform((48, 80), dtype)
        yield Case("ConfusionTranspose(y, x, TransposeType::TRANSPOSE_ND2ND_ONLY, plan.turn)", {"x": x},
                   {"y": Result(x.T, dtype)},
                   f"GetTransposeTilingInfo(S({{48, 80}}), 0, {size(dtype)}, 7, plan.turn)")
    volume = uniform((3, 19, 2, 21), "f2", 1, 9)
    strips = pad_to(volume, 32, 2, 21).reshape(3, 2, 16, 2, 21)
    plain, layout = pad_to(volume, 32), "MakeLayout(MakeShape(3, 19, 2, 3, 7), MakeStride())"
    host = "GetTransDataMaxMinTmpSize(chip, S({3, 19, 2, 3, 7}), S({}), ge::DT_FLOAT16, to_blocked, most, least)"
    for name, dims, blocked in [("blocked", "3, 2, 2, 3, 7, 16", strips.transpose(0, 3, 1, 4, 2)),
                                ("fractal", "2, 2, 3, 7, 1, 16, 16", pad_to(strips.transpose(3, 1, 4, 0, 2), 16, 16))]:
        both = f"auto p = {layout}; auto b = MakeLayout(MakeShape({dims}), MakeStride());"
        yield Case(f"{both} TransData<to_{name}>(y, x, tmp, TransDataParams<decltype(p), decltype(b)>{{p, b}})",
                   {"x": plain},
                   {"y": Result(blocked, "f2")}, host)
        yield Case(f"{both} TransData<from_{name}>(y, x, tmp, TransDataParams<decltype(b), decltype(p)>{{b, p}})",
                   {"x": blocked},
                   {"y": Result(plain, "f2", plain != 0)}, host)


CASES = [*reductions(), *sorting(), *quantisation(), *selection(), *sequences_and_padding(), *layouts()]

memories, test_a_call_computes_what_numpy_does = fixture_and_test(CASES, DECLARATIONS)
