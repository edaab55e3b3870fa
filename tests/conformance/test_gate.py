"""`run --gate` and `report --gate`: what fails it, and what does not."""

import json
import re
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from thalovant_conformance import ROOT, cli, probes
from thalovant_conformance.judging import catalogue
from thalovant_conformance.judging.ledger import Choice, Ledgers, Stack
from thalovant_conformance.judging.verdict import Gap, Result
from thalovant_conformance.report import gate, junit, model
from thalovant_conformance.running.runner import Job, Run

HOLDS, GAP, OTHER_CASE, SKIPS = (
    f"a_1/test_a.py::test_{name}" for name in ("holds", "gap[x]", "gap[y]", "skips")
)
CLAUSE = {HOLDS: "A-1/1/alfa", GAP: "A-1/1/bravo", OTHER_CASE: "A-1/1/bravo", SKIPS: "A-1/1/golf"}
USUAL = {
    HOLDS: {"outcome": "passed"},
    GAP: {"outcome": "failed", "way": "old way", "parts": ["x"]},
    OTHER_CASE: {"outcome": "passed", "parts": ["y"]},
    SKIPS: {"outcome": "skipped"},
}
KNOWN = Gap("ovos-core", "No bravo.", ("A-1/1/bravo",), ways={"A-1/1/bravo": {GAP: "old way"}})
FAILED = {"outcome": "failed", "way": "new way", "message": "no end marker"}


def verdict(project, changes, gap=KNOWN, skips=frozenset([SKIPS]), **run):
    results = {
        name: Result(name, [CLAUSE[name]], **(fields | changes.get(name, {})))
        for name, fields in USUAL.items()
    }
    choice = Choice(Stack("near"), (gap,), ("gaps/near.toml",), skips=skips)
    clauses = catalogue.load(project.root / "clauses")
    run = Run(results, **{"complete": True} | run)
    return gate.Verdict(model.build(clauses, choice, Job(root=project.root), run))


def failing_in_junit(found):
    cases = ElementTree.fromstring(junit.render(replace(found.report, gate=True))).iter("testcase")
    return [case.get("name") for case in cases if {child.tag for child in case} - {"skipped"}]


def test_an_unchanged_stack_passes_and_no_clause_is_named(project):
    text = verdict(project, {}).text()

    assert text.endswith("\nPASS: this stack breaks nothing.")
    assert "A-1/" not in text


@pytest.mark.parametrize(
    ("test", "change", "heading"),
    [
        (HOLDS, FAILED, "Broken"),
        (HOLDS, FAILED | {"absent": "ovos-gui"}, "Broken"),
        (HOLDS, {"outcome": "error"}, "Errors"),
        (HOLDS, {"outcome": "skipped"}, "No longer judged"),
        (GAP, FAILED, "Known gaps that fail in a new way"),
        (GAP, {"outcome": "error"}, "Errors"),
        (GAP, {"outcome": "skipped"}, "No longer judged"),
        (OTHER_CASE, FAILED, "Broken"),
        (OTHER_CASE, {"outcome": "skipped"}, "No longer judged"),
        (SKIPS, {"outcome": "error"}, "Errors"),
    ],
)
def test_a_break_fails_it(project, test, change, heading):
    found = verdict(project, {test: change})

    assert (found.passes, found.broken) == (False, {CLAUSE[test]})
    assert re.search(f"{heading}.*\n  {CLAUSE[test]}", found.text())
    assert found.text().endswith("\nFAIL: this stack breaks 1 clause.")
    assert f"### {heading}" in found.markdown()
    assert failing_in_junit(found) == [CLAUSE[test]]


@pytest.mark.parametrize(
    ("test", "change", "said"),
    [
        (GAP, {"outcome": "passed"}, "breaks nothing and fixes 1 clause. Thank you!"),
        (SKIPS, {"outcome": "passed"}, "Fixed\n  A-1/1/golf\n"),
        (SKIPS, FAILED, "Judged for the first time, and failing (not a break)\n  A-1/1/golf"),
        (HOLDS, {"outcome": "skipped", "absent": "ovos-gui"}, "1 test. Not installed: ovos-gui."),
        (HOLDS, {"outcome": "skipped", "absent": "model:m2v"}, "until you run `fetch-model`"),
    ],
)
def test_what_is_no_break_is_told_and_passes(project, test, change, said):
    found = verdict(project, {test: change})

    assert found.passes
    assert said in found.text()
    assert failing_in_junit(found) == []


