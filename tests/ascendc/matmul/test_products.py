"""The Matmul class on random shapes and tilings, under the checker, against NumPy. Small integers keep sums exact."""

import os
from dataclasses import replace

import numpy as np
import pytest
from products import UNTOUCHED, Job, Kernel, Matrix, as_nz, block_order, padded, run

SEED = int(os.environ.get("NPUSIM_TEST_SEED", 1))
INPUTS = ["half", "bfloat16_t", "float", "int8_t", "int4b_t"]


@pytest.fixture
def rng():
    return np.random.default_rng(SEED)


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def small(rng, *shape):
    return rng.integers(-3, 4, shape).astype(float)


def plain(name="half", **changes):
    sums = Matrix("int32_t" if "int" in name else "float")
    return replace(Kernel(Matrix(name), Matrix(name), sums, sums), **changes)


def random_kernel(rng, name, **changes):
    is_integer = "int" in name
    a = Matrix(name, format=pick(rng, "ND", "ND", "NZ"), transposed=name != "int4b_t" and pick(rng, False, True))
    b = Matrix(name, format=pick(rng, "ND", "ND", "NZ"), transposed=pick(rng, False, True))
    c = Matrix(pick(rng, *(("int32_t", "int32_t", "half", "int8_t")
                           if is_integer else ("float", "half", "bfloat16_t", "int8_t"))),
               format=pick(rng, "ND", "ND", "NZ", "ND_ALIGN"))
    bias = Matrix("int32_t" if is_integer else pick(rng, "float", "half"))
    options = [f"config.enUnitFlag = {pick(rng, 0, 1)}", f"config.doMTE2Preload = {pick(rng, 0, 1, 2)}",
               f"config.enableKdimReorderLoad = {pick(rng, 0, 1)}"]
    return replace(Kernel(a, b, c, bias, template=pick(rng, "CFG_NORM", "CFG_MDL"), options="; ".join(options)),
                   **changes)


def random_tiling(rng, kernel, shape, one_block=False):
    wide = max(16, kernel.a.c0)
    # Transposed squares and NZ strips cannot be cut.
    whole_squares = [matrix.format == "NZ" and matrix.transposed == is_a for matrix,
                     is_a in ((kernel.a, True), (kernel.b, False))]
    m_unit = wide if whole_squares[0] else 16
    n_unit = max(wide if whole_squares[1] else 16, kernel.c.c0 if kernel.c.format != "ND" else 16)
    tiling = {"baseM": m_unit * pick(rng, 1, 2, 3), "baseN": n_unit * pick(rng, 1, 2, 3),
              "baseK": wide * (2 if kernel.b.sparse else 1) * pick(rng, 1, 2, 3), "iterateOrder": pick(rng, 0, 1)}
    if one_block:
        tiling.update(baseM=padded(shape[0], m_unit), baseN=padded(shape[1], n_unit))
    for depth, step, step_k in (("depthA1", "stepM", "stepKa"), ("depthB1", "stepN", "stepKb")):
        tiling[step], tiling[step_k] = pick(rng, 1, 1, 2, 3), pick(rng, 1, 2, 3)
        tiling[depth] = tiling[step] * tiling[step_k] * pick(rng, 1, 2, 2)
    return tiling | {name: pick(rng, 1, 2, 2) for name in ("dbL0A", "dbL0B", "dbL0C")}


