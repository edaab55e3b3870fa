"""How the converse plugin asks the owners, and whom it chooses."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.candidates import OMITTED
from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.components import matching, polled_skills
from thalovant_conformance.drivers.dialects.outcomes import speeches, unmatched
from thalovant_conformance.drivers.dialects.polls import (
    converse_pings,
    first,
    heard,
    listing,
    owners,
    takers,
    timing_settings,
    window,
)
from thalovant_conformance.drivers.dialects.stopping import stopped

from ...drivers.core import CONVERSE, PADACIOSO

clause = pytest.mark.clause


def poll_length(core, silent):
    trace = core.say("hello", **listing(*silent))
    return unmatched(trace).at - first(converse_pings(trace), "a ping").at


@clause("CONVERSE-1/2.1/missing-list-is-empty")
@pytest.mark.parametrize("options", [{}, listing()], ids=["missing", "empty"])
def test_nobody_is_polled_without_a_list(core, owner, options):
    owner(True, uninvited=True)

    assert matching.offer(core, CONVERSE, "hello", **options) is None
    assert converse_pings(core.everything()) == []


@clause("CONVERSE-1/4.1/eligible-set-is-converse-handlers")
@pytest.mark.needs("session:converse_handlers")
def test_active_list_makes_nobody_eligible(core, owner):
    listed, merely_active = owner(True), owner(True)

    trace = core.say("hello", conversing=[(listed, 20)], active=[(merely_active, 10)])

    assert takers(trace, "converse") == [listed.id]


@clause("CONVERSE-1/4.1/most-recent-claimer-wins")
def test_newest_claimer_wins(core, owner):
    oldest, middle, newest = owner(True), owner(True), owner(False)

    trace = core.say("hello", **listing(newest, middle, oldest))

    assert takers(trace, "converse") == [middle.id]


@clause("CONVERSE-1/4.1/most-recent-claimer-wins")
@pytest.mark.needs("session:converse_handlers")
@pytest.mark.one_session("The list is read alike for each id.")
def test_place_in_the_list_outranks_a_stamp_from_a_fast_clock(core, owner):
    head, skewed = owner(True), owner(True)

    assert takers(core.say("hello", **listing((head, 5), (skewed, -5))), "converse") == [head.id]


@clause("CONVERSE-1/4.1/tie-goes-to-head", "PIPELINE-1/7.1/recency-tie-goes-to-head")
def test_tie_goes_to_the_head(core, owner):
    a, b = owner(True), owner(True)

    for head, tail in ((a, b), (b, a)):
        trace = core.say("hello", **listing((head, 5), (tail, 5)))

        assert takers(trace, "converse") == [head.id]


@clause("CONVERSE-1/4.1/arrival-order-irrelevant")
def test_newest_claimer_wins_though_it_answers_last(core, owner):
    older, newer = owner(True), owner(True, after=0.2)

    assert takers(core.say("hello", **listing(newer, older)), "converse") == [newer.id]


@clause("CONVERSE-1/4.1/poll-in-parallel", "CONVERSE-1/4.2/one-bounded-window")
def test_five_silent_owners_cost_one_window(core):
    crowd = [f"silent{n}.test" for n in range(5)]

    assert poll_length(core, crowd) == pytest.approx(poll_length(core, crowd[:1]), abs=0.1)


@clause("CONVERSE-1/4.2/default-timeout-half-second")
def test_silent_owner_is_given_half_a_second(core):
    assert poll_length(core, ["silent.test"]) == pytest.approx(0.5, abs=0.1)


@clause("CONVERSE-1/4.2/aggregate-ceiling")
def test_deployer_can_lengthen_the_window(core, owner):
    longer = dict.fromkeys(timing_settings("converse_service"), 0.9)
    core.configure({"skills": {"converse": longer}, "intents": {CONVERSE: longer}})
    slow = owner(True, after=0.7)

    # Just activated, since one of those settings may be the owners' time-to-live.
    trace = core.say("hello", **listing((slow, 0)))

    assert converse_pings(trace)
    assert takers(trace, "converse") == [slow.id]


@clause("CONVERSE-1/4.1/skip-blacklisted-owners")
def test_blacklisted_owner_is_not_waited_for(core, owner):
    allowed, barred = owner(True), owner(None)

    trace = core.say("hello", **listing(barred, allowed), blacklisted_skills=[barred])

    assert trace.one(allowed.ran).at == first(converse_pings(trace), "a ping").at
    trace.none(f"{barred.id}.converse.ping")


@clause("CONVERSE-1/4.1/skip-blacklisted-owners")
def test_blacklisted_owner_never_gets_the_utterance(core, owner):
    allowed, barred = owner(True), owner(True)

    trace = core.say("hello", **listing(barred, allowed), blacklisted_skills=[barred])

    assert takers(trace, "converse") == [allowed.id]


@clause("CONVERSE-1/4.1/claim-yields-converse-match")
def test_claim_ends_the_matching(core, owner):
    skill = owner(True)

    trace = core.say("hello", **listing(skill))

    assert takers(trace, "converse") == [skill.id]
    trace.none("ovos.intent.unmatched", "complete_intent_failure")


@clause("CONVERSE-1/4.1/claim-yields-converse-match")
def test_parrot_echoes_a_phrase_that_an_intent_would_match(core):
    core.use_pipeline(CONVERSE, f"{PADACIOSO}-high")
    parrot = polled_skills.published(core, "ovos-skill-parrot")
    core.say("start parrot mode")

    trace = core.say("start parrot mode", **listing(parrot))

    assert [speech.data["utterance"] for speech in speeches(trace)] == ["start parrot mode"]


@clause("CONVERSE-1/4.1/no-claim-declines")
def test_next_stage_runs_when_all_decline(core, owner):
    core.use_pipeline(CONVERSE, f"{PADACIOSO}-high")
    decliners, later = [owner(False), owner(False)], core.skill()
    later.handles("feed", samples=["feed the zebra"])

    trace = core.say("feed the zebra", **listing(*decliners))

    trace.one(later.ran)
    assert takers(trace, "converse") == []


@clause("CONVERSE-1/4.1/no-claim-declines")
@pytest.mark.needs("session:response_mode")
@pytest.mark.one_session("The window is judged alike for each id.")
def test_nothing_matches_when_a_former_holder_declines(core, owner):
    former = owner(False)

    unmatched(core.say("hello", **listing(former), response_mode=window(former, -5)))


@clause("CONVERSE-1/4.1/no-claim-declines")
@pytest.mark.one_session("an empty list does not clear the stored one of `default`")
def test_parrot_that_is_no_owner_leaves_the_phrase_to_its_intent(core):
    core.use_pipeline(CONVERSE, f"{PADACIOSO}-high")
    parrot = polled_skills.published(core, "ovos-skill-parrot")
    core.say("start parrot mode")

    trace = core.say("start parrot mode", **listing())

    trace.some(f"{parrot.skill_id}:*")
    assert "start parrot mode" not in [speech.data["utterance"] for speech in speeches(trace)]


@clause("CONVERSE-1/4.2/poll-is-not-a-dispatch")
def test_poll_fires_no_handler(core, owner):
    skill = owner(False)

    trace = core.say("hello", **listing(skill))

    assert converse_pings(trace)
    trace.none(f"{skill.id}:*", "ovos.intent.handler.*", "mycroft.skill.handler.*")


@clause("CONVERSE-1/4.2/one-broadcast-ping")
def test_one_broadcast_asks_everyone(core, owner):
    core.say("hello", **listing(owner(False), owner(False))).one("ovos.converse.ping")


@clause("CONVERSE-1/4.2/ping-names-nobody")
def test_ping_names_no_candidate(core, owner):
    skill = owner(False)

    ping = first(converse_pings(core.say("hello", **listing(skill))), "a ping")

    assert "skill_id" not in ping.data
    assert skill.id not in repr(ping.raw_data)


@clause("CONVERSE-1/4.2/ping-is-a-reply")
def test_ping_is_a_reply_with_the_whole_session(core, owner):
    skill = owner(False)

    trace = core.say("hello", **listing(skill), site_id="porch", blacklisted_skills=["x.test"])

    ping = first(converse_pings(trace), "a ping")
    assert (ping.context["source"], ping.context["destination"]) == ("core", "client")
    assert (ping.session["session_id"], ping.session["site_id"]) == (core.session_id, "porch")
    assert (owners(ping), ping.session["blacklisted_skills"]) == ([skill.id], ["x.test"])


@clause("CONVERSE-1/4.2/ping-is-a-reply")
def test_ping_has_the_clients_own_session_fields_too(core, owner):
    trace = core.say("hello", **listing(owner(False)), x_mood="curious")

    if converse_pings(trace) and not trace.all("ovos.converse.ping"):
        probes.guard("topic:ovos.converse.ping", "the older poll's ping is no reply at all")
    assert first(converse_pings(trace), "a ping").session.get("x_mood") == "curious"


@clause("CONVERSE-1/4.2/ping-payload")
@pytest.mark.parametrize("stated", [True, False], ids=["lang-in-data", "lang-in-session"])
def test_ping_has_the_candidates_and_the_language(core, owner, stated):
    core.configure({"secondary_langs": ["pt-PT"]})
    entry = core.utterance(["um", "dois"], **listing(owner(False)), lang="pt-PT")
    if not stated:
        del entry.data["lang"]

    ping = first(converse_pings(core.say(entry)), "a ping")

    assert (ping.data["utterances"], ping.data["lang"]) == (["um", "dois"], "pt-PT")


@clause("CONVERSE-1/4.2/silence-counts-as-decline")
def test_silent_owner_has_declined_and_stays_listed(core, owner):
    willing, silent = owner(True), owner(None)

    trace = core.say("hello", **listing(silent, willing))

    assert takers(trace, "converse") == [willing.id]
    assert silent.id in owners(trace.one(willing.ran))


@clause(
    "CONVERSE-1/4.2/ceiling-selects-from-pongs-in-hand",
    "CONVERSE-1/4.2/match-bound-covers-ceiling",
)
def test_claim_behind_silent_owners_survives_the_longest_poll(core, owner):
    willing = owner(True, after=0.1)

    trace = core.say("hello", **listing(*(f"silent{n}.test" for n in range(8)), willing))

    assert takers(trace, "converse") == [willing.id]


@clause("CONVERSE-1/4.2/foreign-pong-ignored")
def test_unlisted_claimer_is_ignored(core, owner):
    listed = owner(False, after=0.1)
    owner(True, uninvited=True)
    assert takers(core.say("hello", **listing(listed)), "converse") == []

    listed.now_answers(True)

    assert takers(core.say("hello", **listing(listed)), "converse") == [listed.id]


@clause("CONVERSE-1/4.2/late-pong-ignored")
@pytest.mark.parametrize("lateness", [0.1, 20], ids=["just", "long"])
def test_late_claim_is_ignored(core, owner, lateness):
    late = owner(None)
    late.answers(True, after=poll_length(core, [late]) + lateness)

    trace = core.say("hello", **listing(late))
    core.elapse(30)

    unmatched(trace)
    assert takers(core.everything(), "converse") == []


@clause("CONVERSE-1/4.2/late-pong-ignored", "CONVERSE-1/4.2/silence-counts-as-decline")
@pytest.mark.one_session("The window is the same for each id.")
def test_late_claim_is_ignored_when_a_second_language_is_tried(core, owner):
    late = owner(None)
    core.configure({"secondary_langs": ["pt-PT"], "intents": {"multilingual_matching": True}})
    timeout = poll_length(core, [late]) / len(converse_pings(core.everything()))
    late.answers(True, after=timeout + 0.1)

    assert takers(core.say("hello", **listing(late)), "converse") == []


@clause("CONVERSE-1/4.2/malformed-result-is-false")
@pytest.mark.parametrize("result", [1, "true", OMITTED], ids=["one", "text", "missing"])
def test_malformed_result_is_a_decline(core, owner, result):
    malformed, willing = owner(result), owner(True, after=0.1)

    assert takers(core.say("hello", **listing(malformed, willing)), "converse") == [willing.id]


@clause("CONVERSE-1/4.2/first-valid-pong-wins")
@pytest.mark.parametrize("verdict", [True, False], ids=["claims-first", "declines-first"])
def test_owner_cannot_change_its_mind(core, owner, verdict):
    fickle, slow = owner(verdict), owner(True, after=0.2)
    fickle.answers(not verdict, after=0.1)

    trace = core.say("hello", **listing(fickle, slow))

    assert takers(trace, "converse") == [(fickle if verdict else slow).id]


@clause("CONVERSE-1/4.2/first-valid-pong-wins")
def test_refusal_of_an_earlier_utterance_does_not_use_up_the_answer(core, owner):
    skill = owner(None)
    core.say("first", **listing(skill))
    skill.answers(False, stale=True)
    skill.answers(True, after=0.1)

    assert takers(core.say_next("second"), "converse") == [skill.id]


@clause("CONVERSE-1/4.2/pong-bound-to-its-utterance")
@pytest.mark.parametrize("elsewhere", [False, True], ids=["same-session", "other-session"])
def test_claim_for_an_earlier_utterance_is_ignored(core, owner, elsewhere):
    laggard, willing = owner(None), owner(True, after=0.1)
    laggard.answers(True, stale=True)
    room = core.fresh("room") if elsewhere else core.session_id
    core.say("first", **listing(laggard), session_id=room)

    trace = core.say("second", **listing(laggard, willing))

    assert takers(trace, "converse") == [willing.id]


@clause("CONVERSE-1/4.2/pong-bound-to-its-utterance")
@pytest.mark.one_session("Pongs are told apart alike for each id.")
def test_claim_for_an_earlier_utterance_does_not_decide_a_trial_match(core, owner):
    laggard = owner(None)
    laggard.answers(True, stale=True)
    core.say("first", **listing(laggard))
    request = "intent.service.intent.get"
    if not heard(core, request, ""):
        probes.guard(f"topic:{request}", "this core offers no trial match")

    data = {"utterance": "second", "lang": "en-US"}
    trace = core.emit(request, data, session=core.session(**listing(laggard)))

    if not converse_pings(trace):
        probes.guard(f"topic:{request}", "this core's trial match holds no poll")
    matched = trace.one(off_spec("intent.service.intent.reply")).data["intent"] is not None
    assert not matched


@clause("CONVERSE-1/4.1/claim-yields-converse-match")
@pytest.mark.one_session("Pongs are told apart alike for each id.")
def test_claim_is_a_trial_match_though_the_owner_refused_an_earlier_utterance(core, owner):
    laggard = owner(None)
    core.say("first", **listing(laggard))
    laggard.answers(False, stale=True)
    laggard.answers(True, after=0.1)
    request = "intent.service.intent.get"
    if not heard(core, request, ""):
        probes.guard(f"topic:{request}", "this core offers no trial match")

    data = {"utterance": "second", "lang": "en-US"}
    trace = core.emit(request, data, session=core.session(**listing(laggard)))

    if not converse_pings(trace):
        probes.guard(f"topic:{request}", "this core's trial match holds no poll")
    match = trace.one(off_spec("intent.service.intent.reply")).data["intent"] or {}
    assert match.get("skill_id") == laggard.id


@clause("CONVERSE-1/4.2/first-valid-pong-wins")
@pytest.mark.one_session("The window is the same for each id.")
def test_owner_cannot_change_its_mind_when_a_second_language_is_tried(core, owner):
    fickle = owner(False, after=0.1)
    fickle.answers(True, after=0.15)
    core.configure({"secondary_langs": ["pt-PT"], "intents": {"multilingual_matching": True}})

    trace = core.say("hello", **listing(fickle))

    assert converse_pings(trace)
    assert takers(trace, "converse") == []


def declining(owner, code):
    skill = owner(None)
    skill.answers(False, error_code=code)
    return skill


@clause("CONVERSE-1/4.4/done-owner-removed-on-claim")
def test_owner_that_is_done_is_unlisted_when_another_claims(core, owner):
    done, willing = declining(owner, "done"), owner(True)

    trace = core.say("hello", **listing(done, willing))

    assert owners(trace.one(willing.ran)) == [willing.id]


@clause("CONVERSE-1/4.4/done-without-claim-changes-nothing")
def test_owner_that_is_done_stays_when_nobody_claims(core, owner):
    done = declining(owner, "done")

    end = core.say("hello", **listing(done)).end
    done.now_answers(True)
    trace = core.say_next("hello again")

    assert owners(end) == [done.id]
    assert takers(trace, "converse") == [done.id]


@clause("CONVERSE-1/4.4/done-has-no-other-effect")
@pytest.mark.needs("session:active_handlers")
def test_done_is_otherwise_a_plain_decline(core, owner):
    done, winner, loser = declining(owner, "done"), owner(True), owner(True)

    trace = core.say("hello", **listing(done, winner, loser))

    assert takers(trace, "converse") == [winner.id]
    assert loser.id in owners(trace.one(winner.ran))
    assert sorted(trace.one(winner.ran).handlers()) == sorted([done.id, winner.id, loser.id])


@clause("CONVERSE-1/4.4/unknown-codes-opaque")
def test_unknown_code_is_a_plain_decline(core, owner):
    odd, willing = declining(owner, "xyzzy"), owner(True)

    trace = core.say("hello", **listing(odd, willing))

    assert takers(trace, "converse") == [willing.id]
    assert odd.id in owners(trace.one(willing.ran))


@clause("CONVERSE-1/5.4/interrupt-does-not-unlist")
def test_interrupted_owner_stays_listed(core, owner):
    killed, willing = declining(owner, "killed"), owner(True)

    trace = core.say("hello", **listing(killed, willing))

    assert killed.id in owners(trace.one(willing.ran))


@clause("CONVERSE-1/5.4/interrupt-does-not-unlist")
@pytest.mark.needs("session:converse_handlers")
def test_owner_that_is_stopped_in_mid_poll_stays_listed(core, owner):
    undecided = owner(None, can_stop=True)
    undecided.handles("stop")
    polling = core.begin_saying("hello", **listing(undecided))
    core.elapse(0.1)

    core.say("stop", **listing(undecided))
    end = polling.finish().some("ovos.utterance.handled")[-1]

    assert stopped(core.everything()) == [undecided.id]
    assert owners(end) == [undecided.id]


@clause("CONVERSE-1/4.2/malformed-result-is-false")
@pytest.mark.one_session("It is about the pong's payload.")
def test_verdict_under_another_polls_name_is_no_result(core, owner):
    malformed, willing = owner(None), owner(True, after=0.1)
    malformed.answers(OMITTED, can_handle=True)

    trace = core.say("hello", **listing(malformed, willing))

    if not trace.all("ovos.converse.ping"):
        probes.guard("topic:ovos.converse.ping", "the older poll's verdict is can_handle")
    assert takers(trace, "converse") == [willing.id]


@clause("CONVERSE-1/4.1/claim-yields-converse-match")
@pytest.mark.one_session("The policy is the deployment's.")
@pytest.mark.parametrize("mode", ["whitelist", "blacklist"])
def test_claim_that_the_plugins_policy_admits_is_a_match(core, owner, mode):
    skill = owner(True)
    lists = {"converse_whitelist": [skill.id], "converse_blacklist": ["other.test"]}
    core.configure({"skills": {"converse": {"converse_mode": mode, **lists}}})

    assert takers(core.say("hello", **listing(skill)), "converse") == [skill.id]


@clause("CONVERSE-1/3.2/prune-before-poll")
@pytest.mark.one_session("The lifetime is the deployment's.")
def test_owner_past_the_configured_lifetime_is_not_polled(core, owner):
    core.configure({"skills": {"converse": {"timeout": 10}}})
    stale, fresh = owner(True), owner(True)

    assert takers(core.say("hello", **listing((stale, 20))), "converse") == []
    assert takers(core.say("hello", **listing((fresh, 5))), "converse") == [fresh.id]
