"""A Match that loses, from a plugin that edited its own copy with the session library's methods."""

import time

import pytest
from ovos_bus_client.session import Session

from thalovant_conformance.drivers.components.matching import need_match_bound
from thalovant_conformance.drivers.components.sessions import active_ids, last_session

clause = pytest.mark.clause

MARK = "marked.test"


def with_an_edited_copy(claim, after=0):
    def answer(utterances, lang, message):
        time.sleep(after)
        match = claim.as_match(utterances, message)
        match.updated_session = Session.deserialize(message.context["session"])
        match.updated_session.activate_skill(MARK)
        return match

    return answer


@pytest.mark.parametrize(
    "field",
    [
        pytest.param(
            "blacklisted_skills",
            id="skill",
            marks=clause("PIPELINE-1/5.3/denied-skill-is-a-decline"),
        ),
        pytest.param(
            "blacklisted_intents",
            id="intent",
            marks=clause("PIPELINE-1/5.4/denied-intent-is-a-decline"),
        ),
    ],
)
def test_match_whose_updated_session_lifts_its_denial_is_still_denied(core, claim, rival, field):
    names_intents = "intents" in field

    def answer(utterances, lang, message):
        match = claim.as_match(utterances, message)
        match.updated_session = Session.deserialize(message.context["session"])
        setattr(match.updated_session, field, ["other.test:go" if names_intents else "other.test"])
        match.updated_session.activate_skill(MARK)
        return match

    core.stage(answer), core.stage(rival)

    trace = core.say("hello", **{field: [claim.topic if names_intents else claim.skill_id]})

    trace.none(claim.topic)
    trace.one(rival.topic)


@clause("PIPELINE-1/4.4/late-session-not-committed")
def test_late_match_leaves_the_session_as_it_was(core, claim):
    need_match_bound()
    core.configure({"intents": {"match_timeout": 1}})
    stage = core.stage(with_an_edited_copy(claim, after=2))
    core.say("hello").one(stage.asked)
    core.elapse(3)
    stage.answer = None

    assert MARK not in active_ids(last_session(core.say_next("hello")))
