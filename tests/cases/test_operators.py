"""Operator folders: their own host code infers the outputs and does the tiling."""

import json
import shutil
import textwrap

import numpy as np
import pytest

# A repository in the style of the vendor's: the definition, inference and tiling are registered apart, helpers lie in
# common/, and the kernel is a template that shares a plain struct with the host.
REPOSITORY = {
    "CMakeLists.txt": "",
    "common/inc/op_host/sums.h": "#include <cstdint>\nnamespace sums { int64_t Total(const int64_t* values, int n); }",
    "common/src/op_host/unrelated.cpp": "#error nothing needs this",
    "common/src/op_host/adding.cpp": """
        #include "op_host/sums.h"
        int64_t sums::Total(const int64_t* values, int n) { return n == 0 ? 0 : values[0] + Total(values + 1, n - 1); }
    """,
    "misc/helper/op_kernel/flush.h": """
        template <class T> __aicore__ void Flush(AscendC::GlobalTensor<T>& tensor) {
          AscendC::DataCacheCleanAndInvalid<T, AscendC::CacheLine::ENTIRE_DATA_CACHE>(tensor);
        }
    """,
    "index/probe/op_api/aclnn_probe.cpp": "#error the wrapper is not compiled",
    "index/probe/op_host/arch35/probe_tiling.cpp": "#error IMPL_OP_OPTILING for another chip",
    "index/probe/op_host/probe_def.cpp": """
        #include "register/op_def_registry.h"
        namespace ops {
        struct Probe : OpDef {
          explicit Probe(const char* name) : OpDef(name) {
            Input("skipped").ParamType(OPTIONAL).DataTypeList({ge::DT_INT8}).FormatList({ge::FORMAT_ND});
            Input("parts").ParamType(DYNAMIC).DataType({ge::DT_INT32, ge::DT_INT64}).FormatList({ge::FORMAT_ND});
            Input("counts").DataTypeList({ge::DT_INT64}).FormatList({ge::FORMAT_ND}).ValueDepend(REQUIRED);
            Input("state").DataType({ge::DT_INT32, ge::DT_INT64}).FormatList({ge::FORMAT_ND, ge::FORMAT_NCHW});
            Output("state").Follow("state");
            Output("facts").DataTypeList({ge::DT_INT32, ge::DT_INT64}).FormatList({ge::FORMAT_ND}).InitValue(0);
            Attr("steps").AttrType(OPTIONAL).ListInt({7, 8});
            Attr("mode").AttrType(OPTIONAL).String("plain");
            Attr("twice").Bool();
            Attr("grid").AttrType(OPTIONAL).ListListInt({{1}});
            AICore().AddConfig("ascend910b");
          }
        };
        OP_ADD(Probe);
        }
    """,
    "index/probe/op_host/probe_infershape.cpp": """
        #include "register/op_impl_registry.h"
        static ge::graphStatus Shapes(gert::InferShapeContext* context) {
          *context->GetOutputShape(1) = {context->GetRequiredInputTensor(2)->GetData<int64_t>()[0]};
          return ge::GRAPH_SUCCESS;
        }
        static ge::graphStatus Types(gert::InferDataTypeContext* context) {
          return context->SetOutputDataType(1, ge::DT_INT64);
        }
        IMPL_OP_INFERSHAPE(Probe).InferShape(Shapes).InferDataType(Types);
    """,
    "index/probe/op_host/probe_tiling.cpp": """
        #include <csignal>
        #include <unistd.h>
        #include "base/dlog_pub.h"
        #include "register/op_impl_registry.h"
        #include "op_host/sums.h"
        #include "tiling/tiling_api.h"
        #include "../op_kernel/probe_key.h"
        int OnlyForAnotherChip(int);
        struct Chip { uint32_t cores; };
        static ge::graphStatus Prepare(gert::TilingParseContext* context) {
          context->GetCompiledInfo<Chip>()->cores =
              platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
          return ge::GRAPH_SUCCESS;
        }
        static int Dive(int depth) { return Dive(depth + 1) + 1; }
        static ge::graphStatus Tile(gert::TilingContext* context) {
          const gert::RuntimeAttrs* attrs = context->GetAttrs();
          const std::string mode = attrs->GetStr(1);
          if (mode == "refuse") { dlog_error(OP, "mode %s is not mine", mode.c_str()); return ge::GRAPH_FAILED; }
          if (mode == "crash") *static_cast<volatile int*>(nullptr) = 1;
          if (mode == "exit") exit(0);
          if (mode == "loop") for (;;) {}
          if (mode == "dive") Dive(0);
          if (mode == "throw") std::vector<int>().at(3);
          if (mode == "missing") OnlyForAnotherChip(1);
          if (mode == "kill") raise(SIGKILL);
          auto* data = context->GetTilingData<probe::Data>();
          data->cores = context->GetCompileInfo<Chip>()->cores;
          data->parts = context->GetIrInputInstanceInfo(1)->GetInstanceNum();
          const gert::Tensor* counts = context->GetInputTensor(data->parts);
          data->inner.total = sums::Total(counts->GetData<int64_t>(), counts->GetShapeSize());
          std::copy_n(attrs->GetListInt(0)->GetData(), attrs->GetListInt(0)->GetSize(), data->steps);
          const gert::ContinuousVectorVector* grid = attrs->GetListListInt(3);
          data->corner = *static_cast<const int64_t*>(grid->Get(grid->GetSize() - 1)->GetData());
          ASCENDC_TPL_SEL_PARAM(context, context->GetInputDesc(0)->GetDataType(), mode == "unlisted" ? 11 : 40,
                                *attrs->GetBool(2));
          context->SetBlockDim(mode == "idle" ? 0 : 1);
          context->SetNeedAtomic(true);
          AscendC::GetSoftMaxMinTmpSize(ge::Shape({8, 64}), 4, false);
          context->GetWorkspaceSizes(1)[0] = (16 << 20) + 64;
          return ge::GRAPH_SUCCESS;
        }
        IMPL_OP_OPTILING(Probe).Tiling(Tile).TilingParse<Chip>(Prepare);
    """,
    "index/probe/op_kernel/probe_key.h": """
        #include "ascendc/host_api/tiling/template_argument.h"
        namespace probe {
        struct Data { uint32_t cores, parts; struct { int64_t total; } inner; int64_t steps[4], corner; };
        }
        #define WIDE 40
        ASCENDC_TPL_ARGS_DECL(Probe, ASCENDC_TPL_DATATYPE_DECL(T, ASCENDC_TPL_INPUT(1)),
                              ASCENDC_TPL_UINT_DECL(WIDTH, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 1, 10, 12, 20, WIDE),
                              ASCENDC_TPL_BOOL_DECL(TWICE, 0, 1));
        ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, ASCENDC_TPL_INPUT(1)),
                                             ASCENDC_TPL_UINT_SEL(WIDTH, ASCENDC_TPL_UI_LIST, 20, WIDE),
                                             ASCENDC_TPL_BOOL_SEL(TWICE, 0, 1),
                                             ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIV_ONLY)), );
    """,
    "index/probe/op_kernel/probe.cpp": """
        #include "kernel_operator.h"
        #include "../helper/flush.h"
        #include "probe_key.h"
        template <class T, int WIDTH, bool TWICE>
        __global__ __aicore__ void probe_(GM_ADDR skipped, GM_ADDR parts, GM_ADDR counts, GM_ADDR state,
                                          GM_ADDR stateOut, GM_ADDR facts, GM_ADDR workspace, GM_ADDR tiling) {
          static_assert(WIDTH == WIDE && sizeof(DTYPE_SKIPPED) == 1, "only the key that is needed is compiled");
          REGISTER_TILING_DEFAULT(probe::Data);
          GET_TILING_DATA(data, tiling);
          AscendC::GlobalTensor<T> part, sum;
          sum.SetGlobalBuffer((__gm__ T*)stateOut);
          AscendC::ListTensorDesc list((__gm__ void*)parts);
          for (uint32_t i = 0; i < data.parts; ++i) {
            part.SetGlobalBuffer(list.GetDataPtr<T>(i));
            sum.SetValue(0, sum.GetValue(0) + part.GetValue(1) * (TWICE ? 2 : 1));
          }
          AscendC::GlobalTensor<DTYPE_FACTS> out;
          out.SetGlobalBuffer((__gm__ DTYPE_FACTS*)facts);
          const int64_t all[] = {skipped == nullptr, state == stateOut, data.inner.total, data.steps[2], FORMAT_STATE,
                                 list.GetSize()};
          for (int i = 0; i < 6; ++i) out.SetValue(i, all[i]);
        #if ORIG_DTYPE_PARTS == DT_INT32 && FORMAT_PARTS == FORMAT_ND
          out.SetValue(6, 32);
        #endif
          Flush(out);
        }
    """,
}

