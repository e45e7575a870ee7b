"""--trace and --csv: the vendor's conventions, and agreement with the run's own figures."""

import csv
import json
import os
import re
import subprocess
from collections import defaultdict

import pytest

ATTENTION = ["--kernel", "fa", "--params", "batch=1,heads=3,kv_heads=3,sq=256,skv=512"]
MATMUL = ["--kernel", "matmul", "--params", "m=1024,n=1024,k=1024"]


def traced(npusim, *arguments):
    run = npusim.json(*arguments, "--trace", "t.json")
    return run, json.loads((npusim.folder / "t.json").read_text())


def events(trace, phase):
    return [event for event in trace["traceEvents"] if event["ph"] == phase]


def span_ns(event):
    start = round(event["ts"] * 1000)
    return start, start + round(event.get("dur", 0) * 1000)


def lanes_of(trace):
    lanes = defaultdict(list)
    for event in events(trace, "X"):
        lanes[event["pid"], event["tid"]].append(event)
    return lanes


def table(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def test_the_trace_follows_the_vendors_conventions(npusim):
    run, trace = traced(npusim, *ATTENTION)
    assert '"profilingType":"op"' in (npusim.folder / "t.json").read_text().split("[")[0]
    slices = events(trace, "X")
    assert sum(event["name"] != "SCALAR" for event in slices) == run["instructions"] < len(slices)
    assert {event["tid"] for event in slices} == {"SCALAR", "MTE1", "MTE2", "MTE3", "CUBE", "FIXP", "VECTOR"}
    for event in slices:
        assert re.fullmatch(r"core\d+\.(cubecore0|veccore[01])", event["pid"])
        assert re.fullmatch(r".+:\d+", event["args"]["code"]) and event["args"]["pc_addr"].startswith("0x")
        assert 0 < event["ts"] <= event["ts"] + event["dur"] < run["time_us"]
    order = {e["pid"]: e["args"]["sort_index"] for e in events(trace, "M") if e["name"] == "process_sort_index"}
    assert [order[f"core1.{core}"] for core in ["cubecore0", "veccore0", "veccore1"]] == [4, 5, 6]
    loads = [event["args"] for event in slices if event["name"].startswith("MOV_OUT_TO_L1")]
    assert all("burst_bytes:" in load["detail"] for load in loads)
    assert sum(load["bytes"] for load in loads) == run["traffic"]["gm_to_l1"]["bytes"]


def test_slices_of_a_lane_never_cross(npusim):
    for lane in lanes_of(traced(npusim, *ATTENTION)[1]).values():
        open_ends = []
        for start, end in sorted(map(span_ns, lane), key=lambda span: (span[0], -span[1])):
            open_ends = [other for other in open_ends if other > start]
            assert all(end <= other for other in open_ends)
            open_ends.append(end)


def test_each_wait_has_an_arrow_from_its_set(npusim):
    trace = traced(npusim, *ATTENTION)[1]
    lanes = lanes_of(trace)

    def latest_slices(flow):
        """Perfetto ties an arrow to the slice that began last."""
        begun = [event for event in lanes[flow["pid"], flow["tid"]] if event["ts"] <= flow["ts"]]
        last = max(event["ts"] for event in begun)
        return {event["name"] for event in begun if event["ts"] == last}

    starts = {event["id"]: event for event in events(trace, "s")}
    ends = events(trace, "t")
    assert len(ends) == len(starts) == sum(event["name"].startswith("WAIT_FLAG") for event in events(trace, "X"))
    assert any(starts[end["id"]]["pid"] != end["pid"] for end in ends)
    for end in ends:
        start = starts[end["id"]]
        assert start["ts"] <= end["ts"] and end["cat"] == f"{start['tid']}To{end['tid']}"
        assert latest_slices(start) & {"SET_FLAG", "SET_CROSS_CORE"}
        waits = [event for event in lanes[end["pid"], end["tid"]] if event["name"].startswith("WAIT_FLAG")]
        assert any(wait["ts"] <= end["ts"] <= wait["ts"] + wait["dur"] + 1e-6 for wait in waits)


def test_counters_add_up_to_the_traffic(npusim):
    run, trace = traced(npusim, *MATMUL)
    for path in ["gm_to_l1", "hbm_read"]:
        curve = [event for event in events(trace, "C") if event["name"] == f"{path} (GB/s)"]
        moved = sum(1e3 * a["args"]["value"] * (b["ts"] - a["ts"]) for a, b in zip(curve, curve[1:]))
        assert moved == pytest.approx(run["traffic"][path]["bytes"], rel=0.005)


def test_cores_and_window_narrow_the_trace(npusim):
    def key(event):
        return event["pid"], event["tid"], event["name"], event["ts"]

    whole = events(traced(npusim, *MATMUL)[1], "X")
    part = events(traced(npusim, *MATMUL, "--trace-cores", "1,3-4", "--trace-window", "6:8")[1], "X")
    cores = {f"core{number}.cubecore0" for number in (1, 3, 4)}
    assert {event["pid"] for event in part} == cores
    assert all(event["ts"] <= 8 and event["ts"] + event["dur"] >= 5.999 for event in part)
    assert {key(event) for event in whole if event["pid"] in cores and 6 < event["ts"] < 8} <= set(map(key, part))
    assert "the trace is empty" in npusim(*MATMUL, "--trace", "t.json", "--trace-window", "9000:").stderr


def test_a_trace_at_its_limit_warns_and_is_whole_up_to_the_cut(npusim):
    whole = events(traced(npusim, *MATMUL)[1], "X")
    assert "reached its limit of 1 MiB" in npusim(*MATMUL, "--trace", "t.json", "--trace-limit", 1).stderr
    assert (npusim.folder / "t.json").stat().st_size < 1.5 * 2**20
    trace = json.loads((npusim.folder / "t.json").read_text())
    cut = trace["otherData"]["truncated_at_us"] - 0.001
    assert sum(event["ts"] < cut for event in events(trace, "X")) == sum(event["ts"] < cut for event in whole) > 0


def test_a_trace_that_may_narrow_holds_whole_cores_and_the_slowest(npusim):
    def by_core(trace):
        cores = defaultdict(list)
        for event in events(trace, "X"):
            cores[int(event["pid"].split(".")[0][4:])].append(event)
        return cores

    whole = by_core(traced(npusim, *MATMUL)[1])
    done = npusim(*MATMUL, "--trace", "t.json", "--trace-limit", 1, "--trace-cores", "auto")
    assert (npusim.folder / "t.json").stat().st_size < 1.5 * 2**20
    trace = json.loads((npusim.folder / "t.json").read_text())
    part = by_core(trace)
    listed = ",".join(map(str, sorted(part)))
    assert 2 < len(part) < len(whole) and all(part[core] == whole[core] for core in part)
    assert trace["otherData"]["narrowed_to_cores"] == listed and "truncated_at_us" not in trace["otherData"]
    assert f"so it holds {len(part)} of them ({listed})" in done.stderr and "warning" not in done.stderr
    assert max(whole, key=lambda core: max(event["ts"] + event["dur"] for event in whole[core])) in part


@pytest.mark.parametrize("buffers", [1, 2])
def test_counters_show_how_full_the_queues_are(npusim, habits, buffers):
    trace = traced(npusim, *habits.options("queues", cured=1, buffers=buffers))[1]
    counters = defaultdict(list)
    for event in events(trace, "C"):
        counters[event["pid"], event["name"]].append((event["ts"], event["args"]["value"]))
    times, filled = zip(*counters["core0.veccore0", "in at UB 0 (filled buffers)"])
    assert list(times) == sorted(times) and len(filled) == 2 * 32
    assert (min(filled), max(filled), filled[-1]) == (0, buffers, 0)
    fills = [event["ts"] for event in events(trace, "X") if event["name"] == "SET_FLAG" and event["tid"] == "MTE2"]
    assert [time for time, now, before in zip(times, filled, (0, *filled)) if now > before] == fills
    depths = [depth for _, depth in counters["core0.veccore0", "VECTOR queue (instructions)"]]
    assert 8 < max(depths) <= 64 and depths[-1] == 0  # the config's queue_depth.vector


def test_memory_does_not_grow_with_the_run(npusim):
    def peak_kib(k):
        problem = ["--kernel", "matmul", "--params", f"m=1024,n=1024,k={k}", "--tiling", "l1_m=64,l1_n=64,l0_k=64"]
        views = ["--explain", "--trials", "0", "--trace", os.devnull, "--csv", "tables"]
        # AddressSanitizer would otherwise hold on to what is freed.
        environment = {**os.environ, "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=1"}
        program = subprocess.Popen([npusim.path, *problem, *views], cwd=npusim.folder, stdout=subprocess.DEVNULL,
                                   env=environment)
        _, status, usage = os.wait4(program.pid, 0)
        assert status == 0
        return usage.ru_maxrss

    assert peak_kib(16384) < peak_kib(2048) + 10 * 1024


def test_tables_agree_with_the_run(npusim):
    run = npusim.json(*ATTENTION, "--csv", "out")
    folder = npusim.folder / "out"
    info = table(folder / "OpBasicInfo.csv")[0]
    assert (info["Op Type"], int(info["Mix Block Dim"])) == ("mix", 2 * int(info["Block Dim"]))
    assert float(info["Task Duration(us)"]) == pytest.approx(run["time_us"], abs=1e-5)
    rows = table(folder / "PipeUtilization.csv")
    assert [row["sub_block_id"] for row in rows[:3]] == ["cube0", "vector0", "vector1"]
    assert rows[0]["aiv_vec_ratio"] == rows[1]["aic_cube_ratio"] == "NA"
    busy_us = [float(row["aic_cube_time(us)"]) for row in rows if row["sub_block_id"] == "cube0"]
    assert sum(busy_us) / len(busy_us) * 1850 == pytest.approx(run["pipes"]["aic_cube"]["busy_cycles"], rel=1e-5)
    loaded_kib = sum(float(row["GM_to_L1_datas(KB)"]) for row in table(folder / "Memory.csv"))
    assert loaded_kib * 1024 == pytest.approx(run["traffic"]["gm_to_l1"]["bytes"])
    instructions, lines = ([row for path in folder.glob(f"*/*_{kind}_exe.csv") for row in table(path)]
                           for kind in ["instr", "code"])
    assert sum(int(row["call_count"]) for row in instructions if row["instr"] != "SCALAR") == run["instructions"]
    assert sum(int(row["call_count"]) for row in lines) == sum(int(row["call_count"]) for row in instructions)


def test_tables_of_an_earlier_runs_cores_go_and_other_files_stay(npusim):
    npusim(*MATMUL, "--tiling", "blocks=4", "--csv", "out")
    (npusim.folder / "out/core3.cubecore0/notes.txt").write_text("mine")
    npusim(*MATMUL, "--tiling", "blocks=1", "--csv", "out")
    assert sorted(path.name for path in npusim.folder.glob("out/*/*")) == [
        "core0.cubecore0_code_exe.csv", "core0.cubecore0_instr_exe.csv", "notes.txt"]
    assert not (npusim.folder / "out/core1.cubecore0").exists()


def test_the_950s_tables_leave_out_the_lanes_of_vector_functions(npusim):
    npusim(*ATTENTION, "--config", "ascend950pr", "--csv", "out")
    assert "aiv_vec_fops" not in table(npusim.folder / "out/ArithmeticUtilization.csv")[0]
