"""How persona_id is set, carried and cleared."""

import pytest
from ovos_bus_client.session import Session, SessionManager

from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer, build_anew
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.personas import (
    ASK,
    CHAT,
    MAIN,
    RELEASE,
    SUMMON,
    dispatch,
    repliers,
    returned,
    spoken,
)
from thalovant_conformance.drivers.dialects import default_session, outcomes

clause = pytest.mark.clause
has_field = pytest.mark.needs("session:persona_id")
on_default = pytest.mark.one_session("the clause is about `default`")
per_session = pytest.mark.usefixtures("session_personas")

DISMISSED = "ovos.persona.dismissed"
SIGNALS = ("ovos.persona.activated", DISMISSED)
DEFAULT = {"session_id": "default"}


@clause("PERSONA-1/3/persona-id-propagates")
def test_id_survives_derivations_and_a_round_trip(bench):
    bench.start()
    session = {"session_id": bench.session_id, "persona_id": "alice"}
    message = bench.message("test.cause", session=session)
    default_session.store(message)

    derived = [message.forward("test.a"), message.reply("test.b"), message.response()]

    for carrier in (each.context["session"] for each in derived):
        again = call(lambda carrier=carrier: Session.deserialize(carrier).serialize()) or {}
        assert (carrier.get("persona_id"), again.get("persona_id")) == ("alice", "alice")


@clause("PERSONA-1/3/persona-id-propagates")
@pytest.mark.one_session("only `default` has a copy in each process")
@pytest.mark.parametrize("derive", ["forward", "reply"])
def test_id_survives_a_derivation_outside_the_core(bench, derive):
    bench.start()
    message = bench.message("test.cause", session={**DEFAULT, "persona_id": "alice"})

    derived = call(getattr(message, derive), "test.effect")

    assert derived.context["session"].get("persona_id") == "alice"


@clause("PERSONA-1/3/omit-rather-than-empty")
@has_field
def test_session_without_a_persona_has_no_such_field(bench):
    bench.start()

    carrier = call(Session(bench.session_id).serialize) or {}

    assert carrier.get("session_id") == bench.session_id
    assert "persona_id" not in carrier


@clause("PERSONA-1/3/persona-id-persists-across-utterances")
@per_session
def test_persona_stays_for_later_utterances(personas, core):
    trace = core.say(SUMMON.format("alice"))

    for _ in range(2):
        trace = core.say(CHAT, session=dict(returned(trace).session))
        assert dispatch(trace).session["persona_id"] == "alice"
        assert returned(trace).session["persona_id"] == "alice"


@clause("PERSONA-1/3/persona-id-persists-across-utterances")
@per_session
def test_persona_stays_when_the_session_bars_its_release(personas, core):
    release = dispatch(core.say(RELEASE, persona_id="alice", session_id="elsewhere")).topic
    outcomes.unmatched(core.say(RELEASE, persona_id="alice", blacklisted_intents=[release]))

    assert core.say_next(CHAT).end.session.get("persona_id") == "alice"


@clause("PERSONA-1/4/sessions-start-without-persona")
def test_new_session_has_no_persona(personas, core):
    core.say(SUMMON.format("alice"))

    trace = core.say(CHAT, session_id="elsewhere")

    assert not outcomes.unmatched(trace).session.get("persona_id")


@clause("PERSONA-1/5/self-summon-is-confirmed")
def test_summon_is_confirmed(personas, core):
    trace = core.say(SUMMON.format("alice"))

    assert spoken(trace.after(dispatch(trace)))


@clause("PERSONA-1/5/one-off-query-keeps-session")
@pytest.mark.parametrize("current", [None, "bob"], ids=["none", "bob"])
def test_one_off_question_changes_no_persona(personas, core, current):
    fields = personas.active(current) if current else {}

    trace = core.say(ASK.format("alice"), **fields)
    ending = returned(trace).session

    assert repliers(trace) == ["alice"]
    assert (ending.get("persona_id") or None) == fields.get("persona_id")
    assert repliers(core.say(CHAT, **fields)) == ([current] if current else [])


@clause("PERSONA-1/5/external-summon-is-honoured")
def test_client_summons_by_setting_the_id(personas, core):
    assert repliers(core.say(CHAT, persona_id="alice")) == ["alice"]


@clause("PERSONA-1/5/unknown-id-is-not-rejected")
@has_field
def test_unknown_id_travels_on(personas, core):
    skill = core.skill()
    personas.then(core.stage(skill.handles("shrug")))

    trace = core.say(CHAT, persona_id="ghost")

    trace.one(skill.ran)
    assert trace.end.session["persona_id"] == "ghost"


@clause("PERSONA-1/6/global-stop-clears-persona")
@has_field
def test_global_stop_dismisses(personas, core):
    trace = core.say("stop everything", persona_id="alice")

    assert not trace.end.session.get("persona_id")


@clause("PERSONA-1/6/default-session-omission-keeps-persona")
@per_session
@on_default
def test_default_session_keeps_its_persona(personas, core):
    core.say(SUMMON.format("alice"), session=DEFAULT)

    trace = core.say(CHAT, session=DEFAULT)

    assert dispatch(trace).session["persona_id"] == "alice"


@clause("PERSONA-1/6/default-session-explicit-clear")
@per_session
@pytest.mark.parametrize("by", ["release", "updated-session"])
@on_default
def test_default_session_is_cleared_explicitly(personas, core, by):
    clearing = core.stage()
    core.use_pipeline(clearing, MAIN)
    assert repliers(core.say(CHAT, session={**DEFAULT, "persona_id": "alice"})) == ["alice"]

    if by == "updated-session":
        clearing.answer = core.skill().handles("clear", session_edits={"persona_id": None})
    core.say(RELEASE, session=DEFAULT)
    clearing.answer = None

    assert not outcomes.unmatched(core.say(CHAT, session=DEFAULT)).session.get("persona_id")


