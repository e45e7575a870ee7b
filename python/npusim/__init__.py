"""Drives npusim, a cycle-approximate simulator of the Ascend AI Core.

The program is the one that $NPUSIM names, else `npusim` on the PATH.
"""

from ._commands import plan, run, tune
from ._errors import InputError, KernelError, NpusimError, ProgramError, ProgramNotFoundError
from ._results import Result, Row, Tuning
from ._sweep import grid, sweep

__version__ = "0.2.0"

__all__ = ["InputError", "KernelError", "NpusimError", "ProgramError", "ProgramNotFoundError", "Result", "Row",
           "Tuning", "grid", "plan", "run", "sweep", "tune"]
