"""A broken skill never passes, and a wrong set-up says what to do."""

import threading
import time
from unittest import mock

import pytest
from ovos_bus_client.message import Message
from ovos_workshop.decorators import fallback_handler, intent_handler
from ovos_workshop.skills import OVOSSkill
from ovos_workshop.skills.fallback import FallbackSkill

from pytest_thalovant import MissingDialog, SetupError, SkillError
from thalovant_skillkit.skill import ThalovantSkill

try:
    from ovos_workshop.skills.converse import ConversationalSkill
except ImportError:
    ConversationalSkill = OVOSSkill


def crash(*args):
    raise KeyError("the skill's own mistake")


class Puppet(OVOSSkill):
    @intent_handler("do.intent")
    def do(self, message):
        self.act(message)


class Chatty(ConversationalSkill):
    @intent_handler("do.intent")
    def do(self, message):
        self.speak_dialog("done")

    def can_converse(self, message):
        return True

    def converse(self, message):
        crash()


class Catchall(FallbackSkill):
    def can_answer(self, *args):
        return True

    @fallback_handler(priority=50)
    def reply(self, message):
        crash()


class Unsure(Catchall):
    def can_answer(self, *args):
        crash()


class BadConstructor(OVOSSkill):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        crash()


class BadInitialize(OVOSSkill):
    def initialize(self):
        crash()


class BadShutdown(OVOSSkill):
    def shutdown(self):
        crash()


pytestmark = pytest.mark.ovos(skills=[Puppet])


def raises_with_own_traceback():
    return pytest.raises(SkillError, match=r"(?s)KeyError.*test_broken_skills\.py.*in crash")


@pytest.mark.parametrize("skill_type", [BadConstructor, BadInitialize])
class TestLoadFailures:
    def test_voice(self, boot, skill_type):
        with raises_with_own_traceback(), boot(skills=skill_type):
            pytest.fail("it booted")

    def test_skill_harness(self, skill_harness, skill_type):
        with raises_with_own_traceback():
            skill_harness(skill_type, skill_id="bad.test")

    @pytest.mark.ovos_requires("ovoscope>=0.13")
    def test_managed_minicroft(self, managed_minicroft, skill_type):
        with raises_with_own_traceback():
            managed_minicroft([], extra_skills={"bad.test": skill_type})


def test_a_crash_in_shutdown(boot):
    with raises_with_own_traceback(), boot(skills=BadShutdown) as voice:
        assert voice.skill().is_fully_initialized


def test_a_mocked_method_is_named(boot):
    class Mocked(Puppet):
        helper = mock.MagicMock()

    with pytest.raises(SkillError, match="helper is a mock"), boot(skills=Mocked):
        pytest.fail("it booted")


@pytest.mark.parametrize(
    "act",
    [
        lambda skill, message: crash(),
        lambda skill, message: threading.Thread(target=crash).start(),
        lambda skill, message: (skill.bus.on("x", crash), skill.bus.emit(Message("x"))),
    ],
    ids=["intent", "thread", "subscriber"],
)
def test_a_crash_in_a_turn(voice, act):
    skill = voice.skill()
    skill.act = lambda message: act(skill, message)
    with raises_with_own_traceback():
        voice.say("do the thing")


def test_a_crash_is_seen_with_logging_off(voice, monkeypatch):
    monkeypatch.setattr("ovos_utils.log.LOG.level", "CRITICAL")
    monkeypatch.setattr("logging.root.manager.disable", 50)
    voice.skill().act = crash
    with raises_with_own_traceback():
        voice.say("do the thing")


def test_a_crash_in_a_validator(voice):
    skill = voice.skill()
    skill.act = lambda message: skill.get_response("question", validator=crash)
    voice.say("do the thing")
    with raises_with_own_traceback():
        voice.say("soup")


def test_a_crash_in_a_scheduled_handler(voice):
    skill = voice.skill()
    skill.act = lambda message: skill.schedule_event(lambda message: crash(), 60, name="later")
    voice.say("do the thing")
    with raises_with_own_traceback():
        voice.clock.advance(minutes=1)


@pytest.mark.ovos(skills=[Chatty])
def test_a_crash_in_converse(voice):
    voice.say("do the thing")
    with raises_with_own_traceback():
        voice.say("anything")


