from pathlib import Path

import npusim

PROGRAM = Path(__file__).parents[1] / "study" / "own_code" / "program.asc"


def test_a_program_is_tuned_run_and_compared(tmp_path):
    tuning = npusim.tune(program=PROGRAM, args=["{tile}"], sweep={"tile": [256, 2048, 10240]})
    assert [row["rejected"] is None for row in tuning.rows()] == [True, True, False]
    slow, fast = (npusim.run_program(PROGRAM, [tile]) for tile in (256, 2048))
    assert fast.cycles == tuning.best.cycles and "own words" in fast.messages
    assert not any(column.startswith(("sources", "timeline")) for column in fast.row())

    slow.save(tmp_path / "slow.json")
    difference = npusim.diff(tmp_path / "slow.json", fast)
    assert difference.change < 0
    assert sum(row["change"] for row in difference.rows()) == fast.cycles - slow.cycles
    assert "aiv_mte2" in [row["name"] for row in difference.rows("pipes")]


def test_regress_returns_the_cases_that_moved(tmp_path):
    baseline = tmp_path / "b.yaml"
    baseline.write_text("cases:\n  - {name: add, kernel: elementwise, params: shape=1024x1024}\n")
    assert npusim.regress(baseline, update=True)[0]["status"] == "new"
    assert npusim.regress(baseline, only=["add"])[0]["status"] == "ok"
    assert npusim.regress(baseline, overrides={"memory.hbm.bandwidth_gb_per_s": 400})[0]["status"] == "slower"
