"""Captures that do not end with a clear sentence."""

import pytest

from thalovant_conformance.drivers.components.listener import WAKE_WORD
from thalovant_conformance.drivers.dialects.spellings import signal

pytestmark = [
    pytest.mark.clause("AUDIO-IN-1/6.2/record-ended"),
    pytest.mark.one_session("The listener acts for the device."),
]

ENDED = "ovos.listener.record.ended"


def test_capture_of_silence_ends_and_so_does_the_next(listener):
    listener.transcripts = []

    for speech in (False, False, True):
        signal(listener.hear(WAKE_WORD, speech=speech), ENDED)


def test_capture_with_only_doubtful_transcripts_ends(listener):
    listener.transcripts = [("hello there", 0.1), ("yellow hair", 0.2)]

    signal(listener.hear(WAKE_WORD), ENDED)


def test_capture_that_was_asked_for_ends_when_nobody_speaks(listener):
    listener.transcripts = []

    for _ in range(2):
        listener.ask("ovos.mic.listen")

        signal(listener.hear(speech=False), ENDED)


def test_capture_that_sleep_cuts_short_ends(bench, listener):
    listener.ask("ovos.mic.listen")

    listener.ask("ovos.listener.sleep")
    listener.hear(speech=False)

    signal(bench.everything(), ENDED)
