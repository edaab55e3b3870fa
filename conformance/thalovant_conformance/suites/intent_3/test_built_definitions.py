"""The library's check of a keyword intent that is thin, repeats itself or is read back."""

import pytest

from thalovant_conformance.drivers.calls import call, refused

clause = pytest.mark.clause
pytestmark = pytest.mark.needs("module:ovos_spec_tools.intent")


def builder():
    from ovos_spec_tools import IntentBuilder

    return IntentBuilder("go")


@clause("INTENT-3/4.2/needs-required-or-one-of")
def test_either_constraint_is_enough_and_no_other_is():
    for sound in (builder().require("a"), builder().one_of("a", "b")):
        call(sound.build().validate)

    thin = [builder(), builder().optionally("a").exclude("b")]
    for each in (*thin, builder().require("a", optional=True)):
        error = refused(lambda each=each: each.build().validate())
        assert isinstance(error, ValueError)


@clause("INTENT-3/4.2/one-role-per-vocabulary")
def test_clash_is_over_the_vocabulary_and_not_the_name_of_its_slot():
    call(builder().require("a", "x").optionally("b", "y").one_of("c", "d").build().validate)

    for clash in (
        builder().require("a", "x").optionally("a", "y"),
        builder().require("b").require("a", "x").exclude("a"),
        builder().one_of("b", "c").one_of("d", "a").optionally("a", "y"),
    ):
        error = refused(lambda clash=clash: clash.build().validate())
        assert isinstance(error, ValueError)
