"""Calls an operator or a kernel on arrays, through a case file that is written for the occasion."""

import json
import math
import pathlib
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from ._commands import run
from ._errors import InputError, KernelError
from ._launch import Path, Settings, absolute, dtype_name
from ._results import Result
from ._tensors import encode

SHORT_NAMES = {"float16": "fp16", "float32": "fp32", "bfloat16": "bf16"}


@dataclass(frozen=True, eq=False)
class Input:
    """An array that needs more said of it: a type that NumPy lacks, or a format."""

    array: npt.ArrayLike
    dtype: npt.DTypeLike = None
    format: str | None = None
    origin_shape: Sequence[int] | None = None


@dataclass(frozen=True, eq=False)
class Output:
    """A tensor that the kernel writes. It starts undefined, as `initial`, or as the input that it `overwrites`."""

    shape: int | Sequence[int] | None = None
    dtype: npt.DTypeLike = None
    initial: npt.ArrayLike | None = None
    overwrites: str | None = None


@dataclass(frozen=True)
class Workspace:
    """The user's part of a workspace."""

    bytes: int = 0


@dataclass(frozen=True, eq=False)
class Struct:
    """A struct of the source, by its name. Fields may be numbers, lists and dicts."""

    name: str
    fields: Mapping[str, Any]


Tensor: TypeAlias = npt.NDArray[Any] | Input | Output
Argument: TypeAlias = Tensor | Sequence[Tensor] | Workspace | Struct | int | float | None


def plain(value: Any) -> Any:
    """As JSON, which is YAML too, can hold it."""
    if isinstance(value, (np.ndarray, np.generic)):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, range)):
        return [plain(item) for item in value]
    if isinstance(value, (str, int, float)):
        return str(value) if isinstance(value, float) and not math.isfinite(value) else value
    raise InputError(f"a case cannot hold a {type(value).__name__}; give numbers, texts, lists and dicts")


class Case:
    def __init__(self, folder: str) -> None:
        self._folder = pathlib.Path(folder)
        self._files = 0

    def argument(self, name: str, value: Argument) -> dict[str, Any]:
        if value is None:
            return {"name": name, "absent": True}
        if isinstance(value, Workspace):
            return {"name": name, "bytes": value.bytes}
        if isinstance(value, Struct):
            return {"name": name, "struct": value.name, "fields": value.fields}
        if isinstance(value, (list, tuple)):
            return {"name": name, "list": [self._tensor(name, member) for member in value]}
        if isinstance(value, (int, float, np.generic)):
            return {"name": name, "value": value}
        return {"name": name, **self._tensor(name, value)}

    def run(self, case: dict[str, Any], options: dict[str, Any]) -> Result:
        path = self._folder / "call.yaml"
        given = {key: value for key, value in case.items() if value is not None}
        path.write_text(json.dumps(plain(given), ensure_ascii=False), "utf-8")
        options.setdefault("check", True)
        try:
            return run(case=path, inputs={}, **options)
        except (InputError, KernelError) as error:
            # The caller has never seen this file.
            error.args = (str(error).replace(f"{path}:1: ", ""),)
            raise

    def _tensor(self, name: str, value: object) -> dict[str, Any]:
        entry: dict[str, Any]
        if isinstance(value, Output):
            entry = {"dtype": dtype_name(value.dtype), "shape": value.shape, "tensor": value.overwrites,
                     "output": True}
            if isinstance(value.initial, (int, float)):
                entry["fill"] = value.initial
            elif value.initial is not None:
                initial = np.asarray(value.initial)
                shape = initial.shape if value.shape is None else value.shape
                entry.update(self._contents(name, np.broadcast_to(initial, shape), value.dtype))
        elif isinstance(value, Input):
            entry = {**self._contents(name, np.asarray(value.array), value.dtype), "format": value.format,
                     "origin_shape": value.origin_shape}
        elif isinstance(value, np.ndarray):
            entry = self._contents(name, value, None)
        else:
            raise InputError(f"{name!r} is a {type(value).__name__}; give a NumPy array, which has a type")
        return {key: item for key, item in entry.items() if item is not None}

    def _contents(self, name: str, array: npt.NDArray[Any], dtype: npt.DTypeLike) -> dict[str, Any]:
        full_name = dtype_name(dtype) or array.dtype.name
        if full_name == "float64":
            raise InputError(f"{name!r} is float64, which the chip lacks; cast it")
        short_name = SHORT_NAMES.get(full_name, full_name)
        self._files += 1
        file = f"tensor{self._files}.bin"
        encode(name, array, short_name).tofile(self._folder / file)
        return {"dtype": short_name, "shape": array.shape, "file": file}


def run_operator(folder: Path, inputs: Mapping[str, Tensor | Sequence[Tensor] | None], *,
                 attrs: Mapping[str, Any] | None = None,
                 outputs: Mapping[str, Output | Sequence[Output] | None] | None = None, type: str | None = None,
                 include: Sequence[Path] = (), defines: Settings | None = None, deterministic: bool = False,
                 auto_sync: bool = True, **options: Any) -> Result:
    """Runs an operator folder on arrays. Its own host code infers the outputs and does the tiling.

    `options` are those of `run`, from `tiling` on; `check` is on by default. Raises InputError if the operator
    refuses the call, and KernelError on a finding that is an error.
    """
    with tempfile.TemporaryDirectory(prefix="npusim-") as scratch:
        case = Case(scratch)
        return case.run({
            "operator": absolute(folder), "type": type, "include": [absolute(path) for path in include],
            "defines": defines, "attrs": attrs, "deterministic": deterministic, "auto_sync": auto_sync,
            "inputs": [case.argument(name, np.asarray(value) if isinstance(value, np.generic) else value)
                       for name, value in inputs.items()],
            "outputs": [case.argument(name, value) for name, value in (outputs or {}).items()],
        }, options)


def run_source(source: Path, entry: str, args: Mapping[str, Argument], *, blocks: int, tiling_key: int | None = None,
               include: Sequence[Path] = (), defines: Settings | None = None, tiling_header: Path | None = None,
               core: str | None = None, auto_sync: bool = True, **options: Any) -> Result:
    """Launches one kernel of an Ascend C source. `args` are in the order of its parameters.

    `options` and errors are as for `run_operator`.
    """
    with tempfile.TemporaryDirectory(prefix="npusim-") as scratch:
        case = Case(scratch)
        return case.run({
            "source": absolute(source), "entry": entry, "blocks": blocks, "tiling_key": tiling_key, "core": core,
            "include": [absolute(path) for path in include], "defines": defines,
            "tiling_header": absolute(tiling_header), "auto_sync": auto_sync,
            "args": [case.argument(name, value) for name, value in args.items()],
        }, options)
