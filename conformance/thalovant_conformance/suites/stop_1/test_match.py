"""What the stop plugin's `match` returns."""

import pytest

from thalovant_conformance.drivers.components.matching import claimed, offer
from thalovant_conformance.drivers.core import STOP
from thalovant_conformance.drivers.dialects.stopping import pings

clause = pytest.mark.clause
needs = pytest.mark.needs

HIGH = f"{STOP}-high"
each_tier = pytest.mark.parametrize("tier", ["high", "medium", "low"])


@clause("STOP-1/3.1/stop-match-names-target")
def test_stop_match_names_its_target(core):
    skill = core.skill(can_stop=True)

    assert claimed(core, HIGH, "stop", active=[skill]).skill_id == skill.id


@clause("STOP-1/3.1/global-match-names-plugin")
def test_global_match_names_the_plugin(core):
    assert claimed(core, HIGH, "stop everything", active=[core.skill()]).skill_id == STOP


@clause("STOP-1/9/only-two-intent-names")
@each_tier
def test_intent_names(core, tier):
    willing, silent = core.skill(can_stop=True), core.skill(can_stop=None)

    for active, name in (([willing], "stop"), ([silent], "stop"), ([], "global_stop")):
        assert claimed(core, f"{STOP}-{tier}", "stop", active=active).intent_name == name


@clause("STOP-1/3.1/poll-happens-inside-match")
def test_match_polls_before_it_returns(core):
    older, newer = core.skill(can_stop=True), core.skill(can_stop=False)

    match = claimed(core, HIGH, "stop", active=[newer, older])

    assert pings(core.everything())
    assert older.id in (match.skill_id, (match.slots or {}).get("skill_id"))


@clause("STOP-1/3.1/unsupported-language-declines")
@each_tier
def test_language_without_vocabulary_is_declined(core, tier):
    assert offer(core, f"{STOP}-{tier}", "stop", tag="tlh", lang="tlh") is None
    claimed(core, f"{STOP}-{tier}", "stop")


@clause("STOP-1/9/other-utterances-declined")
@each_tier
def test_other_utterance_is_declined(core, tier):
    skill = core.skill(can_stop=True)

    for active in ([], [skill]):
        assert offer(core, f"{STOP}-{tier}", "buy milk", active=active) is None
    claimed(core, f"{STOP}-{tier}", "stop")


@clause("STOP-1/9/vocabulary-for-every-language")
def test_shipped_languages_have_a_word_for_stop(core):
    from ovos_config.locale import get_valid_languages

    core.start()
    for lang in get_valid_languages():
        claimed(core, HIGH, "stop", tag=lang, lang=lang)


@clause("STOP-1/5.2/global-match-carries-clean-session")
@needs("session:active_handlers", "session:converse_handlers", "session:response_mode")
def test_global_match_carries_a_clean_session(core):
    skill = core.skill()

    session = claimed(
        core, HIGH, "stop everything", active=[skill], conversing=[skill], awaiting=skill
    ).updated_session

    assert session is not None
    for field in ("active_handlers", "converse_handlers", "response_mode"):
        assert not session.get(field)


@clause("STOP-1/6.3/blacklisted-intent-never-returned")
@needs("module:ovos_core.intent_services.service")
@pytest.mark.parametrize("said", ["stop", "stop everything"], ids=["targeted", "global"])
def test_denied_intent_is_not_returned(core, said):
    skill = core.skill(can_stop=True)
    usual = claimed(core, HIGH, said, active=[skill])
    denied = f"{usual.skill_id}:{usual.intent_name}"

    match = offer(core, HIGH, said, active=[skill], blacklisted_intents=[denied])

    assert match is None or f"{match.skill_id}:{match.intent_name}" != denied


@clause("STOP-1/6.3/bare-intent-entry-has-no-effect")
@pytest.mark.parametrize("said", ["stop", "stop everything"], ids=["targeted", "global"])
def test_bare_entry_denies_nothing(core, said):
    skill = core.skill(can_stop=True)

    usual = claimed(core, HIGH, said, active=[skill])
    match = claimed(core, HIGH, said, active=[skill], blacklisted_intents=["stop", "global_stop"])

    assert (match.skill_id, match.intent_name) == (usual.skill_id, usual.intent_name)


@clause("STOP-1/6.3/implicit-global-uses-global-entry")
def test_implicit_global_stop_obeys_the_global_entry(core):
    claimed(core, HIGH, "stop", blacklisted_intents=[f"{STOP}:stop"])

    assert offer(core, HIGH, "stop", blacklisted_intents=[f"{STOP}:global_stop"]) is None
