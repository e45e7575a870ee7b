import numpy as np
import pytest


def test_the_add_example(npusim, root, tmp_path):
    x, y = np.random.default_rng(1).uniform(-1, 1, (2, 64, 8000)).astype(np.float16)
    x.tofile(tmp_path / "x.bin")
    y.tofile(tmp_path / "y.bin")
    npusim("--case", root / "examples" / "add.yaml", "--check", "--input", "x=x.bin", "--input", "y=y.bin",
           "--output", "z=z.bin", "--tiling", "tile=3008,blocks=7")
    assert np.array_equal(np.fromfile(tmp_path / "z.bin", np.float16), (x + np.float16(0.5) * y).ravel())


@pytest.mark.parametrize("name, output, dtype, finish", [
    ("matmul", "c", np.float32, lambda c: c), ("matmul_tanh", "y", np.float16, np.tanh)])
def test_the_cube_and_mixed_examples(npusim, root, tmp_path, name, output, dtype, finish):
    random = np.random.default_rng(1)
    a, b = (random.uniform(-0.5, 0.5, shape).astype(np.float16) for shape in ((528, 400), (400, 720)))
    a.tofile(tmp_path / "a.bin")
    b.tofile(tmp_path / "b.bin")
    npusim("--case", root / "examples" / f"{name}.yaml", "--check", "--input", "a=a.bin", "--input", "b=b.bin",
           "--output", f"{output}=out.bin")
    expected = finish(a.astype(np.float64) @ b.astype(np.float64))
    np.testing.assert_allclose(np.fromfile(tmp_path / "out.bin", dtype), expected.ravel(), atol=1e-3)


def test_a_case_is_tuned_and_guarded(npusim, root):
    case = root / "examples" / "add.yaml"
    tuned = npusim.json("tune", "--case", case, "--sweep", "buffers=1,2", "--tiling", "tile=4096")
    assert tuned["best"]["tiling"]["buffers"] == 2
    npusim("regress", "baseline.yaml", "--add", "add", "--case", case)
    npusim("regress", "baseline.yaml")


def test_tiling_structs_come_from_the_host_header_and_keys_choose_a_path(kernel, tmp_path):
    (tmp_path / "host.h").write_text("""#include "register/tilingdata_base.h"
        namespace optiling {
        BEGIN_TILING_DATA_DEF(Plan)
          TILING_DATA_FIELD_DEF(uint32_t, count);
          TILING_DATA_FIELD_DEF_ARR(int64_t, 2, steps);
        END_TILING_DATA_DEF;
        REGISTER_TILING_DATA_CLASS(K, Plan)
        }""")
    options = dict(parameters=", GM_ADDR tiling", more_args="- {name: tiling, struct: Plan, fields: {steps: [4, -5]}}")
    body = 'GET_TILING_DATA(plan, tiling); if (TILING_KEY_IS(2)) printf("got %d %d", plan.count, plan.steps[1]);'
    assert "got 9 -5" in kernel(body, "--tiling", "count=9", keys="tiling_key: 2", **options).stderr
    assert "needs 'tiling_key': one of 2" in kernel(body, status=2, **options).stderr


def test_host_code_and_its_launch_are_left_out(kernel):
    host = 'extern "C" __global__ __aicore__ void k(GM_ADDR, GM_ADDR); int main() { aclInit(0); k<<<8, 0, 0>>>(0, 0); }'
    assert "cycles" in kernel("Duplicate(t, 1, 64);", before=host).stdout


@pytest.mark.parametrize("body, words", [
    ("AscendC::Wobble(t);", "k.cpp:7: 'Wobble' is not supported"),
    ("DTYPE_Q q;", "DTYPE_Q comes from the argument"),
])
def test_an_unsupported_name_fails_to_compile(kernel, body, words):
    assert words in kernel(body, status=2).stderr


@pytest.mark.parametrize("body, words", [
    ("*(volatile int*)8 = 1;", "crash"),
    ("volatile int zero = 0; z(0) = x(0) / zero;", "crash"),
    ("for (volatile int i = 0;; i = 1) {}", "loop"),
    ("while (x(0) == 3) {}", "timeout_s"),
    ("WaitFlag<HardEvent::MTE2_V>(0);", "deadlock"),
    ("DataCopy(t, x, 64); DataCopy(z, t, 64);", "MTE2_MTE3"),
    ("DataCopy(t[1], x, 8);", "alignment"),
])
def test_a_faulty_kernel_ends_with_its_line(kernel, body, words):
    message = kernel(body, "--check", keys="timeout_s: 0.6", status=1).stderr
    assert "k.cpp:7" in message and words in message


def test_headers_for_earlier_chips_compile_and_are_judged_where_reached(kernel):
    old = ("template <class T> __aicore__ void store(GlobalTensor<T> to, LocalTensor<int32_t> from) {"
           " FixpipeParams<int32_t> old(1, 2, 0, 16); old.nz2ndParams = {true, 1, 0, 0, 16}; Fixpipe(to, from, old); }")
    kernel("Duplicate(t, 1, 64);", before=old)
    assert "Fixpipe lies in UB" in kernel("store(z, t);", before=old, keys="core: cube", status=1).stderr
    to_ub = "DataCopy(t, LocalTensor<float>(TPosition::CO1, 0, 256), DataCopyParams(), DataCopyEnhancedParams());"
    assert "no path from L0C to UB" in kernel(to_ub, keys="core: cube", status=1).stderr


