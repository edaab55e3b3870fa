"""The stored session and a client's own, beside older syncs and the library's housekeeping."""

import pytest
from ovos_bus_client.message import Message
from ovos_bus_client.session import Session, SessionManager

from thalovant_conformance import probes
from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.sessions import hear, mark, unless_refused

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.needs("session:intent_context"),
    pytest.mark.one_session("Each test names the sessions that it is about."),
    pytest.mark.in_process("it reads what the library holds"),
]

SYNC = "ovos.session.sync"
STATE = {"site_id": "hall", "persona_id": "butler", "intent_context": mark("topic")}


def state_of(session):
    return {name: session.get(name) for name in STATE}


def seed(core):
    core.use_pipeline(core.stage())
    if state_of(hear(core, {"session_id": "default", **STATE}).end.session) != STATE:
        probes.guard("feature:default-merge", "this ovos-core merges no default session")


@clause("SESSION-2/5.1/default-store-persists")
def test_store_outlasts_a_sync_whose_payload_is_no_session(core):
    seed(core)

    for payload in ("porch", '{"site_id": "porch"}', 5, ["porch"], None):
        core.emit(SYNC, {"session": payload}, session={"session_id": "default", **STATE})

        assert state_of(hear(core).end.session) == STATE, payload


@clause("SESSION-2/5.1/default-store-persists")
@pytest.mark.parametrize("lifetime", [-1, 3600])
def test_store_outlasts_the_librarys_housekeeping(core, lifetime):
    core.configure({"session": {"ttl": lifetime}})
    seed(core)
    core.elapse(600)
    named = Message("a.b", {}, {"session": {"session_id": "porch", "site_id": "porch"}})

    for name, arguments in {"prune_sessions": [], "touch": [named], "sync": [named]}.items():
        if hasattr(SessionManager, name):
            core.do(lambda name=name, given=arguments: getattr(SessionManager, name)(*given))

    assert state_of(hear(core).end.session) == STATE


@clause("SESSION-2/5.1/outbound-derives-from-store")
def test_any_answer_to_a_sync_without_a_session_has_the_stored_state(core):
    seed(core)

    echoes = core.emit(Message(SYNC)).all(off_spec("ovos.session.update_default"))

    told = [echo.data["session_data"] for echo in echoes] + [echo.session for echo in echoes]
    for session in (*told, hear(core).end.session):
        assert state_of(session) == STATE


@clause("SESSION-2/2.5/client-stores-its-named-session")
def test_client_keeps_its_state_through_syncs_and_events_that_lack_it(core):
    core.start()
    core.bus.session = own = Session("satellite", **STATE)
    bare = {"session_id": "satellite"}

    for topic in (SYNC, "recognizer_loop:record_begin", "recognizer_loop:audio_output_end"):
        core.emit(topic, session=bare)
    core.emit(SYNC, {"session": {**bare, "intent_context": {"other": None}}}, session=bare)
    core.emit(SYNC, {"session": {"session_id": "porch", "intent_context": {"topic": None}}})

    assert state_of(call(own.serialize)) == STATE


@clause("SESSION-1/3.1/state-keyed-on-session-id")
@pytest.mark.parametrize("flag", ["is_speaking", "is_recording"])
def test_question_that_names_no_session_is_about_the_handlers_own(bench, flag):
    def handler(dispatch):
        return getattr(SessionManager, flag)()

    bench.start()

    for session_id, value in (("hall", True), ("porch", False)):
        dispatch = Message("a.b", {}, {"session": {"session_id": session_id, flag: value}})

        assert call(handler, dispatch) is value


@clause("SESSION-1/4/every-field-propagates")
def test_session_of_another_id_that_is_bound_to_a_message_does_not_replace_its_own(bench):
    if not hasattr(SessionManager, "bind"):
        probes.guard("method:bind", "the library binds no session to a message")
    bench.start()

    for other in (Session("porch"), Session("default"), SessionManager.get_default_session()):
        message = Message("a.b", {}, {"session": {"session_id": "hall", **STATE}})
        unless_refused(lambda message=message, other=other: SessionManager.bind(message, other))

        carried = call(message.forward, "c.d").context["session"]

        assert (carried["session_id"], state_of(carried)) == ("hall", STATE)


@clause("SESSION-2/2.6/handler-emissions-carry-mutation")
def test_write_is_carried_from_a_message_whose_session_is_only_bound_to_it(bench):
    if not hasattr(SessionManager, "bind"):
        probes.guard("method:bind", "the library binds no session to a message")
    bench.start()
    message = Message("a.b")
    call(SessionManager.bind, message, Session("hall"))

    SessionManager.get(message).intent_context = mark("topic")

    for derive in (message.forward, message.reply):
        carried = call(derive, "c.d").context.get("session", {})
        assert (carried.get("session_id"), carried.get("intent_context")) == ("hall", mark("topic"))
