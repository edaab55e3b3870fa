"""Gathering answers, and choosing among them."""

import pytest

from thalovant_conformance.drivers.actors.contestant import NEVER, OLD_REQUEST, REQUEST
from thalovant_conformance.drivers.components import matching
from thalovant_conformance.drivers.components.common_query import (
    COLLECTION_CEILING,
    PLUGIN,
    POLL_CEILING,
    QUESTION,
    RERANKED,
    answer_of,
    requests,
)

clause = pytest.mark.clause

#: For a plugin that looks at the clock in steps.
SLACK = 0.25
LONGEST = POLL_CEILING + COLLECTION_CEILING + SLACK


@clause("COMMON-QUERY-1/2.1/match-runs-the-whole-contest")
def test_match_blocks_until_it_has_the_answer(contest):
    contest.contestant("Paris", after=1)

    winner, took = contest.timed()

    assert winner == "Paris"
    assert took >= 1


@clause("COMMON-QUERY-1/7/requests-go-out-in-parallel")
def test_claimants_are_asked_together(contest, core):
    slow = [contest.contestant(answer, after=1) for answer in ("Paris", "Lyon")]

    trace = core.say(QUESTION)

    assert requests(trace)
    for claimant in slow:
        assert requests(trace.after(trace.one(claimant.gave))) == []


@clause("COMMON-QUERY-1/7.1.1/unrequested-responder-is-discarded")
def test_answer_of_a_skill_that_never_claimed_does_not_count(contest, core):
    intruder = contest.contestant("Lyon", 1.0, pong=None)
    contest.contestant("Paris", 0.6, after=0.2)
    for topic in (REQUEST, OLD_REQUEST):
        core.on(topic, intruder.respond)

    assert contest.winner() == "Paris"


@clause("COMMON-QUERY-1/7.2/collection-ceiling-is-hard")
def test_collection_ends_at_the_ceiling(contest, core):
    contest.limit_collection()
    contest.contestant("never", after=NEVER)

    winner, took = contest.timed()

    assert requests(core.everything())
    assert winner is None
    assert took <= LONGEST


@clause("COMMON-QUERY-1/7.2/close-when-all-responded")
@pytest.mark.parametrize("second", ["Lyon", None], ids=["answers", "declines"])
def test_collection_ends_with_the_last_response(contest, second):
    contest.contestant("Paris")
    contest.contestant(second, 0.6)

    winner, took = contest.timed()

    assert winner == "Paris"
    assert took <= POLL_CEILING + SLACK


@clause("COMMON-QUERY-1/7.2/extend-only-for-outstanding-claimants")
@pytest.mark.parametrize("last", ["Lyon", None], ids=["answers", "declines"])
def test_extended_window_closes_when_nobody_is_left(contest, last):
    contest.configure(max_response_wait=10)
    contest.contestant("Paris")
    contest.contestant(last, 0.6, after=3.5)

    winner, took = contest.timed()

    assert winner == "Paris"
    assert took <= POLL_CEILING + 3.5 + SLACK


@clause("COMMON-QUERY-1/7.2/silent-claimant-counts-as-decline")
def test_answer_after_the_ceiling_is_a_decline(contest):
    contest.limit_collection()
    contest.contestant("Paris", 0.6)
    contest.contestant("Lyon", 1.0, after=LONGEST + 1)

    assert contest.winner() == "Paris"


@clause(
    "COMMON-QUERY-1/7.2/collection-ceiling-is-hard",
    "COMMON-QUERY-1/7.2/silent-claimant-counts-as-decline",
)
@pytest.mark.one_session("The ceiling is the same for each id.")
def test_answer_just_after_the_ceiling_is_not_collected(contest):
    contest.configure(max_response_wait=2.02)
    contest.contestant("Paris", 0.6)
    contest.contestant("Lyon", 0.85, after=2.08)

    assert contest.winner() == "Paris"


@clause("COMMON-QUERY-1/7.2/size-window-from-latency")
def test_window_fits_an_answer_without_a_hint(contest):
    contest.contestant("Paris", after=2.5)

    assert contest.winner() == "Paris"


