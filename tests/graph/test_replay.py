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
F16S = ";".join([F16] * 3)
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
    (("Mul", "64,1024;1024", f"{F16};FLOAT", "64,1024", "FLOAT"), "elementwise",
     "op=mul,shape=64x1024,shape2=1024,dtype2=fp32,to=fp32"),
    (("Floor", "64,1024", F16, "64,1024", F16), "elementwise", "op=floor,shape=65536"),
    (("Less", "64,1024;", f"{F16};DOUBLE", "64,1024", "BOOL"), "elementwise", "op=less,shape=64x1024,shape2=scalar"),
    (("MaskedFill", "4,64;64;", f"{F16};BOOL;FLOAT", "4,64", F16), "elementwise",
     "op=where,shape=1,shape2=4x64,shape3=64"),
    (("SwiGlu", "64,1024", F16, "64,512", F16), "elementwise", "op=swiglu,shape=64x512"),
    (("RotaryPositionEmbedding", "1,9,4,64;1,9,1,64;1,9,1,64", F16S, "1,9,4,64", F16), "elementwise",
     "op=rotary,shape=9x4x64,shape2=9x1x64"),
    (("AddRmsNorm", "64,512;64,512;512", F16S, "64,512;64,1;64,512", f"{F16};FLOAT;{F16}"), "rmsnorm",
     "shape=64x512,residual=1"),
    (("LayerNormV4", "64,512;1;512;512", f"{F16};INT32;FLOAT;FLOAT", "64,512", F16), "layernorm", "shape=64x512"),
    (("LogSoftmaxV2", "64,1024", F16, "64,1024", F16), "softmax", "shape=64x1024,log=1"),
    (("Slice", "64,1024;2;2", f"{F16};INT64;INT64", "64,100", F16), "move", "op=slice,shape=64x1024,sizes=64+100"),
    (("SplitVD", "64,96", F16, "64,64;64,16;64,16", F16S), "move", "op=split,shape=64x96,axis=1,sizes=64+16+16"),
    (("ConcatD", "8,3;8,5;8,7", F16S, "8,15", F16), "move", "op=concat,shape=8x15,axis=1,sizes=3+5+7"),
    (("GatherV2", "900,256;2,7;1", f"{F16};INT64;INT64", "2,7,256", F16), "move",
     "op=gather,shape=900x256,count=14,index_dtype=int64"),
    (("index", "900,256;1;2;14", f"{F16};INT64;INT64;INT64", "14,256", F16), "move",
     "op=gather,shape=900x256,count=14,index_dtype=int64"),
    (("GroupedMatmul", "64,128;4,128,96;4", f"{F16};{F16};INT64", "64,96", F16), "matmul", "batch=4,m=16,n=96,k=128"),
    (("FusedInferAttentionScore", "2,8,64;40,128,128;40,128,128;2,3", f"{F16S};INT32", "2,8,64", F16), "fa",
     "layout=bsnd,batch=2,heads=8,kv_heads=2,sq=1,skv=384,head_dim=64,page_size=128"),
    (("FusedInferAttentionScore", "2,16,1,512;6,1,128,512;6,1,128,512;2,9;2,16,1,64;6,1,128,64",
      f"{F16S};INT32;{F16};{F16}", "2,16,1,512", F16), "fa",
     "layout=bsnd,page_layout=bnbd,batch=2,heads=16,kv_heads=1,sq=1,skv=384,head_dim=576,head_dim_v=512,page_size=128,"
     "latent=1"),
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
        assert any("no addresses" in limit["message"] for limit in result["limits"]) == (l2 == "inferred")
        return next(simulated for name, _, simulated in times(result) if name == "last")

    cold = last_us("4096,4096", "cold")
    assert last_us("4096,4096", "inferred") < 0.8 * cold
    assert last_us("64,64", "inferred") == pytest.approx(cold, rel=0.01)


def test_a_whole_tensor_of_a_type_that_no_kernel_takes_is_not_run_as_a_scalar(npusim, tmp_path):
    result = one_launch(npusim, tmp_path, "Mul", "64,64;64,64", "FLOAT;DOUBLE", "64,64", "FLOAT")
    assert result["covered"]["launch_count"] == 0


@pytest.mark.parametrize("plain, blocked, launches", [
    (("40,64", "ND"), ("4,3,16,16", "FRACTAL_NZ"), 2), (("2,32,5,5", "NCHW"), ("2,2,5,5,16", "NC1HWC0"), 1),
    (("2,5,5,32", "NHWC"), ("2,2,5,5,16", "NC1HWC0"), 1), (("20,3,3,3", "NCHW"), ("9,2,16,16", "FRACTAL_Z"), 2)])
def test_trans_data_pads_and_transposes_both_ways(npusim, tmp_path, plain, blocked, launches):
    rows = [[1, "it", "TransData", "AI_VECTOR_CORE", 0, 10, f'"{x[0]}"', F16, x[1], f'"{y[0]}"', F16, y[1]]
            for x, y in ((plain, blocked), (blocked, plain))]
    for l2 in ("cold", "inferred"):
        result = npusim.json("replay", write(tmp_path / "both.csv", [HEADER, *rows]), "--l2", l2)
        assert result["covered"]["launch_count"] == 2 and result["simulations"] == 2 * launches


def test_the_length_of_a_paged_cache_is_stated_and_can_be_given(npusim, tmp_path):
    result = one_launch(npusim, tmp_path, "FusedInferAttentionScore", "2,8,64;40,128,2,64;40,128,2,64;2,9",
                        f"{F16S};INT32", "2,8,64", F16)
    assert "1152 keys" in result["groups"][0]["assumed"][0]
    assert npusim.json("replay", "one.csv", "--kv-length", 100)["groups"][0]["run"]["params"]["skv"] == 100


def test_a_row_of_totals_is_no_launch(npusim, tmp_path):
    rows = [["Total", *[""] * 4, 200], ["", "Total", *[""] * 3, 200]]
    result = npusim.json("replay", write(tmp_path / "summed.csv", [HEADER, *ROWS, *rows]))
    assert (result["launch_count"], result["measured_us"]) == (5, 200) and "no type" in result["notes"][0]


def test_queries_of_no_elements_are_not_covered(npusim, tmp_path):
    result = one_launch(npusim, tmp_path, "FusedInferAttentionScore", "2,8,0;40,128,128;40,128,128;2,3",
                        f"{F16S};INT32", "2,8,0", F16)
    assert "no paged cache" in result["not_covered"][0]["reason"]


def test_both_spellings_of_a_write_to_the_kv_cache_take_the_same_time(npusim, tmp_path):
    rows, cache = "5,2,64", "9,16,2,64"
    first, second = (times(one_launch(npusim, tmp_path, kind, shapes, dtypes, f"{cache};{cache}", f"{F16};{F16}"))
                     for kind, shapes, dtypes in [
        ("ReshapeAndCache", f"{rows};{rows};{cache};{cache};5", f"{F16S};{F16};INT32"),
        ("ScatterPaKvCache", f"{rows};{cache};5;{rows};{cache}", f"{F16};{F16};INT32;{F16};{F16}")])
    assert len(first) == 1 and first == second
