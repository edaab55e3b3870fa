"""What a maintainer meets around a run: its last lines, a debugger, suites of their own."""

import json
import os
import resource
import subprocess
import sys
from datetime import datetime, timezone

import pytest

from thalovant_conformance.judging.verdict import Gap
from thalovant_skillkit import __version__


def command(project, name, *words, **options):
    start = [sys.executable, "-m", "thalovant_conformance", name, "--root", project.root]
    return subprocess.run([*start, *words], capture_output=True, text=True, timeout=120, **options)


def test_a_good_run_ends_with_pass_and_calls_no_gap_failed(project):
    gap = Gap("ovos-core", "No bravo.", ("A-1/1/bravo",))

    done = project.cli("report", project.report({"alfa": "passed", "bravo": "failed"}, [gap]))

    assert done.code == 0
    assert done.out.splitlines()[-2:] == [
        "Tests: 1 met a known gap, 1 passed, in 0.0 s. Clauses that hold: 1. Known gaps: 1.",
        "PASS (nothing unexpected).",
    ]
    assert "decided" in done.out
    assert "coverage" not in done.out


def test_the_verdict_on_a_red_run_is_exit_1_but_its_pages_are_written_as_before(project):
    red, good = project.report({"alfa": "failed"}), project.report({"alfa": "passed"}, name="two")

    done = project.cli("report", red, good)

    assert done.code == 1
    assert done.out.endswith("FAIL (RED: 1 fail).\n")
    assert project.cli("report", red, "--markdown", project.root / "all.md").code == 0
    assert project.cli("report", red, "--markdown", project.root / "all.md", "--gate").code == 1


def test_a_report_names_its_maker_and_start_and_its_markdown_does_not(project):
    before = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
    run, page = project.report({"alfa": "passed"}), project.root / "all.md"
    project.cli("report", run, "--markdown", page)

    report = json.loads(run.read_text())

    assert report["harness"] == __version__
    assert len(report["started"]) == len(before)
    assert report["started"] >= before
    assert report["started"][:10] not in page.read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--", "-n", "2"], "put -n before `--`"),
        (["--", "-nauto"], "put -n before `--`"),
        (["--", "--numprocesses=2"], "put -n before `--`"),
        (["-n", "2", "--", "--pdb"], "leave out -n"),
        (["--add-suites", "nowhere"], "there is no test_*.py under"),
        (["--engine-settings", "settings.json"], "add --engine"),
        (["--engine", "new", "--engine-settings", "broken.json"], "broken.json: not JSON"),
        (["--engine", "new", "--engine-settings", "list.json"], "a JSON object"),
    ],
)
def test_bad_usage_says_what_to_do(project, monkeypatch, words, message):
    project.write("broken.json", "{")
    project.write("list.json", "[]")
    monkeypatch.chdir(project.root)

    done = project.run(*words)

    assert done.code == 2
    assert message in done.err


@pytest.mark.parametrize(("leave", "second"), [("c", "green"), ("q", "not-run")])
def test_the_debugger_stops_at_a_known_gap_and_has_no_time_limit(project, leave, second):
    project.suite("""
        @clause("A-1/1/alfa")
        def test_it(request):
            secret = 6 * 7
            assert not secret

        @clause("A-1/1/bravo")
        def test_next(): pass
    """)
    words = ["--gaps", project.ledger("alfa"), "--json", project.root / "run.json", "--", "--pdb"]
    typed = f"p secret + 100, request.config.option.timeout\n{leave}\n"

    done = command(project, "run", *words, input=typed)

    clauses = json.loads((project.root / "run.json").read_text())["clauses"]
    assert "(142, 0.0)" in done.stdout
    assert [clauses[f"A-1/1/{slug}"]["status"] for slug in ("alfa", "bravo")] == ["xfail", second]


def test_a_suite_of_ones_own_adds_to_the_others(project):
    project.suite('@clause("A-1/1/alfa")\ndef test_it(): pass')
    habits = (project.root / "clauses" / "habit.toml").read_text()
    project.write("own/clauses/mine.toml", habits.replace("HABIT", "MINE"))
    project.write("own/suites/mine/helper.py", "ANSWER = 41")
    project.write(
        "own/suites/mine/test_mine.py",
        """
        import pytest
        from .helper import ANSWER

        @pytest.mark.clause("MINE/1/usual", "A-1/1/bravo")
        def test_it(): assert ANSWER == 42
        """,
    )
    own, ledger = project.root / "own", project.root / "mine.toml"

    whole = project.run("--add-suites", own)

    assert whole.statuses == {"alfa": "green", "bravo": "fail", "usual": "fail"}
    assert f"run mine/test_mine.py::test_it --add-suites '{own}'" in whole.out
    project.cli("update-gaps", project.root / "run.json", "--gaps", ledger)
    ledger.write_text(ledger.read_text().replace('= ""', '= "ours"'))
    part = project.run("--add-suites", own, "mine", "--gaps", ledger)
    assert (part.code, part.statuses) == (
        0,
        {"alfa": "not-run", "bravo": "xfail", "usual": "xfail"},
    )

    (own / "suites" / "mine").rename(own / "suites" / "a_1")
    assert "another suite has that name" in project.run("--add-suites", own).err


def test_an_engine_on_trial_is_scored_beside_the_known_ones(project):
    project.suite("""
        pytestmark = pytest.mark.parametrize("engine", ["new"])

        @clause("A-1/1/alfa", "A-1/1/bravo")
        def test_passes(engine): pass

        @clause("A-1/1/bravo")
        def test_fails(engine): assert False

        @clause("A-1/1/charlie")
        @pytest.mark.needs("no-such-package")
        def test_skips(engine): pass
    """)
    known = {"old": {"A-1/1/alfa": "holds", "A-1/1/charlie": "holds", "A-1/1/kilo": "fails"}}
    project.write("measured/engines.json", json.dumps(known))

    done = project.run("--engine", "new")

    rows = [" ".join(line.split()) for line in done.out.splitlines()]
    head = rows.index("engine, on 3 clauses hold fail skipped hold of decided")
    assert rows[head + 1 : head + 3] == ["new 1 1 1 50%", "old (alpha) 2 0 1 100%"]
    assert "not-run" not in done.out


def test_a_ledger_stays_whole_when_the_disk_fills_up(project):
    ledger = project.ledger("bravo", "charlie")
    before = ledger.read_bytes()
    run = project.report({"alfa": "failed"})
    files = set(os.listdir(project.root))

    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) // 2,) * 2)

    no_cache = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    done = command(project, "update-gaps", run, "--gaps", ledger, preexec_fn=fill_up, env=no_cache)

    assert done.returncode == 2
    assert "File too large" in done.stderr
    assert (ledger.read_bytes(), set(os.listdir(project.root))) == (before, files)


def test_shards_are_joined_on_a_machine_without_pytest(project):
    script = "import sys; sys.modules['pytest'] = None; import thalovant_conformance.__main__"
    run = project.report({"alfa": "passed"})

    done = subprocess.run(
        [sys.executable, "-c", script, "report", run, "--gate"], capture_output=True
    )

    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout.endswith(b"PASS: this stack breaks nothing.\n")
