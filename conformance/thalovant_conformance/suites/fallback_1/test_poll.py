"""The willingness contest."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.candidates import OMITTED
from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.core import FALLBACK
from thalovant_conformance.drivers.dialects.outcomes import unmatched
from thalovant_conformance.drivers.dialects.polls import fallback_pings, first, heard, takers
from thalovant_conformance.drivers.dialects.versions import PLUGGABLE_CORE

clause = pytest.mark.clause


def ping_of(trace):
    return first(fallback_pings(trace), "a ping")


def poll_length(core):
    trace = core.say("flibber")
    return unmatched(trace).at - ping_of(trace).at


@clause("FALLBACK-1/6.1/one-broadcast-ping")
def test_one_broadcast_asks_the_whole_pool(core, fallback):
    for priority in (55, 60, 65):
        fallback(priority, False)

    core.say("flibber").one("ovos.fallback.ping")


@clause("FALLBACK-1/6.1/ping-is-a-reply")
def test_ping_is_a_reply_to_the_utterance(core, fallback):
    fallback(60, False)

    trace = core.say("flibber")

    ping = ping_of(trace)
    assert (ping.context["source"], ping.context["destination"]) == ("core", "client")
    assert ping.session["session_id"] == core.session_id
    assert ping.context.get("utterance_id") == trace.end.context.get("utterance_id")


@clause("FALLBACK-1/6.1/ping-payload")
def test_ping_has_the_candidates_and_the_resolved_language(core, fallback):
    core.configure({"secondary_langs": ["pt-PT"]})
    fallback(60, False)
    entry = core.utterance(["um", "dois"], lang="pt-PT")
    del entry.data["lang"]

    ping = ping_of(core.say(core.admit(entry)))

    assert (ping.data["utterances"], ping.data["lang"]) == (["um", "dois"], "pt-PT")


@clause("FALLBACK-1/6.1/foreign-utterance-id-discarded")
@pytest.mark.parametrize("utterance_id", ["another-round", OMITTED], ids=["other", "missing"])
def test_pong_for_another_utterance_is_discarded(fallback, chosen, utterance_id):
    stray, honest = fallback(55, None), fallback(60, after=0.1)
    stray.answers(True, context={"utterance_id": utterance_id})

    assert chosen() == [honest.id]


@clause("FALLBACK-1/6.1/foreign-utterance-id-discarded", "FALLBACK-1/6.2/nobody-willing-declines")
@pytest.mark.one_session("Pongs are told apart alike for each id.")
def test_claim_for_an_earlier_utterance_does_not_decide_a_trial_match(core, fallback):
    fallback(60, None).answers(True, stale=True)
    core.say("first")
    request = "intent.service.intent.get"
    if not heard(core, request, ""):
        probes.guard(f"topic:{request}", "this core offers no trial match")

    trace = core.emit(request, {"utterance": "second", "lang": "en-US"}, session=core.session())

    if not fallback_pings(trace):
        probes.guard(f"topic:{request}", "this core's trial match holds no poll")
    matched = trace.one(off_spec("intent.service.intent.reply")).data["intent"] is not None
    assert not matched


@clause("FALLBACK-1/6.1/foreign-session-discarded")
def test_pong_from_another_session_is_discarded(core, fallback, chosen):
    stray, honest = fallback(55, None), fallback(60, after=0.1)
    for room in sorted({"porch", "default"} - {core.session_id}):
        stray.answers(True, context={"session": {"session_id": room}})

    assert chosen() == [honest.id]


@clause("FALLBACK-1/6.1/foreign-session-discarded")
def test_overlapping_rounds_of_two_sessions_stay_apart(core, fallback):
    best, second = fallback(55, after=0.3), fallback(60, after=0.2)

    other = core.begin_saying("flibber", session_id="porch", blacklisted_skills=[best])
    core.elapse(0.15)
    core.say("flibber")
    other.finish()

    rounds = [core.everything().of_session(room) for room in ("porch", core.session_id)]
    assert [takers(trace, "fallback") for trace in rounds] == [[second.id], [best.id]]


@clause("FALLBACK-1/6.1/one-bounded-window")
def test_five_silent_skills_cost_one_window(core, fallback):
    fallback(55, None)
    alone = poll_length(core)

    for priority in range(60, 64):
        fallback(priority, None)

    assert poll_length(core) == pytest.approx(alone, abs=0.1)


@clause("FALLBACK-1/6.1/default-ceiling-half-second")
def test_silent_skill_is_given_half_a_second(core, fallback):
    fallback(60, None)

    assert poll_length(core) == pytest.approx(0.5, abs=0.1)


@clause("FALLBACK-1/6.1/silence-counts-as-decline")
@pytest.mark.parametrize("lateness", [0.1, 20], ids=["just", "long"])
def test_late_claim_never_counts(core, fallback, lateness):
    late = fallback(55, None)
    late.answers(True, after=poll_length(core) + lateness)
    prompt = fallback(60)

    core.say("flibber")
    core.elapse(30)

    assert takers(core.everything(), "fallback") == [prompt.id]


@clause("FALLBACK-1/6.1/silence-counts-as-decline")
@pytest.mark.one_session("The window is the same for each id.")
def test_late_claim_does_not_count_when_a_second_language_is_tried(core, fallback, chosen):
    core.configure({"secondary_langs": ["pt-PT"], "intents": {"multilingual_matching": True}})
    late = fallback(55, None)
    window = poll_length(core) / len(fallback_pings(core.everything()))
    late.answers(True, after=window + 0.1)

    assert chosen() == []


@clause("FALLBACK-1/6.1/match-bound-covers-ceiling")
def test_claim_survives_the_full_window(fallback, chosen):
    _, willing = fallback(55, None), fallback(60)

    assert chosen() == [willing.id]


@clause("FALLBACK-1/6.1/malformed-pong-counts-as-decline")
@pytest.mark.parametrize("verdict", [1, "true", OMITTED], ids=["one", "text", "missing"])
def test_malformed_pong_is_a_decline(fallback, chosen, verdict):
    _, honest = fallback(55, verdict), fallback(60)

    assert chosen() == [honest.id]


@clause("FALLBACK-1/6.1/close-early-when-all-answered")
def test_window_closes_when_all_have_declined(core, fallback):
    fallback(55, False)
    fallback(60, False, after=0.1)

    assert poll_length(core) < 0.2


@clause("FALLBACK-1/6.1/close-early-when-claim-unbeatable")
def test_window_closes_on_a_claim_that_nobody_can_beat(core, fallback):
    best, _ = fallback(55), fallback(60, None)

    trace = core.say("flibber")

    assert trace.one(best.ran).at - ping_of(trace).at < 0.2


@clause("FALLBACK-1/6.1/arrival-order-irrelevant")
def test_best_claim_wins_though_it_comes_last(fallback, chosen):
    _, best = fallback(60), fallback(55, after=0.2)

    assert chosen() == [best.id]


@clause("FALLBACK-1/6.1/arrival-order-irrelevant")
@pytest.mark.one_session("Pongs are told apart alike for each id.")
@pytest.mark.parametrize("delay", [0.1, 0.3], ids=["best-first", "best-last"])
def test_best_claim_wins_a_trial_match_after_a_late_refusal(core, fallback, delay):
    best, _ = fallback(55, None), fallback(60, after=0.2)
    core.say("first")
    best.answers(False, stale=True)
    best.answers(True, after=delay)
    request = "intent.service.intent.get"
    if not heard(core, request, ""):
        probes.guard(f"topic:{request}", "this core offers no trial match")

    trace = core.emit(request, {"utterance": "second", "lang": "en-US"}, session=core.session())

    if not fallback_pings(trace):
        probes.guard(f"topic:{request}", "this core's trial match holds no poll")
    match = trace.one(off_spec("intent.service.intent.reply")).data["intent"] or {}
    # An older core names the skill only in the topic of the match.
    assert best.id in (match.get("skill_id") or match.get("intent_name", ""))


@clause("FALLBACK-1/6.2/first-willing-in-pool-selected")
def test_first_willing_skill_is_chosen(fallback, chosen):
    _, middle, _ = fallback(65), fallback(60), fallback(55, False)

    assert chosen() == [middle.id]


@clause("FALLBACK-1/6.2/first-willing-in-pool-selected")
@pytest.mark.needs("session:fallback_handlers")
@pytest.mark.one_session("The pool is ordered alike for each id.")
def test_first_willing_skill_of_a_reordered_pool_is_chosen(fallback, chosen):
    last, middle, head = fallback(55), fallback(60), fallback(65, False)

    assert chosen(fallback_handlers=[head, middle, last]) == [middle.id]


@clause("FALLBACK-1/6.2/nobody-willing-declines")
def test_nothing_matches_when_all_decline(core, fallback):
    fallback(55, False)
    fallback(60, False)

    trace = core.say("flibber")

    trace.in_order(ping_of(trace), unmatched(trace))
    assert takers(trace, "fallback") == []


@clause("FALLBACK-1/6.2/nobody-willing-declines")
@pytest.mark.one_session("The window is the same for each id.")
def test_nothing_matches_in_a_second_language_that_the_skill_declines(core, fallback):
    core.configure({"secondary_langs": ["pt-PT"], "intents": {"multilingual_matching": True}})
    skill = fallback(55, None)
    window = poll_length(core) / len(fallback_pings(core.everything()))

    # It claims the first language too late, and declines the second in time.
    skill.answers(True, after=window + 0.1)
    turn = core.begin_saying("flibber")
    core.elapse(0.1)
    skill.now_answers(False, after=0.3)

    trace = turn.finish()
    assert takers(trace, "fallback") == []
    trace.in_order(ping_of(trace), unmatched(trace))


def untiered_round(core, fallback):
    """Silent skills of far-apart priorities, behind one entry that names no tier."""
    core.use_pipeline(FALLBACK)
    fallback(3, None)
    alone = poll_length(core)
    fallback(60, None)
    fallback(95, None)
    return alone, core.say("flibber")


@clause("FALLBACK-1/6.1/one-broadcast-ping")
@pytest.mark.one_session("The pool is the same for each id.")
@pytest.mark.any_spelling("It counts the pings.")
@pytest.mark.needs(PLUGGABLE_CORE)
def test_stage_without_a_range_asks_once(core, fallback):
    _, trace = untiered_round(core, fallback)

    assert len(fallback_pings(trace)) == 1


@clause("FALLBACK-1/6.1/one-bounded-window")
@pytest.mark.one_session("The pool is the same for each id.")
@pytest.mark.needs(PLUGGABLE_CORE)
def test_stage_without_a_range_waits_once(core, fallback):
    alone, trace = untiered_round(core, fallback)

    assert round((unmatched(trace).at - ping_of(trace).at) / alone) == 1


@clause("FALLBACK-1/6.1/foreign-session-discarded")
@pytest.mark.one_session("A pong with no session is foreign only to a named round.")
def test_pong_with_no_session_does_not_decide_a_named_round(fallback, chosen):
    stray, honest = fallback(55, None), fallback(60, after=0.1)
    stray.answers(True, context={"session": OMITTED})

    assert chosen() == [honest.id]
