"""Each query and control message, on a manifest whose entries differ in every part of the key."""

import itertools

import pytest

from thalovant_conformance.drivers.components.manifest import column
from thalovant_conformance.drivers.dialects.registrations import KEYWORD, TEMPLATE, Intent

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("Each message names the session that it is about."),
    pytest.mark.needs("module:ovos_core.intent_services.manifest"),
]

PARTS = {
    "skill_id": ["a.test", "b.test"],
    "intent_name": ["go", "halt"],
    "lang": ["de-DE", "en-US"],
    "method": [KEYWORD, TEMPLATE],
    "session_id": ["attic", "default"],
}
GRID = [dict(zip(PARTS, key, strict=True)) for key in itertools.product(*PARTS.values())]
#: Registered last, so that a search for it passes over a mismatch of every kind.
LAST = GRID[-1]


@pytest.fixture
def grid(manifest):
    for key in GRID:
        intent = Intent(key["skill_id"], key["intent_name"])
        manifest.register(intent, key["method"], key["lang"], key["session_id"], x_key=key)
    return manifest


def last(*parts):
    return {part: LAST[part] for part in parts}


def having(**parts):
    return column(key for key in GRID if parts.items() <= key.items())


def subsets(*parts):
    return [c for size in range(len(parts) + 1) for c in itertools.combinations(parts, size)]


@clause("INTENT-4/10.2/describe-filters")
def test_filters_of_a_description_combine(grid):
    for parts in subsets("intent_name", "lang", "method", "session_id"):
        filters = last("skill_id", *parts)
        assert column(grid.described(**filters)) == having(**filters), parts


@clause("INTENT-4/10.2/definition-is-broadcast-payload")
def test_each_entry_has_its_own_definition(grid):
    for key in (GRID[0], LAST):
        intent = Intent(key["skill_id"], key["intent_name"])
        narrow = {part: key[part] for part in ("lang", "method", "session_id")}
        assert key in [payload["x_key"] for payload in grid.definitions(intent, **narrow)]


@clause("INTENT-4/10.1/list-filters-skill-and-lang")
def test_filters_of_a_list_combine_within_a_session(grid):
    for parts in subsets("skill_id", "lang"):
        filters = last("session_id", *parts)
        assert column(grid.listed(**filters)) == having(**filters), parts


@clause("INTENT-4/8.5/manifest-toggle-lang-scope")
@pytest.mark.parametrize("lang", [(), ("lang",)], ids=["all-languages", "one-language"])
def test_toggle_finds_its_entries_behind_all_others(grid, lang):
    target = last("skill_id", "intent_name", *lang)

    grid.send("ovos.intent.disable", target)

    disabled = [entry for entry in grid.listed() if entry["enabled"] is False]
    assert column(disabled) == having(**target, session_id="default")
    grid.send("ovos.intent.enable", target)
    assert column(grid.listed(), "enabled") == [True] * len(GRID)


def removed(grid, topic, target):
    grid.send(topic, target, "attic")
    return sorted(set(having()) - set(column(grid.listed())))


@clause("INTENT-4/11.3/manifest-deregister-is-session-scoped")
@pytest.mark.parametrize("lang", [(), ("lang",)], ids=["all-languages", "one-language"])
def test_deregistration_takes_its_entries_from_among_all_others(grid, lang):
    target = last("skill_id", "intent_name", *lang)

    assert removed(grid, "ovos.intent.deregister", target) == having(**target, session_id="attic")


@clause("INTENT-4/11.3/skill-deregister-is-session-scoped")
def test_skill_is_taken_from_among_all_others(grid):
    target = last("skill_id")

    assert removed(grid, "ovos.skill.deregister", target) == having(**target, session_id="attic")


@clause("INTENT-4/3.2/manifest-ignores-missing-identity")
def test_removal_or_toggle_that_names_no_intent_changes_nothing(grid):
    before = grid.listed()

    for topic, parts in itertools.product(("disable", "deregister"), subsets("lang")):
        grid.send(f"ovos.intent.{topic}", last("skill_id", *parts))

    assert before
    assert grid.listed() == before