@clause("PERSONA-1/6/named-session-omission-dismisses")
@per_session
@pytest.mark.one_session("the clause is about named sessions")
def test_id_that_the_client_dropped_is_not_put_back(personas, core):
    first = core.stage()
    core.use_pipeline(first, MAIN)
    assert returned(core.say(SUMMON.format("alice"))).session["persona_id"] == "alice"

    trace = core.say(CHAT)

    assert not trace.one(first.asked).session.get("persona_id")
    assert not returned(trace).session.get("persona_id")


@clause("PERSONA-1/4/main-stage-declines-without-persona")
@per_session
@pytest.mark.one_session("only a named session is dismissed by omission")
def test_client_dismisses_by_dropping_the_id(personas, core):
    assert returned(core.say(SUMMON.format("alice"))).session["persona_id"] == "alice"

    assert repliers(core.say(CHAT)) == []


@clause("PERSONA-1/7.5/declined-match-changes-nothing")
@has_field
def test_id_set_by_a_declining_stage_is_discarded(core):
    def meddle(utterances, lang, message):
        SessionManager.get(message).persona_id = "alice"

    core.stage(meddle)
    skill = core.skill()
    core.stage(skill.handles("go"))

    trace = core.say(CHAT)

    assert not trace.one(skill.ran).session.get("persona_id")
    assert not trace.end.session.get("persona_id")


@clause("PERSONA-1/11/signals-only-for-own-transitions")
@per_session
def test_changes_by_the_client_are_not_signalled(personas, core):
    assert repliers(core.say(CHAT, persona_id="alice")) == ["alice"]
    core.say(CHAT, persona_id="bob")
    core.say(CHAT)

    core.everything().none(*SIGNALS)


@clause("PERSONA-1/11/signals-only-for-own-transitions")
@per_session
@pytest.mark.one_session("only a named session is dismissed by omission")
def test_dismissal_by_the_client_is_not_signalled_later(personas, core):
    assert returned(core.say(SUMMON.format("alice"))).session["persona_id"] == "alice"

    trace = core.say(RELEASE)

    assert "alice" not in [signal.data["persona_id"] for signal in trace.all(DISMISSED)]


@clause("PERSONA-1/11/signals-only-for-own-transitions")
@per_session
def test_release_that_another_plugin_matched_is_not_signalled(personas, core):
    rival, skill = core.stage(), core.skill(skill_id="persona")
    core.use_pipeline(rival, MAIN)
    rival.answer = skill.handles(personas.claimed(RELEASE, persona_id="alice").intent_name)

    trace = core.say(RELEASE, persona_id="alice")

    trace.one(skill.ran)
    trace.none(*SIGNALS)


@clause("PERSONA-1/11/signal-payload")
@per_session
def test_signals_name_persona_and_session(personas, core):
    dispatch(core.say(SUMMON.format("alice")))
    dispatch(core.say(RELEASE, persona_id="alice"))

    signals = [each for topic in SIGNALS for each in core.everything().all(topic)]
    if not signals:
        probes.guard(SIGNALS[0], "this plugin sends neither of the optional signals")
    for signal in signals:
        assert (signal.data["persona_id"], signal.data["session_id"]) == ("alice", core.session_id)


@clause("PERSONA-1/11/signal-payload")
@per_session
@pytest.mark.one_session("it is about the id, whichever session has it")
def test_dismissal_names_no_persona_with_a_similar_id(personas, core):
    if not core.say(RELEASE, persona_id="alice", session_id="elsewhere").all(DISMISSED):
        probes.guard(DISMISSED, "this plugin does not send the optional signal")

    signals = core.say(RELEASE, persona_id="malice").all(DISMISSED)

    assert {signal.data["persona_id"] for signal in signals} <= {"malice"}


@clause("PERSONA-1/6/default-session-explicit-clear")
@per_session
@on_default
def test_clear_outlasts_an_intent_chain_that_builds_a_new_match(core):
    skill = core.skill()
    clearing = core.stage(skill.handles("clear", session_edits={"persona_id": None}))
    transformer = ScriptedTransformer(core, "intent", build_anew)

    trace = core.say(CHAT, session={**DEFAULT, "persona_id": "alice"})
    clearing.answer = None
    later = core.say(CHAT, session=DEFAULT)

    trace.one(transformer.asked)
    assert trace.one(clearing.asked).session["persona_id"] == "alice"
    kept = [m.session.get("persona_id") for m in (trace.one(skill.ran), later.one(clearing.asked))]
    assert not any(kept), kept


@clause("PERSONA-1/5/self-summon-is-confirmed")
@per_session
@pytest.mark.one_session("it is about the words, whichever session has them")
def test_summon_with_a_word_of_release_is_confirmed_as_a_summon(personas, core):
    name = "one stop shop"
    personas.host(name)
    # The plugin chooses its commands, so first see that this is one.
    usual = dispatch(core.say(SUMMON.format(name), session_id="elsewhere"))
    assert usual.session["persona_id"] == name

    trace = core.say(SUMMON.format(name), persona_id="alice")

    assert dispatch(trace).topic == usual.topic
    assert spoken(trace)


@clause("PERSONA-1/5/one-off-query-keeps-session")
@per_session
@pytest.mark.one_session("it is about the words, whichever session has them")
def test_one_off_question_with_a_word_of_release_keeps_the_persona(personas, core):
    question = "ask bob about how to remove a stain"
    # The plugin chooses its commands, so first see that this is one.
    assert repliers(core.say(question)) == ["bob"]

    trace = core.say(question, persona_id="alice")

    assert (repliers(trace), returned(trace).session.get("persona_id")) == (["bob"], "alice")
