import shlex

import numpy as np
import pytest

from own_code import TENSORS, TOTAL, TRIPLE, make_project


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return make_project(tmp_path_factory.mktemp("project"))


@pytest.fixture
def case(project):
    def write(text):
        (project / "case.yaml").write_text(text)
        return "--case", project / "case.yaml"
    return write


def rejections(result, key):
    return {each["tiling"][key]: each.get("rejected") for each in result["candidates"]}


@pytest.mark.parametrize("name, basis", [("plain", "the default tiling's outputs"), ("expect", "'expect'")])
def test_a_tiling_that_skips_work_is_rejected(npusim, project, name, basis):
    result = npusim.json("tune", "--case", project / f"{name}.yaml", "--sweep", "tile=256,2048,10240",
                         "--output", "z=z.npy")
    rejected = rejections(result, "tile")
    assert not rejected[256] and not rejected[2048] and "16,384 elements (16.7%) of 'z'" in rejected[10240]
    assert result["best"]["tiling"]["tile"] == 2048 and result["compared_with"] == basis
    assert [each.get("checked") for each in result["candidates"]] == [False, True, None]
    assert (np.load(npusim.folder / "z.npy") == 3).all()


@pytest.mark.parametrize("text", [TRIPLE.replace("fill: 1", "fill: 0"),
                                  TRIPLE.replace("value: 256", "value: 256, control: true")],
                         ids=["zeros hide it", "timed without data"])
def test_leaders_are_checked_until_one_is_right(npusim, case, text):
    sweep = ("tune", *case(text), "--sweep", "blocks=48", "--sweep", "tile=256,2048,4096,8192", "--state", "state")
    result = npusim.json(*sweep, "--jobs", 1)
    rejected = rejections(result, "tile")
    assert "never stored" in rejected[4096] and "never stored" in rejected[8192]
    assert result["best"]["tiling"]["tile"] == 2048
    assert npusim.json(*sweep[:-2], "--jobs", 3) == result == npusim.json(*sweep)


def test_a_race_never_wins(npusim, case):
    text = """source: kernels.asc\nentry: copy\nblocks: 1\nauto_sync: false\nargs:
      - {name: x, dtype: fp32, shape: [64], fill: 0}
      - {name: z, dtype: fp32, shape: [64], output: true}
      - {name: waits, value: 9}"""
    result = npusim.json("tune", *case(text), "--sweep", "waits=0,1,9")
    assert rejections(result, "waits")[0].startswith("race") and result["best"]["tiling"]["waits"] == 1


def test_nothing_wins_if_all_are_wrong(npusim, project):
    done = npusim("tune", "--case", project / "plain.yaml", "--tiling", "tile=10240", "--sweep", "blocks=4,8", status=1)
    assert "wrong data" in done.stderr and "Best" not in done.stdout


def test_a_default_that_fails_leaves_the_rule_that_outputs_are_stored(npusim, case):
    result = npusim.json("tune", *case(TRIPLE.replace("value: 256", "value: 24576")), "--sweep", "tile=2048,10240")
    assert "never stored" in rejections(result, "tile")[10240] and result["best"]["tiling"]["tile"] == 2048
    assert result["compared_with"] == "" and "the default tiling fails" in result["warnings"][0]


def test_a_search_starts_with_all_cores_and_leaves_the_size_alone(npusim, project):
    result = npusim.json("tune", "--case", project / "plain.yaml", "--tiling", "BUFFERS=2", "--budget", 12)
    assert set(result["space"]) == {"blocks", "tile"}
    assert result["candidates"][1]["tiling"] == {"blocks": 48, "total": TOTAL, "tile": 256, "BUFFERS": 2}
    best = result["best"]["tiling"]
    assert TOTAL % (best["blocks"] * best["tile"]) == 0 and result["best"]["cycles"] < result["default"]["cycles"]


