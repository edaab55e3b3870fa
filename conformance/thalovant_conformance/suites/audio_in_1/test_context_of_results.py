"""What the chain or a sender says of a capture stays with its result."""

import pytest

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.components.listener import TRANSCRIBED, WAKE_WORD, reporting
from thalovant_conformance.drivers.dialects.spellings import signal

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("The listener acts for the device."),
    pytest.mark.any_spelling("The plain capture judges the topics."),
]

UTTERANCE = "ovos.utterance.handle"


@clause("AUDIO-IN-1/5/emit-stt-failed")
def test_failure_carries_the_session_that_a_transcript_would(bench, listener):
    ScriptedTransformer(bench, "audio", adds=reporting("pt-PT"))
    session = signal(listener.hear(WAKE_WORD), UTTERANCE).session

    for failure in ([], [("", 1.0)], RuntimeError("the decoder broke")):
        listener.transcripts = failure

        failed = signal(listener.hear(WAKE_WORD), "ovos.stt.failed")

        assert failed.session["detected_lang"] == session["detected_lang"]


@clause("SESSION-1/3.2.4/listener-writes-stt-lang")
def test_language_that_is_recorded_anywhere_is_the_decoders(bench, listener):
    detector = ScriptedTransformer(bench, "audio")

    for lang in ("pt-PT", "ja-JP", "en-GB", "de-DE"):
        detector.adds = reporting(lang)

        trace = listener.hear(WAKE_WORD)

        sent = signal(trace, UTTERANCE).context
        recorded = sent.get("session", {}).get("stt_lang") or sent.get("stt_lang")
        assert str(recorded).lower() == trace.one(TRANSCRIBED).data["lang"].lower()
