"""Each way that the library gives a handler to change its session."""

import copy
import time

import pytest
from ovos_bus_client.message import Message
from ovos_bus_client.session import Session, SessionManager

from thalovant_conformance import probes
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.intent_context import FUTURE, entry
from thalovant_conformance.drivers.dialects import default_session

pytestmark = [
    pytest.mark.clause("SESSION-2/2.6/handler-emissions-carry-mutation"),
    pytest.mark.needs("session:converse_handlers", "session:intent_context"),
    pytest.mark.in_process("it calls the library"),
]


def stamp(name, at):
    return {"skill_id": name, "activated_at": at}


A, B, C = stamp("a.test", 30.0), stamp("b.test", 20.0), stamp("c.test", 10.0)
WAIT = {"skill_id": "a.test", "expires_at": FUTURE}
SHARED, PRIVATE = {"milk": entry("cow")}, {"a.test:milk": entry("oat", turns_remaining=3)}
BEFORE = {
    "active_handlers": [A, B, C],
    "converse_handlers": [A, B, C],
    "response_mode": WAIT,
    "intent_context": SHARED | PRIVATE,
}


@pytest.fixture
def changed_by(bench):
    """The records that differ on a forward, once the handler has called this method."""
    bench.start()

    def handler(dispatch, method, args, options):
        getattr(SessionManager.get(dispatch), method)(*args, **options)
        # Read again as its receiver will, so that a removal has to outlast the wire.
        sent = Message.deserialize(dispatch.forward("c.d").serialize())
        return Session.deserialize(sent.context["session"]).serialize()

    def change(method, *args, **options):
        if not hasattr(Session, method):
            probes.guard(f"method:{method}", f"a session has no {method}")
        session = {"session_id": bench.session_id, **copy.deepcopy(BEFORE)}
        dispatch = Message("a.b", {}, {"session": session})
        if bench.session_id == "default":
            SessionManager.update(Session("default"))
            default_session.store(dispatch)
        sent = call(handler, dispatch, method, args, options)
        found = sent.get("intent_context") or {}
        sent["intent_context"] = {key: item for key, item in found.items() if item is not None}
        return {name: sent.get(name) or None for name in BEFORE if sent.get(name) != BEFORE[name]}

    return change


def test_active_handler_that_is_added_is_carried(changed_by):
    again = stamp("b.test", 40.0)

    assert changed_by("add_active_handler", "b.test", 40.0) == {"active_handlers": [again, A, C]}


@pytest.mark.parametrize("method", ["remove_active_handler", "deactivate_skill"])
def test_active_handler_that_is_removed_is_not_carried(changed_by, method):
    assert changed_by(method, "b.test") == {"active_handlers": [A, C]}


def test_owner_that_is_added_is_carried(changed_by):
    new = stamp("d.test", 40.0)

    assert changed_by("add_converse_handler", "d.test", 40.0) == {
        "converse_handlers": [new, A, B, C]
    }


def test_owners_that_are_removed_are_not_carried(changed_by):
    assert changed_by("remove_converse_handler", "b.test") == {"converse_handlers": [A, C]}
    assert changed_by("prune_converse_handlers", 15, 32.0) == {"converse_handlers": [A, B]}


def test_wait_that_is_opened_is_carried(changed_by):
    wait = {"skill_id": "b.test", "expires_at": FUTURE - 1}

    assert changed_by("set_response_mode", "b.test", FUTURE - 1) == {"response_mode": wait}


def test_wait_that_is_opened_without_an_end_is_carried_open(changed_by):
    wait = changed_by("enable_response_mode", "b.test").get("response_mode") or {}

    assert wait.get("skill_id") == "b.test"
    assert wait["expires_at"] > time.time()


@pytest.mark.parametrize("method", ["clear_response_mode", "disable_response_mode"])
def test_wait_is_carried_until_its_own_holder_closes_it(changed_by, method):
    assert changed_by(method, "b.test") == {}
    assert changed_by(method, "a.test") == {"response_mode": None}


def test_entry_is_carried_with_its_scope_and_limits(changed_by):
    scopes = {
        "milk": {"scope": "shared"},
        "a.test:milk": {"scope": "private", "owner_id": "a.test"},
        "b.test:milk": {"owner_id": "b.test"},
    }
    both = {"expires_at": FUTURE, "turns_remaining": 1}
    for key, scope in scopes.items():
        for limits in ({}, {"expires_at": FUTURE}, {"turns_remaining": 2}, both):
            changed = changed_by("set_intent_context", "milk", "soy", **scope, **limits)

            assert changed == {"intent_context": SHARED | PRIVATE | {key: entry("soy", **limits)}}


def test_entry_that_is_removed_is_the_only_one_not_carried(changed_by):
    remove = "remove_intent_context"

    assert changed_by(remove, "milk", scope="shared") == {"intent_context": PRIVATE}
    assert changed_by(remove, "milk", owner_id="a.test") == {"intent_context": SHARED}
    assert changed_by(remove, "milk", owner_id="b.test") == {}


def test_entries_that_are_cleared_are_not_carried(changed_by):
    assert changed_by("clear_intent_context") == {"intent_context": None}