@clause("COMMON-QUERY-1/7.2/latency-never-raises-ceiling")
@pytest.mark.parametrize(
    ("latency_ms", "after", "limit"),
    [(60_000, NEVER, LONGEST), (4_000, 0, POLL_CEILING + SLACK)],
    ids=["silent", "prompt"],
)
def test_latency_hint_keeps_nothing_open(contest, core, latency_ms, after, limit):
    contest.limit_collection()
    contest.contestant("Paris", after=after, pong={"latency_ms": latency_ms})

    winner, took = contest.timed()

    assert requests(core.everything())
    assert winner == (None if after else "Paris")
    assert took <= limit


@clause("COMMON-QUERY-1/7.2/implausible-latency-is-ignored")
def test_implausible_hints_do_no_harm(contest):
    for number, hint in enumerate([-5, "soon", 999_999]):
        contest.contestant(str(hint), 0.6 + number / 10, after=1, pong={"latency_ms": hint})
        assert contest.winner() == str(hint)


@clause("COMMON-QUERY-1/8/low-confidence-is-dropped")
@pytest.mark.parametrize(("conf", "winner"), [(0.69, None), (0.7, "Paris")], ids=["under", "at"])
def test_minimum_confidence(contest, core, conf, winner):
    contest.configure(min_self_confidence=0.7)
    contest.contestant("Paris", conf)

    assert contest.winner() == winner
    assert requests(core.everything())


@clause("COMMON-QUERY-1/8/low-confidence-is-dropped")
@pytest.mark.one_session("The minimum is the same for each id.")
def test_minimum_of_zero_drops_nothing(contest):
    contest.configure(min_self_confidence=0)
    contest.contestant("Paris", 0.0)

    assert contest.winner() == "Paris"


@clause("COMMON-QUERY-1/8/blacklisted-skills-are-dropped")
def test_blacklisted_answer_is_dropped(contest):
    best, other = contest.contestant("Lyon", 0.85), contest.contestant("Paris", 0.6)

    assert contest.winner(blacklisted_skills=[best.id]) == "Paris"
    assert contest.winner(blacklisted_skills=[best.id, other.id]) is None


@clause("COMMON-QUERY-1/8/blacklisted-skills-are-dropped")
def test_blacklisted_skill_cannot_clear_itself_in_its_response(contest, core):
    cleared = {"session": {"session_id": core.session_id, "blacklisted_skills": ["other.test"]}}
    barred = contest.contestant("Lyon", 0.85, context=cleared)
    contest.contestant("Paris", 0.6)

    assert contest.winner(blacklisted_skills=[barred.id]) == "Paris"


@clause("COMMON-QUERY-1/8/blacklisted-skills-are-dropped")
def test_late_answer_of_a_skill_blacklisted_since_has_no_bearing_on_the_result(contest, core):
    contest.limit_collection()
    contest.configure(min_conf=0.7)
    barred_conf = 0.9
    barred = contest.contestant("Lyon", barred_conf, after=LONGEST + 1)
    contest.contestant("Paris", 0.6, after=2)

    contest.begin("u1")
    core.elapse(LONGEST)
    disturbed = contest.begin("u2", blacklisted_skills=[barred.id])
    core.elapse(30)

    core.everything().some(barred.gave)
    undisturbed = contest.offer(blacklisted_skills=[barred.id])
    assert contest.winner_of(disturbed) == answer_of(undisturbed)
    if undisturbed is not None:
        assert barred_conf not in matching.Match.of(disturbed.work.result).slots.values()


@clause("COMMON-QUERY-1/5.1/selection-uses-live-session")
def test_blacklist_added_by_the_time_of_match_applies(contest, core):
    best = contest.contestant("Lyon", 0.85)
    contest.contestant("Paris", 0.7)
    core.say(QUESTION, pipeline=["ovos-converse-pipeline-plugin"])

    assert contest.winner(blacklisted_skills=[best.id]) == "Paris"


