"""The library's check of a keyword intent, for every pair of roles."""

from itertools import combinations

import pytest

from thalovant_conformance.drivers.calls import call, refused

ROLES = ("require", "optionally", "one_of", "exclude")


def validate(*listings):
    from ovos_spec_tools import IntentBuilder

    builder = IntentBuilder("go").require("verb")
    for role, name in listings:
        getattr(builder, role)(name)
    return builder.build().validate()


@pytest.mark.needs("module:ovos_spec_tools.intent")
@pytest.mark.clause("INTENT-3/4.2/one-role-per-vocabulary")
def test_any_two_roles_clash_over_one_vocabulary_and_not_over_two():
    for first, second in combinations(ROLES, 2):
        call(validate, (first, "lamp"), (second, "fan"))

        error = refused(validate, (first, "lamp"), (second, "fan"), (second, "lamp"))

        assert isinstance(error, ValueError), (first, second)
