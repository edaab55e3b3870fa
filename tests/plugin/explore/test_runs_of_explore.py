"""A run goes on whatever the skill does, and keeps to its flags."""

import json

import pytest

pytestmark = pytest.mark.ovos_requires("ovos-core>=3")

SKILL = """
import sys, threading, time
from ovos_workshop.decorators import intent_handler
from ovos_workshop.skills import OVOSSkill
{top}
class Shed(OVOSSkill):
    def initialize(self):
        {initialize}

    @intent_handler("dig.intent")
    def dig(self, message):
        {dig}

    @intent_handler("sow.intent")
    def sow(self, message):
        self.speak(message.data["seed"])
"""
FILES = {
    "en-US/dig.intent": "dig a hole",
    "en-US/sow.intent": "sow some {seed}",
    "fr-FR/dig.intent": "creuse un trou",
    "fr-FR/sow.intent": "plante des {graine}",
}


def skill(top="", initialize="pass", dig="self.speak('dug')"):
    return SKILL.format(top=top, initialize=initialize, dig=dig)


def test_a_hang_is_a_finding_and_the_run_goes_on(project, explore):
    project(skill(dig="while True: time.sleep(1)"), FILES)
    faults = {one["kind"]: one["languages"] for one in explore().faults}
    assert faults == {"never ends in dig": ["en-US", "fr-FR"], "KeyError": ["fr-FR"]}


@pytest.mark.parametrize(
    ("source", "title"),
    [
        (skill(top="sys.exit(2)"), "the skill does not load: SystemExit: 2"),
        (skill(initialize="1 / 0"), "the skill does not load: ZeroDivisionError"),
        (skill(initialize="threading.Event().wait()"), "the skill never finishes loading"),
        (skill(top="time.sleep(1e6)"), "still importing"),
    ],
    ids=["exits", "raises", "hangs", "import hangs"],
)
def test_a_skill_that_does_not_load_is_a_finding(project, explore, paste, source, title):
    project(source, FILES, timeout=3)
    result = explore()
    [fault] = result.faults
    assert title in fault["title"]
    assert result.data["not_tried"] == (
        {"anything: the skill did not load": ["en-US", "fr-FR"]}
        if "does not load" in title
        else {
            "anything: the skill did not load": ["en-US"],
            "anything: loading never ended in en-US": ["fr-FR"],
        }
    )
    paste([fault]).assert_outcomes(failed=1)


def test_a_large_skill_is_explored_on_padacioso_with_its_own_examples(project, explore, pytester):
    many = " ".join(["(deep|wide|small)"] * 6)
    files = {
        "en-US/dig.intent": f"dig a {many} hole\ndig for {{thing}}",
        "en-US/skill.json": json.dumps({"examples": ["Dig for gold.", None]}),
    }
    project(skill(dig="assert message.data.get('thing') != 'gold'"), FILES | files)
    [fault] = (result := explore("--ovos-lang=en", "-o", "ovos_pipeline=")).faults
    assert 'pipeline=["padacioso", "adapt"]' in fault["test"]
    assert 'say("dig for gold")' in fault["test"]
    result.stdout.fnmatch_lines(["Not tried:", "*padacioso stood in*"])


def test_a_turn_that_is_slow_for_want_of_a_processor_is_no_hang(project, explore):
    # It is asleep where the rig cannot see, as a thread is that waits for its turn.
    top = "import select\nslow = [250]"
    dig = "while slow[0]: select.select([], [], [], 0.03); slow[0] -= 1"
    project(skill(top=top, dig=dig), FILES, timeout=3)
    result = explore("--ovos-lang=en")
    assert result.faults == []
    assert result.data["languages"]["en-US"]["reached"]


def test_every_line_of_a_dialog_that_skillkit_fills_in_is_read(project, explore):
    source = skill(
        top="from thalovant_skillkit.skill import ThalovantSkill as OVOSSkill",
        dig="self.dialog('dug', data={'n': 1}); self.speak_varied_dialog('done')",
    )
    dialogs = {"en-US/dug.dialog": "Dug {n}.\nDug {m}.", "en-US/done.dialog": "Done.\n" * 2 + "{o"}
    project(source, {"en-US/dig.intent": "dig a hole", **dialogs})
    assert {"shed/locale/en-US/done.dialog:3", "shed/locale/en-US/dug.dialog:2"} <= {
        f"{one['file']}:{one['line']}" for one in explore().faults
    }


def test_a_subscriber_that_waits_for_the_device_is_no_fault(project, explore):
    waits = "self.add_event('mycroft.ready', lambda message: threading.Event().wait())"
    project(skill(initialize=waits), FILES, timeout=3)
    result = explore()
    result.assert_outcomes(skipped=2)
    result.stdout.fnmatch_lines(["*a subscriber that the skill's start-up calls does not return*"])


def test_the_guard_is_on_from_the_import_to_the_exit(project, explore, pytester):
    top = """
import atexit, os
atexit.register(lambda: os.mkdir("at-exit"))
os.system("mkdir at-import")
"""
    project(skill(top=top), FILES)
    result = explore("--ovos-lang=en")
    assert not list(pytester.path.glob("at-*"))
    assert result.faults == []
    result.assert_outcomes(skipped=1)
    result.stdout.fnmatch_lines(["*does not load without this command: mkdir at-import*"])


def test_known_faults_join_a_version_1_file_under_xdist(project, explore, pytester):
    project(skill(), FILES)
    miss = {"file": "golden_utterances.jsonl", "lang": "en-US", "intent": "dig", "text": "dig"}
    known = pytester.makefile(".json", **{"ovos-known-misses": ""})
    known.write_text(json.dumps({"version": 1, "misses": [miss]}))
    recorded = explore("--ovos-record-misses", "-n2")
    recorded.assert_outcomes(passed=1, xfailed=1)
    document = json.loads(known.read_text())
    assert (document["version"], document["misses"]) == (1, [miss])

    project(skill(top="# Every line moves.\n"), FILES | {"es-ES/sow.intent": "siembra {semilla}"})
    again = explore("--ovos-lang=fr,es")
    again.assert_outcomes(xfailed=1, failed=1)
    assert again.faults[0]["text"] == recorded.faults[0]["text"]


def test_what_the_budget_leaves_is_not_passed(project, explore):
    project(skill(), FILES)
    result = explore("--ovos-budget=0.000001")
    result.assert_outcomes(skipped=2)
    assert result.data["not_tried"]["anything: the budget ran out"] == ["fr-FR"]
    assert not any(lang["complete"] for lang in result.data["languages"].values())


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--ovos-budget=5"], "*need --ovos-explore*"),
        (["--ovos-explore", "--ovos-budget=0"], "*positive number of seconds*"),
        (["--ovos-explore", "--ovos-explore-json=nowhere/x.json"], "*no file in a folder*"),
    ],
)
def test_bad_flags_are_refused(project, pytester, flags, message):
    project(skill(), FILES)
    pytester.runpytest_subprocess(*flags).stderr.fnmatch_lines([message])
