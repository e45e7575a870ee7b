"""`npusim run` and `npusim list`: the screen, the JSON, exit statuses and output files."""

import json
import os
import pty
import signal
import subprocess

import numpy as np
import pytest

SMALL = ["--kernel", "matmul", "--params", "m=256,n=256,k=256"]
LONG = ["--kernel", "matmul", "--params", "m=32768,n=32768,k=32768"]
PIPES = "aic_scalar aic_mte2 aic_mte1 aic_cube aic_fixpipe aic_mte3 aiv_scalar aiv_mte2 aiv_vector aiv_mte3".split()
PATHS = "gm_to_l1 gm_to_ub ub_to_gm l0c_to_gm l1_to_l0a l1_to_l0b hbm_read hbm_write".split()


def test_json_has_the_promised_keys(npusim):
    run = npusim.json(*SMALL, "--check")
    assert (run["schema"], run["kernel"], run["dtype"]) == (1, "matmul", "fp16")
    assert run["params"]["m"] == 256
    assert set(run["tiling"]) == set(npusim.json("list", "matmul")["tiling"])
    assert run["time_us"] == pytest.approx(run["cycles"] / 1850)
    assert run["tflops"] == pytest.approx(2 * 256**3 / run["time_us"] / 1e6)
    assert run["instructions"] > 0
    assert run["bottleneck"] in PIPES + ["hbm", "l2", "launch"]
    assert list(run["pipes"]) == PIPES
    assert all(0 <= pipe["busy_cycles"] <= run["cycles"] for pipe in run["pipes"].values())
    for path in PATHS:
        flow = run["traffic"][path]
        assert flow["gb_per_s"] == pytest.approx(flow["bytes"] / run["time_us"] / 1e3)
    assert run["traffic"]["l0c_to_gm"]["bytes"] == 256 * 256 * 2
    assert 0 <= run["l2"]["hit_rate"] <= 1
    assert run["check"]["passed"] is True
    assert run["diagnostics"] == []


def test_every_key_of_the_json_is_in_the_glossary(npusim, root):
    def keys(value):
        if isinstance(value, list):
            return {key for each in value for key in keys(each)}
        if not isinstance(value, dict):
            return set()
        open_ended = {"params", "tiling", "details", "changes", "timeline"}
        return set(value).union(*(keys(each) for key, each in value.items() if key not in open_ended))

    glossary = (root / "docs" / "metrics.md").read_text()
    words = {word for code in glossary.split("`")[1::2] for word in code.replace("[]", "").split(".")}
    run = npusim.json(*SMALL, "--tiling", "l1_m=16,l1_n=16", "--check", "--explain")
    assert keys(run) - words == {"c"}


def test_the_screen_agrees_with_the_json_and_fits_a_terminal(npusim):
    done = npusim("--config", "ascend.yaml", "--kernel", "fa", "--params", "sq=512,skv=512", "--json", "run.json")
    run = json.loads((npusim.folder / "run.json").read_text())
    assert f"{run['cycles']:,} cycles, {run['time_us']:.2f} us" in done.stdout
    for label in ["TFLOPS", "Bottleneck", "aic_cube", "aiv_vector", "With padding", "hit rate", "Buffers", "Balance"]:
        assert label in done.stdout
    lines = done.stdout.splitlines()
    assert len(lines) <= 45
    assert max(len(line) for line in lines if not line.startswith(("Params", "Tiling"))) <= 100
    assert done.stderr == ""


def test_the_printed_tiling_repeats_the_run(npusim):
    lines = dict(line.split(None, 1) for line in npusim(*SMALL).stdout.splitlines()[1:3])
    again = npusim("run", "--kernel", "matmul", "--params", lines["Params"], "--tiling", lines["Tiling"], "--json", "-")
    assert again.stdout == npusim(*SMALL, "--json", "-").stdout


def test_views_and_data_leave_the_cycles_alone(npusim):
    views = ["--check", "--explain", "--report", "r.html", "--trace", "t.json", "--csv", "tables"]
    assert npusim.json(*SMALL, *views)["cycles"] == npusim.json(*SMALL)["cycles"]


def test_set_config_and_l2_take_effect(npusim):
    copy = ["--kernel", "elementwise", "--params", "op=copy,shape=2048x2048"]
    cold = npusim.json(*copy)
    assert npusim.json(*copy, "--set", "memory.hbm.bandwidth_gb_per_s=400")["cycles"] > 2 * cold["cycles"]
    assert npusim.json(*copy, "--config", "ascend910b3.yaml")["cores"]["vector"]["available"] == 40
    assert (cold["l2"]["hit_rate"], npusim.json(*copy, "--l2", "warm")["l2"]["hit_rate"]) == (0, 1)


def test_tensors_go_in_and_out_as_raw_files(npusim):
    a, b = np.random.default_rng(0).integers(-4, 5, (2, 256, 256)).astype(np.float16)
    a.tofile(npusim.folder / "a.bin")
    b.tofile(npusim.folder / "b.bin")
    npusim(*SMALL, "--input", "a=a.bin", "--input", "b=b.bin", "--output", "c=c.bin")
    c = np.fromfile(npusim.folder / "c.bin", np.float16).reshape(256, 256)
    assert np.array_equal(c, a.astype(np.float32) @ b.astype(np.float32))


def test_list_names_kernels_configs_and_keys(npusim):
    text = npusim("list").stdout
    assert all(name in text for name in ["matmul", "fa", "ascend.yaml", "ascend910b4.yaml"])
    assert "a multiple of 16" in npusim("list", "matmul").stdout


