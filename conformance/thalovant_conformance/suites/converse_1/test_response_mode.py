"""How an awaited answer reaches the holder of `response_mode`."""

import time

import pytest

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.components import matching
from thalovant_conformance.drivers.dialects.outcomes import speeches, traffic, unmatched
from thalovant_conformance.drivers.dialects.polls import (
    converse_pings,
    first,
    holders,
    listing,
    takers,
    window,
)

from ...drivers.core import CONVERSE, PADACIOSO

clause = pytest.mark.clause
needs_window = pytest.mark.needs("session:response_mode")


@clause("CONVERSE-1/4.1/live-holder-gets-response")
def test_holder_wins_over_a_newer_claimer(core, owner):
    holder, newer = owner(), owner(True)

    trace = core.say("blue", **listing(newer, holder), awaiting=holder)

    assert takers(trace, "response") == [holder.id]
    assert takers(trace, "converse") == []


@clause("CONVERSE-1/4.1/response-skips-poll")
def test_delivery_needs_no_poll(core, owner):
    holder, newer = owner(), owner(False)

    trace = core.say("blue", **listing(newer, holder), awaiting=holder)

    trace.one(holder.ran)
    assert converse_pings(trace) == []


@clause("CONVERSE-1/2.2/expires-at-integer-or-float")
@pytest.mark.parametrize("number", [int, float])
@needs_window
def test_expiry_may_be_any_number(core, owner, number):
    holder = owner(False)
    mode = {"skill_id": holder.id, "expires_at": number(time.time() + 600.5)}

    match = matching.claimed(core, CONVERSE, "blue", **listing(holder), response_mode=mode)

    assert match.skill_id == holder.id


@clause("CONVERSE-1/2.2/new-holder-overwrites")
@needs_window
@pytest.mark.in_process("its skill shares the core's store of sessions")
def test_window_that_a_handler_writes_into_its_dispatch_replaces_the_last(core, dispatch):
    def ask(message):
        message.context["session"]["response_mode"] = window(skill, 30)
        skill.shell.speak("which colour", expect_response=True)

    skill = core.skill()

    trace = dispatch(skill.handles("ask", ask), **listing("other.test"), awaiting="other.test")

    assert holders(first(speeches(trace), "the question")) == [skill.id]


@clause("CONVERSE-1/2.2/unlisted-holder-ignored")
def test_unlisted_holder_gets_nothing(core, owner):
    stranger, listed = owner(), owner(True)

    trace = core.say("blue", **listing(listed), awaiting=stranger)

    assert takers(trace, "converse") == [listed.id]
    trace.none(stranger.ran)


@clause("CONVERSE-1/2.2/unlisted-holder-logged")
def test_unlisted_holder_is_logged(core, owner):
    listed = owner(False)
    core.log_everything()

    trace = core.say("blue", **listing(listed), awaiting="stranger.test")

    unmatched(trace)
    lines = [line.data["text"] for line in trace.all("@log")]
    # A line that dumps the whole session names the listed owner too.
    about_it = [text for text in lines if "stranger.test" in text or "response_mode" in text]
    assert [text for text in about_it if listed.id not in text]


@clause("CONVERSE-1/2.2/unlisted-holder-discarded")
@needs_window
def test_unlisted_holder_is_dropped_on_the_next_claim(core, owner):
    listed = owner(True)

    trace = core.say("blue", **listing(listed), awaiting="stranger.test")

    assert holders(trace.one(listed.ran)) == []


@clause("CONVERSE-1/4.1/expired-window-never-delivers")
@needs_window
def test_expired_window_delivers_nothing(core, owner):
    former = owner(False)

    for said in ("blue", "green"):
        trace = core.say(said, **listing(former), response_mode=window(former, -5))

        assert takers(trace, "response") == []
        assert converse_pings(trace)


@clause("CONVERSE-1/5.2/stale-entry-cleared-on-next-claim")
@needs_window
def test_expired_window_is_dropped_on_the_next_claim(core, owner):
    willing, former = owner(True), owner(False)

    match = matching.claimed(
        core, CONVERSE, "blue", **listing(willing, former), response_mode=window(former, -5)
    )

    assert match.updated_session
    assert "response_mode" not in match.updated_session


