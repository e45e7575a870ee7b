"""On Ascend 950 a library call costs what its vector function does. Rates are those of the reference's table."""

import numpy as np
import pytest
from conftest import Program
from rig import A950, Case, run

REGISTERS = 128
N = 64 * REGISTERS
FIXED = 120  # head, drain, and the latency of one pass
SHAPE = "uint32_t shape[] = {{{}, {}}}; ".format

# call: cycles for each register, as its busiest port allows, and the most that scheduling may make of that
CALLS = {
    f"Add(y, x, x, {N})": (1.5, 1.7),  # UB gives two loads, or a load and a store
    f"Subs(y, 1.0f, x, {N})": (1, 1.3),
    f"Sigmoid(y, x, {N})": (4, 6),  # Exp and Div hold one of two ports for 4 cycles each
    SHAPE(REGISTERS, 64) + "ReduceSum<float, Pattern::Reduce::RA, true>(y, x, shape, true)": (0.5, 0.8),
    SHAPE(N // 8, 8) + "ReduceSum<float, Pattern::Reduce::RA, true>(y, x, shape, true)": (0.5, 0.8),
    SHAPE(4, N // 4) + "ReduceSum<float, Pattern::Reduce::AR, true>(y, x, shape, true)": (0.5, 1),
    f"SoftMax<float>(y, x, plan.softmax, {{8, {N // 8}, 8, {N // 8}}})": (4, 9),
}


@pytest.fixture(scope="module")
def launches(tmp_path_factory):
    cases = [Case(call, {"x": np.ones(N, "f4"), "y": np.ones(N, "f4")}) for call in CALLS]
    report, _ = run(Program(tmp_path_factory.mktemp("costs")), cases, rounds=1, chip=A950)
    return dict(zip(CALLS, report["launches"]))


@pytest.mark.parametrize("call", CALLS)
def test_a_call_runs_near_the_rate_of_its_busiest_port(launches, call):
    least, most = CALLS[call]
    assert least * REGISTERS <= launches[call]["pipes"]["aiv_vector"]["busy_cycles"] <= most * REGISTERS + FIXED
