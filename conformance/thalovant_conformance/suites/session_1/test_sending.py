"""What senders write into a session."""

import copy
import importlib
import json
import math
import time

import pytest
from ovos_bus_client.message import Message
from ovos_bus_client.session import Session, SessionManager

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer, cancelling
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.sessions import (
    FIELD_TYPES,
    GIBBERISH,
    IN_TOKYO,
    LISBON,
    ask_which_intent,
    hear,
    last_session,
    mark,
    registered,
    unless_refused,
)

clause = pytest.mark.clause
needs = pytest.mark.needs


def sent_fields(walk):
    """Each field of each session that the stack sent on a tour."""
    sessions = [message.context.get("session") or {} for message in walk.traffic.some("*")]
    return [
        (name, session[name])
        for session in sessions
        for name in {*FIELD_TYPES, *session}
        if name in session
    ]


@clause("SESSION-1/2/no-null-fields-emitted")
def test_no_field_is_sent_as_null(tour):
    assert {name for name, value in sent_fields(tour()) if value is None} == set()


@clause("SESSION-1/2.1/defer-only-by-omission")
def test_no_field_is_sent_as_a_placeholder(tour):
    stand_ins = ("", "unknown", "unset", "none")

    assert {(name, value) for name, value in sent_fields(tour()) if value in stand_ins} == set()


def is_stamped(entry, key):
    return (
        isinstance(entry, dict)
        and isinstance(entry.get("skill_id"), str)
        and type(entry.get(key)) in (int, float)
    )


@clause("SESSION-1/3/fields-use-registered-types")
def test_fields_are_sent_in_their_registered_types(tour):
    def is_wrong(name, value):
        if not isinstance(value, FIELD_TYPES[name]):
            return True
        if name == "response_mode":
            return not is_stamped(value, "expires_at")
        if name in ("active_handlers", "converse_handlers"):
            return not all(is_stamped(entry, "activated_at") for entry in value)
        return isinstance(value, list) and not all(isinstance(item, str) for item in value)

    fields = [
        (n, value) for n, value in sent_fields(tour()) if n in FIELD_TYPES and value is not None
    ]

    assert {name for name, value in fields if is_wrong(name, value)} == set()


@clause(
    "SESSION-1/3.2.2/secondary-langs-exclude-lang", "SESSION-2/3.2/assistant-messages-carry-session"
)
@needs("session:secondary_langs")
def test_secondary_languages_leave_out_the_primary(core):
    core.configure({"lang": "en-US", "secondary_langs": ["pt-PT"]})
    bilingual = {"session_id": core.session_id, "lang": "en-US", "secondary_langs": ["pt-PT"]}

    trace = hear(core, bilingual, GIBBERISH, lang="pt-PT").of_session(core.session_id)

    trace.every("*", lambda m: m.session["lang"] not in m.session.get("secondary_langs", []))


@clause("SESSION-1/3.2.2/secondary-langs-no-duplicates")
@needs("session:secondary_langs")
@pytest.mark.one_session("it builds a session of its own")
def test_secondary_languages_hold_no_tag_twice(bench):
    bench.start()

    def serialized(*tags):
        return Session("s", lang="en-US", secondary_langs=list(tags)).serialize()["secondary_langs"]

    assert call(serialized, "pt-PT") == ["pt-PT"]
    assert unless_refused(lambda: serialized("pt-PT", "pt-PT")) in (None, ["pt-PT"])


@clause("SESSION-1/3.4/omit-values-equivalent-to-omission")
@pytest.mark.one_session("it builds a session of its own")
def test_untouched_session_is_sent_as_its_id(bench):
    bench.start()

    sent = registered(call(Session("s").serialize))

    # An origin states its position, since the receiver's may differ.
    assert {name for name in sent if name != "location"} == {"session_id"}


@clause("SESSION-1/3.4/omit-empty-lists")
@pytest.mark.one_session("it builds a session of its own")
def test_empty_overrides_are_left_out(bench):
    bench.start()
    session = Session("s")
    session.pipeline, session.blacklisted_skills, session.blacklisted_intents = [], [], []

    sent = registered(call(session.serialize))

    assert [name for name, value in sent.items() if value == []] == []
    assert sent["session_id"] == "s"


@clause("SESSION-1/3.4/local-origin-omits-session")
@pytest.mark.one_session("the clause is about the default session")
def test_local_client_sends_no_session(wire):
    client = wire.client()

    trace = wire.do(lambda: client.emit(Message("test.topic")))

    assert "session" not in trace.one("test.topic").context


@clause("SESSION-1/3.5/origin-sets-location")
@pytest.mark.one_session("the clause is about named sessions")
def test_client_states_its_configured_position(wire):
    wire.configure(IN_TOKYO)
    wire.start()
    client = wire.client(session=Session("satellite"))

    sent = wire.do(lambda: client.emit(Message("test.topic"))).one("test.topic").session["location"]

    assert (sent["lat"], sent["lon"], sent["tz"]) == (35.5, 139.75, "Asia/Tokyo")


