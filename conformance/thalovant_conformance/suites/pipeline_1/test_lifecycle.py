"""An utterance from entry to end marker (sections 6.1, 6.2, 6.4, 9 and 11)."""

import time
import uuid
from dataclasses import replace

import pytest

from thalovant_conformance.drivers.actors.busy_skill import busy_skill
from thalovant_conformance.drivers.actors.onlooker import listening_once
from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer, cancelling
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.audio import AudioOutput
from thalovant_conformance.drivers.components.matching import claimed
from thalovant_conformance.drivers.components.polled_skills import conversing, falling_back
from thalovant_conformance.drivers.core import CONVERSE, FALLBACK, STOP
from thalovant_conformance.drivers.dialects.outcomes import slots, speeches, unmatched
from thalovant_conformance.drivers.dialects.polls import listing
from thalovant_conformance.drivers.dialects.stopping import pings, pongs

clause = pytest.mark.clause
needs = pytest.mark.needs

MATCHED, UNMATCHED = "ovos.intent.matched", "ovos.intent.unmatched"
START, COMPLETE, ERROR = (f"ovos.intent.handler.{e}" for e in ("start", "complete", "error"))
CANCELLED, END = "ovos.utterance.cancelled", "ovos.utterance.handled"
# Older cores also need the word that cancelled.
CANCEL = {**cancelling(), "cancel_word": "never mind"}


def rewriting(core, *utterances, **adds):
    return ScriptedTransformer(
        core, "utterance", lambda _, context: (list(utterances), {**context, **adds})
    )


def speaking(core):
    skill = core.skill()
    claim = skill.handles("first", lambda message: skill.shell.speak("hi"))
    core.stage(claim)
    return claim


def ending(core, how):
    """A turn that ends in the given way."""
    handlers = {"raised": RuntimeError("boom"), "timed-out": lambda message: time.sleep(5)}
    core.configure({"intents": {"handler_timeout": 2}})
    if how == "cancelled":
        ScriptedTransformer(core, "utterance", adds=CANCEL)
    elif how == "completed":
        speaking(core)
    elif how in handlers:
        core.stage(core.skill().handles("first", handlers[how]))
    elif how == "stopped":
        from ovos_workshop.skills import OVOSSkill

        return core.say("stop", active=[core.load(OVOSSkill, files={})])
    return core.say("stop everything" if how == "stopped-globally" else "hello")


each_ending = pytest.mark.parametrize(
    "how",
    ["cancelled", "unmatched", "completed", "raised", "timed-out", "stopped", "stopped-globally"],
)


@clause("PIPELINE-1/9.1/orchestrator-subscribes-to-entry")
def test_entry_topic_starts_a_lifecycle(core):
    entry = {"utterances": ["hello"], "lang": "en-US"}

    core.emit("ovos.utterance.handle", entry).some(END)


@clause("PIPELINE-1/11/lifecycle-runs-once")
@pytest.mark.parametrize("mirror", [True, False], ids=["mirrored", "plain"])
def test_lifecycle_runs_once(core, mirror):
    core.configure(mirror=mirror)
    steps = [ScriptedTransformer(core, "utterance"), ScriptedTransformer(core, "metadata")]
    steps.append(core.stage())

    trace = core.say("hello")

    for step in steps:
        trace.one(step.asked)


@clause("PIPELINE-1/6.2/transformers-run-before-matching")
def test_transformers_run_before_matching(core):
    utterance, metadata = rewriting(core, "rewritten"), ScriptedTransformer(core, "metadata")
    stage = core.stage()

    trace = core.say("hello")

    trace.in_order(utterance.asked, stage.asked)
    trace.in_order(metadata.asked, stage.asked)
    assert trace.one(stage.asked).data["utterances"] == ["rewritten"]


@clause("PIPELINE-1/6.1/pipeline-composed-after-metadata-chain")
def test_metadata_transformer_can_reroute_the_utterance(core):
    requested, rerouted = core.stage(), core.stage()
    ScriptedTransformer(
        core,
        "metadata",
        lambda context: {**context, "session": {**context["session"], "pipeline": [rerouted.id]}},
    )

    trace = core.say("hello", pipeline=[requested])

    trace.one(rerouted.asked)
    trace.none(requested.asked)


@clause("PIPELINE-1/6.1/intent-transformers-between-match-and-dispatch")
def test_intent_transformer_works_on_the_winner(core, claim, rival):
    transformer = ScriptedTransformer(core, "intent", adds={"drink": "tea"})
    core.stage(rival)
    stage = core.stage(claim)

    trace = core.say("hello", blacklisted_skills=[rival.skill_id])

    trace.in_order(stage.asked, trace.one(transformer.asked), claim.topic)
    assert slots(trace.one(claim.topic))["drink"] == "tea"


@clause("PIPELINE-1/6.2/empty-list-is-unmatched")
@pytest.mark.parametrize("plugins", ["shipped", "eager"])
def test_no_candidates_left_is_unmatched(core, claim, plugins):
    rewriting(core)
    if plugins == "eager":
        core.stage(replace(claim, utterance="hello"))

    unmatched(core.say("hello"))


