"""Measures npusim's host time and memory beside a bare SystemC event and a one-thread OpenBLAS product.

Run it after scripts/test.sh, on an idle machine: python3 bench/speed.py [BUILD_FOLDER] [--repeats N] [--only GROUP...]
It prints the table of docs/performance.md.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Callable

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
MATMUL = ["--kernel", "matmul", "--params", "m=4096,n=4096,k=4096"]


@dataclass(frozen=True)
class Measurement:
    seconds: float
    megabytes: float


def measure_once(command: list[str]) -> Measurement:
    process = os.posix_spawn(command[0], command, os.environ,
                             file_actions=[(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)])
    _, status, usage = os.wait4(process, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(command)}")
    return Measurement(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def row(work: str, run: Measurement, figure: str, target: str) -> None:
    print(f"| {work} | {run.seconds:.3f} s | {run.megabytes:.0f} MB | {figure} | {target} |", flush=True)


def ratio_row(work: str, run: Measurement, base: Measurement, of_what: str, target: str) -> None:
    row(work, run, f"{run.seconds / base.seconds:.1f} times {of_what}", target)


class Bench:
    def __init__(self, build: Path, scratch: Path, repeats: int) -> None:
        self.build, self.scratch, self.repeats = build, scratch, repeats
        self.program = str(build / "npusim")

    @cached_property
    def yardsticks(self) -> Any:
        return json.loads(subprocess.check_output([self.build / "bench" / "yardsticks"]))

    def measure(self, *options: str) -> Measurement:
        """The best of the repeats, after a run that compiles a case's source."""
        command = [self.program, *options]
        if "--case" in options:
            measure_once([self.program, "plan", *options[:4 if "--config" in options else 2]])
        return min((measure_once(command) for _ in range(self.repeats)), key=lambda run: run.seconds)

    def case(self, name: str, with_data: bool, arguments: list[dict[str, Any]], **keys: Any) -> list[str]:
        """An example's source on a larger problem. The last argument with a struct is its tiling."""
        for argument in arguments:
            if "struct" in argument and not with_data:
                argument["control"] = True
        path = self.scratch / f"{name}_{'data' if with_data else 'timing'}.yaml"
        path.write_text(json.dumps({"version": 1, "source": str(EXAMPLES / f"{name}.asc"), "args": arguments, **keys}))
        return ["--case", str(path)]

    def example_add(self, with_data: bool) -> list[str]:
        size = 8192
        tensor = {"dtype": "fp16", "shape": [size, size]}
        return self.case("add", with_data, [
            {"name": "x", **tensor}, {"name": "y", **tensor}, {"name": "z", **tensor, "output": True},
            {"name": "workspace", "bytes": 0},
            {"name": "tiling", "struct": "AddTiling", "fields": {"total": size * size, "tile": 8192, "buffers": 2}},
            {"name": "alpha", "dtype": "fp32", "value": 0.5},
        ], entry="add_custom", blocks=48, tiling_header=str(EXAMPLES / "add_tiling.h"))

    def example_matmul(self, with_data: bool, size: int = 4096) -> list[str]:
        tiling = {"m": size, "n": size, "k": size, "tileM": 128, "tileN": 256, "tileK": 64}
        return self.case("matmul", with_data, [
            {"name": "a", "dtype": "fp16", "shape": [size, size]},
            {"name": "b", "dtype": "fp16", "shape": [size, size]},
            {"name": "c", "dtype": "fp32", "shape": [size, size], "output": True},
            {"name": "tiling", "struct": "MatmulTiling", "fields": tiling},
        ], entry="matmul_custom", blocks=24)

    def timing(self) -> None:
        event = self.yardsticks["bare_event_s"]
        for work, kernel, params, target in (
                ("8192-cubed matmul", "matmul", "m=8192,n=8192,k=8192", "1.2"),
                ("Causal attention, 16 heads of 8192", "fa", "heads=16,sq=8192,skv=8192,mask=causal", "1.2")):
            result = self.scratch / "result.json"
            run = self.measure("--kernel", kernel, "--params", params, "--json", str(result))
            instructions = json.loads(result.read_text())["instructions"]
            row(work, run, f"{run.seconds / instructions / event:.2f} bare events an instruction", target)
        once = self.measure(*MATMUL)
        row("4096-cubed matmul", once, f"{once.seconds / event / 1e6:.2f} million bare events", "0.9")
        ratio_row("Ten of them", self.measure(*MATMUL, "--params", "batch=10"), once, "one", "12, and 100 MB")
        run = self.measure("--kernel", "elementwise", "--params", "shape=1024")
        row("A tiny launch", run, f"{run.seconds * 1e3:.0f} ms", "30")

    def trace(self) -> None:
        trace = ["--trace", str(self.scratch / "trace.json")]
        once = self.measure(*MATMUL, *trace)
        ratio_row("4096-cubed matmul with `--trace`", once, self.measure(*MATMUL), "without", "5")
        run = self.measure(*MATMUL, "--params", "batch=10", *trace)
        ratio_row("Ten of them, narrowed to the cores that fit", run, once, "one", "12, and 100 MB")
        example = self.example_matmul(with_data=False)
        ratio_row("The example matmul at 4096 cubed with `--trace`", self.measure(*example, *trace),
                  self.measure(*example), "without", "5")

    def data(self) -> None:
        ratio_row("The example add at 8192 x 8192 with data", self.measure(*self.example_add(with_data=True)),
                  self.measure(*self.example_add(with_data=False)), "timing alone", "6")
        ratio_row("The example matmul at 4096 cubed with data", self.measure(*self.example_matmul(with_data=True)),
                  Measurement(self.yardsticks["blas_product_s"], 0), "OpenBLAS", "1.5")

    def check(self) -> None:
        for work, problem, output in (
                ("The example add at 8192 x 8192", self.example_add(with_data=True), None),
                ("The example matmul at 2048 cubed", self.example_matmul(with_data=True, size=2048), None),
                ("1024-cubed matmul", ["--kernel", "matmul", "--params", "m=1024,n=1024,k=1024"], "c"),
                ("Attention, 4 heads of 1024,", ["--kernel", "fa", "--params", "heads=4,sq=1024,skv=1024,mask=causal"],
                 "o")):
            data = self.measure(*problem, *(["--output", f"{output}={os.devnull}"] if output else []))
            ratio_row(f"{work} with `--check`", self.measure(*problem, "--check"), data, "data alone", "2")

    def ascend950(self) -> None:
        chip = ["--config", "ascend950pr.yaml"]
        ratio_row("The default attention on Ascend 950", self.measure(*chip, "--kernel", "fa"),
                  self.measure("--kernel", "fa"), "Atlas A2", "3")
        softmax = ["--case", str(EXAMPLES / "softmax_950.yaml"), *chip, "--params"]
        few, many = 64, 32768
        # The example's function has 12 instructions for each of a row's 16 registers, and 7 more.
        instructions = (many - few) * (12 * 16 + 7)
        start, run = (self.measure(*softmax, f"rows={rows}") for rows in (few, many))
        events = (run.seconds - start.seconds) / instructions / self.yardsticks["bare_event_s"]
        row("The example softmax of 32768 rows, with data", run, f"{events:.2f} bare events a register instruction",
            "1.5")

    def model(self) -> None:
        subprocess.run([EXAMPLES / "language_model.py", "llama", self.scratch, "--size", "7b"], check=True)
        for work, tokens, past in (("a prefill of 512 tokens", 512, 0), ("a step of decoding after those", 1, 512)):
            run = self.measure("onnx", str(self.scratch / "model.onnx"), f"--dim=batch=1,tokens={tokens},past={past}")
            row(f"A model of 7 billion parameters: {work}", run, f"{run.seconds:.1f} s", "10")


GROUPS: dict[str, Callable[[Bench], None]] = {
    "timing": Bench.timing, "trace": Bench.trace, "data": Bench.data, "check": Bench.check,
    "950": Bench.ascend950, "model": Bench.model}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", nargs="?", type=Path, default=EXAMPLES.parent / "build")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.build, Path(folder), options.repeats)
        if {"timing", "data", "950"} & set(options.only):
            print(f"A bare event takes {bench.yardsticks['bare_event_s'] * 1e9:.0f} ns, and OpenBLAS's 4096-cubed fp32 "
                  f"product {bench.yardsticks['blas_product_s']:.2f} s.\n")
        print("| Work | CPU time | Memory | Figure | Target |\n|---|---|---|---|---|")
        for group in options.only:
            GROUPS[group](bench)


if __name__ == "__main__":
    main()
