import pytest

from thalovant_conformance.drivers.media import Player


@pytest.fixture
def player(bench):
    """Real ovos-media, serving the default session."""
    return Player(bench)
