"""Measures npusim's host time and memory beside a bare SystemC event and a plain Eigen product.

Run it after scripts/test.sh, on an idle machine: python3 bench/speed.py [BUILD_FOLDER]
"""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

REPEATS = 5


@dataclass(frozen=True)
class Measurement:
    seconds: float
    megabytes: float
    instructions: int


def measure_once(command: list[str], result: Path) -> Measurement:
    process = os.posix_spawn(command[0], [*command, "--json", str(result)], os.environ,
                             file_actions=[(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)])
    _, status, usage = os.wait4(process, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(command)}")
    return Measurement(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024,
                       json.loads(result.read_text())["instructions"])


def report(build: Path, scratch: Path) -> None:
    def measure(kernel: str, params: str, *options: str) -> Measurement:
        command = [str(build / "npusim"), "--kernel", kernel, "--params", params, *options]
        return min((measure_once(command, scratch / "result.json") for _ in range(REPEATS)), key=lambda m: m.seconds)

    def row(work: str, run: Measurement, figure: str, target: str) -> None:
        print(f"| {work} | {run.seconds:.3f} s | {run.megabytes:.0f} MB | {figure} | {target} |", flush=True)

    yardsticks = json.loads(subprocess.check_output([build / "bench" / "yardsticks"]))
    event, product = yardsticks["bare_event_s"], yardsticks["eigen_product_s"]
    print(f"A bare event takes {event * 1e9:.0f} ns, and Eigen's 1024-cubed fp32 product {product:.3f} s.\n")
    print("| Work | CPU time | Memory | Figure | Target |\n|---|---|---|---|---|")

    for work, run in (("8192-cubed matmul", measure("matmul", "m=8192,n=8192,k=8192")),
                      ("Causal attention, 16 heads of 8192", measure("fa", "heads=16,sq=8192,skv=8192,mask=causal"))):
        row(work, run, f"{run.seconds / run.instructions / event:.2f} bare events an instruction", "1.5")

    once = measure("matmul", "m=4096,n=4096,k=4096")
    row("4096-cubed matmul", once, f"{once.seconds / event / 1e6:.2f} million bare events", "0.9")
    tenfold = "batch=10,m=4096,n=4096,k=4096"
    run = measure("matmul", tenfold)
    row("Ten of them", run, f"{run.seconds / once.seconds:.1f} times one", "12, and 100 MB")
    trace = ("--trace", str(scratch / "trace.json"))
    traced_once, run = measure("matmul", "m=4096,n=4096,k=4096", *trace), measure("matmul", tenfold, *trace)
    row("Ten of them with `--trace`", run, f"{run.seconds / traced_once.seconds:.1f} times one", "12, and 100 MB")

    run = measure("elementwise", "shape=1024")
    row("A tiny launch", run, f"{run.seconds * 1e3:.0f} ms", "30")

    data = measure("matmul", "m=1024,n=1024,k=1024", "--output", f"c={scratch / 'c.bin'}")
    row("1024-cubed matmul with data", data, f"{data.seconds / product:.1f} times Eigen", "5")
    run = measure("matmul", "m=1024,n=1024,k=1024", "--check")
    row("The same with `--check`", run, f"{run.seconds / data.seconds:.1f} times data alone", "3")
    attention = "heads=4,sq=1024,skv=1024,mask=causal"
    data, run = measure("fa", attention, "--output", f"o={scratch / 'o.bin'}"), measure("fa", attention, "--check")
    row("Attention, 4 heads of 1024, with `--check`", run, f"{run.seconds / data.seconds:.1f} times data alone", "3")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        report(Path(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parent.parent / "build"), Path(folder))
