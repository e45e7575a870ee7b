import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


class Program:
    """Runs the built npusim in a scratch folder."""

    def __init__(self, folder):
        self.path = os.environ.get("NPUSIM", str(ROOT / "build" / "npusim"))
        self.folder = folder

    def __call__(self, *args, status=0, timeout=300, **options):
        command = [self.path, *map(str, args)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=timeout, **options)
        assert done.returncode == status, done.stderr + done.stdout
        return done

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", "-", **options).stdout)


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory):
    """Keeps compiled kernels out of the user's cache, and the user's out of the tests."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def npusim(tmp_path):
    return Program(tmp_path)


@pytest.fixture
def root():
    return ROOT
