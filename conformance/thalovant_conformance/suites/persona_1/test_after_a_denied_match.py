"""Who answers, when an earlier stage's match, which named another persona, was denied."""

import pytest

from thalovant_conformance.drivers.components.personas import (
    CATCH_ALL,
    CHAT,
    MAIN,
    RELEASE,
    repliers,
)
from thalovant_conformance.drivers.dialects.denied_match import after_denied_match

clause = pytest.mark.clause
pytestmark = pytest.mark.usefixtures("session_personas", "personas")

FOREIGN = {"persona_id": "carol"}


@clause("PERSONA-1/5/external-summon-is-honoured", "PERSONA-1/7.2/active-persona-claims-everything")
def test_summoned_persona_answers(core):
    trace = after_denied_match(core, MAIN, CHAT, proposing=FOREIGN, persona_id="alice")

    assert repliers(trace) == ["alice"]


@clause("PERSONA-1/7.1/fallback-entry-claims-without-persona")
def test_catch_all_answers_without_a_persona(core):
    assert repliers(after_denied_match(core, CATCH_ALL, CHAT, proposing=FOREIGN))


@clause("PERSONA-1/7.1/fallback-entry-claims-for-own-persona")
def test_catch_all_answers_for_a_hosted_persona(core):
    trace = after_denied_match(core, CATCH_ALL, CHAT, proposing=FOREIGN, persona_id="alice")

    assert repliers(trace)


@clause("PERSONA-1/6/release-clears-persona-id")
def test_release_is_claimed_though_a_denied_match_would_dismiss_the_persona(core):
    trace = after_denied_match(
        core, MAIN, RELEASE, proposing={"persona_id": None}, persona_id="alice"
    )

    assert not trace.one("ovos.intent.matched").session.get("persona_id")
