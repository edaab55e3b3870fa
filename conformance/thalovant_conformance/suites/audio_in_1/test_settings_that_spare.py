"""Settings that spare the listener a capture, or a folder that it cannot use."""

import pytest

from thalovant_conformance import patches
from thalovant_conformance.drivers.components.listener import TRANSCRIBED, VOICE, WAKE_WORD
from thalovant_conformance.drivers.dialects.spellings import signal, signals

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("The listener acts for the device."),
    pytest.mark.any_spelling("The plain capture judges the topics."),
]

STARTED, ENDED = "ovos.listener.record.started", "ovos.listener.record.ended"


@clause("AUDIO-IN-1/6.5/wakeword-is-announced")
def test_wake_word_saved_away_from_an_unusable_data_folder_is_announced(bench, listener):
    bench.configure({"listener": {"record_wake_words": True, "save_path": str(bench.folder)}})
    listener.hear_sounds(0)
    # A file stands in the folder's place, which stops a privileged user too.
    unusable = bench.folder / "data-home"
    unusable.touch()

    with patches.environment({"XDG_DATA_HOME": str(unusable)}):
        trace = listener.hear(WAKE_WORD)

    signal(trace, "ovos.listener.wakeword")


@clause("AUDIO-IN-1/6.1/record-started")
def test_cough_too_short_to_be_speech_opens_no_capture_unannounced(bench, listener):
    settings = {"continuous_listen": True, "vad_pre_wake_enabled": False, "speech_begin": 0.9}
    bench.configure({"listener": settings})

    listener.hear_sounds(0, 0, VOICE, *[0] * 15)
    listener.ask("ovos.mic.listen")
    listener.hear().some(TRANSCRIBED)

    trace = bench.everything()
    assert len(signals(trace, STARTED)) == len(signals(trace, ENDED))
