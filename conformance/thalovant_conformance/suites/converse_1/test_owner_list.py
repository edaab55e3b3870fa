"""How the orchestrator keeps `converse_handlers`."""

import re
import time

import pytest
from ovos_bus_client.session import SessionManager

from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.stage import Claim
from thalovant_conformance.drivers.components import polled_skills
from thalovant_conformance.drivers.dialects.outcomes import speeches, unmatched
from thalovant_conformance.drivers.dialects.polls import (
    WEEK,
    ask_for_owners,
    converse_pings,
    first,
    holders,
    list_request,
    listing,
    owners,
    reported_owners,
    stamps,
    takers,
    window,
)

from ...drivers.calls import seen
from ...drivers.core import CONVERSE, PADACIOSO, STOP

clause = pytest.mark.clause
needs_list = pytest.mark.needs("session:converse_handlers")
needs_window = pytest.mark.needs("session:response_mode")

PHRASES = ("feed the zebra", "paint that wall", "count my spoons")
CROWD = [f"owner{n}.test" for n in range(200)]


def in_turn(core, skills, pause=0.01, **fields):
    """Dispatch to each, as a client that carries the session along. Gives the last dispatch."""
    phrases = dict(zip(dict.fromkeys(skills), PHRASES, strict=False))
    for skill, phrase in phrases.items():
        skill.handles("go", samples=[phrase])
    session = core.session(**fields)
    for skill in skills:
        core.elapse(pause)
        last = core.say(phrases[skill], session=session).one(skill.ran)
        session = last.raw_context["session"]
    return last


def held(core, session):
    """A request about `default` is answered from the core's store, which must hold the session."""
    core.admit(core.utterance("hello", session=session))
    return session


@pytest.fixture
def cap(core, dispatch):
    """Finds the deployment's cap, by overflowing it."""

    def find():
        skill = core.skill()
        trace = dispatch(skill.handles("go"), conversing=CROWD)
        length = len(owners(trace.one(skill.ran)))
        assert 0 < length < len(CROWD), "expected the list to be capped"
        return length

    return find


@clause("CONVERSE-1/2/fields-never-null")
@needs_list
def test_neither_field_is_ever_null(core, owner):
    holder = owner()

    turns = [
        core.say("hello"),
        core.say("blue", **listing(holder), awaiting=holder),
        core.say("stop everything", **listing(holder), awaiting=holder),
    ]

    for trace in turns:
        sessions = [m.session for m in trace.all("*") if "session" in m.context]
        assert sessions
        for field in ("converse_handlers", "response_mode"):
            assert all(session.get(field, "absent") is not None for session in sessions)


@clause("CONVERSE-1/2/fields-never-null")
@needs_list
def test_neither_field_is_null_on_any_path(tour):
    def has_a_null(message):
        session = message.context.get("session") or {}
        return any(session.get(f, "absent") is None for f in ("converse_handlers", "response_mode"))

    tour().never("a null converse field", has_a_null)


@clause("CONVERSE-1/2.1/entry-shape")
def test_entries_are_objects_with_a_unix_time(core):
    entries = in_turn(core, [core.skill(), core.skill()]).session["converse_handlers"]

    assert entries
    for entry in entries:
        assert isinstance(entry["skill_id"], str)
        assert entry["activated_at"] == pytest.approx(time.time(), abs=60)


@clause("CONVERSE-1/2.1/skill-id-has-no-colon")
@needs_list
def test_id_with_a_colon_is_never_listed(core, dispatch):
    dotted = core.skill(skill_id="a.b.c")

    control = dispatch(dotted.handles("go"))
    trace = dispatch(Claim("a:b", "go"))

    control.one(dotted.ran)
    assert not [m for m in trace.all("*") if "session" in m.context and "a:b" in owners(m)]


@clause("CONVERSE-1/2.1/skill-id-plain-characters")
@pytest.mark.one_session("no session is involved")
def test_published_conversing_skill_has_a_plain_id(core):
    parrot = polled_skills.published(core, "ovos-skill-parrot")

    assert re.fullmatch(r"[A-Za-z0-9_.-]+", seen(parrot.skill_id) or "")


@clause("CONVERSE-1/2.1/newest-first")
def test_owners_are_listed_newest_first(core):
    a, b, c = core.skill(), core.skill(), core.skill()

    assert owners(in_turn(core, [b, c, a])) == [a.id, c.id, b.id]


