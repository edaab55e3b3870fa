"""What a handler derives from its dispatch, for each way to derive and each kind of write."""

import pytest
from ovos_bus_client.message import Message
from ovos_bus_client.session import SessionManager

from thalovant_conformance.drivers.actors.skill import ScriptedSkill
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.intent_context import entries, entry
from thalovant_conformance.drivers.dialects.outcomes import speeches
from thalovant_conformance.drivers.dialects.polls import first

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("with no core, nothing stores what arrives on `default`"),
    pytest.mark.needs("session:intent_context", "session:response_mode"),
]

DERIVATIONS = {
    "forward": lambda message: message.forward("c.d", {"y": 2}),
    "reply": lambda message: message.reply("c.d", {"y": 2}),
    "reply with a context": lambda message: message.reply("c.d", {}, {"skill_id": "a.test"}),
    "response": lambda message: message.response({"y": 2}),
    "response with a context": lambda message: message.response({}, {"skill_id": "a.test"}),
    "forward of a reply": lambda message: message.reply("c.d").forward("e.f"),
}
WINDOW = {"skill_id": "a.test", "expires_at": 4e9}


@pytest.fixture
def started(bench):
    bench.start()


def received(**fields):
    session = {"session_id": "hall", **fields}
    return Message("a.b", {}, {"source": "a", "destination": "b", "session": session})


def carried(message):
    return {how: call(derive, message).context["session"] for how, derive in DERIVATIONS.items()}


@clause("SESSION-2/2.6/handler-emissions-carry-mutation")
def test_each_derivation_has_the_writes_made_in_place(started):
    dispatch = received(intent_context={"old": entry("x")})
    session = SessionManager.get(dispatch)

    session.intent_context["new"] = entry("y")
    session.response_mode = dict(WINDOW)

    for how, found in carried(dispatch).items():
        assert found.get("intent_context") == {"old": entry("x"), "new": entry("y")}, how
        assert found.get("response_mode") == WINDOW, how


@clause("SESSION-2/2.6/handler-emissions-carry-mutation")
def test_each_derivation_lacks_what_the_handler_removed(started):
    dispatch = received(response_mode=dict(WINDOW), intent_context={"a": entry(), "b": entry()})
    session = SessionManager.get(dispatch)

    del session.intent_context["a"]
    session.response_mode = None

    for how, found in carried(dispatch).items():
        left = {key for key, item in found.get("intent_context", {}).items() if item is not None}
        assert (left, found.get("response_mode")) == ({"b"}, None), how


@clause("SESSION-2/2.6/handler-emissions-carry-mutation")
def test_two_dispatches_of_one_session_each_carry_their_own_write(started):
    dispatches = {"a": received(), "b": received()}

    for key, dispatch in dispatches.items():
        SessionManager.get(dispatch).intent_context = {key: entry()}

    for key, dispatch in dispatches.items():
        for how, found in carried(dispatch).items():
            assert key in found.get("intent_context", {}), how


@clause("SESSION-2/2.6/handler-emissions-carry-mutation")
def test_speech_of_a_skill_with_no_core_beside_it_has_its_write(bench):
    def handler(dispatch):
        SessionManager.get(dispatch).intent_context = {"new": entry("y")}
        skill.shell.speak("done")

    skill = ScriptedSkill(bench)
    claim = skill.handles("go", handler)

    trace = bench.emit(claim.topic, session={"session_id": "hall"})

    assert entries(first(speeches(trace), "speech")) == {"new": entry("y")}


@clause("CONTEXT-1/5.3/forward-carries-write-as-of-derivation")
def test_later_write_to_an_entry_does_not_reach_back_into_a_forward(started):
    dispatch = received(intent_context={"topic": entry("tea")})
    session = SessionManager.get(dispatch)
    earlier = call(dispatch.forward, "c.d")

    session.intent_context["topic"]["value"] = "coffee"
    later = call(dispatch.forward, "c.d")

    found = [each.context["session"]["intent_context"]["topic"] for each in (earlier, later)]
    assert found == [entry("tea"), entry("coffee")]