def random_shape(rng, kernel, largest=100):
    m, n, k = (int(pick(rng, rng.integers(1, largest), rng.integers(1, largest), 16 * rng.integers(1, 5)))
               for _ in range(3))
    k *= max(1, kernel.a.c0 // 16)
    if kernel.a.c0 == 64:
        n = padded(n, 2)
    return 1 if kernel.a.format == "VECTOR" else m, n, padded(k, 8) if kernel.b.sparse else k


def sparse_matrix(rng, n, k):
    """A whole B, its values that are kept, and their index in NZ."""
    first = rng.integers(0, 3, (n, k // 4))
    second = rng.integers(first, 3)
    kept, whole = small(rng, n, k // 4, 2), np.zeros((n, k // 4, 4))
    np.put_along_axis(whole, np.stack([first, second + 1], -1), kept, -1)
    nibbles = first | second << 2
    index = as_nz(nibbles[:, 0::2] | nibbles[:, 1::2] << 4, 8)
    return whole.reshape(n, k).T, kept.reshape(n, -1), index.astype(np.uint8).tobytes()


def column_unit(kernel):
    if kernel.c.format == "ND_ALIGN" or "ChannelSplit" in kernel.options:
        return kernel.c.c0
    return max(16, kernel.c.c0) if kernel.c.format == "NZ" else 1


def laid_out(kernel, values, rows, columns):
    """`values` in the corner of a C of this shape, which is otherwise untouched."""
    unit = column_unit(kernel)
    whole = np.full((rows, padded(columns, unit)), float(UNTOUCHED))
    whole[:len(values), :padded(values.shape[1], unit)] = np.nan
    whole[:len(values), :values.shape[1]] = values
    return np.ravel(as_nz(whole, unit, 1) if kernel.c.format == "NZ" else whole)


def product(rng, kernel, way, shape=None, tiling=None, by_host=False):
    one_block = way in ("PartialSums", "OwnSums")
    m, n, k = shape = shape or random_shape(rng, kernel, 60 if one_block else 100)
    # The core's share is a corner of larger matrices, unless they are local.
    spare = 0 if {kernel.a.position, kernel.b.position} != {"GM"} or kernel.b.sparse else pick(rng, 0, 6, 64)
    whole = {"M": m + (spare if m > 1 else 0), "N": n + spare, "Ka": k + spare, "Kb": k + 2 * spare}
    tiling = {"singleCoreM": whole["M"], "singleCoreN": whole["N"], "singleCoreK": k,
              "isBias": pick(rng, 0, 1)} | whole | (
        {} if by_host else tiling or random_tiling(rng, kernel, shape, one_block))
    is_scaled = kernel.c.type == "int8_t" or kernel.c.type == "half" and "int" in kernel.a.type
    scale = int(np.float32(0.25).view(np.int32)) if is_scaled and pick(rng, False, True) else 0
    c_pitch = n + 5 if way == "OwnSums" else 0 if way == "UbAll" or kernel.c.format == "NZ" else pick(rng, n + 5, 0)
    job = Job(kernel, way, shape, tiling, c_pitch, scale=scale)
    a = b = None
    for core in range(2):
        if core == 0 or not kernel.a.shared:
            a = np.ones((1, whole["Ka"])) if way == "Ones" else small(rng, whole["M"], whole["Ka"])
        if core == 0 or not kernel.b.shared:
            b = small(rng, whole["Kb"], whole["N"])
        stored_b, bias = kernel.b.stored(b), small(rng, n)
        scales = np.full(n, 0.25) if scale else 2.0 ** rng.integers(-3, 1, n)
        words = (scales.astype(np.float32).view(np.uint32).astype(np.uint64) | np.uint64(1 << 46)).tobytes()
        if kernel.b.sparse:
            b, stored_b, words = sparse_matrix(rng, n, k)
        # HF32 drops what is added here.
        stored_a = kernel.a.stored(a * (0 if way == "Ones" else 1 + 2.0 ** -16 if way == "Hf32" else 1))

        def finished(rows, columns, depths=slice(0, k)):
            sums = a[rows, depths] @ b[depths, columns] * (2 if way == "PartialSums" else 1)
            sums = sums + (bias[columns] if tiling["isBias"] and depths.start == 0 else 0)
            sums = sums * scales[columns] if is_scaled else sums
            sums = np.clip(np.rint(sums), -128, 127) if kernel.c.type == "int8_t" else sums
            return {"Twice": 2 * sums + UNTOUCHED, "Atomic": sums + UNTOUCHED}.get(way, sums)

        def window(row, column):
            return (slice(row * tiling["baseM"], min(m, (row + 1) * tiling["baseM"])),
                    slice(column * tiling["baseN"], min(n, (column + 1) * tiling["baseN"])))

        values, sizes = finished(slice(0, m), slice(0, n)), []
        if way in ("Packed", "UbBlocks", "UbAhead"):
            step = tiling["baseK"] if "PartialOutput" in kernel.options else k
            blocks = [finished(*window(*block), slice(depth, min(k, depth + step)))
                      for block in block_order(kernel, shape, tiling) for depth in range(0, k, step)]
            packed = [laid_out(kernel, block, *block.shape) for block in blocks]
            sizes = [block.size for block in packed]
            room = tiling["baseM"] * tiling["baseN"]
            c = np.concatenate([np.pad(block, (0, room - block.size), constant_values=UNTOUCHED) for block in packed])
        elif way == "UbAll":
            c = laid_out(kernel, values, m, n)
            sizes = [c.size]
        elif way == "OwnSums":
            c = np.pad(values, ((0, 0), (0, 5)), constant_values=UNTOUCHED)
        else:
            if "Trian" in kernel.policy:
                full, values = values, np.full((m, n), float(UNTOUCHED))
                for block in block_order(kernel, shape, tiling):
                    values[window(*block)] = full[window(*block)]
            c = laid_out(kernel, values, whole["M"], c_pitch or whole["N"])
        if core == 1 and kernel.a.shared and kernel.b.shared:
            c = np.full(c.size, float(UNTOUCHED))
        job.add_core(stored_a, stored_b, bias, words, sizes, c)
    return job


def batch(rng, kernel, way):
    m, n, k = shape = random_shape(rng, kernel, 40)
    layout, rounds = kernel.a.layout, 2 if "Rounds" in way else 1
    count_a, count_b = pick(rng, (3, 3), (4, 1), (1, 2)) if layout != "NORMAL" else pick(rng, (3, 3), (4, 2), (1, 3))
    count = max(count_a, count_b)
    reduces = layout != "NORMAL" and way == "Batch" and pick(rng, False, True)
    results = 1 if reduces else count
    tiling = random_tiling(rng, kernel, shape) | {"M": m, "N": n, "Ka": k, "Kb": k, "singleCoreM": m, "singleCoreN": n,
                                                  "singleCoreK": k, "isBias": pick(rng, 0, 1)}
    job = Job(kernel, way, shape, tiling, batches=(count_a, count_b, rounds))

    def arranged(name, matrix, stack):
        stack = np.swapaxes(stack, 2, 3) if matrix.transposed else stack
        axes = ("B", "G", "S1", "S2") if name == "C" else "BGSD"
        tiling.update({f"{name}LayoutInfo{axis}": size for axis, size in zip(axes, stack.shape)},
                      **{f"{name}LayoutInfoN": 1})
        return stack.transpose({"BSNGD": (0, 2, 1, 3), "SBNGD": (2, 0, 1, 3)}.get(matrix.layout, (0, 1, 2, 3)))

    for _ in range(2):
        a, b, bias = small(rng, rounds, count_a, m, k), small(rng, rounds, count_b, k, n), small(rng, rounds, results,
                                                                                                 1, n)
        c = np.repeat(a, count // count_a, 1) @ np.repeat(b, count // count_b, 1)
        c = c.sum(1, keepdims=True) if reduces else c
        c = c + tiling["isBias"] * (bias[0, 0] if "isBiasBatch" in kernel.options else bias)
        job.add_core(arranged("A", kernel.a, a), arranged("B", kernel.b, b), bias, b"", [c.size],
                     arranged("C", kernel.c, c))
    return job


def check(npusim, jobs):
    assert run(npusim, jobs)["diagnostics"] == []


def test_types_formats_and_tilings_on_a_cube_core(npusim, rng):
    kernels = [random_kernel(rng, name) for name in INPUTS for _ in range(5)]
    jobs = [product(rng, kernel, way) for kernel in kernels for way in ("All", "All", "Blocks", "Packed")]
    check(npusim,
          jobs + [product(rng, kernel, "All", random_shape(rng, kernel, 300), by_host=True) for kernel in kernels])


def test_templates_and_policies_on_a_cube_core(npusim, rng):
    half, sums = Matrix("half"), Matrix("float")
    in_l1 = Matrix("half", "TSCM", "NZ")
    sparse = Matrix("int8_t", transposed=True, sparse=True)
    cases = [(plain(), "Atomic"), (plain(), "Twice"), (plain("float"), "Hf32"),
             (plain(options="config.enUnitFlag = false"), "PartialSums"),
             (plain(c=Matrix("float", "CO1", "NZ")), "OwnSums"),
             (plain(a=replace(half, format="VECTOR")), "All"), (plain(a=replace(half, format="VECTOR")), "Ones"),
             (plain("int8_t", a=Matrix("int8_t", format="VECTOR"), template="CFG_MDL"), "All"),
             (plain(a=in_l1, b=replace(in_l1, transposed=True)), "All"),
             (plain(a=replace(in_l1, transposed=True), b=in_l1), "Blocks"),
             (plain(c=replace(sums, format="NZ"), options="config.isEnableChannelSplit = true"), "All"),
             (plain(template="CFG_MDL", options="config.isPartialOutput = true"), "Packed"),
             (plain(policy="TrianUpperMatmulPolicy"), "All"),
             (plain(template="CFG_MDL", policy="TrianLowerMatmulPolicy"), "Packed"),
             (plain("int8_t", b=sparse, template="CFG_MDL"), "All"),
             (plain(template="GetBasicConfig(16, 16, 16)"), "All"), (plain(template="GetSpecialMDLConfig()"), "All")]
    jobs = [product(rng, kernel, way) for kernel, way in cases for _ in range(4)]
    # Rows too far apart for one copy.
    far = dict(baseM=16, baseN=16, baseK=2048, depthA1=2, depthB1=2, stepM=1, stepN=1, iterateOrder=0)
    check(npusim, jobs + [product(rng, plain(), "All", (3, 2, 66000), far)])


def test_vector_cores_drive_the_cube_core(npusim, rng):
    kernels = [random_kernel(rng, name, mixed=True) for name in INPUTS]
    jobs = [product(rng, kernel, way) for kernel in kernels
            for way in ("All", "AllLater", "Blocks", "BlocksLater", "Packed")]
    for kernel in kernels:
        # The second half of a last 8-bit strip is never written.
        layout = "ND" if kernel.c.type == "int8_t" else pick(rng, "ND", "NZ")
        for_ub = replace(kernel, c=replace(kernel.c, position="VECIN", format=layout))
        jobs += [product(rng, for_ub, way) for way in ("UbAll", "UbBlocks", "UbAhead")]
    # More messages than their ring holds.
    tiny = dict(baseM=16, baseN=16, baseK=16, depthA1=2, depthB1=2, stepM=1, stepN=1, iterateOrder=0)
    check(npusim, jobs + [product(rng, plain(mixed=True), "BlocksLater", (190, 200, 9), tiny)])


def test_vector_cores_give_and_share_operands(npusim, rng):
    in_ub, in_l1, shared = Matrix("half", "VECOUT"), Matrix("half", "TSCM", "NZ"), Matrix("half", shared=True)
    from_ub = plain(mixed=True, a=in_ub, b=in_ub, bias=Matrix("float", "VECOUT"), options="config.enUnitFlag = false")
    cases = [(from_ub, "All"), (from_ub, "Twice"), (from_ub, "PartialSums"),
             (plain(mixed=True, a=in_l1, b=replace(in_l1, source="VECIN")), "Blocks"),
             (plain(mixed=True, b=shared, template="CFG_IBSHARE_NORM"), "All"),
             (plain(mixed=True, a=shared, b=shared), "Atomic")]
    check(npusim, [product(rng, kernel, way) for kernel, way in cases for _ in range(4)])


def test_batches(npusim, rng):
    jobs = []
    for layout in ("NORMAL", "BSNGD", "SBNGD", "BNGS1S2"):
        a, b = (Matrix("half", transposed=pick(rng, False, True), layout=layout) for _ in range(2))
        kernel = plain(a=a, b=b, c=Matrix("float", layout=layout), options=pick(rng, "", "config.isBiasBatch = false"))
        jobs += [batch(rng, kernel, "Batch") for _ in range(3)]
        jobs += [batch(rng, replace(kernel, mixed=True), way) for way in ("Batch", "Rounds", "RoundsLater")]
    jobs += [batch(rng, replace(kernel, mixed=True, c=Matrix("float", "VECIN", layout="BNGS1S2")), "UbBatch")
             for _ in range(2)]
    check(npusim, jobs)