@clause("CONVERSE-1/2.1/one-entry-per-owner")
def test_reactivated_owner_moves_to_the_head(core):
    a, b = core.skill(), core.skill()

    # A stack may stamp whole seconds.
    last = in_turn(core, [a, b, a, a], pause=0.5)

    assert owners(last) == [a.id, b.id]
    assert stamps(last)[0][1] > stamps(last)[1][1]


@clause("CONVERSE-1/2.1/list-is-bounded")
@needs_list
def test_list_has_a_cap(cap):
    assert cap() < len(CROWD)


@clause("CONVERSE-1/2.1/cap-evicts-tail")
@needs_list
def test_newcomer_to_a_full_list_evicts_the_oldest(core, dispatch, cap):
    full, newcomer = CROWD[: cap()], core.skill()

    trace = dispatch(newcomer.handles("go"), conversing=full)

    assert owners(trace.one(newcomer.ran)) == [newcomer.id, *full[:-1]]


@clause("CONVERSE-1/2.1/cap-evicts-tail")
@needs_list
@pytest.mark.one_session("the cap is the same for each id")
def test_reactivation_in_a_full_list_evicts_nobody(core, dispatch, cap):
    head, _, *rest = CROWD[: cap()]
    again = core.skill()

    trace = dispatch(again.handles("go"), conversing=[head, again.id, *rest])

    assert owners(trace.one(again.ran)) == [again.id, head, *rest]


@clause("CONVERSE-1/2.1/eviction-logged")
@needs_list
def test_eviction_is_logged(core, dispatch, cap):
    full = CROWD[: cap()]
    core.log_everything()

    trace = dispatch(core.skill().handles("go"), conversing=full)

    lines = [line.data["text"].lower() for line in trace.all("@log")]
    # A line that dumps the whole session names every owner, and says nothing of an eviction.
    assert any("evict" in text or (full[-1] in text and full[0] not in text) for text in lines)


@clause("CONVERSE-1/2.1/holder-exempt-from-cap", "CONVERSE-1/2.1/next-oldest-evicted-instead")
@needs_list
def test_cap_spares_the_holder_and_takes_the_one_before(core, dispatch, cap):
    full, newcomer = CROWD[: cap()], core.skill()

    trace = dispatch(newcomer.handles("go"), conversing=full, awaiting=full[-1])

    assert owners(trace.one(newcomer.ran)) == [newcomer.id, *full[:-2], full[-1]]


@clause("CONVERSE-1/2.1/exemption-ends-with-window")
@needs_list
def test_former_holder_is_evicted_by_the_cap(core, dispatch, cap):
    full, newcomer = CROWD[: cap()], core.skill()

    trace = dispatch(newcomer.handles("go"), conversing=full, response_mode=window(full[-1], -5))

    assert owners(trace.one(newcomer.ran)) == [newcomer.id, *full[:-1]]


@clause("CONVERSE-1/2.1/exemption-ends-with-window")
@needs_window
def test_former_holder_ages_out(core, owner):
    fresh, former = owner(), owner()
    session = core.session(**listing(fresh, (former, WEEK)), response_mode=window(former, -5))

    assert ask_for_owners(core, held(core, session))[0] == [fresh.id]


@clause("CONVERSE-1/2.1/exemption-ends-with-window")
@needs_window
@pytest.mark.one_session("leaving a field out does not clear the stored one of `default`")
def test_holder_whose_window_was_removed_ages_out(core, owner, dispatch):
    fresh, former = owner(), owner()
    sent = dispatch(fresh.handles("go"), **listing(fresh, (former, WEEK)), awaiting=former).end
    assert holders(sent) == [former.id]
    session = core.last_session()

    del session["response_mode"]

    assert ask_for_owners(core, session)[0] == [fresh.id]


@clause("CONVERSE-1/2.1/lists-independent")
@needs_list
def test_stopped_skill_can_still_converse(core, owner):
    skill = owner(True, can_stop=True)

    stopped = core.say("stop", **listing(skill)).end
    trace = core.say_next("one more thing")

    assert skill.id in owners(stopped)
    assert takers(trace, "converse") == [skill.id]


@clause("CONVERSE-1/2.1/lists-independent")
@needs_list
def test_stop_takes_its_target_off_the_active_list_alone(core, owner):
    target, other = owner(can_stop=True), owner()

    end = core.say("stop", **listing(target, other)).end

    if target.id in end.handlers():
        probes.guard("feature:stop-drains", "a stop leaves its target on active_handlers")
    assert owners(end) == [target.id, other.id]


@clause("CONVERSE-1/2.1/lists-independent")
@needs_list
def test_owner_that_ages_out_stays_active(core, owner):
    stale = owner(False)

    end = core.say("hello", conversing=[(stale, WEEK)], active=[stale]).end

    assert end.handlers() == [stale.id]


