"""A handler in another process, whose copy of the session is stale or spelled otherwise."""

import copy

import pytest
from ovos_bus_client.message import Message

from thalovant_conformance.drivers.actors.stage import Claim
from thalovant_conformance.drivers.components.intent_context import PAST, entries, entry

clause = pytest.mark.clause
pytestmark = pytest.mark.needs(
    "session:intent_context", "session:response_mode", "module:ovos_core.intent_services.dispatcher"
)

collected = clause("SESSION-2/2.6/handler-writes-collected-at-completion")
on_default = pytest.mark.one_session("It is about the default session.")
CLAIM = Claim("far.test", "go")
DRINK = "far.test:drink"


def hand_back(core, edit):
    """Takes the utterance 'go'. `edit` changes the context of the handler's last word."""

    def handle(dispatch):
        context = copy.deepcopy(dispatch.context)
        # Older copies of the same state would contradict the edit.
        for field in ("active_skills", "utterance_states", "context"):
            context["session"].pop(field, None)
        edit(context)
        core.send(Message("mycroft.skill.handler.complete", {}, context))

    core.use_pipeline(core.stage(lambda said, *_: CLAIM if said == ["go"] else None))
    core.on(CLAIM.topic, handle)


@collected
def test_write_is_collected_beside_a_dead_entry_that_the_handler_still_holds(core):
    dead = {"far.test:snack": entry("cake", expires_at=PAST)}
    held = {**dead, DRINK: entry("tea")}
    hand_back(core, lambda context: context["session"].update(intent_context=held))

    assert entries(core.say("go", intent_context=dead).end).get(DRINK) == entry("tea")


@collected
@on_default
@pytest.mark.parametrize("identity", [{"session_id": "default"}, {}], ids=["with-id", "no-id"])
def test_write_is_collected_from_either_form_of_the_default_session(core, identity):
    def write(context):
        del context["session"]["session_id"]
        context["session"].update(identity, intent_context={DRINK: entry("tea")})

    hand_back(core, write)

    assert entries(core.say("go", session_id="default").end) == {DRINK: entry("tea")}


BARE_FORMS = {
    "absent": lambda context: context.pop("session"),
    "null": lambda context: context.update(session=None),
    "empty": lambda context: context.update(session={}),
}


@clause("PIPELINE-1/8.1/complete-on-return")
@on_default
@pytest.mark.parametrize("form", BARE_FORMS)
def test_handler_completes_on_each_bare_form_of_the_default_session(core, form):
    hand_back(core, BARE_FORMS[form])

    core.say("go", session_id="default").one("ovos.intent.handler.complete")


@clause("SESSION-2/5.1/inbound-omitted-field-kept")
@on_default
@pytest.mark.in_process("the default session's store")
@pytest.mark.parametrize("form", BARE_FORMS)
def test_bare_session_of_a_handler_takes_nothing_from_the_store(core, form):
    hand_back(core, BARE_FORMS[form])
    core.say("go", session_id="default", intent_context={DRINK: entry("tea")})

    assert entries(core.say("hello", session_id="default").end) == {DRINK: entry("tea")}
