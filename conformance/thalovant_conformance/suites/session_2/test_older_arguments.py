"""A client that builds its session with the arguments from before the spec."""

import inspect
import json
import time

import pytest
from ovos_bus_client.message import Message
from ovos_bus_client.session import IntentContextManager, Session

from thalovant_conformance import probes
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.sessions import IN_TOKYO, LISBON

pytestmark = [
    pytest.mark.clause("SESSION-2/6.4/client-sends-session-every-time"),
    pytest.mark.needs("session:converse_handlers", "session:intent_context"),
    pytest.mark.one_session("the clause is about named sessions"),
    pytest.mark.in_process("it calls the library"),
]

NESTED = {
    "city": {"name": "Lisbon"},
    "coordinate": {"latitude": LISBON["lat"], "longitude": LISBON["lon"]},
    "timezone": {"code": LISBON["tz"]},
}
#: Each part of the nested form, with the keys that it stands for.
PARTS = [
    (NESTED, ["lat", "lon", "tz"]),
    ({"coordinate": NESTED["coordinate"]}, ["lat", "lon"]),
    ({"timezone": NESTED["timezone"]}, ["tz"]),
    ({"coordinate": {"longitude": LISBON["lon"]}, "timezone": None}, ["lon"]),
    ({"coordinate": None, "timezone": NESTED["timezone"]}, ["tz"]),
]


@pytest.fixture(autouse=True)
def started(bench):
    bench.configure({**IN_TOKYO, "system_unit": "metric", "date_format": "MDY"})
    bench.timeline.freeze_wall_clock()
    bench.start()


def sent(session):
    message = Message("a.b", {}, {"session": call(session.serialize)})
    return json.loads(message.serialize())["context"]["session"]


def built(**arguments):
    for name in set(arguments) - set(inspect.signature(Session.__init__).parameters):
        probes.guard(f"parameter:{name}", f"a session is built with no {name}")
    return call(lambda: Session("satellite", **arguments))


def keyword(name, value):
    return {"key": value, "data": [(value, name)], "confidence": 1.0, "origin": ""}


def values(session):
    return {key: item["value"] for key, item in sent(session).get("intent_context", {}).items()}


@pytest.mark.needs("session:location")
@pytest.mark.parametrize("how", ["built", "assigned"])
def test_place_in_the_nested_form_is_sent(how):
    for place, keys in PARTS:
        session = built(location_prefs=place if how == "built" else None)
        if how == "assigned":
            session.location_preferences = place

        found = sent(session).get("location", {})

        # It may go out as it was given, or in the spec's keys.
        assert found == place or all(found.get(key) == LISBON[key] for key in keys), place


def test_each_preference_and_flag_is_sent():
    given = {"system_unit": "imperial", "date_format": "YMD", "time_format": "half"}

    for name, value in (given | {"is_speaking": True, "is_recording": True}).items():
        assert sent(built(**{name: value})).get(name) == value, name


def test_active_skills_in_each_form_are_sent_in_their_order():
    given = [["b.test", 30.5], ("c.test", 20.0), {"skill_id": "a.test", "activated_at": 10.0}]

    found = sent(built(active_skills=given)).get("active_handlers", [])

    stamps = [(handler["skill_id"], handler["activated_at"]) for handler in found]
    assert stamps == [("b.test", 30.5), ("c.test", 20.0), ("a.test", 10.0)]


def test_active_skills_without_a_time_are_sent_too():
    found = sent(built(active_skills=["b.test", ["a.test"]])).get("active_handlers", [])

    assert [handler["skill_id"] for handler in found] == ["b.test", "a.test"]


def test_skill_that_awaits_an_answer_is_sent_with_an_open_window():
    states = {"a.test": "intent", "b.test": "response", "c.test": "intent"}

    window = sent(built(utterance_states=states)).get("response_mode", {})

    assert window.get("skill_id") == "b.test"
    assert window["expires_at"] > time.time()


def test_each_keyword_of_a_context_manager_is_sent():
    context = IntentContextManager()
    context.inject_context(keyword("person", "Bob"))
    context.inject_context(keyword("city", "Porto"), {"trip": 1})
    context.inject_context(keyword("day", "monday"), {"trip": 1})
    context.inject_context(keyword("drink", "tea"), {"trip": 2})

    found = values(built(context=context))

    assert found == {"person": "Bob", "city": "Porto", "day": "monday", "drink": "tea"}


@pytest.mark.parametrize(
    ("options", "kept"),
    [({"greedy": True}, ["city", "person"]), ({"greedy": False, "keywords": ["city"]}, ["city"])],
    ids=["greedy", "listed"],
)
def test_keywords_that_a_context_manager_took_from_a_match_are_sent(options, kept):
    context = IntentContextManager(**options)
    context.update_context([keyword("person", "Bob"), keyword("city", "Porto")])

    assert sorted(values(built(context=context))) == kept


@pytest.mark.parametrize("seconds", [30, 7200])
def test_keyword_is_sent_with_the_lifetime_of_its_context_manager(seconds):
    context = IntentContextManager(timeout=seconds)
    context.inject_context(keyword("person", "Bob"))
    [(_, written_at)] = context.frame_stack

    found = sent(built(context=context)).get("intent_context", {}).get("person", {})

    assert found.get("expires_at") == pytest.approx(written_at + seconds, abs=1)
