import json
import sys
from pathlib import Path

import pytest

from conftest import Program
from own_code import edit, line_of, make_project

sys.path.append(str(Path(__file__).parents[1] / "cli"))
from test_report import browse  # noqa: E402

BARRIER = "PipeBarrier<PIPE_ALL>();"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """a.json, and b.json from a renamed source with three more lines at its top and a barrier in its loop."""
    folder = make_project(tmp_path_factory.mktemp("runs"))
    Program(folder)("--case", "plain.yaml", "--json", "a.json")
    (folder / "slow.h").write_text("// One,\n// two,\n// three.\n" + (folder / "triple.h").read_text())
    edit(folder / "slow.h", "    out.FreeTensor", f"    {BARRIER}\n    out.FreeTensor")
    edit(folder / "kernels.asc", "triple.h", "slow.h")
    Program(folder)("--case", "plain.yaml", "--json", "b.json")
    return folder


def rewritten(npusim, path, change):
    run = json.loads(path.read_text())
    change(run)
    (npusim.folder / path.name).write_text(json.dumps(run))
    return path.name


def without(*keys):
    return lambda run: [run.pop(key) for key in keys]


def test_the_lines_add_up_and_the_new_barrier_is_the_largest_wait(npusim, runs):
    a, b = (json.loads((runs / name).read_text()) for name in ("a.json", "b.json"))
    found = npusim.json("diff", runs / "a.json", runs / "b.json")
    assert sum(row["change"] for row in found["lines"]) == found["change_cycles"] == b["cycles"] - a["cycles"] > 0
    assert found["change"] == pytest.approx(b["cycles"] / a["cycles"] - 1)
    load = next(row for row in found["lines"] if row["code"].startswith("DataCopy(loaded"))
    assert load["after_at"]["line"] == load["before_at"]["line"] + 3 == line_of(runs / "slow.h", "DataCopy(loaded")
    wait = next(row for row in found["waits"] if row["change"] > 0)
    assert (wait["cause"], wait["code"], wait["before_at"]) == ("barrier", BARRIER, None)
    assert found["causes"][wait["pipe"]]["barrier"]["change"] >= wait["change"]
    assert found["traffic"]["gm_to_ub"]["change"] == 0
    assert found["pipes"]["aiv_mte2"]["after"] == pytest.approx(b["pipes"]["aiv_mte2"]["busy_cycles"], abs=0.5)
    assert [(each["old_code"], each["code"]) for each in found["edits"]] == [("", BARRIER)]
    assert found["warnings"] == found["before"]["missing"] == []

    text = npusim("diff", runs / "a.json", runs / "b.json").stdout
    assert "B is slower" in text and f"slow.h:{wait['line']} (only B)" in text


def test_a_run_does_not_differ_from_itself(npusim, runs):
    assert npusim("diff", runs / "a.json", runs / "a.json").stdout.endswith("B takes the same time as A.\n")


def test_older_files_are_compared_as_far_as_they_go(npusim, runs):
    old = [rewritten(npusim, runs / name, without("sources", "timeline", "launch_groups"))
           for name in ("a.json", "b.json")]
    found = npusim.json("diff", *old)
    assert found["before"]["missing"] == ["sources", "timeline"] and "no source text" in found["warnings"][0]
    load = next(row for row in found["lines"] if row["line"] == line_of(runs / "slow.h", "DataCopy(loaded"))
    assert load["before_at"]["line"] == line_of(runs / "triple.h", "DataCopy(loaded")

    bare = rewritten(npusim, runs / "a.json", without("sources", "timeline", "critical_path", "idle", "losses"))
    text = npusim("diff", bare, runs / "b.json", "--report", "d.html").stdout
    assert "a.json has no critical path" in text and "By pipe" in text and "By source line" not in text


