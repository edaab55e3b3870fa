"""The four fixtures that wrap `testing_ovos`."""

import os

import pytest
from ovos_bus_client.message import Message
from ovos_workshop.decorators import intent_handler
from ovos_workshop.skills import OVOSSkill

from pytest_thalovant import SetupError, SkillError

HELLO = "ovos-skill-hello-world.openvoiceos"
PARROT = "ovos-skill-parrot.openvoiceos"
UNKNOWN = "ovos-skill-fallback-unknown.openvoiceos"
takes_options = pytest.mark.ovos_requires("ovoscope>=0.13")


class Crashing(OVOSSkill):
    @intent_handler("do.intent")
    def do(self, message):
        raise KeyError("mistake")


def test_isolated_xdg(isolated_xdg):
    from ovos_config.locations import USER_CONFIG

    assert os.environ["XDG_DATA_HOME"] == str(isolated_xdg / "data")
    assert USER_CONFIG.startswith(str(isolated_xdg))


def test_skill_harness(skill_harness):
    from ovos_skill_hello_world import HelloWorldSkill

    harness = skill_harness(HelloWorldSkill, skill_id=HELLO, settings={"log_level": "DEBUG"})
    assert harness.skill.log_level == "DEBUG"
    assert harness.skill.bus is harness.bus


@pytest.mark.ovos_requires("ovos-core>=2")
def test_sentences_share_a_session_on_published_skills(managed_minicroft, capture_turn):
    stages = [
        "converse-pipeline-plugin",
        "padatious-pipeline-plugin-high",
        "fallback-pipeline-plugin-low",
    ]
    pipeline = [f"ovos-{stage}" for stage in stages]
    croft = managed_minicroft([HELLO, PARROT, UNKNOWN], default_pipeline=pipeline)
    assert set(croft.plugin_skills) == {HELLO, PARROT, UNKNOWN}

    def speaker(sentence):
        turn = capture_turn(croft, sentence)
        [speech] = turn.of_type("ovos.utterance.speak") or turn.of_type("speak")
        return speech.data["meta"]["skill"]

    assert speaker("how are you") == HELLO
    assert speaker("purple monkey dishwasher") == UNKNOWN
    assert speaker("start parrot") == PARROT
    assert capture_turn(croft, "pretty polly").spoken == ["pretty polly"]


def test_an_unknown_id_names_the_near_miss(managed_minicroft):
    with pytest.raises(SetupError, match=f"Did you mean '{HELLO}'"):
        managed_minicroft("hello-world")


def test_a_language_that_was_not_loaded(managed_minicroft, capture_turn):
    croft = managed_minicroft(HELLO)
    assert capture_turn(croft, "how are you").spoken
    french = Message("recognizer_loop:utterance", {"utterances": ["bonjour"], "lang": "fr-FR"})
    with pytest.raises(SetupError, match=r"secondary_langs=\['fr-FR'\]"):
        capture_turn(croft, french)


@takes_options
def test_a_handlers_crash(managed_minicroft, capture_turn):
    croft = managed_minicroft([], extra_skills={"crashing.test": Crashing})
    with pytest.raises(SkillError, match=r'(?s)in do.*raise KeyError\("mistake"\)'):
        capture_turn(croft, "do the thing")


@takes_options
@pytest.mark.ovos_allow_errors
def test_an_allowed_crash(managed_minicroft, capture_turn):
    croft = managed_minicroft([], extra_skills={"crashing.test": Crashing})
    assert [type(error) for error in capture_turn(croft, "do the thing").errors] == [KeyError]