def test_a_macro_that_the_source_leaves_open_is_a_key(npusim, project):
    sweep = ("tune", "--case", project / "plain.yaml", "--sweep", "BUFFERS=1,2,nonsense")
    result = npusim.json(*sweep)
    assert "does not compile" in rejections(result, "BUFFERS")["nonsense"]
    assert result["candidates"][0]["cycles"] > result["candidates"][1]["cycles"] == result["default"]["cycles"]
    assert result["default"]["tiling"] == result["best"]["tiling"] and result["best"]["tiling"]["BUFFERS"] == 2


def test_template_arguments_and_the_tiling_key_are_keys(npusim, case, project):
    fixed = case("source: fixed.asc\nentry: fixed<float, SIZE>\ndefines: {SIZE: 256}\ntiling_key: 1\nblocks: 4\n"
                 "args:\n" + TENSORS)
    result = npusim.json("tune", *fixed, "--sweep", "tiling_key")
    assert result["space"] == {"tiling_key": [1, 2]} and result["best"]["tiling"]["tiling_key"] == 2
    result = npusim.json("tune", *fixed, "--sweep", "TILE=512", "--sweep", "SKIPS=false,true")
    assert "wrong data" in rejections(result, "SKIPS")["true"]
    assert result["best"]["cycles"] < result["default"]["cycles"]
    assert "expected a whole number or a name" in npusim("plan", *fixed, "--tiling", "TILE=1>();int x", status=2).stderr


def test_each_swept_problem_has_its_own_reference(npusim, case):
    text = "params: {n: 8192}\n" + TRIPLE.replace(str(TOTAL), "n")
    result = npusim.json("tune", *case(text), "--sweep", "n=8192,12288", "--sweep", "tile=2048,3072")
    assert ["rejected" in each for each in result["candidates"]] == [False, True, True, False]


def test_a_programs_macro_is_swept_and_the_winner_runs_as_printed(npusim, project):
    sweep = ("tune", project / "program.asc", "--sweep", "TILE=256,10240,2048")
    done = npusim(*sweep, "--json", "tuned.json")
    assert "rejected: wrong data" in done.stdout and "own words" not in done.stdout + done.stderr
    command = shlex.split(done.stdout.splitlines()[-1])
    assert command[-2:] == ["--define", "TILE=2048"]
    assert f"Best: {npusim.json(*command[1:])['cycles']:,} cycles" in done.stdout


def test_an_executables_arguments_and_blocks_are_tuned(npusim, project):
    npusim("cc", "-O2", project / "program.asc", "-o", "program")
    result = npusim.json("tune", "program", "--define", "tile=256", "--budget", 6, "--", "{tile}")
    assert set(result["space"]) == {"blocks", "tile"} and result["candidates"][1]["tiling"]["blocks"] == 48
    assert result["best"]["launches"][0]["blocks"] == result["best"]["tiling"]["blocks"] > 4

    result = npusim.json("tune", "program", "--sweep", "tile=256,2048,10240", "--", "{tile}", "random")
    assert result["best"]["tiling"] == {"tile": 2048} and "from run to run" in result["warnings"][0]
    result = npusim.json("tune", "program", "--sweep", "tile=256,10240", "--", "{tile}", "verify")
    assert "status 1" in rejections(result, "tile")[10240]
    assert "did you mean 'triple.blocks'" in npusim("tune", "program", "--sweep", "tripel.blocks=2", status=2).stderr


@pytest.mark.parametrize("options, message", [
    (("--sweep", "TILES=1,2"), "did you mean 'TILE'"),
    (("--sweep", "TOTAL=1,2"), "put that #define under #ifndef TOTAL"),
    (("--params", "n=1"), "a program has no --params"),
    (("--kernel", "fa"), "only one"),
    (("--output", "z=z.bin"), "a program"),
])
def test_bad_input_for_a_program_is_named(npusim, project, options, message):
    assert message in npusim("tune", project / "program.asc", *options, status=2).stderr
