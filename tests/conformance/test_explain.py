"""What `explain` says of a stack without a gap, and its bug reports."""

import json
import shlex

import pytest
from markdown_it import MarkdownIt

from thalovant_conformance import probes
from thalovant_conformance.judging.labels import Labels
from thalovant_conformance.judging.verdict import Gap

ALFA = ("A-1/1/alfa",)
SUITE = """
    @clause("A-1/1/alfa")
    @pytest.mark.parametrize("room", ["it's here", "there"])
    def test_pong(room, record_property):
        record_property("trace", "0.00 > ovos.stop.ping {}")
        assert os.environ.get("FIXED"), "expected one ovos.stop.pong, saw none"
"""
LEDGER = """
    schema = 2
    [stack]
    present = ["ovos-core"]
    versions = { ovos-core = "3.1a1" }
    model_labelled = true
    [[gap]]
    component = "ovos-core"
    reason = "Stop.match never answers."
    impact = "user"
    effect = "Nothing stops."
    where = ["tiny_core/stop.py::Stop.match"]
    clauses = ["A-1/1/alfa"]
"""


@pytest.fixture(autouse=True)
def _stack(monkeypatch):
    packages = {"ovos-core": "3.1a1", "ovos-audio": "2.0", "my-secret": "1.0"}
    monkeypatch.setattr(probes, "installed", lambda: packages)


def blocks(markdown):
    return [token.content for token in MarkdownIt().parse(markdown) if token.type == "fence"]


def edit(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))


def test_a_stack_without_a_gap_is_not_taken_for_one_that_passes(project):
    project.suite(SUITE)
    tests = [f"a_1/test_a.py::test_pong[{room}]" for room in ("it's here", "there")]
    for name, count in (("all", 2), ("some", 1), ("none", 0)):
        skips = json.dumps(tests[:count])
        project.write(f"gaps/{name}.toml", f"schema = 2\n[skips]\ntests = {skips}")
    project.ledger(name="gaps/old.toml")

    out = project.cli("explain", "alfa").out

    assert out.endswith(
        "  all: skipped\n"
        "  none: no known gap\n"
        "  old: not known: it passes or is skipped, and the ledger does not record which\n"
        "  some: no known gap; 1 of its 2 tests run there\n"
    )


def test_a_bug_report_is_whole_and_its_command_fails_until_the_fix(project, monkeypatch):
    project.suite(SUITE)
    project.write("gaps/base.toml", LEDGER)
    spec = project.root / "clauses/a-1.toml"
    head = '[spec]\npath = "a.md"\ncommit = "c0ffee"\nlater = "the pong"'
    spec.write_text(spec.read_text().replace("[spec]", head))

    done = project.cli("explain", "alfa", "--issue")

    assert done.code == 0
    assert done.out.startswith("# ovos-core: Nothing stops (A-1/1/alfa)\n")
    for part in (
        "(https://github.com/OpenVoiceOS/architecture/blob/c0ffee/a.md), section 1",
        "> **MUST**: It does alfa.",
        "later than the linked one is followed for the pong",
        "Other tests or cases that fail: 1.",
        "(https://github.com/OpenVoiceOS/ovos-core/blob/3.1a1/tiny_core/stop.py)",
        "model-labelled",
        "Stack base: ovos-core 3.1a1, Python 3.",
    ):
        assert part in done.out
    failure, trace, command, packages = blocks(done.out)
    assert "expected one ovos.stop.pong, saw none" in failure
    assert trace == "0.00 > ovos.stop.ping {}\n"
    assert packages.split() == ["ovos-core==3.1a1", "ovos-audio==2.0"]
    program, *words = shlex.split(command)
    broken = project.cli(*words)
    assert (program, broken.code) == ("thalovant-conformance", 1)
    assert "expected one ovos.stop.pong, saw none" in broken.out
    monkeypatch.setenv("FIXED", "1")
    assert project.cli(*words).code == 0


def test_text_stays_text_in_a_bug_report(project):
    markup = "<img src=x> [a](b) **c** `d`"
    message = f"```\n# {markup}\n````\n~~~\n</details>\r\x1b[2J"
    gap = Gap("ovos-core", markup, ALFA, labels=Labels("user", markup))
    run = project.report({f"alfa[{markup}]": ("failed", message)}, [gap], markup, to="run.json")

    out = project.cli("explain", "alfa", run, "--issue").out

    html = MarkdownIt().render(out)
    assert not [tag for tag in ("<img", "<a ", "<strong>c", "<code>d", "\x1b") if tag in html]
    assert (html.count("<h1>"), html.count("</details>")) == (1, 1)
    failure, trace, _, _ = blocks(out)
    assert failure.startswith(message.partition("\r")[0])
    assert trace.startswith("trace of ```\n#")


def test_a_bug_report_fits_an_issue(project):
    outcomes = {f"alfa[{n}]": ("failed", f"{n}x" * 20_000) for n in range(9)}

    out = project.cli("explain", "alfa", project.report(outcomes), "--issue").out

    assert len(out) < 65_536
    assert "Other tests or cases that fail: 6." in out


def test_a_bug_report_is_about_one_component(project):
    gaps = [
        Gap("ovos-core", "Core's.", ALFA, labels=Labels("letter")),
        Gap("ovos-audio", "Audio's.", ALFA, ("tts",), labels=Labels("user")),
    ]
    run = project.report({"alfa[text]": ("failed", "a"), "alfa[tts]": ("failed", "b")}, gaps)

    first = project.cli("explain", "alfa", run, "--issue")
    core = project.cli("explain", "alfa", run, "--issue", "--component", "OVOS_core").out
    neither = project.cli("explain", "alfa", run, "--issue", "--component", "ovos-gui")

    marks = ("Audio's.", "[tts]", "Core's.", "[text]")
    assert [mark in first.out for mark in marks] == [True, True, False, False]
    assert [mark in core for mark in marks] == [False, False, True, True]
    assert "also fails in ovos-core: choose with --component" in first.err
    assert "blamed on ovos-audio, ovos-core, not on ovos-gui" in neither.err


@pytest.mark.parametrize(("way", "is_blamed"), [("as recorded", True), ("otherwise", False)])
def test_the_nearest_stacks_cause_is_named_only_for_its_way_of_failing(project, way, is_blamed):
    test = "a_1/test_a.py::test_alfa"
    project.write("gaps/base.toml", f'{LEDGER}[ways."A-1/1/alfa"]\n    "{test}" = "as recorded"')
    run = project.report({"alfa": ("failed", "no pong")})
    edit(run, lambda report: report["tests"][test].update(way=way))

    out = project.cli("explain", "alfa", run, "--issue").out

    assert "no pong" in out
    assert ("Stop.match never answers." in out) == ("ovos-core: " in out) == is_blamed


def test_no_bug_report_without_a_failure(project):
    outcomes = {"alfa": "passed", "bravo": ("skipped", "No GUI."), "echo": ("error", "Crashed.")}
    run, other = project.report(outcomes), project.report(outcomes, name="two")

    for words, message in (
        (["alfa", run], "no test of A-1/1/alfa failed on one; it is green"),
        (["bravo", run], "it is skip-guarded. No GUI."),
        (["echo", run], "it is error. Crashed."),
        (["gone"], "A-1/2/gone is withdrawn"),
        (["kilo"], "no test names A-1/1/kilo"),
        (["alfa", run, other], "reports on one stack"),
    ):
        done = project.cli("explain", *words, "--issue")
        assert (done.code, done.out) == (2, "")
        assert message in done.err
