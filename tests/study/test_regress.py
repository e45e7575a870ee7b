import difflib
import re
import subprocess
import time
from xml.etree import ElementTree

import pytest

CASES = """\
# Our kernels.
version: 1
tolerance_percent: 1

cases:
  - name: stream   # bound by HBM
    kernel: elementwise
    params: {op: add, shape: 2048x1024}

  - name: cached
    kernel: elementwise
    params: op=exp,shape=64x1024
    tiling: {blocks: 2}
    l2: warm
"""
SLOW_HBM = ("--set", "memory.hbm.bandwidth_gb_per_s=800")


@pytest.fixture
def baseline(npusim, tmp_path):
    path = tmp_path / "baseline.yaml"
    path.write_text(CASES)
    npusim("regress", path, "--update")
    return path


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def scale_first_recording(path, factor):
    cycles = int(re.search(r" cycles: (\d+)", path.read_text())[1])
    edit(path, f" cycles: {cycles}", f" cycles: {round(cycles * factor)}")


def statuses(result):
    return {case["name"]: case["status"] for case in result["cases"]}


def test_a_case_without_a_recording_fails_until_updated(npusim, tmp_path):
    path = tmp_path / "new.yaml"
    path.write_text(CASES)
    assert statuses(npusim.json("regress", path, status=1)) == {"stream": "new", "cached": "new"}
    assert path.read_text() == CASES
    npusim("regress", path, "--update")
    assert path.read_text().startswith(CASES)
    result = npusim.json("regress", path, "--tolerance", 0)
    assert result["passed"]
    run = npusim.json("--kernel", "elementwise", "--params", "shape=2048x1024")
    assert result["cases"][0]["cycles"] == run["cycles"]


@pytest.mark.parametrize("factor, verdict", [(0.98, "slower"), (0.995, "ok"), (1.005, "ok"), (1.02, "faster")])
def test_a_change_past_the_tolerance_fails_either_way(npusim, baseline, factor, verdict):
    scale_first_recording(baseline, factor)
    result = npusim.json("regress", baseline, status=int(verdict != "ok"))
    assert statuses(result) == {"stream": verdict, "cached": "ok"}


def test_a_case_or_the_command_line_may_widen_the_tolerance(npusim, baseline):
    scale_first_recording(baseline, 1.04)
    npusim("regress", baseline, status=1)
    npusim("regress", baseline, "--tolerance", 5)
    npusim("regress", baseline, "--only", "cach*")
    edit(baseline, "    params: {op: add", "    tolerance_percent: 5%\n    params: {op: add")
    npusim("regress", baseline)


def test_a_what_if_names_the_key_and_the_pipes_that_moved(npusim, baseline):
    before = baseline.read_text()
    stream, cached = npusim.json("regress", baseline, *SLOW_HBM, status=1)["cases"]
    assert (stream["status"], cached["status"]) == ("slower", "ok")
    assert stream["config_differs"] and not stream["version_differs"]
    assert stream["moved_pipes"]["aiv_mte2"]["after"] > stream["moved_pipes"]["aiv_mte2"]["before"]
    assert "gm_to_ub" not in stream["moved_traffic"]
    assert "memory.hbm.bandwidth_gb_per_s 1800 -> 800" in npusim("regress", baseline, *SLOW_HBM, status=1).stdout
    assert npusim.json("regress", baseline, "--config", "ascend910b4", status=1)["cases"][0]["config_differs"]
    assert baseline.read_text() == before


def test_an_edited_problem_and_another_version_are_pointed_out(npusim, baseline):
    edit(baseline, "2048x1024", "1024x1024")
    edit(baseline, 'npusim: "', 'npusim: "0.0.1-before-')
    stream = npusim.json("regress", baseline, status=1)["cases"][0]
    assert stream["problem_differs"] and stream["version_differs"] and not stream["config_differs"]
    assert stream["moved_traffic"]["gm_to_ub"] == {"before": 8 << 20, "after": 4 << 20}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_update_changes_only_the_lines_that_moved(npusim, baseline, line_end):
    scale_first_recording(baseline, 2)
    edit(baseline, "\n    busy_cycles", "  # since the rewrite\n    busy_cycles")
    before = baseline.read_text().replace("\n", line_end)
    baseline.write_bytes(before.encode())
    npusim("regress", baseline, "--update")
    after = baseline.read_bytes().decode()
    changes = [line for line in difflib.ndiff(before.splitlines(True), after.splitlines(True)) if line[0] in "+-"]
    assert [re.sub(r"\d+", "N", line) for line in changes] == [
        f"{sign}     cycles: N  # since the rewrite{line_end}" for sign in "-+"]

    written = baseline.stat()
    assert "up to date" in npusim("regress", baseline, "--update").stdout
    assert (baseline.stat().st_ino, baseline.stat().st_mtime_ns) == (written.st_ino, written.st_mtime_ns)


