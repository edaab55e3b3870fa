"""Owners' own lifetimes, crowded polls, and the turn after a question."""

import pytest

from thalovant_conformance.drivers.actors.candidates import OMITTED
from thalovant_conformance.drivers.components import polled_skills
from thalovant_conformance.drivers.dialects.outcomes import speeches
from thalovant_conformance.drivers.dialects.polls import (
    ask_for_owners,
    first,
    listing,
    takers,
    window,
)

clause = pytest.mark.clause
needs = pytest.mark.needs
any_session = pytest.mark.one_session("The settings and the poll are the same for each id.")
skips_time = pytest.mark.in_process("it skips the time for which a question waits")


def lifetimes(core, shared, **own):
    core.configure({"skills": {"converse": {"timeout": shared, "skill_timeouts": own}}})


@clause("CONVERSE-1/3.2/prune-before-poll")
@any_session
def test_owner_past_a_lifetime_of_its_own_is_not_polled(core, owner):
    brief, usual = owner(True), owner(True)
    lifetimes(core, 100, **{brief.id: 10})

    assert takers(core.say("hello", **listing((brief, 20), (usual, 30))), "converse") == [usual.id]


@clause("CONVERSE-1/4.1/eligible-set-is-converse-handlers")
@any_session
def test_owner_within_a_lifetime_of_its_own_is_polled(core, owner):
    usual, lasting = owner(False), owner(True)
    lifetimes(core, 10, **{lasting.id: 100})

    trace = core.say("hello", **listing((usual, 20), (lasting, 30)))

    assert takers(trace, "converse") == [lasting.id]


@clause("CONVERSE-1/3.2/prune-before-listing")
@any_session
@needs("session:converse_handlers", "session:response_mode")
@pytest.mark.any_spelling("The request's topic is judged on its own.")
@pytest.mark.parametrize("left", [30, -30], ids=["open-window", "closed-window"])
def test_list_is_pruned_entry_by_entry(core, left):
    lifetimes(core, 100, **{"brief.test": 10, "lasting.test": 1000})
    core.start()
    ages = {"brief": 20, "young": 30, "old": 200, "holder": 300, "lasting": 400}
    aged = [(f"{name}.test", age) for name, age in ages.items()]
    session = core.session(**listing(*aged), response_mode=window("holder.test", left))
    core.admit(core.utterance("hello", session=session))

    listed, _ = ask_for_owners(core, session)

    assert listed == ["young.test", *["holder.test"] * (left > 0), "lasting.test"]


@clause("CONVERSE-1/4.1/claim-yields-converse-match")
@any_session
def test_lists_of_a_policy_that_is_not_in_force_bar_nobody(core, owner):
    skill = owner(True)
    lists = {"converse_whitelist": ["other.test"], "converse_blacklist": [skill.id]}
    core.configure({"skills": {"converse": lists}})

    assert takers(core.say("hello", **listing(skill)), "converse") == [skill.id]


@clause("CONVERSE-1/4.1/arrival-order-irrelevant")
@any_session
@needs("session:converse_handlers")
def test_answers_of_others_do_not_close_the_window_on_the_newest_claim(core, owner):
    newest, talkative, refusing = owner(True, after=0.3), owner(True), owner(False)
    for named in (talkative.id, "outsider.test", OMITTED):
        talkative.answers(True, after=0.1, skill_id=named)

    trace = core.say("hello", **listing(refusing, newest, talkative))

    assert takers(trace, "converse") == [newest.id]


@clause("PIPELINE-1/7.1/dispatch-payload")
@any_session
@needs("session:converse_handlers")
@pytest.mark.parametrize("awaited", [False, True], ids=["converse", "response"])
def test_owner_is_given_the_utterance_and_its_language(core, owner, awaited):
    core.configure({"secondary_langs": ["pt-PT"]})
    skill = owner(True)

    trace = core.say("um", lang="pt-PT", **listing(skill), awaiting=skill if awaited else None)

    trace.one(skill.ran, utterance="um", lang="pt-PT")


@clause("CONVERSE-1/4.3/claimer-works-after-poll")
@any_session
def test_real_claimer_works_on_what_it_claimed(core):
    core.configure({"secondary_langs": ["pt-PT"]})
    skill = polled_skills.conversing(core, lambda said, lang: (said[0], lang[:2]) == ("um", "pt"))

    given = core.say(["um", "dois"], lang="pt-PT", **listing(skill)).one(polled_skills.HANDLED).data

    assert (given.get("utterance") or given["utterances"][0], given["lang"][:2]) == ("um", "pt")


@pytest.fixture
def question(core):
    """A real skill's question, under way."""
    skill = core.skill()

    def ask(message):
        core.note("@answer", {"text": skill.shell.get_response("which colour", num_retries=0)})

    skill.handles("ask", ask, samples=["ask me something"])

    def begin():
        turn = core.begin_saying("ask me something")
        core.elapse(1)
        return turn

    return begin


@clause("CONVERSE-1/4.1/live-holder-gets-response")
@skips_time
def test_each_of_two_questions_gets_the_first_candidate_of_its_answer(core, question):
    for colour in ("blue", "green"):
        turn = question()
        session = first(speeches(turn.so_far), "the question").raw_context["session"]
        core.begin_saying([colour, "glue"], session=session)
        core.elapse(2)
        turn.finish().one("@answer", text=colour)


@clause("CONVERSE-1/4.1/expired-window-never-delivers")
@skips_time
@needs("session:response_mode")
def test_turn_after_a_question_that_was_given_up_goes_to_later_stages(core, question):
    later = core.stage()
    turn = question()
    core.elapse(60)
    turn.finish().one("@answer", text=None)

    core.say_next("hello").one(later.asked)
