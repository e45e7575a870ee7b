"""Starts the program, and turns its exit status into a result or an exception."""

import contextlib
import json
import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ._errors import InputError, KernelError, ProgramError, ProgramNotFoundError

NEWEST_SCHEMA = 1
KERNEL_FAILED = 1
BAD_INPUT = 2
SECONDS_TO_STOP = 2


@dataclass(frozen=True)
class Reply:
    data: dict[str, Any]
    messages: str


def finish(command: Sequence[str], timeout: float | None) -> subprocess.CompletedProcess[str]:
    """Like subprocess.run, whose SIGKILL would leave the program's unfinished files behind."""
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          encoding="utf-8", errors="replace") as process:
        try:
            output, messages = process.communicate(timeout=timeout)
        finally:
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(SECONDS_TO_STOP)
            process.kill()
    return subprocess.CompletedProcess(command, process.returncode, output, messages)


def call(command: str, arguments: Sequence[str], timeout: float | None = None) -> Reply:
    """Words after a "--" in `arguments` stay last."""
    program = os.environ.get("NPUSIM") or "npusim"
    try:
        done = finish([program, command, "--json", "-", *arguments], timeout)
    except (FileNotFoundError, PermissionError) as error:
        raise ProgramNotFoundError(f"cannot start {program!r}: {error.strerror}; "
                                   "put npusim on the PATH, or its path in $NPUSIM") from None
    except subprocess.TimeoutExpired:
        raise ProgramError(f"npusim {command} did not end within the timeout of {timeout} s") from None

    message = done.stderr.strip().removeprefix("error: ")
    if done.returncode == BAD_INPUT:
        raise InputError(message)
    if done.returncode == KERNEL_FAILED:
        raise KernelError(message, json.loads(done.stdout or "{}"))
    if done.returncode != 0:
        ending = f"signal {-done.returncode}" if done.returncode < 0 else f"status {done.returncode}"
        raise ProgramError(f"npusim {command} ended with {ending}" + (f": {message}" if message else ""))
    data = json.loads(done.stdout)
    if data["schema"] > NEWEST_SCHEMA:
        raise ProgramError(f"{program} writes schema {data['schema']}, and this package reads up to {NEWEST_SCHEMA}; "
                           "install the package of the same release")
    return Reply(data, done.stderr)
