"""--explain on a user's kernel: each cure that it tried must hold when the source is edited as it says."""

import json
import re
import shutil

import pytest


def finding(run, kind):
    found, = [each for each in run["findings"] if each["kind"] == kind]
    return found


def kinds(run):
    return [each["kind"] for each in run["findings"]]


def test_barriers_that_queues_make_needless_go_together(habits):
    run = habits("queues", "--explain")
    found = finding(run, "barrier")
    first, second = habits.line("first barrier"), habits.line("second barrier")
    assert found["line"] in (first, second)
    assert found["cure"]["change"] == f"without the barriers of lines {first} and {second}"
    cured = habits("queues", "--check", cured=1)
    assert found["cure"]["cycles"] == pytest.approx(cured["cycles"], rel=0.01) and cured["cycles"] < 0.7 * run["cycles"]
    assert not {"poor_overlap", "single_buffer"} & set(kinds(run))


def test_a_single_buffer_is_named_with_its_queue(habits):
    run = habits("queues", "--explain", cured=1, buffers=1)
    found = finding(run, "single_buffer")
    assert (found["line"], found["cure"]["change"]) == (habits.line("queues"), "with two buffers in in and out[1]")
    assert found["cure"]["cycles"] == pytest.approx(habits("queues", cured=1)["cycles"], rel=0.005)
    assert [each["name"] for each in run["buffers"]["ub"]["allocations"]] == ["in", "out[1]"]


def test_a_second_buffer_that_does_not_fit_is_not_advised(habits):
    run = habits("queues", "--explain", "--set", "memory.ub.size_bytes=16384", cured=1, buffers=1)
    assert "single_buffer" not in kinds(run)
    assert "UB has no room for a second buffer in in" in finding(run, "poor_overlap")["advice_text"]


def test_a_cure_that_another_hides_is_tried_with_it(habits):
    run = habits("queues", "--explain", buffers=1)
    change = finding(run, "single_buffer")["cure"]["change"]
    assert re.fullmatch("without the barriers.* and with two buffers.*", change)
    assert run["all_cures"]["cycles"] == pytest.approx(habits("queues", cured=1)["cycles"], rel=0.01)


def test_a_barrier_that_is_needed_is_not_cured_away(habits):
    found = finding(habits("needed barriers", "--explain"), "barrier")
    assert (found["line"], found["cure"]) == (habits.line("needed barrier"), None)
    assert f"lines {habits.line('load')} and {habits.line('store')} would then race" in found["advice_text"]


def test_a_barrier_before_each_scalar_store(habits):
    found = finding(habits("scalar stores", "--explain"), "barrier")
    assert found["line"] == habits.line("store's barrier")
    assert found["cure"]["cycles"] == pytest.approx(habits("scalar stores", cured=1)["cycles"], rel=0.02)
    untried = finding(habits("scalar stores", "--explain", "--trials", 0), "barrier")
    assert (untried["line"], untried["cure"]) == (found["line"], None)


def test_a_bank_conflict_is_given_a_buffer_and_a_distance(habits):
    run = habits("banks", "--explain")
    found = finding(run, "bank_conflicts")
    assert found["line"] == habits.line("product") and "Mul on left and right. Shift right" in found["message"]
    pad = int(re.fullmatch(r"with (\d+) B more for left", found["cure"]["change"])[1])
    assert found["cure"]["cycles"] == habits("banks", pad=pad)["cycles"] < 0.9 * run["cycles"]


def test_a_divide_in_a_loop(habits):
    run = habits("divides", "--explain")
    found = finding(run, "scalar_divide")
    assert found["line"] == habits.line("divide") and "about 800 times" in found["message"]
    assert found["cycles"] == run["cycles"] - found["cure"]["cycles"] == 800 * 19


def test_a_mask_set_by_every_call_and_no_barrier_that_nobody_wrote(habits, npusim):
    run = habits("masks", "--explain")
    assert finding(run, "mask_setup")["line"] == habits.line("short call")
    assert {each["line"] for each in run["findings"]} <= {0, habits.line("short call")}
    assert "arrier" not in npusim(*habits.options("masks"), "--explain").stdout


def test_lines_have_their_callers(habits):
    run = habits("needed barriers")
    assert "findings" not in run and run["sources"] == {str(habits.source): habits.source.read_text()}
    lines = {each["line"]: each for each in run["lines"]}
    wait, caller = lines[habits.line("helper's wait")], lines[habits.line("helper's caller")]
    assert [(each["line"], each["instructions"]) for each in wait["callers"]] == [(caller["line"], 32)]
    assert caller["callee_wait_cycles"] == wait["wait_cycles"] > 32 * 50
    launch, = [entry["cycles"] for entry in run["critical_path"] if entry["pipe"] == "launch"]
    assert sum(each["critical_cycles"] for each in run["lines"]) == run["cycles"] - launch


PROGRAM = """
#include "%s"
#include <cstdlib>
#include "acl/acl.h"
int main(int argc, char** argv) {
  aclInit(nullptr), aclrtSetDevice(0);
  uint8_t *x, *z;
  aclrtMalloc((void**)&x, 1 << 18, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMalloc((void**)&z, 1 << 18, ACL_MEM_MALLOC_HUGE_FIRST);
  for (int i = 0; i < 3; ++i) habits<<<1, nullptr, nullptr>>>(x, z, Habits{0, 1, uint32_t(atoi(argv[1])), 0, 1});
}"""


def test_a_programs_launch_is_replayed_with_l2_as_it_found_it(habits, npusim):
    (npusim.folder / "p.asc").write_text(PROGRAM % habits.source)

    def run(buffers, *options):
        return json.loads(npusim("exec", "p.asc", "--json", "-", "--explain", *options, "--", buffers).stdout)

    cure = finding(run(1, "--launch", 2), "single_buffer")["cure"]
    assert cure["cycles"] == pytest.approx(run(2, "--launch", 2)["cycles"], rel=0.005) and not cure["is_estimate"]
    assert finding(run(1), "single_buffer")["cure"]["is_estimate"]


def test_an_operator_is_blamed_only_at_its_own_lines(npusim, root):
    shutil.copytree(root / "examples/scale_rows", npusim.folder / "scale_rows")
    shutil.copy(root / "examples/scale_rows.yaml", npusim.folder)
    run = npusim.json("--case", "scale_rows.yaml", "--explain")
    named = {each["file"] for each in run["lines"] + run["findings"] + run["critical_path"]} - {""}
    assert named == set(run["sources"]) == {str(npusim.folder / "scale_rows/op_kernel/scale_rows.cpp")}
    assert all(each["name"] for each in run["buffers"]["ub"]["allocations"])


def test_buffers_that_cannot_be_moved_are_said_to_be(kernel):
    printed = kernel("""LocalTensor<float> whole(TPosition::VECCALC, 0, 4096), half(TPosition::VECCALC, 8192, 2048);
        Duplicate(whole, 1.0f, 4096);
        for (int i = 0; i < 400; ++i) Mul(whole, whole, half, 2048);""", "--explain").stdout
    assert "No shift of UB's buffers was tried, since the buffers overlap" in printed
