"""Each helper that the library offers an engine, asked about a moment that the caller names."""

import pytest

from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.intent_context import FUTURE, entry

pytestmark = [
    pytest.mark.clause("CONTEXT-1/2/liveness-rule"),
    pytest.mark.needs("module:ovos_spec_tools.context"),
]

OWNER = "a.test"
SCOPES = {"private": f"{OWNER}:person", "shared": "person"}
# One moment is behind the real clock and one ahead, so that the clock gives a wrong answer.
each_moment = pytest.mark.parametrize("now", [1000.0, FUTURE], ids=["past", "future"])


@pytest.fixture
def library():
    from ovos_spec_tools import context

    return context


def misjudged(counts, now):
    """The entries of which `counts(context, declaration)` does not say whether they are live."""
    live = [{}, {"expires_at": now + 0.5}, {"expires_at": None, "turns_remaining": 1}]
    dead = [{"expires_at": now}, {"expires_at": now - 1, "turns_remaining": 2}]
    dead.append({"expires_at": now + 9, "turns_remaining": 0})
    return [
        (scope, limits)
        for scope, key in SCOPES.items()
        for limits in live + dead
        if counts({key: entry("Bob", **limits)}, {"key": "person", "scope": scope})
        != (limits in live)
    ]


@each_moment
def test_required_entry_counts_while_it_is_live(library, now):
    def counts(context, gate):
        return call(library.gate_satisfied, context, [gate], None, OWNER, now)

    assert misjudged(counts, now) == []


@each_moment
def test_excluded_entry_counts_while_it_is_live(library, now):
    def counts(context, gate):
        return not call(library.gate_satisfied, context, None, ["unset", gate], OWNER, now)

    assert misjudged(counts, now) == []


@each_moment
def test_entry_is_a_candidate_while_it_is_live(library, now):
    def counts(context, gate):
        found = call(library.context_slot_candidates, context, ["unset", "person"], OWNER, now)
        return found.get("person") == "Bob"

    assert misjudged(counts, now) == []


@each_moment
def test_entry_is_supplied_while_it_is_live_behind_any_other_gate(library, now):
    def counts(context, gate):
        others = {
            "no_slot": entry("x"),
            "said": entry("x"),
            "flag": entry(),
            "spent": entry("x", turns_remaining=0),
        }
        context = context | {f"{OWNER}:{key}": item for key, item in others.items()}
        gates, slots = [*others, "unset", gate], ["said", "flag", "spent", "unset", "person"]
        supply = library.context_supplied_slots
        return call(supply, context, gates, slots, OWNER, {"said": "y"}, now).get("person") == "Bob"

    assert misjudged(counts, now) == []


@each_moment
def test_entry_outlasts_pruning_while_it_is_live(library, now):
    assert misjudged(lambda context, gate: bool(call(library.prune, context, now)), now) == []