def test_time_is_compared_and_settings_are_named(npusim):
    for name, options in (("a", ()), ("b", ("--set", "chip.clock_mhz=925", "--tiling", "blocks=3"))):
        npusim("--kernel", "elementwise", "--params", "shape=65536", *options, "--explain", "--trials", 0,
               "--json", f"{name}.json")
    found = npusim.json("diff", "a.json", "b.json")
    assert found["change"] == pytest.approx(found["after"]["time_us"] / found["before"]["time_us"] - 1)
    assert found["settings"]["tiling blocks"]["after"] == "3" and "clocks differ" in found["warnings"][-1]
    assert found["settings"]["set chip.clock_mhz"] == {"before": "-", "after": "925"}
    assert all(row["before_at"] == row["after_at"] for row in found["lines"]) and "config" not in found["settings"]


def test_an_edited_config_is_pointed_out(npusim):
    for name, rate in (("a", 800), ("b", 400)):
        (npusim.folder / "my.yaml").write_text(f"extends: ascend.yaml\nmemory.hbm.bandwidth_gb_per_s: {rate}\n")
        npusim("--kernel", "elementwise", "--params", "shape=65536", "--config", "my.yaml", "--json", f"{name}.json")
    assert list(npusim.json("diff", "a.json", "b.json")["settings"]) == ["config"]


def test_the_page_has_both_timelines_on_one_axis(npusim, runs):
    markup = rewritten(npusim, runs / "b.json", lambda run: run.update(kernel="</script><img src=x onerror=f()>"))
    found = npusim.json("diff", runs / "a.json", markup, "--report", "d.html")
    seen = browse(npusim.folder / "d.html", """
        const ends = side => Math.max(...timeline.lanes.filter(lane => lane.core.startsWith(side))
            .map(lane => lane.slices.at(-1)?.end ?? 0));
        const plain = timeline.canvas.toDataURL();
        all('#by-source-line .link')[0].click();
        const isMarked = lane => lane.slices.some(
            slice => !timeline.isDimmed(lane, timeline.timeline.looks[slice.look]));
        reply({titles: texts('h2'), span: timeline.span, ends: [ends('A'), ends('B')], images: all('img').length,
               marked: [...new Set(timeline.lanes.filter(isMarked).map(lane => lane.core[0]))],
               redrawn: plain !== timeline.canvas.toDataURL(),
               wide: document.documentElement.scrollWidth > innerWidth});""")
    assert {"Timelines", "By source line", "By cause of waiting", "By pipe", "By path"} <= set(seen["titles"])
    assert seen["span"] == pytest.approx(found["after"]["cycles"])
    assert seen["ends"] == pytest.approx([found[side]["cycles"] for side in ("before", "after")], rel=0.15)
    assert seen["marked"] == ["A", "B"] and seen["redrawn"] and not seen["wide"] and seen["images"] == 0


@pytest.mark.parametrize("change, message", [
    (lambda run: run.update(schema=2), "its schema is 2"),
    (lambda run: run.update(cycles=0), "'cycles' is '0'; expected a number from 1"),
    (lambda run: run.update(completed=False), "did not complete"),
    (without("clock_mhz"), "'clock_mhz' is missing"),
    (without("cycles"), "not the JSON of a run"),
    (lambda run: run["critical_path"][1].update(line=[]), "'critical_path.1.line' is an array"),
    (lambda run: run.update(idle=7), "expected a list or an object"),
    (lambda run: run.update(timeline={}), "'lanes' and 'looks'"),
])
def test_a_damaged_run_is_named(npusim, runs, change, message):
    error = npusim("diff", runs / "a.json", rewritten(npusim, runs / "b.json", change), status=2).stderr
    assert error.startswith("error: b.json: ") and message in error


@pytest.mark.parametrize("contents, message", [
    (b"", "not valid JSON"), (b'{"schema": 1,\n"cyc', "line 2"), ("{}".encode("utf-16"), "UTF-16"),
    (b"[" * 100_000 + b"]" * 100_000, "not the JSON of a run"),
], ids=["empty", "cut", "utf-16", "deep"])
def test_another_file_is_named(npusim, runs, contents, message):
    (npusim.folder / "x").write_bytes(contents)
    assert message in npusim("diff", "x", runs / "a.json", status=2).stderr
