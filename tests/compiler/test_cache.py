import os
import shutil
from pathlib import Path

import pytest


@pytest.fixture
def printed(kernel, tmp_path, monkeypatch):
    """Returns what the kernel prints, and whether anything was compiled for it."""
    log, compiler = tmp_path / "calls", tmp_path / "logging-clang"
    compiler.write_text(f'#!/bin/sh\necho "$@" >> "{log}"\nexec "{shutil.which("clang++-22")}" "$@"\n')
    compiler.chmod(0o755)
    monkeypatch.setenv("NPUSIM_CLANG", str(compiler))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def run(term=0):
        log.write_text("")
        done = kernel('printf("got %d\\n", factor * x(0) + TERM);', before='\n#include "factor.h"',
                      keys=f"core: vector\ndefines: {{TERM: {term}}}\ninclude: [far]")
        return int(done.stderr.split("got ")[1].split()[0]), " -c " in log.read_text()

    (tmp_path / "far").mkdir()
    (tmp_path / "far" / "factor.h").write_text("constexpr int factor = 2;")
    return run


def test_a_build_is_reused_until_a_define_or_the_header_that_is_found_changes(printed, tmp_path):
    assert [printed(), printed(), printed(term=1)] == [(6, True), (6, False), (7, True)]
    (tmp_path / "factor.h").write_text("constexpr int factor = 5;")
    assert printed() == (15, True)


def test_a_damaged_cache_is_mended(printed):
    printed()
    for path in Path(os.environ["XDG_CACHE_HOME"]).rglob("*"):
        if path.is_file():
            path.chmod(0o600)
            path.write_bytes(path.read_bytes()[:path.stat().st_size // 2])
    assert printed() == (6, True)
