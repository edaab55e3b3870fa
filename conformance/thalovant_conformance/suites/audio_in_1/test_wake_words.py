"""Several wake words, with their sounds and their verifiers."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.components.listener import TRANSCRIBED, WAKE_WORD
from thalovant_conformance.drivers.dialects.spellings import (
    heard_as,
    signal,
    signals,
    subscriptions,
)

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("The listener acts for the device."),
    pytest.mark.any_spelling("The plain capture judges the topics."),
]

UTTERANCE = "ovos.utterance.handle"
WAKEWORD, STARTED = "ovos.listener.wakeword", "ovos.listener.record.started"
WORDS = {
    "no_sound": {},
    "one_sound": {"sound": "snd/start_listening.wav", "stt_lang": "pt-PT"},
    "lost_sound": {"sound": "snd/no_such_sound.wav"},
    "two_sounds": {"sound": ["snd/start_listening.wav", "snd/acknowledge.mp3"]},
    "own_event": {"bus_event": "test.woken"},
}


@pytest.fixture
def many_words(bench, listener):
    bench.configure({"confirm_listening": False})
    for word, settings in WORDS.items():
        listener.add_wake_word(word, **settings)
    return listener


@clause("AUDIO-IN-1/6.5/wakeword-is-announced")
def test_each_wake_word_is_announced_by_its_own_phrase(many_words):
    for word in WORDS:
        data = signal(many_words.hear(word), WAKEWORD).data

        assert data.get("wake_word", data.get("utterance")) == word.replace("_", " ")


@clause("AUDIO-IN-1/6.5/wakeword-is-announced", "AUDIO-IN-1/6.5/wakeword-precedes-record-started")
def test_capture_that_a_word_with_a_sentence_opens_follows_its_announcement(listener):
    listener.add_wake_word("hush", utterance="lower the volume")

    trace = listener.hear("hush")

    if not signals(trace, STARTED):
        probes.guard("feature:sentence-and-capture", "such a word opens no capture here")
    trace.in_order(signal(trace, WAKEWORD), signal(trace, STARTED))


@clause("AUDIO-IN-1/5/emit-utterance")
def test_command_is_heard_after_the_sound_of_any_wake_word(bench, many_words):
    bench.configure({"listener": {"instant_listen": False}})

    for word in WORDS:
        trace = many_words.hear(word, *["chatter"] * 3)

        assert signal(trace, UTTERANCE).data["utterances"] == ["hello there"], word


@clause("AUDIO-IN-1/6.1/record-started")
def test_capture_that_verifiers_let_through_is_announced_and_no_other(bench, listener):
    from ovos_plugin_manager.templates import hotwords
    from ovos_plugin_manager.utils import PluginTypes

    if not hasattr(hotwords, "HotWordVerifier"):
        probes.guard("class:HotWordVerifier", "ovos-plugin-manager has no verifiers: upgrade it")

    def fail_to_load(*_, **__):
        raise RuntimeError("the model is missing")

    for name, members in {
        "broken": {"__init__": fail_to_load, "verify": lambda *_: False},
        "unlisted": {"verify": lambda *_: True},
        "choosy": {"verify": lambda self, audio: self.config["refuses"].encode() not in audio},
    }.items():
        verifier = type("Verifier", (hotwords.HotWordVerifier,), members)
        bench.offer(PluginTypes.WAKEWORD_VERIFIER.value, name, verifier)
    verifiers = {"broken": {}, "absent": {}, "choosy": {"refuses": "stranger"}}
    bench.configure({"listener": {"ww_verifiers": verifiers}})
    listener.add_wake_word("stranger")

    doubted = listener.hear("stranger")

    assert len(signals(doubted, STARTED)) == len(doubted.all(TRANSCRIBED))
    signal(listener.hear(WAKE_WORD), STARTED)


@clause("AUDIO-IN-1/6.6/mic-listen-opens-capture")
def test_request_that_answers_the_sentence_of_a_hot_word_opens_a_capture(bench, listener):
    listener.add_wake_word("timer", listen=False, utterance="set a timer")
    sent = signals(listener.hear("timer"), UTTERANCE)
    assert sent
    own_id = sent[0].context.get("source")
    route = {"destination": own_id} if own_id else {}

    topic = heard_as("ovos.mic.listen", subscriptions(bench))
    bench.emit(topic, source="core", session={"session_id": "default"}, **route)

    listener.hear().one(TRANSCRIBED)
