"""The dispatch, its announcement and the active-handler list (sections 7 and 9.2)."""

import time
from dataclasses import replace

import pytest

from thalovant_conformance.drivers.core import CONVERSE, STOP
from thalovant_conformance.drivers.dialects.outcomes import slots, traffic
from thalovant_conformance.drivers.dialects.stopping import stopped

clause = pytest.mark.clause
needs = pytest.mark.needs

lists_handlers = needs("session:active_handlers")
UNPUSHED = ["converse", "response", "stop", "common_query"]


def reserved(core, name):
    """A claim under a reserved name, which only the script handles."""
    skill = core.skill()
    skill.deafen(f"{skill.id}.stop", f"{skill.id}:{name}")
    return skill.handles(name)


@clause("PIPELINE-1/7/dispatch-topic")
def test_dispatch_topic(core, claim):
    core.stage(claim)

    core.say("hello").one(f"{claim.skill_id}:first")


@clause("PIPELINE-1/4.1/utterance-forwarded-verbatim")
def test_winning_candidate_is_forwarded_verbatim(core, claim):
    core.stage(replace(claim, utterance=" Two! ", slots={"utterance": "one"}))

    assert core.say(["one", " Two! "]).one(claim.topic).data["utterance"] == " Two! "


@clause("PIPELINE-1/4.3/slots-forwarded-uninterpreted", "INTENT-3/7/handler-gets-slot-map")
def test_slots_are_forwarded_as_they_are(core, claim):
    core.stage(replace(claim, slots={"n": "007", "lang": "klingon"}))

    received = slots(core.say("hello").one(claim.topic))

    assert (received["n"], received["lang"]) == ("007", "klingon")


@clause("PIPELINE-1/7.1/dispatch-payload")
def test_dispatch_payload(core, claim):
    core.stage(claim)

    data = core.say("hello").one(claim.topic).data

    assert (data["lang"], data["utterance"], data["slots"]) == ("en-US", "hello", {})


@clause("PIPELINE-1/7.1/dispatch-carries-session")
def test_dispatch_carries_the_session(core, claim):
    core.stage(claim)

    session = core.say("hello", site_id="attic").one(claim.topic).session

    assert (session["session_id"], session["site_id"]) == (core.session_id, "attic")


@clause("PIPELINE-1/7.1/dispatch-is-a-reply")
def test_dispatch_is_a_reply(core, claim):
    core.stage(claim)

    context = core.say("hello").one(claim.topic).context

    assert (context["source"], context["destination"]) == ("core", "client")


@clause("PIPELINE-1/7.1/dispatch-is-a-reply")
@pytest.mark.one_session("The routing keys are beside the session.")
def test_dispatch_of_a_broadcast_utterance_is_addressed_to_its_source(core, claim):
    core.stage(claim)
    utterance = core.utterance("hello")
    del utterance.context["destination"]

    assert core.say(utterance).one(claim.topic).context["destination"] == "client"


@clause("PIPELINE-1/7.1/skill-id-stamped")
def test_skill_id_is_stamped_over_the_senders(core, claim):
    core.stage(claim)

    trace = core.say("hello", context={"skill_id": "sender.test"})

    assert trace.one(claim.topic).context["skill_id"] == claim.skill_id


@clause("PIPELINE-1/7.1/pipeline-id-stamped")
def test_pipeline_id_is_stamped(core, claim):
    core.stage()
    winner = core.stage(claim)

    trace = core.say("hello", context={"pipeline_id": "stale"})

    assert trace.one(claim.topic).context["pipeline_id"] == winner.id


@clause("PIPELINE-1/7.1/pipeline-id-stamped")
def test_self_match_has_one_id_under_both_keys(core):
    stage = core.stage(tiered=True)
    own = stage.answer = core.skill(skill_id=stage.id).handles("own")

    context = core.say("hello", pipeline=[f"{stage.id}-low"]).one(own.topic).context

    assert context["pipeline_id"] == context["skill_id"] == stage.id


@clause("PIPELINE-1/7.0/self-match-dispatched-like-any")
def test_plugin_can_claim_for_itself(core, claim):
    stage = core.stage(claim)
    core.use_pipeline(stage)
    own = core.skill(skill_id=stage.id).handles(claim.intent)
    usual = core.say("hello")
    stage.answer = own

    trace = core.say("hello")

    assert traffic(trace) == [topic.replace(claim.skill_id, stage.id) for topic in traffic(usual)]
    pushed = [stage.id if one == claim.skill_id else one for one in usual.end.handlers()]
    assert trace.one(own.topic).handlers()[:1] == pushed[:1]


@clause("PIPELINE-1/7.1/active-handler-pushed")
def test_dispatch_pushes_its_skill(core, claim):
    core.stage(claim)

    dispatch = core.say("hello", active=[("other.test", 100)]).one(claim.topic)

    assert dispatch.handlers() == [claim.skill_id, "other.test"]
    pushed, other = dispatch.session["active_handlers"]
    assert other["activated_at"] + 100 <= pushed["activated_at"] <= time.time()


