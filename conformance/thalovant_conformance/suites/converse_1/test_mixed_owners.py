"""Polls and windows among owners that differ in age, dialect and standing."""

import itertools

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.components import polled_skills
from thalovant_conformance.drivers.dialects.polls import ask_for_owners, listing, takers, window

clause = pytest.mark.clause
needs = pytest.mark.needs
pytestmark = pytest.mark.one_session("Claims are weighed alike for each id.")


@clause("CONVERSE-1/4.1/claim-yields-converse-match")
@pytest.mark.any_spelling("It is about an owner that knows no broadcast.")
def test_claim_in_answer_to_an_addressed_ping_counts(core, owner):
    refusing, old = owner(False), owner(None)

    def claim(ping):
        data = {"skill_id": old.id, "can_handle": True}
        core.send(ping.reply("skill.converse.pong", data))

    core.on(f"{old.id}.converse.ping", claim)

    trace = core.say("hello", **listing(refusing, old))

    if not trace.all("*.test.converse.ping"):
        probes.guard("feature:addressed-ping", "this converse plugin only broadcasts")
    assert takers(trace, "converse") == [old.id]


@clause("CONVERSE-1/4.1/arrival-order-irrelevant")
@needs("session:converse_handlers")
def test_head_of_three_claimers_wins_in_any_order_of_arrival(core, owner):
    claimers = [owner(True, after=after) for after in (0, 0.15, 0.3)]

    for order in itertools.permutations(claimers):
        assert takers(core.say("hello", **listing(*order)), "converse") == [order[0].id]


@clause("CONVERSE-1/4.1/live-holder-gets-response")
def test_holder_is_found_at_any_place_among_barred_and_willing_owners(core, owner):
    holder, willing, barred = owner(False), owner(True), owner(True)

    for order in itertools.permutations([holder, willing, barred]):
        trace = core.say("blue", **listing(*order), awaiting=holder, blacklisted_skills=[barred])
        assert takers(trace, "response") == [holder.id]


@clause("CONVERSE-1/3.2/holder-exempt-from-ttl")
@needs("session:converse_handlers", "session:response_mode")
@pytest.mark.in_process("it needs a wall clock that stands still")
def test_holder_outlives_its_own_lifetime_to_the_last_second_of_its_window(core, owner):
    holder = owner(False)
    core.configure({"skills": {"converse": {"skill_timeouts": {holder.id: 10}}}})
    core.start()

    trace = core.say("blue", **listing((holder, 20)), response_mode=window(holder, 0.5))

    assert takers(trace, "response") == [holder.id]


@clause("CONVERSE-1/3.2/prune-before-poll")
@needs("session:converse_handlers", "session:response_mode")
def test_holders_window_shelters_no_other_owner(core, owner):
    aged, young, holder = owner(True), owner(True), owner(False)
    core.configure({"skills": {"converse": {"timeout": 100, "skill_timeouts": {aged.id: 10}}}})
    owners = listing((aged, 11), (young, 90), (holder, 200))

    trace = core.say("hello", **owners, awaiting=holder, blacklisted_skills=[holder])

    assert takers(trace, "converse") == [young.id]


@clause("CONVERSE-1/6.1/list-response-names-session")
@needs("session:converse_handlers")
def test_each_of_two_list_requests_describes_its_own_session(core):
    for room in ("hall", "porch"):
        session = core.session(**listing(f"{room}.test"), session_id=room)

        listed, answer = ask_for_owners(core, session)

        assert (listed, answer.session["session_id"]) == ([f"{room}.test"], room)


@clause("CONVERSE-1/4.2/one-broadcast-ping")
def test_owner_called_ovos_causes_no_second_broadcast(core):
    skill = polled_skills.conversing(core, skill_id="ovos")

    assert len(core.say("hello", **listing(skill)).all("ovos.converse.ping")) == 1


@clause("CONVERSE-1/4.2/ping-names-nobody")
def test_owner_called_ovos_is_not_named_on_the_broadcast_topic(core):
    skill = polled_skills.conversing(core, skill_id="ovos")

    pings = core.say("hello", **listing(skill)).some("ovos.converse.ping")

    assert [ping.data["skill_id"] for ping in pings if "skill_id" in ping.data] == []
