"""Kernels that use the Matmul class, run from case files: several objects, callbacks, timing rules and misuse."""

import json

import numpy as np
import pytest

SOURCE = """
#include "kernel_operator.h"
#include "lib/matmul_intf.h"
using namespace AscendC;
using In = MatmulType<TPosition::GM, CubeFormat::ND, half>;
using Shared = MatmulType<TPosition::GM, CubeFormat::ND, half, false, LayoutMode::NONE, true>;
using Out = MatmulType<TPosition::GM, CubeFormat::ND, float>;
template <class T> __aicore__ GlobalTensor<T> at(const void* address) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer((__gm__ T*)address);
  return tensor;
}
__aicore__ void multiply(auto& mm, GM_ADDR a, GM_ADDR b, GM_ADDR c, int first_row = 0) {
  mm.SetTensorA(at<half>(a)[first_row * 256]);
  mm.SetTensorB(at<half>(b));
  mm.IterateAll(at<float>(c)[first_row * 128]);
}
__aicore__ void copy_b(const LocalTensor<int8_t>& l1, const void* gm, int row, int column, int k, int n,
                       uint64_t pitch, uint64_t base) {
  DataCopy(l1.ReinterpretCast<half>(), at<half>(gm)[(row * pitch + column) * base],
           Nd2NzParams(1, k, n, 0, pitch, k, 1, 0));
}
__aicore__ void copy_c(const void* gm, const LocalTensor<int8_t>& sums, const void* told, uint64_t, uint64_t) {
  const auto& block = *(const DataCopyOutParams*)told;
  FixpipeParamsV220 params(block.oriNSize, block.burstLen / 2, block.burstLen / 2, block.dstStride, false);
  params.unitFlag = block.enUnitFlag ? 3 : 0;
  Fixpipe(at<float>(gm), sums.ReinterpretCast<float>(), params);
}
constexpr MatmulConfig shapes = GetMMConfig<MatmulConfigMode::CONFIG_MDL>(MatmulShapeParams{128, 128, 256, 64, 32, 64});
constexpr MatmulApiStaticTiling known = GetMatmulApiTiling<In, In, Out, Out>(shapes);
constexpr MatmulConfig dual = [] { auto config = CFG_NORM; config.enableMixDualMaster = true; return config; }();

__global__ __cube__ void alone(GM_ADDR a, GM_ADDR b, GM_ADDR c, TCubeTiling tiling, int way) {
  TPipe pipe;
  MatmulImpl<In, In, Out> norm;
  MatmulImpl<In, In, Out, Out, CFG_MDL> mdl;
  MatmulImpl<In, In, Out, Out, known> constant;
  MatmulImpl<In, In, Out, Out, CFG_NORM, MatmulCallBackFunc<copy_c, nullptr, copy_b>> calling;
  if (way == 0) norm.Init(&tiling), multiply(norm, a, b, c);
  if (way == 1) mdl.Init(&tiling), multiply(mdl, a, b, c);
  if (way == 2) constant.Init(nullptr), multiply(constant, a, b, c);
  if (way == 3) calling.Init(&tiling), calling.SetUserDefInfo(128), calling.SetSelfDefineData(64);
  if (way == 3) multiply(calling, a, b, c);
  if (way == 4) {
    tiling.singleCoreM = 64;
    norm.Init(&tiling), multiply(norm, a, b, c);
    pipe.Reset();
    mdl.Init(&tiling), multiply(mdl, a, b, c, 64);
  }
  if (way >= 5) norm.Init(&tiling), norm.SetTensorA(at<half>(a));
  if (way == 5) norm.IterateAll(at<float>(c));
  if (way == 6) norm.SetTensorB(at<half>(b)), norm.Iterate(), norm.Iterate(true);
  if (way == 7) norm.GetTensorC(at<float>(c));
}

// No qualifier says that it is mixed.
__global__ __aicore__ void mixed(GM_ADDR a, GM_ADDR b, GM_ADDR c, TCubeTiling tiling, int way) {
  TPipe pipe;
  tiling.singleCoreM = way == 2 ? 128 : 32;
  if (way == 2) {
    Matmul<Shared, Shared, Out, Out, dual> mm;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &tiling);
    return multiply(mm, a, b, c);
  }
  if (way == 4) {
    Matmul<In, MatmulType<TPosition::TSCM, CubeFormat::NZ, half>, Out> mm;
    tiling.singleCoreM = 64;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &tiling);
    static constexpr TQueConfig grouped{.scmBlockGroup = true};
    TSCM<TPosition::GM, 1, &grouped> queue;
    pipe.InitBuffer(queue, 1, 256 * 128 * 2);
    const auto l1 = queue.AllocTensor<half>();
    if (GetBlockIdx() == 0) DataCopy(l1, at<half>(b), Nd2NzParams(1, 256, 128, 0, 128, 256, 1, 0));
    if (GetBlockIdx() == 1) SyncAll();
    mm.SetTensorA(at<half>(a)[GetBlockIdx() * 64 * 256]);
    mm.SetTensorB(l1);
    mm.IterateAll(at<float>(c)[GetBlockIdx() * 64 * 128]);
    if (GetBlockIdx() == 0) SyncAll();
    return queue.FreeTensor(l1);
  }
  Matmul<In, In, Out> norm;
  matmul::Matmul<In, In, Out, Out, CFG_MDL> mdl;
  Matmul<In, Shared, Out, Out, CFG_IBSHARE_NORM> sharing;
  REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), norm, &tiling, mdl, &tiling, sharing, &tiling);
  const int first = GetBlockIdx() * 64;
  if (way == 0) multiply(norm, a, b, c, first), multiply(mdl, a, b, c, first + 32);
  if (way == 1) sharing.SetTail(64), multiply(sharing, a, b, c, first);
  if (way == 3) norm.WaitIterateAll();
}
"""
A_BYTES, B_BYTES = 128 * 256 * 2, 256 * 128 * 2
TILING = dict(M=128, N=128, Ka=256, Kb=256, singleCoreM=128, singleCoreN=128, singleCoreK=256, baseM=64, baseN=64,
              baseK=64,
              depthA1=2, depthB1=2, stepM=1, stepN=1, stepKa=1, stepKb=1, dbL0A=2, dbL0B=2, dbL0C=2, iterateOrder=0)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("matmul")
    rng = np.random.default_rng(1)
    a, b = rng.integers(-3, 4, (128, 256)), rng.integers(-3, 4, (256, 128))
    for name, values in (("a", a.astype(np.float16)), ("b", b.astype(np.float16)), ("c", (a @ b).astype(np.float32))):
        np.save(folder / name, values)
    (folder / "kernels.cpp").write_text(SOURCE)
    for entry in ("alone", "mixed"):
        args = [{"name": "a", "file": "a.npy"}, {"name": "b", "file": "b.npy"},
                {"name": "c", "dtype": "fp32", "shape": [128, 128], "output": True, "expect": "c.npy"},
                {"name": "tiling", "struct": "TCubeTiling", "fields": TILING},
                {"name": "way", "dtype": "int32", "value": 0}]
        case = {"source": "kernels.cpp", "entry": entry, "blocks": 1, "args": args}
        (folder / f"{entry}.yaml").write_text(json.dumps(case))
    return folder


