import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from conftest import Program

SOURCES = Path(__file__).parent / "programs"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("program")
    Program(folder)("cc", SOURCES / "main.asc", SOURCES / "kernels.asc", "--cce-auto-sync=off", "-o", "program")
    return folder / "program"


@pytest.fixture
def execute(npusim, program, tmp_path):
    """Returns what the program prints, and the run."""
    def run(*arguments, options=(), status=0):
        done = npusim("exec", program, "--json", "run.json", *options, "--", *arguments, status=status)
        return done.stdout, json.loads((tmp_path / "run.json").read_text())
    return run


def test_the_example_runs_from_its_source_with_every_view(npusim, root, tmp_path):
    source = root / "examples" / "program" / "norm.asc"
    done = npusim("exec", source, "--check", "--explain", "--report", "r.html", "--trace", "t.json", "--csv", "csv")
    assert "the length is now 1.0000" in done.stdout and "norm.asc:" in done.stdout and done.stderr == ""
    assert "sum_squares" in (tmp_path / "r.html").read_text() and "norm.asc:63" in (tmp_path / "t.json").read_text()
    narrowed = npusim.json("exec", source, "--launch", 1)
    assert [launch["name"] for launch in narrowed["launches"]] == ["scale"]


def test_a_program_runs_alone_with_a_line_for_each_launch(program):
    done = subprocess.run([program, "launches"], capture_output=True, text=True, timeout=60, check=True,
                          preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert done.stdout == "116 116 116 "
    first, limit, *others = done.stderr.splitlines()
    assert "fill" in first and "launch.first_start_ns" in limit
    assert ["gather<float, 100>" in line for line in others] == [True] * 3


def test_only_a_launch_that_finds_l2_empty_pays_for_being_the_first(npusim, program):
    def cycles(nanoseconds, l2):
        result = npusim.json("exec", program, "--set", "chip.clock_mhz=1000", "--set",
                             f"launch.first_start_ns={nanoseconds}", "--l2", l2, "--", "launches")
        return [launch["cycles"] for launch in result["launches"]]

    for l2, extra in (("warm", [9000, 0, 0, 0]), ("cold", [9000] * 4)):
        assert [paid - free for paid, free in zip(cycles(9000, l2), cycles(0, l2))] == extra


def test_kernels_may_lie_in_a_shared_library(npusim, tmp_path):
    npusim("cc", "-shared", SOURCES / "kernels.asc", "--cce-auto-sync=off", "-o", "libkernels.so")
    (tmp_path / "main.cpp").write_text("""#include "acl/acl.h"
        #include "aclrtlaunch_fill.h"
        int main() {
          void* out; aclrtSetDevice(0); aclrtMalloc(&out, 32, ACL_MEM_MALLOC_HUGE_FIRST);
          return ACLRT_LAUNCH_KERNEL(fill)(1, nullptr, out, 7);
        }""")
    npusim("cc", "main.cpp", tmp_path / "libkernels.so", "-o", "main")
    assert [launch["name"] for launch in npusim.json("exec", "./main")["launches"]] == ["fill"]


def test_equal_launches_are_grouped_and_l2_carries_over(execute):
    warm, cold = (execute("launches", options=["--check", "--l2", state])[1] for state in ("warm", "cold"))
    assert len(cold["launches"]) == 4 and [group["count"] for group in cold["launch_groups"]] == [1, 3]
    assert warm["launches"][3]["cycles"] < cold["launches"][3]["cycles"] and warm["diagnostics"] == []


def test_the_platform_follows_the_config_and_keeps_the_systems_workspace(execute):
    assert execute("workspace", options=["--config", "ascend910b4.yaml"])[0].startswith(f"{16 << 20} {16 << 20} 20")


def test_the_host_and_the_device_may_each_define_a_function_of_one_signature(execute):
    assert execute("twins")[0].startswith("20 1000 ")


def test_events_measure_simulated_time(execute):
    printed, run = execute("events")
    assert float(printed[:8]) == pytest.approx(run["launches"][1]["time_us"], abs=0.002)


def test_events_order_streams_and_the_host_gets_a_copy_only_once_it_has_waited(execute):
    printed, run = execute("ordered", options=["--check"])
    assert printed.startswith("0 5 8 8") and run["diagnostics"] == []


def test_a_program_for_ascend_950_gets_that_chip(npusim):
    npusim("cc", SOURCES / "main.asc", SOURCES / "kernels.asc", "--npu-arch=dav-3510", "-o", "later")
    assert npusim("exec", "./later", "--", "chip").stdout.startswith("Ascend950PR 3510 256")
    assert "use --config ascend950pr" in npusim("exec", "./later", "--config", "ascend", "--", "chip", status=1).stderr


def test_a_loop_of_launches_does_not_grow(npusim, program):
    def peak_mib(launches):
        child = subprocess.Popen([npusim.path, "exec", "--check", program, "--", "loop", str(launches)],
                                 stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        return usage.ru_maxrss / 1024

    peak_mib(1)  # the linker counts too, until the cache has its work
    assert peak_mib(1000) < peak_mib(50) + 8


@pytest.mark.parametrize("name, printed, kind, words", [
    ("long copy", "107000", "bounds", "aclrtMalloc gave 32 B"),
    ("freed", "107000", "bounds", "has been freed"),
    ("device pointer", "", "crash", "copy the bytes with aclrtMemcpy"),
    ("no wait", "", "race", "aclrtSynchronizeStream"),
    ("wrong stream", "", "race", "for that one's stream"),
    ("two streams", "", "race", "while a copy may still be writing it; order the two streams"),
    ("exit", "", "crash", "exits with status 3"),
    ("host loop", "", "crash", "--host-timeout"),
    ("spin", "507015", "crash", "--timeout"),
    ("auto sync", "", "race", "PipeBarrier<PIPE_V>"),
])
def test_a_fault_names_its_line_and_keeps_the_launches_before_it(execute, name, printed, kind, words):
    text, run = execute(name, options=["--check", "--timeout", 0.1, "--host-timeout", 0.5], status=1)
    lines = (SOURCES / "main.asc").read_text().splitlines()
    found = run["diagnostics"][0]
    assert found["kind"] == kind and words in found["message"] and text.startswith(printed)
    assert lines[found["locations"][0]["line"] - 1].endswith(f"// {name}")
    assert run["launches"][0]["completed"]


@pytest.mark.parametrize("name, words", [("no device", "aclrtSetDevice"), ("never stored", "were never stored")])
def test_a_slip_is_a_warning(execute, name, words):
    found = execute(name, options=["--check"])[1]["diagnostics"][0]
    assert found["severity"] == "warning" and words in found["message"]


@pytest.mark.parametrize("name, words", [("side by side", "each is timed alone"), ("events", "copies take no time"),
                                         ("ordered", "the host's own loads"), ("tiling", "matmul_tiling")])
def test_a_limit_of_the_model_is_stated(execute, name, words):
    assert words in str(execute(name, options=["--check"])[1]["limits"])


def test_npusim_goes_on_when_its_file_has_been_replaced(npusim, root, tmp_path):
    shutil.copy(npusim.path, tmp_path / "old")
    with open(tmp_path / "old", "rb") as old:
        (tmp_path / "old").unlink()
        npusim.path = f"/proc/self/fd/{old.fileno()}"
        done = npusim("exec", root / "examples" / "program" / "norm.asc", pass_fds=[old.fileno()])
    assert "the length is now 1.0000" in done.stdout


@pytest.mark.parametrize("option, words", [
    ("--npu-arch=dav-100", "dav-2201"), ("--wobble", "unknown option"), ("--cce-auto-sync=maybe", "on or off"),
    ("absent.asc", "no such file"),
])
def test_a_bad_command_is_refused(npusim, option, words):
    assert words in npusim("cc", SOURCES / "kernels.asc", option, status=2).stderr
