import json
import pathlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ._launch import Path
from ._tensors import Array

Row: TypeAlias = dict[str, Any]

# Too long or too deep for the columns of a table.
LEFT_OUT_OF_ROWS = {"schema", "buffers", "details", "bottleneck_text", "sources", "timeline"}


def leaves(data: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in data.items():
        if isinstance(value, Mapping):
            yield from leaves(value, f"{prefix}{key}.")
        elif not isinstance(value, list):
            yield f"{prefix}{key}", value


def row_of(data: Mapping[str, Any]) -> Row:
    return dict(leaves({key: value for key, value in data.items() if key not in LEFT_OUT_OF_ROWS}))


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """One run. `data` is the program's JSON, which indexing also reaches: `result["l2"]["hit_rate"]`."""

    data: dict[str, Any]
    outputs: dict[str, Array] = field(default_factory=dict)
    messages: str = ""  # warnings, and what the kernel printed

    def __getitem__(self, key: str) -> Any:
        return self.data[key]

    def __repr__(self) -> str:
        return f"<Result of {self['kernel']}: {self.cycles} cycles, {self.time_us:.2f} us, {self.bottleneck}>"

    @property
    def cycles(self) -> int:
        return int(self["cycles"])

    @property
    def time_us(self) -> float:
        return float(self["time_us"])

    @property
    def bottleneck(self) -> str:
        return str(self["bottleneck"])

    @property
    def params(self) -> dict[str, Any]:
        return dict(self["params"])

    @property
    def tiling(self) -> dict[str, Any]:
        """Every key, resolved; `tiling=` takes it."""
        return dict(self["tiling"])

    @property
    def diagnostics(self) -> list[dict[str, Any]]:
        """The findings that are warnings, as an error raises. Each has `kind`, `message` and `locations`."""
        return list(self["diagnostics"])

    @property
    def limits(self) -> list[dict[str, Any]]:
        """The limits of the model that the run met. Each has `message` and `locations`."""
        return list(self["limits"])

    def save(self, path: Path) -> None:
        """Writes the JSON, which `diff` takes later."""
        pathlib.Path(path).write_text(json.dumps(self.data), "utf-8")

    def row(self) -> Row:
        """The figures under dotted names, such as `pipes.aic_cube.busy_cycles`."""
        return row_of(self.data)


@dataclass(frozen=True, eq=False, repr=False)
class Tuning:
    """A search or a sweep of tilings. `data` is the program's JSON."""

    data: dict[str, Any]
    best: Result

    def __repr__(self) -> str:
        return f"<Tuning of {len(self.data['candidates'])} candidates; the best is {self.best!r}>"

    @property
    def default(self) -> Row:
        return row_of(self.data["default"])

    def rows(self) -> list[Row]:
        """The candidates in the order tried. `rejected` says why one cannot win, and is None for the rest."""
        return [{**row_of(candidate), "rejected": candidate.get("rejected")} for candidate in self.data["candidates"]]
