"""`report` and `diff`, on reports made without running anything."""

import json
from xml.etree import ElementTree

import pytest

from thalovant_conformance.judging.verdict import Gap

GAP = Gap("ovos-core", "Sends <b>a|b</b> to skill_id.", ("A-1/1/bravo", "A-1/1/kilo"))
CHECKS = {"stop": {"status": "xfail", "reason": "No pong."}, "intent": {"status": "green"}}
GRID = {"schema": 1, "complete": True, "mixed": [{"skill": "old", "core": "new", "checks": CHECKS}]}


def edit(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))


def test_markdown_pages_and_their_check(project):
    one = project.report({"alfa": "passed", "bravo": ("failed", "id 1234")}, [GAP])
    two = project.report({"alfa": "passed", "bravo": "passed"}, name="two")
    grid, docs = project.write("grid.json", json.dumps(GRID)), project.root / "docs"
    outputs = ("--markdown-dir", docs, "--markdown", docs / "all.md")
    assert project.cli("report", one, two, grid, *outputs, "--check").code == 1
    assert not docs.exists()

    assert project.cli("report", one, two, grid, *outputs).code == 0

    pages = {path.stem: path.read_text() for path in docs.iterdir()}
    assert "| A-1 | 11 | 1 | 1 | 0 | 0 | 9 | 0 | 18.1% | 1 | 3 | 0/1 |" in pages["coverage"]
    assert "| **A-1** 2/gone | withdrawn | Dropped in version 2. |" in pages["coverage"]
    gap = "| ovos-core | Sends &lt;b>a\\|b&lt;/b> to skill_id. | **A-1** 1/bravo |"
    assert gap in pages["gaps"]
    assert gap in pages["all"]
    assert "| **A-1** 1/bravo | xfail | green |" in pages["matrix"]
    assert "alfa" not in pages["matrix"]
    assert "| old | new | xfail (1) | green |\n\n1. No pong." in pages["matrix"]

    project.report({"alfa": "passed", "bravo": ("failed", "id 5678")}, [GAP])
    edit(one, lambda report: report.update(seconds=99))
    assert project.cli("report", grid, two, one, *outputs, "--check").code == 0
    project.report({"alfa": "skipped", "bravo": "failed"}, [GAP])
    stale = project.cli("report", one, two, grid, *outputs, "--check")
    assert stale.code == 1
    assert "coverage.md is stale" in stale.out
    assert "gaps.md" not in stale.out


def test_the_badge_says_what_holds_and_what_is_red(project):
    run = project.report({"alfa": "passed", "bravo": "failed", "echo": "error"}, [GAP], "<&>")

    project.cli("report", run, "--badge", project.root / "badge.svg")

    label = ElementTree.parse(project.root / "badge.svg").getroot().get("aria-label")
    assert label == "OVOS conformance: <&>: 1 of 13 hold, 1 red"


@pytest.mark.parametrize("command", ["report", "diff"])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (None, "cut short"),
        (lambda r: r.update(complete=False), "incomplete"),
        (lambda r: r.update(schema=2), "schema 2 is newer"),
        (lambda r: r.clear(), "not a run report"),
        (lambda r: r.update(shards={"count": 0, "held": [], "selection": ""}), "`shards` must"),
        (lambda r: r["clauses"]["B-1/1/one"].update(status="fine"), "`status` is 'fine'"),
        (lambda r: r["tests"].clear(), "test a_1/test_a.py::test_alfa is missing"),
        (lambda r: r.update(stack=[]), "damaged"),
    ],
)
def test_an_unusable_report_is_refused(project, command, change, message):
    good, bad = (project.report({"alfa": "passed"}, name=name) for name in ("good", "bad"))
    if change:
        edit(bad, change)
    else:
        bad.write_text(bad.read_text()[:-200])

    done = project.cli(command, good, bad)

    assert done.code == 2
    assert str(bad) in done.err
    assert message in done.err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda r: r.update(catalogue="other"), "different catalogues"),
        (lambda r: r["clauses"].pop("B-1/1/one"), "only one has B-1/1/one"),
    ],
)
def test_runs_of_different_catalogues_share_no_page(project, change, message):
    one, other = (project.report({"alfa": "passed"}, name=name) for name in ("one", "other"))
    edit(other, change)

    done = project.cli("report", one, other)

    assert done.code == 2
    assert message in done.err


def test_only_shards_of_the_same_install_and_ledger_merge(project):
    one, two = (project.report({"alfa": "passed"}, to=f"{n}.json") for n in (1, 2))
    edit(two, lambda report: report["stack"]["packages"].update(pytest="1"))
    assert "differs in pytest" in project.cli("report", one, two).err

    two = project.report({"alfa": "passed"}, [GAP], to="2.json")
    assert "different ledger" in project.cli("report", one, two).err

    two = project.report({"alfa": "failed"}, to="2.json", topic_mirror=False)
    assert "one (no topic mirror)" in project.cli("report", one, two).out

    two = project.report({"alfa": "failed"}, to="2.json")
    assert "RED: 1 fail" in project.cli("report", two, one).out


def test_a_page_never_overwrites_a_run(project):
    run = project.report({"alfa": "passed"})

    assert project.cli("report", run, "--markdown", run).code == 2
    assert json.loads(run.read_text())["complete"]


def test_diff_tells_regressions_fixes_and_skips_apart(project):
    before = {
        "alfa": "passed",
        "bravo": "failed",
        "charlie": "passed",
        "delta": "skipped",
        "echo": "passed",
        "golf": "failed",
        "kilo[x]": "failed",
        "kilo[y]": "passed",
    }
    after = {"bravo": "passed", "charlie": "skipped", "delta": "failed", "echo": "not-run"}
    broken = {"alfa": ("failed", "no end marker"), "kilo[y]": "failed"}
    old = project.report(before, [GAP], "old")
    golf = Gap("ovos-core", "Known now.", ("A-1/1/golf",))

    done = project.cli("diff", old, project.report(before | after | broken, [GAP, golf], "new"))

    assert done.code == 1
    assert done.out.split("\n\n")[1:] == [
        "Regressions\n  A-1/1/alfa: green -> fail\n      no end marker\n"
        "  A-1/1/kilo: passed -> failed in a_1/test_a.py::test_kilo[y]",
        f"Fixes\n  A-1/1/bravo: xfail -> gap-closed\n      {GAP.reason}",
        "Newly skipped\n  A-1/1/charlie: green -> skip-guarded",
        "Newly judged\n  A-1/1/delta: skip-guarded -> fail",
        "Regressions: 2. Fixes: 1. Newly skipped: 1. Newly judged: 1. Run on one side only: 1.\n",
    ]
    assert project.cli("diff", old, project.report(before | after, name="new")).code == 0
