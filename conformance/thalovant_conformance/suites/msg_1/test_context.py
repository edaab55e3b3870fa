import pytest
from ovos_bus_client.message import Message

from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.base.trace import END_MARKER
from thalovant_conformance.drivers.components import polled_skills
from thalovant_conformance.drivers.components.audio import AudioOutput, sounds
from thalovant_conformance.drivers.components.gui import GuiService, Screen
from thalovant_conformance.drivers.components.listener import TRANSCRIBED, WAKE_WORD, Listener
from thalovant_conformance.drivers.components.sessions import (
    HELLO,
    LISBON,
    ask_which_intent,
    entry,
    greeter,
    last_session,
    on_the_bus,
)
from thalovant_conformance.drivers.core import FALLBACK
from thalovant_conformance.drivers.dialects.outcomes import speeches
from thalovant_conformance.drivers.dialects.spellings import heard_as, subscriptions

clause = pytest.mark.clause


@clause("MSG-1/2.3/unknown-context-keys-ignored")
def test_strange_context_keys_change_nothing(tour):
    assert tour(context={"x_null": None, "x_list": [1, [2]], "x_map": {"a": {}}}).missed == []


@clause("MSG-1/3.3/no-destination-means-broadcast")
def test_utterance_addressed_to_nobody_is_handled(tour):
    assert tour(without=["destination"]).missed == []


@clause("MSG-1/7/routing-keys-and-session-optional")
@pytest.mark.one_session("it sends no session")
def test_utterance_and_query_need_no_context(core):
    skill = greeter(core)
    message = entry(core)
    message.context.clear()

    core.say(message).one(skill.ran)
    assert ask_which_intent(core).data["intent"]


@clause("MSG-1/7/routing-keys-and-session-optional")
def test_no_path_needs_a_routing_key(tour):
    assert tour(without=["source", "destination"]).missed == []


@clause("MSG-1/7/routing-keys-and-session-optional")
@pytest.mark.one_session("it sends no session")
def test_fallback_needs_no_context(core):
    core.use_pipeline(*(f"{FALLBACK}-{tier}" for tier in ("high", "medium", "low")))
    polled_skills.falling_back(core, lambda utterances, lang: True)
    message = core.utterance(HELLO)
    message.context.clear()

    core.say(message).some(polled_skills.HANDLED)


@clause("MSG-1/7/routing-keys-and-session-optional")
@pytest.mark.one_session("it sends no session")
def test_gui_takes_a_request_with_no_context(bench):
    GuiService(bench)
    screen = Screen(bench)
    page = {"page_names": ["SYSTEM_text"], "index": 0, "__from": "tea", "__idle": 60}

    bench.emit(Message("gui.page.show", page, {})).some(screen.shown)


@clause("MSG-1/3.3/no-empty-identifier-emitted")
@pytest.mark.parametrize("key", ["source", "destination"])
def test_empty_identifier_is_not_sent_back(tour, key):
    tour(context={key: ""}).never(
        "an empty identifier",
        lambda m: "" in (m.context.get("source"), m.context.get("destination")),
    )


@clause("MSG-1/3.3/destination-is-one-string")
def test_no_destination_is_an_array(tour):
    tour().never("an array", lambda m: isinstance(m.context.get("destination"), list))


@clause("MSG-1/3.3/destination-is-one-string")
@pytest.mark.one_session("the listener chooses the session")
def test_listener_names_no_array_of_addressees(bench):
    trace = Listener(bench).hear(WAKE_WORD)

    trace.some(TRANSCRIBED)
    on_the_bus(trace).every("*", lambda m: not isinstance(m.context.get("destination"), list))


@clause("MSG-1/3.4/routing-values-opaque")
@pytest.mark.parametrize("source", ["a:b/c", "audio.1", "skills", " Sat,7 "])
def test_any_source_is_served_and_comes_back_verbatim(core, source):
    skill = greeter(core)

    context = core.say(HELLO, context={"source": source}).one(skill.ran).context

    assert source in (context.get("destination"), context.get("source"))


@clause("MSG-1/3.4/routing-values-opaque")
def test_no_path_reads_anything_into_the_routing_values(tour):
    pair = {"source": "skills:Audio/1", "destination": " audio,core "}

    walk = tour(context=pair)

    assert walk.missed == []
    walk.each(
        END_MARKER, "the pair as sent", lambda m: {*map(m.context.get, pair)} == {*pair.values()}
    )


def is_listened_to(bench, listener, **context):
    """Whether a request to listen, with exactly this context, leads to a transcription."""
    bench.start()
    bench.timeline.come_to_rest()
    bench.emit(Message(heard_as("ovos.mic.listen", subscriptions(bench)), {}, context))
    return bool(listener.hear().all(TRANSCRIBED))


