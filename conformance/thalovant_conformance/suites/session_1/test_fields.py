"""What a receiver makes of missing, null, wrong and unknown fields."""

import re
from contextlib import suppress

import pytest
from ovos_bus_client.message import Message
from ovos_bus_client.session import Session, SessionManager

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.manifest import Manifest, column
from thalovant_conformance.drivers.components.sessions import (
    FIELD_TYPES,
    HELLO,
    effective,
    greeter,
    hear,
    last_session,
    mark,
    registered,
    session_of,
    unless_refused,
)
from thalovant_conformance.drivers.dialects.outcomes import asked, speeches
from thalovant_conformance.drivers.dialects.registrations import Intent

clause = pytest.mark.clause
needs = pytest.mark.needs

OPTIONAL_FIELDS = [name for name in FIELD_TYPES if name != "session_id"]
JSON_VALUES = {"number": 5, "boolean": True, "text": "x", "array": ["x"], "object": {"x": 1}}


def carrier(driver, **fields):
    return {"session_id": driver.session_id, **fields}


def not_taking(value):
    return [name for name in OPTIONAL_FIELDS if not isinstance(value, FIELD_TYPES[name])]


@clause("SESSION-1/2/present-field-is-honoured")
def test_sent_pipeline_and_language_replace_the_configured_ones(core):
    configured, chosen = core.stage(), core.stage()
    core.use_pipeline(configured)
    core.configure({"lang": "en-US", "secondary_langs": ["pt-PT"]})

    trace = hear(core, carrier(core, pipeline=[chosen.id], lang="pt-PT"))

    trace.one(chosen.asked, lang="pt-PT")
    trace.none(configured.asked)


@clause("SESSION-1/2/null-field-read-as-omitted")
@pytest.mark.one_session("it reads carriers of its own")
def test_null_field_reads_as_a_missing_one(bench):
    bench.start()
    bare = effective({"session_id": "s"})

    differing = [n for n in OPTIONAL_FIELDS if effective({"session_id": "s", n: None}) != bare]

    assert differing == []
    assert bare["session_id"] == "s"


@clause("SESSION-1/2/wrong-typed-field-read-as-omitted")
@pytest.mark.one_session("it reads carriers of its own")
@pytest.mark.parametrize("value", JSON_VALUES.values(), ids=JSON_VALUES)
def test_wrongly_typed_field_reads_as_a_missing_one(bench, value):
    bench.start()
    differing = []
    for name in not_taking(value):
        sibling = {"lang": "pt-PT"} if name == "site_id" else {"site_id": "hall"}
        valid = {"session_id": "s", **sibling}
        read = effective({**valid, name: value})
        if read != effective(valid) or not valid.items() <= read.items():
            differing.append(name)

    assert differing == []


@clause("SESSION-1/2/wrong-typed-field-read-as-omitted")
@pytest.mark.one_session("it reads carriers of its own")
def test_wrongly_typed_id_reads_as_a_missing_one(bench):
    bench.start()

    assert effective({"session_id": 7})["session_id"] == "default"


@clause("SESSION-1/2.2/fractional-value-in-integer-field-is-malformed")
@needs("session:auth_level")
@pytest.mark.one_session("it reads carriers of its own")
def test_fraction_in_an_integer_field_reads_as_missing(bench):
    bench.start()

    def level(**fields):
        return call(lambda: session_of({"session_id": "s", **fields}).auth_level)

    assert level(auth_level=2) == 2
    assert level(auth_level=2.5) == level()


@clause("SESSION-1/2/null-field-logged")
@pytest.mark.one_session("it reads carriers of its own")
def test_null_field_is_logged(bench, library_log):
    session_of({"session_id": "s", "site_id": None})

    assert any("site_id" in text for _, text in library_log())


@clause("SESSION-1/2/wrong-typed-field-logged-at-warn")
@pytest.mark.one_session("it reads carriers of its own")
def test_wrongly_typed_field_is_warned_of_with_its_type(bench, library_log):
    unless_refused(lambda: session_of({"session_id": "s", "site_id": 5}))

    warnings = [text for level, text in library_log() if level == "WARNING" and "site_id" in text]

    assert any(re.search(r"\b(number|int|integer)\b", text) for text in warnings), warnings