@clause("COMMON-QUERY-1/5.1/selection-uses-live-session")
def test_choice_is_not_made_with_the_session_of_an_overlapping_match(contest, core):
    contest.limit_collection()
    contest.configure(extension_time=COLLECTION_CEILING)
    barred = contest.contestant("Lyon", 0.85, after=4)
    contest.contestant("Paris", 0.6, after=0.5)
    contest.contestant("never", after=NEVER)

    # One contest reaches its ceiling, and another begins, while the judged one is open.
    contest.begin("u1")
    core.elapse(3)
    judged = contest.begin("u2", blacklisted_skills=[barred.id])
    core.elapse(3)
    contest.begin("u3", blacklisted_skills=[barred.id])
    core.elapse(30)

    core.everything().some(barred.gave)
    assert contest.winner_of(judged) != "Lyon"


@clause("COMMON-QUERY-1/8/fast-win-is-off-by-default")
def test_confident_answer_does_not_cut_the_contest_short(contest):
    contest.contestant("Lyon", 0.92)
    contest.contestant("Paris", 0.99, after=1)

    assert contest.winner() == "Paris"


@clause("COMMON-QUERY-1/8/wait-for-all-claimants")
def test_slow_claimant_that_said_so_is_awaited(contest):
    contest.limit_collection()
    contest.contestant("Lyon", 0.7)
    contest.contestant("Paris", 0.85, after=3.8, pong={"latency_ms": 4_000})

    assert contest.winner() == "Paris"


@clause("COMMON-QUERY-1/8/highest-confidence-wins")
@pytest.mark.parametrize("place", [0, 1, 2], ids=["first", "second", "last"])
def test_most_confident_answer_wins(contest, place):
    answers = [("Lyon", 0.6), ("Nice", 0.7)]
    answers.insert(place, ("Paris", 0.8))
    for number, (answer, conf) in enumerate(answers):
        contest.contestant(answer, conf, after=number / 4)

    assert contest.winner() == "Paris"


@clause("COMMON-QUERY-1/8/highest-confidence-wins")
@pytest.mark.one_session("Contests follow one another alike for each id.")
def test_most_confident_answer_is_not_beaten_by_one_to_the_question_before(contest, core):
    contest.limit_collection()
    contest.contestant("Lyon", 0.9, after=LONGEST + 1)
    contest.contestant("Paris", 0.8)

    earlier = contest.begin("u1")
    core.elapse(LONGEST)
    later = contest.begin("u2")
    core.elapse(30)

    assert [contest.winner_of(earlier), contest.winner_of(later)] == ["Paris", "Paris"]


@clause("COMMON-QUERY-1/8/reranker-replaces-confidence-order")
def test_reranker_orders_the_survivors(contest, core):
    contest.rerank_by(lambda answer: 0.9 if answer == "Paris" else 0.5)
    for answer, conf in [("Lyon", 0.85), ("Paris", 0.6), ("Nice", 0.7), ("Atlantis", 0.1)]:
        contest.contestant(answer, conf)

    assert contest.winner() == "Paris"
    core.everything().one(RERANKED, options=["Lyon", "Nice", "Paris"])


@clause("COMMON-QUERY-1/9/winning-match-shape")
def test_match_is_addressed_to_the_plugin(contest, core):
    contest.contestant("Paris")

    match = matching.claimed(core, PLUGIN, QUESTION, context={"utterance_id": "u1"})

    assert (match.skill_id, match.intent_name) == (PLUGIN, "common_query")
    assert match.slots.get("answer") == "Paris"


@clause("COMMON-QUERY-1/9/match-lang-is-the-argument")
def test_match_has_the_language_that_it_was_given(contest, core):
    contest.contestant("Paris")

    assert matching.claimed(core, PLUGIN, QUESTION, tag="en-GB", lang="en-US").lang == "en-GB"


@clause("COMMON-QUERY-1/9/session-is-left-alone")
def test_session_is_untouched_by_a_win_and_by_a_loss(contest, core):
    wiki = contest.contestant("Paris")

    assert matching.claimed(core, PLUGIN, QUESTION).updated_session is None
    assert matching.leaves_session_alone(core, PLUGIN, QUESTION)
    assert matching.leaves_session_alone(core, PLUGIN, QUESTION, blacklisted_skills=[wiki.id])
