import pytest

from thalovant_conformance.drivers.components.recognition import Household


@pytest.fixture
def home(core):
    return Household(core)


@pytest.fixture
def bobs_home(core):
    """Bob is the configured default."""
    return Household(core, default="bob")
