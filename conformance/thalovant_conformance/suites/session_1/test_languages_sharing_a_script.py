"""Signals that share only a script, or only a region, with a language that is enabled."""

import pytest


@pytest.mark.clause("SESSION-1/3.2.7/unusable-rung-skipped")
@pytest.mark.one_session("The signals are read alike for each id.")
@pytest.mark.parametrize(
    ("enabled", "others"),
    [("ar", ("fa", "ur-Arab", "ckb", "ko", "ja-EG")), ("fa", ("ar", "arz", "ar-Arab-IR"))],
    ids=["arabic", "persian"],
)
def test_language_that_is_merely_written_alike_is_passed_over(core, enabled, others):
    core.configure({"lang": "en-US", "secondary_langs": [enabled, "fr-FR"]})
    stage = core.stage()

    for tag in others:
        signals = {"stt_lang": tag, "detected_lang": "fr-FR"}
        session = {"session_id": core.session_id, "lang": "en-US", **signals}
        entry = core.utterance("hello", session=session, context=signals)
        del entry.data["lang"]

        assert core.say(entry).one(stage.asked).data["lang"] == "fr-FR", tag
