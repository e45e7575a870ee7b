"""A run names the assumed values that much of its time rests on."""

BARRIERS = "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0); for (int i = 0; i < 40; ++i) SyncAll();"


def test_a_run_of_barriers_names_their_assumed_cost_until_the_user_gives_one(kernel):
    assert "rests on sync.cross_core_cycles, which is assumed" in kernel(BARRIERS, "--explain").stdout
    assert "assumed" not in kernel(BARRIERS, "--explain", "--set", "sync.cross_core_cycles=500").stdout


def test_a_run_that_streams_names_none(npusim):
    assert "assumed" not in npusim("--kernel", "load", "--params", "shape=1024x1024", "--explain").stdout
