import json
import signal
import subprocess
import time

import psutil
import pytest

SMALL = ("tune", "--kernel", "elementwise", "--params", "shape=512x1024")
# Small tiles make each simulation last long enough to be caught in the act.
SLOW = ("tune", "--kernel", "elementwise", "--params", "shape=2048x1024", "--sweep", "tile=128:256:16")


def start(npusim, *args):
    return subprocess.Popen([npusim.path, *args, "--json", "-"], cwd=npusim.folder, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def wait_for(process, condition):
    while not condition():
        assert process.poll() is None, "it ended first"
        time.sleep(0.002)


def tiling_text(tiling):
    return ",".join(f"{key}={value}" for key, value in tiling.items())


def test_a_sweep_tries_every_combination_and_says_why_some_do_not_fit(npusim):
    args = (*SMALL, "--sweep", "tile=1024,4096,65536", "--sweep", "buffers=1:2")
    result = npusim.json(*args)
    candidates = result["candidates"]
    assert [(c["tiling"]["tile"], c["tiling"]["buffers"]) for c in candidates] == [
        (tile, buffers) for tile in (1024, 4096, 65536) for buffers in (1, 2)]
    assert ["rejected" in c for c in candidates] == [False] * 4 + [True] * 2
    assert "UB" in candidates[-1]["rejected"]
    assert result["best"]["cycles"] == min(c["cycles"] for c in candidates[:4])

    alone = npusim.json("run", *SMALL[1:], "--tiling", tiling_text(candidates[1]["tiling"]))
    for key in ("cycles", "time_us", "bottleneck"):
        assert candidates[1][key] == alone[key]
    assert candidates[1]["traffic"]["gm_to_ub"]["bytes"] == 2 * 2 * 512 * 1024
    assert npusim(*args).stdout.count("rejected: ") == 2


def test_the_printed_winner_runs_as_printed(npusim):
    printed = npusim(*SMALL, "--budget", 6).stdout.split()
    assert printed[-2] == "--tiling"
    assert npusim.json("run", *SMALL[1:], *printed[-2:]) == npusim.json(*SMALL, "--budget", 6)["best"]


@pytest.mark.parametrize("budget", [1, 2, 7])
def test_a_search_keeps_to_its_budget_and_never_loses_to_the_default(npusim, budget):
    result = npusim.json(*SMALL, "--budget", budget)
    assert len(result["candidates"]) == result["search"]["simulated"] == budget
    assert result["best"]["cycles"] <= result["default"]["cycles"] == npusim.json("run", *SMALL[1:])["cycles"]


def test_every_kernel_can_be_tuned(npusim):
    for kernel in npusim.json("list")["kernels"]:
        result = npusim.json("tune", "--kernel", kernel["name"], "--budget", 2)
        assert result["space"] and not any("rejected" in c for c in result["candidates"]), kernel["name"]


def test_fixed_keys_stay_fixed(npusim):
    result = npusim.json(*SMALL, "--tiling", "blocks=3", "--budget", 6)
    assert {c["tiling"]["blocks"] for c in result["candidates"]} == {3}


def test_an_ample_budget_proves_the_optimum_of_a_sweep(npusim):
    space = (*SMALL, "--sweep", "blocks=1,2,48", "--sweep", "tile=1024,4096", "--l2", "warm")
    searched, swept = npusim.json(*space, "--budget", 100), npusim.json(*space)
    assert searched["search"]["proved_best"] and searched["search"]["pruned"] > 0
    assert searched["best"]["cycles"] == min(swept["best"]["cycles"], swept["default"]["cycles"])


def test_any_number_of_jobs_gives_one_answer(npusim):
    assert len({npusim(*SMALL, "--budget", 12, "--jobs", jobs, "--json", "-").stdout for jobs in (1, 2, 5)}) == 1


def test_a_workers_death_costs_one_candidate_which_a_resumed_sweep_makes_up(npusim):
    def kill_a_worker():
        for worker in psutil.Process(process.pid).children():
            try:
                worker.suspend()
                while worker.status() not in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE):
                    time.sleep(0.001)
                if worker.status() == psutil.STATUS_STOPPED:
                    worker.kill()
                    return True
            except psutil.NoSuchProcess:
                pass
        return False

    process = start(npusim, *SLOW, "--jobs", "1", "--state", "state")
    wait_for(process, kill_a_worker)
    output, messages = process.communicate()
    assert process.returncode == 0 and messages.count("warning: lost") == 1

    whole = npusim.json(*SLOW)
    lost = [hurt for hurt, sound in zip(json.loads(output)["candidates"], whole["candidates"]) if hurt != sound]
    assert len(lost) == 1 and "died" in lost[0]["rejected"]
    assert npusim.json(*SLOW, "--state", "state") == whole