@clause("PIPELINE-1/7.1/active-handler-deduplicated")
@lists_handlers
def test_push_replaces_the_older_entry(core, claim):
    core.stage(claim)

    dispatch = core.say("hello", active=["other.test", claim.skill_id]).one(claim.topic)
    core.elapse(5)
    again = core.say_next("hello").one(claim.topic)

    assert dispatch.handlers() == again.handlers() == [claim.skill_id, "other.test"]
    pushed, other = dispatch.session["active_handlers"]
    assert again.session["active_handlers"][0]["activated_at"] > pushed["activated_at"]
    assert pushed["activated_at"] > other["activated_at"]


@clause("PIPELINE-1/7.1/push-applied-after-updated-session")
@lists_handlers
def test_push_lands_on_the_updated_session(core, claim):
    core.stage(replace(claim, session_edits={"active_handlers": [], "active_skills": []}))

    assert core.say("hello", active=["other.test"]).one(claim.topic).handlers() == [claim.skill_id]


@clause("PIPELINE-1/7.1/push-suppressed-for-non-activating-names")
@lists_handlers
@pytest.mark.parametrize("name", UNPUSHED)
def test_reserved_name_is_not_pushed(core, name):
    claim = reserved(core, name)
    core.use_pipeline(core.stage(claim))

    for active in (["other.test"], ["other.test", claim.skill_id]):
        session = core.session(active=active)
        dispatch = core.say("hello", session=session).one(claim.topic)

        assert dispatch.session["active_handlers"] == session["active_handlers"]


@clause("PIPELINE-1/7.1/suppression-keyed-on-intent-name", "PIPELINE-1/7.1/active-handler-pushed")
@lists_handlers
@pytest.mark.parametrize("plugin_id", [STOP, CONVERSE], ids=["stop", "converse"])
def test_ordinary_name_is_pushed_whichever_plugin_matched(core, claim, plugin_id):
    core.use_pipeline(core.stage(claim, plugin_id=plugin_id))

    assert core.say("hello").one(claim.topic).handlers() == [claim.skill_id]


@clause("PIPELINE-1/7.3/fallback-pushes")
@lists_handlers
def test_fallback_is_pushed(core):
    claim = reserved(core, "fallback")
    core.stage(claim)

    assert core.say("hello").one(claim.topic).handlers() == [claim.skill_id]


@clause("PIPELINE-1/7.3/fallback-pushes")
@lists_handlers
@pytest.mark.one_session("The push is the same for each id.")
def test_fallback_is_pushed_though_its_skill_stood_down_during_the_match(core):
    claim = reserved(core, "fallback")
    core.stage(lambda *_: time.sleep(2) or claim)
    turn = core.begin_saying("hello")
    core.elapse(1)

    # As ovos-workshop's `deactivate` does, say at the end of an earlier turn's work.
    own = {"skill_id": claim.skill_id}
    core.begin_emit("intent.service.skills.deactivate", own, **own)

    assert turn.finish().one(claim.topic).handlers() == [claim.skill_id]


@clause("PIPELINE-1/7.3/reserved-dispatch-is-ordinary")
@pytest.mark.parametrize("name", [*UNPUSHED, "fallback"])
def test_reserved_name_is_dispatched_like_any(core, claim, name):
    def outline(trace, claim):
        stamps = [trace.one(claim.topic).context.get(key) for key in ("pipeline_id", "source")]
        assert trace.one(claim.topic).context["skill_id"] == claim.skill_id
        return stamps, [m.topic for m in (*trace.all("ovos.intent.*"), trace.end)]

    special = reserved(core, name)
    stage = core.stage(claim)
    usual = outline(core.say("hello"), claim)
    stage.answer = special

    assert outline(core.say("hello"), special) == usual


@clause("PIPELINE-1/7.1/recency-is-highest-activated-at")
def test_latest_handler_is_found_by_time_not_position(core):
    older, newer = core.skill(can_stop=True), core.skill(can_stop=True)

    assert stopped(core.say("stop", active=[(older, 20), (newer, 5)]))[:1] == [newer.id]


@clause("PIPELINE-1/7.1/recency-tie-goes-to-head")
def test_of_equals_the_head_is_latest(core):
    one, other = core.skill(can_stop=True), core.skill(can_stop=True)

    assert stopped(core.say("stop", active=[(one, 5), (other, 5)]))[:1] == [one.id]
    assert stopped(core.say("stop", active=[(other, 5), (one, 5)]))[:1] == [other.id]


@clause("PIPELINE-1/9.2/matched-precedes-dispatch")
def test_match_is_announced_first(core, claim):
    core.stage(claim)

    trace = core.say("hello")

    trace.in_order(trace.one("ovos.intent.matched"), claim.topic)


@clause("PIPELINE-1/9.2/matched-payload")
def test_announcement_payload(core, claim):
    stage = core.stage(replace(claim, slots={"drink": "tea"}))

    data = core.say("hello").one("ovos.intent.matched").data

    assert (data["skill_id"], data["pipeline_id"]) == (claim.skill_id, stage.id)
    assert (data["lang"], data["utterance"], data["slots"]) == ("en-US", "hello", {"drink": "tea"})
    assert data["intent_name"] == claim.intent
