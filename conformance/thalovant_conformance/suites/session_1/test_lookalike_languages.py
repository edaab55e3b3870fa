"""Signals whose tags resemble an enabled language's, and name one that is not enabled."""

import pytest

#: Another script of an enabled language, or another language of an enabled region.
LOOKALIKES = ("zh-TW", "zh-Hant", "ko-CN", "ja-US")


@pytest.mark.clause("SESSION-1/3.2.7/unusable-rung-skipped")
@pytest.mark.one_session("The signals are read alike for each id.")
def test_lookalike_of_an_enabled_language_is_passed_over(core):
    core.configure({"lang": "en-US", "secondary_langs": ["zh-CN", "fr-FR"]})
    stage = core.stage()

    for tag in LOOKALIKES:
        signals = {"stt_lang": tag, "detected_lang": "fr-FR"}
        session = {"session_id": core.session_id, "lang": "en-US", **signals}
        entry = core.utterance("hello", session=session, context=signals)
        del entry.data["lang"]

        assert core.say(entry).one(stage.asked).data["lang"] == "fr-FR", tag
