"""The softmax family and the norms against NumPy, on rows that are padded, short, long, and many."""

import numpy as np
from rig import Case, Result, fixture_and_test, padded, uniform, wide

DECLARATIONS = """
constexpr SoftmaxConfig packed{false, 0, 0, SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC};
constexpr LayerNormConfig bare{true, true, false, false};
constexpr WelfordUpdateConfig keeps_rest{true};
"""
EPSILON = 2 ** -7


def size(dtype):
    return np.dtype(dtype).itemsize


def blocks(column, dtype):
    return np.repeat(column, 32 // size(dtype), 1)


def in_blocks(column, dtype):
    return Result(blocks(column, dtype), dtype)


def nz(matrix):
    return matrix.reshape(len(matrix), -1, 16).transpose(1, 0, 2)


def total(x):
    return x.sum(1, keepdims=True)


def softmax_cases(dtype, sums, rows, pitch, columns):
    x = uniform((rows, pitch), dtype)
    x[:, columns:] = 100
    x[0, 1] = -np.inf
    a = wide(x)[:, :columns]
    top = a.max(1, keepdims=True)
    e = np.exp(a - top)
    dims, t = f"S({{{rows}, {pitch}}})", "float" if dtype == "f4" else "half"
    rest = f"tmp, plan.softmax, {{{rows}, {pitch}, {rows}, {columns}}}"

    def host(name, options, tiling):
        return (f"most = Get{name}MaxTmpSize({dims}, {options}); least = Get{name}MinTmpSize({dims}, {options}); "
                f"{name}TilingFunc({dims}, {tiling})")

    plain = host("SoftMax", f"{size(sums)}, false", f"{size(sums)}, bytes(), plan.softmax")
    statistics = {"sum": in_blocks(total(e), sums), "max": in_blocks(top, sums)}
    y = padded(e / total(e), pitch, dtype)
    yield Case(f"SoftMax<{t}>(y, sum, max, x, {rest})", {"x": x}, {"y": y, **statistics}, plain)
    given = {name: result.values.astype(sums) for name, result in statistics.items()}
    yield Case(f"SimpleSoftMax<{t}>(x, sum, max, x, {rest})", {"x": x, **given}, {"x": y}, plain)

    widths = f"{size(dtype)}, {size(sums)}"
    flash = host("SoftMaxFlashV2", f"{widths}, true", f"{widths}, bytes(), plan.softmax, true")
    yield Case(f"SoftmaxFlashV2<{t}>(y, sum, max, x, x, sum, max, {rest})", {"x": x},
               {"y": padded(e, pitch, dtype), **statistics}, flash)
    old_max, old_sum = uniform((rows, 1), sums, 1, 5), uniform((rows, 1), sums, 1, 9)
    new_max = np.maximum(old_max, top)
    f, scale = np.exp(a - new_max), np.exp(old_max - new_max)
    new_sum = scale * old_sum + total(f)
    earlier = {"x": x, "sum": blocks(old_sum, sums), "max": blocks(old_max, sums)}
    updated = {"sum": in_blocks(new_sum, sums), "max": in_blocks(new_max, sums)}
    yield Case(f"SoftmaxFlashV2<{t}, true>(x, sum, max, x, scale, sum, max, {rest})", earlier,
               {"x": padded(f, pitch, dtype), "scale": in_blocks(scale, dtype), **updated}, flash)
    yield Case(f"SoftmaxFlash<{t}>(y, sum, max, x, scale, sum, max, {rest.replace('softmax,', 'softmax, true,')})",
               earlier,
               {"y": padded(f / new_sum, pitch, dtype), "scale": in_blocks(scale * old_sum / new_sum, dtype),
                **updated},
               host("SoftMaxFlash", f"{size(sums)}, true, false", f"{size(sums)}, bytes(), plan.softmax"))
    if sums != dtype:
        return
    yield Case(f"SoftmaxFlashV2<{t}, true, false, false, false, packed>(y, own, sum, max, x, scale, sum, max, {rest})",
               {"x": x, "sum": old_sum, "max": old_max},
               {"y": padded(f, pitch, dtype), **{name: Result(values, dtype) for name, values in
                                                 dict(own=top, sum=new_sum, max=new_max, scale=scale).items()}},
               host("SoftMaxFlashV2", f"{widths}, true, false, true",
                    f"{widths}, bytes(), plan.softmax, true, false, true"))
    yield Case(f"LogSoftMax<{t}>(y, sum, max, x, {rest})", {"x": x},
               {"y": padded(np.log10(e / total(e)), pitch, dtype), **statistics},
               plain.replace("SoftMax", "LogSoftMax"))
    p, dy = uniform((rows, pitch), dtype, 0, 1), uniform((rows, pitch), dtype)
    front = total((wide(p) * dy)[:, :columns])
    gradient = host("SoftMaxGrad", f"{size(dtype)}, false, false", f"{size(dtype)}, bytes(), plan.softmax")
    yield Case(f"SoftmaxGrad<{t}>(p, dy, p, {rest.replace('softmax,', 'softmax, false,')})", {"p": p, "dy": dy},
               {"p": padded(((dy - front) * p)[:, :columns], pitch, dtype)}, gradient)
    yield Case(f"SoftmaxGradFront<{t}>(d, dy, p, {rest})", {"p": p, "dy": dy}, {"d": in_blocks(front, dtype)}, gradient)


def other_softmax_cases():
    for dtype, t in [("f4", "float"), ("f2", "half")]:
        x = uniform((32, 48), dtype)
        e = np.exp(wide(x)[:, :41])
        y = padded(e / total(e), 48)
        top = blocks(wide(x)[:, :41].max(1, keepdims=True), dtype)
        yield Case(f"SoftMax<{t}, false, false, true>(y, sum, max, x, plan.softmax, {{32, 48, 32, 41}})", {"x": nz(x)},
                   {"y": Result(nz(y.values), dtype, nz(np.tile(y.valid, (32, 1)))), "max": Result(top, dtype),
                    "sum": Result(total(e) / np.exp(top), dtype)})
        top = np.ones((32, 1), dtype)
        top[[3, 31]] = -2
        bits = np.array(-2, dtype).view(f"u{size(dtype)}")
        yield Case(f"found.SetValue(0, AdjustSoftMaxRes<{t}, {t}>(x, max, {bits}u, 7, {{32, 48, 32, 48}}))",
                   {"x": x, "max": blocks(top, dtype)},
                   {"x": Result(np.where(top == -2, 7, x), dtype), "found": Result(np.ones(1))})
    x = uniform((5, 24))
    yield Case("uint32_t dims[] = {5, 24}; x.SetShapeInfo(ShapeInfo(2, dims)); SoftMax<float>(y, x, plan.softmax)",
               {"x": x},
               {"y": Result(np.exp(x) / total(np.exp(x)))})

    x = uniform((8, 640), "f2", 0, 4)
    a, gain = wide(x), 15
    parts = (a[:, :512].reshape(8, 64, 8).sum(2) + a[:, 512:].reshape(8, -1, 64).sum(1)).reshape(8, 8, 8).sum(2) / 80
    own = a.mean(1, keepdims=True)
    shifted = a - np.repeat((own - parts) * gain, 80, 1)
    old = {name: uniform((8, 1), "f4", 1.9, 2.1) for name in ("mean", "sum", "max")}
    host = ("GetSoftMaxFlashV3MaxMinTmpSize(S({8, 640}), 2, 4, most, least, true); "
            "SoftMaxFlashV3TilingFunc(S({8, 640}), 2, 4, bytes(), plan.softmax, true)")
    for tiles in (1, 3):
        mean = (own + old["mean"] * (tiles - 1)) / tiles
        earlier = old["max"] + (old["mean"] - mean) * gain if tiles > 1 else -np.inf
        top = np.maximum(shifted.max(1, keepdims=True) + (own - mean) * gain, earlier)
        y, scale = np.exp(shifted + (own - mean) * gain - top), np.exp(earlier - top)
        results = {"mean": mean, "max": top, "sum": scale * old["sum"] + total(y)}
        yield Case(f"SoftmaxFlashV3<half, float, {tiles} != 1>(x, mean, sum, max, x, scale, mean, sum, max, tmp, "
                   "plan.softmax, "
                   f"{{8, 640, 8, 640, {tiles}, 8, 0.9375f}})",
                   {"x": x, "scale": np.zeros((8, 16), "f2"),
                    **{name: blocks(value, "f4") for name, value in old.items()}},
                   {"x": Result(y, "f2"), "scale": in_blocks(scale, "f2"),
                    **{name: in_blocks(value, "f4") for name, value in results.items()}}, host, rtol=2e-3)


def standardised(a, axis):
    mean, variance = a.mean(axis, keepdims=True), a.var(axis, keepdims=True)
    return (a - mean) / np.sqrt(variance + EPSILON), mean, variance


def norm_cases(dtype, rows, pitch, columns):
    w, t = size(dtype), "float" if dtype == "f4" else "half"
    x, other = uniform((rows, pitch), dtype), uniform((rows, pitch), dtype)
    gamma, beta = uniform(pitch, dtype), uniform(pitch, dtype)
    a, o, g, b = (wide(array)[..., :columns] for array in (x, other, gamma, beta))
    n, mean, variance = standardised(a, 1)
    rstd = (variance + EPSILON) ** -0.5
    given = {"x": x, "gamma": gamma, "beta": beta}
    y = padded(n * g + b, pitch, dtype)
    dims, original, both = (f"S({{1, {rows}, {last}}})" for last in (pitch, columns, f"{pitch}, {columns}"))
    yield Case(f"LayerNorm<{t}>(x, mean, var, x, gamma, beta, tmp, {EPSILON}, plan.layer)", given,
               {"x": y, "mean": Result(mean, dtype), "var": Result(variance, dtype)},
               f"GetLayerNormMaxMinTmpSize({both}, {w}, false, most, least); "
               f"GetLayerNormNDTilingInfo({both}, bytes(), {w}, false, plan.layer)")
    flat, para = f"S({{{rows}, {columns}}})", f"{{{rows}, {columns}, {pitch}}}"
    separate = (f"GetLayerNormMaxMinTmpSize({flat}, {w}, false, true, false, most, least); "
                f"GetLayerNormNDTilingInfo({flat}, bytes(), {w}, false, true, plan.separate)")
    yield Case(f"LayerNorm<float, {t}>(y, mean, rstd, x, gamma, beta, {EPSILON}, tmp, {para}, plan.separate)",
               {"x": x, "gamma": gamma.astype("f4"), "beta": beta.astype("f4")},
               {"y": y, "mean": Result(mean), "rstd": Result(rstd)}, separate)
    yield Case(f"LayerNorm<{t}, {t}, false, bare>(y, mean, var, x, x, x, {EPSILON}, {para}, plan.separate)", {"x": x},
               {"y": padded(n, pitch, dtype), "mean": Result(mean), "var": Result(variance)})
    yield Case(f"Normalize<{t}, {t}>(y, rstd, mean, var, x, gamma, beta, tmp, {EPSILON}, {para})",
               {**given, "mean": mean.astype("f4"), "var": variance.astype("f4")}, {"y": y, "rstd": Result(rstd)},
               f"GetNormalizeMaxMinTmpSize({flat}, {w}, {w}, false, true, false, most, least)")
    yield Case(f"RmsNorm<{t}>(y, x, gamma, tmp, {EPSILON}, plan.rms)", given,
               {"y": padded(a / np.sqrt((a * a).mean(1, keepdims=True) + EPSILON) * g, pitch, dtype)},
               f"GetRmsNormMaxMinTmpSize({dims}, {w}, most, least); "
               f"GetRmsNormTilingInfo({dims}, {original}, bytes(), {w}, plan.rms)")
    if pitch <= 2040:
        deep, deep_mean, deep_variance = standardised(1.5 * a + o, 1)
        yield Case(f"DeepNorm<{t}>(y, mean, var, x, gx, beta, gamma, tmp, 1.5, {EPSILON}, plan.layer)",
                   {**given, "gx": other},
                   {"y": padded(deep * g + b, pitch, dtype), "mean": Result(deep_mean, dtype),
                    "var": Result(deep_variance, dtype)},
                   f"GetDeepNormMaxMinTmpSize({dims}, {w}, false, false, most, least); "
                   f"GetDeepNormTilingInfo({dims}, {original}, bytes(), {w}, false, false, plan.layer)")
    dx = rstd * (o * g - (o * g).mean(1, keepdims=True) - n * (o * g * n).mean(1, keepdims=True))
    yield Case(f"LayerNormGrad<{t}>(dx, n, dy, x, var, mean, gamma, tmp, {EPSILON}, plan.grad)",
               {**given, "dy": other, "mean": mean.astype(dtype), "var": variance.astype(dtype)},
               {"dx": padded(dx, pitch, dtype), "n": padded(n, pitch, dtype)},
               f"GetLayerNormGradMaxMinTmpSize({both}, {w}, false, most, least); "
               f"GetLayerNormGradNDTilingInfo({both}, bytes(), {w}, false, plan.grad)")
    yield Case(f"LayerNormGradBeta<{t}>(dg, db, x, dy, tmp, plan.beta)", {"x": x, "dy": other},
               {"dg": padded((a * o).sum(0)[None], pitch, dtype), "db": padded(o.sum(0)[None], pitch, dtype)},
               f"GetLayerNormGradBetaMaxMinTmpSize({both}, {w}, false, most, least); "
               f"GetLayerNormGradBetaNDTilingInfo({both}, bytes(), {w}, false, plan.beta)")


def channel_norm_cases(dtype):
    w, t = size(dtype), "float" if dtype == "f4" else "half"
    x, gamma, beta = uniform((11, 80), dtype), uniform((11, 1), dtype), uniform((11, 1), dtype)
    n, mean, variance = standardised(wide(x), 0)
    dims = "S({11, 5, 16}), S({11, 5, 16})"
    yield Case(f"BatchNorm<{t}>(y, mean, var, x, gamma, beta, tmp, {EPSILON}, plan.batch)",
               {"x": x, "gamma": gamma, "beta": beta},
               {"y": Result(n * gamma + beta, dtype), "mean": Result(mean, dtype), "var": Result(variance, dtype)},
               f"GetBatchNormMaxMinTmpSize({dims}, {w}, false, most, least); "
               f"GetBatchNormNDTilingInfo({dims}, bytes(), {w}, false, plan.batch)")
    x, gamma, beta = uniform((2 * 21, 48), dtype), uniform((21, 1), dtype), uniform((21, 1), dtype)
    n, mean, variance = standardised(wide(x)[:, :45].reshape(2 * 7, -1), 1)
    y = n.reshape(2, 21, 45) * gamma + beta
    dims = "S({2, 21, 5, 9})"
    yield Case(f"GroupNorm<{t}>(y, mean, var, x, gamma, beta, tmp, {EPSILON}, plan.group)",
               {"x": x, "gamma": gamma, "beta": beta},
               {"y": padded(y.reshape(-1, 45), 48, dtype), "mean": Result(mean, dtype), "var": Result(variance, dtype)},
               f"GetGroupNormMaxMinTmpSize({dims}, {w}, false, 7, most, least); "
               f"GetGroupNormNDTilingInfo({dims}, bytes(), {w}, false, 7, plan.group)")
    x, mean, squares = uniform(208, dtype), uniform(208), uniform(208, "f4", 0, 9)
    new_mean, counted = mean + (wide(x) - mean) / 4, np.arange(208) < 197
    yield Case(f"WelfordUpdate<{t}, float, false, keeps_rest>(m, s, mean, squares, x, tmp, {{1, 208, 197, 0.25f}})",
               {"x": x, "mean": mean, "squares": squares},
               {"m": Result(np.where(counted, new_mean, mean)),
                "s": Result(squares + counted * (x - mean) * (x - new_mean))},
               f"GetWelfordUpdateMaxMinTmpSize(S({{1, 208}}), {w}, 4, false, true, most, least)")


def welford_finalize_cases():
    for head, with_counts in [(200, False), (77, False), (77, True)]:
        counts = np.where(np.arange(200) < head, 4, 3).astype("i4")
        lanes = [wide(uniform(count, "f4", 0, 5)) for count in counts]
        every = np.concatenate(lanes)
        given = {"means": np.float32([lane.mean() for lane in lanes]), "counts": counts,
                 "squares": np.float32([lane.var() * len(lane) for lane in lanes])}
        yield Case(f"WelfordFinalizePara para{{4, 200, 4, {head}, {3 * (head < 200)}, {200 - head}, 1.0f / 200, "
                   f"1.0f / {every.size}}}; "
                   f"WelfordFinalize(mean, var, means, squares, {'counts, ' * with_counts}tmp, para)", given,
                   {"mean": Result(every.mean(keepdims=True)), "var": Result(every.var(keepdims=True))},
                   "GetWelfordFinalizeMaxMinTmpSize(S({200}), 4, false, most, least)")


with np.errstate(divide="ignore"):
    CASES = [*softmax_cases("f4", "f4", 19, 104, 99), *softmax_cases("f4", "f4", 2, 2104, 2101),
             *softmax_cases("f2", "f2", 270, 16, 13), *softmax_cases("f2", "f4", 7, 208, 200), *other_softmax_cases(),
             *norm_cases("f4", 19, 104, 99), *norm_cases("f2", 21, 48, 35), *norm_cases("f4", 2, 2104, 2101),
             *channel_norm_cases("f4"), *channel_norm_cases("f2"), *welford_finalize_cases()]

memories, test_a_call_computes_what_numpy_does = fixture_and_test(CASES, DECLARATIONS)
