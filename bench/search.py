"""Compares `npusim tune`'s search with the exhaustive optimum of the same space.

It takes a few CPU minutes: python3 bench/search.py [--build FOLDER] [--keep FOLDER]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TOLERANCE = 0.01
DEFAULT_BUDGET = 64

# The kernels' own spaces have up to millions of tilings. These parts of them can be tried in full.
SQUARE = ("l1_m=32,64,96,128,192,256", "l1_n=32,64,96,128,192,256", "l1_k=64,128,256,512", "swizzle=3x0,3x1",
          "l1_buffers=2,3", "shuffle_k=0,1")
SKINNY = ("l1_m=16,32,64", "l1_n=32,64,96,128,192,256", "l1_k=128,256,512,1024", "split_k=1,2,4", "l1_buffers=2,3,4",
          "shuffle_k=0,1")

ATTENTION = ("block_q=32,64,96,128,192,256", "block_kv=128,256,384,512,768,1024", "preload=0,1,2,3", "chain=0,1",
             "split_kv=0,2")


@dataclass(frozen=True)
class Problem:
    kernel: str
    options: str
    space: tuple[str, ...]


PROBLEMS = [
    Problem("matmul", "--params m=512,n=512,k=512", SQUARE),
    Problem("matmul", "--params m=1000,n=700,k=600", SQUARE),
    Problem("matmul", "--params m=768,n=768,k=768 --l2 warm", SQUARE),
    Problem("matmul", "--params m=512,n=1024,k=1024,trans_b=1 --dtype int8", SQUARE),
    Problem("matmul", "--params batch=6,m=300,n=260,k=512 --config ascend910b4", SQUARE),
    Problem("matmul", "--params m=48,n=2048,k=2048", SKINNY),
    Problem("matmul", "--params m=64,n=384,k=8192 --dtype bf16", SKINNY),
    Problem("fa", "--params heads=8,sq=1024,skv=1024", ATTENTION),
    Problem("fa", "--params heads=6,sq=1500,skv=1500,mask=causal --dtype bf16", ATTENTION),
    Problem("fa", "--params heads=16,kv_heads=2,sq=300,skv=2000,head_dim=64 --config ascend910b3", ATTENTION),
    Problem("fa", "--params batch=3,heads=32,kv_heads=4,sq=24,skv=4096 --l2 warm", ATTENTION),
]


def tune(program: Path, problem: Problem, *options: str) -> dict[str, Any]:
    command = [str(program), "tune", "--kernel", problem.kernel, *problem.options.split(), *options, "--json", "-"]
    return dict(json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout))


def measure(program: Path, problem: Problem, state: Path) -> bool:
    space = [word for axis in problem.space for word in ("--sweep", axis)]
    swept = tune(program, problem, *space, "--state", str(state))
    cycles = {json.dumps(run["tiling"]): run["cycles"] for run in [*swept["candidates"], swept["default"]]
              if "cycles" in run}
    optimum = min(cycles.values())
    near = sum(count <= optimum * (1 + TOLERANCE) for count in cycles.values())
    # Without the state, so that the search learns nothing but what it simulates.
    searched = tune(program, problem, *space, "--budget", str(min(DEFAULT_BUDGET, len(cycles) // 10)))
    loss = float(searched["best"]["cycles"] / optimum - 1)
    print(f"| `{problem.kernel} {problem.options}` | {len(cycles)} | {near} | {searched['search']['simulated']} "
          f"| {swept['default']['cycles'] / optimum - 1:.1%} | {loss:.1%} |", flush=True)
    return loss <= TOLERANCE


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parent.parent / "build")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the exhaustive results for the next run")
    arguments = parser.parse_args()
    print("| Problem | Tilings that run | Within 1% | Simulated | Default loses | Search loses |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        hits = sum(measure(arguments.build / "npusim", problem, folder / f"{index}.state")
                   for index, problem in enumerate(PROBLEMS))
    print(f"\nThe search is within 1% of the optimum on {hits} of {len(PROBLEMS)} problems.")
    return int(hits < len(PROBLEMS))


if __name__ == "__main__":
    sys.exit(main())
