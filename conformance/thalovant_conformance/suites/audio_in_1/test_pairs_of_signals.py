"""Each capture that is announced is closed once, whatever ends it or comes between."""

import pytest

from thalovant_conformance.drivers.components.listener import (
    STAND_UP_WORD,
    VOICE,
    WAKE_WORD,
)
from thalovant_conformance.drivers.dialects.spellings import signal, signals

pytestmark = [
    pytest.mark.clause("AUDIO-IN-1/6.2/record-ended"),
    pytest.mark.one_session("The listener acts for the device."),
    pytest.mark.any_spelling("The plain capture judges the topics."),
]

STARTED, ENDED = "ovos.listener.record.started", "ovos.listener.record.ended"
LISTEN, SLEEP = "ovos.mic.listen", "ovos.listener.sleep"


def left_open(bench):
    trace = bench.everything()
    assert signals(trace, STARTED)
    return len(signals(trace, STARTED)) - len(signals(trace, ENDED))


def test_waking_by_voice_leaves_no_capture_open(bench, listener):
    listener.hear(WAKE_WORD)
    listener.ask(SLEEP)

    listener.hear(WAKE_WORD, STAND_UP_WORD)

    assert left_open(bench) == 0


def test_wake_word_that_does_not_end_sleep_leaves_no_capture_open(bench, listener):
    listener.hear(WAKE_WORD)
    listener.ask(SLEEP)

    listener.hear(WAKE_WORD, speech=False)

    assert left_open(bench) == 0


def test_change_of_the_settings_leaves_no_capture_open(bench, listener):
    # Twice: ovos-dinkum-listener sees a change only once a capture has refreshed its settings.
    for _ in range(2):
        listener.hear_sounds(WAKE_WORD, WAKE_WORD, *[VOICE] * 3)
        listener.save_settings({"listener": {"silence_end": 0.5}})
        listener.hear(speech=False)

    assert left_open(bench) == 0


@pytest.mark.parametrize("folder", ["writable", "taken"])
def test_free_recording_is_closed_once_however_it_is_stopped(bench, listener, folder):
    (bench.folder / "taken").touch()
    bench.configure({"listener": {"save_path": str(bench.folder / folder)}})
    listener.add_wake_word("enough", listen=False, stopword=True)

    for stop in (
        lambda: listener.ask("recognizer_loop:record_stop"),
        lambda: listener.hear("enough"),
    ):
        listener.hear("chatter")
        bench.emit("recognizer_loop:state.set", {"state": "recording", "recording_name": "memo"})
        listener.hear_sounds(VOICE, VOICE)

        assert signal(stop(), ENDED).data == {}


def test_stop_before_and_in_a_capture_closes_it_once(bench, listener):
    for topic in ("mycroft.stop", LISTEN):
        listener.ask(topic)
    listener.hear_sounds(*[VOICE] * 3)

    listener.ask("mycroft.stop")
    listener.hear(speech=False)

    assert left_open(bench) == 0
