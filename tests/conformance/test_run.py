"""`run`, end to end, on small suites."""

import json
from itertools import pairwise
from xml.etree import ElementTree

import pytest

from thalovant_conformance.running.runner import Job, run_suites

EVERY_STATUS = """
    @pytest.fixture
    def boot():
        assert False, "no boot"

    @clause("A-1/1/alfa")
    @pytest.mark.needs("pytest", "entry-point:pytest11:timeout")
    def test_green(): assert 1 + 1 == 2

    @clause("A-1/1/bravo", "A-1/1/charlie")
    def test_blames_both(request):
        request.node.user_properties.append(("trace", "1 ovos.stop \\x1b[2J"))
        assert 1 + 1 == 3

    @clause("A-1/1/delta")
    def test_failed_boot(boot): pass

    @clause("A-1/1/echo")
    def test_closed(): pass

    @clause("A-1/1/foxtrot")
    @pytest.mark.needs("no-such-component")
    def test_guarded(boot): pass
"""
ENGINES = """
    @clause("A-1/1/golf")
    @pytest.mark.parametrize("style", ["spec", "legacy"])
    @pytest.mark.parametrize("engine", ["adapt", "linha-fina"])
    def test_engines(engine, style): assert engine == "adapt"

    @pytest.mark.parametrize("n", [pytest.param(1, marks=clause("B-1/1/one"))])
    def test_other_spec(n): assert n
"""


def test_every_status_in_the_table_the_json_and_the_junit(project):
    project.suite(EVERY_STATUS)
    project.suite(ENGINES, "b_1/test_b.py")
    ledger = project.ledger("bravo", "delta", "echo", ("golf", ["linha-fina"]), "kilo")
    junit = project.root / "out/junit.xml"

    done = project.run("--gaps", ledger, "--junit", junit)

    assert done.code == 1
    assert done.statuses == {
        "alfa": "green",
        "bravo": "xfail",
        "charlie": "fail",
        "delta": "error",
        "echo": "gap-closed",
        "foxtrot": "skip-guarded",
        "golf": "xfail",
        "one": "green",
    }
    clauses = done.report["clauses"]
    assert (done.report["schema"], done.report["complete"], len(clauses)) == (1, True, 18)
    assert "pip install no-such-component" in clauses["A-1/1/foxtrot"]["reason"]
    rest = [clauses[f"A-1/{n}"]["status"] for n in ("1/kilo", "2/gone", "2/argued", "2/hidden")]
    assert rest == ["untested", "withdrawn", "disputed", "unobservable"]

    for text in (
        "FAIL A-1/1/charlie\n  MUST: It does charlie.\n    assert (1 + 1) == 3",
        "1 ovos.stop \\x1b[2J",
        "again: thalovant-conformance run a_1/test_a.py::test_blames_both",
        "in set-up: AssertionError: no boot",
        "GAP-CLOSED A-1/1/echo",
    ):
        assert text in done.out
    assert "A-1/1/bravo" not in done.out
    rows = [" ".join(line.split()) for line in done.out.splitlines()]
    assert "A-1 11 1 2 3 1 4 0 27.2% 1 3 0/1" in rows
    assert "B-1 (proposal) 2 1 0 0 0 1 0 50.0% 0 0 0/0" in rows
    assert "total 13 2 2 3 1 5 0 30.7% 1 3 0/1" in rows
    assert "HABIT 1 0 0 0 0 1 0 0.0% 0 0 0/0" in rows

    totals = ElementTree.parse(junit).getroot().attrib
    assert [totals[n] for n in ("tests", "failures", "errors", "skipped")] == ["8", "2", "1", "3"]

    parallel = project.run("--gaps", ledger, "-n", "2", "--shuffle", "7", "--brief")
    assert parallel.report["clauses"] == clauses
    assert "fail A-1/1/charlie: assert (1 + 1) == 3\n" in parallel.out
    assert "ovos.stop" not in parallel.out


def test_a_ledger_excuses_only_an_assertion_in_the_body(project):
    project.suite("""
        from thalovant_conformance import probes

        @pytest.fixture
        def bad_teardown():
            yield
            assert False

        @pytest.fixture(scope="module")
        def absent(): probes.need("entry-point:no.such.group")

        @clause("A-1/1/alfa")
        def test_raises(): {}["key"]

        @clause("A-1/1/bravo")
        def test_teardown(bad_teardown): assert False

        @clause("A-1/1/charlie")
        def test_skip(): pytest.skip("not today")

        @clause("A-1/1/delta")
        @pytest.mark.xfail
        def test_xfail_marker(): assert False

        @clause("A-1/1/echo")
        def test_xfail_call(): pytest.xfail("known")

        @clause("A-1/1/foxtrot")
        @pytest.mark.skipif(True, reason="old stack")
        def test_skipif(): pass

        @clause("A-1/1/golf")
        def test_no_exception():
            with pytest.raises(ValueError): pass

        @clause("A-1/1/hotel")
        def test_fail(): pytest.fail("wrong")

        @clause("A-1/1/india")
        @pytest.mark.parametrize("n", [1, 2])
        def test_probe_in_a_fixture(absent, n): assert False

        @clause("A-1/1/kilo")
        @pytest.mark.parametrize("n", [])
        def test_no_cases(n): pass
    """)
    errors = ["alfa", "bravo", "charlie", "delta", "echo", "foxtrot", "kilo"]

    done = project.run("--gaps", project.ledger(*errors, "golf", "hotel", "india"))

    expected = {"golf": "xfail", "hotel": "xfail", "india": "skip-guarded"}
    assert done.statuses == dict.fromkeys(errors, "error") | expected


