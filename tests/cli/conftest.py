from pathlib import Path

import pytest


class Habits:
    """Runs habits.asc, whose lines go by the comments that end them."""

    source = Path(__file__).with_name("habits.asc")
    names = ["queues", "needed barriers", "scalar stores", "banks", "divides", "masks"]

    def __init__(self, npusim):
        self.npusim = npusim
        (npusim.folder / "habits.yaml").write_text(f"""
            source: {self.source}
            entry: habits
            blocks: 1
            args:
              - {{name: x, dtype: fp32, shape: [65536]}}
              - {{name: z, dtype: fp32, shape: [65536], output: true, fill: 0}}
              - {{name: t, struct: Habits, fields: {{which: 0, cured: 0, buffers: 2, pad: 0, divisor: 13}}}}""")

    def options(self, name, **fields):
        tiling = ",".join(f"{key}={value}" for key, value in {"which": self.names.index(name), **fields}.items())
        return ["--case", "habits.yaml", "--tiling", tiling]

    def __call__(self, name, *options, **fields):
        return self.npusim.json(*self.options(name, **fields), *options)

    def line(self, comment):
        return 1 + [text.endswith(f"// {comment}") for text in self.source.read_text().splitlines()].index(True)


@pytest.fixture
def habits(npusim):
    return Habits(npusim)
