import pytest


@pytest.fixture
def core(core):
    """Only waiting moves the wall clock, by which ovos-core times this poll."""
    core.when_started(lambda: core.timeline.freeze_wall_clock())
    return core


@pytest.fixture
def fallback(core):
    """Makes a scripted fallback skill, given its priority and its answer to polls.

    Tests keep to priorities 50 to 74, which are one tier for the spec and for ovos-core alike.
    """
    from thalovant_conformance.drivers.actors.candidates import Fallback

    return lambda *args, **options: Fallback(core, *args, **options)


@pytest.fixture
def chosen(core):
    """Says something that only a fallback takes, and gives the skills that got it."""
    from thalovant_conformance.drivers.dialects.polls import takers

    return lambda **session: takers(core.say("flibber", **session), "fallback")