def test_wrong_markers_are_refused_with_their_place(project):
    path = project.suite("""
        @clause("A-1/1/chrlie")
        def test_misspelt(): pass
        def test_unmarked(): pass
        @clause("A-1/2/gone")
        @pytest.mark.needs("field:lang")
        def test_withdrawn(): pass
    """)

    done = project.run()

    assert (done.code, done.report) == (2, None)
    assert f"{path}:4: unknown clause 'A-1/1/chrlie'; the nearest is 'A-1/1/charlie'" in done.err
    assert "test_unmarked names no clause" in done.err
    assert "A-1/2/gone is withdrawn" in done.err
    assert "needs('field:lang')" in done.err


def test_a_file_that_does_not_import_is_an_error_for_its_own_clauses(project):
    project.suite('@clause("A-1/1/alfa")\ndef test_it(): pass')
    project.suite('import no_such_module\n@clause("B-1/1/one")\ndef test_it(): 1', "b_1/test_b.py")

    whole = project.run()
    assert (whole.code, whole.statuses) == (1, {"alfa": "green", "one": "error"})
    assert "No module named 'no_such_module'" in whole.out

    for selection in (["a_1"], ["--spec", "a-1"]):
        part = project.run(*selection)
        assert (part.code, part.statuses) == (0, {"alfa": "green", "one": "not-run"})


@pytest.mark.parametrize(
    "selection",
    [["a_1"], ["a_1/test_a.py::test_passes"], ["--", "-k", "passes"], ["--engine", "new"]],
    ids=["folder", "test", "keyword", "engine"],
)
def test_a_partial_run_shows_no_false_green_or_closed_gap(project, selection):
    project.suite("""
        @clause("A-1/1/alfa", "A-1/1/bravo", "A-1/1/charlie")
        @pytest.mark.parametrize("engine", [os.getenv("THALOVANT_CONFORMANCE_ENGINE", "adapt")])
        def test_passes(engine): pass
    """)
    project.suite(
        """
        SECTION = "A-1/1"
        @clause("A-1/1/alfa", f"{SECTION}/bravo")
        def test_fails(): assert False
        """,
        "b_1/test_b.py",
    )

    done = project.run("--gaps", project.ledger("bravo"), *selection)

    assert done.statuses == {"alfa": "not-run", "bravo": "not-run", "charlie": "green"}
    assert (done.code, done.report["complete"]) == (0, True)
    assert done.report["mode"]["engine"] == ("new" if "--engine" in selection else None)


def test_an_engine_that_is_not_there_does_not_pass_its_trial(project):
    project.suite("""
        from thalovant_conformance import probes

        @pytest.fixture
        def engine():
            probes.need("entry-point:opm.pipeline:" + os.environ["THALOVANT_CONFORMANCE_ENGINE"])

        @clause("A-1/1/alfa")
        def test_it(engine): pass
    """)

    done = project.run("--engine", "misspelt")

    assert done.code == 2
    assert "no entry point misspelt in opm.pipeline" in done.err


def test_shards_merge_into_the_whole_run(project):
    project.suite(EVERY_STATUS)
    project.suite('@clause("A-1/1/alfa", "B-1/1/one")\ndef test_it(): pass', "b_1/test_b.py")
    ledger = project.ledger("bravo")
    whole = project.run("--gaps", ledger)
    project.run("--gaps", ledger, "a_1", to="a.json")
    project.run("--gaps", ledger, "--clause", "B-1/*", to="b.json")
    merged = project.root / "merged.json"

    project.cli("report", project.root / "a.json", project.root / "b.json", "--json", merged)

    assert json.loads(merged.read_text())["clauses"] == whole.report["clauses"]


def test_x_passes_over_known_gaps_and_leaves_the_run_incomplete(project):
    project.suite(EVERY_STATUS)

    done = project.run("--gaps", project.ledger("bravo", "charlie"), "--show-gaps", "--", "-x")

    assert (done.statuses["delta"], done.statuses["echo"]) == ("error", "not-run")
    assert (done.code, done.report["complete"]) == (1, False)
    assert "XFAIL A-1/1/bravo" in done.out


