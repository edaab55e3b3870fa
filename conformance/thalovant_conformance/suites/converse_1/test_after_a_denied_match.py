"""Whom converse picks, when an earlier stage's match, which listed other owners, was denied."""

import pytest

from thalovant_conformance.drivers.core import CONVERSE
from thalovant_conformance.drivers.dialects.denied_match import after_denied_match, stamped
from thalovant_conformance.drivers.dialects.polls import converse_pings, listing, takers

clause = pytest.mark.clause
pytestmark = pytest.mark.needs("session:converse_handlers", "session:response_mode")


@clause("CONVERSE-1/2.2/unlisted-holder-ignored")
def test_holder_that_only_a_denied_match_lists_gets_nothing(core, owner):
    stranger, listed = owner(), owner(True)
    both = {"converse_handlers": stamped(stranger.id, listed.id)}

    trace = after_denied_match(
        core, CONVERSE, "blue", proposing=both, **listing(listed), awaiting=stranger
    )

    assert takers(trace, "response") == []
    assert takers(trace, "converse") == [listed.id]


@clause("CONVERSE-1/2.1/missing-list-is-empty", "CONVERSE-1/9.2/no-cross-utterance-state")
def test_owner_that_only_a_denied_match_lists_takes_nothing(core, owner):
    added = {"converse_handlers": stamped(owner(True).id)}

    trace = after_denied_match(core, CONVERSE, "hello", proposing=added)

    assert takers(trace, "converse") == []


@clause("CONVERSE-1/4.1/tie-goes-to-head", "PIPELINE-1/7.1/recency-tie-goes-to-head")
def test_tie_goes_to_the_head_though_a_denied_match_would_raise_the_tail(core, owner):
    head, tail = owner(True), owner(True)
    raised = {"converse_handlers": stamped(tail.id, head.id)}

    trace = after_denied_match(
        core, CONVERSE, "hello", proposing=raised, **listing((head, 5), (tail, 5))
    )

    assert takers(trace, "converse") == [head.id]


@clause("CONVERSE-1/4.2/ping-is-a-reply")
def test_ping_lacks_the_list_of_a_denied_match(core, owner):
    listed = owner(True)
    other = {"converse_handlers": stamped(owner(True).id)}

    trace = after_denied_match(core, CONVERSE, "hello", proposing=other, **listing(listed))

    pings = converse_pings(trace)
    assert pings
    assert [entry["skill_id"] for entry in pings[0].session["converse_handlers"]] == [listed.id]


@clause("CONVERSE-1/4.2/foreign-pong-ignored")
def test_claim_of_an_owner_that_only_a_denied_match_lists_is_ignored(core, owner):
    outsider, listed = owner(True, uninvited=True), owner(True)
    both = {"converse_handlers": stamped(outsider.id, listed.id)}

    trace = after_denied_match(core, CONVERSE, "hello", proposing=both, **listing(listed))

    assert takers(trace, "converse") == [listed.id]
