import pytest


@pytest.fixture
def core(core):
    """Only waiting moves the wall clock, so that expiry times are exact."""
    core.when_started(lambda: core.timeline.freeze_wall_clock())
    return core


@pytest.fixture
def handled_by(core):
    """Makes every utterance go to a skill's handler, which gets the live skill and the dispatch."""

    def arrange(handler=lambda skill, dispatch: None, **claim):
        skill = core.skill()
        core.stage(skill.handles("go", lambda dispatch: handler(skill.shell, dispatch), **claim))
        return skill

    return arrange
