"""Python values as the program's options spell them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import numpy.typing as npt

from ._errors import InputError

Path: TypeAlias = str | os.PathLike[str]
Value: TypeAlias = int | float | str | Sequence[int]
Settings: TypeAlias = Mapping[str, Value]


def value_text(key: str, value: Value) -> str:
    if isinstance(value, (bool, np.bool_)):
        return str(int(value))
    if isinstance(value, (tuple, list, range, np.ndarray)):
        return ("x" if "shape" in key else "+").join(map(str, value))
    text = str(value)
    if "," in text:
        raise InputError(f"{key!r} is {text!r}; expected one value, without commas")
    return text


def assignments(option: str, settings: Settings | None) -> list[str]:
    return [word for key, value in (settings or {}).items() for word in (option, f"{key}={value_text(key, value)}")]


def macros(defines: Settings | None) -> list[str]:
    """Unlike other values, a macro's may have commas."""
    return [word for name, value in (defines or {}).items()
            for word in ("--define", f"{name}={value if isinstance(value, str) else value_text(name, value)}")]


def trailing(arguments: Sequence[object]) -> list[str]:
    """A program's own arguments."""
    if isinstance(arguments, str):
        raise InputError(f"args is the one text {arguments!r}; give a list of words")
    return ["--", *map(str, arguments)] if arguments else []


def options(**values: object) -> list[str]:
    """True gives a bare flag; None and False give nothing."""
    words = []
    for name, value in values.items():
        if value is not None and value is not False:
            words += [f"--{name}"] if value is True else [f"--{name}", str(value)]
    return words


def absolute(path: Path | None) -> str | None:
    return None if path is None else os.path.abspath(path)


def dtype_name(dtype: npt.DTypeLike) -> str | None:
    return dtype if dtype is None or isinstance(dtype, str) else np.dtype(dtype).name


@dataclass(frozen=True)
class Launch:
    """What to simulate, and on which chip."""

    kernel: str | None = None
    case: Path | None = None
    params: Settings | None = None
    dtype: npt.DTypeLike = None
    tiling: Settings | None = None
    config: Path | None = None
    overrides: Settings | None = None
    l2: str | None = "cold"
    defines: Settings | None = None

    def anchored(self) -> "Launch":
        """The same launch for a process with another working directory."""
        is_file = self.config is not None and os.path.isfile(self.config)
        return replace(self, case=absolute(self.case), config=absolute(self.config) if is_file else self.config)

    def arguments(self) -> list[str]:
        return [*options(kernel=self.kernel, case=self.case, dtype=dtype_name(self.dtype)),
                *options(config=self.config, l2=self.l2),
                *assignments("--params", self.params), *assignments("--tiling", self.tiling),
                *assignments("--set", self.overrides), *macros(self.defines)]
