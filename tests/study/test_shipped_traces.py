"""The project's own baseline and its error against silicon."""

import yaml


def test_no_kernel_has_moved_from_the_baseline(npusim, root):
    baseline = root / "traces" / "baseline.yaml"
    npusim("regress", baseline)
    guarded = {case["kernel"] for case in yaml.safe_load(baseline.read_text())["cases"]}
    assert guarded == {kernel["name"] for kernel in npusim.json("list")["kernels"]}


def validated(npusim, root, chip, schedules, longest_us):
    return npusim.json("validate", root / "traces" / "measurements.csv", "--chip", chip, "--schedule", schedules,
                       "--max-time-us", longest_us)


def test_the_error_against_vendor_kernels_has_not_grown(npusim, root):
    assert validated(npusim, root, "*910*", "vendor", 1300)["overall"]["mean_error"] < 0.16


def test_the_error_against_the_950_has_not_grown(npusim, root):
    schedules = validated(npusim, root, "*950*", "known,vendor", 1300)["schedules"]
    assert schedules["known"]["mean_error"] < 0.083
    assert schedules["known"]["median_error"] < 0.04
    assert schedules["vendor"]["mean_error"] < 0.16


def test_first_launches_are_met_once_they_pay_as_a_program_does(npusim, root):
    launch = yaml.safe_load((root / "configs" / "ascend.yaml").read_text())["launch"]
    errors = npusim.json("validate", root / "traces" / "measurements.csv", "--chip", "*910*", "--source",
                         "ascdevkit,catlass_quant", "--schedule", "known", "--max-time-us", 1300, "--set",
                         f"launch.cold_start_ns={launch['cold_start_ns'] + launch['first_start_ns']}")["overall"]
    assert errors["mean_error"] < 0.055
    assert errors["max_error"] < 0.15


def test_the_error_against_atlas_a2_has_not_grown(npusim, root):
    result = validated(npusim, root, "*910*", "known,rank", 4200)
    known = result["schedules"]["known"]
    assert known["mean_error"] < 0.072
    assert known["median_error"] < 0.058
    assert known["max_error"] < 0.43
    assert sum(abs(row["error"]) > 0.16 for row in result["rows"] if row["schedule"] == "known") <= 4
    groups = {group["name"]: group for group in result["groups"]}
    assert groups["tuner_256x512x1024"]["correlation"] > 0.85
    assert max(group["pick_loss"] for group in groups.values()) < 0.07
