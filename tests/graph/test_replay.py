import csv

import pytest

HEADER = ["Step Id", "Name", "Type", "Accelerator Core", "Start Time(us)", "Duration(us)", "Input Shapes",
          "Input Data Types", "Input Formats", "Output Shapes", "Output Data Types", "Output Formats"]
PRODUCT = ["MatMulV2", "AI_CORE", "1\t", 40.5, '"256,512;1024,512"', "FLOAT16;FLOAT16", "ND;ND", '"256,1024"',
           "FLOAT16", "ND"]
ROWS = [
    [1, "first", *PRODUCT],
    [1, "sum", "Add", "AI_VECTOR_CORE", "2\t", 9.5, '"64,1024;1024"', "DT_BF16;DT_BF16", "ND;ND", '"64,1024"',
     "DT_BF16", "ND"],
    [1, "conv", "Conv2D", "AI_CORE", "3\t", 9.5, '"1,3,8,8"', "FLOAT", "NCHW", '"1,3,8,8"', "FLOAT", "NCHW"],
    [1, "gather", "hcom_allGather_", "COMMUNICATION", "4\t", 100, *["N/A"] * 6],
    [2, "second", *PRODUCT],
]


def write(path, rows, encoding="utf-8", **dialect):
    with open(path, "w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


@pytest.fixture
def profile(tmp_path):
    return write(tmp_path / "kernel_details.csv", [HEADER, *ROWS])


def times(result):
    return [(launch["name"], launch["measured_us"], launch["simulated_us"]) for launch in result["launches"]]


def test_launches_run_as_the_kernel_would_alone_and_equal_ones_once(npusim, profile):
    result = npusim.json("replay", profile)
    alone = npusim.json("--kernel", "matmul", "--params", "m=256,n=1024,k=512,trans_b=1")["time_us"]
    assert times(result)[:2] == [("first", 40.5, alone), ("second", 40.5, alone)]
    assert result["simulations"] == 2
    stakes = [launch["at_stake_us"] for launch in result["launches"]]
    assert stakes == sorted(stakes, reverse=True)


def test_the_covered_share_and_the_rest_are_stated(npusim, profile):
    result = npusim.json("replay", profile)
    assert result["covered"]["share"] == pytest.approx(90.5 / 200)
    assert result["covered"]["share_of_ai_cores"] == pytest.approx(0.905)
    assert [gap["type"] for gap in result["not_covered"]] == ["hcom_allGather_", "Conv2D"]
    assert npusim.json("replay", profile, "--step", 2)["covered"]["share"] == 1


def test_another_chip_is_projected_by_the_ratio_of_simulations(npusim, profile):
    fast, slow = (npusim.json("replay", profile, "--step", 2, "--config", chip)["projected_us"]
                  for chip in ("ascend910b1", "ascend910b4"))
    result = npusim.json("replay", profile, "--step", 2, "--config", "ascend910b4", "--measured-on", "ascend910b1")
    assert slow > fast and result["projected_us"] == pytest.approx(40.5 * slow / fast)


def test_a_profile_saved_by_a_spreadsheet_reads_the_same(npusim, profile, tmp_path):
    rows = [[str(cell).replace(".", ",") if isinstance(cell, float) else cell for cell in row] for row in ROWS]
    saved = write(tmp_path / "saved.csv", [["My profile"], [], [name.upper() for name in HEADER], *rows, [""] * 12],
                  "utf-8-sig", delimiter=";")
    assert times(npusim.json("replay", saved)) == times(npusim.json("replay", profile))


@pytest.mark.parametrize("rows, words", [
    ([HEADER], "no launches"),
    ([HEADER[:6], ROWS[0][:6]], "record it at level 1"),
    ([HEADER, [*ROWS[0][:5], "fast", *ROWS[0][6:]]], "bad.csv:2"),
    ([["a", "b"], [1, 2]], "Duration(us)"),
])
def test_bad_profiles_are_refused(npusim, tmp_path, rows, words):
    assert words in npusim("replay", write(tmp_path / "bad.csv", rows), status=2).stderr


@pytest.mark.parametrize("name, launches", [("kernel_details_cnn.csv", 191), ("op_summary_memoryl0.csv", 21)])
def test_real_profiles_are_read_whole(npusim, root, name, launches):
    path = root.parent / "shared" / "samples" / name
    if not path.exists():
        pytest.skip("the vendor's sample profiles are not beside the checkout")
    result = npusim.json("replay", path)
    assert result["launch_count"] == launches and result["covered"]["share_of_ai_cores"] > 0.5
    assert result["covered"]["launch_count"] + sum(gap["count"] for gap in result["not_covered"]) == launches
