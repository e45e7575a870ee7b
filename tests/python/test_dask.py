import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Client, LocalCluster

import npusim as sim

# A worker's program. While the file `hold` exists in the worker's folder, it signals and waits instead of simulating.
GATE = """#!/bin/sh
if [ -e hold ]; then
  touch held
  while [ -e hold ]; do sleep 0.05; done
  exit 9
fi
echo >> calls
exec "$REAL_NPUSIM" "$@"
"""


@pytest.fixture
def cluster(npusim, tmp_path, monkeypatch):
    """A scheduler on loopback, and two worker processes by their folders."""
    gate = tmp_path / "gate"
    gate.write_text(GATE)
    gate.chmod(0o755)
    workers = {}
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0", protocol="tcp://",
                      local_directory=str(tmp_path)) as scheduler, Client(scheduler) as client:
        try:
            with monkeypatch.context() as environment:
                environment.setenv("REAL_NPUSIM", npusim.path)
                environment.setenv("NPUSIM", str(gate))
                for folder in (tmp_path / "doomed", tmp_path / "survivor"):
                    folder.mkdir()
                    workers[folder] = subprocess.Popen(
                        [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address,
                         "--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard",
                         "--dashboard-address", "127.0.0.1:0", "--local-directory", str(folder)], cwd=folder)
            client.wait_for_workers(2, timeout=120)
            yield client, workers
        finally:
            for folder, worker in workers.items():
                (folder / "hold").unlink(missing_ok=True)
                worker.kill()
                worker.wait()


def test_a_sweep_outlives_a_worker_and_equals_a_local_run(cluster, tmp_path, monkeypatch):
    client, workers = cluster
    doomed, survivor = workers
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.yaml").write_text("memory: {hbm: {bandwidth_gb_per_s: 600}}\n")
    points = sim.grid(kernel="elementwise", config=["ascend910b4", "mine.yaml"],
                      params={"shape": [(512, 1024), (1000, 999)]},
                      tiling={"tile": [256, 512, 1024, 2048, 4096, 65536]})
    local = sim.sweep(points)
    assert sum(row["error"] is None for row in local) == 20

    def wait_for(path):
        while not path.exists():
            assert not remote.done()
            time.sleep(0.005)

    with ThreadPoolExecutor(1) as background:
        remote = background.submit(sim.sweep, points, executor=client.get_executor())
        # The worker dies with one point done and another under way.
        wait_for(doomed / "calls")
        (doomed / "hold").touch()
        wait_for(doomed / "held")
        workers[doomed].kill()
        assert remote.result(timeout=200) == local
    assert len(client.scheduler_info()["workers"]) == 1
    assert (survivor / "calls").exists()
