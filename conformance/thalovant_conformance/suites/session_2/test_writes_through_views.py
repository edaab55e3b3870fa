"""A handler that changes its session through the names that the fields had before the spec."""

import copy
import time

import pytest
from ovos_bus_client.message import Message
from ovos_bus_client.session import Session, SessionManager, UtteranceState

from thalovant_conformance import probes
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.intent_context import FUTURE, entry
from thalovant_conformance.drivers.dialects import default_session

pytestmark = [
    pytest.mark.clause("SESSION-2/2.6/handler-emissions-carry-mutation"),
    pytest.mark.needs("session:converse_handlers", "session:intent_context"),
    pytest.mark.in_process("it calls the library"),
]

VALUES = {"a.test:milk": "oat", "b-2.test:size": "large", "room": "hall", "flag": None}
OWNERS = [{"skill_id": "a.test", "activated_at": 30.0}, {"skill_id": "b.test", "activated_at": 2.0}]
BEFORE = {
    "active_handlers": OWNERS,
    "converse_handlers": OWNERS,
    "response_mode": {"skill_id": "a.test", "expires_at": FUTURE},
    "intent_context": {key: entry(value, expires_at=FUTURE) for key, value in VALUES.items()},
}


@pytest.fixture
def after(bench):
    """The session that the receiver of a forward reads, once the handler has made this change."""
    bench.start()

    def handler(dispatch, change):
        change(SessionManager.get(dispatch))
        sent = Message.deserialize(dispatch.forward("c.d").serialize())
        return Session.deserialize(sent.context["session"]).serialize()

    def run(view, change, **fields):
        if not hasattr(Session, view):
            probes.guard(f"view:{view}", f"a session's {view} is no view of a field of the spec")
        session = copy.deepcopy({"session_id": bench.session_id, **BEFORE, **fields})
        dispatch = Message("a.b", {}, {"session": session})
        if bench.session_id == "default":
            SessionManager.update(Session("default"))
            default_session.store(dispatch)
        return call(handler, dispatch, change)

    return run


@pytest.fixture
def holder_after(after):
    def run(change, **fields):
        sent = after("utterance_states", lambda session: change(session.utterance_states), **fields)
        return sent.get("response_mode", {}).get("skill_id")

    return run


@pytest.fixture
def values_after(after):
    def run(change, **fields):
        sent = after("context", lambda session: change(session.context), **fields)
        return {key: item["value"] for key, item in sent.get("intent_context", {}).items() if item}

    return run


@pytest.fixture
def names_private_entries(bench):
    """Older views know a private entry by its key alone, and not by Adapt's name for it."""
    bench.start()
    session = Session("room", intent_context={"a.test:milk": entry("oat")})
    names = [each.entities[0]["data"][0][1] for each, _ in session.context.frame_stack]
    if names in ([], ["a.test:milk"]):
        probes.guard(
            "view:private-keywords", "a session's context gives no private entry a keyword"
        )


def keyword(name, value, origin=""):
    return {"key": value, "data": [(value, name)], "confidence": 1.0, "origin": origin}


def frame(*keywords, age=0):
    from ovos_bus_client.session import IntentContextManagerFrame

    return IntentContextManagerFrame(list(keywords)), time.time() - age


def without(*keys):
    return {key: value for key, value in VALUES.items() if key not in keys}


def test_wait_that_is_opened_by_a_state_is_carried(holder_after):
    for state in ("response", UtteranceState.RESPONSE):
        for held in (BEFORE["response_mode"], {}):
            found = holder_after(
                lambda states, state=state: states.update({"b.test": state}), response_mode=held
            )

            assert found == "b.test"


def delete(states, name):
    if name in states:
        del states[name]


CLOSINGS = {
    "set": lambda states, name: states.update({name: UtteranceState.INTENT}),
    "pop": lambda states, name: states.pop(name, None),
    "del": delete,
}


@pytest.mark.parametrize("close", CLOSINGS.values(), ids=CLOSINGS)
def test_wait_is_carried_until_its_holders_state_ends(holder_after, close):
    assert holder_after(lambda states: close(states, "b.test")) == "a.test"
    assert holder_after(lambda states: close(states, "a.test")) is None


def test_wait_is_not_carried_once_the_states_are_cleared(holder_after):
    assert holder_after(lambda states: None) == "a.test"
    assert holder_after(lambda states: states.clear()) is None


