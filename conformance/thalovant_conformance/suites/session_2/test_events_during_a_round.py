"""Events that a bystander sends while a handler runs."""

import pytest

from thalovant_conformance.drivers.components.sessions import (
    active_ids,
    greeter,
    hear,
    last_session,
    mark,
)

pytestmark = pytest.mark.clause("SESSION-2/2.6/async-events-do-not-alter-current-round")

BYSTANDER = "bystander.test"


@pytest.mark.needs("session:intent_context")
def test_session_that_an_empty_sync_travels_in_stays_out_of_the_round(core):
    session = {"session_id": core.session_id}
    altered = {**session, "intent_context": mark("stray")}
    sync = core.message("ovos.session.sync", {"session": {}}, session=altered)
    skill = greeter(core, lambda message: core.send(sync))

    trace = hear(core, session)

    trace.one(skill.ran)
    assert "stray" not in (last_session(trace).get("intent_context") or {})


def test_barred_skill_does_not_join_the_round(core):
    barred = {"converse_activation": "blacklist", "converse_blacklist": [BYSTANDER]}
    core.configure({"skills": {"converse": barred}})
    session = {"session_id": core.session_id}
    request = core.message(
        "intent.service.skills.activate",
        {"skill_id": BYSTANDER},
        skill_id=BYSTANDER,
        session=session,
    )
    skill = greeter(core, lambda message: core.send(request))

    trace = hear(core, session)

    trace.one(skill.ran)
    assert BYSTANDER not in active_ids(last_session(trace))
