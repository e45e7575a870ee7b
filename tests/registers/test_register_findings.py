"""What the checker says of vector functions, and what it lets pass."""

import pytest

# p, q and r are buffers of 1024 B that follow one another, and p holds threes. z takes the start of r.
BEFORE = """
using namespace Reg;
template <class Body> void in_function(TPipe& pipe, GlobalTensor<int32_t> x, GlobalTensor<int32_t> z, Body body) {
  TBuf<> buffers[3];
  for (auto& buffer : buffers) pipe.InitBuffer(buffer, 1024);
  const auto at = [&](int i) { return (int32_t*)buffers[i].Get<int32_t>().GetPhyAddr(); };
  DataCopy(buffers[0].Get<int32_t>(), x, 256);
  Duplicate(buffers[2].Get<int32_t>(), 0, 64);
  PipeBarrier<PIPE_ALL>();
  body(at(0), at(1), at(2), buffers[1].Get<int32_t>());
  PipeBarrier<PIPE_ALL>();
  DataCopy(z, buffers[2].Get<int32_t>(), 64);
}
constexpr auto STORE = MemType::VEC_STORE, LOAD = MemType::VEC_LOAD;
"""
FILL_Q = "DataCopy(Q, x, 256);"
# Each has the code before the function, the function, and the kind and part of the message of its one finding.
SCENARIOS = {
    "store then load": ("", "LoadAlign(a, p); StoreAlign(q, a, all); LoadAlign(b, q); StoreAlign(r, b, all);",
                        "race", "LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>"),
    "with the barrier": ("", "LoadAlign(a, p); StoreAlign(q, a, all); mem_bar(VST_VLD); LoadAlign(b, q);"
                         "StoreAlign(r, b, all);"),
    "with the wrong barrier": ("", "LoadAlign(a, p); StoreAlign(q, a, all); LocalMemBar<LOAD, STORE>();"
                               "LoadAlign(b, q); StoreAlign(r, b, all);",
                               "race", "LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>"),
    "far apart": ("", "LoadAlign(a, p); StoreAlign(q, a, all); for (uint16_t i = 0; i < 256; ++i) Adds(a, a, 1, all);"
                  "LoadAlign(b, q); StoreAlign(r, b, all);",
                  "race", "only their distance"),
    "through one register": ("", "LoadAlign(a, p); StoreAlign(q, a, all); LoadAlign(a, q); StoreAlign(r, a, all);"),
    "load then store": ("", "LoadAlign(a, p); Duplicate(b, 1); StoreAlign(p, b, all); StoreAlign(r, a, all);",
                        "race", "LocalMemBar<MemType::VEC_LOAD, MemType::VEC_STORE>"),
    "store then store": ("", "Duplicate(a, 1); Duplicate(b, 2); StoreAlign(r, a, all); StoreAlign(r + 8, b, eight);",
                         "race", "writes bytes 32 to 63 of"),
    "stores apart": ("", "Duplicate(a, 1); Duplicate(b, 2); StoreAlign(r, a, eight); StoreAlign(r + 8, b, eight);"),
    "short rows in place": ("", "LoadAlign(a, p); LoadAlign(b, p + 8); Adds(a, a, 1, all); Adds(c, b, 1, all);"
                            "StoreAlign(p + 8, c, eight); StoreAlign(p, a, eight);"),
    "a scatter meets a load": ("", "Arange(b, 0); LoadAlign(a, p); Scatter(q, a, (RegTensor<uint32_t>&)b, all);"
                               "LoadAlign(c, q + 56); StoreAlign(r, c, eight);",
                               "race", "which Scatter at"),
    "unwritten lanes are stored": ("", "LoadAlign(a, p + 224); Adds(b, a, 1, all); StoreAlign(r, b, all);",
                                   "uninitialized", "that nothing wrote"),
    "unwritten lanes are masked": ("", "LoadAlign(a, p + 224); Adds(b, a, 1, eight); StoreAlign(r, b, all);"),
    "unwritten lanes are summed": ("", "LoadAlign(a, p + 224); Reduce(b, a, all); StoreAlign(r, b, eight);",
                                   "uninitialized", "that nothing wrote"),
    "unwritten lanes move away": ("", "LoadAlign(a, p + 224); Interleave(b, c, a, a); StoreAlign(r, b, all);"),
    "unwritten lanes steer": ("", "LoadAlign(a, q); Compares(m, a, 0, all); Duplicate(b, 1); StoreAlign(r, b, m);",
                              "uninitialized", "that nothing wrote"),
    "an unwritten register": ("", "LoadAlign(a, p); Add(c, a, b, all); StoreAlign(r, c, all);", "uninitialized",
                              "a register that it has not written"),
    "an unwritten register is merged away": ("", "LoadAlign(a, p); Move(b, a, eight); StoreAlign(r, b, eight);"),
    "a stream without its head": ("", "UnalignReg u; LoadUnAlign(a, u, p + 1); StoreAlign(r, a, all);",
                                  "uninitialized", "LoadUnAlignPre"),
    "a stream that jumps": ("", "UnalignReg u; LoadUnAlignPre(u, p + 1); LoadUnAlign(a, u, p + 9);"
                            "StoreAlign(r, a, all);", "state", "starts at UB offset 36, but its stream stands at 4"),
    "a stream that goes on": ("", "UnalignReg u; LoadUnAlignPre(u, p + 1); LoadUnAlign(a, u, p + 1);"
                              "LoadUnAlign(a, u, p + 65); StoreAlign(r, a, all);"),
    "integers are divided": ("", "LoadAlign(a, p); Div(a, a, a, all); StoreAlign(r, a, all);"),
    "a store overruns": ("", "Duplicate(a, 1); StoreAlign(q + 224, a, all);", "bounds", "writes bytes 896 to 1151"),
    "a masked store does not": ("", "Duplicate(a, 1); StoreAlign(q + 248, a, eight);"),
    "a loop overruns": ("", "Duplicate(a, 1); for (uint16_t i = 0; i < 5; ++i) StoreAlign(p + 64 * i, a, all);",
                        "bounds", "writes bytes 0 to 1279"),
    "a library call's outputs touch": (
        "TBuf<> m, v; pipe.InitBuffer(m, 256); pipe.InitBuffer(v, 256); auto f = Q.template ReinterpretCast<float>();"
        "Duplicate(f, 1.0f, 192); WelfordUpdate(m.Get<float>(), v.Get<float>(), f, f[64], f[128], {1, 64, 64, 0.5f});",
        "LoadAlign(a, p); StoreAlign(r, a, all);"),
    "a load races with a copy": (FILL_Q, "LoadAlign(a, q); StoreAlign(r, a, all);", "race", "a register load"),
    "a gather races with a copy": (FILL_Q, "Arange(b, 64); Gather(a, q, (RegTensor<uint32_t>&)b, all);"
                                   "StoreAlign(r, a, all);", "race", "Gather"),
    "reading past a buffer does not": (FILL_Q, "LoadAlign(a, p + 248); StoreAlign(r + 64, a, all);"),
    "nor do lanes that are dropped": ("DataCopy(Q[8], x, 248);", "LoadAlign(a, q); StoreAlign(r + 64, a, eight);"),
    "the last block of UB": ("", "p += 248 * 256 - 8; Duplicate(a, 1); Store(p, a, 8); StoreAlign(p, a, eight);"
                             "LoadAlign(a, p); StoreAlign(r, a, eight);"),
    "a load out of line": ("", "LoadAlign(a, p + 1);", "alignment", "multiple of 32 B"),
    "a gather beyond UB": ("", "Duplicate(b, 1 << 20); Gather(a, p, (RegTensor<uint32_t>&)b, all);", "bounds",
                           "Gather reaches UB offset 4194304"),
    "blocks beyond UB are masked": ("", "LoadAlign<int32_t, DataCopyMode::DATA_BLOCK_COPY>(a, p, 60000, eight);"
                                    "StoreAlign(r, a, all);"),
    "a type that the chip lacks": ("", "Exp(a, b, all);", "range", "Exp takes no registers of int32"),
    "too long a stream": ("", "Duplicate(a, 1); Store(r, a, 65);", "range", "65 elements, but the register has 64"),
}
BODIES = {name: f"""in_function(pipe, x, z, [&](int32_t* p, int32_t* q, int32_t* r, LocalTensor<int32_t> Q) {{ {before}
    __VEC_SCOPE__ {{ RegTensor<int32_t> a, b, c;
    MaskReg m, all = CreateMask<int32_t>(), eight = CreateMask<int32_t, MaskPattern::VL8>();
    {function} }} }});""" for name, (before, function, *_) in SCENARIOS.items()}