PROBE = """\
operator: repository/index/probe
timeout_s: 1
inputs:
  - {name: parts, list: [{dtype: int32, values: [1, 20]}, {dtype: int32, values: [3, 400, 5]}]}
  - {name: counts, dtype: int64, values: [8, 100]}
  - {name: state, dtype: int32, values: [5], format: NCHW}
attrs: {twice: true, steps: [1, 2, 3], grid: [[1, 2], [9]]}
"""

# Its host's classes nest, have arrays and padding, and differ by key. The kernel sees no header of them.
CLASSES = {
    "op_host/lengths.h": "constexpr int LENGTH = 3; enum class Mode : uint8_t { A, B };",
    "op_host/two.cpp": """
        #include "register/op_def_registry.h"
        #include "register/tilingdata_base.h"
        #include "lengths.h"
        namespace optiling {
        BEGIN_TILING_DATA_DEF(Inner)
        TILING_DATA_FIELD_DEF(Mode, mode) TILING_DATA_FIELD_DEF_ARR(uint16_t, LENGTH, list)
        END_TILING_DATA_DEF
        BEGIN_TILING_DATA_DEF(Usual) TILING_DATA_FIELD_DEF(float, other) END_TILING_DATA_DEF
        BEGIN_TILING_DATA_DEF(Special)
        TILING_DATA_FIELD_DEF(uint8_t, small) TILING_DATA_FIELD_DEF_STRUCT(Inner, inner)
        TILING_DATA_FIELD_DEF(size_t, large)
        END_TILING_DATA_DEF
        REGISTER_TILING_DATA_CLASS(FirstOne, Usual)
        REGISTER_TILING_DATA_CLASS(FirstOne_10000000000000000001, Special)
        static ge::graphStatus Tile(gert::TilingContext* context) {
          Special tiling;
          tiling.SetDataPtr(context->GetRawTilingData()->GetData());
          const uint16_t list[] = {4, 5, 6};
          tiling.set_small(9), tiling.inner.set_mode(Mode::B), tiling.inner.set_list(list), tiling.set_large(1L << 40);
          context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
          context->SetTilingKey(10000000000000000001UL);
          return context->SetBlockDim(1);
        }
        }
        namespace ops {
        struct FirstOne : OpDef {
          FirstOne(const char* name) : OpDef(name) {
            Output("y").DataType({ge::DT_INT64}).Format({ge::FORMAT_ND});
            AICore().SetTiling(optiling::Tile).AddConfig("ascend910b");
          }
        };
        struct Later : OpDef { Later(const char* name) : OpDef(name) { AICore().AddConfig("ascend950"); } };
        OP_ADD(FirstOne);
        OP_ADD(Later);
        }
    """,
    "op_kernel/first_one.cpp": """
        #include "kernel_operator.h"
        extern "C" __global__ __aicore__ void first_one(GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
          GET_TILING_DATA(data, tiling);
          AscendC::GlobalTensor<int64_t> out;
          out.SetGlobalBuffer((__gm__ int64_t*)y);
          out.SetValue(0, data.small + data.inner.mode * 10 + data.inner.list[2] * 100 + data.large);
          AscendC::DataCacheCleanAndInvalid<int64_t, AscendC::CacheLine::ENTIRE_DATA_CACHE>(out);
        }
    """,
}


