"""`diff` as a gate, for a job summary, and across releases of this package."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from thalovant_conformance.judging.verdict import Gap
from thalovant_conformance.report import files

RELEASED = Path(__file__).with_name("stored") / "run-1.json"
BEFORE = {"alfa": "passed", "bravo": "failed", "charlie": "passed"}


def changed(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))
    return path


def with_way(way):
    return lambda report: report["tests"]["a_1/test_a.py::test_bravo"].update(way=way)


@pytest.mark.parametrize(
    ("after", "way", "ending"),
    [
        ({}, "old", "PASS"),
        ({"bravo": "passed"}, "", "PASS"),
        ({"alfa": "skipped"}, "old", "FAIL (newly skipped: 1)"),
        ({"alfa": "not-run"}, "old", "FAIL (clauses with tests that only the old run ran: 1)"),
        ({}, "new", "FAIL (failing in a new way: 1)"),
    ],
)
def test_only_the_gate_fails_for_what_is_left_unjudged(project, after, way, ending):
    old = changed(project.report(BEFORE, name="old"), with_way("old"))
    new = changed(project.report(BEFORE | after, name="new"), with_way(way))

    done = project.cli("diff", old, new, "--gate")

    assert done.out.splitlines()[-1].startswith(ending)
    assert done.code == ending.startswith("FAIL")
    assert project.cli("diff", old, new).code == 0


def test_two_runs_that_are_both_broken_pass_no_gate(project):
    run = project.report({"alfa": "error"})

    done = project.cli("diff", run, run, "--gate")

    assert done.code == 1
    assert "the new run has errors; no test was judged by both runs" in done.out


def test_a_new_problem_is_a_regression(project):
    old, new = (project.report(BEFORE, name=name) for name in ("old", "new"))
    changed(new, lambda report: report.update(problems=["a test process ended abruptly"]))

    assert project.cli("diff", old, new).code == 1


def test_the_markdown_has_the_verdict_first_and_keeps_text_as_text(project):
    old = project.report(BEFORE, name="old")
    new = project.report(BEFORE | {"alfa": ("failed", "<b>a|b</b>"), "bravo": "passed"}, name="new")
    summary = project.root / "summary.md"

    assert project.cli("diff", old, new, "--markdown", summary).code == 1

    blocks = summary.read_text().split("\n\n")
    assert blocks[:2] == ["## OVOS conformance: old to new", "**FAIL (regressions: 1).**"]
    assert blocks[4].endswith("| It does alfa. | green -> fail | &lt;b>a\\|b&lt;/b> |")
    assert blocks[5] == "### Fixes"
    assert project.cli("diff", old, new, "--markdown", old).code == 2


def test_a_released_report_compares_with_a_new_one_on_the_shared_clauses(project):
    released = files.read_report(RELEASED)
    new = project.report({"alfa": "passed", "bravo": "failed"}, name="new")

    done = project.cli("diff", RELEASED, new)

    shared = released.clauses.keys() & files.read_report(new).clauses.keys()
    assert "different suites (version not recorded; 1.0.0 " in done.out
    assert f"Clauses compared: {len(shared)}." in done.out
    assert f"Only in the new: {18 - len(shared)}." in done.out
    assert "Fixes\n  A-1/1/alfa: xfail -> green" in done.out
    assert project.cli("diff", new, RELEASED, "--gate").code == 1


def test_what_wider_tests_find_is_no_regression_of_the_stack(project):
    gap = Gap("ovos-core", "Found since.", ("A-1/1/alfa",))
    old = project.report({"alfa": "passed", "bravo": "passed", "charlie": "passed"}, to="old.json")
    report = files.read_report(project.report({"alfa": "failed", "bravo": "passed"}, [gap]))
    passed = report.tests["a_1/test_a.py::test_bravo"]
    wider = replace(passed, id="a_1/test_a.py::test_wider", outcome="failed")
    report = replace(report, suites="newer", tests={**report.tests, wider.id: wider}).judged()

    done = project.cli("diff", old, project.write("new.json", report.to_json()))

    assert done.code == 0
    assert "Tested differently: 2." in done.out

    upgraded = replace(report, packages={**report.packages, "ovos-core": "99"})
    done = project.cli("diff", old, project.write("new.json", upgraded.to_json()))
    assert done.code == 1
    assert "Regressions\n  A-1/1/alfa: green -> xfail" in done.out
