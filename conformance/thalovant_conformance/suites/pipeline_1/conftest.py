import pytest


@pytest.fixture
def claim(core):
    """A match for a skill whose handler just returns."""
    return core.skill().handles("first")


@pytest.fixture
def rival(core):
    """The same, for another skill."""
    return core.skill().handles("second")
