import re

import pytest

from own_code import TOTAL, edit, line_of, make_project


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """One path for all tests, since the cache knows a source by its path too."""
    return tmp_path_factory.mktemp("project")


@pytest.fixture
def project(npusim, home):
    make_project(home)
    (home / "b.yaml").unlink(missing_ok=True)
    npusim("regress", home / "b.yaml", "--add", "triple", "--case", home / "expect.yaml")
    return home


def test_a_recording_repeats_and_names_no_absolute_path(npusim, project):
    assert str(project) not in (project / "b.yaml").read_text()
    assert "up to date" in npusim("regress", project / "b.yaml", "--update").stdout
    case = npusim.json("regress", project / "b.yaml")["cases"][0]
    assert not case["case_differs"] and not case["source_differs"]
    assert {row["change"] for row in case["difference"]["lines"] + case["difference"]["waits"]} == {0}


def test_a_lost_buffer_is_explained_by_lines_that_have_moved(npusim, project):
    header = project / "triple.h"
    load = line_of(header, "DataCopy(loaded")
    edit(header, "#define BUFFERS 2", "// One is enough.\n\n#define BUFFERS 1")
    case = npusim.json("regress", project / "b.yaml", status=1)["cases"][0]
    assert (case["status"], case["changed_sources"], case["case_differs"]) == ("slower", ["triple.h"], False)
    first = case["difference"]["lines"][0]
    assert (first["before_at"]["line"], first["after_at"]["line"]) == (load, load + 2)
    assert any(wait["cause"] == "flag" and wait["change"] > first["change"] / 2 for wait in case["difference"]["waits"])
    text = npusim("regress", project / "b.yaml", status=1).stdout
    assert "the source differs: triple.h" in text and f"triple.h:{load} -> {load + 2}" in text and "flag V_MTE2" in text


def test_wrong_data_fails_at_the_same_speed_and_is_not_recorded(npusim, project):
    edit(project / "triple.h", "3.0f", "-3.0f")
    case = npusim.json("regress", project / "b.yaml", status=1)["cases"][0]
    assert case["status"] == "failed" and case["failure"].startswith("mismatch")
    assert "left as it was" in npusim("regress", project / "b.yaml", "--update", status=1).stderr


def test_an_edited_case_is_pointed_out_and_other_line_ends_are_not(npusim, project):
    path = project / "expect.yaml"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert "differs" not in npusim("regress", project / "b.yaml").stdout
    edit(path, "blocks: 4", "blocks: 4  # for now")
    assert "within the tolerance, though the case file differs" in npusim("regress", project / "b.yaml").stdout
    edit(path, "blocks: 4", "blocks: 2")
    assert "\n  the case file differs\n" in npusim("regress", project / "b.yaml", status=1).stdout


def test_a_recording_from_before_there_were_lines_opens_and_says_what_it_lacks(npusim, project):
    baseline = project / "b.yaml"
    baseline.write_text(re.split(r"    (lost_cycles|sources):", baseline.read_text())[0])
    npusim("regress", baseline)
    edit(project / "expect.yaml", "blocks: 4", "blocks: 2")
    text = npusim("regress", baseline, status=1).stdout
    assert "no sources, lines or waits" in text and "aiv_mte2" in text
    npusim("regress", baseline, "--update")
    assert "lines:" in baseline.read_text()


def test_a_case_keeps_its_macros(npusim, project):
    npusim("regress", project / "b.yaml", "--add", "single", "--case", project / "expect.yaml", "--define", "BUFFERS=1")
    double, single = npusim.json("regress", project / "b.yaml")["cases"]
    assert single["cycles"] > double["cycles"]


def test_a_program_is_guarded_with_its_arguments(npusim, project):
    baseline, source = project / "b.yaml", project / "program.asc"
    npusim("regress", baseline, "--add", "whole", "--program", source, "--", 2048, "verify")
    case = npusim.json("regress", baseline, "--only", "whole")["cases"][0]
    assert case["cycles"] == npusim.json("exec", source, "--", 2048)["cycles"]
    assert case["run"]["traffic"]["gm_to_ub"]["bytes"] == 4 * TOTAL

    edit(baseline, '"2048"', '"256"')
    case = npusim.json("regress", baseline, "--only", "whole", status=1)["cases"][0]
    assert case["problem_differs"] and case["difference"]["lines"][0]["file"] == "triple.h"
    edit(baseline, '"256"', '"10240"')
    assert "status 1" in npusim.json("regress", baseline, "--only", "whole", status=1)["cases"][0]["failure"]
