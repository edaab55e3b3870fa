"""Language signals from a sender that also puts them where older cores look."""

import pytest

from thalovant_conformance.drivers.dialects.outcomes import unmatched

pytestmark = pytest.mark.one_session("The signals are read alike for each id.")


def language_of(core, stage, **signals):
    session = {"session_id": core.session_id, "lang": "en-US", **signals}
    entry = core.utterance("hello", session=session, context=signals)
    del entry.data["lang"]
    return core.say(entry).one(stage.asked).data["lang"]


@pytest.fixture
def stage(core):
    core.configure({"secondary_langs": ["de-DE", "fr-FR"]})
    return core.stage()


@pytest.mark.clause("SESSION-1/3.2.7/language-precedence")
def test_each_signal_outranks_the_sessions_language(core, stage):
    for name in ("stt_lang", "detected_lang", "request_lang"):
        assert language_of(core, stage, **{name: "de-DE"}) == "de-DE", name
    assert language_of(core, stage, stt_lang="de-DE", detected_lang="fr-FR") == "de-DE"


@pytest.mark.clause("SESSION-1/3.2.7/unusable-rung-skipped")
def test_signal_behind_one_that_is_not_enabled_decides(core, stage):
    assert language_of(core, stage, stt_lang="ko-KR", detected_lang="fr-FR") == "fr-FR"


@pytest.mark.clause("PIPELINE-1/9.3/unmatched-lang-is-round-lang")
def test_unmatched_has_the_language_though_no_plugin_wrote_it_into_the_entry(core, stage):
    core.use_pipeline(stage)

    given = language_of(core, stage, stt_lang="de-DE")

    assert unmatched(core.everything()).data["lang"] == given


@pytest.mark.clause("SESSION-1/3.2.7/language-precedence")
def test_language_of_recognition_outranks_the_requested_one(core, stage):
    assert language_of(core, stage, request_lang="de-DE", stt_lang="fr-FR") == "fr-FR"


@pytest.mark.clause("SESSION-1/3.2.7/unusable-rung-skipped")
def test_sessions_language_decides_when_no_signal_is_enabled(core, stage):
    signals = {"stt_lang": "ko-KR", "detected_lang": "ja-JP", "request_lang": "th-TH"}

    assert language_of(core, stage, lang="de-DE", **signals) == "de-DE"


@pytest.mark.clause("SESSION-1/3.2.7/resolved-tag-travels")
def test_dispatch_has_the_language_that_a_signal_decided(core, stage):
    stage.answer = claim = core.skill().handles("go")

    given = language_of(core, stage, stt_lang="de-DE")

    core.everything().one(claim.topic, lang=given)