@pytest.mark.parametrize("ending, status", [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_an_interrupted_search_resumes_and_loses_nothing(npusim, tmp_path, ending, status):
    search = (*SLOW, "--sweep", "buffers=1,2", "--budget", "8")
    state = tmp_path / "state"
    process = start(npusim, *search, "--jobs", "1", "--state", "state")
    wait_for(process, lambda: state.exists() and state.read_text().count("\n") >= 3)
    process.send_signal(ending)
    process.communicate()
    assert process.returncode == status
    kept = state.read_text()

    resumed = npusim(*search, "--state", "state", "--json", "-")
    assert f"{kept.count(chr(10)) - 1} results came from state" in resumed.stderr
    assert state.read_text().startswith(kept) and state.read_text().count("\n") == 1 + 8
    assert json.loads(resumed.stdout) == npusim.json(*search)


def test_a_state_cut_inside_a_line_resumes(npusim, tmp_path):
    search = (*SMALL, "--budget", 4, "--jobs", 1, "--state", "state")
    whole = npusim.json(*search)
    text = (tmp_path / "state").read_text()
    (tmp_path / "state").write_text(text[:-40])
    assert npusim.json(*search) == whole
    assert (tmp_path / "state").read_text() == text


def test_the_state_of_another_search_or_another_file_is_refused_and_kept(npusim, tmp_path):
    npusim(*SMALL, "--budget", 2, "--state", "state")
    for change, reason in ((("--dtype", "fp32"), "dtype"), (("--set", "memory.hbm.efficiency=0.5"), "config")):
        assert f"its {reason} is" in npusim(*SMALL, *change, "--state", "state", status=2).stderr
    (tmp_path / "notes").write_text("precious\n")
    assert "not a state file" in npusim(*SMALL, "--state", "notes", status=2).stderr
    assert (tmp_path / "notes").read_text() == "precious\n"


@pytest.mark.parametrize("args, message", [
    (("--sweep", "tiles=1"), "did you mean 'tile'"),
    (("--sweep", "tile="), "has no values"),
    (("--sweep", "tile=9:1"), "not a range"),
    (("--sweep", "tile=128,buffers=2"), "its own --sweep"),
    (("--sweep", "tile=128", "--sweep", "tile=256"), "given twice"),
    (("--sweep", "tile=128", "--tiling", "tile=256"), "both fixed"),
    (("--sweep", "tile=1:100000", "--sweep", "blocks=1:48"), "limit of 100000"),
    (("--sweep", "tile=65536,131072"), "no tiling ran"),
    (("--params", "op=ad"), "'op' is 'ad'"),
    (("--budget", "0"), "--budget"),
])
def test_bad_input_is_named(npusim, args, message):
    assert message in npusim(*SMALL, *args, status=2).stderr


def test_tilings_that_are_too_close_to_rank_are_counted(npusim):
    sweep = ["tune", "--kernel", "elementwise", "--params", "shape=1024x1024", "--sweep"]
    assert "The first 2 lie within 5%" in npusim(*sweep, "blocks=1,47,48").stdout
    assert "lie within" not in npusim(*sweep, "blocks=1,48").stdout