@clause("SESSION-1/2/null-field-does-not-reject")
def test_utterance_with_null_fields_is_dispatched(core):
    skill = greeter(core)

    hear(core, carrier(core, **dict.fromkeys(OPTIONAL_FIELDS))).one(skill.ran)


@clause("SESSION-1/2/wrong-typed-field-does-not-reject")
@needs("ovos-core")
def test_utterance_with_wrongly_typed_fields_is_dispatched(wire):
    # The in-process bus parses each session itself, more strictly than the real client does.
    wire.start_core()
    skill = greeter(wire)

    for value in JSON_VALUES.values():
        session = carrier(wire, **dict.fromkeys(not_taking(value), value))
        said = {"utterances": [HELLO], "lang": "en-US"}

        wire.emit("recognizer_loop:utterance", said, session=session).one(skill.ran)


@clause("SESSION-1/2.2/omitted-field-does-not-reject")
def test_utterance_with_only_an_id_is_dispatched(core):
    skill = greeter(core)

    hear(core, carrier(core)).one(skill.ran)


@clause("SESSION-1/2.4/unknown-field-does-not-reject")
def test_utterance_with_an_unknown_field_is_dispatched(core):
    skill = greeter(core)

    hear(core, carrier(core, x_future={"a": 1})).one(skill.ran)


INVALID = {
    "language": {"lang": "??"},
    "repeated-language": {"lang": "en-US", "secondary_langs": ["en-US"]},
    "zone": {"location": {"tz": "Nowhere/X"}},
    "handler-entry": {"active_handlers": [{}], "converse_handlers": [{"skill_id": "gone.test"}]},
}


@clause("SESSION-1/6/no-single-field-rejects")
@pytest.mark.parametrize("fields", INVALID.values(), ids=INVALID)
def test_utterance_with_an_invalid_value_is_dispatched(core, fields):
    skill = greeter(core)

    hear(core, carrier(core, **fields), lang="en-US").one(skill.ran)


@clause("SESSION-1/2.4/unknown-field-not-stripped")
def test_unknown_field_rides_the_whole_round(core):
    skill = greeter(core)

    trace = hear(core, carrier(core, x_future={"a": [1]}))

    assert trace.one(skill.ran).session["x_future"] == {"a": [1]}
    assert [speech.session["x_future"] for speech in speeches(trace)] == [{"a": [1]}]
    assert last_session(trace)["x_future"] == {"a": [1]}


def deployment_with_a_denied_skill(core):
    denied, allowed = core.skill(), core.skill()
    first, second = core.stage(denied.handles("go")), core.stage(allowed.handles("go"))
    core.stage()
    core.use_pipeline(first, second)
    core.configure({"lang": "pt-PT", "skills": {"blacklisted_skills": [denied.id]}})
    return denied, allowed, [first, second]


@clause("SESSION-1/2.1/omitted-override-takes-deployment-default")
def test_bare_session_gets_the_configured_pipeline_language_and_denylist(core):
    denied, allowed, stages = deployment_with_a_denied_skill(core)

    trace = hear(core, carrier(core))

    assert asked(trace) == [stage.id for stage in stages]
    trace.one(stages[0].asked, lang="pt-PT")
    trace.one(allowed.ran)
    trace.none(denied.ran)


@clause("SESSION-1/2.1/omitted-override-takes-deployment-default")
def test_bare_session_gets_the_configured_transformers(core):
    chains = [ScriptedTransformer(core, chain) for chain in ("utterance", "metadata")]

    trace = hear(core, carrier(core))

    for transformer in chains:
        trace.one(transformer.asked)


@clause("SESSION-1/3.4/empty-list-means-default")
def test_empty_lists_get_the_configured_pipeline_and_denylist(core):
    denied, allowed, stages = deployment_with_a_denied_skill(core)

    trace = hear(core, carrier(core, pipeline=[], blacklisted_skills=[]))

    assert asked(trace) == [stage.id for stage in stages]
    trace.one(allowed.ran)
    trace.none(denied.ran)