def test_a_known_stack_without_a_required_part_is_an_error_not_a_skip(project):
    project.suite(EVERY_STATUS)
    stack = '[stack]\npresent = ["pytest"]\nrequires = ["no-such-component"]'
    project.ledger(name="gaps/here.toml", stack=stack)

    done = project.run("--clause", "*/foxtrot")

    assert (done.code, done.statuses["foxtrot"]) == (1, "error")
    assert "Stack: here. Ledger: gaps/here.toml." in done.out
    assert "the install is broken: no-such-component" in done.out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--spec", "A1"], "the nearest is 'A-1'"),
        (["--clause", "A-1/1/alpha"], "the nearest is 'A-1/1/alfa'"),
        (["a1"], "the nearest is 'a_1'"),
        (["a_1/test_a.py::test_gren"], "the nearest is 'a_1/test_a.py::test_green'"),
        (["--stack", "nowhere"], "unknown stack 'nowhere'"),
        (["--junit", "."], "cannot write"),
        (["--", "--no-such-flag"], "unrecognized arguments: --no-such-flag"),
        (["--", "-k", "nothing"], "no test matches"),
    ],
)
def test_bad_usage_exits_2(project, words, message):
    project.suite(EVERY_STATUS)

    done = project.run(*words)

    assert done.code == 2
    assert message in done.err


def test_the_users_surroundings_do_not_reach_a_test(project, monkeypatch, tmp_path):
    project.write("pytest.ini", "[pytest]\naddopts = --no-such-flag")
    project.write("conftest.py", "raise SystemExit")
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("PYTEST_ADDOPTS", "--no-such-flag")
    monkeypatch.setenv("PYTHONOPTIMIZE", "1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("THALOVANT_CONFORMANCE_CACHE", raising=False)
    project.write("plugins/extra.py", "import os\nos.environ['LOADED'] = 'yes'")
    monkeypatch.setenv("PYTHONPATH", "plugins", prepend=":")
    project.suite("""
        import socket
        BIND = "import socket; print(socket.socket.bind.__qualname__)"

        @clause("A-1/1/alfa")
        def test_it(record_property, request):
            record_property("env", dict(os.environ))
            record_property("debug", __debug__)
            record_property("autoloaded", request.config.pluginmanager.has_plugin("thalovant"))
            record_property("guard", socket.socket.connect.__qualname__)
            record_property("child", subprocess.check_output([sys.executable, "-c", BIND]).decode())
            with socket.create_server(("127.0.0.1", 0)) as server:
                socket.create_connection(("localhost", server.getsockname()[1])).close()

        @clause("A-1/1/bravo")
        def test_it_too(): pass
    """)
    test = "a_1/test_a.py::test_it"

    run = run_suites(
        Job([test], plugins=["extra"], env={"MINE": "1"}, topic_mirror=False, root=project.root)
    )

    assert (run.selected, run.results[test].outcome) == ([test], "passed")
    seen = run.results[test].properties
    assert (seen["debug"], seen["autoloaded"]) == (True, False)
    assert seen["guard"].startswith("guard_sending")
    assert seen["child"].startswith("guard_binding")
    env = seen["env"]
    assert (env["MINE"], env["LOADED"], env["HF_HUB_OFFLINE"]) == ("1", "yes", "1")
    assert env["THALOVANT_CONFORMANCE_TOPIC_MIRROR"] == "0"
    assert env["THALOVANT_CONFORMANCE_CACHE"] == str(tmp_path / "cache/thalovant-conformance")
    assert env["XDG_CONFIG_HOME"].startswith(env["HOME"])
    assert not (tmp_path / env["HOME"]).exists()


def test_shuffling_changes_the_order_but_repeats_no_boot(project):
    source = """
        @pytest.fixture(scope="module", params=["x", "y"])
        def boot(request): return request.param

        @clause("A-1/1/alfa")
        @pytest.mark.parametrize("n", range(5))
        def test_it(boot, n): pass
    """
    project.suite(source)
    project.suite(source, "a_1/test_b.py")

    order = run_suites(Job(shuffle=3, root=project.root)).selected

    boots = [name.rpartition("-")[0] for name in order]
    assert sum(one != other for one, other in pairwise(boots)) == 3
    assert order[:5] != sorted(order[:5])


def test_explain(project):
    project.suite(ENGINES)
    project.ledger(("golf", ["linha-fina"]), name="gaps/old.toml", stack="[stack]")
    project.ledger(name="gaps/new.toml", stack="[stack]")

    out = project.cli("explain", "golf", project.report({"golf": "passed"})).out

    assert "It does golf." in out
    assert "a_1/test_a.py::test_engines[adapt-spec]" in out
    assert "test_other_spec" not in out
    assert "old: xfail for linha-fina (ovos-core). No golf." in out
    assert "new: not known: it passes or is skipped" in out
    assert "one, as run: green" in out
    assert "Dropped in version 2." in project.cli("explain", "A-1/2/gone").out
    assert "the nearest is 'A-1/1/golf'" in project.cli("explain", "A-1/1/glof").err
