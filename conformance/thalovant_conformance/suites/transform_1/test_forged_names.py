"""A `cancel_by` of a transformer's own making, from a member that does not cancel."""

import pytest

from thalovant_conformance.drivers.actors.transformer import SHARED_RUNNERS, cancelling

pytestmark = [
    pytest.mark.clause("TRANSFORM-1/8.1/cancel-by-not-spoofable"),
    pytest.mark.one_session("A runner hands on without reading the session."),
    pytest.mark.needs(SHARED_RUNNERS),
    pytest.mark.parametrize(
        "chain", ["audio", "utterance", "metadata", "dialog", "tts"], indirect=True
    ),
]


def test_name_from_an_earlier_member_does_not_stand_for_the_canceller(chain):
    chain.add(adds={"cancel_by": "innocent"})
    canceller = chain.add(adds=cancelling())

    trace = chain.run()

    in_core = chain.kind in ("utterance", "metadata")
    outcome = trace.one("ovos.utterance.cancelled") if in_core else chain.next_stage(trace)
    assert outcome.context.get("cancel_by") == canceller.id
