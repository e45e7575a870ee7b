"""Compares two runs, or a baseline's cases with their recordings."""

import os
import pathlib
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ._errors import KernelError
from ._launch import Launch, Path, Settings, absolute, options
from ._program import call
from ._results import Result, Row, row_of


@dataclass(frozen=True, eq=False, repr=False)
class Difference:
    """What changed between two runs. `data` is the program's JSON, which indexing also reaches."""

    data: dict[str, Any]

    def __getitem__(self, key: str) -> Any:
        return self.data[key]

    def __repr__(self) -> str:
        return f"<Difference of {self.change:+.2%}: {self['before']['cycles']} -> {self['after']['cycles']} cycles>"

    @property
    def change(self) -> float:
        """Of the time, as a fraction; positive is slower."""
        return float(self["change"])

    def rows(self, by: Literal["lines", "waits", "pipes", "traffic", "losses", "launches"] = "lines") -> list[Row]:
        """Each has `before`, `after` and `change`. The largest change is first."""
        table = self[by]
        if isinstance(table, list):
            return [row_of({key: value for key, value in row.items() if value is not None}) for row in table]
        return [{"name": name, **figures} for name, figures in table.items()]


def diff(before: Result | Path, after: Result | Path, *, report: Path | None = None) -> Difference:
    """Explains the change of time between two results, or their saved JSON."""
    with tempfile.TemporaryDirectory(prefix="npusim-") as folder:
        paths = []
        for name, side in (("before.json", before), ("after.json", after)):
            paths.append(str(pathlib.Path(folder, name)) if isinstance(side, Result) else os.path.abspath(side))
            if isinstance(side, Result):
                side.save(paths[-1])
        return Difference(call("diff", [*paths, *options(report=absolute(report))]).data)


def regress(baseline: Path, *, only: Sequence[str] = (), tolerance: float | None = None, config: Path | None = None,
            overrides: Settings | None = None, check: bool = False, update: bool = False, jobs: int | None = None,
            timeout: float | None = None) -> list[dict[str, Any]]:
    """Runs a baseline's cases. Each comes back with its `name` and `status`, also one that has moved or failed."""
    names = [only] if isinstance(only, str) else only
    words = [os.path.abspath(baseline), *Launch(config=config, overrides=overrides, l2=None).arguments(),
             *options(only=",".join(names) or None, tolerance=tolerance, check=check, update=update, jobs=jobs)]
    try:
        return list(call("regress", words, timeout).data["cases"])
    except KernelError as error:
        return list(error.data["cases"])