@pytest.fixture
def run(npusim, folder):
    def run(entry, status=0, **tiling):
        settings = ",".join(f"{key}={value}" for key, value in ({"way": 0} | tiling).items())
        result = npusim.json("run", "--case", folder / f"{entry}.yaml", "--check", "--tiling", settings, status=status)
        assert status == 1 or result["diagnostics"] == []
        return result
    return run


def loaded(result):
    return result["traffic"]["gm_to_l1"]["bytes"]


@pytest.mark.parametrize("way", [0, 1], ids=["Norm", "MDL"])
def test_l1_keeps_what_the_tiling_has_room_for(run, way):
    assert loaded(run("alone", way=way)) == 2 * A_BYTES + 2 * B_BYTES
    all_of_k = dict(stepKa=4, depthA1=4, stepKb=4, depthB1=4)
    assert loaded(run("alone", way=way, **all_of_k)) == 2 * A_BYTES + B_BYTES
    assert loaded(run("alone", way=way, **all_of_k | dict(stepM=2, depthA1=8))) == A_BYTES + B_BYTES
    assert loaded(run("alone", way=way, iterateOrder=1, stepKa=4, depthA1=4)) == A_BYTES + 2 * B_BYTES


def test_vector_cores_share_a_grouped_queue_in_l1(run):
    result = run("mixed", way=4)
    assert result["check"]["passed"] and result["check"]["tensors"]
    assert all(words in str(result["limits"]) for words in ("its scalar work", "signalled of a message"))


def test_double_buffers_save_time(run):
    usual = run("alone", way=1)["cycles"]
    assert run("alone", way=1, depthA1=1, depthB1=1)["cycles"] > usual
    # With everything in L1 after one copy, the cube and the fixpipe set the time.
    whole = dict(way=1, stepM=2, stepN=2, stepKa=4, stepKb=4, depthA1=8, depthB1=8)
    usual = run("alone", **whole)["cycles"]
    assert run("alone", **whole, dbL0C=1)["cycles"] > usual
    assert run("alone", **whole, dbL0A=1)["cycles"] > usual


def test_static_tilings_callbacks_and_a_reset_pipe(run):
    for way in (2, 3, 4):
        run("alone", way=way)


def test_objects_driven_from_vector_cores(run):
    run("mixed")
    assert loaded(run("mixed", way=1, stepN=2, stepKb=4, depthB1=8, stepKa=4, depthA1=4)) == A_BYTES + B_BYTES
    assert loaded(run("mixed", way=2)) == 2 * A_BYTES + 2 * B_BYTES


@pytest.mark.parametrize("entry, settings, words", [
    ("alone", dict(baseK=0), "baseK is 0, outside its range of 1 to 4095"),
    ("alone", dict(baseM=24), "baseM is 24, not a multiple of 16"),
    ("alone", dict(depthA1=64), "needs 540672 B of L1, which has 524288 B"),
    ("alone", dict(baseM=256, baseN=256), "takes 262144 B of L0C, which has 131072 B"),
    ("alone", dict(way=5), "call SetTensorB"),
    ("alone", dict(way=6), "turn enUnitFlag off"),
    ("alone", dict(way=7), "call Iterate first"),
    ("alone", dict(singleCoreM=192), "of tensor 'a'"),
    ("mixed", dict(way=3), "WaitIterateAll would never return"),
])
def test_misuse_is_named_at_the_kernels_line(run, entry, settings, words):
    finding = run(entry, status=1, **settings)["diagnostics"][0]
    assert words in finding["message"]
    assert finding["locations"][0]["file"].endswith("kernels.cpp")