@clause("PIPELINE-1/6.2/never-match-on-empty-list")
@pytest.mark.parametrize("emptied_by", ["sender", "transformer"])
def test_no_plugin_is_asked_about_nothing(core, emptied_by):
    transformer = ScriptedTransformer(core, "utterance")
    stage = core.stage()
    core.use_pipeline(stage)
    core.say("hello").one(stage.asked)
    transformer.answer = lambda _, context: ([], context)

    trace = core.say([] if emptied_by == "sender" else "hello")

    trace.none(stage.asked, utterances=[])


@clause("PIPELINE-1/6.2/cancellation-outranks-empty-list")
def test_cancelled_empty_list_is_not_unmatched(core):
    rewriting(core, **CANCEL)

    trace = core.say("hello")

    trace.one(CANCELLED)
    trace.none(UNMATCHED, "complete_intent_failure")


@clause("PIPELINE-1/6.4/completed-sequence")
def test_sequence_of_a_success(core):
    claim = speaking(core)

    trace = core.say("hello")

    trace.in_order(MATCHED, START, COMPLETE, trace.end)
    trace.in_order(MATCHED, claim.topic, "ovos.utterance.speak", trace.end)
    trace.none(UNMATCHED, CANCELLED, ERROR)


@clause("PIPELINE-1/6.4/raised-sequence")
def test_sequence_of_a_failure(core):
    trace = ending(core, "raised")

    trace.in_order(MATCHED, START, ERROR, trace.end)
    trace.none(UNMATCHED, COMPLETE)


@clause("PIPELINE-1/6.4/cancelled-sequence")
def test_sequence_of_a_cancellation(core):
    ScriptedTransformer(core, "utterance", adds=CANCEL)

    trace = core.say("stop everything")

    trace.in_order(trace.one(CANCELLED), trace.end)
    trace.none(MATCHED, UNMATCHED, "complete_intent_failure", "ovos.stop", "mycroft.stop")


@clause("PIPELINE-1/9.5/exactly-one-end-marker")
@each_ending
def test_one_end_marker(core, how):
    ending(core, how)
    core.elapse(10)

    core.everything().one(END)


@clause("PIPELINE-1/9.5/exactly-one-end-marker")
@pytest.mark.parametrize("said", [[], [""], [" "]], ids=["none", "empty", "blank"])
def test_entry_with_nothing_said_has_one_end_marker(core, said):
    core.say(said).one(END)


@clause("PIPELINE-1/6.1/handled-does-not-wait-for-output")
@pytest.mark.parametrize("output", ["absent", "stalled"])
def test_end_marker_does_not_wait_for_speech(core, output):
    def begin_and_stall(speech):
        core.send(speech.forward("recognizer_loop:audio_output_start"))

    speaking(core)
    if output == "stalled":
        core.on("speak", begin_and_stall)

    trace = core.say("hello")

    assert [trace.end.at] == [speech.at for speech in speeches(trace)]


@clause("PIPELINE-1/6.1/handled-does-not-wait-for-output")
@pytest.mark.in_process("it runs an audio service with a scripted transformer")
def test_end_marker_does_not_wait_for_a_slow_tts_transformer(core):
    output = AudioOutput(core, serves_all=True)
    slow = ScriptedTransformer(core, "tts", lambda *given: time.sleep(3) or given)
    claim = speaking(core)

    trace = core.say("hello")
    output.play_out()

    core.everything().one(slow.asked)
    assert trace.end.at == trace.one(f"@{claim.skill_id}.ran").at


@clause("PIPELINE-1/9.3/unmatched-utterances-are-post-transform")
def test_unmatched_reports_the_transformed_text(core):
    rewriting(core, "rewritten")

    assert unmatched(core.say("hello")).data.get("utterances", ["rewritten"]) == ["rewritten"]


@clause("PIPELINE-1/9.3/unmatched-lang-is-round-lang")
def test_unmatched_reports_the_rounds_language(core):
    stage = core.stage()
    entry = core.utterance("hello", lang="pt-PT")
    del entry.data["lang"]

    trace = core.say(entry)

    assert unmatched(trace).data["lang"] == trace.one(stage.asked).data["lang"]


@clause("PIPELINE-1/9.3/unmatched-not-resubmitted")
def test_unmatched_utterance_is_not_fed_back(core):
    unmatched(core.say("hello"))
    core.elapse(60)

    sent = core.everything()
    sent.none("ovos.utterance.handle", "recognizer_loop:utterance")


@clause("PIPELINE-1/9.3/unmatched-not-resubmitted")
def test_no_real_plugin_or_skill_feeds_an_unmatched_utterance_back(tour):
    walk = tour()

    unmatched(walk.rounds["no match"])
    walk.traffic.none("ovos.utterance.handle", "recognizer_loop:utterance")


@clause("PIPELINE-1/9.3/handled-directly-after-unmatched")
def test_end_marker_comes_straight_after_unmatched(core):
    trace = core.say("hello")

    following = [m for m in trace.after(unmatched(trace)) if not m.mirrored and m.topic[0] != "@"]

    assert [message.topic for message in following[:1]] == [END]


