"""The rest of a chain, behind a member whose output is dropped or that is not there."""

import copy

import pytest

from thalovant_conformance.drivers.components import chains

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("A runner handles a fault without reading the session.")


@clause("TRANSFORM-1/1/every-transformer-runs")
def test_member_behind_one_that_returned_the_wrong_shape_runs(chain):
    chain.add(lambda *_: 42)
    later = chain.add()

    chain.run().one(later.asked)


@clause("TRANSFORM-1/3.4/identity-change-discarded")
@pytest.mark.parametrize("field", ["skill_id", "match_type"])
def test_member_behind_one_that_changed_the_identity_gets_the_previous_match(core, field):
    def renamed(match):
        match = copy.deepcopy(match)
        setattr(match, field, "other.test" if field == "skill_id" else f"{match.skill_id}:other")
        return match

    intents = chains.CoreChain(core, "intent")
    intents.add(renamed)
    later = intents.add()

    intents.run().one(later.asked, skill_id=intents.skill.id, topic=intents.claim.topic)


@clause("TRANSFORM-1/8.1/half-signal-discarded")
def test_flag_that_is_not_the_boolean_cancels_nothing(utterances):
    utterances.add(adds={"canceled": "no", "cancel_word": "nevermind"})

    trace = utterances.run()

    trace.none("ovos.utterance.cancelled")
    utterances.next_stage(trace)


@clause("TRANSFORM-1/1/every-transformer-runs")
def test_chain_runs_though_its_section_names_plugins_that_are_not_installed(chain):
    member = chain.add()
    absent = {"absent": {}, "absent-and-off": {"active": False}}
    chain.bench.configure({f"{chain.kind}_transformers": absent})

    chain.run().one(member.asked)


@clause("TRANSFORM-1/8.1/half-signal-discarded")
def test_reason_without_the_flag_does_not_go_on(utterances):
    utterances.add(adds={"cancel_reason": "other"})

    assert "cancel_reason" not in utterances.next_stage(utterances.run()).context


@clause("PIPELINE-1/9.5/exactly-one-end-marker")
def test_entry_whose_typed_slots_are_no_map_has_one_end_marker(core):
    core.say("hello", data={"typed_slots": ["number"]}).one("ovos.utterance.handled")
