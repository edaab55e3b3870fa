"""Readings of a session beside a payload's language, another message, or an emptied store."""

import time

import pytest
from ovos_bus_client.message import Message
from ovos_bus_client.session import Session, SessionManager

from thalovant_conformance import probes
from thalovant_conformance.drivers.calls import call

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("It reads carriers of its own."),
    pytest.mark.needs("session:converse_handlers", "session:intent_context"),
    pytest.mark.in_process("it calls the library"),
]
each_reading = pytest.mark.parametrize(
    "read", [SessionManager.get, Session.from_message], ids=["get", "from"]
)


def message_in(session_id):
    return Message("a.b", {}, {"session": {"session_id": session_id}})


def discard_the_expired_default(driver):
    if not hasattr(SessionManager, "prune_sessions"):
        probes.guard("method:prune_sessions", "the library discards no session")
    driver.start()
    SessionManager.get_default_session().expiration_seconds = 60
    driver.elapse(600)
    SessionManager.prune_sessions()


@clause("SESSION-1/2/no-null-fields-emitted")
@each_reading
def test_session_read_beside_a_language_gains_no_null(bench, read):
    bench.start()
    said = {"lang": "pt-PT"}

    for data, context in ((said, {}), ({}, said), (said, said), ({"lang": None}, {}), ({}, {})):
        message = Message("a.b", dict(data), {**context, "session": {"session_id": "hall"}})
        call(read, message)

        carried = call(message.forward, "c.d").context["session"]
        assert carried["session_id"] == "hall"
        assert [name for name, value in carried.items() if value is None] == [], (data, context)


@clause("SESSION-1/3.1/state-keyed-on-session-id")
@each_reading
def test_handler_reads_the_session_that_it_asks_for_or_else_its_own(bench, read):
    def handler(dispatch, others):
        return [read(others[0]).session_id, read().session_id]

    bench.start()

    assert call(handler, message_in("hall"), [message_in("porch")]) == ["porch", "hall"]


@clause("SESSION-1/2.1/missing-id-resolves-to-default")
@each_reading
def test_no_session_is_the_default_one_after_expired_ones_were_discarded(bench, read):
    discard_the_expired_default(bench)

    for _ in range(2):
        assert getattr(call(read, Message("a.b")), "session_id", None) == "default"


@clause("SESSION-2/2.6/handler-emissions-carry-mutation")
def test_write_to_the_default_session_that_replaced_an_expired_one_is_carried(bench):
    discard_the_expired_default(bench)
    dispatch = message_in("default")

    SessionManager.get(dispatch).site_id = "porch"

    assert call(dispatch.forward, "c.d").context["session"].get("site_id") == "porch"


@clause("SESSION-1/2.1/omitted-state-record-is-empty")
def test_older_frame_at_the_very_end_of_its_life_fills_no_record(bench):
    bench.timeline.freeze_wall_clock()
    bench.start()
    entity = {"key": "Bob", "data": [["Bob", "person"]], "confidence": 1.0, "origin": ""}
    stack = [[{"entities": [entity], "metadata": {}}, time.time() - 64]]
    carrier = {"session_id": "hall", "context": {"timeout": 64, "frame_stack": stack}}

    read = call(lambda: Session.deserialize(carrier).serialize())

    assert (read["session_id"], read.get("intent_context", {})) == ("hall", {})
