"""Requests under each way of addressing the device, and words that open no capture."""

import pytest

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.components.listener import (
    STAND_UP_WORD,
    TRANSCRIBED,
    VOICE,
    WAKE_WORD,
    reporting,
)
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

UTTERANCE, LISTEN = "ovos.utterance.handle", "ovos.mic.listen"
WAKEWORD, STARTED = "ovos.listener.wakeword", "ovos.listener.record.started"
SET_STATE = "recognizer_loop:state.set"


def assert_request_captures(bench, listener, destination):
    bench.start()
    topic = heard_as(LISTEN, subscriptions(bench))
    bench.emit(topic, source="core", destination=destination, session={"session_id": "default"})

    assert VOICE in listener.hear().one(TRANSCRIBED).data["audio"]


@clause("AUDIO-IN-1/6.6/mic-listen-opens-capture")
@pytest.mark.parametrize("names", [["hall", "porch"], "porch"], ids=["several", "one"])
def test_request_to_a_name_that_the_deployer_gave_the_device_captures(bench, listener, names):
    bench.configure({"Audio": {"native_sources": names}})

    assert_request_captures(bench, listener, "porch")


@clause("AUDIO-IN-1/6.6/mic-listen-opens-capture")
def test_request_captures_where_the_service_is_told_to_serve_any_address(bench, listener):
    listener.own_parts = lambda: {"validate_source": False}

    assert_request_captures(bench, listener, "porch")


@clause("AUDIO-IN-1/6.6/mic-listen-opens-capture")
def test_request_captures_once_a_mute_that_spanned_output_is_lifted(bench, listener):
    bench.configure({"listener": {"mute_during_output": True}})
    output = ["ovos.audio.output.started", "ovos.audio.output.ended"]

    for topic in ("mycroft.mic.mute", *output, "mycroft.mic.unmute", output[1], *output, LISTEN):
        listener.ask(topic)

    assert VOICE in listener.hear().one(TRANSCRIBED).data["audio"]


@clause("AUDIO-IN-1/6.2/record-ended")
def test_capture_ends_after_each_change_of_the_volume(bench, listener):
    bench.configure({"listener": {"fake_barge_in": True, "barge_in_volume": 0}})

    for topic, data in (
        ("mycroft.volume.increase", {}),
        ("mycroft.volume.decrease", {}),
        ("volume.set.percent", {"percent": 0}),
    ):
        bench.emit(topic, data)

        signal(listener.hear(WAKE_WORD), "ovos.listener.record.ended")


@clause("AUDIO-IN-1/6.1/record-started")
@pytest.mark.parametrize("ducks", [False, True], ids=["full-volume", "lowered"])
def test_each_way_of_opening_a_capture_is_announced_once(bench, listener, ducks):
    bench.configure({"listener": {"fake_barge_in": ducks, "save_path": str(bench.folder)}})

    assert signal(listener.hear(WAKE_WORD), STARTED).data == {}
    assert signal(listener.ask(LISTEN), STARTED).data == {}
    listener.hear()
    assert signal(bench.emit(SET_STATE, {"state": "recording"}), STARTED).data == {}


@clause("AUDIO-IN-1/6.5/no-wakeword-without-detection")
def test_requested_capture_after_other_hot_words_announces_no_wake_word(bench, listener):
    listener.add_wake_word("lights", listen=False, bus_event="test.lights")
    listener.add_wake_word("chime", listen=False, sound="snd/start_listening.wav")
    listener.add_wake_word("enough", listen=False, stopword=True)
    listener.hear("lights", "chime", "enough", STAND_UP_WORD)

    listener.ask(LISTEN)
    listener.hear().one(TRANSCRIBED)

    assert not signals(bench.everything(), WAKEWORD)


@clause("AUDIO-IN-1/5/emit-utterance")
@pytest.mark.parametrize("mode", ["continuous_listen", "hybrid_listen"])
def test_command_that_needs_no_wake_word_is_heard_after_a_free_recording(bench, listener, mode):
    bench.configure({"listener": {mode: True, "save_path": str(bench.folder)}})
    listener.add_wake_word("enough", listen=False, stopword=True)
    listener.hear(WAKE_WORD)
    bench.emit(SET_STATE, {"state": "recording"})
    listener.hear_sounds(VOICE, "enough", 0)

    trace = listener.hear(*[WAKE_WORD] * (mode == "hybrid_listen"))

    assert {each.data["utterances"][0] for each in signals(trace, UTTERANCE)} == {"hello there"}


@clause("AUDIO-IN-1/6.4/awoken-on-leaving-sleep")
def test_waking_by_voice_is_announced_each_time_where_words_are_saved(bench, listener):
    bench.configure({"listener": {"record_wake_words": True, "save_path": str(bench.folder)}})
    listener.add_wake_word("rise", listen=False, wakeup=True, sound="snd/start_listening.wav")

    for words in (["rise"], ["um", "er", STAND_UP_WORD], ["rise"]):
        listener.ask("ovos.listener.sleep")

        assert signal(listener.hear(WAKE_WORD, *words), "ovos.listener.awoken").data == {}


@clause("AUDIO-IN-1/6.3/sleep-suspends-capture")
def test_sleep_outlasts_questions_and_the_activation_of_a_skill(bench, listener):
    bench.configure({"listener": {"hybrid_listen": True}})
    listener.hear(WAKE_WORD).some(TRANSCRIBED)
    listener.ask("ovos.listener.sleep")

    for topic in ("recognizer_loop:state.get", SET_STATE, "intent.service.skills.activated"):
        listener.ask(topic)

    listener.hear().none(TRANSCRIBED)


@clause("AUDIO-IN-1/5/always-set-lang")
@pytest.mark.parametrize("saves", [False, True], ids=["unsaved", "saved"])
def test_utterance_names_the_language_that_the_chain_chose_and_named(bench, listener, saves):
    bench.configure({"listener": {"save_utterances": saves, "save_path": str(bench.folder)}})
    detector = ScriptedTransformer(bench, "audio")

    for lang in ("pt-PT", "de-DE", None):
        detector.adds = {**reporting(lang), "lang": lang} if lang else {}

        trace = listener.hear(WAKE_WORD)

        decoded = trace.one(TRANSCRIBED).data["lang"]
        assert signal(trace, UTTERANCE).data["lang"].lower() == decoded.lower()


@clause("AUDIO-IN-1/6.6/mic-listen-opens-capture")
@pytest.mark.parametrize("active", [True, False], ids=["unspoken", "no-wake-word"])
def test_request_captures_after_talk_with_no_wake_word(listener, active):
    listener.add_wake_word(WAKE_WORD, active=active)
    listener.hear("chatter")

    listener.ask(LISTEN)

    listener.hear().one(TRANSCRIBED)
