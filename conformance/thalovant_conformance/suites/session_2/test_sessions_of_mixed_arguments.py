"""A client whose session has both forms of a field, or a context manager set up by its settings."""

import inspect
import time

import pytest
from ovos_bus_client.session import IntentContextManager, Session

from thalovant_conformance import probes
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.intent_context import FUTURE
from thalovant_conformance.drivers.components.sessions import LISBON

clause = pytest.mark.clause
is_sent = clause("SESSION-2/6.4/client-sends-session-every-time")
pytestmark = [
    pytest.mark.needs("session:converse_handlers", "session:intent_context"),
    pytest.mark.one_session("the clauses are about named sessions"),
    pytest.mark.in_process("it calls the library"),
]


def sent(**arguments):
    return call(lambda: Session("satellite", **arguments).serialize())


def keyword(name, value):
    return {"key": value, "data": [(value, name)], "confidence": 1.0, "origin": ""}


def entries_of(context):
    return sent(context=context).get("intent_context", {})


@is_sent
def test_records_are_sent_though_older_forms_are_given_too(bench):
    records = {
        "active_handlers": [{"skill_id": "a.test", "activated_at": 2.0}],
        "response_mode": {"skill_id": "a.test", "expires_at": FUTURE},
    }
    bench.start()

    found = sent(**records, active_skills=[["b.test", 1.0]], utterance_states={"b": "response"})

    assert records["active_handlers"][0] in found.get("active_handlers", [])
    assert found.get("response_mode") == records["response_mode"]


@is_sent
@pytest.mark.needs("session:location")
def test_place_that_is_given_under_both_names_is_sent(bench):
    for name in ("location", "location_prefs"):
        if not any(name in inspect.signature(cls.__init__).parameters for cls in Session.__mro__):
            probes.guard(f"parameter:{name}", f"a session is built with no {name}")
    bench.start()

    found = sent(location=dict(LISBON), location_prefs=dict(LISBON)).get("location", {})

    assert {key: found.get(key) for key in LISBON} == LISBON


@is_sent
@pytest.mark.parametrize(
    ("settings", "kept"),
    [({"greedy": True}, ["city", "person"]), ({"keywords": ["city"]}, ["city"])],
    ids=["greedy", "listed"],
)
def test_keywords_that_the_settings_keep_from_a_match_are_sent(bench, settings, kept):
    bench.configure({"context": settings})
    bench.start()
    context = IntentContextManager()

    context.update_context([keyword("person", "Bob"), keyword("city", "Porto")])

    assert sorted(entries_of(context)) == kept


@is_sent
def test_keywords_written_after_a_clearing_are_the_ones_sent(bench):
    bench.start()
    context = IntentContextManager()
    context.inject_context(keyword("person", "Bob"))

    context.clear_context()
    context.inject_context(keyword("city", "Porto"), {"trip": 1})
    context.inject_context(keyword("day", "monday"), {"trip": 1})

    assert sorted(entries_of(context)) == ["city", "day"]


@clause("CONTEXT-1/5.3/write-time-default-from-writer-config")
def test_keyword_of_a_context_manager_gets_the_configured_lifetime(bench):
    bench.configure({"context": {"timeout": 7}})
    bench.timeline.freeze_wall_clock()
    bench.start()
    context = IntentContextManager()

    context.inject_context(keyword("person", "Bob"))

    end = entries_of(context).get("person", {}).get("expires_at")
    assert end == pytest.approx(time.time() + 420, abs=0.1)
