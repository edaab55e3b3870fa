"""The library's ways to read a session, and what is left of it once it has been read."""

import copy
import json

import pytest
from ovos_bus_client.message import Message
from ovos_bus_client.session import Session, SessionManager

from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.sessions import FIELD_TYPES, LISBON, registered

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("It reads carriers of its own."),
    pytest.mark.needs("session:converse_handlers", "session:location"),
]

SAMPLES = {bool: True, int: 5, str: "text", list: ["text"], dict: {"a": {"value": "b"}}}
#: No two fields alike, so that one cannot stand in for another.
DISTINCT = {
    **{name: [name, "two"] for name, kind in FIELD_TYPES.items() if kind is list},
    "session_id": "room",
    "site_id": "hall",
    "persona_id": "butler",
    "lang": "pt-PT",
    "output_lang": "es-ES",
    "stt_lang": "it-IT",
    "request_lang": "nl-NL",
    "detected_lang": "sv-SE",
    "secondary_langs": ["de-DE", "fr-FR"],
    "intent_context": {"topic": {"value": "tea", "turns_remaining": 2}, "flag": {"value": None}},
    "response_mode": {"skill_id": "a.test", "expires_at": 4e9},
    "active_handlers": [{"skill_id": "a.test", "activated_at": 2.0}],
    "converse_handlers": [{"skill_id": "b.test", "activated_at": 1.0}],
}


@pytest.fixture(params=[SessionManager.get, Session.from_message], ids=["get", "from"])
def read(request, bench):
    bench.start()

    def reading(carrier):
        message = Message("test.topic", {"lang": "ja-JP"}, {"session": copy.deepcopy(carrier)})
        return call(lambda: registered(request.param(message).serialize()))

    return reading


def spoiled_beside(read, name, value):
    """The sound fields that are misread when this one comes first."""
    others = {key: sound for key, sound in DISTINCT.items() if key != name}
    found = read({name: value, **others})
    return [key for key in others if found.get(key) != others[key]]


@clause("SESSION-1/2/present-field-is-honoured")
def test_fields_after_an_unknown_one_are_read(read):
    assert spoiled_beside(read, "x_future", [1]) == []


@clause("SESSION-1/2/null-field-read-as-omitted")
def test_fields_after_a_null_one_are_read(read):
    for name in ("site_id", "pipeline", "intent_context", "response_mode", "active_handlers"):
        assert spoiled_beside(read, name, None) == [], name


@clause("SESSION-1/2/wrong-typed-field-read-as-omitted")
def test_wrongly_typed_first_field_costs_no_other(read):
    names = ("site_id", "persona_id", "stt_lang", "secondary_langs", "pipeline", "intent_context")
    for name in (*names, "response_mode"):
        others = {key: sound for key, sound in DISTINCT.items() if key != name}
        without = read(others)
        for kind, value in SAMPLES.items():
            if kind is not FIELD_TYPES[name]:
                assert read({name: value, **others}) == without, (name, value)


@clause("SESSION-1/2/wrong-typed-field-read-as-omitted")
def test_array_of_anything_but_text_is_wrongly_typed(read):
    without = read({"session_id": "room"})
    for name in ("pipeline", "secondary_langs", "tts_transformers"):
        for value in ([5], ["de-DE", 5], [["de-DE"]]):
            assert read({"session_id": "room", name: value}) == without, (name, value)


@clause("SESSION-1/3.5/location-without-known-keys-is-omitted")
def test_known_keys_count_beside_unknown_ones(read):
    for known in (LISBON, *({key: value} for key, value in LISBON.items())):
        for unknown in ("city", "coordinate", "timezone", "floor"):
            found = read({"session_id": "room", "location": {unknown: {}, **known}})

            assert known.items() <= found.get("location", {}).items(), (known, unknown)


@clause("SESSION-1/4/every-field-propagates")
@pytest.mark.parametrize("how", ["forward", "reply"])
def test_session_put_in_the_place_of_one_that_was_read_is_the_one_carried(bench, how):
    bench.start()
    message = Message("a.b", {}, {"session": {"session_id": "hall", "site_id": "hall"}})
    SessionManager.get(message)
    message.context["session"] = {"session_id": "porch", "site_id": "porch"}

    for _ in ("as it was put there", "once it has been read too"):
        carried = call(getattr(message, how), "c.d").context["session"]
        assert (carried["session_id"], carried.get("site_id")) == ("porch", "porch")
        assert call(SessionManager.get, message).session_id == "porch"


def carried_on(session):
    message = Message("a.b", {}, {"session": copy.deepcopy(session)})
    SessionManager.get(message)
    return call(message.forward, "c.d").context["session"]


@clause("SESSION-1/4/every-field-propagates")
def test_fields_from_before_the_spec_are_carried_on_like_any(bench):
    bench.configure({"system_unit": "metric", "date_format": "MDY", "time_format": "full"})
    bench.start()
    older = {
        "system_unit": "imperial",
        "date_format": "YMD",
        "time_format": "half",
        "is_speaking": True,
        "is_recording": True,
        "active_skills": [["a.test", 1.5], ["b.test", 0.5]],
        "utterance_states": {"a.test": "response"},
    }

    carried = carried_on({"session_id": "hall", **older})

    assert {name: carried.get(name) for name in older} == older


@clause("SESSION-1/2.4/unknown-field-not-stripped")
def test_unknown_field_is_carried_on_after_its_session_was_read(bench):
    bench.start()

    assert carried_on({"session_id": "hall", "x_future": [1]}).get("x_future") == [1]


@clause("SESSION-2/2.6/handler-emissions-carry-mutation")
def test_each_write_is_carried_however_the_handler_asks_for_its_session(bench):
    def handler(dispatch):
        SessionManager.get(dispatch).site_id = "porch"
        SessionManager.get(dispatch).persona_id = "butler"
        SessionManager.get().output_lang = "es-ES"
        return dispatch.forward("c.d").context["session"]

    bench.start()

    carried = call(handler, Message("a.b", {}, {"session": {"session_id": "hall"}}))

    written = {"site_id": "porch", "persona_id": "butler", "output_lang": "es-ES"}
    assert {name: carried.get(name) for name in written} == written


@clause("SESSION-1/2/no-null-fields-emitted")
def test_bare_session_that_was_read_gains_no_null(bench):
    bench.start()

    carried = carried_on({"session_id": "hall"})

    assert carried["session_id"] == "hall"
    assert [name for name, value in carried.items() if value is None] == []


@clause("MSG-1/5.1/forward-keeps-context")
def test_message_without_a_session_that_was_read_gains_no_other_key(bench):
    bench.start()
    message = Message("a.b", {}, {"source": "a"})
    SessionManager.get(message)

    context = call(message.forward, "c.d").context

    assert {key: value for key, value in context.items() if key != "session"} == {"source": "a"}


@clause("SESSION-1/4/every-field-propagates")
def test_session_of_the_tools_library_keeps_every_field():
    from ovos_spec_tools.session import Session as PlainSession

    sent = {**DISTINCT, "location": LISBON}

    text = call(lambda: PlainSession.deserialize(json.dumps(sent)).propagate().serialize())

    assert json.loads(text) == sent
