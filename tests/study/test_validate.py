"""validate and calibrate, on tables whose errors are known because the times in them come from the simulator."""

import csv
import json
from pathlib import Path

import pytest

STREAM = Path(__file__).parent / "programs" / "stream.asc"
KNOWN = {"kernel": "elementwise", "schedule": "known", "tiling": "buffers=2"}


def write_table(path, rows):
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)
    return path


def measured(npusim, rows, *options):
    """The rows with the times that a chip with these options would give."""
    table = write_table(npusim.folder / "unmeasured.csv", [{**row, "time_us": 1} for row in rows])
    simulated = npusim.json("validate", table, *options)["rows"]
    return [{**row, "time_us": result["simulated_us"]} for row, result in zip(rows, simulated)]


@pytest.fixture
def table(npusim, tmp_path):
    rows = measured(npusim, [
        {"id": "a", **KNOWN, "source": "lab", "params": "shape=65536"},
        {"id": "b", **KNOWN, "source": "lab", "params": "shape=65536", "config": "ascend910b4.yaml", "l2": "warm"},
        {"id": "c", "kernel": "load", "source": "paper", "params": "shape=64x1024", "dtype": "fp32"},
    ])
    for row, error in zip(rows, (0.1, -0.2, 0.6)):
        row["time_us"] /= 1 + error
    return write_table(tmp_path / "table.csv", rows)


def test_a_row_is_simulated_as_run_would(npusim, table):
    run = npusim.json("--kernel", "elementwise", "--params", "shape=65536", "--tiling", "buffers=2",
                      "--config", "ascend910b4", "--l2", "warm")
    assert npusim.json("validate", table)["rows"][1]["simulated_us"] == run["time_us"]


def test_errors_are_summed_by_schedule_kernel_source_and_chip(npusim, table):
    result = npusim.json("validate", table)
    assert [row["error"] for row in result["rows"]] == pytest.approx([0.1, -0.2, 0.6])
    assert result["overall"] == pytest.approx(
        {"rows": 3, "mean_error": 0.3, "median_error": 0.2, "max_error": 0.6, "bias": 0.5 / 3, "worst": "c"})
    known = result["schedules"]["known"]
    assert known["kernels"]["elementwise"]["mean_error"] == known["sources"]["lab"]["mean_error"] == pytest.approx(0.15)
    assert known["chips"]["ascend910b4"]["bias"] == pytest.approx(-0.2)
    assert result["schedules"]["vendor"]["worst"] == "c"
    assert npusim.json("validate", table, "--jobs", 1) == npusim.json("validate", table, "--jobs", 4)


def test_a_pipe_is_compared_where_it_was_measured(npusim, tmp_path):
    run = npusim.json("--kernel", "elementwise", "--params", "shape=1024x1024")
    busy_us = run["pipes"]["aiv_mte2"]["busy_cycles"] / run["clock_mhz"]
    row = {"kernel": "elementwise", "params": "shape=1024x1024", "time_us": 9, "mte2_us": 2 * busy_us, "vec_us": ""}
    pipes = npusim.json("validate", write_table(tmp_path / "t.csv", [row]))["rows"][0]["pipes"]
    assert list(pipes) == ["mte2"] and pipes["mte2"]["error"] == pytest.approx(-0.5)


def test_a_group_has_a_rank_correlation_and_the_loss_of_our_pick(npusim, tmp_path):
    rows = [{"id": f"on{blocks}", "kernel": "elementwise", "schedule": "rank", "group": "g", "params": "shape=1048576",
             "tiling": f"blocks={blocks}", "time_us": time} for blocks, time in ((1, 40), (2, 30), (4, 10), (8, 11))]
    result = npusim.json("validate", write_table(tmp_path / "t.csv", rows))
    # One swap among four: 1 - 6 * 2 / (4 * 15).
    assert result["groups"] == [pytest.approx(
        {"name": "g", "rows": 4, "correlation": 0.8, "pick": "on8", "best": "on4", "pick_loss": 0.1})]
    assert result["overall"] == {"rows": 0}