# One operator for both chips. Each has its own tiling and kernel, which write what they were told of it.
TILING = """
    #include "register/op_impl_registry.h"
    #include "tiling/tiling_api.h"
    using namespace platform_ascendc;
    struct Facts { int64_t all[6]; };
    static ge::graphStatus Tile(gert::TilingContext* context) {
      const PlatformAscendC chip(context->GetPlatformInfo());
      uint64_t ub = 0;
      chip.GetCoreMemSize(CoreMemType::UB, ub);
      std::string bias;
      context->GetPlatformInfo()->GetPlatformRes("AICoreintrinsicDtypeMap", "Intrinsic_data_move_l12bt", bias);
      *context->GetTilingData<Facts>() = {FOLDER, int(chip.GetCurNpuArch()), int64_t(ub), chip.GetVecRegLen(),
                                          chip.GetSocVersion() == SocVersion::ASCEND950 && bias.find("bf16") < 99,
                                          AscendC::BLOCK_CUBE * std::is_floating_point_v<matmul_tiling::half>};
      return context->SetBlockDim(1);
    }
    IMPL_OP_OPTILING(Both).Tiling(Tile);
"""
KERNEL = """
    template <class T> T both(T namesake);
    __global__ __aicore__ void both(GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
      static_assert(__NPU_ARCH__ == ARCH);
      AscendC::GlobalTensor<DTYPE_Y> out;
      out.SetGlobalBuffer((__gm__ DTYPE_Y*)y);
      AscendC::LocalTensor<DTYPE_Y> t(AscendC::TPosition::VECCALC, 0, 8);
      for (int i = 0; i < 8; ++i) t.SetValue(i, i < 6 ? ((__gm__ int64_t*)tiling)[i] : sizeof(DTYPE_Y));
    #ifdef LAST
      t.SetValue(7, LAST);
    #endif
      AscendC::DataCopy(out, t, 8);
    }
"""
BOTH = {
    "CMakeLists.txt": "",
    "misc/shared/op_kernel/arch35/number.h": "#define ARCH 3510",
    "misc/both/op_host/both_def.cpp": """
        #include "register/op_def_registry.h"
        namespace ops {
        struct Both : OpDef {
          Both(const char* name) : OpDef(name) {
            Output("y").DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
            OpAICoreConfig later;
            later.Output("y").DataType({ge::DT_INT64}).Format({ge::FORMAT_ND});
            AICore().AddConfig("ascend910b").AddConfig("ascend950", later.ExtendCfgInfo("opFile.value", "both_apt"));
          }
        };
        OP_ADD(Both);
        }
    """,
    "misc/both/op_host/arch22/both_tiling.cpp": TILING.replace("FOLDER", "22"),
    "misc/both/op_host/arch35/both_tiling_arch35.cpp": TILING.replace("FOLDER", "35"),
    "misc/both/op_kernel/both.cpp": "#define ARCH 2201" + KERNEL,
    "misc/both/op_kernel/both_apt.cpp": '#include "arch35/body.h"' + KERNEL,
    "misc/both/op_kernel/arch35/body.h":
        '#include "../../shared/arch35/number.h"\n#include "basic_api/kernel_vec_intf.h"',
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text))


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """One folder for all tests, since the cache knows sources by their paths."""
    folder = tmp_path_factory.mktemp("operators")
    write(folder / "repository", REPOSITORY)
    write(folder / "classes", CLASSES)
    write(folder / "both", BOTH)
    return folder