@clause("MSG-1/3.3/no-destination-means-broadcast", "MSG-1/7/routing-keys-and-session-optional")
@pytest.mark.one_session("it sends no session")
def test_listener_takes_a_request_with_no_context(bench):
    assert is_listened_to(bench, Listener(bench))


@clause("MSG-1/7/routing-keys-and-session-optional")
@pytest.mark.one_session("it sends no session")
def test_audio_output_takes_a_request_with_no_context(bench):
    audio = AudioOutput(bench)
    bench.start()
    request = audio.message("ovos.utterance.speak", {"utterance": "hello"})
    request.context.clear()

    bench.begin_emit(request)

    assert "hello" in sounds(audio.play_out())


@clause("MSG-1/3.4/routing-values-opaque")
@pytest.mark.one_session("it sends no session")
def test_listener_does_not_look_for_its_name_inside_a_destination(bench):
    listener = Listener(bench)
    assert is_listened_to(bench, listener, destination="audio")

    stranger = is_listened_to(bench, listener, destination="kitchen-sat")
    lookalike = is_listened_to(bench, listener, destination="claudio-sat")

    assert lookalike == stranger


@clause("MSG-1/7/targeted-message-sets-destination")
@pytest.mark.one_session("it sends no session")
def test_answer_is_addressed_to_the_asker(core):
    answer = ask_which_intent(core, source="probe", destination="core")

    assert answer.context["destination"] == "probe"


def answers_stop_poll(core, skill, derive):
    """`derive` makes the answer from the ping, the pong's topic and the payload."""
    payload = {"skill_id": skill.id, "can_handle": True}
    for ping, pong in (
        ("ovos.stop.ping", "ovos.stop.pong"),
        (f"{skill.id}.stop.ping", "skill.stop.pong"),
    ):
        core.on(ping, lambda message, pong=pong: core.send(derive(message, pong, payload)))


def stops(trace, skill):
    return trace.all(f"{skill.id}:stop") or trace.all(off_spec(f"{skill.id}.stop"))


@clause("MSG-1/3.2/source-is-not-producer-identity")
def test_pong_is_not_credited_to_its_source(core):
    answering, named = core.skill(can_stop=None), core.skill(can_stop=None)

    def from_the_other(ping, topic, payload):
        pong = ping.reply(topic, payload, {"skill_id": answering.id})
        pong.context["source"] = named.id
        return pong

    answers_stop_poll(core, answering, from_the_other)

    trace = core.say("stop", active=[named, answering])

    assert stops(trace, answering)
    assert not stops(trace, named)


@clause("MSG-1/5.3/asker-does-not-assume-response-topic")
def test_poll_counts_only_the_topic_that_its_spec_names(core):
    proper, shorthand = core.skill(can_stop=True), core.skill(can_stop=None)
    answers_stop_poll(core, shorthand, lambda ping, topic, payload: ping.response(payload))

    trace = core.say("stop", active=[shorthand, proper])

    assert stops(trace, proper)
    assert not stops(trace, shorthand)


@clause("MSG-1/4.1/set-session-within-a-session")
def test_all_that_a_round_causes_is_in_its_session(core):
    skill = greeter(core)

    trace = core.say(HELLO)

    trace.one(skill.ran)
    on_the_bus(trace).every("*", lambda m: m.session["session_id"] == core.session_id)


@clause("MSG-1/4.1/session-unmodified-outside-boundaries")
@pytest.mark.one_session("on the default session the answer carries the store")
@pytest.mark.in_process("it compares a whole session, to which a live run adds")
def test_answer_to_a_query_has_the_session_as_sent(core):
    session = core.session(site_id="hall", location=LISBON, pipeline=["none"])

    assert ask_which_intent(core, session=dict(session)).session == session


@clause("MSG-1/4.1/unowned-fields-carried-through")
@pytest.mark.parametrize(
    ("field", "value"),
    [("site_id", "hall"), ("persona_id", "butler"), ("x_future", {"a": [1]})],
    ids=["site_id", "persona_id", "unknown"],
)
def test_activation_leaves_other_fields_alone(core, field, value):
    skill = greeter(core)

    trace = core.say(HELLO, **{field: value})

    assert trace.one(skill.ran).session[field] == value
    assert [speech.session[field] for speech in speeches(trace)] == [value]
    assert last_session(trace)[field] == value


@clause("MSG-1/2.3/unknown-context-keys-ignored")
@pytest.mark.one_session("the session plays no part in it")
@pytest.mark.parametrize("key", ["stt_lang", "valid_langs"])
def test_odd_value_under_a_key_that_no_spec_defines_costs_no_utterance(core, key):
    skill = greeter(core)

    core.say(HELLO, context={key: 5}).one(skill.ran)
