"""--explain: the critical path, idle time, and advice that holds when it is followed."""

import pytest

POOR_MATMUL = ["--kernel", "matmul", "--params", "m=512,n=512,k=1024"]
ADD = ["--kernel", "elementwise", "--params", "shape=1024x2048"]
RUNS = {
    "ragged matmul": ["--kernel", "matmul", "--params", "m=300,n=500,k=700"],
    "split matmul": ["--kernel", "matmul", "--params", "m=64,n=64,k=4096", "--tiling", "split_k=4"],
    "causal attention": ["--kernel", "fa", "--params", "batch=1,heads=4,kv_heads=4,sq=700,skv=700,mask=causal"],
    "waves, warm": ADD + ["--tiling", "blocks=131", "--l2", "warm"],
    "one element": ["--kernel", "elementwise", "--params", "shape=1"],
    "softmax": ["--kernel", "softmax", "--params", "shape=100x1000"],
}


@pytest.mark.parametrize("name", RUNS)
def test_every_cycle_is_accounted_for(npusim, name):
    run = npusim.json(*RUNS[name], "--explain", "--trials", 0)
    path = run["critical_path"]
    assert sum(entry["cycles"] for entry in path) == run["cycles"]
    assert [entry["cycles"] >= run["overhead_cycles"] for entry in path if entry["pipe"] == "launch"] == [True]
    for entry in path:
        assert entry["cycles"] > 0
        assert entry["pipe"] == "launch" or (entry["pipe"] in run["pipes"] and "kernels/" in entry["file"])
    for pipe, shares in run["idle"].items():
        idle = sum(share["cycles"] for share in shares)
        assert idle + run["pipes"][pipe]["busy_cycles"] == pytest.approx(run["cycles"])
    stakes = [finding["cycles"] for finding in run["findings"]]
    assert stakes == sorted(stakes, reverse=True) and 0 < stakes[0] <= run["cycles"]
    assert all(finding["keys"] or finding["line"] for finding in run["findings"])


@pytest.mark.parametrize("problem, tiling, kind, key", [
    (POOR_MATMUL, "l1_m=32,l1_n=32", "repeated_loads", "l1_m"),
    (["--kernel", "matmul", "--params", "m=32,n=32,k=32768"], "split_k=1", "imbalance", "split_k"),
    (ADD, "blocks=2", "imbalance", "blocks"),
    (ADD, "tile=256,buffers=1", "exposed_latency", "tile"),
    (ADD + ["--l2", "warm"], "buffers=1,blocks=4", "poor_overlap", "buffers"),
])
def test_a_known_fault_is_found_and_its_advice_holds(npusim, problem, tiling, kind, key):
    run = npusim.json(*problem, "--tiling", tiling, "--explain")
    advice = next(finding["advice"] for finding in run["findings"] if finding["kind"] == kind)
    assert key in advice["changes"]
    assert npusim.json(*problem, "--tiling", advice["tiling"])["cycles"] == advice["cycles"] < 0.9 * run["cycles"]
    assert run["fastest_trial"]["cycles"] <= advice["cycles"]


def test_trials_are_limited_and_untested_advice_says_so(npusim):
    poor = [*POOR_MATMUL, "--tiling", "l1_m=32,l1_n=32", "--explain"]
    assert npusim.json(*poor, "--trials", 3)["trials"] == 3
    run = npusim.json(*poor, "--trials", 0)
    assert run["fastest_trial"] is None and run["findings"][0]["advice"]["cycles"] is None
    assert "was not simulated" in npusim(*poor, "--trials", 0).stdout


def test_the_text_ends_in_a_tiling_to_paste(npusim):
    poor = [*POOR_MATMUL, "--tiling", "L1_M=32,l1_n=32"]
    text = npusim(*poor, "--explain").stdout
    assert all(title in text for title in ["Critical path", "Idle time", "Lost cycles", "Findings"])
    assert npusim.json(*POOR_MATMUL, *text.splitlines()[-1].split())["cycles"] < npusim.json(*poor)["cycles"]


def test_trials_of_a_users_kernel_are_made_on_request(npusim, root):
    case = ["--case", root / "examples" / "add.yaml", "--explain"]
    untried = npusim.json(*case)
    assert untried["trials"] == 0 and all(finding["advice"] is None for finding in untried["findings"])
    assert untried["critical_path"][0]["file"].endswith("add.asc")
    assert "--trials" in npusim(*case).stdout
    assert npusim.json(*case, "--trials", 8)["fastest_trial"]["cycles"] < 0.8 * untried["cycles"]


def test_a_tiling_that_is_faster_by_skipping_work_is_not_advised(npusim):
    (npusim.folder / "fill.asc").write_text("""
        #include "kernel_operator.h"
        using namespace AscendC;
        extern "C" __global__ __aicore__ void fill(GM_ADDR z) {
          GlobalTensor<float> out;
          out.SetGlobalBuffer((__gm__ float*)z);
          LocalTensor<float> ones(TPosition::VECOUT, 0, 4096);
          for (int i = 0; i < (GetBlockNum() == 1 ? 500 : 1); ++i) {
            Duplicate(ones, float(i), 4096);
            PipeBarrier<PIPE_ALL>();
          }
          if (GetBlockIdx() == 0) DataCopy(out, ones, 4096);
        }""")
    (npusim.folder / "fill.yaml").write_text(
        "{source: fill.asc, entry: fill, blocks: 1, args: [{name: z, dtype: fp32, shape: [4096], output: true}]}")
    run = npusim.json("--case", "fill.yaml", "--explain", "--trials", 4)
    assert npusim.json("--case", "fill.yaml", "--tiling", "blocks=2", "--check")["cycles"] < run["cycles"] / 2
    assert run["trials"] > 0 and run["fastest_trial"] is None
