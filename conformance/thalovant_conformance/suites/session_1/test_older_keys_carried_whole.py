"""Keys from before the spec, down to their last detail, on a session that was read and sent on."""

import copy
import json
import time

import pytest
from ovos_bus_client.message import Message
from ovos_bus_client.session import SessionManager

from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.sessions import LISBON

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("It reads carriers of its own."),
    pytest.mark.needs("session:converse_handlers", "session:intent_context"),
]


def sent_on(**fields):
    message = Message("a.b", {}, {"session": copy.deepcopy({"session_id": "room", **fields})})
    call(SessionManager.get, message)
    return json.loads(call(message.forward, "c.d").serialize())["context"]["session"]


def frame(value, name, origin):
    entity = {"key": value, "data": [[value, name]], "confidence": 1.0, "origin": origin}
    return {"entities": [entity], "metadata": {}}


def older_context(frames, **rest):
    return {"frame_stack": [[each, time.time() - n] for n, each in enumerate(frames)], **rest}


@clause("SESSION-1/2.4/unknown-field-not-stripped")
@pytest.mark.parametrize("minutes", [0, 60])
def test_older_frames_keep_each_detail(bench, minutes):
    bench.configure({"context": {"timeout": minutes}})
    bench.start()
    frames = [frame("Bob", "person", "person"), frame("Bob", "caller", "caller")]

    found = sent_on(context=older_context(frames, timeout=minutes * 60)).get("context", {})

    assert [each for each, _ in found.get("frame_stack", [])] == frames


@clause("SESSION-1/2.4/unknown-field-not-stripped")
def test_older_frames_of_one_keyword_with_two_values_are_both_carried_on(bench):
    bench.start()
    frames = [frame("oat", "a_testmilk", "a.test:milk"), frame("cow", "a_testmilk", "a_testmilk")]

    found = sent_on(context=older_context(frames, timeout=3600)).get("context", {})

    assert [each["entities"][0]["key"] for each, _ in found.get("frame_stack", [])] == [
        "oat",
        "cow",
    ]


@clause("SESSION-1/2.4/unknown-field-not-stripped")
def test_older_frames_that_name_no_lifetime_are_carried_on(bench):
    bench.start()
    frames = [frame("Bob", "person", "person")]

    found = sent_on(context=older_context(frames)).get("context", {})

    assert [each for each, _ in found.get("frame_stack", [])] == frames


@clause("SESSION-1/4/every-field-propagates")
@pytest.mark.needs("session:location")
def test_location_that_repeats_its_zone_in_the_older_form_is_carried_on(bench):
    bench.start()
    place = {**LISBON, "timezone": {"code": LISBON["tz"]}}

    assert sent_on(location=place).get("location") == place
