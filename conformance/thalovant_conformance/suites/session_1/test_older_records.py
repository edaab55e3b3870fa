"""Records that arrive only in their form from before the spec, and what is sent on of them."""

import time

import pytest
from ovos_bus_client.message import Message
from ovos_bus_client.session import SessionManager

from thalovant_conformance.drivers.calls import call

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("It reads carriers of its own."),
    pytest.mark.needs("session:converse_handlers", "session:intent_context"),
]

OLDER = {
    "active_skills": [["a.test", 30.5], ["b.test", 20.0], ["c.test", 10.0]],
    "utterance_states": {"b.test": "response"},
}


def sent_on(bench, **fields):
    bench.start()
    message = Message("a.b", {}, {"session": {"session_id": "room", **fields}})
    call(SessionManager.get, message)
    return call(message.forward, "c.d").context["session"]


@clause("SESSION-1/2.4/unknown-field-not-stripped")
@pytest.mark.parametrize("name", OLDER)
def test_older_record_is_carried_on(bench, name):
    assert sent_on(bench, **OLDER).get(name) == OLDER[name]


@clause("SESSION-1/2.4/unknown-field-not-stripped")
def test_older_frames_are_carried_on_newest_first(bench):
    def keywords(stack):
        return [(one["key"], list(one["data"][0])) for each, _ in stack for one in each["entities"]]

    def frame(value, name, age):
        entity = {"key": value, "data": [[value, name]], "confidence": 1.0, "origin": name}
        return [{"entities": [entity], "metadata": {}}, time.time() - age]

    bench.configure({"context": {"timeout": 60}})
    bench.start()
    stack = [frame("Bob", "person", 10), frame("Porto", "city", 200), frame("tea", "drink", 900)]

    found = sent_on(bench, context={"timeout": 3600, "frame_stack": stack}).get("context", {})

    assert found.get("timeout") == 3600
    assert keywords(found["frame_stack"]) == keywords(stack)
    assert [at for _, at in found["frame_stack"]] == pytest.approx([at for _, at in stack], abs=1)


@clause("SESSION-1/3/fields-use-registered-types")
def test_any_record_made_from_an_older_one_has_its_types(bench):
    sent = sent_on(bench, **OLDER)

    records = [(each, "activated_at") for each in sent.get("active_handlers", [])]
    if "response_mode" in sent:
        records.append((sent["response_mode"], "expires_at"))
    assert sent["session_id"] == "room"
    for record, moment in records:
        assert isinstance(record.get("skill_id"), str)
        assert isinstance(record.get(moment), int | float)
