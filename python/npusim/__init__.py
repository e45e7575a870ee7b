"""Drives npusim, a cycle-approximate simulator of the Ascend AI Core.

The program is the one that $NPUSIM names, else `npusim` on the PATH.
"""

from ._calls import Input, Output, Struct, Workspace, run_operator, run_source
from ._commands import plan, run, run_program, tune
from ._compare import Difference, diff, regress
from ._errors import InputError, KernelError, NpusimError, ProgramError, ProgramNotFoundError
from ._results import Result, Row, Tuning
from ._sweep import grid, sweep

__version__ = "0.2.0"

__all__ = ["Difference", "Input", "InputError", "KernelError", "NpusimError", "Output", "ProgramError",
           "ProgramNotFoundError", "Result", "Row", "Struct", "Tuning", "Workspace", "diff", "grid", "plan", "regress",
           "run", "run_operator", "run_program", "run_source", "sweep", "tune"]
