"""Sleep in each mode of listening, and through what happens meanwhile."""

import pytest

from thalovant_conformance.drivers.components.listener import STAND_UP_WORD, TRANSCRIBED, WAKE_WORD
from thalovant_conformance.drivers.dialects.spellings import signals

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("The listener acts for the device."),
    pytest.mark.any_spelling("The plain capture judges the topics."),
]

SLEEP, WAKE, AWOKEN = "ovos.listener.sleep", "ovos.listener.wake", "ovos.listener.awoken"
MODES = {
    "continuous": {"continuous_listen": True},
    "hybrid": {"hybrid_listen": True},
    "wake-word-first": {"vad_pre_wake_enabled": False},
}
each_mode = pytest.mark.parametrize("mode", MODES.values(), ids=list(MODES))
CHANGES = {
    "unrelated": {"time_format": "full"},
    "language": {"lang": "de-DE"},
    "listening": {"listener": {"silence_end": 0.5}},
}


@clause("AUDIO-IN-1/6.3/sleep-suspends-capture")
@each_mode
def test_nothing_is_captured_while_asleep_in_any_mode(bench, listener, mode):
    bench.configure({"listener": mode})
    listener.hear(WAKE_WORD).some(TRANSCRIBED)

    for _ in range(2):
        listener.ask(SLEEP)

        listener.hear().none(TRANSCRIBED)
        listener.hear(WAKE_WORD).none(TRANSCRIBED)


@clause("AUDIO-IN-1/6.3/sleep-suspends-capture")
@pytest.mark.parametrize("change", CHANGES.values(), ids=list(CHANGES))
def test_sleep_outlasts_a_change_of_the_settings(listener, change):
    listener.hear(WAKE_WORD).one(TRANSCRIBED)
    listener.ask(SLEEP)

    # Twice: ovos-dinkum-listener sees a change only once a wake word has refreshed its settings.
    for _ in range(2):
        listener.save_settings(change)

        captures = len(listener.hear(WAKE_WORD).all(TRANSCRIBED))
        assert captures == 0


@clause("AUDIO-IN-1/6.3/sleep-suspends-capture")
def test_sleep_outlasts_a_save_that_follows_a_change(listener):
    for _ in range(2):
        listener.save_settings(CHANGES["listening"])
        listener.hear(WAKE_WORD).one(TRANSCRIBED)
    listener.ask(SLEEP)

    listener.save_settings(CHANGES["unrelated"])

    listener.hear(WAKE_WORD).none(TRANSCRIBED)


@clause("AUDIO-IN-1/6.4/awoken-on-leaving-sleep")
@each_mode
def test_words_end_no_sleep_unannounced(bench, listener, mode):
    bench.configure({"listener": mode})

    for words in ([STAND_UP_WORD], [WAKE_WORD, STAND_UP_WORD], [WAKE_WORD, "um", STAND_UP_WORD]):
        listener.ask(SLEEP)

        woken = listener.hear(*words, speech=False)
        is_awake = bool(listener.hear(WAKE_WORD).all(TRANSCRIBED))

        assert len(signals(woken, AWOKEN)) == int(is_awake), words
    listener.ask(WAKE)
    listener.hear(WAKE_WORD).some(TRANSCRIBED)


@clause("AUDIO-IN-1/6.4/wake-resumes-capture")
@each_mode
def test_capture_works_after_each_sleep(bench, listener, mode):
    bench.configure({"listener": mode})

    for meanwhile in ([], [WAKE_WORD]):
        listener.ask(SLEEP)
        listener.hear(*meanwhile)
        listener.ask(WAKE)

        listener.hear(WAKE_WORD).some(TRANSCRIBED)
