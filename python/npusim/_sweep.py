"""Many independent runs, on any executor."""

import itertools
import math
import os
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import fields
from typing import Any

import numpy as np

from ._errors import InputError, NpusimError, ProgramNotFoundError
from ._launch import Launch, options, value_text, dtype_name
from ._program import call
from ._results import Row, row_of

MAX_POINTS = 1_000_000


def check_size(points: int) -> None:
    if points > MAX_POINTS:
        raise InputError(f"the grid has {points} points, more than the limit of {MAX_POINTS}")


def choices(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return product(value)
    if isinstance(value, (list, range, np.ndarray)):
        check_size(len(value))
        values: list[Any] = []
        for item in value:
            if isinstance(item, Mapping):
                values += product(item)
            else:
                values.append(item)
        return values
    return [value]


def product(axes: Mapping[str, Any]) -> list[dict[str, Any]]:
    values = [choices(value) for value in axes.values()]
    check_size(math.prod(map(len, values)))
    return [dict(zip(axes, point)) for point in itertools.product(*values)]


def grid(**axes: Any) -> list[dict[str, Any]]:
    """Every combination, as points for `sweep`; the last axis changes fastest.

    A list, range or array is an axis, at any depth of dicts. Anything else, a tuple too, is one value.
    """
    return product(axes)


def launch_of(point: Mapping[str, Any]) -> Launch:
    known = [field.name for field in fields(Launch)]
    for key in point:
        if key not in known:
            raise InputError(f"a point has the unknown key {key!r}; expected one of {', '.join(known)}")
    return Launch(**point)


def given_columns(launch: Launch) -> Row:
    """So that a row which failed still says what it was."""
    row: Row = {"kernel": launch.kernel, "case": launch.case and os.fspath(launch.case),
                "config": launch.config and os.fspath(launch.config), "dtype": dtype_name(launch.dtype),
                "l2.state": launch.l2}
    for group, settings in (("params", launch.params), ("tiling", launch.tiling), ("overrides", launch.overrides),
                            ("defines", launch.defines)):
        for key, value in (settings or {}).items():
            row[f"{group}.{key}"] = value if np.isscalar(value) else value_text(key, value)
    return row


def simulate(arguments: list[str], timeout: float | None, keep_going: bool) -> Row:
    try:
        return {**row_of(call("run", arguments, timeout).data), "error": None}
    except NpusimError as error:
        if not keep_going or isinstance(error, ProgramNotFoundError):
            raise
        return {"error": str(error)}


def sweep(points: Iterable[Mapping[str, Any]], *, executor: Executor | None = None, check: bool = False,
          keep_going: bool = True, timeout: float | None = None) -> list[Row]:
    """Runs each point, and returns their rows in the same order.

    A point holds arguments of `run`: kernel, case, params, dtype, tiling, config, overrides, l2 and defines. One that
    fails has the reason under `error`, or raises it if `keep_going` is off. `timeout` is for each point, in seconds.
    Without an executor, this machine runs one point for each processor at a time.
    """
    if executor is None:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
            return sweep(points, executor=threads, check=check, keep_going=keep_going, timeout=timeout)
    launches = [launch_of(point) for point in points]
    commands = [[*launch.anchored().arguments(), *options(check=check)] for launch in launches]
    futures = []
    try:
        for command in commands:
            futures.append(executor.submit(simulate, command, timeout, keep_going))
        return [{**given_columns(launch), **future.result()} for launch, future in zip(launches, futures)]
    except BaseException:
        for future in futures:
            future.cancel()
        raise
