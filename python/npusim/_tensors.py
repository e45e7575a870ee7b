"""NumPy arrays to the program's raw tensor files, and back."""

import functools
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from ._errors import InputError
from ._launch import Launch
from ._program import call

Array: TypeAlias = npt.NDArray[Any]

# The types that NumPy spells another way, or lacks: bf16 is widened, and narrower floats are their bits.
ARRAY_TYPES = {"fp16": "float16", "fp32": "float32", "bf16": "float32", "int4": "int8",
               **dict.fromkeys(["fp8_e4m3", "fp8_e5m2", "fp8_e8m0", "hifloat8", "fp4_e2m1", "fp4_e1m2"], "uint8")}
# These are packed two to a byte in a file, and one to an element in an array.
NIBBLE_RANGES = {"int4": (-8, 7), "fp4_e2m1": (0, 15), "fp4_e1m2": (0, 15)}


def array_type(dtype: str) -> np.dtype[Any]:
    try:
        return np.dtype(ARRAY_TYPES.get(dtype, dtype)).newbyteorder("<")
    except TypeError:
        raise InputError(f"unknown dtype {dtype!r}; expected NumPy's, or one of {', '.join(ARRAY_TYPES)}") from None


def bf16_bits(array: Array) -> Array:
    """Rounds to nearest, ties to even."""
    bits = array.astype(np.float32).view(np.uint32)
    rounded = (bits + np.uint32(0x7FFF) + ((bits >> 16) & 1)) >> 16
    return np.where(np.isnan(array), 0x7FC0, rounded).astype("<u2")


def encode(name: str, array: Array, dtype: str) -> Array:
    wanted = array_type(dtype)
    flat = array.reshape(-1)
    if dtype == "bf16" and np.can_cast(flat.dtype, np.float64) and flat.dtype.kind not in "iub":
        return bf16_bits(flat)
    if wanted.kind in "iu" and flat.dtype.kind in "iu":
        low, high = NIBBLE_RANGES.get(dtype, (np.iinfo(wanted).min, np.iinfo(wanted).max))
        if flat.size and not low <= int(flat.min()) <= int(flat.max()) <= high:
            raise InputError(f"input {name!r} has values from {flat.min()} to {flat.max()}; "
                             f"{dtype} holds {low} to {high}")
    elif flat.dtype.name != wanted.name:
        # Casting would quietly time another type than the caller's.
        raise InputError(f"input {name!r} is {flat.dtype.name}, but the tensor is {dtype}; cast it, or give dtype=")
    if dtype not in NIBBLE_RANGES:
        return flat.astype(wanted, copy=False)
    nibbles = np.pad(flat.astype(np.uint8) & 15, (0, flat.size % 2))
    return np.asarray(nibbles[0::2] | (nibbles[1::2] << 4))


def decode(path: Path, dtype: str, shape: Sequence[int]) -> Array:
    flat: Array
    if dtype == "bf16":
        flat = (np.fromfile(path, "<u2").astype(np.uint32) << 16).view(np.float32)
    elif dtype in NIBBLE_RANGES:
        packed = np.fromfile(path, array_type(dtype))
        flat = np.stack([packed << 4, packed], axis=-1).reshape(-1)[:math.prod(shape)] >> 4
    else:
        flat = np.fromfile(path, array_type(dtype))
    return flat.reshape(shape)


class TensorFiles:
    """The files of one call, in `folder`. With inputs and no list of outputs, every result is wanted."""

    def __init__(self, folder: Path, launch: Launch, inputs: Mapping[str, npt.ArrayLike] | None,
                 outputs: Sequence[str] | None, timeout: float | None) -> None:
        self._timeout = timeout
        self._launch = launch
        self._inputs: list[str] = []
        if inputs:
            plan = self._plan()
            for index, (name, value) in enumerate(inputs.items()):
                self._write(folder / f"input{index}.bin", name, np.asarray(value), plan)
        if inputs is not None and outputs is None:
            outputs = [name for name, spec in self._specs.items() if spec["role"] in ("output", "inout")]
        names = [outputs] if isinstance(outputs, str) else outputs or []
        self._outputs = {name: folder / f"output{index}.bin" for index, name in enumerate(names)}
        self.arguments = list(self._inputs)
        for name, path in self._outputs.items():
            self.arguments += ["--output", f"{name}={path}"]

    def read(self) -> dict[str, Array]:
        return {name: decode(path, self._specs[name]["dtype"], self._specs[name]["shape"])
                for name, path in self._outputs.items()}

    def _plan(self) -> dict[str, Any]:
        return call("plan", [*self._launch.arguments(), *self._inputs], self._timeout).data

    @functools.cached_property
    def _specs(self) -> dict[str, Any]:
        """Of the tensors, once the inputs are written."""
        return dict(self._plan()["tensors"])

    def _write(self, path: Path, name: str, array: Array, plan: dict[str, Any]) -> None:
        # An optional input joins the plan only once it is given, and has the launch's type.
        spec = plan["tensors"].get(name, {"dtype": plan["dtype"], "shape": array.shape})
        shape = tuple(spec["shape"])
        if [n for n in array.shape if n != 1] != [n for n in shape if n != 1] and array.shape != (math.prod(shape),):
            raise InputError(f"input {name!r} has shape {array.shape}, but the tensor has {shape}; "
                             "give params= that match it")
        encode(name, array, spec["dtype"]).tofile(path)
        self._inputs += ["--input", f"{name}={path}"]