@clause("SESSION-1/4/every-field-propagates")
@pytest.mark.parametrize("how", ["forward", "reply", "response"])
@pytest.mark.one_session("the clause is about named sessions")
@pytest.mark.parametrize("state", ["unread", "read"])
def test_derivation_keeps_every_registered_field(bench, how, state):
    bench.start()
    handlers = [{"skill_id": "a.test", "activated_at": 1.5}]
    session = {
        **{name: "pt-PT" if kind is str else ["de-DE"] for name, kind in FIELD_TYPES.items()},
        "active_handlers": handlers,
        "converse_handlers": handlers,
        "response_mode": {"skill_id": "a.test", "expires_at": 2.5},
        "intent_context": mark("topic"),
        "location": LISBON,
    }
    original = Message("a.b", {}, {"session": copy.deepcopy(session)})
    if state == "read":
        SessionManager.get(original)

    derived = call(getattr(original, how), *([] if how == "response" else ["c.d"]))

    carried = derived.context["session"]
    assert [name for name in session if carried.get(name) != session[name]] == []


@clause("SESSION-1/4.1/named-session-fields-not-synthesized")
@pytest.mark.parametrize("provocation", ["query", "utterance"])
@pytest.mark.one_session("the clause is about named sessions")
def test_bare_named_session_gains_no_field(core, provocation):
    bare = {"session_id": core.session_id}

    if provocation == "query":
        session = ask_which_intent(core, session=dict(bare)).session
    else:
        session = last_session(hear(core, bare, GIBBERISH))

    assert sorted(registered(session)) == ["session_id"]


@clause("SESSION-1/4.1/materialized-session-has-only-id")
@pytest.mark.one_session("the clause is about named sessions")
def test_reading_a_bare_session_adds_nothing_to_what_is_derived(bench):
    bench.start()
    message = Message("a.b", {}, {"session": {"session_id": "s"}})
    SessionManager.get(message)

    session = call(message.forward, "c.d").context["session"]

    assert registered(session) == {"session_id": "s"}


@clause("SESSION-1/5/numbers-finite")
@pytest.mark.parametrize("number", [math.nan, math.inf])
@pytest.mark.one_session("it builds a session of its own")
def test_no_session_is_sent_with_a_number_that_is_not_finite(bench, number):
    bench.start()

    def serialized():
        carrier = {"session_id": "s", "location": {"lat": number}}
        session = Session.deserialize({**carrier, "active_skills": [["a.test", number]]})
        return Message("a.b", {}, {"session": session.serialize()}).serialize()

    text = unless_refused(serialized)

    assert text is None or json.loads(text, parse_constant=pytest.fail)


@clause("SESSION-1/5/numbers-finite")
@pytest.mark.needs("module:ovos_spec_tools.session")
@pytest.mark.one_session("it builds a session of its own")
def test_reference_session_writes_no_number_that_is_not_finite():
    from ovos_spec_tools.session import Session as Reference

    carrier = {"active_handlers": [{"skill_id": "a.test", "activated_at": math.inf}]}

    text = unless_refused(lambda: Reference.deserialize(carrier).serialize())

    assert "Infinity" not in (text or "")


@clause("SESSION-1/3/fields-use-registered-types")
@needs("session:active_handlers", "session:response_mode")
def test_fields_made_from_an_older_clients_session_have_their_types(core):
    older = {
        "session_id": core.session_id,
        "active_skills": [["a.test", time.time()]],
        "utterance_states": {"b.test": "response"},
    }
    core.stage()

    sent = hear(core, older, GIBBERISH).end.session

    assert all(is_stamped(entry, "activated_at") for entry in sent.get("active_handlers", []))
    assert "response_mode" not in sent or is_stamped(sent["response_mode"], "expires_at")


@clause("SESSION-1/3/fields-use-registered-types")
@needs("session:secondary_langs")
@pytest.mark.one_session("the language is written alike to either kind")
def test_language_fields_stay_within_their_allowed_values(core):
    core.configure({"lang": "en-US", "secondary_langs": ["pt-PT"]})
    bilingual = {"session_id": core.session_id, "lang": "en-US", "secondary_langs": ["pt-PT"]}

    sent = hear(core, bilingual, GIBBERISH, lang="pt-PT").end.session

    assert sent["lang"] not in sent.get("secondary_langs", [])


@clause("SESSION-1/5/session-is-embedded-object")
@pytest.mark.one_session("it builds a session of its own")
@pytest.mark.parametrize(
    "library",
    [
        pytest.param("ovos_bus_client", id="client"),
        # Only a stack whose own session has this field is built on ovos-spec-tools.
        pytest.param("ovos_spec_tools", id="tools", marks=needs("session:intent_context")),
    ],
)
def test_session_put_whole_into_a_context_is_sent_as_an_object(bench, library):
    bench.start()
    session = importlib.import_module(f"{library}.session").Session("s")

    text = unless_refused(lambda: Message("a.b", {}, {"session": session}).serialize())

    is_object = text is None or isinstance(json.loads(text)["context"]["session"], dict)
    assert is_object


@clause("SESSION-1/2/null-field-read-as-omitted")
@pytest.mark.one_session("the default session is sent from the store")
def test_null_that_came_in_is_not_sent_on(core):
    ScriptedTransformer(core, "utterance", adds=cancelling())

    trace = core.say(GIBBERISH, output_lang=None)

    trace.one("ovos.utterance.cancelled")
    assert last_session(trace).get("output_lang", "left out") is not None