@pytest.mark.parametrize("name", SCENARIOS)
def test_finding(scenarios, name):
    expected = SCENARIOS[name][2:]
    is_warning = name in ("far apart", "load then store", "a stream that jumps")
    result = scenarios(BODIES, name, "--check", "--config", "ascend950pr.yaml", before=BEFORE,
                       status=1 if expected and not is_warning else 0)
    found = result["diagnostics"]
    assert [each["kind"] for each in found] == list(expected[:1])
    if expected:
        assert expected[1] in found[0]["message"]
        assert result["line"] in [place["line"] for place in found[0]["locations"]]
        assert found[0]["severity"] == ("warning" if is_warning else "error")


def test_merging_compiles_only_where_the_toolkit_has_it(npusim):
    (npusim.folder / "merge.asc").write_text("""#include "kernel_operator.h"
using namespace AscendC::Reg;
__simd_vf__ void merge() {
  RegTensor<float> a;
  MaskReg all = CreateMask<float>();
  Mul<float, MaskMergeMode::MERGING>(a, a, a, all);
}
__global__ __vector__ void run() { merge(); }
""")
    assert "has no MERGING mode" in npusim("cc", "--npu-arch=dav-3510", "-c", "merge.asc", status=2).stderr


def test_a_run_says_that_a_chain_is_an_estimate(scenarios):
    def limits(name):
        return str(scenarios(BODIES, name, "--config", "ascend950pr.yaml", before=BEFORE)["limits"])

    assert "estimate" in limits("integers are divided") and "estimate" not in limits("a masked store does not")
