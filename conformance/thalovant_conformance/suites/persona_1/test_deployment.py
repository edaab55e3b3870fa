"""Where the shipped pipeline puts persona stages, if it has any."""

import pytest

from pytest_thalovant.rig import packaged_config
from thalovant_conformance import probes
from thalovant_conformance.drivers.calls import seen
from thalovant_conformance.drivers.components.personas import CATCH_ALL

clause = pytest.mark.clause


def shipped_with(word):
    stages = packaged_config()["intents"]["pipeline"]
    if not positions(stages, word):
        probes.guard(f"stage:{word}", f"the shipped pipeline has no {word} stage")
    return seen(stages) or []


def positions(stages, *words):
    return [n for n, stage in enumerate(stages) if any(word in stage for word in words)]


def is_low_fallback(stage):
    return "fallback" in stage and stage.endswith("low")


@clause("PERSONA-1/10/after-stop-and-skills")
def test_personas_follow_stop_and_the_intent_engines():
    stages = shipped_with("persona")

    firsts = [positions(stages, word)[:1] for word in ("stop", "adapt", "padatious", "padacioso")]

    assert positions(stages, "persona")[:1] > max(firsts)


@clause("PERSONA-1/10/after-common-query")
def test_personas_follow_common_query():
    shipped_with("common")
    stages = shipped_with("persona")

    assert positions(stages, "persona")[:1] > positions(stages, "common_qa", "common-query")[-1:]


@clause("PERSONA-1/10/persona-fallback-near-the-end")
def test_catch_all_follows_every_intent_engine():
    stages = shipped_with(CATCH_ALL)

    engines = positions(stages, "adapt", "padatious", "padacioso", "m2v")

    assert positions(stages, CATCH_ALL) > engines[-1:]


@clause("PERSONA-1/10/persona-fallback-is-never-last")
def test_low_fallback_follows_the_catch_all():
    stages = shipped_with(CATCH_ALL)

    assert CATCH_ALL in stages
    assert any(map(is_low_fallback, stages[stages.index(CATCH_ALL) :]))


@clause("PERSONA-1/10/fallback-low-stays-last")
def test_low_fallback_closes_the_pipeline():
    assert [is_low_fallback(stage) for stage in shipped_with("fallback")[-1:]] == [True]