@clause("SESSION-1/3.4/empty-list-means-default")
def test_empty_chain_gets_the_configured_transformers(core):
    transformer = ScriptedTransformer(core, "utterance")

    hear(core, carrier(core, utterance_transformers=[])).one(transformer.asked)


@clause("SESSION-1/3.4/empty-list-means-default")
def test_empty_list_leaves_a_configured_intent_denied(core):
    skill = core.skill()
    denied = skill.handles("denied")
    core.stage(denied)
    core.stage(skill.handles("allowed"))
    core.configure({"intents": {"blacklisted_intents": [denied.topic]}})

    hear(core, carrier(core, blacklisted_intents=[])).one(skill.ran, intent="allowed")


@clause("SESSION-1/3.4/empty-list-means-default")
@pytest.mark.one_session("only the default session is stored")
@pytest.mark.in_process("a denylist that arrives empty")
def test_empty_list_does_to_the_stored_one_what_a_missing_one_does(core):
    skill = greeter(core)

    def denied_after(**fields):
        hear(core, {"session_id": "default", "blacklisted_skills": ["a.test"]})
        sent = hear(core, {"session_id": "default", **fields}).one(skill.ran).session
        return sent.get("blacklisted_skills") or []

    assert denied_after(blacklisted_skills=[]) == denied_after()


@clause("SESSION-1/3.4/redundant-fields-tolerated")
def test_padded_session_is_served_like_a_bare_one(core):
    skill = greeter(core)
    padding = {name: [] for name, kind in FIELD_TYPES.items() if kind is list}
    padding["blacklisted_skills"] = [f"absent{n}.test" for n in range(500)]

    hear(core, carrier(core, lang="en-US", **padding)).one(skill.ran)


@clause("SESSION-1/2.1/omitted-state-record-is-empty")
@needs("session:active_handlers", "session:intent_context")
@pytest.mark.one_session("it uses both kinds at once")
def test_named_session_inherits_no_state_from_the_default_one(core):
    stage, skill = core.stage(), core.skill()
    core.use_pipeline(stage)
    records = ["active_handlers", "converse_handlers", "response_mode", "intent_context"]
    state = {"active": [skill], "conversing": [skill], "awaiting": skill}
    filled = core.say(HELLO, session_id="default", intent_context=mark("topic"), **state)

    session = hear(core, carrier(core)).one(stage.asked).session

    assert all(filled.one(stage.asked).session[name] for name in records)
    assert [name for name in records if session.get(name)] == []


@clause("SESSION-1/2.1/missing-id-resolves-to-default")
@pytest.mark.parametrize("read", [SessionManager.get, Session.from_message], ids=["get", "from"])
@pytest.mark.parametrize(
    "context",
    [{}, {"session": {}}, {"session": {"lang": "en-US"}}],
    ids=["absent", "empty", "no-id"],
)
@pytest.mark.one_session("it reads carriers of its own")
def test_session_without_an_id_is_the_default_one(bench, read, context):
    bench.start()
    message = Message.deserialize(Message("test.topic", {}, context).serialize())

    assert call(lambda: read(message).session_id) == "default"


@clause("SESSION-1/5/key-order-insignificant")
@pytest.mark.one_session("it reads carriers of its own")
def test_session_reads_the_same_in_any_key_order(bench):
    bench.start()
    fields = {"session_id": "s", "lang": "pt-PT", "site_id": "hall", "pipeline": ["b", "a"]}

    forwards, backwards = effective(fields), effective(dict(reversed(fields.items())))

    assert forwards == backwards
    assert fields.items() <= backwards.items()


def taken_from_message(**fields):
    """The library's other reading of a received session, which it offers beside the manager's."""
    message = Message("test.topic", {"lang": "pt-PT"}, {"session": {"session_id": "s", **fields}})
    return call(lambda: registered(Session.from_message(message).serialize()))


@clause("SESSION-1/2/null-field-read-as-omitted")
@pytest.mark.one_session("it reads carriers of its own")
def test_null_language_taken_from_a_message_reads_as_a_missing_one(bench):
    bench.start()

    assert taken_from_message(lang=None)["lang"] == taken_from_message()["lang"]


