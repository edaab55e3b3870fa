"""A known gap excuses one way of failing."""

import shutil
import subprocess

import pytest

from thalovant_conformance.judging.verdict import Gap
from thalovant_conformance.report import ledger_update
from thalovant_conformance.running import ways

SUITE = """
    {above}
    import time, uuid
    def check(value):
        assert value == 1

    @clause("A-1/1/alfa")
    def test_polled():
        pinged = {{"at": time.time(), "id": str(uuid.uuid4()), "who": {{"old", {who!r}}}}}
        assert pinged == {{}}

    @clause("A-1/1/bravo")
    def test_twice():
        state = {state}
        check(state)
        state = 2
        check(state)

    @clause("A-1/1/charlie")
    def test_known():
        assert 1 == 2

    @clause("A-1/1/charlie")
    def test_beside_it():
        assert {beside}
"""
ALL = ("alfa", "bravo", "charlie")


def suite(project, above="", who="barred", state=1, beside=True):
    project.suite(SUITE.format(above=above, who=who, state=state, beside=beside))


def test_a_gap_excuses_the_recorded_way_and_no_other(project):
    ledger = project.ledger(*ALL)
    suite(project)
    assert project.run("--gaps", ledger).code == 0
    project.cli("update-gaps", project.root / "run.json")

    suite(project, above="MOVED = [\n    1,\n    ]")
    assert project.run("--gaps", ledger, "--", "-vv").statuses == dict.fromkeys(ALL, "xfail")

    suite(project, who="allowed", state=2, beside=False)
    done = project.run("--gaps", ledger)
    assert (done.code, done.statuses) == (1, dict.fromkeys(ALL, "fail"))
    recorded, now = done.report["clauses"]["A-1/1/alfa"]["reason"].splitlines()[1:]
    assert "'barred'" in recorded
    assert "'allowed'" in now
    assert recorded in done.out
    assert now in done.out

    before = ledger.read_text()
    assert "--accept-ways" in project.cli("update-gaps", project.root / "run.json").out
    assert ledger.read_text() == before
    project.cli("update-gaps", project.root / "run.json", "--accept-ways")
    assert project.run("--gaps", ledger).code == 0


def ledger_with_ways(project, name="mine.toml"):
    path = project.ledger("alfa", "bravo", name=name)
    tables = "".join(
        f'\n[ways."A-1/1/{slug}"]\n"a_1/test_a.py::test_{slug}" = "as before"\n'
        for slug in ("alfa", "bravo")
    )
    path.write_text(path.read_text().replace("schema = 1", "schema = 2") + tables)
    return path


def test_a_partial_run_keeps_other_ways_and_a_closed_gap_loses_its_own(project):
    ledger = ledger_with_ways(project)
    run = project.report({"alfa": "passed", "bravo": "not-run"}, ledgers=[ledger])

    project.cli("update-gaps", run, "--accept-ways")

    assert "alfa" not in ledger.read_text()
    assert '"a_1/test_a.py::test_bravo" = "as before"' in ledger.read_text()


@pytest.mark.parametrize(("schema", "status"), [(1, "xfail"), (2, "fail")])
def test_only_a_ledger_that_knows_of_ways_inherits_them(project, schema, status):
    ledger_with_ways(project, "gaps/base.toml")
    child = project.write("child.toml", f'schema = {schema}\n[stack]\nextends = "base"\n')
    project.suite('@clause("A-1/1/alfa")\ndef test_alfa():\n    assert False\n')

    assert project.run("--gaps", child).statuses == {"alfa": status}


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_new_entries_for_different_specs_merge(tmp_path):
    def with_entries(text, specs, *clauses):
        new = [(Gap("core", f"No {clause}.", (clause,)), "") for clause in clauses]
        return ledger_update._with_entries(text, specs, new)

    base = with_entries("schema = 2\n", [], "A-1/1/old", "B-1/1/old")
    (tmp_path / "base").write_text(base)
    for spec in ("A-1", "B-1"):
        (tmp_path / spec).write_text(with_entries(base, ["A-1", "B-1"], f"{spec}/1/new"))

    subprocess.run(["git", "merge-file", "A-1", "base", "B-1"], cwd=tmp_path, check=True)

    assert (tmp_path / "A-1").read_text().count("[[gap]]") == 4


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("skill2-a9ab8.test:go", "skill2-12045.test:go"),
        ("skill2_0dad2_testverb", "skill2_54e63_testverb"),
        ("at 1798540074.3712904", "at 1798539534.37"),
        ("due 2026-12-29T10:45:56", "due 2027-01-01T00:00:00.5"),
        ("'/tmp/test-ab12/go.intent'", "'/private/var/x/test-9/go.intent'"),
        ("<a.b.Bench object at 0x7fe5addf4d90>", "<a.Bench object at 0x10a2b3c40>"),
        ("{'a', 'b'}", "{'b', 'a'}"),
    ],
)
def test_what_varies_between_runs_is_no_part_of_a_way(one, other):
    assert ways.steady(one) == ways.steady(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("skill2-a9ab8.test", "skill3-a9ab8.test"),
        ("expected one x, saw none", "expected one x, saw 2"),
        ("expected f to return, saw KeyError('a')", "expected f to return, saw TypeError('a')"),
    ],
)
def test_what_the_stack_did_is_part_of_it(one, other):
    assert ways.steady(one) != ways.steady(other)


def test_an_unrelated_warning_is_no_new_way():
    sought = "expected a WARNING line with skill2.test, saw"

    assert ways.steady(f'{sought} only <@log {{"text": "deprecated"}}>') == f"{sought} none"


def test_a_run_from_before_a_test_was_written_does_not_erase_its_gap(project):
    ledger = project.ledger("alfa")
    easy = '@clause("A-1/1/alfa")\ndef test_easy():\n    assert True\n'
    project.suite(easy)
    project.run("--gaps", ledger)
    old = shutil.copy(project.root / "run.json", project.root / "old.json")
    project.suite(easy + '@clause("A-1/1/alfa")\ndef test_hard():\n    assert False\n')
    project.run("--gaps", ledger)
    project.cli("update-gaps", project.root / "run.json")
    before = ledger.read_text()

    done = project.cli("update-gaps", old)

    assert (done.code, ledger.read_text()) == (2, before)
    assert "a_1/test_a.py::test_hard" in done.err

    project.suite(easy)
    project.run("--gaps", ledger)
    assert "1 closed" in project.cli("update-gaps", project.root / "run.json").out


def test_a_partial_run_says_which_gaps_got_no_way(project):
    ledger = project.ledger(*ALL)
    suite(project)
    project.run("--gaps", ledger, "--", "-k", "not beside")

    out = project.cli("update-gaps", project.root / "run.json").out

    assert [line for line in out.splitlines() if "not all" in line] == [
        "no way recorded, since not all of its tests ran: A-1/1/charlie"
    ]
