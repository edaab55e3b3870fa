"""Warnings, freezegun, telemetry, litter and hints: what surrounds an author's tests."""

import threading
import time
import warnings
from datetime import datetime

import pytest
from ovos_workshop.decorators import intent_handler
from ovos_workshop.skills import OVOSSkill

from pytest_thalovant import SetupError, SkillError

DATED = """
import os
import pytest
from ovos_workshop.decorators import intent_handler
from ovos_workshop.skills import OVOSSkill

class Dated(OVOSSkill):
    @intent_handler("do.intent")
    def do(self, message):
        self.speak_dialog("done")

    @intent_handler("status.intent")
    def dated(self, message):
        from ovos_utils.bracket_expansion import expand_parentheses
        expand_parentheses("(a|b)")

pytestmark = pytest.mark.ovos(skills=[Dated])

def test_clean(voice, caplog):
    assert voice.say("do the thing").dialogs == ["done"]
    lines = [r.getMessage() for when in ("setup", "call") for r in caplog.get_records(when)]
    assert not [line for line in lines if line.startswith("Deprecation")]
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"

def test_dated(voice):
    voice.say("how is it going")

def test_topic(voice):
    turn = voice.say("do the thing")
    assert not turn.of_type("gui.page.show")
    assert turn.of_type("ovos.utterance.handeld")
"""


def test_with_warnings_as_errors_only_the_skills_own_fail(pytester, run, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    pytester.makepyfile(test_dated=DATED)

    # ovoscope's plugin first, which is the worst order.
    result = run("-W", "error", "-p", "ovoscope")

    result.assert_outcomes(passed=1, failed=2, warnings=0)
    result.stdout.fnmatch_lines(
        [
            "E * the skill raised DeprecationWarning: *",
            'E * expand_parentheses("(a|b)")',
            "*Deprecation version=*Caller=test_dated:*",
            "*- hint -*",
            "of_type('ovos.utterance.handeld') found * Did you mean 'ovos.utterance.handled'*",
        ]
    )
    assert "of_type('gui.page.show') found" not in result.stdout.str()


def test_other_code_keeps_its_warnings_and_its_environment(pytester, run, monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "0")
    pytester.makepyfile(
        sloppy="PATTERN = '\\d'",
        test_other="""
        import os, threading, warnings

        def test_it():
            import sloppy
            warnings.warn("mine", DeprecationWarning)
            threading.currentThread()
            assert os.environ["ORT_DISABLE_TELEMETRY"] == "0"
        """,
    )
    run("-p", "no:ovoscope").assert_outcomes(passed=1, warnings=3)


@pytest.mark.parametrize(
    ("package", "text", "hiding", "shown"),
    [
        ("ovos_thing", "old", True, False),
        ("ovos_thing", "old", False, True),
        ("ovos_thing", "coroutine 'handle' was never awaited", True, True),
        ("ovos_under_test", "old", True, True),
        ("ovos_skill_hello_world", "old", True, True),
        ("other_library", "old", True, True),
    ],
)
@pytest.mark.ovos_requires("ovos-skill-hello-world")
def test_whose_warning_it_is(package, text, hiding, shown, monkeypatch):
    from pytest_thalovant import _warnings

    monkeypatch.setattr(_warnings, "packages_under_test", {"ovos_under_test"})
    monkeypatch.setattr(_warnings, "_hiding", hiding)
    code = compile(f"import warnings; warnings.warn({text!r})", "/a/site-packages/it.py", "exec")
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        _warnings.hide()
        exec(code, {"__name__": package})

    assert bool(seen) == shown


class Spinner(OVOSSkill):
    def initialize(self):
        self.released = threading.Event()

    @intent_handler("do.intent")
    def spin(self, message):
        self.released.wait()

    @intent_handler("status.intent")
    def tell_the_year(self, message):
        self.bus.wait_for_response(message.forward("nobody.listens"), timeout=100)
        self.speak(f"It is {datetime.now().year}.")


@pytest.mark.ovos(skills=[Spinner], pipeline=["padacioso"])
def test_under_freezegun_turns_work_and_end_and_the_clock_says_what_to_do(voice):
    freezegun = pytest.importorskip("freezegun")

    with freezegun.freeze_time("2001-02-03"):
        assert voice.say("how is it going", timeout=10).spoken == ["It is 2001."]
        with pytest.raises(SetupError, match=r"remove freeze_time.*voice\.clock\.set"):
            voice.clock.advance(minutes=1)
        with pytest.raises(SetupError, match="freezegun"):
            voice.clock.set(datetime(2030, 1, 1))
        with pytest.raises(SetupError, match="freezegun"):
            voice.restart(minutes=1)
        with pytest.raises(AssertionError, match="timed out"):
            voice.say("do the thing", timeout=0.5)
    voice.skill().released.set()

    before = time.monotonic()
    voice.clock.advance(hours=1)
    assert time.monotonic() - before >= 3600


@pytest.mark.parametrize("way", ["voice", "skill_harness", "managed_minicroft"])
def test_a_skill_whose_constructor_raised_writes_nothing_later(way, request, boot, tmp_path):
    built = []

    class HalfBuilt(OVOSSkill):
        def __init__(self, *args, **kwargs):
            super().__init__(*args, **kwargs)
            built.append(self)
            self.settings["unsaved"] = True
            raise OSError("no sensor")

        def shutdown(self):
            (tmp_path / "litter").mkdir()

    with pytest.raises(SkillError, match="no sensor"):
        if way == "voice":
            boot(skills=[HalfBuilt], pipeline=["padacioso"]).__enter__()
        elif way == "skill_harness":
            request.getfixturevalue(way)(HalfBuilt, skill_id="half.test")
        else:
            request.getfixturevalue(way)(["half.test"], extra_skills={"half.test": HalfBuilt})

    for skill in built:
        if hasattr(skill.settings, "path"):
            skill.settings.path = str(tmp_path / "skills/settings.json")
        getattr(skill, "__del__", lambda: None)()
    assert built
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("asked", "near"),
    [
        ("mycroft.volume.sett", True),
        ("Mycroft_Volume_Set", True),
        ("volume.set", True),
        ("mycroft.audio.queue", False),
    ],
)
def test_which_topics_are_near(asked, near):
    from pytest_thalovant._topic_hints import _hint

    assert bool(_hint(asked, frozenset({"mycroft.volume.set", "speak"}))) == near