@clause("SESSION-1/2/wrong-typed-field-read-as-omitted")
@pytest.mark.one_session("it reads carriers of its own")
def test_number_for_the_handlers_taken_from_a_message_reads_as_missing(bench):
    bench.start()

    assert taken_from_message(active_handlers=5) == taken_from_message()


@pytest.mark.parametrize(
    "session_id",
    [
        pytest.param(None, id="null", marks=clause("SESSION-1/2/null-field-does-not-reject")),
        pytest.param(
            ["s"], id="array", marks=clause("SESSION-1/2/wrong-typed-field-does-not-reject")
        ),
    ],
)
@pytest.mark.one_session("the id is of neither kind")
@needs("module:ovos_core.intent_services.manifest")
def test_registration_with_a_malformed_id_is_kept(core, session_id):
    manifest = Manifest(core)

    manifest.register(Intent("a.test", "sound"))
    # A session that the receiving library chokes on is a lost message.
    with suppress(ValueError):
        manifest.register(Intent("a.test", "odd"), under=session_id)

    assert column(manifest.listed(), "intent_name") == ["odd", "sound"]


@clause("SESSION-1/2.4/unknown-field-does-not-reject")
@pytest.mark.one_session("either kind is read by the same code")
def test_unclaimed_field_with_a_name_from_before_the_spec_costs_no_utterance(core):
    skill = greeter(core)

    hear(core, carrier(core, context="kitchen")).one(skill.ran)


@clause("MSG-1/6/key-order-insignificant", "SESSION-1/5/key-order-insignificant")
@needs("session:response_mode")
@pytest.mark.one_session("it reads carriers of its own")
def test_order_of_the_older_waits_does_not_choose_the_holder(bench):
    bench.start()

    def holder(*skills):
        read = effective({"session_id": "s", "utterance_states": dict.fromkeys(skills, "response")})
        return read.get("response_mode", {}).get("skill_id")

    assert holder("a.test", "b.test") == holder("b.test", "a.test")


@clause("SESSION-1/2.1/omitted-override-takes-deployment-default")
@pytest.mark.one_session("it reads carriers of its own")
def test_missing_language_taken_from_a_message_is_the_configured_one(bench):
    bench.configure({"lang": "en-US"})
    bench.start()

    assert taken_from_message()["lang"].lower() == "en-us"


@pytest.mark.parametrize(
    "session",
    [
        pytest.param(
            {"session_id": "default"},
            id="explicit",
            marks=clause("SESSION-1/2.1/absence-is-not-untrusted"),
        ),
        pytest.param({}, id="empty", marks=clause("SESSION-1/2.1/absence-is-not-untrusted")),
        pytest.param(
            {"lang": "en-US"},
            id="no-id",
            marks=clause("SESSION-1/2.2/omitted-field-does-not-reject"),
        ),
    ],
)
@needs("session:active_handlers")
@pytest.mark.one_session("only the default session can go without its id")
def test_pong_counts_in_each_form_of_the_default_session(core, session):
    willing, silent = core.skill(can_stop=None), core.skill(can_stop=None)

    def answer(ping, topic):
        payload = {"skill_id": willing.id, "can_handle": True}
        core.send(ping.reply(topic, payload, {"skill_id": willing.id, "session": dict(session)}))

    core.on("ovos.stop.ping", lambda ping: answer(ping, "ovos.stop.pong"))
    core.on(f"{willing.id}.stop.ping", lambda ping: answer(ping, "skill.stop.pong"))

    trace = core.say("stop", session_id="default", active=[silent, willing])

    is_stopped = bool(trace.all(f"{willing.id}:stop") or trace.all(off_spec(f"{willing.id}.stop")))
    assert is_stopped


@clause("SESSION-1/2/wrong-typed-field-read-as-omitted")
@needs("session:intent_context")
@pytest.mark.one_session("it reads carriers of its own")
def test_fields_beside_a_wrongly_typed_one_are_taken_from_a_message(bench):
    bench.start()

    assert taken_from_message(site_id="hall", output_lang=7) == taken_from_message(site_id="hall")
