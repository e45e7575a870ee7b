"""The Matmul class on Ascend 950, on random shapes and tilings, under the checker, against NumPy."""

from dataclasses import replace

import numpy as np
import pytest
from products import UNTOUCHED, Job, Kernel, Matrix, as_nz, block_order, padded, run
from test_products import SEED, batch, pick, plain, product, random_kernel, random_tiling, small

SUMS = Matrix("float")


@pytest.fixture
def rng():
    return np.random.default_rng(SEED)


def check(npusim, jobs, *flags):
    report = run(npusim, jobs, flags=("--npu-arch=dav-3510", *flags), config="ascend950pr.yaml")
    assert report["diagnostics"] == []
    return " ".join(limit["message"] for limit in report["limits"])


def whole_tiling(rng, kernel, shape):
    m, n, k = shape
    return random_tiling(rng, kernel, shape) | {"M": m, "N": n, "Ka": k, "Kb": k, "singleCoreM": m, "singleCoreN": n,
                                                "singleCoreK": k}


def mx_product(rng, kernel):
    m, n, k = shape = tuple(int(2 * rng.integers(1, most)) for most in (50, 50, 600))
    tiling = whole_tiling(rng, kernel, shape) | {"baseK": 64 * pick(rng, 1, 2, 3)}
    tiling["mxTypePara"] = 0x01010000 + 256 * pick(rng, 1, 2, 3) + pick(rng, 1, 2, 3)
    pairs = padded(k, 64) // 64
    job = Job(kernel, "All", shape, tiling, scale=2 * pairs * padded(m, 16))

    def stored(matrix, exponents, runs_along_outer):
        """`exponents` has a row for each row of A or column of B."""
        words = np.ascontiguousarray(exponents + 127, np.uint8).view(np.uint16)
        layout = as_nz(words.T, 16, 1) if matrix.scales[1] == "NZ" else words.T if runs_along_outer else words
        return layout.astype(np.uint16).tobytes()

    for _ in range(2):
        a, b = small(rng, m, k), small(rng, k, n)
        of_a, of_b = rng.integers(-1, 2, (m, 2 * pairs)), rng.integers(-1, 2, (n, 2 * pairs))
        scales = (stored(kernel.a, of_a, kernel.a.scales[2]).ljust(job.scale, b"\0") +
                  stored(kernel.b, of_b, not kernel.b.scales[2]))
        c = (a * 2.0 ** np.repeat(of_a, 32, 1)[:, :k]) @ (b * 2.0 ** np.repeat(of_b, 32, 1)[:, :k].T)
        job.add_core(kernel.a.stored(a), kernel.b.stored(b), np.zeros(n), scales, [], c)
    return job


def rearranged(rng, kernel, way, arrange):
    """A product of matrices that both cores share. arrange(c, core, tiling) gives that core's sizes and C."""
    m, n, k = shape = 75, 96, 50
    tiling = whole_tiling(rng, kernel, shape) | {"baseM": 32, "baseN": 64}
    job = Job(kernel, way, shape, tiling)
    a, b = small(rng, m, k), small(rng, k, n)
    for core in range(2):
        job.add_core(kernel.a.stored(a), kernel.b.stored(b), np.zeros(n), b"", *arrange(a @ b, core, tiling))
    return job


def test_types_formats_and_scales_on_a_cube_core(npusim, rng):
    kernels = [random_kernel(rng, name) for name in ("half", "bfloat16_t", "float", "int8_t", "int8_t", "hifloat8_t")]
    kernels += [plain("float", a=Matrix("float", transposed=True)),
                plain("fp8_e4m3fn_t", a=Matrix("fp8_e5m2_t", transposed=True), bias=Matrix("bfloat16_t")),
                plain(a=Matrix("half", format="VECTOR")),
                plain(a=Matrix("half", format="COLUMN_MAJOR"), b=Matrix("half", format="COLUMN_MAJOR"))]
    jobs = [product(rng, kernel, way) for kernel in kernels for way in ("All", "All", "Blocks", "Packed")]
    for name, turned, scales_of_a, scales_of_b, template in (
            ("fp8_e4m3fn_t", False, ("GM", "ND", False), ("GM", "ND", False), "CFG_MDL"),
            ("fp8_e5m2_t", True, ("GM", "ND", True), ("GM", "ND", True), "CFG_NORM"),
            ("fp4x2_e2m1_t", False, ("GM", "NZ", False), ("TSCM", "NZ", True), "CFG_MDL")):
        kernel = Kernel(Matrix(name, transposed=turned, scales=scales_of_a),
                        Matrix(name, transposed=turned, scales=scales_of_b), SUMS, SUMS, template=template,
                        policy="MatmulWithScalePolicy")
        jobs += [mx_product(rng, kernel) for _ in range(4)]
    column_major = plain(c=replace(SUMS, format="COLUMN_MAJOR"), options="config.enableRelu = true")
    jobs.append(rearranged(rng, column_major, "All", lambda c, core, tiling: ([], np.maximum(c, 0).T)))
    fills_l1 = {"baseM": 128, "baseN": 128, "baseK": 128, "depthA1": 16, "depthB1": 16, "stepM": 1, "stepN": 1,
                "stepKa": 8, "stepKb": 8, "iterateOrder": 0, "isBias": 0}
    jobs.append(product(rng, kernels[7], "All", tiling=fills_l1))
    assert "mxTypePara" not in check(npusim, jobs)


def test_vector_cores_use_the_direct_paths(npusim, rng):
    in_ub = plain(c=Matrix("float", "VECIN", "ND_ALIGN"), mixed=True)
    from_ub = plain(a=Matrix("half", "TSCM", "NZ", source="VECIN"), mixed=True)
    stacked = Matrix("half", layout="NORMAL")
    jobs = [product(rng, in_ub, way) for way in ("UbAll", "UbBlocks", "UbBlocks", "UbAhead")]
    jobs += [product(rng, from_ub, way) for way in ("All", "Blocks")]
    jobs.append(batch(rng, Kernel(stacked, stacked, replace(SUMS, layout="NORMAL"), SUMS, mixed=True), "Batch"))
    scaled = Matrix("fp8_e4m3fn_t", scales=("GM", "ND", False))
    jobs.append(mx_product(rng, Kernel(scaled, scaled, SUMS, SUMS, mixed=True)))

    m, n, k = 19, 40, 21
    ragged = plain(a=Matrix("half", "VECOUT"), mixed=True)
    jobs.append(Job(ragged, "All", (m, n, k), whole_tiling(rng, ragged, (m, n, k))))
    for _ in range(2):
        a, b = small(rng, m, 32), small(rng, k, n)
        jobs[-1].add_core(a, b, np.zeros(n), b"", [], a[:, :k] @ b)

    shared = Matrix("half", shared=True)
    for axis, policy in enumerate(("SplitMMatmulPolicy", "SplitNMatmulPolicy")):
        kernel = replace(in_ub, a=shared, b=shared, policy=policy)

        def halves(c, core, tiling):
            parts = [np.array_split(c[32 * row:32 * row + 32, 64 * column:64 * column + 64], 2, axis)[core].ravel()
                     for row, column in block_order(kernel, c.shape, tiling)]
            return ([part.size for part in parts],
                    np.concatenate([np.pad(part, (0, 2048 - part.size), constant_values=UNTOUCHED) for part in parts]))
        jobs.append(rearranged(rng, kernel, "UbBlocks", halves))
    assert "one at a time" in check(npusim, jobs, "-DENABLE_CV_COMM_VIA_SSBUF=true")