@clause("CONTEXT-1/5.3/forward-carries-write-as-of-derivation")
def test_later_edit_of_the_carrier_does_not_reach_back_into_a_forward(started):
    dispatch = received(intent_context={"topic": entry("tea")})
    earlier = call(dispatch.forward, "c.d")

    dispatch.context["session"]["intent_context"]["topic"]["value"] = "coffee"

    assert earlier.context["session"]["intent_context"] == {"topic": entry("tea")}


@clause("SESSION-1/2.4/unknown-field-not-stripped")
def test_each_derivation_after_a_write_keeps_each_unknown_field(started):
    unknown = {"x_list": [1], "x_zero": 0, "x_false": False, "x_empty": {}}
    dispatch = received(**unknown)

    SessionManager.get(dispatch).intent_context = {"new": entry()}

    for how, found in carried(dispatch).items():
        assert {name: found.get(name) for name in unknown} == unknown, how


@clause("SESSION-1/4/every-field-propagates")
def test_each_derivation_keeps_lists_of_several_handlers_in_their_order(started):
    # Neither the names nor the times are sorted, and 0 is a time like any.
    stamps = {"b.test": 5.5, "c.test": 0, "a.test": 9}
    handlers = [{"skill_id": name, "activated_at": at} for name, at in stamps.items()]
    sent = {
        "active_handlers": handlers,
        "converse_handlers": handlers[::-1],
        "response_mode": {"skill_id": "c.test", "expires_at": 0},
    }
    dispatch = received(**sent)
    SessionManager.get(dispatch)

    for how, found in carried(dispatch).items():
        assert {name: found.get(name) for name in sent} == sent, how


@clause("SESSION-1/3/fields-use-registered-types")
def test_incomplete_records_that_were_read_are_sent_whole_or_not_at_all(started):
    odd = [{"skill_id": "a.test"}, ["b.test", 1.5], ["c.test"], [], {"activated_at": 1}, 7]
    dispatch = received(
        active_handlers=odd, converse_handlers=odd, response_mode={"skill_id": "a.test"}
    )
    SessionManager.get(dispatch)

    found = carried(dispatch)["forward"]

    handlers = found.get("active_handlers", []) + found.get("converse_handlers", [])
    records = [(handler, "activated_at") for handler in handlers]
    records += [(found["response_mode"], "expires_at")] if "response_mode" in found else []
    assert found["session_id"] == "hall"
    for record, moment in records:
        assert isinstance(record.get("skill_id"), str), record
        assert type(record.get(moment)) in (int, float), record


@clause("MSG-1/5.2/reply-keeps-other-context")
def test_reply_in_a_session_that_was_read_gains_and_loses_no_key(started):
    dispatch = received()
    others = {"x_null": None, "x_empty": "", "x_list": ["", None]}
    dispatch.context.update(others)
    SessionManager.get(dispatch)

    context = call(dispatch.reply, "c.d").context

    own = ("source", "destination", "session")
    assert {key: value for key, value in context.items() if key not in own} == others


@clause("SESSION-2/2.6/handler-emissions-carry-mutation")
def test_write_is_carried_from_each_form_of_the_default_session(started):
    forms = {"explicit": {"session": {"session_id": "default"}}, "empty": {"session": {}}, "no": {}}

    for key, context in forms.items():
        dispatch = Message("a.b", {}, context)
        SessionManager.get(dispatch).intent_context = {key: entry()}

        for how, derive in DERIVATIONS.items():
            found = call(derive, dispatch).context.get("session", {})
            assert key in found.get("intent_context", {}), (key, how)


@clause("SESSION-1/4/every-field-propagates")
def test_entries_around_a_removal_are_carried_on(started):
    kept = {"flag": entry(), "a.test:last": entry("x", turns_remaining=2)}
    dispatch = received(intent_context={"gone": None, **kept})
    SessionManager.get(dispatch)

    for how, found in carried(dispatch).items():
        assert {key: found.get("intent_context", {}).get(key) for key in kept} == kept, how


@clause("SESSION-1/4.1/named-session-fields-not-synthesized")
def test_entries_and_unknown_fields_bring_no_further_field_with_them(started):
    def fields_carried(**fields):
        dispatch = received(**fields)
        SessionManager.get(dispatch)
        return set(carried(dispatch)["forward"])

    sent = {"intent_context": {"topic": entry("tea")}, "x_future": 1}

    assert sorted(fields_carried(**sent) - fields_carried() - set(sent)) == []