@pytest.mark.parametrize("skill_type", [Catchall, Unsure])
def test_a_crash_in_a_fallback(boot, skill_type):
    with boot(skills=skill_type) as voice, raises_with_own_traceback():
        voice.say("anything")


def test_what_a_skill_catches_and_logs_is_no_failure(voice):
    skill = voice.skill()

    def act(message):
        try:
            crash()
        except KeyError:
            skill.log.exception("handled")
            skill.speak("Sorry, that did not work.")
            skill.speak_dialog("A whole sentence is no dialog name.")

    skill.act = act
    assert len(voice.say("do the thing").spoken) == 2


@pytest.mark.ovos(langs=["en-US", "fr-FR"])
def test_a_dialog_with_no_file_in_that_language(voice):
    skill = voice.skill()
    skill.act = lambda message: skill.speak_dialog("ring")
    assert voice.say("do the thing").spoken == ["Ring."]
    with pytest.raises(SkillError, match=r"(?s)add locale/fr-FR/ring\.dialog.*speak_dialog"):
        voice.say("fais la chose", lang="fr-FR")


@pytest.mark.ovos_requires("ovos-spec-tools>=1.10.5")
@pytest.mark.parametrize("method", ["speak_dialog", "speak_varied_dialog", "dialog"])
def test_a_skillkit_dialog_with_no_file(boot, method):
    class Kit(ThalovantSkill):
        @intent_handler("do.intent")
        def do(self, message):
            getattr(self, method)("absent")

    with boot(skills=Kit) as voice, pytest.raises(SkillError, match=r"absent\.dialog"):
        voice.say("do the thing")


@pytest.mark.ovos_allow_errors
def test_allowed_errors_go_to_the_turn(voice):
    skill = voice.skill()
    skill.act = lambda message: (skill.speak_dialog("no.such"), crash())
    assert [type(error) for error in voice.say("do the thing").errors] == [MissingDialog, KeyError]
    skill.act = lambda message: None
    assert voice.say("do the thing").errors == []


@pytest.mark.parametrize("how", ["sleeping", "waiting"])
def test_a_stuck_handler_fails_at_the_deadline_and_shows_where(voice, how):
    entered, release = threading.Event(), threading.Event()

    def never_returns(message):
        entered.set()
        while not release.is_set():
            time.sleep(0.01) if how == "sleeping" else release.wait()

    voice.skill().act = never_returns
    running = voice.room("kitchen").start("do the thing")
    assert entered.wait(30)
    with pytest.raises(AssertionError, match=r"(?s)timed out after 0\.1 s.*in never_returns"):
        running.wait(timeout=0.1)
    with pytest.raises(AssertionError, match=r"timed out after 0\.1 s"):
        voice.say("do the thing", timeout=0.1)
    release.set()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"skill": Puppet}, "no argument 'skill'. Did you mean 'skills'"),
        ({"skills": "ovos-skill-helo-world.openvoiceos"}, "Did you mean 'ovos-skill-hello-world"),
        ({"skills": "./docs"}, "no skill found: give the folder"),
        ({"skills": "no/such"}, "is not a folder"),
        ({"skills": [3]}, "takes ids, classes and checkout paths"),
        ({}, r"Or name the skill to test"),
        ({"skills": Puppet, "langs": ["de-DE"]}, "add locale/de-DE, or choose among en-US, fr-FR"),
        ({"skills": Puppet, "langs": ["english"]}, "not a language tag"),
        ({"skills": Puppet, "pipeline": ["padacious"]}, "Did you mean 'pada"),
        ({"skills": Puppet, "settings": ["a"]}, "takes a dict"),
        ({"skills": Puppet, "settings": {"a": object()}}, "saved as JSON"),
        ({"skills": [Puppet, Chatty], "settings": {"a": 1}}, "keyed by skill id"),
        ({"skills": Puppet, "transformers": ["no-such"]}, "'no-such' is installed"),
    ],
)
def test_a_wrong_marker_says_what_to_do(boot, arguments, message):
    with pytest.raises(SetupError, match=message), boot(**arguments):
        pytest.fail("it booted")


def test_a_wrong_room_says_what_to_do(voice):
    with pytest.raises(SetupError, match=r"fr-FR is not loaded.*langs=\['en-US', 'fr-FR'\]"):
        voice.room("salon", lang="fr-FR")
    with pytest.raises(SetupError, match="Did you mean 'site_id'"):
        voice.room("salon", siteid="upstairs")
