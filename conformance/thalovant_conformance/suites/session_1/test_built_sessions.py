"""Sessions that a client builds, and received ones that also have keys from before the spec."""

import copy
import inspect
import json
import time

import pytest
from ovos_bus_client.message import Message
from ovos_bus_client.session import Session, SessionManager

from thalovant_conformance import probes
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.sessions import (
    FIELD_TYPES,
    IN_TOKYO,
    LISBON,
    effective,
    unless_refused,
)

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("It reads carriers of its own."),
    pytest.mark.needs("session:converse_handlers", "session:location"),
]

RECORDS = {
    "active_handlers": [{"skill_id": "a.test", "activated_at": 2.0}],
    "converse_handlers": [{"skill_id": "b.test", "activated_at": 1.0}],
    "response_mode": {"skill_id": "b.test", "expires_at": 4e9},
    "intent_context": {"topic": {"value": "tea", "turns_remaining": 2}},
}
OVERRIDES = {
    **{name: [name] for name, kind in FIELD_TYPES.items() if kind is list and name not in RECORDS},
    "secondary_langs": ["de-DE"],
    "lang": "pt-PT",
    "output_lang": "es-ES",
    "site_id": "hall",
    "persona_id": "butler",
    "location": LISBON,
}
CONFIGURED = {
    **IN_TOKYO,
    "lang": "ja-JP",
    "site_id": "office",
    "skills": {"blacklisted_skills": ["z.test"]},
    "intents": {"pipeline": ["z"], "blacklisted_intents": ["z:z"], "blacklisted_pipelines": ["y"]},
}


def differing(session, wanted):
    """The fields that are not as wanted. A location may have further keys."""
    place = session.get("location", {})
    found = {**session, "location": {key: place[key] for key in LISBON if key in place}}
    return {name: found.get(name) for name in wanted if found.get(name) != wanted[name]}


def frames(age):
    entity = {"key": "Bob", "data": [["Bob", "person"]], "confidence": 1.0, "origin": ""}
    frame = {"entities": [entity], "metadata": {}}
    return {"timeout": 600, "frame_stack": [[frame, time.time() - age]]}


@clause("SESSION-2/6.4/client-sends-session-every-time")
@pytest.mark.parametrize("place_as", ["location", "location_prefs"])
def test_client_sends_each_field_that_it_built_its_session_with(wire, place_as):
    if not any(place_as in inspect.signature(cls.__init__).parameters for cls in Session.__mro__):
        probes.guard(f"parameter:{place_as}", f"a session is built with no {place_as}")
    state = OVERRIDES | RECORDS
    given = copy.deepcopy(state)
    given[place_as] = given.pop("location")
    wire.start()
    client = wire.client(session=Session("satellite", **given))

    sent = wire.do(lambda: client.emit(Message("test.topic"))).one("test.topic").session

    assert differing(sent, state) == {}


@clause("SESSION-1/2/present-field-is-honoured")
def test_each_field_outranks_a_configured_value(bench):
    bench.configure(CONFIGURED)
    bench.start()

    assert differing(effective({"session_id": "room", **OVERRIDES}), OVERRIDES) == {}


@clause("SESSION-1/2/present-field-is-honoured")
def test_each_record_outranks_its_older_form(bench):
    bench.start()
    older = {
        "active_skills": [["old.test", 9.0]],
        "utterance_states": {"old.test": "response"},
        "context": frames(age=0),
    }

    assert differing(effective({"session_id": "room", **older, **RECORDS}), RECORDS) == {}


@clause("SESSION-1/2.1/omitted-state-record-is-empty")
def test_older_forms_with_nothing_current_in_them_fill_no_record(bench):
    bench.configure({"context": {"timeout": 60}})
    bench.start()
    older = {"active_skills": [], "utterance_states": {"a.test": "intent"}, "context": frames(900)}

    read = effective({"session_id": "room", **older})

    assert read["session_id"] == "room"
    assert [name for name in RECORDS if read.get(name)] == []


@clause("SESSION-1/2.4/unknown-field-not-stripped")
def test_each_older_preference_is_carried_on_by_itself(bench):
    plain = {"system_unit": "metric", "date_format": "MDY", "time_format": "full"}
    bench.configure(plain)
    bench.start()
    plain |= {"is_speaking": False, "is_recording": False}
    others = {"system_unit": "imperial", "date_format": "YMD", "time_format": "half"}

    for name, value in (others | {"is_speaking": True, "is_recording": True}).items():
        sent = {**plain, name: value}
        message = Message("a.b", {}, {"session": {"session_id": "room", **sent}})
        SessionManager.get(message)

        assert differing(call(message.forward, "c.d").context["session"], sent) == {}


PLACES = {
    "numbers-as-text": {"coordinate": {"latitude": "35.5", "longitude": "139.75"}},
    "no-latitude": {"coordinate": {"latitude": None, "longitude": 139.75}},
    "words": {"coordinate": {"latitude": "north", "longitude": "east"}},
    "no-zone": {"timezone": {"code": None}},
    "nothing": {"coordinate": None, "timezone": None},
}


@clause("SESSION-1/3/fields-use-registered-types")
@pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
def test_position_from_an_odd_configuration_is_sent_in_its_types(bench, place):
    bench.configure({"location": place})
    bench.start()

    sent = json.loads(json.dumps(call(lambda: Session("satellite").serialize())))

    kinds = {"lat": int | float, "lon": int | float, "tz": str}
    found = sent.get("location", {})
    assert sent["session_id"] == "satellite"
    assert isinstance(found, dict)
    assert [key for key in kinds if key in found and not isinstance(found[key], kinds[key])] == []


@clause("SESSION-1/6/session-id-non-empty")
def test_session_built_without_an_id_is_sent_with_a_proper_one(bench):
    bench.start()

    for given in (None, ""):
        sent = call(Session(given).serialize).get("session_id", "default")

        assert isinstance(sent, str)
        assert sent


@clause("SESSION-1/2.5/no-default-for-malformed-carrier")
@pytest.mark.parametrize("read", [SessionManager.get, Session.from_message], ids=["get", "from"])
def test_no_reading_gives_a_session_for_a_carrier_that_is_no_object(bench, read):
    def session_id(carrier):
        return unless_refused(lambda: read(Message("a.b", {}, {"session": carrier})).session_id)

    bench.start()

    assert session_id({"session_id": "room"}) == "room"
    assert [odd for odd in ("room", 5, True, ["room"]) if session_id(odd) is not None] == []
