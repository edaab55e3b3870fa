"""A plugin whose own section names one setting, and an owner that knows no broadcast."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.core import CONVERSE
from thalovant_conformance.drivers.dialects.polls import listing, takers

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("The settings and the poll are the same for each id.")


@clause("CONVERSE-1/4.1/claim-yields-converse-match")
@pytest.mark.parametrize(
    "section",
    [{"converse_mode": "blacklist"}, {"converse_blacklist": ["other.test"]}, {"timeout": 100}],
    ids=["mode-alone", "list-alone", "lifetime-alone"],
)
def test_claim_counts_where_the_plugins_section_has_one_setting(core, owner, section):
    core.configure({"intents": {CONVERSE: section}})
    skill = owner(True)

    assert takers(core.say("hello", **listing(skill)), "converse") == [skill.id]


@clause("CONVERSE-1/4.2/ping-payload")
@pytest.mark.any_spelling("It is about an owner that knows no broadcast.")
def test_each_addressed_ping_has_the_candidates_and_the_language(core, owner):
    core.configure({"secondary_langs": ["pt-PT"]})
    skills = [owner(False), owner(False)]

    pings = core.say(["um", "dois"], lang="pt-PT", **listing(*skills)).all("*.test.converse.ping")

    if not pings:
        probes.guard("feature:addressed-ping", "this converse plugin only broadcasts")
    for ping in pings:
        assert (ping.data["utterances"], ping.data["lang"]) == (["um", "dois"], "pt-PT")


@clause("CONVERSE-1/4.2/first-valid-pong-wins")
@pytest.mark.needs("session:converse_handlers")
def test_second_thoughts_do_not_count_while_another_owner_is_awaited(core, owner):
    wavering, slow = owner(False), owner(True, after=0.3)
    wavering.answers(True, after=0.1)

    assert takers(core.say("hello", **listing(wavering, slow)), "converse") == [slow.id]


@clause("CONVERSE-1/4.2/pong-bound-to-its-utterance")
@pytest.mark.needs("session:converse_handlers")
def test_claim_for_an_earlier_utterance_does_not_beat_a_slow_one_for_this(core, owner):
    lagging, slow = owner(None), owner(True, after=0.3)
    lagging.answers(True, stale=True)

    for said in ("first", "second"):
        assert takers(core.say(said, **listing(lagging, slow)), "converse") == [slow.id], said