@clause("CONVERSE-1/3.1/every-dispatch-stamps")
@pytest.mark.parametrize("converse", [[CONVERSE], []], ids=["with-converse", "without-converse"])
def test_dispatch_stamps_its_target(core, converse):
    stage, skill = core.stage(), core.skill()
    stage.answer = skill.handles("go")
    core.use_pipeline(stage, *converse)

    sent = core.say("go", **listing("earlier.test")).one(skill.ran)

    assert sent.handlers("converse_handlers") == [skill.id, "earlier.test"]
    assert stamps(sent)[0][1] == pytest.approx(time.time(), abs=60)


@clause("CONVERSE-1/3.1/every-dispatch-stamps")
def test_dispatch_to_a_plugins_own_handler_stamps_the_plugin(core):
    stage = core.stage()
    stage.answer = core.skill(skill_id=stage.id).handles("go")

    sent = core.say("go").one(f"{stage.id}:go")

    assert sent.handlers("converse_handlers") == [stage.id]


@clause("CONVERSE-1/3.1/every-dispatch-stamps")
def test_starting_the_parrot_lists_it(core):
    core.use_pipeline(CONVERSE, f"{PADACIOSO}-high")
    parrot = polled_skills.published(core, "ovos-skill-parrot")

    speech = first(speeches(core.say("start parrot mode")), "the parrot to speak")

    assert speech.handlers("converse_handlers") == [parrot.skill_id]


@clause("CONVERSE-1/3.1/every-dispatch-stamps")
@pytest.mark.needs("session:converse_handlers", "module:ovos_core.intent_services.dispatcher")
def test_dispatch_on_every_path_stamps_its_target(tour):
    def is_stamped(start):
        target = start.data["skill_id"]
        # Whether a global stop stamps its plugin is disputed.
        return target == STOP or owners(start)[:1] == [target]

    tour().each("ovos.intent.handler.start", "its target at the head", is_stamped)


@clause("CONVERSE-1/3.1/reserved-names-stamp-too")
@pytest.mark.parametrize("name", ["converse", "response", "stop", "fallback", "common_query"])
@needs_list
def test_reserved_name_stamps_too(core, dispatch, name):
    trace = dispatch(Claim("a.test", name), conversing=[("b.test", 10), ("a.test", 20)])

    sent = trace.one(f"a.test:{name}")
    assert owners(sent) == ["a.test", "b.test"]
    assert stamps(sent)[0][1] > stamps(sent)[1][1]


@clause("CONVERSE-1/3.1/stamp-visible-on-dispatch")
@needs_list
def test_stamp_is_on_the_dispatch_and_all_that_follows_it(core, dispatch):
    skill = core.skill()
    claim = skill.handles("go", lambda _: skill.shell.speak("hello"))

    trace = dispatch(claim, **listing("earlier.test"))

    derived = [first(speeches(trace), "speech"), *trace.all("ovos.intent.handler.*")]
    for message in (trace.one(claim.topic), *derived):
        assert owners(message)[:1] == [skill.id]


@clause("CONVERSE-1/3.1/poll-does-not-activate")
def test_being_polled_refreshes_nobody(core, owner):
    newer, older = owner(False), owner(False)
    owner(False, uninvited=True)
    core.start()
    now = time.time()

    trace = core.say("hello", **listing((newer, 10), (older, 20)))

    assert converse_pings(trace)
    assert owners(trace.end) == [newer.id, older.id]
    assert [now - at for _, at in stamps(trace.end)] == pytest.approx([10, 20], abs=0.01)


@clause("CONVERSE-1/3.2/ttl-configured")
def test_week_old_owner_gets_no_turn(core, owner):
    trace = core.say("hello", **listing((owner(True), WEEK)))

    unmatched(trace)
    assert takers(trace, "converse") == []


@clause("CONVERSE-1/3.2/default-ttl-600-seconds")
def test_owner_lasts_ten_minutes(core, owner):
    skill = owner(True)

    assert takers(core.say("hello", **listing((skill, 590))), "converse") == [skill.id]
    assert takers(core.say("hello", **listing((skill, 610))), "converse") == []


@clause("CONVERSE-1/3.2/prune-before-poll")
def test_over_age_owner_is_gone_before_the_poll(core, owner):
    fresh, stale = owner(False), owner(True)

    trace = core.say("hello", **listing(fresh, (stale, WEEK)))

    assert owners(first(converse_pings(trace), "a ping")) == [fresh.id]
    assert takers(trace, "converse") == []


