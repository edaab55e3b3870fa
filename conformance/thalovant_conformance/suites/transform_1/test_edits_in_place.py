"""Members that hand back the very objects that they were given, among ones that make new ones."""

import copy

import pytest

from thalovant_conformance.drivers.actors.transformer import SHARED_RUNNERS, cancelling

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("A runner hands on without reading the session.")


def only(*kinds):
    return pytest.mark.parametrize("chain", kinds, indirect=True)


given_a_context = only("utterance", "metadata", "dialog", "tts")


def updating(chain, keys):
    """A member that puts `keys` into the context that it got, and returns that object."""

    def answer(*given):
        given[-1].update(keys)
        return given[0] if chain.kind == "metadata" else given

    return chain.add(answer)


@clause("TRANSFORM-1/1/every-transformer-runs")
@given_a_context
def test_each_member_gets_the_keys_of_those_before_it(chain):
    updating(chain, {"first": {"depth": 1}})
    chain.add(adds={"second": 2})
    updating(chain, {"third": 3})
    last = chain.add()

    context = chain.run().one(last.asked).context

    assert [context[key] for key in ("first", "second", "third")] == [{"depth": 1}, 2, 3]


@clause("TRANSFORM-1/1/last-output-goes-on")
@only("audio", "utterance", "metadata", "dialog", "tts")
def test_empty_values_of_the_last_output_go_on(chain):
    emptied = {"count": 0, "flag": False, "text": "", "items": []}
    chain.add(adds={"count": 1, "flag": True, "text": "full", "items": ["one"]})
    chain.add(adds=emptied)

    context = chain.next_stage(chain.run()).context

    assert {key: context[key] for key in emptied} == emptied


@clause("TRANSFORM-1/8.1/cancel-stops-chain")
@given_a_context
@pytest.mark.needs(SHARED_RUNNERS)
def test_keys_set_in_place_end_the_chain(chain):
    canceller, _ = updating(chain, cancelling()), chain.add()

    assert chain.ran(chain.run()) == [canceller]


@clause("TRANSFORM-1/8.1/cancel-by-stamped")
@only("utterance", "metadata")
@pytest.mark.needs(SHARED_RUNNERS)
def test_member_that_cancels_in_place_is_named(chain):
    chain.add(adds={"cancel_by": "impostor"})
    canceller = updating(chain, cancelling())

    assert chain.run().one("ovos.utterance.cancelled").context["cancel_by"] == canceller.id


@clause("TRANSFORM-1/8.1/half-signal-discarded")
@only("audio", "utterance", "metadata", "dialog", "tts")
@pytest.mark.needs(SHARED_RUNNERS)
def test_reason_with_a_false_flag_does_not_go_on(chain):
    chain.add(adds={"canceled": False, "cancel_reason": "other"})

    assert "cancel_reason" not in chain.next_stage(chain.run()).context


@clause("TRANSFORM-1/1.3/append-once-in-order")
@only("utterance", "metadata")
def test_earlier_ids_keep_their_place_behind_two_members(chain):
    key, earlier = f"{chain.kind}_transformer_ids", ["first", "second"]
    updating(chain, {"mood": "calm"})
    chain.add(adds={"mood": "merry"})

    ids = chain.next_stage(chain.run(context={key: list(earlier)})).context[key]

    assert ids[:2] == earlier
    assert len(ids) == len(set(ids))


@clause("TRANSFORM-1/1/every-transformer-runs")
@only("intent")
def test_each_member_gets_the_match_that_the_one_before_built(chain):
    def rebuild(match):
        match = copy.deepcopy(match)
        match.match_data["trail"] += " new"
        return match

    chain.add(rebuild)
    chain.editor("b")
    chain.add(rebuild)
    last = chain.add()

    assert chain.given(chain.run(), last) == "x new b new"
