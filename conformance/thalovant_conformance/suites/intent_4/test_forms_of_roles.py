"""Keyword intents whose roles are given in each form that the library documents."""

import pytest

from thalovant_conformance.drivers.calls import call
from thalovant_conformance.suites.intent_4.test_built_intents import ROLES, skill
from thalovant_conformance.suites.intent_4.test_reopened_intents import pytestmark, registered

__all__ = ["pytestmark", "skill"]

FORMS = {
    "name": lambda word: word,
    "pair": lambda word: (word, f"{word}_slot"),
    "descriptor": lambda word: {"name": word, "samples": [word]},
}


def spelled(roles, form):
    def each(entries):
        return [each(item) if isinstance(item, list) else FORMS[form](item) for item in entries]

    return {role: each(entries) for role, entries in roles.items()}


def test_intent_made_from_pairs_is_sent_with_each_in_its_role(bench, skill):
    from ovos_spec_tools import Intent

    given = spelled(ROLES, "pair")

    intent = call(Intent, "go", *(given[r] for r in ("required", "one_of", "optional", "excluded")))

    assert registered(bench, skill, intent) == ("go", ROLES)


@pytest.mark.parametrize("form", FORMS)
def test_intent_read_from_a_plain_payload_is_sent_with_each_in_its_role(bench, skill, form):
    from ovos_spec_tools import open_intent_envelope

    intent = call(open_intent_envelope, {"intent_name": "go", **spelled(ROLES, form)})

    assert registered(bench, skill, intent) == ("go", ROLES)


@pytest.mark.parametrize(
    "roles",
    [{"required": ["feed"], "optional": ["now"]}, {"one_of": [["hay"]], "excluded": ["not"]}],
    ids=["required", "one-of"],
)
def test_intent_read_from_a_payload_that_omits_roles_is_sent_with_all(bench, skill, roles):
    from ovos_spec_tools import open_intent_envelope

    intent = call(open_intent_envelope, {"intent_name": "go", **spelled(roles, "descriptor")})

    assert registered(bench, skill, intent) == ("go", {role: [] for role in ROLES} | roles)