@clause("PIPELINE-1/9.1.1/utterance-id-stamped")
def test_first_transformer_sees_the_id(core):
    transformer = ScriptedTransformer(core, "utterance")

    stamp = core.say("hello").one(transformer.asked).context["utterance_id"]

    assert isinstance(stamp, str)
    assert stamp


@clause("PIPELINE-1/9.1.1/utterance-id-stamped")
@pytest.mark.one_session("The id is beside the session.")
def test_id_is_not_stamped_again_after_entry(core, claim):
    transformer = ScriptedTransformer(core, "utterance")
    stage = core.stage(claim)

    trace = core.say("hello")

    stamp = trace.one(transformer.asked).context["utterance_id"]
    later = (trace.one(stage.asked), trace.one(claim.topic), trace.end)
    # An id that is lost on the way is another clause's fault.
    assert {message.context.get("utterance_id", stamp) for message in later} == {stamp}


@clause("PIPELINE-1/9.1.1/entry-id-replaced")
def test_senders_id_is_replaced(core):
    assert core.say("hello", context={"utterance_id": "mine"}).end.context["utterance_id"] != "mine"


@clause("PIPELINE-1/9.1.1/entry-id-replaced")
@pytest.mark.one_session("The id is beside the session.")
def test_senders_id_is_replaced_before_the_first_transformer(core):
    transformer = ScriptedTransformer(core, "utterance")

    trace = core.say("hello", context={"utterance_id": "mine"})

    assert trace.one(transformer.asked).context["utterance_id"] != "mine"


@clause("PIPELINE-1/9.1.1/utterance-id-on-whole-lifecycle")
@each_ending
def test_one_id_from_entry_to_end(core, how):
    trace = ending(core, how)

    events = [*trace.all("ovos.intent.*"), *trace.all("ovos.utterance.*"), *trace.all("*.test:*")]
    messages = [*events, *pings(trace), *pongs(trace)]

    assert len({message.context["utterance_id"] for message in messages}) == 1


@clause("PIPELINE-1/9.1.1/utterance-id-unique")
@pytest.mark.one_session("it uses both kinds at once")
def test_no_two_lifecycles_share_an_id(core):
    rooms = ["default", core.fresh("room"), core.fresh("room")] * 4

    stamps = {core.say("hello", session_id=room).end.context["utterance_id"] for room in rooms}

    assert len(stamps) == len(rooms)


@clause("PIPELINE-1/9.1.1/utterance-id-is-uuid")
@pytest.mark.one_session("the session plays no part in it")
def test_id_is_a_uuid(core):
    call(uuid.UUID, core.say("hello").end.context["utterance_id"])


@clause("PIPELINE-1/9.1.1/utterance-id-opaque")
def test_poll_works_under_any_id(core):
    skill = busy_skill(core)

    match = claimed(
        core,
        f"{STOP}-high",
        "stop",
        active=["gone.test", skill],
        context={"utterance_id": "x y:1"},
    )

    assert pongs(core.everything())
    assert skill.skill_id in (match.skill_id, (match.slots or {}).get("skill_id"))


@clause("PIPELINE-1/9.1.1/utterance-id-opaque")
@pytest.mark.parametrize("poll", ["converse", "fallback"])
def test_other_polls_work_under_any_id(core, poll):
    skill = conversing(core) if poll == "converse" else falling_back(core)
    stage = CONVERSE if poll == "converse" else f"{FALLBACK}-medium"

    match = claimed(core, stage, "hello", context={"utterance_id": "x y:1"}, **listing(skill))

    assert skill.skill_id in (match.skill_id, (match.slots or {}).get("skill_id"))


@clause("PIPELINE-1/9.1.1/utterance-id-opaque")
@pytest.mark.one_session("the session plays no part in it")
def test_stop_goes_alike_under_an_empty_id(core):
    def topics_of_a_stop(utterance_id):
        skill = busy_skill(core)
        stamp = {"utterance_id": utterance_id}
        match = claimed(core, f"{STOP}-high", "stop", active=[skill], context=stamp)
        context = {**stamp, "session": match.updated_session or core.session()}
        trace = core.emit(f"{skill.skill_id}:stop", {}, **context)
        return {seen.topic.replace(skill.skill_id, "skill") for seen in trace} - {"@log"}

    assert topics_of_a_stop("u1") ^ topics_of_a_stop("") == set()


@clause("PIPELINE-1/9.1/orchestrator-subscribes-to-entry")
@pytest.mark.one_session("The core subscribes alike for each id.")
@pytest.mark.in_process("a skill that shares the core's connection")
def test_entry_topic_starts_a_lifecycle_after_a_skill_listened_for_it_once(core):
    entry = {"utterances": ["hello"], "lang": "en-US"}
    listening_once(core, "ovos.utterance.handle")
    core.emit("ovos.utterance.handle", entry).some(END)

    core.emit("ovos.utterance.handle", entry).some(END)
