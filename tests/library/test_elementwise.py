"""The library's maths and activations against NumPy, on a count that ends within a block, and on edge values."""

import math

import numpy as np
from rig import A2, A950, BF16, Case, Result, bf16, fixture_and_test, uniform, wide

N = 203
INF, NAN = np.inf, np.nan
SMALL = [0.0, -0.0, 1e-20, -1e-12, 1e-6, -3e-4, 0.01]
ENDS = [INF, -INF, NAN]
erf, erfc = np.vectorize(math.erf), np.vectorize(math.erfc)
lgamma = np.vectorize(lambda x: INF if x <= 0 and x == int(x) else math.lgamma(x))


def digamma(x, step=1e-6):
    return (lgamma(x * (1 + step)) - lgamma(x * (1 - step))) / (2 * step * x)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def gelu(x):
    return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x ** 3)))


def faster_gelu_v2(x):
    return x * (np.sign(x) * (0.5 - 0.1444 * (np.minimum(abs(0.7071 * x), 1.769) - 1.769) ** 2) + 0.5)


# call: reference, range of x, edge values, absolute tolerance in float (with 0, the signs of zeros count too)
FUNCTIONS = {
    "Acos": (np.arccos, -1, 1, [-1, 1, 0.99999, 0], 0),
    "Acosh": (np.arccosh, 1, 100, [1, 65504], 2e-7),
    "Asin": (np.arcsin, -1, 1, [-1, 1, *SMALL], 0),
    "Asinh": (np.arcsinh, -50, 50, [65504, -65504, *SMALL], 2e-7),
    "Atan": (np.arctan, -20, 20, SMALL + ENDS, 0),
    "Atanh": (np.arctanh, -0.99, 0.99, [0.001, 1, -1], 2e-7),
    "Ceil": (np.ceil, -50, 50, [2, -0.5, 1e9, *ENDS], 1e-37),
    "Cos": (np.cos, -100, 100, [65504, *SMALL], 2e-7),
    "Cosh": (np.cosh, -9, 9, [89, -89, 0, *ENDS], 0),
    "Digamma": (digamma, 0.01, 30, [-0.5, -2.25, -7.875, 1000], 2e-6),
    "Erf": (erf, -5, 5, SMALL + ENDS, 0),
    "Erfc": (erfc, -5, 9, SMALL + ENDS, 1e-37),
    "Exp<T, 12>": (np.exp, -10, 10, [88, -80, 0, *ENDS], 0),
    "Exp<T, 0>": (np.exp, -10, 10, ENDS, 0),
    "Floor": (np.floor, -50, 50, [2, -0.0, 1e9, *ENDS], 1e-37),
    "Frac": (lambda x: x - np.trunc(x), -300, 300, [5592.625, 3], 0),
    "Lgamma": (lgamma, -6, 30, [0, -1, -3, 1, 2, 1e-8, 1e10, INF], 5e-6),
    "Log2": (np.log2, 0.01, 100, [0, -1, 1, INF], 0),
    "Round": (np.rint, -50, 50, [0.5, 1.5, 2.5, -3.5, *ENDS], 1e-37),
    "Sigmoid": (sigmoid, -9, 9, [100, -100, *SMALL, *ENDS], 1e-37),
    "Sign": (np.sign, -3, 3, [0, 1e-44, -6e-8, *ENDS], 0),
    "Sin": (np.sin, -100, 100, [65504, -40000.5, *SMALL], 2e-7),
    "Sinh": (np.sinh, -9, 9, [89, -89, *SMALL, *ENDS], 2e-7),
    "Tan": (np.tan, -1.5, 1.5, [100, -1000, *SMALL[2:]], 0),
    "Tanh": (np.tanh, -5, 5, [100, *SMALL, *ENDS], 1.2e-7),
    "Tanh<T, false, compensated>": (np.tanh, -1, 1, [100, 0.25, *SMALL, *ENDS], 0),
    "Trunc": (np.trunc, -50, 50, [-0.5, 1e9, *ENDS], 1e-37),
    "Gelu<T, true>": (gelu, -6, 6, [60, INF, *SMALL], 1e-7),
    "Gelu<T, true, true>": (gelu, -6, 6, [60, *SMALL], 1e-7),
    "FasterGelu<T, true>": (lambda x: x * sigmoid(1.702 * x), -6, 6, [60, *SMALL], 1e-7),
    "FasterGeluV2<T, true>": (faster_gelu_v2, -6, 6, [60, *SMALL], 2e-7),
}
DECLARATIONS = "constexpr TanhConfig compensated{TanhAlgo::SUBSECTION_COMPENSATION};"


def sizes(name, width, count=N):
    return f"Get{name}MaxMinTmpSize(S({{{count}}}), {width}, false, most, least)"


def starting_with(edges, low, high, dtype):
    return np.concatenate([edges, uniform(N - len(edges), "f8", low, high)]).astype(dtype)


