"""The built-in kernels at the edges of their types, against NumPy; and that what a run prints is what ran."""

import csv

import numpy as np
import pytest

TYPES = {"float16": "fp16", "float32": "fp32"}


def run(npusim, kernel, params, inputs, output, *more, **options):
    arguments = ["--kernel", kernel, "--params", params, "--check", "--output", f"{output}=out.npy", *more]
    for name, value in inputs.items():
        np.save(npusim.folder / f"{name}.npy", value)
        arguments += ["--input", f"{name}={name}.npy"]
    dtype = next(iter(inputs.values())).dtype.name
    done = npusim(*arguments, "--dtype", TYPES.get(dtype, dtype), **options)
    return done.stderr if done.returncode else np.load(npusim.folder / "out.npy")


@pytest.mark.parametrize("op, function", [("tanh", np.tanh), ("expm1", np.expm1), ("sin", np.sin),
                                          ("erf", lambda x: 2 / np.sqrt(np.pi) * (x - x ** 3 / 3))])
def test_small_arguments_keep_their_precision(npusim, op, function):
    x = np.array([1e-30, -1e-8, 1e-6, -1e-4, 1e-2], np.float32)
    z = run(npusim, "elementwise", f"op={op},shape=5", {"x": x}, "z")
    np.testing.assert_allclose(z, function(x.astype(np.float64)), rtol=1e-6)


def test_pow_has_the_special_cases_of_c(npusim):
    values = np.array([0.0, 1, 2, 3, 0.5, 1e-30, 2 ** 24 - 1, 1e30, np.inf, np.nan], np.float32)
    x, y = np.meshgrid(*[np.concatenate([values, -values])] * 2)
    z = run(npusim, "elementwise", "op=pow,shape=20x20", {"x": x, "y": y}, "z")
    with np.errstate(all="ignore"):
        expected = np.power(x.astype(np.float64), y).astype(np.float32)
    np.testing.assert_allclose(z, expected, rtol=2e-5)
    assert np.array_equal(np.signbit(z[z == 0]), np.signbit(expected[z == 0]))


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int32, np.uint32])
def test_a_mean_of_integers_does_not_wrap(npusim, dtype):
    x = np.full(100, np.iinfo(dtype).max, dtype)
    assert run(npusim, "reduce", "op=mean,shape=100", {"x": x}, "y") == x[0]


def test_a_mean_whose_sum_no_type_holds_is_refused(npusim):
    assert "beyond int64" in run(npusim, "reduce", "op=mean,shape=4", {"x": np.full(4, 2 ** 62)}, "y", status=2)


def test_a_hidden_nan_in_v_is_named_and_fails_the_check(npusim):
    v = np.ones((4, 16), np.float16)
    v[3] = np.nan
    said = run(npusim, "fa", "heads=1,sq=4,head_dim=16,mask=causal", {"v": v}, "o", status=1)
    assert "V is not finite" in said and "48 of the 64 elements" in said


@pytest.mark.parametrize("pages", ["", ",page_size=16,page_layout=nz", ",page_size=16"])
def test_a_latent_cache_is_both_keys_and_values(npusim, pages):
    random = np.random.default_rng(1)
    q, k = random.normal(size=(4, 48)).astype(np.float16), random.normal(size=(2, 16, 48)).astype(np.float16)
    keys = k.reshape(32, 48).astype(np.float64)
    stored = keys.astype(np.float16) if not pages else k.reshape(2, 16, 3, 16).swapaxes(1, 2) if "nz" in pages else k
    params = "heads=4,kv_heads=1,sq=1,skv=32,head_dim=48,head_dim_v=32,latent=1,scale=0.1" + pages
    weights = np.exp(0.1 * (q @ keys.T))
    o = run(npusim, "fa", params, {"q": q, "k": stored}, "o")
    np.testing.assert_allclose(o.reshape(4, 32), weights @ keys[:, :32] / weights.sum(1, keepdims=True), atol=2e-3)


def test_the_tiling_shown_is_the_one_that_ran(npusim):
    plan = npusim.json("--kernel", "reduce", "--params", "shape=4x65536,axes=1",
                       "--tiling", "tile_a=1,tile_r=32768,group_r=99")
    tiling, facts = plan["tiling"], plan["details"]["reduce"]
    assert (f"1x{tiling['tile_r']}", tiling["group_r"]) == (facts["tile"], facts["group_r"])


def test_hf32_has_a_peak_of_its_own(npusim):
    plain, fast = (npusim.json("--kernel", "matmul", "--dtype", "fp32", "--params", f"m=64,n=64,k=64,hf32={hf32}")
                   for hf32 in (0, 1))
    assert fast["peak_tflops"] == pytest.approx(2 * plain["peak_tflops"])


def test_reserved_flag_ids_get_a_warning(npusim):
    for buffers, warns in ((3, False), (4, True)):
        done = npusim("--kernel", "matmul", "--params", "m=64,n=64,k=64", "--tiling", f"l1_buffers={buffers}")
        assert ("reserves" in done.stderr) == warns


def test_the_profilers_bandwidths_count_gibibytes(npusim):
    npusim("--kernel", "elementwise", "--params", "op=copy,shape=65536", "--tiling", "blocks=1", "--csv", "out")
    row = next(csv.DictReader((npusim.folder / "out/Memory.csv").read_text().splitlines()))
    assert float(row["aiv_gm_to_ub_bw(GB/s)"]) == pytest.approx(2 ** -13 / float(row["aiv_time(us)"]) * 1e6, rel=1e-4)


@pytest.mark.parametrize("kernel, more", [("softmax", ""), ("layernorm", ""), ("reduce", ",axes=1")])
def test_short_rows_are_spread_over_the_cores(npusim, kernel, more):
    arguments = ["--kernel", kernel, "--params", "shape=20000x2" + more]
    assert npusim.json(*arguments)["cycles"] < 1.25 * npusim.json(*arguments, "--tiling", "blocks=48")["cycles"]