@pytest.fixture
def case(home, root):
    def make(text):
        (home / "case.yaml").write_text(textwrap.dedent(text).replace("SCALE_ROWS", str(root / "examples/scale_rows")))
        return home / "case.yaml"
    return make


def test_the_example_matches_numpy_and_takes_its_tiling_from_the_chip(npusim, case, home):
    x = np.random.default_rng(1).standard_normal((101, 203)).astype(np.float32)
    np.save(home / "x.npy", x)
    np.save(home / "y.npy", x * np.float32(2.5))
    path = case("""
        operator: SCALE_ROWS
        params: {rows: 7}
        inputs: [{name: x, dtype: fp32, shape: [rows, 203], file: x.npy}]
        outputs: [{name: y, expect: y.npy}]
        attrs: {factor: 2.5}
    """)
    run = ["run", "--case", path, "--params", "rows=101", "--check"]
    result = npusim.json(*run)
    assert result["check"]["passed"] and result["diagnostics"] == [] and result["params"] == {"rows": 101}
    assert result["tiling"] == {"blocks": 48, "rows": 101, "columns": 203, "tileRows": 3, "factor": 2.5,
                                "tiling_key": 1}
    assert npusim.json(*run, "--config", "ascend910b4")["tiling"]["blocks"] == 40
    slower = npusim.json(*run, "--tiling", "blocks=1,tileRows=1")
    assert slower["check"]["passed"] and slower["cycles"] > 2 * result["cycles"]
    assert "differ from the reference" in npusim(*run, "--tiling", "factor=2", status=1).stderr