@pytest.mark.parametrize("change", [FAILED, {"outcome": "passed"}, {"outcome": "skipped"}])
def test_a_gap_is_neither_broken_nor_fixed_by_a_package_that_is_not_installed(project, change):
    found = verdict(project, {GAP: change | {"absent": "ovos-gui"}})

    assert (found.passes, found.fixed) == (True, {})
    assert "Not judged: 1 test. Not installed: ovos-gui." in found.text()


def test_a_fix_hides_no_break_of_the_same_clause(project):
    found = verdict(project, {GAP: {"outcome": "passed"}, OTHER_CASE: FAILED})

    assert (found.passes, found.fixed) == (False, {})


def test_one_fixed_case_is_thanked_while_another_still_fails(project):
    both = replace(KNOWN, ways={"A-1/1/bravo": {GAP: "old way", OTHER_CASE: "other way"}})

    assert verdict(project, {}, both).fixed == {"A-1/1/bravo": "y"}


@pytest.mark.parametrize(
    ("changes", "run", "ending"),
    [
        ({HOLDS: {"outcome": "not-run"}}, {"complete": False}, "the run is incomplete"),
        ({}, {"problems": ["a test process ended abruptly"]}, "the run had problems"),
        ({t: {"outcome": "skipped", "absent": "x"} for t in USUAL}, {}, "nothing was judged"),
    ],
)
def test_a_run_that_proves_nothing_fails_it(project, changes, run, ending):
    found = verdict(project, changes, **run)

    assert not found.passes
    assert found.text().endswith(f"\nFAIL: {ending}.")
    assert failing_in_junit(found) == ["run"]


def test_it_says_what_an_older_ledger_keeps_it_from_seeing(project):
    text = verdict(project, {}, replace(KNOWN, ways={}), skips=None).text()

    assert "Unchecked: 1 test skipped" in text
    assert "Unchecked: the ledger excuses 1 clause in any way" in text


def test_a_stacks_text_stays_text_in_the_summary(project):
    found = verdict(project, {HOLDS: FAILED | {"message": "<img src=x> | [a](b)\n# two"}})

    assert "| &lt;img src=x> \\| \\[a\\](b) |" in found.markdown()


SUITE = """
    from thalovant_conformance import probes
    CHANGE = os.environ.get("CHANGE")

    @clause("A-1/1/alfa")
    def test_holds():
        if CHANGE == "breaks":
            probes.need("module:pytest.renamed")

    @clause("A-1/1/bravo")
    def test_gap(): assert CHANGE == "fixes"

    @clause("A-1/1/charlie")
    def test_optional(): probes.guard("feature", "it has no such feature")

    @clause("A-1/1/delta")
    def test_crashes():
        if CHANGE == "breaks":
            os._exit(3)

    @clause("A-1/1/echo")
    def test_service():
        if CHANGE:
            probes.need("no-such-service")
"""


def test_a_maintainers_day(project, monkeypatch):
    project.suite(SUITE)
    stack = '[stack]\npresent = ["pytest"]\nversions = { pytest = "1.0" }'
    ledger = project.ledger("bravo", name="gaps/old.toml", stack=stack)
    plain = project.run()
    assert plain.code == 1
    assert plain.out.splitlines()[-1].startswith(
        "FAIL (RED: 1 fail). The nearest stack, old, knows 1 of the 1 failures"
    )
    project.cli("update-gaps", project.root / "run.json", "--gaps", ledger)
    ledger.write_text(
        ledger.read_text().replace("[stack]", '[stack]\nrequires=["no-such-service"]')
    )

    monkeypatch.setenv("CHANGE", "fixes")
    fixes = project.run("--gate", "--summary", project.root / "summary.md")
    assert fixes.code == 0
    assert f"nearest known stack, old. Here pytest is {pytest.__version__}, not 1.0" in fixes.out
    assert re.findall(r"A-1/1/\w+", fixes.out) == ["A-1/1/bravo"]
    assert "Not installed: no-such-service" in fixes.out
    assert fixes.out.endswith("Thank you!\n")
    assert "Thank you!" in (project.root / "summary.md").read_text()
    assert project.cli("report", project.root / "run.json").code == 0
    assert "the install is broken" in project.run("--gate", "--stack", "old").out

    monkeypatch.setenv("CHANGE", "breaks")
    breaks = project.run("--gate")
    assert breaks.code == 1
    assert re.findall(r"A-1/1/\w+", breaks.out) == ["A-1/1/delta", "A-1/1/bravo", "A-1/1/alfa"]
    page = project.root / "page.md"
    assert project.cli("report", project.root / "run.json", "--markdown", page).code == 1
    assert page.exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--gate"], "no-such-core is not installed"),
        (["--summary", "s.md"], "add --gate"),
        (["--gate", "--engine", "x"], "--component"),
        (["--component", "pytset"], "the nearest is 'pytest'"),
        (["--component", "pytest", "a_1"], "name no SUITE"),
    ],
)
def test_bad_usage_is_refused_before_the_run(project, words, message):
    project.ledger(name="gaps/old.toml", stack='[stack]\npresent = ["no-such-core"]')

    done = project.run(*words)

    assert (done.code, done.report) == (2, None)
    assert message in done.err


