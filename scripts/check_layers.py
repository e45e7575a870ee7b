"""Fails if a folder includes from one that comes after it in CMakeLists.txt."""

import re
import sys
from pathlib import Path
from typing import Iterator

ROOT = Path(__file__).resolve().parent.parent


def layers() -> list[str]:
    folders: str = re.findall(r"foreach\(folder ([^)]*)\)", (ROOT / "CMakeLists.txt").read_text())[0]
    return folders.split()


def upward_includes(order: list[str]) -> Iterator[str]:
    for rank, layer in enumerate(order):
        later = tuple(f"{name}/" for name in order[rank + 1:])
        for path in sorted([*(ROOT / layer).rglob("*.h"), *(ROOT / layer).rglob("*.cpp")]):
            for header in re.findall(r'^#include "([^"]*)"', path.read_text(), re.MULTILINE):
                if header.startswith(later):
                    yield f"{path.relative_to(ROOT)}: {layer}/ may not include {header}"


if __name__ == "__main__":
    sys.exit("\n".join(upward_includes(layers())) or None)