def power_cases(dtype, width):
    bases, exponents = [0.0, -0.0, 1, -1, 2, -2, 0.5, -0.5, *ENDS], [0.0, -0.0, 1, -1, 2, 3, -3, 0.5, -1.5, 4e4, *ENDS]
    x = starting_with(np.repeat(bases, len(exponents)), 0.1, 4, dtype)
    y = starting_with(np.tile(exponents, len(bases)), -3, 3, dtype)
    host = f"GetPowerMaxMinTmpSize(S({{{N}}}), S({{1}}), false, {width}, false, most, least)"
    yield Case("Power(z, x, y, tmp)", {"x": x, "y": y}, {"z": Result(wide(x) ** wide(y), dtype)}, host, atol=0)
    yield Case(f"Power(z, x, 3, tmp, {N})", {"x": x}, {"z": Result(wide(x) ** 3, dtype)}, host, atol=0)
    yield Case("Power(z, 2, y)", {"y": y}, {"z": Result(2 ** wide(y), dtype)}, atol=0)


def cases_of(dtype):
    width = np.dtype(dtype).itemsize
    floor = 1e-30 if width == 4 else 2e-7
    for call, (reference, low, high, edges, atol) in FUNCTIONS.items():
        x = starting_with(edges, low, high, dtype)
        name = call.split("<")[0]
        exact = reference(wide(x))
        # The instruction alone, which on Ascend 950 gives no subnormal numbers.
        flushed = exact * (exact >= np.finfo(dtype).tiny) if call == "Exp<T, 0>" else exact
        for chip, expected in [(A2, exact), (A950, flushed)]:
            yield Case(f"using T = decltype(x)::PrimType; {call}(z, x, tmp, {N})", {"x": x},
                       {"z": Result(expected, dtype)}, sizes(name, width), chips=(chip,),
                       atol=atol if width == 4 else max(atol, 2e-5 if name == "Sigmoid" else floor))
    x, y = uniform(N, dtype), uniform(N, dtype, 0.3, 4)
    a, b = wide(x), wide(y)
    for call, host, expected in [
            (f"Silu(z, x, {N})", "", a * sigmoid(a)),
            (f"Swish(z, x, {N}, 0.5)", "", a * sigmoid(a / 2)),
            ("Log(z, y)", "", np.log(b)),
            (f"Log10(z, y, {N})", "", np.log10(b)),
            (f"Gelu(z, x, {N})", "", gelu(a)),
            (f"FasterGelu(z, x, tmp, {N})", f"most = least = GetGeluMinTmpSize(S({{{N}}}), {width})",
             a * sigmoid(1.702 * a)),
            (f"FasterGeluV2(z, x, {N})", "", faster_gelu_v2(a)),
            (f"ClampMax(z, x, tmp, 1, {N})", sizes("Clamp", width), np.minimum(a, 1)),
            (f"ClampMin(z, x, -1, {N})", "", np.maximum(a, -1)),
            ("Fmod(z, x, y, tmp)", sizes("Fmod", width), np.fmod(a, b)),
            ("GeGLU(z, y, x, tmp)", sizes("GeGLU", width), b * gelu(a)),
            ("SwiGLU(z, y, x, 1.5f, tmp)", sizes("SwiGLU", width), b * a * sigmoid(1.5 * a)),
            (f"ReGlu(z, y, x, tmp, {N})", sizes("ReGlu", width), b * np.maximum(a, 0))]:
        yield Case(call, {"x": x, "y": y}, {"z": Result(expected, dtype)}, host)
    yield Case(f"Gelu(x, x, {N})", {"x": x}, {"x": Result(gelu(a), dtype)})
    yield Case(f"Axpy(y, x, 2.5, tmp, {N})", {"x": x, "y": y}, {"y": Result(b + 2.5 * a, dtype)}, sizes("Axpy", width))
    yield from power_cases(dtype, width)


def other_types():
    x, y = uniform(N, "f2"), uniform(N)
    yield Case(f"Axpy(y, x, 2.5, tmp, {N})", {"x": x, "y": y}, {"y": Result(y + 2.5 * wide(x))}, sizes("Axpy", 2))
    x, y = bf16(x), bf16(y)
    yield Case(f"ReGlu(z, x, y, {N})", {"x": x, "y": y}, {"z": Result(wide(x) * np.maximum(wide(y), 0), BF16)})
    x, y = uniform(N, "i2", -32768, 32767), uniform(N, "i2", -32768, 32767)
    yield Case("Xor(z, x, y, tmp)", {"x": x, "y": y}, {"z": Result(x ^ y, "i2")}, sizes("Xor", 2))
    x, y = starting_with([0, 1, -1, -1, 2, 0], -8, 8, "i4"), starting_with([0, -5, -3, -2, 30, 3], -2, 10, "i4")
    x[(x == 0) & (y < 0)] = 3
    yield Case("Power(z, x, y, tmp)", {"x": x, "y": y}, {"z": Result(np.trunc(wide(x) ** wide(y)), "i4")},
               f"GetPowerMaxMinTmpSize(S({{{N}}}), S({{{N}}}), true, 4, false, most, least)")
    yield Case("Power(z, x, 5)", {"x": x}, {"z": Result(x ** 5, "i4")})


with np.errstate(all="ignore"):
    CASES = [*cases_of("f4"), *cases_of("f2"), *other_types()]

memories, test_a_call_computes_what_numpy_does = fixture_and_test(CASES, DECLARATIONS)
