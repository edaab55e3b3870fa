"""The fields of a Match, each on its own, so that a gap in one hides no other."""

import pytest

from thalovant_conformance.drivers.components import matching
from thalovant_conformance.drivers.dialects.polls import (
    listing,
)

from ...drivers.core import CONVERSE

clause = pytest.mark.clause


@clause("CONVERSE-1/4.3/converse-match-fields")
def test_claimed_utterance_is_a_candidate(core, owner):
    match = matching.claimed(core, CONVERSE, ["one", "two"], **listing(owner(True)))

    assert match.utterance in ("one", "two")


@clause("CONVERSE-1/5.2/response-match-fields")
def test_awaited_utterance_is_the_first_candidate(core, owner):
    skill = owner()

    match = matching.claimed(core, CONVERSE, ["one", "two"], awaiting=skill, **listing(skill))

    assert match.utterance == "one"
