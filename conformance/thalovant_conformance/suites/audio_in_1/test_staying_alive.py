"""A request to listen is served after what the listener has been through."""

import pytest

from thalovant_conformance.drivers.actors.recogniser import ScriptedRecogniser
from thalovant_conformance.drivers.components.listener import WAKE_WORD, Listener
from thalovant_conformance.drivers.dialects.spellings import signal, signals

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("The listener acts for the device."),
    pytest.mark.any_spelling("The plain capture judges the topics."),
]

UTTERANCE = "ovos.utterance.handle"


def heard_on_request(listener):
    listener.ask("ovos.mic.listen")
    return bool(signals(listener.hear(), UTTERANCE))


@clause("AUDIO-IN-1/6.6/mic-listen-opens-capture")
@pytest.mark.parametrize("hybrid", [False, True], ids=["wake-word", "hybrid"])
def test_request_opens_a_capture_for_a_streaming_recogniser(bench, listener, hybrid):
    bench.configure({"listener": {"hybrid_listen": hybrid}})
    ScriptedRecogniser(bench, streams=True)
    signal(listener.hear(WAKE_WORD), UTTERANCE)
    listener.hear()

    assert heard_on_request(listener), "the request opened no capture"


@clause("AUDIO-IN-1/6.6/mic-listen-opens-capture")
@pytest.mark.parametrize("setting", ["silence_end"])
def test_request_opens_a_capture_after_the_settings_change(bench, setting):
    listener = Listener(bench, names_microphone_twice=False)
    assert heard_on_request(listener)

    # Twice: ovos-dinkum-listener sees a change only once a capture has refreshed its settings.
    for _ in range(2):
        listener.save_settings({"listener": {setting: 0.5}})
        heard = heard_on_request(listener)
    # A listener whose reload failed takes this long to give up, and cannot be stopped before.
    bench.elapse(31)

    assert heard, "the request opened no capture"


@clause("AUDIO-IN-1/5/emit-utterance")
def test_streaming_recogniser_is_heard_where_silence_is_to_be_trimmed(bench, listener):
    bench.configure({"listener": {"remove_silence": True}})
    ScriptedRecogniser(bench, streams=True)

    assert signal(listener.hear(WAKE_WORD), UTTERANCE).data["utterances"] == ["hello there"]


@clause("AUDIO-IN-1/6.2/record-ended")
def test_capture_is_closed_though_the_microphone_misses_a_chunk(bench, listener):
    listener.ask("ovos.mic.listen")

    listener.miss_a_chunk()
    listener.hear()

    signal(bench.everything(), "ovos.listener.record.ended")
