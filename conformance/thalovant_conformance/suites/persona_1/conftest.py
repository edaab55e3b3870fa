import pytest

from thalovant_conformance.drivers.components.personas import Personas, need_session_personas


@pytest.fixture
def personas(core):
    """Real ovos-persona, hosting alice and bob. Its catch-all entry answers as bob."""
    return Personas(core)


@pytest.fixture
def session_personas():
    need_session_personas()