def test_tune_sweeps_shapes_and_a_refused_one_is_a_row(npusim, root):
    result = npusim.json("tune", "--case", root / "examples/scale_rows.yaml", "--params", "rows=60", "--sweep",
                         "columns=8,800,100000", "--sweep", "blocks=1,2", "--jobs", 1)
    rows = {(row["params"]["columns"], row["tiling"]["blocks"]): row for row in result["candidates"]}
    assert rows[8, 1]["cycles"] < rows[800, 1]["cycles"] > rows[800, 2]["cycles"]
    assert rows[800, 2]["gm_gb_per_s"] > rows[8, 2]["gm_gb_per_s"] and rows[800, 2]["tiling"]["columns"] == 800
    assert "a row of 400000 B is too long for UB" in rows[100000, 1]["rejected"]


def test_steps_share_tensors_and_l2(npusim, case, home):
    path = case("""
        params: {rows: 50}
        steps:
          - operator: SCALE_ROWS
            inputs: [{name: x, dtype: fp32, shape: [rows, 64], fill: 3}]
            attrs: {factor: rows / 25}
          - name: again
            operator: SCALE_ROWS
            inputs: [{name: x, tensor: scale_rows.y, shape: [rows * 2, 32]}]
            outputs: [{name: y, tensor: x, shape: [rows * 2, 32]}]
            attrs: {factor: -1}
    """)
    result = npusim.json("run", "--case", path, "--check", "--output", "x=out.npy", "--tiling", "again.blocks=3")
    assert np.array_equal(np.load(npusim.folder / "out.npy"), np.full((50, 64), -6))
    assert [launch["blocks"] for launch in result["launches"]] == [48, 3]
    assert result["tiling"]["again.columns"] == 32 and result["tiling"]["scale_rows.columns"] == 64
    tensor_bytes = 50 * 64 * 4
    assert tensor_bytes <= result["traffic"]["hbm_read"]["bytes"] < 1.5 * tensor_bytes


def test_a_repository_in_the_vendors_style(npusim, case):
    result = npusim.json("run", "--case", case(PROBE), "--check", "--output", "state=state.npy", "--output",
                         "facts=facts.npy")
    assert np.load(npusim.folder / "state.npy").tolist() == [5 + 2 * (20 + 400)]
    nchw, cleared = 0, 0
    assert np.load(npusim.folder / "facts.npy").tolist() == [1, 1, 108, 3, nchw, 2, 32, cleared]
    # int32 is type 3; 40 is the fifth of 10, 11, 12, 20, 40.
    key = 3 | 4 << 8 | 1 << 12
    assert result["tiling"] == {"blocks": 1, "cores": 48, "parts": 2, "inner.total": 108, "corner": 9,
                                "tiling_key": key}
    assert all(words in str(result["limits"]) for words in ("filling the outputs", "aclnn wrapper", "Get...TmpSize"))
    assert result["details"]["tiling_arrays"] == {"steps": "1+2+3"}
    assert result["details"]["case"]["workspace_bytes"] == (16 << 20) + 64


def test_an_input_from_the_command_line_steers_the_tiling(npusim, case):
    np.save(npusim.folder / "counts.npy", np.array([9, 1]))
    plan = npusim.json("plan", "--case", case(PROBE), "--input", "counts=counts.npy")
    assert plan["tiling"]["inner.total"] == 10 and plan["tensors"]["facts"]["shape"] == [9]
    assert plan["tensors"]["workspace"]["bytes"] == 64