@clause("CONVERSE-1/3.2/prune-before-poll")
@needs_window
@pytest.mark.one_session("leaving a field out does not clear the stored one of `default`")
def test_holder_whose_window_was_removed_is_gone_before_the_poll(core, owner, dispatch):
    fresh, former = owner(), owner()
    dispatch(fresh.handles("go"), **listing(fresh, (former, WEEK)), awaiting=former)
    # Barred, so that there is a poll whatever the stack makes of the window.
    session = {**core.last_session(), "blacklisted_skills": [former.id]}
    del session["response_mode"]

    trace = dispatch(None, session=session)

    assert owners(first(converse_pings(trace), "a ping")) == [fresh.id]


@clause("CONVERSE-1/3.2/prune-before-listing")
def test_over_age_owner_is_not_reported(core):
    session = core.session(**listing("fresh.test", ("stale.test", WEEK)))

    assert ask_for_owners(core, held(core, session))[0] == ["fresh.test"]


@clause("CONVERSE-1/3.2/prune-before-listing")
@needs_list
def test_over_age_owner_is_not_reported_to_a_running_handler(core, dispatch):
    claim = core.skill().handles("go", lambda m: core.send(m.forward(list_request(core))))

    trace = dispatch(claim, **listing("fresh.test", ("stale.test", WEEK)))

    assert {"fresh.test", "stale.test"} & set(reported_owners(core, trace)[0]) == {"fresh.test"}


@clause("CONVERSE-1/3.2/extra-prunes-unobservable")
def test_nothing_is_pruned_without_a_poll(core):
    core.use_pipeline(f"{PADACIOSO}-high")

    trace = core.say("hello", **listing("fresh.test", ("stale.test", WEEK)))

    assert owners(trace.end) == ["fresh.test", "stale.test"]


@clause("CONVERSE-1/3.2/extra-prunes-unobservable")
@needs_list
def test_dispatch_without_a_poll_prunes_nothing(core, dispatch):
    skill = core.skill()

    trace = dispatch(skill.handles("go"), conversing=[("stale.test", WEEK)])

    assert owners(trace.one(skill.ran)) == owners(trace.end) == [skill.id, "stale.test"]


@clause("CONVERSE-1/3.2/holder-exempt-from-ttl")
def test_holder_never_ages_out(core, owner):
    holder = owner()
    options = {**listing((holder, WEEK)), "awaiting": holder}

    assert ask_for_owners(core, held(core, core.session(**options)))[0] == [holder.id]
    assert takers(core.say("blue", **options), "response") == [holder.id]


@clause("CONVERSE-1/3.2/holder-exempt-from-ttl")
@needs_list
@needs_window
def test_slow_handler_that_has_opened_a_window_outlasts_a_list_request(core, dispatch):
    def ask(message):
        time.sleep(6)
        SessionManager.get(message).enable_response_mode(skill.id)
        core.send(message.forward(list_request(core)))

    core.configure({"skills": {"converse": {"timeout": 5}}})
    skill = core.skill()

    end = dispatch(skill.handles("go", ask), **listing(skill)).end

    assert owners(end) == [skill.id]


@clause("CONVERSE-1/3.2/deregistered-skill-removed")
@pytest.mark.one_session("only `default` has a list that the core can edit between turns")
def test_deregistered_skill_leaves_the_list(core):
    kept, gone = core.skill(), core.skill()
    session = in_turn(core, [kept, gone], session_id="default").raw_context["session"]

    core.emit("ovos.skill.deregister", {"skill_id": gone.id}, skill_id=gone.id, session=session)

    assert ask_for_owners(core, None)[0] == [kept.id]


@clause("CONVERSE-1/6.1/list-request-answered")
def test_list_request_is_answered(core):
    older, newer = core.skill(), core.skill()
    session = in_turn(core, [older, newer]).raw_context["session"]

    trace = core.emit("ovos.converse.active.list", session=session)

    entries = trace.one("ovos.converse.active.list.response").data["converse_handlers"]
    assert [entry["skill_id"] for entry in entries] == [newer.id, older.id]
    assert all(isinstance(entry["activated_at"], int | float) for entry in entries)


@clause("CONVERSE-1/6.1/list-response-names-session")
def test_list_answer_names_the_session_that_it_describes(core):
    for room in (core.session_id, core.fresh("room")):
        session = core.session(**listing(f"{room}.test"), session_id=room)

        listed, answer = ask_for_owners(core, held(core, session))

        assert (answer.session["session_id"], listed) == (room, [f"{room}.test"])