def test_an_update_drops_the_recording_of_a_deleted_case(npusim, baseline):
    edit(baseline, CASES[CASES.index("  - name: cached"):], "")
    npusim("regress", baseline, "--update")
    assert "cached" not in baseline.read_text()


def test_an_update_with_a_failing_case_writes_nothing(npusim, baseline):
    scale_first_recording(baseline, 2)
    edit(baseline, "{blocks: 2}", "{tile: 999936}")
    before = baseline.read_text()
    assert "baseline.yaml:10" in npusim("regress", baseline, "--update", status=2).stderr
    assert baseline.read_text() == before
    assert [path.name for path in baseline.parent.iterdir()] == ["baseline.yaml"]


def test_add_creates_and_extends_a_file(npusim):
    add = ("regress", "b.yaml", "--kernel", "elementwise", "--params", "shape=4096", "--add")
    npusim(*add, "plain")
    npusim(*add, "odd: [name] #1", "--config", "ascend910b4", "--dtype", "fp32", "--l2", "warm")
    assert statuses(npusim.json("regress", "b.yaml")) == {"plain": "ok", "odd: [name] #1": "ok"}
    assert "already a case" in npusim(*add, "plain", status=2).stderr


def test_junit_has_a_test_for_each_case_and_keeps_names_as_text(npusim, baseline, tmp_path):
    name = '<b a="1">&'
    edit(baseline, "l2: warm\n", f"l2: warm\n  - {{name: '{name}', kernel: elementwise, tiling: tile=999936}}\n")
    npusim("regress", baseline, *SLOW_HBM, "--junit", "out.xml", status=2)
    suite = ElementTree.parse(tmp_path / "out.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert {case.get("name"): [child.tag for child in case] for case in suite} == {
        "stream": ["failure"], "cached": [], name: ["error"]}
    assert "aiv_mte2" in suite[0][0].text


def test_any_number_of_jobs_gives_one_answer(npusim, baseline):
    assert npusim.json("regress", baseline, "--jobs", 1) == npusim.json("regress", baseline, "--jobs", 3)


@pytest.mark.parametrize("old, new, message", [
    ("version: 1", "version: 2", "baseline.yaml:2"),
    ("    l2: warm", "    l3: warm", "baseline.yaml:14"),
    ("l2: warm", "l2: hot", "expected cold or warm"),
    ("name: cached", "name: Stream", "repeats line 6"),
    ("kernel: elementwise", "kernel: elementwize", "did you mean 'elementwise'"),
    ("tolerance_percent: 1", "tolerance_percent: -1", "from 0 to 1000"),
    ("tolerance_percent: 1", "config: ascend999", "neither a file nor a shipped config"),
])
def test_bad_input_is_named(npusim, baseline, old, new, message):
    edit(baseline, old, new)
    assert message in npusim("regress", baseline, status=2).stderr


def test_a_first_case_keeps_its_tolerance_and_the_comments(npusim, tmp_path):
    path = tmp_path / "b.yaml"
    path.write_text("cases:  # small ones\nrecorded:  # not by hand\n")
    npusim("regress", path, "--add", "one", "--kernel", "elementwise", "--tolerance", "5")
    for text in ("# small ones", "# not by hand", "    tolerance_percent: 5\n"):
        assert text in path.read_text()


def open_files(process):
    return subprocess.run(["ls", "-l", f"/proc/{process.pid}/fd"], capture_output=True, text=True).stdout


def test_an_edit_made_while_the_cases_run_is_not_lost(npusim, baseline, tmp_path):
    command = [npusim.path, "regress", baseline, "--add", "slow", "--kernel", "matmul", "--params",
               "m=8192,n=16384,k=16384", "--json", tmp_path / "out.json"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        # It has read the baseline once it has opened its output, which has no name yet.
        while process.poll() is None and "out.json" not in open_files(process):
            time.sleep(0.005)
        edit(baseline, "Our kernels", "Edited")
    assert process.returncode == 2
    assert "Edited" in baseline.read_text()


def test_a_shape_may_be_a_list_and_names_line_up_in_any_script(npusim):
    (npusim.folder / "b.yaml").write_text("""cases:
  - {name: text, kernel: elementwise, params: shape=8x64}
  - {name: 列表, kernel: elementwise, params: {shape: [8, 64]}}
""", "utf-8")
    text, listed = npusim("regress", "b.yaml", status=1).stdout.splitlines()[1:3]
    assert text.removeprefix("text") == listed.removeprefix("列表")
