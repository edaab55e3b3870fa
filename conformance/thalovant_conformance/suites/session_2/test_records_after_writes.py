"""The session as it is sent on, unrepaired by any reader, after a handler's rarer writes."""

import contextlib
import copy
import json
import time

import pytest
from ovos_bus_client.message import Message
from ovos_bus_client.session import Session, SessionManager

from thalovant_conformance import probes
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.intent_context import FUTURE, entry
from thalovant_conformance.drivers.components.sessions import FIELD_TYPES, registered

clause = pytest.mark.clause
is_carried = clause("SESSION-2/2.6/handler-emissions-carry-mutation")
pytestmark = [
    pytest.mark.needs("session:converse_handlers", "session:intent_context"),
    pytest.mark.one_session("either kind is written by the same code"),
    pytest.mark.in_process("it calls the library"),
]

WAIT = {"skill_id": "a.test", "expires_at": FUTURE}
#: One keyword under its private key and under Adapt's name for it, as older skills write it.
TWINS = {key: entry("oat", expires_at=FUTURE) for key in ("a_testmilk", "a.test:milk")}
OTHERS = {"flag": entry(None), "room": entry("hall"), "b.test:cup": entry("mug")}
REMOVALS = {
    "by name": lambda view: view.remove_context("a_testmilk"),
    "by frames": lambda view: setattr(view, "frame_stack", []),
    "all": lambda view: view.clear_context(),
}


def carried(change, **fields):
    dispatch = Message("a.b", {}, {"session": copy.deepcopy({"session_id": "hall", **fields})})
    call(change, SessionManager.get(dispatch))
    return json.loads(call(dispatch.forward, "c.d").serialize())["context"]["session"]


def entries_after(change, held):
    found = carried(lambda session: change(session.context), intent_context=held)
    return found.get("intent_context", {})


def values(found):
    return {key: item["value"] for key, item in found.items() if item}


def keyword(name, value):
    return {"key": value, "data": [(value, name)], "confidence": 1.0, "origin": ""}


@pytest.fixture
def frames(bench):
    """Starts a stack whose frames name private entries as Adapt does."""

    def start(**settings):
        bench.configure({"context": settings})
        bench.start()
        session = Session("room", intent_context={"a.test:milk": entry("oat")})
        names = [each.entities[0]["data"][0][1] for each, _ in session.context.frame_stack]
        if names in ([], ["a.test:milk"]):
            reason = "a session's context gives no private entry a keyword"
            probes.guard("view:private-keywords", reason)

    return start


@clause("CONTEXT-1/2/entry-shape")
def test_removal_leaves_a_null_or_nothing_in_the_entrys_place(frames):
    frames()

    for name, remove in REMOVALS.items():
        found = entries_after(remove, TWINS | OTHERS)

        assert [key for key in found if not isinstance(found[key], dict | None)] == [], name


@is_carried
def test_removed_keyword_that_had_a_lifetime_is_not_carried(frames):
    frames()

    for name, remove in REMOVALS.items():
        assert values(entries_after(remove, TWINS)) == {}, name


@is_carried
def test_frames_dropped_behind_a_repeated_keyword_and_a_flag_are_not_carried(frames):
    frames()

    left = values(entries_after(REMOVALS["by frames"], TWINS | OTHERS))

    assert [key for key in left if key != "flag"] == []


@is_carried
def test_new_value_of_a_keyword_that_had_a_lifetime_is_carried(frames):
    frames()

    found = entries_after(lambda view: view.inject_context(keyword("a_testmilk", "soy")), TWINS)

    assert values(found).get("a.test:milk") == "soy"


@clause("CONTEXT-1/2/liveness-rule")
def test_live_entries_are_shown_behind_a_repeated_keyword_and_a_flag(frames):
    frames()
    view = Session.deserialize({"session_id": "hall", "intent_context": TWINS | OTHERS}).context

    for limit in (None, 5, 6):
        shown = {entity["key"] for entity in call(view.get_context, limit)}

        assert shown - {None} == {"oat", "hall", "mug"}, limit


@clause("SESSION-1/2.4/unknown-field-not-stripped")
def test_older_frame_of_a_repeated_keyword_is_carried_on_once(frames):
    frames(timeout=2)
    entity = {**keyword("a_testmilk", "oat"), "data": [["oat", "a_testmilk"]]}
    frame = {"entities": [{**entity, "origin": "a.test:milk"}], "metadata": {}}
    older = {"timeout": 120, "frame_stack": [[frame, FUTURE - 120]]}

    assert carried(lambda _: None, intent_context=TWINS, context=older).get("context") == older


@clause("SESSION-1/3.1/state-keyed-on-session-id")
def test_keyword_written_to_a_copy_under_another_id_reaches_it_alone(frames):
    frames()
    hall = Session("hall", intent_context={"room": entry("hall")})
    hall.serialize()
    porch = copy.copy(hall)
    porch.session_id, porch.intent_context = "porch", {}

    porch.context.inject_context(keyword("city", "Porto"))

    found = [values(call(each.serialize).get("intent_context", {})) for each in (hall, porch)]
    assert found == [{"room": "hall"}, {"city": "Porto"}]


@is_carried
def test_wait_is_carried_though_another_skills_state_is_deleted(bench):
    def delete(session):
        with contextlib.suppress(KeyError):
            del session.utterance_states["b.test"]

    bench.start()

    assert carried(delete, response_mode=WAIT).get("response_mode") == WAIT


@is_carried
def test_wait_that_is_handed_on_once_its_state_is_gone_is_carried(bench):
    def hand_on(session):
        states = session.utterance_states
        del states["a.test"]
        if not states:
            states["b.test"] = "response"

    bench.start()

    assert carried(hand_on, response_mode=WAIT).get("response_mode", {}).get("skill_id") == "b.test"


@clause("SESSION-1/3/fields-use-registered-types")
def test_records_that_are_emptied_keep_their_types(bench):
    owners = [{"skill_id": "a.test", "activated_at": time.time()}]
    changes = [
        lambda session: setattr(session, "utterance_states", {}),
        lambda session: setattr(session, "active_skills", None),
        lambda session: session.disable_response_mode("a.test"),
        lambda session: session.deactivate_skill("a.test"),
        Session.clear,
    ]
    bench.start()

    for number, change in enumerate(changes):
        found = registered(carried(change, response_mode=WAIT, active_handlers=owners))

        wrong = [name for name in found if not isinstance(found[name], FIELD_TYPES[name])]
        assert wrong == [], number


@is_carried
def test_skills_switched_by_whether_they_are_active_are_carried_so(bench):
    def change(session):
        for name in ("b.test", "c.test"):
            if session.is_active(name):
                session.deactivate_skill(name)
            else:
                session.activate_skill(name)

    owners = [{"skill_id": name, "activated_at": 1.0} for name in ("a.test", "b.test")]
    bench.start()

    found = carried(change, active_handlers=owners).get("active_handlers", [])

    assert [owner["skill_id"] for owner in found] == ["c.test", "a.test"]