def test_help_and_the_manual_cover_the_same_options(npusim, root):
    manual = (root / "docs" / "cli.md").read_text()
    overview = npusim("--help").stdout
    options = [line.split()[0] for line in overview.splitlines() if line.startswith("  --")]
    commands = overview.split("describes each):\n")[1].split("\n\n")[0].splitlines()
    assert len(options) > 15 and len(commands) > 5
    assert [name for name in options + [line.split()[0] for line in commands] if f"`{name}" not in manual] == []
    assert npusim("--version").stdout.startswith("npusim ")


@pytest.mark.parametrize("arguments, words", [
    (["run"], "give --kernel"),
    (["rnu"], "did you mean 'run'"),
    (["--kernel", "matmull"], "did you mean 'matmul'"),
    (["list", "matmull"], "did you mean 'matmul'"),
    (["--kernel", ""], "--kernel"),
    (SMALL + ["--explian"], "did you mean '--explain'"),
    (SMALL + ["stray"], "unexpected argument 'stray'"),
    (SMALL + ["--kernel", "fa"], "--kernel"),
    (SMALL + ["--case", "add.yaml"], "not both"),
    (SMALL + ["--json"], "--json"),
    (SMALL + ["--params", "batch=two"], "'batch' is 'two'"),
    (SMALL + ["--dtype", "fp17"], "--dtype is 'fp17'"),
    (SMALL + ["--l2", "hot"], "--l2 is 'hot'"),
    (SMALL + ["--tiling", "l1_m=256,l1_n=256"], "L0C"),
    (SMALL + ["--config", "absent.yaml"], "absent.yaml"),
    (SMALL + ["--set", "clock=1"], "clock"),
    (SMALL + ["--input", "a"], "NAME=FILE"),
    (SMALL + ["--input", "a=absent.bin"], "absent.bin: cannot read"),
    (SMALL + ["--output", "z=z.bin"], "unknown output tensor 'z'"),
    (SMALL + ["--trace", "absent/t.json"], "absent/t.json: cannot write"),
    (SMALL + ["--trace", "out"], "both name out"),
    (SMALL + ["--trace", "t.json", "--trace-cores", "0,24"], "from 0 to 23"),
    (SMALL + ["--trace", "t.json", "--trace-window", "5:2"], "FROM below TO"),
    (SMALL + ["--trace-cores", "0"], "need --trace"),
    (SMALL + ["--trials", "-1"], "--trials is '-1'"),
])
def test_bad_input_is_named_and_leaves_no_file(npusim, arguments, words):
    outputs = ["--report", "out", "--csv", "tables"] if arguments[:4] == SMALL and "need" not in words else []
    done = npusim(*arguments[:4], *outputs, *arguments[4:], status=2)
    assert done.stderr.startswith("error: ") and words in done.stderr
    assert done.stdout == ""
    assert list(npusim.folder.iterdir()) == []


def test_a_message_cannot_steer_the_terminal(npusim):
    assert "\x1b" not in npusim(*SMALL, "--config", "\x1b[2J.yaml", status=2).stderr


def test_a_failed_write_is_an_error(npusim):
    assert "cannot write" in npusim(*SMALL, "--json", "/dev/full", status=2).stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_long_run_shows_progress_and_stops_without_touching_its_outputs(npusim, stop):
    (npusim.folder / "run.json").write_text("earlier")
    screen, terminal = pty.openpty()
    views = ["--json", "run.json", "--trace", "t.json", "--trace-limit", "1", "--report", "r.html", "--csv", "tables"]
    with subprocess.Popen([npusim.path, *LONG, *views], cwd=npusim.folder, stderr=terminal) as program:
        os.close(terminal)
        try:
            assert b"simulating" in os.read(screen, 4096)
            program.send_signal(stop)
            assert program.wait(timeout=30) == 130
        finally:
            program.kill()
            os.close(screen)
    assert [path.name for path in npusim.folder.iterdir()] == ["run.json"]
    assert (npusim.folder / "run.json").read_text() == "earlier"


def test_an_output_never_replaces_an_input(npusim, tmp_path):
    config = tmp_path / "my.yaml"
    config.write_text("chip.clock_mhz: 1000\n")
    assert "which this command reads" in npusim(*SMALL, "--config", config, "--json", "my.yaml", status=2).stderr
    assert config.read_text() == "chip.clock_mhz: 1000\n"


def test_a_log_that_takes_standard_output_is_not_replaced(npusim, tmp_path):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    with open(log, "a") as stream:
        assert subprocess.run([npusim.path, *SMALL, "--json", "/dev/stdout"], stdout=stream).returncode == 2
    assert log.read_text() == "earlier\n"


def test_files_are_written_though_nobody_reads_the_screen(npusim, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    subprocess.run([npusim.path, "--kernel", "fa", "--explain", "--trials", "0", "--json", "o.json"], stdout=writer,
                   cwd=tmp_path)
    os.close(writer)
    assert [path.name for path in tmp_path.iterdir()] == ["o.json"]


def test_a_folder_does_not_hide_a_shipped_config(npusim, tmp_path):
    cycles = npusim.json(*SMALL, "--config", "ascend910b4")["cycles"]
    (tmp_path / "ascend910b4").mkdir()
    assert npusim.json(*SMALL, "--config", "ascend910b4")["cycles"] == cycles


def test_a_key_given_both_nested_and_dotted_is_refused(npusim, tmp_path):
    (tmp_path / "my.yaml").write_text("chip: {clock_mhz: 1000}\nchip.clock_mhz: 2000\n")
    assert "my.yaml:2: 'chip.clock_mhz' is given twice" in npusim(*SMALL, "--config", "my.yaml", status=2).stderr