@pytest.mark.parametrize("keys, more_args, words", [
    ("blokcs: 2", "", "did you mean 'blocks'"),
    ("", "- {name: extra, bytes: 0}", "lists 3 arguments, but k has 2"),
    ("", "- {name: extra, dtype: fp16, shape: [2], file: k.cpp}", "but a fp16 tensor of shape 2 has 4 B"),
    ('defines: {"A=1 -o /dev/null": 1}', "", "is not a macro's name"),
    ("version: 2", "", "k.yaml:4"),
])
def test_a_bad_case_file_is_named(kernel, keys, more_args, words):
    message = kernel("", keys=keys, more_args=more_args, status=2).stderr
    assert message.startswith("error: k.yaml:") and words in message


def test_a_library_call_never_works_in_its_own_operands(kernel):
    top = "LocalTensor<float> b(TPosition::VECCALC, 98304, 24576); Sigmoid(b, b, 64);"
    assert "working space" in kernel(top, status=1).stderr
    view = "LocalTensor<float> all(TPosition::VECCALC, 0, 49152); Tanh(all[1024], all[64], 64);"
    assert "overlaps its working space" in kernel(view, status=1).stderr


def test_a_vector_side_that_only_copies_makes_a_kernel_mixed(kernel, tmp_path):
    kernel("if ASCEND_IS_AIC { DataCopy(LocalTensor<int32_t>(TPosition::A1, 0, 1024), x,"
           " Nd2NzParams{1, 8, 8, 0, 8, 16, 1, 0}); }"
           "if ASCEND_IS_AIV { DataCopy(t, x, 64); PipeBarrier<PIPE_ALL>(); DataCopy(z, t, 64); }", "--output", "z=z")
    assert np.fromfile(tmp_path / "z", np.int32).tolist() == [3] * 64


@pytest.mark.parametrize("body, expected", [
    ("InitOutput(z, 64, 7);", [7] * 64),
    ("Duplicate(t, 2, 64); InitOutput(z, 64, 5); PipeBarrier<PIPE_ALL>(); SetAtomicMin<int32_t>(); DataCopy(z, t, 8);"
     "SetAtomicNone();",
     [2] * 8 + [5] * 56),
    ("SetPadValue(9); DataCopyPad(t, x, {1, 8, 0, 0, 0}, {false, 1, 5, 0}); DataCopy(t[8], x, 56);"
     "PipeBarrier<PIPE_ALL>(); DataCopy(z, t, 64);", [9, 3, 3] + [9] * 5 + [3] * 56),
    ("Duplicate(t, 1, 32); DataCopy(t[32], t, DataCopyParams{1, 4, 0, 0}, DataCopyEnhancedParams{});"
     "PipeBarrier<PIPE_ALL>(); DataCopy(z, t, 64);", [1] * 64),
])
def test_fills_atomics_and_padding_store_what_they_should(kernel, tmp_path, body, expected):
    kernel(body, "--check", "--output", "z=z")
    assert np.fromfile(tmp_path / "z", np.int32).tolist() == expected


@pytest.mark.parametrize("body, words", [
    ("TPipe p; TQue<TPosition::VECIN, 1> q; p.InitBuffer(q, 1, 256); p.Reset(); q.AllocTensor<float>();", "was reset"),
    ("InitOutput(z, -64, 0);", "the count is"),
    ("DataCopy(t, x, -8);", "is -32"),
])
def test_a_misused_call_is_named(kernel, body, words):
    assert words in kernel(body, status=1).stderr


def test_a_dump_prints_each_element_in_its_type(kernel):
    text = kernel("Duplicate(t, -2, 64); DumpTensor(t, 5, 2); DumpTensor(t.ReinterpretCast<uint16_t>(), 6, 2);"
                  "DumpTensor(x, 7, 3);").stderr
    assert all(words in text for words in (
        "DumpTensor: desc=5, addr=0, data_type=int32, position=UB, dump_size=2\n", "[-2, -2]\n", "[65534, 65535]\n",
        "position=GM", "[3, 3, 3]\n"))


def test_a_constant_fills_its_blocks_and_skips_the_gaps(kernel, tmp_path):
    kernel("LocalTensor<int32_t> a(TPosition::A1, 0, 64); DataCopy(a, x, 64); PipeBarrier<PIPE_ALL>();"
           "InitConstValue(a, InitConstValueParams<int32_t>{2, 2, 1, 9}); PipeBarrier<PIPE_ALL>(); DataCopy(z, a, 64);",
           "--check", "--output", "z=z", keys="core: cube")
    assert np.fromfile(tmp_path / "z", np.int32).tolist() == np.repeat([9, 9, 3, 9, 9, 3, 3, 3], 8).tolist()


def test_a_kernel_that_its_key_leaves_idle_draws_a_warning(kernel):
    assert "no instruction" in kernel("if (TILING_KEY_IS(1)) Duplicate(t, 1, 64);", keys="tiling_key: 7").stderr


def test_the_explanation_keeps_the_calls_of_one_line_apart(kernel):
    text = kernel("Duplicate(t, 1, 64); for (int i = 0; i < 50; ++i) t.SetValue(i + 1, t.GetValue(i));", "--explain")
    assert "GetValue" in text.stdout and "SetValue" in text.stdout


def test_hundreds_of_tensors_all_count_towards_the_buffers(kernel):
    body = "for (int i = 1; i < 512; ++i) Duplicate(LocalTensor<int32_t>(TPosition::VECCALC, 256 * i, 64), 1, 64);"
    assert "UB 128/192" in kernel(body).stdout
