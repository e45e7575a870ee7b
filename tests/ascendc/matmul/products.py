"""Describes products for products.asc, and works out with NumPy what each must leave in C."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

WAYS = ("All AllLater Blocks BlocksLater Packed Twice Atomic PartialSums OwnSums Batch Rounds RoundsLater "
        "UbAll UbBlocks UbAhead UbBatch Hf32 Ones").split()
TILING = ("usedCoreNum M N Ka Kb singleCoreM singleCoreN singleCoreK baseM baseN baseK depthA1 depthB1 stepM stepN "
          "isBias transLength iterateOrder shareMode shareL1Size shareL0CSize shareUbSize batchM batchN singleBatchM "
          "singleBatchN stepKa stepKb depthAL1CacheUB depthBL1CacheUB dbL0A dbL0B dbL0C").split() + [
    f"{matrix}LayoutInfo{axis}" for matrix, axes in (("A", "BSNGD"), ("B", "BSNGD"), ("C", ("B", "S1", "N", "G", "S2")))
    for axis in axes] + ["BatchNum", "mxTypePara"]
BITS = {"half": 16, "bfloat16_t": 16, "float": 32, "int32_t": 32, "int8_t": 8, "int4b_t": 4,
        "fp8_e4m3fn_t": 8, "fp8_e5m2_t": 8, "hifloat8_t": 8, "fp4x2_e2m1_t": 4}
# The codes of 0, 1, 2 and 3. The top bit is the sign.
SMALL_CODES = {"fp8_e4m3fn_t": (0, 0x38, 0x40, 0x44), "fp8_e5m2_t": (0, 0x3C, 0x40, 0x42),
               "hifloat8_t": (0, 0x08, 0x10, 0x14), "fp4x2_e2m1_t": (0, 2, 4, 5)}
UNTOUCHED = 7  # what C holds at first


def padded(size, unit):
    return -(-size // unit) * unit


def encoded(values, name):
    values = np.ravel(values)
    if name in SMALL_CODES:
        codes = np.take(SMALL_CODES[name], np.abs(values).astype(int)) | (values < 0) << BITS[name] - 1
        return encoded(codes, "int8_t" if BITS[name] == 8 else "int4b_t")
    if name == "bfloat16_t":
        bits = values.astype(np.float32).view(np.uint32)
        return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16).tobytes()
    if name == "int4b_t":
        nibbles = values.astype(np.int8).view(np.uint8) & 15
        return (nibbles[0::2] | nibbles[1::2] << 4).tobytes()
    return values.astype({"half": np.float16, "float": np.float32}.get(name, name[:-2])).tobytes()


def as_nz(matrix, width, row_unit=16):
    rows, columns = matrix.shape
    whole = np.zeros((padded(rows, row_unit), padded(columns, width)))
    whole[:rows, :columns] = matrix
    return whole.reshape(len(whole), -1, width).transpose(1, 0, 2)


@dataclass(frozen=True)
class Matrix:
    type: str
    position: str = "GM"
    format: str = "ND"
    transposed: bool = False
    layout: str = "NONE"
    shared: bool = False
    source: str = "GM"
    sparse: bool = False
    scales: tuple = ()  # of an MX matrix: their position, their format, and whether they are transposed

    @property
    def c0(self):
        return 256 // BITS[self.type]

    def spelling(self):
        rest = f"CubeFormat::{self.format}, {self.type}, {int(self.transposed)}"
        if self.scales:
            position, layout, transposed = self.scales
            return (f"MatmulTypeWithScale<TPosition::{self.position}, TPosition::{position}, {rest}, TPosition::GM, "
                    f"CubeFormat::{layout}, {int(transposed)}>")
        if self.sparse:
            return f"SparseMatmulType<TPosition::GM, TPosition::GM, {rest}>"
        return (f"MatmulType<TPosition::{self.position}, {rest}, LayoutMode::{self.layout}, {int(self.shared)}, "
                f"TPosition::{self.source}>")

    def stored(self, matrix):
        matrix = matrix.T if self.transposed != (self.format == "COLUMN_MAJOR") else matrix
        return as_nz(matrix, self.c0) if self.format == "NZ" else matrix


@dataclass(frozen=True)
class Kernel:
    a: Matrix
    b: Matrix
    c: Matrix
    bias: Matrix
    mixed: bool = False
    template: str = "CFG_NORM"
    options: str = ""  # statements that change `config`
    policy: str = "MatmulPolicy"

    def code(self, number):
        types = ", ".join(matrix.spelling() for matrix in (self.a, self.b, self.c, self.bias))
        name, side = ("Matmul", "vectors") if self.mixed else ("MatmulImpl", "cube")
        return (f"constexpr auto config{number} = [] {{ auto config = {self.template}; {self.options}; "
                "return config; }();",
                f"case {number}: return launch_on_{side}<{name}<{types}, config{number}, MatmulCallBackFunc<>, "
                f"Impl::Detail::{self.policy}>>(job, all, workspace);")


@dataclass
class Job:
    kernel: Kernel
    way: str
    shape: tuple
    tiling: dict
    c_pitch: int = 0
    batches: tuple = (1, 1, 1)
    scale: int = 0
    # For each of the two cores, the bytes of A, B, the bias, the scales, the sizes of the blocks for UB, and C.
    arrays: list = field(default_factory=list, repr=False)
    expected: list = field(default_factory=list, repr=False)

    def add_core(self, a, b, bias, scales, sizes, c):
        """NaN in `c` stands for whatever padding holds."""
        kernel = self.kernel
        self.arrays.append([encoded(a, kernel.a.type), encoded(b, kernel.b.type), encoded(bias, kernel.bias.type),
                            scales,
                            encoded(sizes, "int32_t"), encoded(np.full(c.size, UNTOUCHED), kernel.c.type)])
        self.expected.append(np.ravel(c))

    def sizes(self):
        return [padded(len(array) + 1, 32) for array in self.arrays[0]]

    def to_bytes(self, number):
        head = [number, WAYS.index(self.way), self.kernel.a.transposed, self.kernel.b.transposed, *self.shape,
                self.c_pitch,
                *self.batches, self.scale, *self.sizes(), *(self.tiling.get(name, 0) for name in TILING)]
        return np.array(head, np.int32).tobytes() + b"".join(
            core[i].ljust(size, b"\0") for i, size in enumerate(self.sizes()) for core in self.arrays)

    def check(self, result):
        name = self.kernel.c.type
        for core, expected in enumerate(self.expected):
            want = np.frombuffer(encoded(np.nan_to_num(expected), name), f"u{BITS[name] // 8}")
            got = np.frombuffer(result, want.dtype, want.size, core * self.sizes()[-1])
            zero = (expected == 0) & (got << 1 == 0)  # of either sign
            wrong = np.flatnonzero((got != want) & ~np.isnan(expected) & ~zero)
            assert wrong.size == 0, f"core {core}: {wrong.size} of {want.size} wrong from {wrong[0]} in {self}"


def block_order(kernel, shape, tiling):
    """The rows and columns of C's base blocks, as the tiling's order and steps have them."""
    down, across = -(-shape[0] // tiling["baseM"]), -(-shape[1] // tiling["baseN"])
    blocks = [(row, column) for row in range(down) for column in range(across)
              if not ("Upper" in kernel.policy and row > column or "Lower" in kernel.policy and row < column)]
    if tiling["iterateOrder"] == 1:
        return sorted(blocks, key=lambda block: (block[0] // tiling["stepM"], block[1], block[0]))
    return sorted(blocks, key=lambda block: (block[1] // tiling["stepN"], block[0], block[1]))


def run(npusim, jobs, status=0, flags=(), config="ascend.yaml"):
    """Runs the jobs under the checker, compares every C, and returns the run's JSON."""
    kernels = list(dict.fromkeys(job.kernel for job in jobs))
    configs, cases = zip(*(kernel.code(number) for number, kernel in enumerate(kernels)))
    (npusim.folder / "kernels.inc").write_text("\n".join(
        [*configs, "void launch(Job& job, const Pointers& all, GM_ADDR workspace) { switch (job.kernel) {", *cases,
         "}}"]))
    (npusim.folder / "jobs.bin").write_bytes(b"".join(job.to_bytes(kernels.index(job.kernel)) for job in jobs))
    npusim("cc", Path(__file__).with_name("products.asc"), "-I", npusim.folder, "-o", "products", *flags)
    report = npusim.json("exec", "--config", config, "--check", "./products", status=status)
    if status == 0:
        with open(npusim.folder / "results.bin", "rb") as results:
            for job in jobs:
                job.check(results.read(2 * job.sizes()[-1]))
    return report
