import pytest
from ovos_plugin_manager.templates import transformers as templates
from ovos_workshop.decorators import intent_handler
from ovos_workshop.skills import OVOSSkill

from pytest_thalovant import SetupError, SkillError

current_chains = pytest.mark.ovos_requires("ovos-core>=2.6.0a1")
intent_chain = pytest.mark.ovos_requires("ovos-core>=2")


def utterance_transformer(name, priority, transform):
    class Transformer(templates.UtteranceTransformer):
        def __init__(self, config=None):
            super().__init__(name, priority, config)

        def transform(self, utterances, context=None):
            return transform(utterances)

    return Transformer


Early = utterance_transformer("early", 1, lambda said: ([f"{said[0]} early"], {}))
Late = utterance_transformer("late", 90, lambda said: ([f"{said[0]} late"], {}))
Cancel = utterance_transformer(
    "cancel", 50, lambda said: (said, {"canceled": True, "cancel_reason": "x", "cancel_word": "x"})
)
Slang = utterance_transformer("slang", 50, lambda said: (["do the thing"], {}))
Broken = utterance_transformer("broken", 50, lambda said: 1 / 0)


class Speaker(templates.MetadataTransformer):
    def __init__(self, config=None):
        super().__init__("speaker", 50, config)

    def transform(self, context=None):
        return {"speaker": self.config.get("who", "ana")}


class Polite(getattr(templates, "IntentTransformer", object)):
    def __init__(self, config=None):
        super().__init__("polite", 50, config)

    def transform(self, intent):
        intent.match_data["please"] = True
        return intent


class Echo(OVOSSkill):
    @intent_handler("do.intent")
    def do(self, message):
        self.speak(f"{message.context.get('speaker')} {message.data.get('please')}")


def test_only_the_given_transformers_run(transformers):
    result = transformers(utterance=[Early], metadata=[Speaker]).run("It's one")
    assert (result.utterances, result.order) == (["It's one early"], ["early", "speaker"])
    assert (result.context["speaker"], result.cancelled) == ("ana", False)


@current_chains
def test_priority(transformers):
    assert transformers(utterance=[Late, Early]).run("go").utterances == ["go early late"]


@current_chains
def test_the_order_list_wins_and_leaves_out(transformers):
    config = {"utterance_transformers": {"order": ["late", "early"]}}
    chains = transformers(utterance=[Early, Cancel, Late], config=config)
    assert chains.run("go").order == ["late", "early"]


@pytest.mark.ovos(config={"utterance_transformers": {"late": {"active": False}}})
def test_an_inactive_transformer_does_not_run(transformers):
    assert transformers(utterance=[Early, Late]).run("go").order == ["early"]


@current_chains
def test_cancellation_ends_the_chain(transformers):
    result = transformers(utterance=[Early, Cancel, Late], intent=[Polite]).run("go")
    assert (result.cancelled, result.cancel_reason) == (True, "x")
    assert (result.order, result.match) == (["early", "cancel"], None)


@pytest.mark.ovos_requires("ovos-utterance-plugin-cancel>=0.3")
def test_an_installed_transformer_by_name(transformers):
    chains = transformers(utterance=["ovos-utterance-cancel-plugin"])
    assert chains.run("make tea nevermind that").cancelled
    assert not chains.run("make tea").cancelled


@intent_chain
def test_the_intent_chain(transformers):
    assert transformers(intent=[Polite]).run("go").match.match_data == {"please": True}


def test_a_crash_fails_the_test(transformers):
    with pytest.raises(SkillError, match="ZeroDivisionError"):
        transformers(utterance=[Broken]).run("go")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"utterances": [Early]}, "Did you mean 'utterance'"),
        ({"metadata": [Early]}, "a subclass of MetadataTransformer"),
        (
            {"utterance": [Early], "config": {"utterance_transformers": {"order": ["erly"]}}},
            "Did you mean 'early'",
        ),
    ],
)
def test_a_wrong_argument_says_what_to_do(transformers, arguments, message):
    with pytest.raises(SetupError, match=message):
        transformers(**arguments)


@intent_chain
@pytest.mark.ovos(skills=[Echo], transformers=[Slang, Speaker, Polite])
def test_in_front_of_voice(voice):
    turn = voice.say("gimme")
    assert (turn.intent, turn.slots, turn.spoken) == ("do", {"please": True}, ["ana True"])
    assert voice.match("gimme").slots == {"please": True}


@pytest.mark.ovos(skills=[Echo], transformers={"utterance": [Cancel]})
def test_a_cancelled_turn(voice):
    turn = voice.say("do the thing")
    assert (turn.matched, turn.spoken) == (False, [])
    assert turn.of_type("ovos.utterance.cancelled")
