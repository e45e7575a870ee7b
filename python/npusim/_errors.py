from typing import Any


class NpusimError(Exception):
    """The base of every error of this package."""


class InputError(NpusimError, ValueError):
    """Bad input, including a tiling that does not fit."""


class KernelError(NpusimError):
    """The kernel failed: an illegal instruction, a hazard, a deadlock or wrong data.

    `data` is the program's JSON, as far as the run got. `outputs` has the arrays if it ran to its end.
    """

    def __init__(self, message: str, data: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.data = data or {}
        self.outputs: dict[str, Any] = {}

    @property
    def diagnostics(self) -> list[dict[str, Any]]:
        """Each has `kind`, `message` and `locations`."""
        return list(self.data.get("diagnostics", []))


class ProgramError(NpusimError):
    """The program crashed, was killed, or ran out of time."""


class ProgramNotFoundError(ProgramError):
    """The program is not installed, or cannot be started."""