def test_the_kernel_gets_the_hosts_class_for_its_key(npusim, case):
    path = case(f"{{operator: classes, type: FirstOne, outputs: [{{name: y, shape: [1], expect: [{619 + 2**40}]}}]}}")
    result = npusim.json("run", "--case", path, "--check")
    assert result["check"]["tensors"] and result["details"]["case"]["struct"] == "Special"
    assert result["tiling"]["tiling_key"] == "10000000000000000001" and result["tiling"]["inner.mode"] == 1


@pytest.mark.parametrize("config, facts", [
    ("ascend", [22, 2201, 192 * 1024 - 256, 0, 0, 16, 4, 4]),
    ("ascend950pr", [35, 3510, 248 * 1024, 256, 1, 16, 8, 8]),
])
def test_each_chip_gets_its_own_definition_tiling_and_kernel(npusim, case, config, facts):
    path = case(f"{{operator: both/misc/both, outputs: [{{name: y, shape: [8], expect: {facts}}}]}}")
    assert npusim.json("run", "--case", path, "--config", config, "--check")["check"]["tensors"]


@pytest.mark.parametrize("file, text, is_off", [
    ("misc/both/op_host/CMakeLists.txt", "add_ops_compile_options(OP_NAME Both\nOPTIONS --cce-auto-sync=off)", True),
    ("misc/both/op_host/CMakeLists.txt", "add_ops_compile_options(OP_NAME Other OPTIONS --cce-auto-sync=off)", False),
    ("misc/both/CMakeLists.txt", "add_kernel_sources(COMPUTE_UNITS ascend950 AUTO_SYNC false)", False),
    ("misc/both/CMakeLists.txt", "add_kernel_sources(COMPUTE_UNITS ascend950 ascend910b AUTO_SYNC false)", True),
    ("scripts/kernel/binary_config/ascendc_config.json",
     '[{}, {"name": "Both", "compute_units": ["ascend310p", "ascend910b"], "auto_sync": false}]', True),
    ("scripts/kernel/binary_config/ascendc_config.json", "[{", False),
])
def test_a_project_that_builds_without_automatic_flags_is_checked_so(npusim, case, home, file, text, is_off):
    launch = "operator: both/misc/both\noutputs: [{name: y, shape: [8]}]\n"
    write(home / "both", {file: text})
    try:
        assert ("S_MTE3" in npusim("run", "--case", case(launch), "--check", status=int(is_off)).stderr) == is_off
        npusim("run", "--case", case(launch + "auto_sync: true"), "--check")
    finally:
        (home / "both" / file).unlink()


@pytest.mark.parametrize("script, keys, number, is_doubted", [
    ("add_ops_compile_options(OP_NAME Both OPTIONS -DLAST=7)", "", 7, False),
    ("add_ops_compile_options(OP_NAME Both OPTIONS -DLAST=7)", "defines: {LAST: 9}", 9, False),
    ("if (NEW)\nadd_ops_compile_options(OP_NAME Both OPTIONS -DLAST=7)\nendif()", "", 4, True),
    ("add_ops_compile_options(OP_NAME Both OPTIONS -DLAST=${NUMBER})", "", 4, True),
])
def test_a_kernel_gets_its_projects_macros_or_the_run_says_why(npusim, case, home, script, keys, number, is_doubted):
    write(home / "both", {"misc/both/CMakeLists.txt": script})
    launch = "operator: both/misc/both\noutputs: [{name: y, shape: [8]}]\n"
    try:
        result = npusim.json("run", "--case", case(launch + keys), "--output", "y=y.npy")
    finally:
        (home / "both/misc/both/CMakeLists.txt").unlink()
    assert np.load(npusim.folder / "y.npy")[7] == number
    assert ("LAST is left undefined" in str(result["limits"])) == is_doubted


def line_of(mode):
    lines = textwrap.dedent(REPOSITORY["index/probe/op_host/probe_tiling.cpp"]).splitlines()
    return f"probe_tiling.cpp:{1 + next(i for i, line in enumerate(lines) if mode in line)}"


