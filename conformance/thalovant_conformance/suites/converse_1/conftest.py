import pytest


@pytest.fixture
def core(core):
    """Only waiting moves the wall clock, so that ages and windows are exact."""
    core.when_started(lambda: core.timeline.freeze_wall_clock())
    return core


@pytest.fixture
def owner(core):
    """Makes a scripted converse owner, given its answer to polls."""
    from thalovant_conformance.drivers.actors.candidates import Owner

    return lambda *args, **options: Owner(core, *args, **options)


@pytest.fixture
def dispatch(core):
    """Runs a turn in which a stage ahead of converse claims; takes a claim and `say`'s options."""
    from ...drivers.core import CONVERSE, STOP

    stage = core.stage()
    core.use_pipeline(f"{STOP}-high", stage, CONVERSE)

    def turn(claim, said="go", **options):
        stage.answer = claim
        return core.say(said, **options)

    return turn