@clause("CONVERSE-1/5.1/expiry-uses-orchestrator-clock")
@needs_window
def test_expiry_is_judged_at_the_moment_of_matching(core, owner):
    holder = owner(False)
    ScriptedTransformer(core, "metadata", lambda context: time.sleep(2) or context)
    core.start()

    in_time = core.say("blue", **listing(holder), response_mode=window(holder, 3))
    too_late = core.say("blue", **listing(holder), response_mode=window(holder, 1))

    assert takers(in_time, "response") == [holder.id]
    assert takers(too_late, "response") == []


@clause("CONVERSE-1/5.1/no-timer-or-timeout-signal")
@needs_window
def test_window_expires_in_silence(core, owner, dispatch):
    holder = owner()
    claim = holder.handles("ask")

    opened = dispatch(claim, **listing(holder), response_mode=window(holder, 30))

    assert holders(opened.end) == [holder.id]
    assert traffic(core.elapse(600)) == []


@clause("CONVERSE-1/5.1/no-timer-or-timeout-signal")
@pytest.mark.parametrize("said", ["cancel it", "stop everything"], ids=["cancelled", "interrupted"])
@needs_window
def test_holder_is_sent_no_answer_when_its_window_is_closed(core, owner, dispatch, said):
    holder = owner()
    closed = {"response_mode": None, "utterance_states": {}}
    claim = core.skill().handles("cancel", session_edits=closed)

    end = dispatch(claim, said, **listing(holder), awaiting=holder).end
    core.elapse(600)

    assert holders(end) == []
    core.everything().none(holder.ran)


@clause("CONVERSE-1/5.2/delivery-is-single-shot")
def test_one_window_takes_one_utterance(core, owner):
    holder = owner(False)

    delivered = core.say("blue", **listing(holder), awaiting=holder).one(holder.ran)
    following = core.say("green", session=delivered.raw_context["session"])

    assert holders(delivered) == []
    assert takers(following, "response") == []


@pytest.fixture
def edited_turn(core):
    """A turn on a session that the stack itself sent, which a metadata transformer then edits."""
    transformer = ScriptedTransformer(core, "metadata")

    def turn(edit, **options):
        def transform(context):
            edit(context["session"])
            return context

        core.say("hello", **options, pipeline=[f"{PADACIOSO}-high"])
        transformer.answer = transform
        pipeline = core.session(pipeline=[CONVERSE])["pipeline"]
        return core.say("blue", session={**core.last_session(), "pipeline": pipeline})

    return turn


def setting(core, **options):
    fields = core.session(**options)
    return lambda session: session.update(fields)


@clause("CONVERSE-1/3.3/transformer-edits-take-effect")
def test_transformer_decides_who_is_polled(core, owner, edited_turn):
    added, removed = owner(True), owner(True)

    trace = edited_turn(setting(core, **listing(added)), **listing(removed))

    assert takers(trace, "converse") == [added.id]


@clause("CONVERSE-1/3.3/transformer-edits-take-effect")
@pytest.mark.needs("session:converse_handlers")
def test_transformer_removes_the_last_owner(core, owner, edited_turn):
    removed = owner(True)

    trace = edited_turn(setting(core, conversing=[]), conversing=[removed])

    assert takers(trace, "converse") == []
    unmatched(trace)


@clause("CONVERSE-1/3.3/transformer-cancels-or-moves-wait")
@needs_window
def test_transformer_cancels_the_wait(owner, edited_turn):
    holder = owner(False)

    trace = edited_turn(lambda s: s.pop("response_mode"), **listing(holder), awaiting=holder)

    assert takers(trace, "response") == []
    assert holders(trace.end) == []


@clause("CONVERSE-1/3.3/transformer-cancels-or-moves-wait")
def test_transformer_moves_the_wait(core, owner, edited_turn):
    holder, heir = owner(False), owner(False)

    trace = edited_turn(setting(core, awaiting=heir), **listing(holder, heir), awaiting=holder)

    assert takers(trace, "response") == [heir.id]


@clause("CONVERSE-1/4.1/live-holder-gets-response")
@pytest.mark.one_session("The denylist is read alike for each id.")
def test_holder_that_the_session_bars_gives_way_to_a_claimer(core, owner):
    holder, other = owner(), owner(True)

    trace = core.say("blue", **listing(holder, other), awaiting=holder, blacklisted_skills=[holder])

    assert (takers(trace, "response"), takers(trace, "converse")) == ([], [other.id])
