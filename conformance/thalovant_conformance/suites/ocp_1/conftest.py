import pytest

from thalovant_conformance.drivers.components.media import Player


@pytest.fixture
def player(bench):
    """Real ovos-media, serving the default session."""
    return Player(bench)
