"""The project's own baseline and its error against silicon."""

import yaml


def test_no_kernel_has_moved_from_the_baseline(npusim, root):
    baseline = root / "traces" / "baseline.yaml"
    npusim("regress", baseline)
    guarded = {case["kernel"] for case in yaml.safe_load(baseline.read_text())["cases"]}
    assert guarded == {kernel["name"] for kernel in npusim.json("list")["kernels"]}


def test_the_error_against_silicon_has_not_grown(npusim, root):
    result = npusim.json("validate", root / "traces" / "measurements.csv", "--max-time-us", 4200)
    known, vendor = result["schedules"]["known"], result["schedules"]["vendor"]
    assert known["mean_error"] < 0.075
    assert known["median_error"] < 0.042
    assert known["max_error"] < 0.48
    assert sum(abs(row["error"]) > 0.2 for row in result["rows"] if row["schedule"] == "known") <= 4
    assert vendor["mean_error"] < 0.125
    assert vendor["median_error"] < 0.082
    groups = {group["name"]: group for group in result["groups"]}
    assert groups["tuner_256x512x1024"]["correlation"] > 0.8
    assert max(group["pick_loss"] for group in groups.values()) < 0.07
