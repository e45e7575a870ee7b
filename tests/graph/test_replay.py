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


F16 = "FLOAT16"
QKV = ";".join(["1,4,128,64"] * 3)


def one_launch(npusim, tmp_path, kind, shapes, dtypes, output_shapes, output_dtypes):
    row = [1, "it", kind, "AI_CORE", 0, 10, f'"{shapes}"', dtypes, "ND", f'"{output_shapes}"', output_dtypes, "ND"]
    return npusim.json("replay", write(tmp_path / "one.csv", [HEADER, row]), "--l2", "cold")


@pytest.mark.parametrize("row, kernel, params", [
    (("Muls", "64,1024;", f"{F16};DOUBLE", "64,1024", F16), "elementwise", "op=mul,shape=64x1024,shape2=scalar"),
    (("Exp", "64,1024", F16, "64,1024", F16), "elementwise", "op=exp,shape=65536"),
    (("Cast", "64,1024", F16, "64,1024", "FLOAT"), "elementwise", "op=cast,shape=65536,to=fp32"),
    (("ZerosLike", "64,1024", F16, "64,1024", F16), "elementwise", "op=fill,shape=65536"),
    (("ForeachAddList", "8;24;8;24", ";".join([F16] * 4), "8;24", f"{F16};{F16}"), "elementwise", "op=add,shape=32"),
    (("ReduceMax", "64,1024;1", f"{F16};INT32", "1024", F16), "reduce", "op=max,shape=64x1024,axes=0"),
    (("Transpose", "8,32,64;3", f"{F16};INT32", "64,8,32", F16), "transpose", "shape=8x32x64,perm=2+0+1"),
    (("SoftmaxV2", "64,1024", F16, "64,1024", F16), "softmax", "shape=64x1024"),
    (("RmsNorm", "4,16,1024;1024", f"{F16};{F16}", "4,16,1024", F16), "rmsnorm", "shape=64x1024"),
    (("Cumsum", "64,1024;", f"{F16};INT32", "64,1024", F16), "cumsum", "shape=64x1024,axis=1"),
    (("BatchMatMul", "3,64,32;3,32,48", f"{F16};{F16}", "3,64,48", F16), "matmul", "batch=3,m=64,n=48,k=32"),
    (("PromptFlashAttention", QKV, ";".join([F16] * 3), "1,4,128,64", F16), "fa", "heads=4,sq=128,head_dim=64"),
])
def test_each_kind_of_operator_runs_as_its_kernel(npusim, tmp_path, row, kernel, params):
    alone = npusim.json("--kernel", kernel, "--dtype", "fp16", "--params", params)["time_us"]
    assert times(one_launch(npusim, tmp_path, *row)) == [("it", 10, alone)]


def test_an_inferred_l2_holds_an_input_only_if_an_earlier_launch_made_its_like(npusim, tmp_path):
    def last_us(earlier_shape, l2):
        rows = [[1, name, kind, "AI_VECTOR_CORE", start, 10, f'"{shape}"', F16, "ND", f'"{shape}"', F16, "ND"]
                for start, name, kind, shape in ((0, "first", "Exp", earlier_shape), (10, "last", "Abs", "4096,4096"))]
        result = npusim.json("replay", write(tmp_path / "two.csv", [HEADER, *rows]), "--l2", l2)
        return next(simulated for name, _, simulated in times(result) if name == "last")

    cold = last_us("4096,4096", "cold")
    assert last_us("4096,4096", "inferred") < 0.8 * cold
    assert last_us("64,64", "inferred") == pytest.approx(cold, rel=0.01)


def test_a_whole_tensor_of_a_type_that_no_kernel_takes_is_not_run_as_a_scalar(npusim, tmp_path):
    result = one_launch(npusim, tmp_path, "Mul", "64,64;64,64", "FLOAT;DOUBLE", "64,64", "FLOAT")
    assert result["covered"]["launch_count"] == 0
