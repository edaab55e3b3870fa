"""Verdicts on mixed-version cells, and their ledger, with no process started."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from thalovant_conformance.mixed import ledger
from thalovant_conformance.mixed.judge import HANDLERS, Observation, Turn, judge
from thalovant_conformance.refusal import Refused

END = "ovos.utterance.handled"
LOCKS = Path(__file__).parents[2] / "conformance" / "stacks"
CELL = ledger.Cell("old", "old")
STACK = """\
schema = 1
cells = ["old/old"]

[stack.old]
binds = ["brew.intent"]
strips_suffix = false
pins.ovos-core = "1.0"
"""
GAP = """
[[gap]]
component = "ovos-core"
cells = ["old/old"]
check = "template"
seen = "ran no handler"
reason = "It dispatches another name."
"""
SOUND = Observation(
    packages={side: {"ovos-core": "1.0"} for side in ("skill", "core")},
    binds=["brew.intent"],
    turns={name: Turn([handler], [END]) for name, handler in HANDLERS.items()},
)


def having(**turns):
    return replace(SOUND, turns=SOUND.turns | turns)


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "mixed.toml").write_text(text, encoding="utf-8")
        return ledger.load(tmp_path / "mixed.toml")

    return load


def not_green(seen, known):
    verdicts = judge(CELL, seen, known)
    assert list(verdicts) == ["vintage", *ledger.CHECKS]
    return {name: (v.status, v.reason) for name, v in verdicts.items() if v.status != "green"}


@pytest.mark.parametrize(
    ("name", "turn", "check", "fault"),
    [
        ("template", Turn([], []), "template", "ran no handler"),
        ("template", Turn(["template(None)"], [END]), "template", "ran template(None)"),
        ("template", Turn([], [], {}, "x"), "template", "ran no handler when x won the tie"),
        ("keyword", Turn(["keyword"] * 2, [END]), "keyword", "ran keyword, keyword"),
        ("converse", Turn(["fallback"], [END]), "converse", "ran fallback"),
        ("stop", Turn(["stop"], ["mycroft.stop", END]), "stop", "stopped every skill"),
        ("fallback", Turn(["fallback"], [END, END]), "end-marker", "2 after fallback"),
        ("keyword", Turn(["keyword"], []), "end-marker", "0 after keyword"),
        ("stop", Turn(["stop"], []), "stop-end-marker", "0 after stop"),
    ],
)
def test_a_fault_fails_its_own_check_alone(load, name, turn, check, fault):
    assert not_green(having(**{name: turn}), load(STACK)) == {check: ("fail", fault)}


def test_a_gap_excuses_the_failure_that_it_names(load):
    assert not_green(having(template=Turn([], [])), load(STACK + GAP)) == {
        "template": ("xfail", "ovos-core: It dispatches another name.")
    }


def test_a_gap_excuses_no_other_failure(load):
    twice = having(template=Turn([HANDLERS["template"]] * 2, [END]))

    assert not_green(twice, load(STACK + GAP))["template"][0] == "fail"


def test_a_surprise_pass_is_red(load):
    assert not_green(SOUND, load(STACK + GAP))["template"][0] == "gap-closed"


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"error": "the core exited"}, "the core exited"),
        ({"binds": ["brew", "brew.intent"]}, "the skill binds ['brew', 'brew.intent']"),
        ({"strips_suffix": True}, "strips the .intent suffix"),
        ({"packages": SOUND.packages | {"core": {"ovos-core": "2.0"}}}, "is 2.0, not 1.0"),
        ({"packages": SOUND.packages | {"skill": {}}}, "the skill side is not old"),
    ],
)
def test_a_broken_or_mislabelled_cell_is_never_excused(load, change, why):
    verdicts = judge(CELL, replace(having(template=Turn([], [])), **change), load(STACK + GAP))

    assert {verdict.status for verdict in verdicts.values()} == {"error"}
    assert why in verdicts["vintage"].reason


def test_what_could_not_be_provoked_is_not_green(load):
    missed = {name: Turn([], [END]) for name in ("template", "keyword", "fallback")}

    verdicts = not_green(replace(SOUND, turns=missed), load(STACK))

    unprovoked = {name for name, (status, _) in verdicts.items() if status == "not-run"}
    assert unprovoked == {"converse", "stop", "end-marker", "stop-end-marker"}


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (STACK.replace("schema = 1", ""), "schema = 1"),
        (STACK.replace("schema = 1", "schema = 2"), "newer"),
        (STACK.replace("old/old", "old"), "no cell"),
        (STACK.replace('"1.0"', "1.0"), "in quotes"),
        (STACK + GAP.replace('"template"', '"vintage"'), "unknown check"),
        (STACK + GAP.replace("old/old", "old/new"), "unknown cell"),
        (STACK + GAP.replace("It dispatches another name.", " "), "`reason` is blank"),
        (STACK + GAP.replace("component", "compnent"), "nearest is 'component'"),
        (STACK + GAP + GAP, "already has a gap"),
    ],
)
def test_a_bad_ledger_is_refused(load, text, why):
    with pytest.raises(Refused, match=f"mixed.toml: .*{why}"):
        load(text)


def test_the_built_in_pins_are_those_of_the_locks():
    known = ledger.load()

    assert {stack for cell in known.cells for stack in cell} == set(known.stacks)
    for name, vintage in known.stacks.items():
        lock = dict(re.findall(r"^(\S+)==(\S+)", (LOCKS / f"{name}.txt").read_text(), re.M))
        assert vintage.pins == {package: lock[package] for package in vintage.pins}