def test_filters_choose_rows_and_a_limit_sets_the_status(npusim, table):
    def ids(*options):
        return "".join(row["id"] for row in npusim.json("validate", table, *options)["rows"])

    assert [ids("--kernel", "load"), ids("--source", "l*", "--exclude", "a"), ids("--chip", "*b4")] == ["c", "b", "b"]
    assert "did you mean 'paper'" in npusim("validate", table, "--source", "papr", status=2).stderr
    npusim("validate", table, "--max-error", 31)
    npusim("validate", table, "--max-error", 29, status=1)


def test_a_table_as_a_spreadsheet_saves_it_reads_the_same(npusim, table, tmp_path):
    rows = list(csv.reader(table.open()))
    time = rows[0].index("time_us")
    for row in rows:
        row[time] = row[time].replace(".", ",")
    rows[0] = [name.upper() for name in rows[0]]
    with open(tmp_path / "saved.csv", "w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=";").writerows([["Bench 4"], [], *rows, [""] * 5])
    assert npusim.json("validate", "saved.csv") == npusim.json("validate", table)


def test_a_row_that_cannot_run_is_reported_and_the_rest_are_assessed(npusim, table):
    table.write_text(table.read_text().replace("shape=64x1024", "shape=64x1024x"))
    done = npusim("validate", table, status=2)
    assert "table.csv:4" in done.stderr and "2 of 3 rows simulated" in done.stdout


@pytest.mark.parametrize("text, message", [
    ("kernel,time_us\n", "no rows"),
    ("kernel,cycles\nload,5\n", "time_us"),
    ("kernel,time_us\nload,fast\n", "t.csv:2"),
    ("kernel,time_us\nload,0\n", "t.csv:2"),
    ("kernel,time_us\nloads,5\n", "did you mean 'load'"),
    ("id,kernel,time_us\na,load,5\na,load,6\n", "repeats line 2"),
    ("kernel,time_us,schedule\nload,5,rank\n", "needs a 'group'"),
    ("kernel,time_us,Param\nload,5,shape=8x8\n", "has 'Param' but no 'params'"),
    ("kernel,time_us,version\nload,5,2\n", "version"),
    ("program,time_us\nabsent.asc,5\n", "absent.asc: no such program"),
    ("program,time_us,launch\nt.csv,5,1.5\n", "expected a whole number"),
    ("program,time_us,params\nt.csv,5,m=1\n", "a program takes no 'params'"),
    ("program,time_us,defines\nt.csv,5,A=1\n", "'defines' needs a source"),
    ("program,time_us,arguments\nt.csv,5,1\n", "has 'arguments' but no 'args'"),
])
def test_a_bad_table_is_named(npusim, tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    assert message in npusim("validate", "t.csv", status=2).stderr


TRUTH = {"memory.hbm.efficiency": 0.6, "launch.completion_ns": 1500, "vector.ops.exp.repeat_cycles_16bit": 7}
PROBLEMS = [
    *({**KNOWN, "params": f"shape={rows}x4096", "l2": "cold"} for rows in (1, 256, 512, 1024)),
    *({**KNOWN, "params": f"op=exp,shape={rows}x4096", "l2": "warm", "tiling": "blocks=2"}
      for rows in (1, 32, 64, 128)),
]


@pytest.fixture
def other_chip(npusim, tmp_path):
    options = [word for key, value in TRUTH.items() for word in ("--set", f"{key}={value}")]
    return write_table(tmp_path / "table.csv", measured(npusim, PROBLEMS, *options))


def test_calibrate_recovers_known_constants(npusim, other_chip, tmp_path):
    result = npusim.json("calibrate", other_chip, "--fit", ",".join([*TRUTH, "cube.issue_cycles"]))
    keys = result["keys"]
    assert {key: keys[key]["after"] for key in TRUTH} == pytest.approx(TRUTH, rel=0.03)
    unused = keys["cube.issue_cycles"]
    assert not unused["has_effect"] and unused["after"] == unused["before"]

    held_out = result["held_out"]
    assert len(held_out["ids"]) == 2 and not set(held_out["ids"]) & set(result["fitted"]["ids"])
    assert held_out["after"]["overall"]["mean_error"] < 0.01 < 0.1 < held_out["before"]["overall"]["mean_error"]

    assert "extends: ascend.yaml" in (tmp_path / "calibrated.yaml").read_text()
    again = npusim.json("validate", other_chip, "--config", "calibrated.yaml", "--id", ",".join(held_out["ids"]))
    assert again["overall"] == held_out["after"]["overall"]


def test_calibrate_keeps_within_bounds_and_gives_one_answer_for_any_jobs(npusim, other_chip):
    fit = ("calibrate", other_chip, "--id", "row2,row3", "--set", "memory.hbm.efficiency=0.8",
           "--fit", "memory.hbm.efficiency=0.7:0.9")
    result = npusim.json(*fit, "--jobs", 1)
    assert result["keys"]["memory.hbm.efficiency"]["after"] == 0.7
    assert npusim.json(*fit, "--jobs", 3) == result


def test_held_out_rows_do_not_steer_the_fit(npusim, other_chip):
    fit = ("calibrate", other_chip, "--fit", "launch.completion_ns", "--rounds", 1)
    result = npusim.json(*fit)
    rows = list(csv.DictReader(other_chip.open()))
    for name in result["held_out"]["ids"]:
        rows[int(name.removeprefix("row")) - 1]["time_us"] = 1000
    write_table(other_chip, rows)
    assert npusim.json(*fit)["keys"] == result["keys"]


def test_a_fit_for_several_chips_writes_a_config_for_each(npusim, table, tmp_path):
    result = npusim.json("calibrate", table, "--fit", "launch.completion_ns", "--holdout", 0, "--output", "fit.yaml")
    fitted = result["fitted"]["after"]["schedules"]["known"]["chips"]
    for chip in ("ascend", "ascend910b4"):
        again = npusim.json("validate", table, "--schedule", "known", "--chip", chip, "--config", f"fit-{chip}.yaml")
        assert again["overall"] == fitted[chip]


@pytest.mark.parametrize("args, message", [
    ((), "at least one config key"),
    (("--fit", "memory.hbm.eficiency"), "did you mean 'memory.hbm.efficiency'"),
    (("--fit", "memory.hbm.efficiency=0.5:2"), "within 0.1:1"),
    (("--fit", "memory.ub.size_bytes"), "a size or a count"),
    (("--fit", "memory.hbm.bandwidth_gb_per_s"), "differs between the rows' chips"),
    (("--fit", "launch.start_ns", "--leave-out", "papr"), "did you mean 'paper'"),
    (("--fit", "launch.start_ns", "--leave-out", "*"), "no row is left"),
    (("--fit", "launch.start_ns", "--leave-out-each", "--source", "lab"), "two sources or more"),
    (("--fit", "launch.start_ns", "--output", "table.csv"), "would replace"),
])
def test_a_bad_fit_is_named_and_writes_nothing(npusim, table, tmp_path, args, message):
    assert message in npusim("calibrate", table, *args, status=2).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["table.csv", "unmeasured.csv"]


def test_a_limit_on_the_error_cannot_pass_on_nothing(npusim, tmp_path):
    table = write_table(tmp_path / "t.csv", [{**KNOWN, "schedule": "rank", "group": "g", "time_us": 1}])
    assert "nothing to judge" in npusim("validate", table, "--max-error", 1, status=2).stderr


def test_a_misspelt_schedule_column_is_refused(npusim, tmp_path):
    table = write_table(tmp_path / "t.csv", [{"kernel": "load", "shedule": "rank", "time_us": 1}])
    assert "no 'schedule'" in npusim("validate", table, status=2).stderr


def test_a_key_is_fitted_within_narrow_bounds(npusim, tmp_path):
    key = "memory.hbm.efficiency"
    rows = measured(npusim, [{**KNOWN, "params": f"shape={n}x65536"} for n in (64, 96)], "--set", f"{key}=0.76")
    npusim("calibrate", write_table(tmp_path / "t.csv", rows), "--holdout", 0, "--set", f"{key}=0.75", "--fit",
           f"{key}=0.75:0.77")
    assert npusim.json("validate", "t.csv", "--config", "calibrated.yaml")["overall"]["mean_error"] < 0.002


def test_a_programs_row_is_timed_as_exec_would(npusim, tmp_path):
    # The buffer is too large to keep its bytes unasked, and it steers the second launch, which steers the third.
    rows = [{"program": STREAM, "defines": "TILE=8192", "args": "256 2", "launch": launch, "l2": l2, "time_us": 1}
            for l2 in ("", "cold") for launch in range(3)]
    result = npusim.json("validate", write_table(tmp_path / "t.csv", rows))
    runs = [npusim.json("exec", STREAM, "--define", "TILE=8192", "--l2", l2, "--", 256, 2) for l2 in ("warm", "cold")]
    cycles = [launch["cycles"] for run in runs for launch in run["launches"]]
    assert [row["run"]["cycles"] for row in result["rows"]] == cycles and len(set(cycles[:3])) == 3
    assert list(result["schedules"]["known"]["kernels"]) == ["stream"]


def test_a_program_that_ends_before_its_launch_is_reported(npusim, tmp_path):
    rows = [{"program": STREAM, "defines": "-DTILE=8192", "args": args, "launch": 3, "time_us": 1}
            for args in ("8 1", "")]
    done = npusim("validate", write_table(tmp_path / "t.csv", rows), status=2)
    assert "t.csv:2: 'launch' is 3, but the program ended with status 0 after 3 launches" in done.stderr
    assert "status 3 after 0 launches" in done.stderr and "streaming" not in done.stdout


def test_a_program_is_stopped_once_a_launch_is_refused(npusim, tmp_path):
    # It sets no device.
    (tmp_path / "p.asc").write_text('#include "kernel_operator.h"\n#include <unistd.h>\n'
                                    "__global__ __vector__ void idle() {}\n"
                                    "int main() { idle<<<1, nullptr, nullptr>>>(); sleep(3000); }\n")
    done = npusim("validate", write_table(tmp_path / "t.csv", [{"program": "p.asc", "time_us": 1}]), status=1)
    assert "does not run" in done.stderr


def test_a_table_of_kernels_may_use_a_programs_column_names_for_notes(npusim, tmp_path):
    row = {**KNOWN, "params": "shape=4096", "program": "bench 2", "launch": "Monday", "time_us": 1}
    assert "not read: 'program', 'launch'" in npusim("validate", write_table(tmp_path / "t.csv", [row])).stderr


@pytest.fixture
def three_sources(npusim, tmp_path):
    """Two sources agree on a constant, and the third does not."""
    rows = []
    for source, ns in (("a", 900), ("b", 900), ("odd", 2000)):
        problems = [{**KNOWN, "source": source, "params": f"shape={n}"} for n in (4096, 65536)]
        rows += measured(npusim, problems, "--set", f"launch.completion_ns={ns}")
    return write_table(tmp_path / "table.csv", rows)


def test_calibrate_leaves_out_a_whole_source(npusim, three_sources):
    result = npusim.json("calibrate", three_sources, "--fit", "launch.completion_ns", "--leave-out", "odd")
    assert result["held_out"]["ids"] == ["row5", "row6"]
    assert result["keys"]["launch.completion_ns"]["after"] == pytest.approx(900, rel=0.02)


def test_each_source_is_judged_by_a_fit_that_did_not_see_it(npusim, three_sources):
    fit = ("calibrate", three_sources, "--fit", "launch.completion_ns")
    result = npusim.json(*fit, "--leave-out-each")
    assert len(result["fitted"]["ids"]) == len(result["held_out"]["ids"]) == 6
    for source in ("a", "odd"):
        alone = npusim.json(*fit, "--leave-out", source)
        key = "launch.completion_ns"
        assert result["keys"][key]["without"][source] == alone["keys"][key]["after"]
        unseen = result["held_out"]["after"]["schedules"]["known"]["sources"]
        assert unseen[source] == alone["held_out"]["after"]["overall"]
    assert "known of odd" in npusim(*fit, "--leave-out-each").stdout


def test_a_cases_row_is_compiled_with_its_defines(npusim, kernel, tmp_path):
    body = "for (int i = 0; i < CALLS; ++i) Duplicate(t, i, 64);"
    cycles = [json.loads(kernel(body, "--define", f"CALLS={calls}", "--json", "-").stdout)["cycles"]
              for calls in (1, 90)]
    rows = [{"case": "k.yaml", "defines": f"CALLS={calls}", "time_us": 1} for calls in (1, 90)]
    result = npusim.json("validate", write_table(tmp_path / "t.csv", rows))
    assert [row["run"]["cycles"] for row in result["rows"]] == cycles and cycles[0] < cycles[1]