@pytest.mark.parametrize("mode, words", [
    ("refuse", ["its tiling function failed", "mode refuse is not mine"]),
    ("crash", ["the tiling function of Probe crashed", line_of('"crash"')]),
    ("exit", ["called exit", line_of('"exit"')]),
    ("loop", ["did not return within", line_of('"loop"')]),
    ("dive", ["crashed", line_of("int Dive")]),
    ("throw", ["failed with an exception", "vector"]),
    ("missing", ["OnlyForAnotherChip(int)"]),
    ("kill", ["ended without an answer"]),
    ("idle", ["asks for 0 blocks"]),
    ("unlisted", ["ASCENDC_TPL_SEL does not list probe_<int32_t, 11, 1>"]),
])
def test_host_code_that_goes_wrong_is_bad_input(npusim, case, mode, words):
    message = npusim("run", "--case", case(PROBE.replace("twice:", f"mode: {mode}, twice:")), status=2).stderr
    assert all(word in message for word in ["case.yaml:1: ", *words]), message


@pytest.mark.parametrize("old, new, message", [
    ("name: counts", "name: count", ":5: Probe has no input 'count'; it has skipped, parts, counts, state"),
    ("twice: true", "thrice: true", ":7: Probe has no attribute 'thrice'; it has steps, mode, twice, grid"),
    ("twice: true, ", "", "no default for its attribute 'twice'; give it true or false"),
    ("steps: [1, 2, 3]", "steps: 4", "'steps' is '4'; expected a list"),
    ("counts, dtype: int64", "counts, dtype: fp16", "'counts' is fp16, but there Probe takes int64"),
    ("state, dtype: int32", "state, dtype: int64", "it takes:\n  parts int32, counts int64, state int32"),
    ("NCHW", "NHWC", "'state' is NHWC, but there Probe takes ND, NCHW"),
    ("values: [8, 100]", "shape: [2]", "reads the values of 'counts', so it needs 'values'"),
    ("  - {name: counts, dtype: int64, values: [8, 100]}\n", "", "Probe needs its input 'counts'"),
    ("index/probe", "index", "has no op_host/"),
])
def test_a_bad_call_is_refused_with_what_the_operator_has(npusim, case, old, new, message):
    assert message in npusim("plan", "--case", case(PROBE.replace(old, new)), status=2).stderr


@pytest.mark.parametrize("keys, message", [
    ("", "defines several operators; give 'type', one of FirstOne, Later"),
    ("type: Second", "defines only FirstOne, Later"),
    ("type: Later", "not defined for Atlas A2 (ascend910b), only for ascend950; use --config ascend950pr.yaml"),
    ("type: FirstOne", "does not infer the shape of 'y'"),
])
def test_the_type_must_be_clear(npusim, case, keys, message):
    assert message in npusim("plan", "--case", case(f"operator: classes\n{keys}"), status=2).stderr


def test_a_missing_header_is_named_with_its_origin_and_found_beside_the_repository(npusim, root, tmp_path):
    shutil.copytree(root / "examples/scale_rows", tmp_path / "repository/scale_rows")
    write(tmp_path, {"repository/scale_rows/op_host/more_def.cpp": '#include "log/log.h"\nstatic_assert(FOUND);',
                     "case.yaml": json.dumps({"operator": "repository/scale_rows", "type": "Other"})})
    assert "'log/log.h' comes from opbase" in npusim("plan", "--case", "case.yaml", status=2).stderr
    write(tmp_path, {"opbase/include/op_common/log/log.h": "#define FOUND true"})
    assert "defines only ScaleRows" in npusim("plan", "--case", "case.yaml", status=2).stderr


def test_an_operators_last_store_may_end_in_the_allocators_padding(npusim, root, tmp_path):
    shutil.copytree(root / "examples" / "scale_rows", tmp_path / "scale_rows")
    for source in (tmp_path / "scale_rows" / "op_kernel").glob("*.cpp"):
        source.write_text(source.read_text().replace("DataCopyPad(output[row * tiling.columns], result, bursts)",
                                                     "DataCopy(output, result, 8)"))
    (tmp_path / "c.yaml").write_text("operator: scale_rows\ninputs: [{name: x, dtype: fp32, shape: [1, 3], fill: 2}]\n"
                                     "outputs: [{name: y, expect: [5, 5, 5]}]\nattrs: {factor: 2.5}")
    found = npusim.json("--case", "c.yaml", "--check")["diagnostics"]
    assert [(each["severity"], each["kind"]) for each in found] == [("warning", "bounds")]
