"""Captures among the device's other goings-on: sounds, volume, stops, talk and sleep."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.components.audio import wav
from thalovant_conformance.drivers.components.listener import (
    STAND_UP_WORD,
    TRANSCRIBED,
    WAKE_WORD,
    Listener,
)
from thalovant_conformance.drivers.dialects.spellings import signal, signals

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("The listener acts for the device."),
    pytest.mark.any_spelling("The plain capture judges the topics."),
]

UTTERANCE = "ovos.utterance.handle"
STARTED, ENDED = "ovos.listener.record.started", "ovos.listener.record.ended"
SLEEP, WAKE = "ovos.listener.sleep", "ovos.listener.wake"
SOUND_PLAYED = "mycroft.audio.play_sound.response"


@clause("AUDIO-IN-1/6.6/mic-listen-opens-capture")
@pytest.mark.parametrize("sound", ["shipped", "own", "missing", "none", "reported"])
def test_request_opens_a_capture_that_waits_for_its_sound(bench, listener, sound):
    own = bench.folder / "chime.wav"
    own.write_bytes(wav("chime"))
    other = {"own": str(own), "missing": str(bench.folder / "gone.wav"), "none": ""}
    sounds = {"start_listening": other.get(sound, "snd/start_listening.wav")}
    bench.configure({"listener": {"instant_listen": False}, "sounds": sounds})

    listener.ask("ovos.mic.listen")
    if sound == "reported":
        listener.ask(SOUND_PLAYED)

    listener.hear(*["chatter"] * 6).some(TRANSCRIBED)


@clause("AUDIO-IN-1/5/emit-utterance")
def test_command_is_heard_on_a_device_with_a_volume_control(bench):
    bench.configure({"listener": {"fake_barge_in": True}})
    bench.on("mycroft.volume.get", lambda ask: bench.send(ask.response({"percent": 0.5})))
    listener = Listener(bench)

    signal(listener.hear(WAKE_WORD), UTTERANCE)
    for change in ("mycroft.volume.increase", "mycroft.volume.decrease", "volume.set.percent"):
        bench.emit(change, {"percent": 0.2})
    signal(listener.hear(WAKE_WORD), UTTERANCE)


@clause("AUDIO-IN-1/5/emit-utterance")
def test_command_is_heard_when_a_verifier_accepts_the_wake_word(bench, listener):
    from ovos_plugin_manager.templates import hotwords
    from ovos_plugin_manager.utils import PluginTypes

    if not hasattr(hotwords, "HotWordVerifier"):
        probes.guard("class:HotWordVerifier", "ovos-plugin-manager has no verifiers: upgrade it")
    for name, enabled in (("disabled", False), ("enabled", True)):
        members = {"verify": lambda _, audio, enabled=enabled: enabled and bool(audio)}
        verifier = type("Verifier", (hotwords.HotWordVerifier,), members)
        bench.offer(PluginTypes.WAKEWORD_VERIFIER.value, name, verifier)
        bench.configure({"listener": {"ww_verifiers": {name: {"enabled": enabled}}}})

    signal(listener.hear(WAKE_WORD), UTTERANCE)


@clause("AUDIO-IN-1/6.5/wakeword-precedes-record-started")
@pytest.mark.parametrize("folder", ["default", "new"])
def test_each_wake_word_that_is_saved_is_announced(bench, listener, folder):
    path = {"save_path": str(bench.folder / "not" / "yet")} if folder == "new" else {}
    bench.configure({"listener": {"record_wake_words": True, **path}})

    for _ in range(2):
        trace = listener.hear(WAKE_WORD)
        trace.in_order(signal(trace, "ovos.listener.wakeword"), signal(trace, STARTED))


@clause("AUDIO-IN-1/6.2/record-ended")
def test_free_recording_with_speech_and_a_pause_is_closed(bench, listener):
    bench.configure({"listener": {"save_path": str(bench.folder)}})
    listener.hear("chatter")

    bench.emit("recognizer_loop:state.set", {"state": "recording"})
    listener.hear()
    listener.ask("recognizer_loop:record_stop")
    listener.hear(WAKE_WORD).one(TRANSCRIBED)

    trace = bench.everything()
    assert len(signals(trace, ENDED)) == len(signals(trace, STARTED))


@clause("AUDIO-IN-1/6.1/record-started")
def test_end_of_a_sound_opens_no_capture_unannounced(bench, listener):
    signal(listener.hear(WAKE_WORD), STARTED)

    listener.ask(SOUND_PLAYED)
    listener.hear()

    trace = bench.everything()
    assert len(signals(trace, STARTED)) == len(signals(trace, ENDED))


@clause("AUDIO-IN-1/6.3/sleep-suspends-capture")
def test_sleep_outlasts_stops_sounds_and_wake_words(listener):
    listener.hear(WAKE_WORD).one(TRANSCRIBED)
    listener.ask(SLEEP)

    for topic in ("mycroft.stop", "recognizer_loop:record_stop", SOUND_PLAYED):
        listener.ask(topic)

    for speech in (True, False, True):
        captures = len(listener.hear(WAKE_WORD, speech=speech).all(TRANSCRIBED))
        assert captures == 0


@clause("AUDIO-IN-1/6.4/wake-resumes-capture")
@pytest.mark.parametrize("continuous", [False, True], ids=["wake-word", "continuous"])
def test_capture_works_again_after_a_wake_request(bench, listener, continuous):
    bench.configure({"listener": {"continuous_listen": continuous}})
    listener.ask(SLEEP)

    listener.ask(WAKE)

    listener.hear(WAKE_WORD).some(TRANSCRIBED)


@clause("AUDIO-IN-1/5/emit-utterance")
def test_command_is_heard_after_waking_by_voice(listener):
    listener.hear("chatter")
    listener.ask(SLEEP)
    listener.hear(WAKE_WORD, STAND_UP_WORD)

    signal(listener.hear(WAKE_WORD), UTTERANCE)


@clause("AUDIO-IN-1/5/emit-utterance")
def test_command_is_heard_after_a_change_beside_the_shipped_settings(bench):
    listener = Listener(bench)

    # Twice: ovos-dinkum-listener sees a change only once a capture has refreshed its settings.
    for _ in range(2):
        listener.save_settings({"listener": {"silence_end": 0.5}})
        signal(listener.hear(WAKE_WORD), UTTERANCE)
