"""The gate, the poll, and what ties a message to its contest."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.contestant import PING, PONG, REQUEST
from thalovant_conformance.drivers.components.common_query import (
    POLL_CEILING,
    QUESTION,
    RERANKED,
    load_skill,
    openings,
    polls,
    question_in,
    requests,
)

clause = pytest.mark.clause
words_alone = pytest.mark.one_session("the gate judges the words alone")

OTHER_QUESTION = "who wrote don quixote"
STATEMENT = "my zebra seems gloomy"


def poll_of(trace):
    __tracebackhide__ = True
    assert len(polls(trace)) == 1, f"expected one {PING} for the question, saw {polls(trace)}"
    return polls(trace)[0]


def another_session(core):
    return {"session": {"session_id": "elsewhere" if core.session_id == "default" else "default"}}


def requested(trace):
    return sorted(request.data["skill_id"] for request in trace.all(REQUEST))


@clause("COMMON-QUERY-1/4/apply-a-question-gate")
@words_alone
def test_statement_starts_no_contest(contest, core):
    contest.contestant("Paris")

    assert openings(core.say(STATEMENT)) == []
    assert openings(core.say(QUESTION))


@clause("COMMON-QUERY-1/4.1/gate-reject-is-silent-none")
def test_gate_either_declines_in_silence_or_lets_the_contest_run(contest, core):
    contest.contestant("Paris")

    winner = contest.winner("turn off the lights")
    broadcast = openings(core.everything()) + requests(core.everything())

    assert winner == ("Paris" if broadcast else None)
    assert contest.winner() == "Paris"


@clause("COMMON-QUERY-1/4.1/gate-reject-is-silent-none")
@words_alone
def test_accepted_question_starts_a_contest_though_no_skill_has_announced_itself(contest, core):
    def claim(ping):
        if ping.data.get("utterance") == QUESTION:
            data = {"utterance": QUESTION, "skill_id": "atlas.test", "can_answer": True}
            core.send(ping.reply(PONG, data))

    core.on(PING, claim)

    unannounced = core.say(QUESTION)
    load_skill(core)

    assert openings(core.say(QUESTION)), "the gate turns this question down"
    assert openings(unannounced)


@clause("COMMON-QUERY-1/4.1/gate-does-not-score")
@words_alone
def test_form_of_the_question_does_not_weigh_on_the_answer(contest):
    contest.contestant("barely", 0.51)
    contest.contestant("just", 0.5)

    for question in (QUESTION, "tell me about france", "um so how about that thing"):
        before = len(openings(contest.core.everything()))
        winner = contest.winner(question)
        if question == QUESTION or len(openings(contest.core.everything())) > before:
            assert winner == "barely", question


@clause("COMMON-QUERY-1/4.2/gate-accepts-factual-questions")
@words_alone
def test_factual_questions_pass(contest, core):
    contest.contestant("Paris")

    for question in (QUESTION, "who invented electricity", "tell me about france"):
        assert openings(core.say(question)), question


@clause("COMMON-QUERY-1/4.2/gate-rejects-plain-commands")
@words_alone
def test_commands_do_not_pass(contest, core):
    contest.contestant("Paris")

    for command in ("set a timer", "play music", "turn off the lights"):
        assert openings(core.say(command)) == [], command
    assert openings(core.say(QUESTION))


@clause("COMMON-QUERY-1/5.2/first-candidate-only")
@pytest.mark.parametrize("first", [QUESTION, STATEMENT], ids=["question", "statement"])
def test_only_the_first_candidate_is_put_to_skills(contest, core, first):
    contest.contestant("Paris")

    match = contest.offer([first, OTHER_QUESTION])

    sent = openings(core.everything()) + requests(core.everything())
    assert {question_in(message) for message in sent} <= {first}
    if match is not None or first == QUESTION:
        assert getattr(match, "utterance", None) == first


@clause("COMMON-QUERY-1/6.1/ping-carries-utterance")
def test_contest_opens_with_a_ping(contest, core):
    contest.contestant("Paris")

    ping = poll_of(core.say(QUESTION))

    assert (ping.data["utterance"], ping.session["session_id"]) == (QUESTION, core.session_id)


@clause("COMMON-QUERY-1/6.1/ping-has-no-destination")
def test_ping_is_a_broadcast(contest, core):
    contest.contestant("Paris")
    unrouted = core.utterance(QUESTION)
    del unrouted.context["source"], unrouted.context["destination"]

    trace = core.say(unrouted)

    if openings(trace) and not polls(trace):
        probes.guard(PING, "this plugin opens a contest without a ping")
    assert not poll_of(trace).context.get("destination")


@clause(
    "COMMON-QUERY-1/6.1/contest-language-is-the-argument",
    "PIPELINE-1/4/plugin-does-not-rederive-lang",
    "SESSION-1/3.2.7/consumer-does-not-rederive-language",
)
@pytest.mark.parametrize("step", ["gate", "ranking"])
def test_contest_runs_in_the_language_given_to_match(contest, core, step):
    if step == "ranking":
        contest.rerank_by(lambda answer: 1)
    contest.contestant("Paris")
    contest.contestant("Lyon", 0.6)

    assert contest.winner("o que foi a bastilha", tag="pt-PT", lang="en-US") in ("Paris", "Lyon")
    assert {note.data["lang"] for note in core.everything().all(RERANKED)} <= {"pt-PT", None}


@clause("COMMON-QUERY-1/6.2/only-timely-true-pongs-claim")
def test_only_a_timely_yes_is_a_claim(contest, core):
    contest.contestant("unwilling", pong={"can_answer": False})
    contest.contestant("late", pong_after=POLL_CEILING + 1)
    contest.contestant("silent", pong=None)
    willing = contest.contestant("Paris", after=2)

    assert requested(core.say(QUESTION)) == [willing.id]


@clause("COMMON-QUERY-1/6.3/poll-window-is-bounded")
def test_poll_that_nobody_claims_comes_to_an_end(contest, core):
    contest.contestant(None, pong_after=60)

    winner, took = contest.timed()

    poll_of(core.everything())
    assert winner is None
    assert took < 60


@clause("COMMON-QUERY-1/6.3/poll-closes-early")
def test_poll_closes_once_all_have_claimed(contest, core):
    contest.contestant("Paris")

    trace = core.say(QUESTION)

    assert trace.one(REQUEST).at - poll_of(trace).at < POLL_CEILING


@clause("COMMON-QUERY-1/6.4/contest-messages-carry-utterance-id")
def test_contest_carries_the_utterance_id(contest):
    contest.contestant("Paris")
    pending = contest.begin("u1")

    assert contest.winner_of(pending) == "Paris"
    sent = openings(pending.so_far) + requests(pending.so_far)
    assert {message.context["utterance_id"] for message in sent} == {"u1"}


@clause("COMMON-QUERY-1/6.4/stamp-id-on-out-of-band-query")
def test_contest_outside_a_lifecycle_gets_its_own_id(contest):
    contest.contestant("Paris")

    sent = [opening for _ in range(2) for opening in openings(contest.begin(None).finish())]

    assert len({opening.context["utterance_id"] for opening in sent} - {None, ""}) == 2


@clause("COMMON-QUERY-1/6.4/foreign-utterance-id-is-discarded")
@pytest.mark.parametrize("foreign", ["another", None], ids=["different", "missing"])
def test_messages_of_another_utterance_do_not_count(contest, foreign):
    stray = {"utterance_id": foreign}
    contest.contestant("stray response", 1.0, context=stray)
    contest.contestant("Paris", 0.6, after=0.2)

    assert contest.winner() == "Paris"

    stray_claimant = contest.contestant("stray claim", 1.0, pong_context=stray)
    assert stray_claimant.id not in requested(contest.begin("u2").finish())


@clause("COMMON-QUERY-1/6.4/foreign-session-is-discarded")
def test_messages_of_another_session_do_not_count(contest, core):
    contest.contestant("stray response", 1.0, context=another_session(core))
    contest.contestant("Paris", 0.6, after=0.2)

    assert contest.winner() == "Paris"


@clause("COMMON-QUERY-1/6.4/foreign-session-is-discarded")
def test_claim_from_another_session_earns_no_request(contest, core):
    contest.contestant("stray claim", 1.0, pong_context=another_session(core))
    honest = contest.contestant("Paris", 0.6)

    trace = core.say(QUESTION)

    if openings(trace) and not polls(trace):
        probes.guard(PING, "this plugin opens a contest without a ping")
    assert requested(trace) == [honest.id]


@clause("COMMON-QUERY-1/6.4/foreign-session-is-discarded")
@pytest.mark.one_session("Each id is foreign to the other.")
def test_claim_from_another_session_is_not_waited_for(contest, core):
    contest.contestant("Paris", after=1)
    claim = {"utterance": QUESTION, "skill_id": "stray.test", "can_answer": True}
    pending = contest.begin("u1")

    core.begin_emit(PONG, claim, utterance_id="u1", **another_session(core))
    core.elapse(POLL_CEILING + 1.5)

    is_over = pending.work.returned
    assert (contest.winner_of(pending), is_over) == ("Paris", True)


@clause("COMMON-QUERY-1/6.4/state-keyed-by-session-and-id")
@pytest.mark.parametrize("apart", [True, False], ids=["two", "one"])
def test_overlapping_contests_stay_apart(contest, core, apart):
    contest.contestant(lambda request: request.context["utterance_id"], after=0.75)

    first = contest.begin("u1")
    core.elapse(0.25)
    second = contest.begin("u2", session_id="attic" if apart else core.session_id)

    assert [contest.winner_of(first), contest.winner_of(second)] == ["u1", "u2"]


@clause("COMMON-QUERY-1/7.1/one-request-per-claimant")
def test_each_claimant_gets_its_own_request(contest, core):
    claimants = [contest.contestant("Paris"), contest.contestant("Lyon")]

    trace = core.say(QUESTION)

    assert requested(trace) == sorted(claimant.id for claimant in claimants)
    trace.every(REQUEST, lambda request: request.data["utterance"] == QUESTION)
