import os
import pathlib
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy.typing as npt

from ._errors import KernelError
from ._launch import Launch, Path, Settings, Value, absolute, options, trailing, value_text
from ._program import call
from ._results import Result, Tuning
from ._tensors import TensorFiles


def plan(kernel: str | None = None, *, case: Path | None = None, params: Settings | None = None,
         dtype: npt.DTypeLike = None, tiling: Settings | None = None, config: Path | None = None,
         overrides: Settings | None = None, defines: Settings | None = None) -> dict[str, Any]:
    """The resolved `params` and `tiling`, the `tensors` and the `launches` of a run, without simulating it."""
    launch = Launch(kernel, case, params, dtype, tiling, config, overrides, defines=defines)
    return call("plan", launch.arguments()).data


def run(kernel: str | None = None, *, case: Path | None = None, params: Settings | None = None,
        dtype: npt.DTypeLike = None, tiling: Settings | None = None, config: Path | None = None,
        overrides: Settings | None = None, defines: Settings | None = None, l2: str = "cold", check: bool = False,
        inputs: Mapping[str, npt.ArrayLike] | None = None, outputs: Sequence[str] | None = None,
        explain: bool = False, trace: Path | None = None, report: Path | None = None, csv: Path | None = None,
        extra_args: Sequence[str] = (), timeout: float | None = None) -> Result:
    """Simulates one launch of a built-in kernel, or of a case file.

    The arguments are the options of `npusim run`; `overrides` is --set. With `inputs`, every result tensor comes
    back unless `outputs` names some. Raises InputError, KernelError or ProgramError.
    """
    launch = Launch(kernel, case, params, dtype, tiling, config, overrides, l2, defines)
    views = options(check=check, explain=explain, trace=absolute(trace), report=absolute(report), csv=absolute(csv))
    with tempfile.TemporaryDirectory(prefix="npusim-") as folder:
        tensors = TensorFiles(pathlib.Path(folder), launch, inputs, outputs, timeout)
        try:
            reply = call("run", [*launch.arguments(), *tensors.arguments, *views, *extra_args], timeout)
        except KernelError as error:
            error.outputs = tensors.read() if error.data.get("completed") else {}
            raise
        return Result(reply.data, tensors.read(), reply.messages)


def run_program(program: Path, args: Sequence[object] = (), *, defines: Settings | None = None,
                config: Path | None = None, overrides: Settings | None = None, l2: str = "warm", check: bool = False,
                explain: bool = False, trace: Path | None = None, report: Path | None = None, csv: Path | None = None,
                extra_args: Sequence[str] = (), timeout: float | None = None) -> Result:
    """Runs a whole program, a source or an executable, as `npusim exec` does. What it prints is in `messages`.

    Raises KernelError also if it exits with a status other than 0.
    """
    chip = Launch(config=config, overrides=overrides, l2=l2, defines=defines)
    views = options(check=check, explain=explain, trace=absolute(trace), report=absolute(report), csv=absolute(csv))
    reply = call("exec", [os.path.abspath(program), *chip.arguments(), *views, *extra_args, *trailing(args)], timeout)
    return Result(reply.data, messages=reply.messages)


def tune(kernel: str | None = None, *, case: Path | None = None, program: Path | None = None,
         args: Sequence[object] = (), params: Settings | None = None,
         dtype: npt.DTypeLike = None, tiling: Settings | None = None, config: Path | None = None,
         overrides: Settings | None = None, defines: Settings | None = None, l2: str | None = None, check: bool = False,
         inputs: Mapping[str, npt.ArrayLike] | None = None, sweep: Mapping[str, Iterable[Value]] | None = None,
         budget: int | None = None, jobs: int | None = None, state: Path | None = None, report: Path | None = None,
         timeout: float | None = None) -> Tuning:
    """Searches for a fast tiling, or tries every combination of the values in `sweep`.

    Keys in `tiling` stay fixed. A tiling that does not fit, or gives wrong data, is a row; it is an error only if
    all are such. `args` are a program's.
    """
    launch = Launch(kernel, case, params, dtype, tiling, config, overrides, l2, defines)
    words = options(program=absolute(program), check=check, budget=budget, jobs=jobs, state=absolute(state),
                    report=absolute(report))
    for key, values in (sweep or {}).items():
        listed = values if isinstance(values, str) else ",".join(value_text(key, value) for value in values)
        words += ["--sweep", f"{key}={listed}"]
    with tempfile.TemporaryDirectory(prefix="npusim-") as folder:
        tensors = TensorFiles(pathlib.Path(folder), launch, inputs, outputs=(), timeout=timeout)
        reply = call("tune", [*launch.arguments(), *tensors.arguments, *words, *trailing(args)], timeout)
    return Tuning(reply.data, Result(reply.data["best"], messages=reply.messages))