@pytest.mark.parametrize(
    ("probe", "absent"),
    [
        ("no-such-service", "no-such-service"),
        ("module:no_such_service.player", "no-such-service"),
        ("module:pytest.renamed", ""),
        ("entry-point:no.such.group:plugin", ""),
        ("session:no_such_field", ""),
    ],
)
def test_a_skip_is_excused_only_by_a_package_that_is_not_there(isolated_xdg, probe, absent):
    with pytest.raises(pytest.skip.Exception) as skip:
        probes.need(probe)

    assert skip.value.absent == absent


def test_a_dropped_entry_point_is_no_absent_package(monkeypatch):
    monkeypatch.setitem(probes._PROVIDERS, "dropped", "pytest")

    with pytest.raises(pytest.skip.Exception) as skip:
        probes.need("entry-point:opm.pipeline:dropped")

    assert skip.value.absent == ""


@pytest.mark.parametrize("name", ["alpha", "alpha-hivemind", "august-tip", "release", "stable"])
@pytest.mark.parametrize("moved", ["none", "core", "all"])
def test_a_stack_that_moves_on_stays_nearest_to_itself(name, moved):
    lock = Path(__file__).parents[2] / "conformance" / "stacks" / f"{name}.txt"
    packages = dict(re.findall(r"(?m)^([\w.-]+)==([\w.]+)", lock.read_text()))
    for package in {"none": [], "core": ["ovos-core"], "all": list(packages)}[moved]:
        release = re.match(r"[\d.]*\d", packages[package])[0]
        packages[package] = f"{release}.1a1"

    nearest, _ = Ledgers(ROOT / "gaps", ()).nearest(packages)

    assert nearest == name


def test_a_new_major_release_is_nearest_to_the_newest_stack():
    packages = {"ovos-core": "4.0.0a1", "ovos-workshop": "10.0.0a1", "padacioso": "unreleased"}

    assert Ledgers(ROOT / "gaps", ()).nearest(packages)[0] == "alpha"


def test_a_ledger_records_how_its_skips_differ_from_its_parents(project):
    name = "a_1/test_a.py::test_{}".format
    skips = f"[skips]\ntests = {json.dumps([name('alfa'), name('bravo')])}"
    project.write("gaps/old.toml", f"schema = 2\n[stack]\n{skips}")
    outcomes = {"alfa": "skipped", "bravo": "passed", "charlie": "skipped", "delta": "skipped"}
    run = project.report(outcomes, ledgers=["gaps/old.toml"])
    document = json.loads(run.read_text())
    document["tests"][name("delta")]["absent"] = "ovos-gui"
    run.write_text(json.dumps(document))
    mine = project.root / "mine.toml"

    project.cli("update-gaps", run, "--gaps", mine)

    assert Ledgers(project.root / "gaps", ()).read(mine).skips == {name("alfa"), name("charlie")}
    assert "alfa" not in mine.read_text()


def test_a_partial_run_starts_no_record_of_skips(project):
    mine = project.ledger()

    project.cli(
        "update-gaps", project.report({"alfa": "skipped", "golf": "not-run"}), "--gaps", mine
    )

    assert "skips" not in mine.read_text()


def workflows():
    page = Path(__file__).parents[2] / "docs" / "gate.md"
    found = re.findall(r"(?s)```yaml\n(.*?)```", page.read_text())
    assert len(found) == 2
    return found


def test_the_workflows_use_options_that_exist():
    lines = [
        re.sub(r"\$\{\{.*?\}\}", "1", line)
        for text in workflows()
        for line in re.findall(r"thalovant-conformance (.*(?:\n +--.*)*)", text)
    ]
    _, commands = cli._parser()

    parsed = [commands[name].parse_args(words) for name, *words in map(shlex.split, lines)]

    assert [options.gate for options in parsed] == [True] * 3


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_the_workflows_pass_actionlint():
    for text in workflows():
        done = subprocess.run(["actionlint", "-"], input=text, text=True, capture_output=True)
        assert (done.returncode, done.stdout) == (0, "")
