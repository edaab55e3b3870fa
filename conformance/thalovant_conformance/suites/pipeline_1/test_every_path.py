"""The rules on each dispatch and each round, with the installed plugins and real skills."""

from collections import Counter

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.core import CONVERSE, FALLBACK, PADACIOSO, STOP
from thalovant_conformance.drivers.dialects.outcomes import speeches

clause = pytest.mark.clause

MATCHED, END = "ovos.intent.matched", "ovos.utterance.handled"
START, COMPLETE, ERROR = (f"ovos.intent.handler.{e}" for e in ("start", "complete", "error"))
PAST_THE_HANDLER_LIMIT = 310

announces_dispatches = pytest.mark.needs("module:ovos_core.intent_services.dispatcher")


def dispatches(walk):
    """Each start event with its dispatch, which is known by its place, whatever its topic."""
    found = {}
    for leg, trace in walk.rounds.items():
        for start in trace.all(START):
            found[leg] = start, next(m for m in trace.after(start) if not m.mirrored)
    assert "intent" in found
    return found


@clause("PIPELINE-1/7/dispatch-topic")
@announces_dispatches
def test_each_dispatch_is_on_its_skills_topic(tour):
    strays = [
        dispatch.topic
        for start, dispatch in dispatches(tour()).values()
        if dispatch.topic != f"{start.data['skill_id']}:{start.data['intent_name']}"
    ]

    assert strays == []


@clause("PIPELINE-1/7.1/skill-id-stamped")
@announces_dispatches
def test_each_dispatch_names_its_skill(tour):
    for leg, (start, dispatch) in dispatches(tour(context={"skill_id": "stale.test"})).items():
        assert dispatch.context["skill_id"] == start.data["skill_id"] != "stale.test", leg


@clause("PIPELINE-1/7.1/pipeline-id-stamped")
@announces_dispatches
def test_each_dispatch_names_its_plugin(tour):
    expected = {"intent": PADACIOSO, "fallback": FALLBACK, "converse": CONVERSE, "stop": STOP}

    found = dispatches(tour(context={"pipeline_id": "stale"}))

    assert {
        leg: found[leg][1].context["pipeline_id"] for leg in expected if leg in found
    } == expected


@clause("PIPELINE-1/7.1/dispatch-is-a-reply")
@announces_dispatches
def test_each_dispatch_is_a_reply(tour):
    for leg, (_, dispatch) in dispatches(tour()).items():
        context = dispatch.context
        assert (context["source"], context["destination"]) == (
            "core",
            "client",
        ), leg


@clause("PIPELINE-1/7.1/dispatch-carries-session")
@announces_dispatches
def test_each_dispatch_has_the_session(core, tour):
    for leg, (_, dispatch) in dispatches(tour(session={"site_id": "attic"})).items():
        session = dispatch.session
        assert (session["session_id"], session["site_id"]) == (core.session_id, "attic"), leg


@clause("PIPELINE-1/9.2/matched-precedes-dispatch")
@announces_dispatches
def test_each_dispatch_was_announced(tour):
    walk = tour()

    for leg, (_, dispatch) in dispatches(walk).items():
        walk.legs[leg].before(dispatch).one(MATCHED)


@clause("PIPELINE-1/8.1/one-start-one-terminal")
@announces_dispatches
def test_each_dispatch_has_one_start_and_one_terminal_event(core, tour):
    tour()
    core.elapse(PAST_THE_HANDLER_LIMIT)
    trace = core.everything()

    if not any("utterance_id" in event.context for event in trace.some(START)):
        probes.guard("feature:utterance_id", "this ovos-core has no id to tell its rounds apart")

    def per_lifecycle(*topics):
        return Counter(e.context["utterance_id"] for topic in topics for e in trace.some(topic))

    assert set(per_lifecycle(START).values()) == {1}
    assert per_lifecycle(COMPLETE, ERROR) == per_lifecycle(START)


@clause("PIPELINE-1/9.5/exactly-one-end-marker")
def test_each_round_has_one_end_marker(tour):
    counts = {leg: len(trace.all(END)) for leg, trace in tour().rounds.items()}

    assert {leg: count for leg, count in counts.items() if count != 1} == {}


@clause("PIPELINE-1/9.1.1/utterance-id-kept-after-entry")
@announces_dispatches
@pytest.mark.one_session("The tour takes both kinds.")
def test_no_message_of_a_round_bears_another_id(tour):
    stamps = {
        leg: {message.context.get("utterance_id") for message in trace.all("*")} - {None}
        for leg, trace in tour().rounds.items()
    }
    if not any(stamps.values()):
        probes.guard("feature:utterance-id", "this ovos-core stamps no utterance_id: upgrade it")

    assert [leg for leg, ids in stamps.items() if len(ids) > 1] == []


@clause("PIPELINE-1/9.1.1/utterance-id-on-whole-lifecycle")
def test_each_round_has_one_id_throughout(tour):
    topics = ("ovos.intent.*", "ovos.utterance.*", "*.ping", "*.pong", "*.test:*")

    def id_of(trace):
        return trace.some("ovos.utterance.*")[0].context["utterance_id"]

    strays = {
        message.topic
        for trace in tour().rounds.values()
        for topic in topics
        for message in trace.all(off_spec(topic))
        if message.context.get("utterance_id") != id_of(trace)
    }

    assert sorted(strays) == []


@clause("PIPELINE-1/9.6/speak-derived-from-dispatch")
def test_each_speech_has_its_dispatchs_context(core, tour):
    spoken = speeches(tour(context={"trace": "kept"}).traffic)

    assert spoken
    for speech in spoken:
        assert (speech.session["session_id"], speech.context["trace"]) == (core.session_id, "kept")
        assert speech.context["skill_id"], speech