def test_states_that_are_assigned_decide_the_wait(after):
    def holder(states):
        sent = after(
            "utterance_states", lambda session: setattr(session, "utterance_states", states)
        )
        return sent.get("response_mode", {}).get("skill_id")

    assert holder({"c.test": "intent", "b.test": "response", "d.test": "intent"}) == "b.test"
    assert holder({"a.test": "intent"}) is None
    assert holder({}) is None


def test_skill_put_before_the_active_ones_is_carried_with_them(after):
    def change(session):
        session.active_skills = [["c.test", 40.0], *session.active_skills]

    new = {"skill_id": "c.test", "activated_at": 40.0}
    assert after("active_skills", change).get("active_handlers") == [new, *OWNERS]


def test_active_skills_that_are_cleared_are_not_carried(after):
    for change in (Session.clear, lambda session: setattr(session, "active_skills", [])):
        sent = after("active_skills", change)

        assert (sent.get("active_handlers", []), sent.get("converse_handlers")) == ([], OWNERS)


def test_injected_keyword_is_carried_beside_the_rest(values_after):
    def inject(context):
        context.inject_context(keyword("person", "Bob"))
        context.inject_context({"data": "city", "key": "Porto", "confidence": 1.0})

    added = {"person": "Bob", "city": "Porto"}
    assert values_after(inject) == VALUES | added
    assert values_after(inject, intent_context={}) == added


@pytest.mark.usefixtures("names_private_entries")
def test_injected_keyword_is_carried_in_the_entry_that_it_names(values_after):
    def inject(context):
        context.inject_context(keyword("a_testmilk", "soy"))
        context.inject_context(keyword("b_2_testsize", "small"))
        context.inject_context(keyword("room", "porch"))
        context.inject_context(keyword("c_testcup", "mug", origin="c.test:cup"))

    assert values_after(inject) == VALUES | {
        "a.test:milk": "soy",
        "b-2.test:size": "small",
        "room": "porch",
        "c.test:cup": "mug",
    }


@pytest.mark.usefixtures("names_private_entries")
def test_shared_namesake_with_its_own_value_is_still_carried(values_after):
    held = {"a.test:milk": entry("oat"), "a_testmilk": entry("cow")}

    changed = values_after(
        lambda context: context.inject_context(keyword("a_testmilk", "soy")), intent_context=held
    )
    removed = values_after(
        lambda context: context.remove_context("a_testmilk"), intent_context=held
    )

    assert changed == {"a.test:milk": "soy", "a_testmilk": "cow"}
    assert removed == {"a_testmilk": "cow"}


@pytest.mark.usefixtures("names_private_entries")
def test_removed_keyword_is_the_only_one_not_carried(values_after):
    keys = {"a_testmilk": "a.test:milk", "room": "room", "never_set": None}
    for name, key in keys.items():
        assert values_after(lambda context, name=name: context.remove_context(name)) == without(key)


@pytest.mark.usefixtures("names_private_entries")
def test_removed_keyword_is_carried_under_neither_spelling(values_after):
    held = {"a.test:milk": entry("oat"), "a_testmilk": entry("oat"), "room": entry("hall")}

    def drop_frame(context):
        context.frame_stack = [frame(keyword("room", "hall"))]

    for change in (lambda context: context.remove_context("a_testmilk"), drop_frame):
        assert values_after(change, intent_context=held) == {"room": "hall"}


def test_keywords_that_are_cleared_are_not_carried(values_after):
    assert values_after(lambda context: None) == VALUES
    assert values_after(lambda context: context.clear_context()) == {}


def test_frames_that_are_kept_are_the_ones_carried(values_after):
    def drop_milk(context):
        context.frame_stack = [
            (kept, at) for kept, at in context.frame_stack if kept.entities[0]["key"] != "oat"
        ]

    assert values_after(drop_milk) == without("a.test:milk")


def test_each_current_frame_that_is_assigned_is_carried(values_after):
    def assign(context):
        context.frame_stack = [
            frame(keyword("person", "Bob"), keyword("city", "Porto")),
            frame(keyword("stale", "x"), age=86400),
            frame(keyword("drink", "tea"), age=5),
        ]

    found = values_after(assign, intent_context={})

    assert found == {"person": "Bob", "city": "Porto", "drink": "tea"}
