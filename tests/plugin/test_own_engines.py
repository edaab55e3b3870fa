"""`pipeline=` with a plugin's class or checkout."""

import pytest
from ovos_workshop.decorators import intent_handler
from ovos_workshop.skills import OVOSSkill

from pytest_thalovant import SetupError, SkillError

pytestmark = pytest.mark.ovos_requires("ovos-core>=2")
templates = pytest.importorskip("ovos_plugin_manager.templates.pipeline")
CHECKOUT = """
from ovos_plugin_manager.templates.pipeline import *

class Shy(ConfidenceMatcherPipeline):
    def match_high(self, utterances, lang, message): return None
    def match_medium(self, utterances, lang, message):
        if utterances[0] == "psst":
            return IntentHandlerMatch("shy:medium", {}, "shy", "psst")
    def match_low(self, utterances, lang, message):
        return IntentHandlerMatch("shy:low", {}, "shy", utterances[0])
"""


class Bell(OVOSSkill):
    def initialize(self):
        self.add_event("bell.test:ring", lambda message: self.speak_dialog("done"))

    @intent_handler("do.intent")
    def do(self, message):
        self.speak_dialog("done")


class MagicWord(templates.PipelinePlugin):
    def match(self, utterances, lang, message):
        if utterances[0] == "crash":
            raise KeyError("no such spell")
        if utterances[0] == self.config.get("word"):
            return templates.IntentHandlerMatch("bell.test:ring", {}, "bell.test", utterances[0])
        return None


@pytest.fixture
def checkout(tmp_path):
    (tmp_path / "src/shy_engine").mkdir(parents=True)
    (tmp_path / "src/shy_engine/__init__.py").write_text(CHECKOUT)
    (tmp_path / "pyproject.toml").write_text(
        '[project]\nname = "shy"\n[project.entry-points."opm.pipeline"]\n'
        '"ovos-shy-pipeline-plugin" = "shy_engine:Shy"\n'
    )
    return tmp_path


@pytest.mark.ovos(
    skills=[Bell],
    pipeline=[MagicWord, "padacioso"],
    config={"intents": {"magic-word": {"word": "please"}}},
)
def test_a_class_matches_beside_an_engine_and_its_crash_fails_the_test(voice):
    turn = voice.say("please")

    assert (turn.stage, turn.intent, turn.dialogs) == ("magic-word", "ring", ["done"])
    assert voice.say("do the thing").stage == "padacioso-high"
    assert [s for s in voice.room("a").session.pipeline if "magic" in s] == ["magic-word"]
    with pytest.raises(SkillError, match="no such spell"):
        voice.say("crash")


def test_a_checkout_gets_its_tiers_or_the_stages_named(boot, checkout):
    with boot(skills=[], pipeline=[checkout]) as voice:
        assert voice.match("psst").stage == "shy-medium"
        assert not voice.match("hello").matched
    with boot(skills=[], pipeline=[str(checkout), "ovos-shy-pipeline-plugin-low"]) as voice:
        assert voice.match("psst").stage == "shy-low"


def test_one_that_does_not_load_shows_why(boot):
    class Broken(MagicWord):
        def __init__(self, bus=None, config=None):
            raise OSError("no model")

    with pytest.raises(SkillError, match="OSError: no model"), boot(skills=[], pipeline=[Broken]):
        pass


def test_wrong_arguments_name_the_remedy(boot, tmp_path):
    for wrong, remedy in [
        (Bell, "subclass of PipelinePlugin"),
        (tmp_path, r'entry-points\."opm.pipeline"'),
        (tmp_path / "absent", "is not a folder"),
        (7, "strings, classes and paths"),
    ]:
        with pytest.raises(SetupError, match=remedy), boot(skills=[], pipeline=[wrong]):
            pass
